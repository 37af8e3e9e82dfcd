package timeline

import (
	"slices"

	"gate/domain/checks"
	"gate/domain/text"
)

// A Check is a gate of an accepted or proposed step.
type Check struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Title    string `json:"title"`
	Command  string `json:"command,omitempty"`
	Blocking bool   `json:"blocking"`
	Waived   string `json:"waived,omitempty"` // the human's reason for doing without it
	Origin   Origin `json:"origin,omitempty"` // absent among a step's Gates
}

// An Origin says who asks for a check.
type Origin string

// The origins.
const (
	OfStep    Origin = "step"
	OfProject Origin = "project"
)

// ProjectCheck returns one of a project's checks as a gate.
func ProjectCheck(c checks.Check) Check {
	return Check{
		ID: "project:" + c.Name, Type: c.Type, Title: c.Name, Command: c.Command, Blocking: true, Origin: OfProject,
	}
}

// Required reports whether the check counts: Gate runs it, and the step cannot land unless it passes.
func (c Check) Required() bool { return c.Blocking && c.Command != "" && c.Waived == "" }

// IsTest reports whether the gate's command runs tests, and so may be run again on other code.
func (c Check) IsTest() bool { return c.Type == checks.Test && c.Command != "" }

// Checks lists all of a step's checks: its own, and then those of the project that these do not repeat.
func (n Node) Checks() []Check {
	all := slices.Clone(n.Gates)
	for i := range all {
		all[i].Origin = OfStep
	}
	for _, c := range n.ProjectChecks {
		if !slices.ContainsFunc(n.Gates, func(own Check) bool { return own.StandsFor(c) }) {
			all = append(all, c)
		}
	}
	return all
}

// StandsFor reports whether running the check leaves nothing to learn from another.
func (c Check) StandsFor(other Check) bool {
	return c.Required() && c.Command == other.Command && (c.IsTest() || !other.IsTest())
}

// RequiredChecks lists the step's checks that count.
func (n Node) RequiredChecks() []Check {
	return slices.DeleteFunc(n.Checks(), func(c Check) bool { return !c.Required() })
}

// Waived lists the step's checks that the human did without.
func (n Node) Waived() []Check {
	return slices.DeleteFunc(n.Checks(), func(c Check) bool { return c.Waived == "" })
}

// CanFail reports whether the check may show that a step's work is not done. A project's linter says nothing of that.
func (c Check) CanFail() bool {
	return c.Blocking && c.Command != "" && (c.Origin != OfProject || c.IsTest())
}

// HasBlockingCommand reports whether Gate has a way to find the step wanting.
func (n *Node) HasBlockingCommand() bool { return slices.ContainsFunc(n.Checks(), Check.CanFail) }

// HasBlockingTest reports whether Gate has a way to prove the step.
func (n *Node) HasBlockingTest() bool {
	return slices.ContainsFunc(n.Checks(), func(c Check) bool { return c.Blocking && c.IsTest() })
}

// ChecksOfStep returns those of a project's checks that run before a step lands.
// Reached runs the tests that the step's files reach, which stand in for tests that are left to the final check.
func ChecksOfStep(list []checks.Check, reached string) (gates []Check) {
	for _, c := range list {
		if c.When != checks.Final {
			gates = append(gates, ProjectCheck(c))
		}
	}
	if reached != "" && checks.DefersTests(list) {
		gates = append(gates, Check{
			ID: "reached", Type: checks.Test, Title: "the tests that it reaches",
			Command: reached, Blocking: true, Origin: OfProject,
		})
	}
	return gates
}

// A Trial is a run of a proposal's checks on the commit that it starts from, which the human has asked for.
type Trial struct {
	ID      string  `json:"id"` // of its job and its transcript
	Pending bool    `json:"pending,omitempty"`
	Setup   string  `json:"setup,omitempty"`
	Checks  []Check `json:"checks"`
	// Unreviewed keeps the reviewer's box unticked, as Setup and Checks keep the other boxes.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Results are in the order of Checks.
	Results []TrialResult `json:"results,omitempty"`
	Error   string        `json:"error,omitempty"`
}

// A TrialResult is how one command ended before any work was done.
type TrialResult struct {
	Command   string   `json:"command"`
	Passed    bool     `json:"passed"`
	CannotRun string   `json:"cannotRun,omitempty"`
	Failures  []string `json:"failures,omitempty"`
	Output    string   `json:"output,omitempty"` // its end, if it did not pass
}

// Clipped returns the step's files and gates, cut to a few kilobytes each.
func (n *Node) Clipped() (Scope, []Check) {
	const room = 4 << 10
	files, gates := n.Files, slices.Clone(n.Gates)
	for i, used := 0, 0; i < len(files); i++ {
		if used += len(files[i]); used > room {
			files = files[:i]
		}
	}
	for i := range gates {
		each := max(room/len(gates), 100)
		for _, field := range []*string{&gates[i].Title, &gates[i].Command, &gates[i].Waived} {
			*field = text.Head(*field, each)
		}
	}
	return files, gates
}
