package everyday

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gate/domain/graph"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/tools/proof"
)

// The kinds of problem, beside those of doubts.
const (
	TestFailed  = "test_failed"
	NewFinding  = "finding"
	CheckFailed = "check_failed" // and named no test or finding
)

// maxDetailBytes bounds the output that goes with a problem.
const maxDetailBytes = 3000

// A Problem is one thing that stands against a change, at its place if it has one.
type Problem struct {
	Kind    string `json:"kind"`
	Check   string `json:"check,omitempty"`
	Message string `json:"message"`
	Detail  string `json:"detail,omitempty"` // what was printed of it
	Path    string `json:"path,omitempty"`   // from the top
	Line    int    `json:"line,omitempty"`
}

// IsDoubt tells a reason to look from a failure.
func (p Problem) IsDoubt() bool {
	return !slices.Contains([]string{TestFailed, NewFinding, CheckFailed, Confirmed}, p.Kind)
}

// Place reads "path:line", and is empty for a problem that has none.
func (p Problem) Place() string { return run.Doubt{Path: p.Path, Line: p.Line}.Place() }

func problemsOf(
	ctx context.Context, change proof.Change, gates []timeline.Check, outcome proof.Outcome,
) ([]Problem, error) {
	var problems []Problem
	names := map[string]string{}
	for i, e := range outcome.Checks {
		names[e.GateID] = gates[i].Title
		if !e.Passed {
			problems = append(problems, failuresOf(gates[i], e)...)
		}
	}
	problems = append(problems, failedTests("", outcome.Failures)...)
	if len(problems) > 0 {
		files, err := change.Repo.Paths(ctx, change.Status.Head)
		if err != nil {
			return nil, err
		}
		for name := range change.Status.Paths {
			files = append(files, name)
		}
		slices.Sort(files)
		l := locator{change.Repo.Dir, filepath.ToSlash(change.Subdir), slices.Compact(files)}
		for i := range problems {
			l.place(&problems[i])
		}
	}
	for _, d := range outcome.Proof.Details {
		problems = append(problems, Problem{
			Kind: string(d.Kind), Check: names[d.GateID], Message: d.Message, Path: d.Path, Line: d.Line,
		})
	}
	return problems, nil
}

// failuresOf names a check's tests, or else its findings. A runner's other places are only those of its traces.
func failuresOf(gate timeline.Check, e run.Evidence) (problems []Problem) {
	if len(e.Failures) > 0 {
		return failedTests(gate.Title, e.Failures)
	}
	for _, finding := range e.NewFindings {
		problems = append(problems, Problem{Kind: NewFinding, Check: gate.Title, Message: finding})
	}
	if len(problems) > 0 && !gate.IsTest() {
		return problems
	}
	return append(problems, Problem{
		Kind: CheckFailed, Check: gate.Title, Detail: text.Tail(e.Output, maxDetailBytes),
		Message: fmt.Sprintf("%s exited with %d", text.Head(text.Line(e.Command), 200), e.ExitCode),
	})
}

func failedTests(check string, tests []run.FailedTest) (problems []Problem) {
	for _, test := range tests {
		detail := text.Tail(test.Output, maxDetailBytes)
		problems = append(problems, Problem{Kind: TestFailed, Check: check, Message: test.String(), Detail: detail})
	}
	return problems
}

// position matches the ways in which tools name a line: a.go:7, a.ts(7,1), and "a.py", line 7.
var position = text.Pattern(`([^\s"'():=]+\.\w+)(?::|\(|", line )(\d+)`)

// A locator finds the repository's files in what a tool has printed.
type locator struct {
	top, subdir string
	files       []string // sorted
}

// place gives a problem the first place that its text names. A failed test gets one in a test, if there is one.
func (l locator) place(p *Problem) {
	printed := strings.ReplaceAll(cmp.Or(p.Detail, p.Message), l.top, "") // which may hold a space
	for _, match := range position().FindAllStringSubmatch(printed, 100) {
		file := l.file(strings.ReplaceAll(match[1], `\`, "/"))
		if file != "" && (p.Path == "" || p.Kind == TestFailed && graph.IsTest(file) && !graph.IsTest(p.Path)) {
			p.Path = file
			p.Line, _ = strconv.Atoi(match[2]) // one that is too large is no line
		}
	}
}

// file takes a name from the command's folder or from the top, or else the end of one path alone, as Go prints it.
func (l locator) file(name string) string {
	for _, candidate := range []string{path.Join(l.subdir, name), path.Join(".", name)} {
		if _, found := slices.BinarySearch(l.files, candidate); found {
			return candidate
		}
	}
	var ends []string
	for _, file := range l.files {
		if script.EndsWith(file, name) {
			ends = append(ends, file)
		}
	}
	if len(ends) != 1 {
		return ""
	}
	return ends[0]
}
