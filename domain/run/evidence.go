package run

import (
	"fmt"
	"time"

	"gate/domain/text"
	"gate/domain/timeline"
)

// A Witness is who vouches for a piece of evidence.
type Witness string

// The witnesses. An agent's word decides nothing.
const (
	ByGate  Witness = "gate"
	ByAgent Witness = "agent"
	ByHuman Witness = "human"
)

// Evidence is what is known about one gate at one commit.
type Evidence struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId"`
	StepID    string    `json:"stepId"`
	RunID     string    `json:"runId"`
	GateID    string    `json:"gateId,omitempty"` // absent when the human approves the step as a whole
	Source    Witness   `json:"source"`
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
}

// ReviewReasons says why a step whose blocking checks passed still needs a
// human. With no reason, Gate approves it.
func ReviewReasons(step *timeline.Node, changed []string, checks []Evidence) []string {
	var reasons []string
	if !step.HasBlockingCommand() {
		reasons = append(reasons, "The step has no blocking check.")
	}
	for _, gate := range step.Gates {
		if gate.Blocking && gate.Command == "" {
			reasons = append(reasons, fmt.Sprintf("The gate %q is yours to decide.", gate.Title))
		}
	}
	if len(changed) == 0 {
		reasons = append(reasons, "The step changed nothing.")
	}
	if outside := step.Files.Outside(changed); len(outside) > 0 {
		reasons = append(reasons, "It changed files outside its scope: "+text.List(outside, 10)+".")
	}
	for _, check := range checks {
		if check.Passed && check.RanNoTest {
			reasons = append(reasons, fmt.Sprintf("The check %q passed, but said that it ran no test.", text.Head(check.Command, 200)))
		}
	}
	return reasons
}
