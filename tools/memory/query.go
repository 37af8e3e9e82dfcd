package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gate/domain/capsule"
	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/rank"
	"gate/store/index"
	"gate/tools/grounding/notes"
	"gate/tools/project"
	"gate/tools/tool"
)

var queryTool = tool.Read("memory_query",
	"Answer a question, such as who calls something or why it changed, citing lines.", query)

type queryInput struct {
	tool.InProject
	Question    string `json:"question" jsonschema:"maxLength=20000"`
	TokenBudget int    `json:"tokenBudget,omitempty" jsonschema:"minimum=200,maximum=32000,default=1500"`
}

type queryOutput struct {
	Origin
	Statements []statement    `json:"statements"`
	Learned    []capsule.Note `json:"learned,omitempty"`
	Tokens     int            `json:"tokens"`
	Truncated  bool           `json:"truncated"`
	Notes      []string       `json:"notes"`
}

// A statement is a recorded fact, never an inference.
type statement struct {
	Text     string   `json:"text"`
	Citation citation `json:"citation"`

	subject int
	worth   float64
}

type citation struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

const (
	maxSubjects = 5
	maxEdges    = 200 // in each direction, for each subject
)

func query(ctx context.Context, p *project.Project, in queryInput) (queryOutput, error) {
	if strings.TrimSpace(in.Question) == "" {
		return queryOutput{}, fault.New(fault.InvalidArgument,
			"question is empty; ask one, such as \"who calls total?\"")
	}
	book, err := notes.Open(ctx, p)
	if err != nil {
		return queryOutput{}, err
	}
	question := rank.ParseQuestion(in.Question)
	return project.Recall(ctx, p, func(s *index.Snapshot) (queryOutput, error) {
		r, nodes, err := respond(ctx, s, question, in.TokenBudget)
		if err != nil {
			return queryOutput{}, err
		}
		out := queryOutput{Origin: originOf(s), Truncated: r.cut, Notes: r.notes}
		// A token is two bytes or more, so notes take at most a third of the budget.
		if out.Learned, err = book.Select(ctx, s, notes.Interest{Nodes: nodes, Words: question.Subject}, in.TokenBudget*2/3); err != nil {
			return out, err
		}
		if whole, err := out.with(r.statements, in.TokenBudget); err == nil {
			return whole, nil
		}
		out.Learned = nil // they must not take the place of the answer
		return out.with(r.statements, in.TokenBudget)
	})
}

// respond answers a question, and lists the nodes that the answer is about. One
// that asks about a name is never answered for another that is only like it.
func respond(
	ctx context.Context, s *index.Snapshot, question rank.Question, budget int,
) (r reply, nodes []string, err error) {
	request := rank.Request{Text: question.Subject, Limit: rank.Candidates}
	name, named := question.Name()
	var at place
	var unknown error
	if named {
		at, unknown = locate(ctx, s, name)
	}
	if at.isKey && !question.Source && !question.History { // it has no edges, so its uses are looked for as text
		named, question.Phrase = false, at.id[strings.LastIndexAny(at.id, "#.")+1:]
	}
	if named && unknown == nil {
		nodes = []string{s.Graph().ID(at.Node)}
		if r, err = replyAbout(ctx, s, at, question, budget); err != nil || r.statements != nil || r.notes != nil {
			return r, nodes, err
		}
		request.Pinned = func(file string) bool { return file == s.Graph().Path(at.Node) }
		ranking, err := s.Rank(ctx, request)
		return describe(s, question, []rank.Subject{ranking.Subject(nodes[0])}), nodes, err
	}
	if phrase := phraseOf(s, question); phrase != "" {
		if r, err = replyWithLines(ctx, s, phrase); err != nil || r.statements != nil {
			if unknown != nil {
				r.notes = []string{"No one node has that name; these lines have it as text."}
			}
			return r, nil, err
		}
	}
	if fault.Is(unknown, fault.InvalidArgument) && lineSuffix().MatchString(name) {
		return reply{notes: []string{unknown.Error()}}, nil, nil
	}
	if fault.Is(unknown, fault.NotFound) && rank.IsCode(name) {
		return reply{
			notes: []string{
				unknown.Error(),
				"Names from outside the repository are no nodes; memory_search finds them in the text.",
			},
		}, nil, nil
	}
	ranking, err := s.Rank(ctx, request)
	subjects := ranking.Subjects(maxSubjects)
	r = describe(s, question, subjects)
	r.notes = append(missingWords(ranking), r.notes...)
	if unknown != nil {
		r.notes = slices.Insert(r.notes, 0, unknown.Error())
	}
	for _, subject := range subjects {
		nodes = append(nodes, subject.ID)
	}
	return r, nodes, err
}

// phraseOf returns the exact words that a question looks for: those that it quotes, or a key that is no node.
func phraseOf(s *index.Snapshot, question rank.Question) string {
	word, named := question.Name()
	if question.Phrase != "" || named || strings.Contains(word, " ") || !rank.IsCode(word) {
		return question.Phrase
	}
	if _, err := s.Resolve(word); fault.Is(err, fault.NotFound) {
		return word
	}
	return ""
}

// describe states where subjects are declared, and their edges.
func describe(s *index.Snapshot, question rank.Question, subjects []rank.Subject) reply {
	if len(subjects) == 0 {
		return reply{notes: []string{"Nothing matches; ask again with a name or other words."}}
	}
	a := answer{Graph: s.Graph(), question: question, stated: map[graph.Edge]bool{}}
	for i, subject := range subjects {
		a.subject, a.standing = i, subject.Score/cmp.Or(subjects[0].Score, 1)
		a.describe(subject)
	}
	return reply{a.statements, a.caveats(subjects[0].ID), a.cut}
}

// with adds the statements that are worth most, while the whole answer fits the budget.
func (out queryOutput) with(statements []statement, budget int) (queryOutput, error) {
	slices.SortStableFunc(statements, func(a, b statement) int { return cmp.Compare(b.worth, a.worth) })
	out.Tokens = budget
	spent := capsule.Tokens(out)
	for _, s := range statements {
		if spent += capsule.Tokens(s); spent > budget {
			out.Truncated = true
			break
		}
		out.Statements = append(out.Statements, s)
	}
	if spent > budget && len(out.Statements) == 0 {
		return out, fault.New(fault.BudgetTooSmall,
			"the shortest answer does not fit in %d tokens; pass a tokenBudget of at least %d", budget, spent+2)
	}
	slices.SortStableFunc(out.Statements, func(a, b statement) int { return a.subject - b.subject })
	out.Tokens = capsule.Tokens(out)
	return out, nil
}

// An answer collects what is known of one subject after another.
type answer struct {
	*graph.Graph
	question   rank.Question
	statements []statement
	stated     map[graph.Edge]bool
	cut        bool

	subject  int
	standing float64 // the subject's score, where the first has 1
}

func (a *answer) say(worth float64, path string, line int, format string, args ...any) {
	a.statements = append(a.statements, statement{
		fmt.Sprintf(format, args...), citation{path, max(line, 1)}, a.subject, worth * a.standing,
	})
}

func (a *answer) describe(s rank.Subject) {
	switch s.Kind {
	case "": // it has no line to quote
	case "file":
		a.say(1, s.Path, s.Line, "%s has: %s", s.Path, s.Text)
	default:
		a.say(1, s.Path, s.Line, "The %s %s is declared: %s", s.Kind, s.ID, s.Text)
	}
	for _, quote := range s.Quotes {
		a.say(0.5, s.Path, quote.Line, "There it says: %s", quote.Text)
	}
	if n, ok := a.Node(s.ID); ok {
		a.connect(n, graph.In, a.question.Users)
		if !a.question.Users { // what it uses would pass for an answer
			a.connect(n, graph.Out, a.question.Uses)
		}
	}
}

// caveats say what the edges into a subject leave out, if they were asked for.
func (a *answer) caveats(id string) (notes []string) {
	n, ok := a.Node(id)
	if !ok || !a.question.Users && !a.question.Tests {
		return nil
	}
	return append(unlistedCallers(a.Graph, n),
		"Only direct, recorded uses are stated; memory_impact follows them to further files and tests.")
}

// connect states the edges on one side of a node: all if they were asked for, and else a few.
func (a *answer) connect(n graph.Node, direction graph.Direction, asked bool) {
	const few = 3
	edges, more := a.Neighbors(n, direction, []graph.EdgeType{graph.References, graph.Imports}, 1, maxEdges)
	a.cut = a.cut || more && asked
	unasked := 0
	for _, edge := range edges {
		if a.stated[edge] {
			continue
		}
		from, _ := a.Node(edge.From)
		verb, path := "refers to", a.Path(from)
		if edge.Type == graph.Imports {
			verb = "imports"
		}
		worth := 0.9
		switch fromTest := direction == graph.In && graph.IsTest(path); {
		case fromTest && a.question.Tests, asked && !fromTest:
		case asked:
			worth = 0.8
		case unasked < few:
			unasked++
			worth = 0.4 / float64(unasked)
		default:
			continue
		}
		a.stated[edge] = true
		a.say(worth, path, edge.Line, "%s %s %s", edge.From, verb, edge.To)
	}
}
