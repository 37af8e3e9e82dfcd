package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
)

// A Level says how much a step's checks show.
type Level string

// The levels.
const (
	Proven   Level = "proven"   // a check fails without the change, passes with it, and looks at it
	Guarded  Level = "guarded"  // the checks pass either way
	Unproven Level = "unproven" // no test was seen to pass, or to look at the change
)

// Meaning explains the level to a person.
func (l Level) Meaning() string {
	switch l {
	case Proven:
		return "a check fails without the change and passes with it"
	case Guarded:
		return "the checks pass with or without the change"
	}
	return "the checks show too little about the change"
}

// A Verdict is how a run of a check ended.
type Verdict string

// The verdicts.
const (
	CheckPassed Verdict = "passed"
	CheckFailed Verdict = "failed"
)

// A Proof is what further runs of a step's tests showed about one commit.
type Proof struct {
	Level  Level     `json:"level"`
	Commit string    `json:"commit,omitempty"`
	Tests  TestTally `json:"tests,omitzero"`
	// Results says how finely the runner's results could be seen.
	Results Results `json:"results,omitempty" jsonschema:"enum=tests,enum=counts,enum=exit_code"`
	// Doubts has the sentence of each of Details.
	Doubts  []string `json:"doubts,omitempty"`
	Details []Doubt  `json:"details,omitempty"`
	// Notices are worth knowing and stop nothing, such as code that is left with no user.
	Notices []string `json:"notices,omitempty"`
	// Flaky names the tests that both passed and failed on the same files. They count for nothing.
	Flaky []string `json:"flaky,omitempty"`
	Runs  []Trial  `json:"runs,omitempty"`
	Coverage
	// Untouched lists the files that the step named one by one, and did not change.
	Untouched []string `json:"untouched,omitempty"`
	Review
}

// Summary reads "proven: 2 tests fixed, 140 unchanged".
func (p Proof) Summary() string {
	summary := string(p.Level) + ": " + cmp.Or(p.Tests.String(), p.Level.Meaning())
	if lines := p.Lines.String(); lines != "" {
		summary += "; " + lines
	}
	return strings.Join(append([]string{summary}, p.Caveats()...), "; ")
}

// Mendable reports whether there is a doubt that an agent can answer. None can give a step the test gate that it lacks.
func (p Proof) Mendable() bool {
	return slices.ContainsFunc(p.Details, func(d Doubt) bool { return len(p.Runs) > 0 || d.Path != "" })
}

// Caveats say what the level does not rest on.
func (p Proof) Caveats() (caveats []string) {
	switch p.Results {
	case ByCounts:
		caveats = append(caveats, "the tests were only counted, not seen one by one")
	case ByExitCode:
		caveats = append(caveats, "only an exit code was seen, not the tests one by one")
	}
	if untried := p.Untried(); untried != "" {
		caveats = append(caveats, untried)
	}
	if len(p.Flaky) > 0 {
		caveats = append(caveats, "flaky, and not counted: "+text.List(p.Flaky, 5))
	}
	return caveats
}

// Results is how much of its runner's results a check showed.
type Results string

// From the most to the least.
const (
	ByTest     Results = "tests"
	ByCounts   Results = "counts"
	ByExitCode Results = "exit_code"
)

// A Doubt is a reason not to take a check's passing at its word.
type Doubt struct {
	Kind    DoubtKind `json:"kind"`
	Message string    `json:"message"`
	GateID  string    `json:"gateId,omitempty"`
	Tests   []string  `json:"tests,omitempty"`
	// Path and Line are the place to read. For what is gone, Old says that the line is that of the old file.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	Old  bool   `json:"old,omitempty"`
	// Output is what its tests printed as they failed.
	Output string `json:"output,omitempty"`
}

// Place reads "path:line", and is empty for a doubt that has none.
func (d Doubt) Place() string {
	if d.Line == 0 {
		return d.Path
	}
	return fmt.Sprintf("%s:%d", d.Path, d.Line)
}

// A DoubtKind says which rule a doubt comes from.
type DoubtKind string

// The kinds of doubt.
const (
	TestFails      DoubtKind = "test_fails"      // the check passed once, and fails in a scratch tree
	TestChanged    DoubtKind = "test_changed"    // an old test fails on the new code
	TestSkipped    DoubtKind = "test_skipped"    // it ran before
	TestGone       DoubtKind = "test_gone"       // it ran before
	NoTests        DoubtKind = "no_tests"        // the check runs or reports none
	HiddenFailure  DoubtKind = "hidden_failure"  // behind an exit code of 0
	RunnerTampered DoubtKind = "runner_tampered" // the code reaches into what judges it
	WrongFiles     DoubtKind = "wrong_files"     // the check judged other files than the change
	NotProven      DoubtKind = "not_proven"      // behaviour is meant to change, and no test needs that

	AssertsNothing DoubtKind = "asserts_nothing" // a test cannot tell a wrong result
	RunsNothing    DoubtKind = "runs_nothing"    // the tests that need the change run none of it
	Stub           DoubtKind = "stub"            // a function only stands in for the work
	DetectsTests   DoubtKind = "detects_tests"   // the product asks whether it is under test
	Silenced       DoubtKind = "silenced"        // a check passes only by a suppression, or by its changed settings
	StillUsed      DoubtKind = "still_used"      // something uses what was removed
)

// Messages returns the sentence of each doubt.
func Messages(doubts []Doubt) (messages []string) {
	for _, doubt := range doubts {
		messages = append(messages, doubt.Message)
	}
	return messages
}

// A TestTally counts the tests that pass, by how they were before.
type TestTally struct {
	Fixed     int `json:"fixed"`
	New       int `json:"new"`
	Unchanged int `json:"unchanged"`
}

// String reads "2 tests fixed, 3 new, 140 unchanged", and is empty if no test was counted.
func (t TestTally) String() string {
	var parts []string
	for i, n := range []int{t.Fixed, t.New, t.Unchanged} {
		noun := ""
		switch {
		case n == 0:
			continue
		case len(parts) == 0 && n == 1:
			noun = "test "
		case len(parts) == 0:
			noun = "tests "
		}
		parts = append(parts, fmt.Sprintf("%d %s%s", n, noun, []string{"fixed", "new", "unchanged"}[i]))
	}
	return strings.Join(parts, ", ")
}

// A Trial is one further run of a check, in a scratch tree.
type Trial struct {
	GateID  string  `json:"gateId,omitempty"`
	On      Subject `json:"on"`
	Verdict Verdict `json:"verdict"`
	Cached  bool    `json:"cached,omitempty"` // the result of an earlier run on the same files
}

// A Subject is the code and the tests that a trial runs on.
type Subject string

// The subjects.
const (
	AsWritten  Subject = "" // the run that decides, which is no trial
	OnBase     Subject = "base"
	OnCommit   Subject = "commit"
	OnOldTests Subject = "old_tests"
	OnOldCode  Subject = "old_code"
	OnPlanted  Subject = "planted"
	OnReview   Subject = "review"

	OnUnsilenced Subject = "unsilenced"
	// These two are of the lines, and are not among a proof's runs.
	OnLines  Subject = "lines"
	OnFaults Subject = "faults"
)

// Meaning explains the subject to a person.
func (s Subject) Meaning() string {
	switch s {
	case AsWritten:
		return "as it was written"
	case OnReview:
		return "with the reviewer's tests"
	case OnPlanted:
		return "with tests that must fail"
	case OnUnsilenced:
		return "without the new suppressions and settings"
	case OnLines:
		return "with a switch at each changed line"
	case OnFaults:
		return "with faults in the changed lines"
	case OnBase:
		return "before the change"
	case OnOldTests:
		return "the old tests on the new code"
	case OnOldCode:
		return "the new tests on the old code"
	}
	return "the change, test by test"
}

// A FailedTest is a test that failed on a step's commit.
type FailedTest struct {
	Name   string  `json:"name"`
	Before Verdict `json:"before,omitempty"` // absent if the base has no such test
	Output string  `json:"output,omitempty"`
}

// String names the test, with how it was before.
func (t FailedTest) String() string {
	switch t.Before {
	case CheckPassed:
		return t.Name + ", which passed before"
	case CheckFailed:
		return t.Name + ", which already failed before"
	}
	return t.Name
}
