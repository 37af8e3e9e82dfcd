package run

import (
	"fmt"
	"time"

	"gate/domain/text"
	"gate/domain/timeline"
)

// MaxArtifactBytes bounds a file that is submitted as evidence.
const MaxArtifactBytes = 10 << 20

// A Source is who vouches for a piece of evidence.
type Source string

// The sources. An agent's word decides nothing.
const (
	ByGate  Source = "gate"
	ByAgent Source = "agent"
	ByHuman Source = "human"
)

// Evidence is what is known about one gate at one commit.
type Evidence struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId,omitempty"`
	StepID    string    `json:"stepId,omitempty"`
	RunID     string    `json:"runId,omitempty"`
	GateID    string    `json:"gateId,omitempty"` // absent when the human approves the step as a whole
	Source    Source    `json:"source"`
	At        time.Time `json:"at"`

	Commit string         `json:"commit"`
	Files  timeline.Scope `json:"files"`
	// Snapshot is the tree of an agent's uncommitted work, when that is what it spoke of.
	Snapshot string `json:"snapshot,omitempty"`

	Command   string `json:"command,omitempty"`
	ExitCode  int    `json:"exitCode"`
	Passed    bool   `json:"passed"`
	RanNoTest bool   `json:"ranNoTest,omitempty"`
	Output    string `json:"output,omitempty"`
	Artifact  string `json:"artifact,omitempty"` // the name of a stored file

	// HidesFailure says that it exited with 0 only because of a pipe.
	HidesFailure bool `json:"hidesFailure,omitempty"`
	// Before is how a test, or any check of the project, ended on the step's base.
	Before   Verdict      `json:"before,omitempty"`
	Failures []FailedTest `json:"failures,omitempty"`

	Origin timeline.Origin `json:"origin,omitempty"`
	// Excused says what a project's check fails on, all of which it did before. It then counts as passed.
	Excused string `json:"excused,omitempty"`
	// CannotRun says why the check does not start here. A project's then counts as passed, and shows nothing.
	CannotRun string `json:"cannotRun,omitempty"`
	// NewFindings are the lines of a project's check that it did not print before.
	NewFindings []string `json:"newFindings,omitempty"`
}

// Caveats returns the caveat of each piece of evidence that has one.
func Caveats(evidence []Evidence) (caveats []string) {
	for _, e := range evidence {
		if caveat := e.Caveat(); caveat != "" {
			caveats = Remark(caveats, caveat)
		}
	}
	return caveats
}

// Caveat says in what way a check that counts as passed did not pass, or returns "".
func (e Evidence) Caveat() string {
	command := text.Head(text.Line(e.Command), 200)
	switch {
	case e.CannotRun != "":
		return fmt.Sprintf("%q cannot run here (%s).", command, e.CannotRun)
	case e.Excused != "":
		return fmt.Sprintf("%q is excused. %s", command, e.Excused)
	}
	return ""
}
