package decide

import (
	"context"
	"errors"
	"slices"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/providers"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/jobs"
)

// Actions are what the human can do about a run, apart from judging it.
type Actions struct {
	TryAgain, CheckAgain, Drop, Stop bool
	Waivable                         []timeline.Check
	Dependents                       []*timeline.Node // that dropping the step drops too
	Followers                        []*timeline.Node // that wait for its milestone, and would go on without it
	Blocker                          string           // why a step that has ended cannot go on yet
	PlanID                           string           // the plan that waits for a stuck step: its own, or a later one

	// Agent is who would try again, by the settings of this moment.
	Agent        agent.Profile
	AgentChanged bool // from what the plan was accepted with
	AgentProblem string
	Outlook      providers.Outlook
}

func (r *RunReview) stuck() bool { return r.Step.RunID == r.Run.ID && r.Step.Stuck() }

func (r *RunReview) findActions(ctx context.Context) error {
	if r.stuck() {
		choice := r.Plan.Choice()
		if own := r.Step.Agent; own.Name != "" {
			choice = timeline.Choice{Provider: own.Name, Model: r.Step.Model}.
				Within(timeline.Choice{Provider: r.Plan.Agent.Name, Model: r.Plan.Model})
		}
		r.Actions.Agent, r.Actions.AgentProblem = agentFor(ctx, r.Project, choice, r.Plan.Runners.Queue)
		r.Actions.Outlook, _ = outlookOf(ctx, r.Project, r.Actions.Agent, r.Plan.Runners.Queue) // AgentProblem has that
		r.Actions.AgentChanged = digestOf(r.Actions.Agent) != digestOf(r.Plan.AgentOf(&r.Step))
	}
	return r.Project.State.Read(ctx, r.readActions)
}

func (r *RunReview) readActions(tx *state.Tx) error {
	a := &r.Actions
	a.Stop = !r.Run.Status.Ended() && r.Run.Can(run.Cancel)
	a.Drop = r.stuck() || r.Decidable()
	a.TryAgain, a.CheckAgain, a.Waivable, a.Dependents, a.Followers, a.Blocker = false, false, nil, nil, nil, ""
	if !a.Drop {
		return nil
	}
	line, err := tx.Unfinished(r.Project.ID)
	if err != nil {
		return err
	}
	a.Dependents = line.Dependents(&r.Step)
	a.Followers = line.Followers(append(a.Dependents, &r.Step))
	if !r.stuck() {
		return nil
	}
	successors, err := tx.SuccessorsOf(r.Plan.Branch)
	if err != nil {
		return err
	}
	a.PlanID = r.Plan.ID
	if len(successors) > 0 {
		a.PlanID = successors[len(successors)-1].ID
	}
	a.Blocker = line.Blocker(&r.Step)
	if a.Blocker != "" {
		return nil
	}
	a.TryAgain = a.Agent.Name != ""
	a.CheckAgain = r.Run.Commit != "" || r.Project.Worktrees().Of(r.Step.ID).Ready
	if a.CheckAgain {
		a.Waivable = slices.DeleteFunc(r.Step.RequiredChecks(), r.passed)
	}
	i := slices.IndexFunc(r.Evidence, func(e jobs.Evidence) bool { return e.CannotRun != "" })
	if i >= 0 && r.Run.Commit == "" {
		// That check kept the agent from starting, and the others have had no turn.
		a.Waivable = slices.DeleteFunc(a.Waivable, func(c timeline.Check) bool { return c.ID != r.Evidence[i].GateID })
	}
	return nil
}

// passed reports whether a check passed the last time that the run came to it.
func (r *RunReview) passed(gate timeline.Check) bool {
	for _, e := range slices.Backward(r.Evidence) {
		if e.GateID == gate.ID && e.Source == run.ByGate {
			return e.Passed && !e.Stale
		}
	}
	return false
}

// take records an action, if the page that offered it is still true.
func (r *RunReview) take(ctx context.Context, digest string, offered func() bool, f func(*state.Tx) error) error {
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := errors.Join(r.reread(tx), r.readActions(tx)); err != nil {
			return err
		}
		if !offered() || r.Digest() != digest {
			return errChanged
		}
		return f(tx)
	})
}

// TryAgain starts a new attempt on the kept work, however many have failed,
// with the agent that was shown and any words for it.
func (r *RunReview) TryAgain(ctx context.Context, digest, words string) error {
	words, err := cleanWords(words)
	if err != nil {
		return err
	}
	return r.take(ctx, digest, func() bool { return r.Actions.TryAgain }, func(tx *state.Tx) error {
		return engine.Retry(tx, r.Run.ID, r.Actions.Agent, words)
	})
}

// CheckAgain commits and checks the worktree as it is now, with no agent.
func (r *RunReview) CheckAgain(ctx context.Context, digest string) error {
	return r.take(ctx, digest, func() bool { return r.Actions.CheckAgain }, func(tx *state.Tx) error {
		return engine.Recheck(tx, &r.Step)
	})
}

// Waive does without one of the step's checks, for a reason that stays in its record, and runs the others again.
func (r *RunReview) Waive(ctx context.Context, digest, gateID, reason string) error {
	reason, err := cleanWords(reason)
	if err != nil {
		return err
	}
	if reason == "" {
		return fault.New(fault.InvalidArgument, "a waiver is kept with its reason; go back and give one")
	}
	isIt := func(gate timeline.Check) bool { return gate.ID == gateID }
	offered := func() bool { return slices.ContainsFunc(r.Actions.Waivable, isIt) }
	return r.take(ctx, digest, offered, func(tx *state.Tx) error { return engine.Waive(tx, r.Step.ID, gateID, reason) })
}

// Drop takes the step out of its plan, with the steps that could never start without it.
func (r *RunReview) Drop(ctx context.Context, digest string) error {
	return r.take(ctx, digest, func() bool { return r.Actions.Drop }, func(tx *state.Tx) error {
		err := engine.Drop(tx, r.Step.ID, "it was dropped on the page")
		for _, dependent := range r.Actions.Dependents {
			err = errors.Join(err, engine.Drop(tx, dependent.ID, "it needs "+r.Step.Key+", which was dropped"))
		}
		return err
	})
}

// Stop ends the run and its processes, and keeps its work.
// It rests on nothing that the page showed, so it needs no digest.
func (r *RunReview) Stop(ctx context.Context) error {
	cause := fault.New(fault.Cancelled,
		"the run was stopped on the page, and its work is kept; a new attempt continues from it")
	return record(ctx, r.Project, func(tx *state.Tx) error {
		_, err := engine.End(tx, r.Run.ID, run.Cancel, cause)
		return err
	})
}
