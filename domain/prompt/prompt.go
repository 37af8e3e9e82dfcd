// Package prompt writes what Gate says to agents, and in pull requests.
package prompt

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"text/template"

	"gate/domain/capsule"
	"gate/domain/checks"
	"gate/domain/run"
	"gate/domain/schema"
	"gate/domain/text"
	"gate/domain/timeline"
)

//go:embed *.tmpl
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"list":     text.List,
		"head":     text.Head,
		"tail":     text.Tail,
		"indent":   text.Indent,
		"line":     text.Line,
		"inert":    inert,
		"prose":    func(s string, limit int) string { return inert(text.Head(text.Line(s), limit)) },
		"nested":   func(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"share":    func(room, among int) int { return room / among },
		"code":     code,
		"contract": func() string { return schema.Prose(timeline.Contract()) },
	}).ParseFS(files, "*.tmpl"))
})

func render[T any](name string, data T) string {
	var b strings.Builder
	if err := templates().ExecuteTemplate(&b, name, data); err != nil {
		panic(err) // the templates are ours, and tests render each one
	}
	return strings.TrimSpace(b.String()) + "\n"
}

// A Draft asks for a plan.
type Draft struct {
	Goal      string
	Capsule   string
	Milestone *timeline.Node   // the one to expand, if any
	Existing  []*timeline.Node // steps of that milestone, or of the plan being re-grounded
	Checks    []checks.Check   // the project's
	Feedback  []string         // why the human rejected earlier plans
}

func (d Draft) String() string { return render("draft.tmpl", d) }

// Redraft asks again after an answer that was not the contract.
func Redraft(reason error) string { return render("redraft.tmpl", reason.Error()) }

// A Brief asks for a step to be done.
type Brief struct {
	Goal     string
	Step     *timeline.Node
	Before   []Done    // the steps that it waited for
	Attempts []run.Run // earlier ones, oldest first
	Problem  Problem   // what is wrong with the work so far
	Notes    []capsule.Note
	Capsule  string
	ByCaller bool // the caller works through step_claim
	Resumed  bool // the agent remembers the earlier attempts
	// TakesOver says that another agent began this attempt.
	TakesOver bool
	Answers   []run.Question // that the human has given about the step
	// CannotRun says, by command, why some of the project's checks do not start.
	CannotRun map[string]string
}

// ProjectChecks lists the checks that the step must pass beside its own.
func (b Brief) ProjectChecks() []timeline.Check {
	return slices.DeleteFunc(b.Step.RequiredChecks(), func(c timeline.Check) bool {
		return c.Origin != timeline.OfProject
	})
}

// Done is a step that was approved.
type Done struct {
	Step *timeline.Node
	Run  run.Run
}

// maxClaimBytes keeps a brief that is returned by a tool within what a client takes.
const maxClaimBytes = 28_000

func (b Brief) String() string {
	brief := render("brief.tmpl", b)
	if !b.ByCaller || len(brief) <= maxClaimBytes {
		return brief
	}
	// What the step itself says is the long part, and timeline_get has the whole of it.
	short := *b.Step
	short.Files, short.Gates = short.Clipped()
	b.Step, b.Capsule = &short, ""
	return text.Head(render("brief.tmpl",
		b), maxClaimBytes) + "\nThis brief is cut. timeline_get with a limit has all of the step's files and checks.\n"
}

// Answers tells an agent how its questions were settled.
func Answers(questions []run.Question) string { return render("answers.tmpl", questions) }

// code marks a command as code, with more backticks than it has itself.
func code(command string) string {
	command, fence := text.Head(text.Line(command), 300), "`"
	for strings.Contains(command, fence) {
		fence += "`"
	}
	if fence != "`" {
		command = " " + command + " "
	}
	return fence + command + fence
}

// A Problem is what sends work back to its agent.
type Problem struct {
	Checks    []run.Evidence // that failed
	Conflicts []string       // files with conflict markers
	Rejection string         // what git said when it refused the commit

	// Of work whose checks passed:
	Doubts   []run.Doubt
	Failures []run.FailedTest // that the checks' exit codes do not show
	Findings []run.Finding    // of the reviewer
	Criteria []run.Criterion  // that are not met
	Lines    run.Lines
	Untested []run.Untested
}

// Exists reports whether there is anything to repair.
func (p Problem) Exists() bool {
	return len(p.Checks)+len(p.Conflicts)+len(p.Doubts)+len(p.Findings)+len(p.Criteria)+len(p.Untested) > 0 ||
		p.Rejection != ""
}

// Refuses reports whether a check has failed, or the commit was not made.
func (p Problem) Refuses() bool { return len(p.Checks) > 0 || p.Rejection != "" }

// HasTests reports whether a finding comes with a test that fails.
func (p Problem) HasTests() bool { return slices.ContainsFunc(p.Findings, run.Finding.JoinsWork) }

func (p Problem) String() string { return render("problem.tmpl", p) }
