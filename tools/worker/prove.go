package worker

import (
	"context"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/store/state"
	"gate/tools/attempt"
)

// prove commits the work, merges the plan's branch into it and checks the
// result. It ends the run, unless it returns a problem or an error.
func (j *stepJob) prove(ctx context.Context) (prompt.Problem, error) {
	if problem, err := j.commitWork(ctx); err != nil || problem.Exists() {
		return problem, err
	}
	// Each new round means that another step has landed, so this ends.
	for {
		tip, err := attempt.Tip(ctx, j.p, &j.plan)
		if err != nil {
			return prompt.Problem{}, err
		}
		if problem, err := j.mergeIn(ctx, tip); err != nil || problem.Exists() {
			return problem, err
		}
		submodules, err := j.beginChecking(ctx, tip)
		if err != nil {
			return prompt.Problem{}, err
		}
		problem, reasons, err := j.check(ctx, submodules)
		if err != nil || problem.Exists() {
			return problem, err
		}
		if ended, err := j.conclude(ctx, reasons); ended || err != nil {
			return problem, err
		}
		j.log.note("The plan's branch has moved, so the work is merged and checked again.")
	}
}

// beginChecking records the commit to check, and returns the submodules that it changes.
func (j *stepJob) beginChecking(ctx context.Context, tip string) ([]string, error) {
	head, err := j.tree.Head(ctx)
	if err != nil {
		return nil, err
	}
	changed, submodules, err := j.tree.ChangedEntries(ctx, tip, head)
	if err != nil {
		return nil, err
	}
	return submodules, j.update(ctx, run.Checking, func(_ *state.Tx, r *run.Run) error {
		r.Base, r.Commit, r.Changed, r.Landing, r.Littered = tip, head, changed, false, true
		return nil
	})
}

// conclude sends the step to review, or puts it on the plan's branch. It
// reports false if that branch has moved since the checks began.
func (j *stepJob) conclude(ctx context.Context, reasons []string) (ended bool, err error) {
	if len(reasons) == 0 {
		if ended, err = j.land(ctx); !fault.Is(err, fault.Conflict) {
			return ended, err
		}
		reasons = []string{"It passed, but " + fault.From(err).Message() + "."}
	}
	j.log.note("The step waits for review.")
	return true, j.update(ctx, run.Succeeded, func(_ *state.Tx, r *run.Run) error {
		r.Review, r.Landing, r.Littered = reasons, false, false
		return nil
	})
}

// land moves the branch inside the transaction that approves the step, so that
// a cancellation comes wholly before or wholly after. Landing is stored first,
// for the case that this process dies between the two.
func (j *stepJob) land(ctx context.Context) (landed bool, err error) {
	ctx = context.WithoutCancel(ctx)
	if err := j.update(ctx, "", func(_ *state.Tx, r *run.Run) error {
		r.Landing, r.Littered = true, false
		return nil
	}); err != nil {
		return false, err
	}
	err = j.p.State.Write(ctx, func(tx *state.Tx) error {
		r, err := attempt.Active(tx, j.run.ID)
		if err != nil {
			return err
		}
		if landed, err = attempt.Advance(ctx, j.p, j.plan.Branch, r.Base, r.Commit); !landed {
			return err
		}
		j.log.note("Approved, and on %s.", j.plan.Branch)
		return attempt.Move(tx, &r, run.Succeeded)
	})
	if landed {
		attempt.PassOn(ctx, j.p, j.plan.Branch)
	}
	return landed, err
}
