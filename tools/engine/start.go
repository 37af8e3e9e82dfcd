package engine

import (
	"cmp"
	"fmt"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
)

// NewRunID returns the id for a run that is yet to be stored.
func NewRunID() string { return state.NewID("run") }

// newRun returns the next attempt at a step, which has no phase yet. Provider is empty if no agent is to touch it.
func newRun(tx *state.Tx, step *timeline.Node, provider string) (run.Run, error) {
	plan, err := tx.Outline(step.PlanID)
	if err != nil {
		return run.Run{}, err
	}
	r := run.Run{
		ID: NewRunID(), ProjectID: step.ProjectID, PlanID: plan.ID, FeatureID: plan.FeatureID, StepID: step.ID,
		ParentID: step.RunID, Branch: plan.StepBranch(step), Provider: provider, CreatedAt: tx.Now,
	}
	if provider != "" {
		r.Runners = plan.Runners
	}
	if step.RunID == "" {
		return r, nil
	}
	parent, err := state.Runs.Get(tx, step.RunID)
	r.Branch, r.Doubts = parent.Branch, parent.Inherited()
	return r, err
}

// Queue makes the next attempt at a step, which waits for its agent.
func Queue(tx *state.Tx, step *timeline.Node, provider string) (run.Run, error) {
	r, err := newRun(tx, step, provider)
	if err != nil {
		return r, err
	}
	return apply(tx, r, run.Event{Verb: run.Queue})
}

// AutoStart makes the next attempt at a step of a plan that runs by itself. It has a worker, so it never waits.
// Agent is the one that takes it: the step's own provider, unless that is held.
func AutoStart(tx *state.Tx, step *timeline.Node, provider, agent, runID string) error {
	r, err := newRun(tx, step, provider)
	if err != nil {
		return err
	}
	r.ID = runID
	if r, _, err = run.Next(r, run.Event{Verb: run.Queue}); err != nil {
		return err
	}
	_, err = apply(tx, r, run.Event{Verb: run.Start, Agent: agent})
	return err
}

// Claim makes the next attempt at a step, which the caller does itself.
func Claim(tx *state.Tx, step *timeline.Node) (run.Run, error) {
	r, err := newRun(tx, step, "")
	if err != nil {
		return r, err
	}
	return apply(tx, r, run.Event{Verb: run.Claim})
}

// Submit has the work of a claimed run checked.
func Submit(tx *state.Tx, runID, summary string) (run.Run, error) {
	r, err := state.Runs.Get(tx, runID)
	if err != nil {
		return r, err
	}
	r.Summary, r.Account = cmp.Or(summary, r.Summary), summary
	return apply(tx, r, run.Event{Verb: run.Submit})
}

// Resubmit makes an attempt that checks the worktree of a caller whose last one failed.
func Resubmit(tx *state.Tx, step *timeline.Node, summary string) (run.Run, error) {
	r, err := newCheckRun(tx, step)
	if err != nil {
		return r, err
	}
	r.Summary = cmp.Or(summary, r.Summary)
	return apply(tx, r, run.Event{Verb: run.Submit})
}

// newCheckRun returns an attempt that takes over the last one's work as it is.
func newCheckRun(tx *state.Tx, step *timeline.Node) (run.Run, error) {
	last, err := state.Runs.Get(tx, step.RunID)
	if err != nil {
		return last, err
	}
	r, err := newRun(tx, step, "")
	r.Summary = last.Summary
	return r, err
}

// Blocker says why a step may not start, or returns "". It adds the cap on attempts to the timeline's rule.
func Blocker(line *timeline.Timeline, step *timeline.Node, maxAttempts int) string {
	reason := line.Blocker(step)
	if reason == "" && step.Failures >= maxAttempts {
		return fmt.Sprintf("%d attempts have failed "+
			"(the human can try again on its page, or raise limits.attempts in config.toml)", step.Failures)
	}
	return reason
}

// FindStep returns the step with an id, or with a key that only one live step has.
// Line is the project's unfinished timeline.
func FindStep(tx *state.Tx, line *timeline.Timeline, projectID, name string) (*timeline.Node, error) {
	var ids []string
	for step := range line.Steps() {
		if step.ID == name {
			return step, nil
		}
		if step.Key == name && step.Awaited() {
			ids = append(ids, step.ID)
		}
	}
	if len(ids) == 1 {
		return line.Node(ids[0]), nil
	}
	if len(ids) > 1 {
		return nil, fault.New(fault.Ambiguous,
			"%d steps have the key %q; use one of the ids %s", len(ids), name, text.List(ids, 10))
	}
	// A step that is finished is found too, so that the caller hears that rather than that there is none.
	nodes, err := state.Nodes.Of(tx, projectID)
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Backward(nodes) {
		if n.IsStep() && (n.ID == name || n.Key == name) {
			return &n, nil
		}
	}
	return nil, fault.New(fault.NotFound, "the timeline has no step with the id or key %q; "+
		"timeline_get lists those that the human has accepted", text.Head(name, 100))
}
