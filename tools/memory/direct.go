package memory

import (
	"context"
	"fmt"
	"strings"

	"gate/domain/capsule"
	"gate/domain/graph"
	"gate/domain/rank"
	"gate/domain/text"
	"gate/store/index"
	"gate/tools/grounding"
	"gate/tools/memory/internal/excerpt"
)

// A reply answers a question that another tool takes as arguments, with what that tool finds.
type reply struct {
	statements []statement
	notes      []string
	cut        bool
}

func (r *reply) say(path string, line int, words string) {
	r.statements = append(r.statements, statement{Text: words, Citation: citation{path, max(line, 1)}})
}

const (
	maxLines        = 1000
	commitsInAnswer = 8
	// bytesPerToken is the most that source has.
	bytesPerToken = 4
	// replyTokens is what an answer costs besides its statements.
	replyTokens = 150
)

// replyAbout answers for one node. It has no statements and no notes for a question of another form.
func replyAbout(ctx context.Context, s *index.Snapshot, at place, q rank.Question, budget int) (r reply, err error) {
	switch {
	case q.Source:
		err = r.addSource(ctx, s, at, budget)
	case q.History:
		err = r.addHistory(ctx, s, at)
	case q.Companions:
		r.addCompanions(s, at.Node)
	case q.Implementations:
		err = r.addReferences(ctx, s, at.Node, implementations)
	case q.Tests:
		err = r.addTests(ctx, s, at.Node)
	case q.Calls && s.Graph().Place(at.Node).Line > 0:
		err = r.addReferences(ctx, s, at.Node, calls)
	case q.Users:
		err = r.addReferences(ctx, s, at.Node, uses)
	}
	return r, err
}

func (r *reply) addSource(ctx context.Context, s *index.Snapshot, at place, budget int) error {
	room := min(budget*bytesPerToken, maxTextBytes)
	out, err := readPlace(ctx, s, at, room)
	for err == nil && room > 0 && capsule.Tokens(out.text) > budget-replyTokens {
		room = room * 2 / 3
		out, err = readPlace(ctx, s, at, room)
	}
	r.say(s.Graph().Path(at.Node), s.Graph().Place(at.Node).Line, out.text)
	r.cut = out.next != ""
	if r.cut {
		r.notes = append(r.notes, "memory_read gives the rest.")
	}
	return err
}

func (r *reply) addHistory(ctx context.Context, s *index.Snapshot, at place) error {
	t := trailOf(s, at)
	commits, next, err := t.follow(ctx, commitsInAnswer)
	for _, c := range commits {
		r.say(t.path, t.lines.Start, strings.TrimSpace(fmt.Sprintf("%.12s %s %s\n%s",
			c.SHA, c.Date, c.Subject, c.Body)))
	}
	r.cut = next != ""
	if r.cut {
		r.notes = append(r.notes, "memory_history gives older commits.")
	} else if len(commits) == 0 {
		r.notes = append(r.notes, "It has not been committed.")
	}
	return err
}

func (r *reply) addCompanions(s *index.Snapshot, n graph.Node) {
	file := s.Graph().Path(n)
	for _, c := range companionsOf(s, file) {
		r.say(c.Path, 1, fmt.Sprintf("It changed in %d of the latest %d commits to %s.", c.Together, c.Of, file))
	}
	if r.statements == nil {
		r.notes = append(r.notes, "No file usually changes with "+file+".")
	}
}

func (r *reply) addReferences(ctx context.Context, s *index.Snapshot, n graph.Node, kind referenceKind) error {
	found, err := findReferences(ctx, s, n, kind, wanted{certain: maxLines, possible: fewPossible})
	for _, q := range found.certain {
		r.say(q.Path, q.Line, q.text)
	}
	for _, q := range found.possible {
		r.say(q.Path, q.Line, "Possibly: "+q.text)
	}
	r.notes = append([]string{fmt.Sprintf("Known %s of %s: %d.", kind, s.Graph().ID(n), found.total)}, found.notes...)
	r.cut = found.total > len(found.certain)
	return err
}

func (r *reply) addTests(ctx context.Context, s *index.Snapshot, n graph.Node) error {
	g := s.Graph()
	impact, err := grounding.Complete(ctx, s, g.Impact(n, maxSubjects))
	for _, test := range impact.NearestTests {
		switch symbol, ok := g.Node(test.ID()); {
		case !impact.Tested:
		case ok:
			r.say(test.Path, g.Place(symbol).Line, test.Name)
		default:
			r.say(test.Path, 1, "The whole file")
		}
	}
	for _, test := range impact.Tests {
		if !impact.Tested { // it is reached by test code that is no test itself
			user, _ := g.Node(test.Via[0])
			r.say(test.Path, g.Place(user).Line, test.Via[0])
		}
	}
	if impact.TestCommand != "" {
		r.notes = append(r.notes, "Run: "+impact.TestCommand)
	}
	r.notes = append(r.notes, fmt.Sprintf(
		"Test files that reach %s: %d. memory_impact lists them.", g.ID(n), impact.Totals.Tests))
	return err
}

// replyWithLines answers with the lines that have a phrase, if any do.
func replyWithLines(ctx context.Context, s *index.Snapshot, phrase string) (r reply, err error) {
	lines, more, err := exactLines(ctx, s, phrase)
	for _, line := range page(lines, 0, maxLines) {
		r.say(line.Path, line.Line, text.Around(line.Text, phrase, excerpt.MaxLine))
	}
	r.cut = more || len(lines) > maxLines
	return r, err
}
