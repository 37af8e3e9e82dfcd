package engine

import (
	"cmp"
	"slices"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
)

// Apply moves a run by an event, and returns it as it then is.
func Apply(tx *state.Tx, runID string, event run.Event) (run.Run, error) {
	r, err := state.Runs.Get(tx, runID)
	if err != nil {
		return r, err
	}
	return apply(tx, r, event)
}

// End stops a run, with the fault that explains why, unless it is too late for that.
func End(tx *state.Tx, runID string, verb run.Verb, cause error) (run.Run, error) {
	r, err := state.Runs.Get(tx, runID)
	if err != nil || r.Status.Ended() || !r.Can(verb) {
		return r, err
	}
	return apply(tx, r, run.Event{Verb: verb, Text: fault.From(cause).Error()})
}

// apply stores what [run.Next] decides, and carries it to the run's step, feature and branch.
func apply(tx *state.Tx, before run.Run, event run.Event) (run.Run, error) {
	event.At = tx.Now
	r, effects, err := run.Next(before, event)
	if err != nil {
		return before, err
	}
	step, err := state.Nodes.Get(tx, r.StepID)
	if err != nil {
		return before, err
	}
	if err := state.Runs.Put(tx, r); err != nil {
		return before, err
	}
	for _, effect := range effects {
		switch effect {
		case run.Announce:
			err = tx.Record(r.ProjectID, "run."+string(r.Status), r.ID, step.Key+": "+cmp.Or(r.Error, step.Title))
		case run.ExpireQuestions:
			err = ExpireQuestions(tx, r.ID)
		case run.CountFailure:
			step.Failures++
		case run.HoldAgent:
			err = state.Holds.Put(tx, state.Hold{Provider: r.AwaitedAgent(), Until: event.Until, Reason: event.Text})
		case run.ReleaseAgent:
			err = state.Holds.Delete(tx, r.AwaitedAgent())
		case run.FollowUp:
			return r, followUp(tx, &r, &step)
		}
		if err != nil {
			return before, err
		}
	}
	return r, updateStep(tx, &step, &r)
}

// followUp gives the place of an approved run in the landing queue to a run that merges it.
func followUp(tx *state.Tx, approved *run.Run, step *timeline.Node) error {
	next, err := newRun(tx, step, approved.Provider)
	if err != nil {
		return err
	}
	next.Endorsed, next.PassedAt = approved.Commit, approved.PassedAt
	next.Summary, next.Proof, next.Criteria = approved.Summary, approved.Proof, approved.Criteria
	next.Onto, next.Base, next.Commit, next.Changed = approved.Onto, approved.Base, approved.Commit, approved.Changed
	_, err = apply(tx, next, run.Event{Verb: run.Overtake})
	return err
}

// updateStep gives a step the status that follows from r, its latest run.
func updateStep(tx *state.Tx, step *timeline.Node, r *run.Run) error {
	status := r.StepStatus()
	if status == timeline.Planned && step.Withdrawn != "" {
		status = timeline.Cancelled
	}
	if step.Status == status && step.RunID == r.ID {
		return nil
	}
	step.Status, step.RunID, step.Commit = status, r.ID, ""
	if status == timeline.Approved {
		step.Commit = r.Commit
	}
	if err := saveNode(tx, step, "step."+string(status), step.Title); err != nil {
		return err
	}
	if !step.Awaited() {
		if err := markDueIfDone(tx, step.PlanID); err != nil {
			return err
		}
	}
	return updateFeature(tx, r.FeatureID)
}

// Active returns a run that has not ended. It is how a late write is refused.
func Active(tx *state.Tx, runID string) (run.Run, error) {
	r, err := state.Runs.Get(tx, runID)
	if err == nil && r.Status.Ended() {
		err = fault.New(fault.Conflict, "the run has ended as %s; run_get says what to do next", r.Status)
	}
	return r, err
}

// Annotate stores what has been learnt of a run that is under way. Only an event changes its phase.
func Annotate(tx *state.Tx, runID string, edit func(*run.Run)) error {
	r, err := Active(tx, runID)
	if err != nil {
		return err
	}
	phase, status := r.Phase, r.Status
	edit(&r)
	if r.Phase != phase || r.Status != status {
		return fault.New(fault.Internal, "a run went from %s to %s without an event; please report it", phase, r.Phase)
	}
	return state.Runs.Put(tx, r)
}

// A Candidate is a commit of a step's work that is about to be checked.
type Candidate struct {
	Commit   string
	On       run.Target // what it follows
	Changed  []string   // the files of its own work
	Pristine bool       // its worktree has nothing else but what setup made
}

// BeginChecks notes the commit that a run's checks are now about.
func BeginChecks(tx *state.Tx, runID string, c Candidate) error {
	r, err := Active(tx, runID)
	if err != nil {
		return err
	}
	if r.Phase != run.Merging && r.Proof.Commit != c.Commit {
		r.Proof = run.Proof{Review: r.Proof.Review} // the rest was of other work
		r.Criteria = run.Unjudging(r.Criteria)
	}
	r.Onto, r.Base, r.Commit, r.Changed, r.Pristine = c.On.Tip, c.On.Base, c.Commit, c.Changed, c.Pristine
	_, err = apply(tx, r, run.Event{Verb: run.Check})
	return err
}

// SetNotice shows a notice on a run, or takes it away. The run may have ended.
func SetNotice(tx *state.Tx, runID, notice string, shown bool) error {
	r, err := state.Runs.Get(tx, runID)
	if err != nil || slices.Contains(r.Notices, notice) == shown {
		return err
	}
	if shown {
		r.Notices = append(r.Notices, notice)
	} else {
		r.Notices = slices.DeleteFunc(r.Notices, func(other string) bool { return other == notice })
	}
	return state.Runs.Put(tx, r)
}

// Expiry says why an active run must end although nobody has stopped it, or returns a nil cause.
func Expiry(r *run.Run, step *timeline.Node, now time.Time) (verb run.Verb, cause error) {
	switch {
	case r.Phase == run.WithCaller && now.After(r.ExpiresAt):
		return run.Interrupt, fault.New(fault.Interrupted,
			"the claim expired, and its work is kept; call step_claim or step_start")
	case step.Withdrawn != "" && r.Endorsed == "" && r.Can(run.Cancel): // what the human has approved still lands
		return run.Cancel, fault.New(fault.Cancelled,
			"the run was cancelled, because %s; its work is kept", step.Withdrawn)
	}
	return "", nil
}

// Expire ends a run for its [Expiry], and reports whether it had one.
func Expire(tx *state.Tx, runID string) (bool, error) {
	r, step, err := runWithStep(tx, runID)
	if err != nil {
		return false, err
	}
	verb, cause := Expiry(&r, &step, tx.Now)
	if cause == nil {
		return false, nil
	}
	_, err = End(tx, runID, verb, cause)
	return true, err
}

func runWithStep(tx *state.Tx, runID string) (r run.Run, step timeline.Node, err error) {
	if r, err = state.Runs.Get(tx, runID); err != nil {
		return r, step, err
	}
	step, err = state.Nodes.Get(tx, r.StepID)
	return r, step, err
}
