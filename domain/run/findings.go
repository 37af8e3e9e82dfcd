package run

import (
	"fmt"
	"slices"
	"time"

	"gate/domain/agent"
)

// MaxRounds is how often the reviewer's findings go to the author, before the human settles the rest.
const MaxRounds = 2

// A Review is what a reviewing agent has found in a step. Each commit of the step's work takes it over from the last.
type Review struct {
	Reviewer string    `json:"reviewer,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Reviewed is the last commit of which all was read.
	Reviewed string `json:"reviewed,omitempty"`
	Rounds   int    `json:"rounds,omitempty"` // times that findings went to the author
	// Unread lists the changed files that the reviewer was not shown, or not whole.
	Unread []string `json:"unread,omitempty"`
	// Unreviewed says why nobody reviewed work that called for it, as in "no agent is installed".
	Unreviewed string `json:"unreviewed,omitempty"`
}

// Open returns the findings that hold the work back.
func (r Review) Open() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Open() })
}

// Overruled returns the review as it stands once the human has approved the work in spite of it.
func (r Review) Overruled() Review {
	r.Findings = slices.Clone(r.Findings)
	for i, f := range r.Findings {
		r.Findings[i].Blocking = f.Blocking && !f.Open()
	}
	return r
}

// TestFiles lists the files in which the reviewer's tests have joined the work. They are in any step's scope.
func (r Review) TestFiles() (files []string) {
	for _, f := range r.Findings {
		if f.State == Fixed {
			files = append(files, f.KeptIn)
		}
	}
	return files
}

// A FindingState says what Gate has seen of a finding's test.
type FindingState string

// The states of a finding.
const (
	Confirmed   FindingState = "confirmed"   // its test fails
	Fixed       FindingState = "fixed"       // its test failed, passes now, and is part of the work
	Refuted     FindingState = "refuted"     // its test passed at once
	Unconfirmed FindingState = "unconfirmed" // it has no test that Gate could run
)

// A Finding is something that the reviewer holds to be wrong.
type Finding struct {
	ID       string       `json:"id"` // F1, F2 and so on, within a step
	Path     string       `json:"path,omitempty"`
	Line     int          `json:"line,omitempty"`
	Message  string       `json:"message"`
	Blocking bool         `json:"blocking"`
	State    FindingState `json:"state" jsonschema:"enum=confirmed,enum=fixed,enum=refuted,enum=unconfirmed"`
	Test     *TestFile    `json:"test,omitempty"`

	// Failures are how the test failed, in the check GateID on Commit.
	Failures []FailedTest `json:"failures,omitempty"`
	GateID   string       `json:"gateId,omitempty"`
	Commit   string       `json:"commit,omitempty"`
	// Preexisting says that the test fails in the same way without the step. It then blocks nothing.
	Preexisting bool `json:"preexisting,omitempty"`
	// Remark is Gate's own: why a test shows nothing, or what became of it.
	Remark string `json:"remark,omitempty"`
	// Answer is the author's, who holds that the finding is wrong.
	Answer string `json:"answer,omitempty"`
	// KeptIn is the file that has the test of a finding which is fixed.
	KeptIn string `json:"keptIn,omitempty"`
}

// A TestFile is a new file of tests.
type TestFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Open reports whether the finding holds the work back.
func (f Finding) Open() bool { return f.Blocking && (f.State == Confirmed || f.State == Unconfirmed) }

// Place reads "path:line", and is empty for a finding that has none.
func (f Finding) Place() string { return Doubt{Path: f.Path, Line: f.Line}.Place() }

func (f Finding) String() string {
	if f.Path == "" {
		return f.Message
	}
	return fmt.Sprintf("%s: %s", f.Place(), f.Message)
}

// An Effort is what a reviewer has spent on a run.
type Effort struct {
	Usage   agent.Usage `json:"usage"`
	Seconds int         `json:"seconds"`
}

// Plus returns the effort after one more session.
func (e Effort) Plus(usage agent.Usage, took time.Duration) Effort {
	return Effort{e.Usage.Plus(usage), e.Seconds + int((took+time.Second-1)/time.Second)}
}

// Took is how long the reviewer has worked.
func (e Effort) Took() time.Duration { return time.Duration(e.Seconds) * time.Second }
