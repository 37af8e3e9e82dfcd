package run

import (
	"fmt"
	"slices"

	"gate/domain/checks"
	"gate/domain/text"
	"gate/domain/timeline"
)

// Doubts that come of a human's decision.
const (
	doubtSentBack = "You asked for changes. See that they were made: "
	doubtReworked = "The work has changed since you approved it."
)

// Reasons says why a run whose blocking checks passed must wait for the human.
// Found are the doubts that those checks raised.
func (r *Run) Reasons(step *timeline.Node, evidence []Evidence, found []string) []string {
	if r.Phase == Merging && r.Endorsed != "" {
		return nil // they have seen this change, and no agent has touched it since
	}
	widened := *step
	widened.Files = slices.Concat(step.Files, r.Proof.TestFiles())
	return Remark(Remark(ReviewReasons(&widened, r.Changed, evidence), r.Doubts...), found...)
}

// Inherited returns the doubts that the attempt after this one starts with.
func (r *Run) Inherited() []string {
	switch r.Phase {
	case SentBack:
		return []string{doubtSentBack + text.Head(text.Line(r.Feedback), 2000)}
	case Followed, Landed, Lost:
		return nil
	}
	if r.Endorsed != "" {
		return Remark(r.Doubts, doubtReworked)
	}
	return r.Doubts
}

// ReviewReasons says why a step whose blocking checks passed still needs a
// human. With no reason, Gate approves it.
func ReviewReasons(step *timeline.Node, changed []string, evidence []Evidence) []string {
	var reasons []string
	switch {
	case !step.HasBlockingCommand():
		reasons = append(reasons, "The step has no blocking check.")
	case waivedItsChecks(step):
		reasons = append(reasons, "You waived what checked this step's work, so nothing shows that it is done.")
	case reliesOnWeakTests(step, evidence):
		reasons = append(reasons, "The step has no blocking check of its own, and the project's tests did not run or did not all pass.")
	}
	if slices.Contains(changed, checks.File) {
		reasons = append(reasons, "It changed "+checks.File+". The plan keeps the checks that you accepted.")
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
	for _, check := range evidence {
		if check.Passed && check.RanNoTest && check.Origin != timeline.OfProject {
			reasons = append(reasons, fmt.Sprintf("The check %q passed, but said that it ran no test.", text.Head(check.Command, 200)))
		}
	}
	return reasons
}

// waivedItsChecks reports whether the human did without all that was to show the step done: its own tests, or else its
// own checks, or else the project's tests. A lint does not make up for a test, nor do tests that passed before the step.
func waivedItsChecks(step *timeline.Node) bool {
	cannotFail := func(c timeline.Check) bool { return !c.CanFail() }
	judges := slices.DeleteFunc(slices.Clone(step.Gates), cannotFail)
	if len(judges) == 0 {
		judges = slices.DeleteFunc(step.Checks(), cannotFail)
	}
	if slices.ContainsFunc(judges, timeline.Check.IsTest) {
		judges = slices.DeleteFunc(judges, func(c timeline.Check) bool { return !c.IsTest() })
	}
	return !slices.ContainsFunc(judges, timeline.Check.Required)
}

// reliesOnWeakTests reports whether all that could have found the step wanting are tests of the project
// that did not run, or were excused.
func reliesOnWeakTests(step *timeline.Node, evidence []Evidence) bool {
	return !slices.ContainsFunc(step.Checks(), func(gate timeline.Check) bool {
		weak := slices.ContainsFunc(evidence, func(e Evidence) bool {
			return e.GateID == gate.ID && e.Origin == timeline.OfProject && (e.RanNoTest || e.Caveat() != "")
		})
		return gate.CanFail() && gate.Required() && !weak
	})
}
