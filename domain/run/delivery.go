package run

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"gate/domain/checks"
	"gate/domain/timeline"
)

// A DeliveryState says whether a plan's branch can be merged, and if not, why.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryWorking   DeliveryState = "working"
	DeliveryChecking  DeliveryState = "checking"
	DeliveryFailing   DeliveryState = "failing"
	DeliveryReady     DeliveryState = "ready" // only now is a merge offered
	DeliveryBehind    DeliveryState = "behind"
	DeliveryConflicts DeliveryState = "conflicts"
	DeliveryNeedsBase DeliveryState = "needs_base" // its base is gone or rewritten
	DeliveryMerged    DeliveryState = "merged"
	DeliveryEnded     DeliveryState = "ended"
)

// A Delivery is how a plan's branch stands.
type Delivery struct {
	State  DeliveryState `json:"state" jsonschema:"enum=working,enum=checking,enum=failing,enum=ready,enum=behind,enum=conflicts,enum=needs_base,enum=merged,enum=ended"`
	Commit string        `json:"commit"` // the branch's tip
	Base   string        `json:"base"`   // the branch that it is for
	Reason string        `json:"reason"`
	Take   string        `json:"take,omitempty"` // the command by which the user takes the work, once it is ready
	// Lines and Untested are of the whole branch, once it has passed its final check.
	Lines    Lines      `json:"lines,omitzero"`
	Untested []Untested `json:"untested,omitempty"`
}

// Checked reports whether the branch has passed its final check and is not merged yet.
func (d Delivery) Checked() bool {
	return d.State == DeliveryReady || d.State == DeliveryBehind || d.State == DeliveryConflicts
}

// Over reports whether nothing more can reach the branch.
func (d Delivery) Over() bool { return d.State == DeliveryMerged || d.State == DeliveryEnded }

// FinalGates returns the checks that a finished branch must pass: each required command of its steps, once,
// and then the project's checks that the human has not waived in any step.
// A finishing step has those of all before it, as the human may have corrected or waived them there.
func FinalGates(steps []timeline.Node, project []checks.Check) []timeline.Check {
	waived := map[string]bool{}
	for _, step := range steps {
		for _, gate := range step.Waived() {
			waived[gate.ID] = true
		}
	}
	for i, step := range slices.Backward(steps) {
		if step.Finishing {
			steps = steps[i:]
			break
		}
	}
	var whole timeline.Node
	seen := map[string]bool{}
	for _, step := range steps {
		for _, gate := range step.Gates {
			if gate.Required() && !seen[gate.Command] {
				seen[gate.Command] = true
				whole.Gates = append(whole.Gates, gate)
			}
		}
	}
	for _, c := range project {
		if gate := timeline.ProjectCheck(c); !waived[gate.ID] {
			whole.ProjectChecks = append(whole.ProjectChecks, gate)
		}
	}
	return whole.Checks()
}

// FinalDigest identifies what a final check is of, but for the tip: its commands, and the commits that it merges in.
func FinalDigest(gates []timeline.Check, merged []string) string {
	commands := make([]string, len(gates))
	for i, gate := range gates {
		commands[i] = gate.Command
	}
	slices.Sort(commands)
	subject := fmt.Appendf(nil, "%q %q", commands, slices.Sorted(slices.Values(merged)))
	return fmt.Sprintf("%.12x", sha256.Sum256(subject))
}
