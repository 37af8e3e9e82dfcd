package worker

import (
	"context"
	"errors"
	"slices"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/proposal"
)

// prepare makes the step's worktree, or takes up the one that an earlier attempt left.
func (j *stepJob) prepare(ctx context.Context) (err error) {
	if err := j.warnOfDrift(ctx); err != nil {
		return err
	}
	var earlier []string
	for _, step := range j.line.Prerequisites(j.step) {
		earlier = append(earlier, step.Commit)
	}
	if j.base, j.needs, err = attempt.Gather(ctx, j.p, &j.plan, earlier); err != nil {
		return err
	}
	j.tree = attempt.WorktreeOf(j.p, j.step.ID)
	if j.tree.Ready {
		err = j.takeUp(ctx)
	} else if err = j.create(ctx); err != nil {
		j.removeStrayBranch(context.WithoutCancel(ctx))
	}
	if err == nil && len(j.parent.Review) == 0 {
		err = j.doubt(ctx, j.parent.Doubts...)
	}
	if err != nil || j.run.Endorsed == "" {
		return err
	}
	checkout, err := j.tree.Checkout(ctx)
	j.endorsed = checkout.Head == j.run.Endorsed && j.tree.Clean(checkout)
	return err
}

func (j *stepJob) takeUp(ctx context.Context) error {
	if err := j.tree.Recover(j.run.Branch); err != nil {
		return fault.New(fault.Conflict, "git no longer knows the worktree (%w); save what you need from %s, delete it, and start the step again", err, j.tree.Dir)
	}
	checkout, err := j.checkout(ctx)
	if err != nil || !j.parent.Littered || j.run.Status == run.Checking {
		return err
	}
	// The last attempt ended during a check. What lies in the step's own files may be somebody's work since.
	leavings := j.step.Files.Outside(j.tree.Own(checkout))
	if len(leavings) == 0 {
		return nil
	}
	if err := j.setAside(ctx); err != nil {
		return err
	}
	return j.tree.Delete(leavings)
}

func (j *stepJob) warnOfDrift(ctx context.Context) error {
	staleness, err := proposal.Staleness(ctx, j.p, &j.plan)
	if err != nil || staleness.State == timeline.Current || j.run.Staleness.State != "" {
		return err
	}
	staleness.Files = staleness.Files[:min(len(staleness.Files), maxListed)]
	return j.update(ctx, "", func(tx *state.Tx, r *run.Run) error {
		r.Staleness = staleness
		return tx.Record(j.p.ID, "plan.staleness.warned", j.plan.ID, j.step.Key+" runs although its plan is "+string(staleness.State))
	})
}

func (j *stepJob) create(ctx context.Context) error {
	bounded, cancel := j.within(ctx, "checking out the worktree")
	defer cancel()
	if err := j.tree.Create(bounded, j.p, j.run.Branch, j.base); err != nil {
		return err
	}
	settings := j.p.Settings()
	if len(settings.Copy) == 0 && settings.Setup == "" {
		return j.tree.MarkReady(nil)
	}
	foreign, err := j.copyIn(ctx, settings.Copy)
	if err != nil {
		return err
	}
	if settings.Setup != "" {
		result, err := j.shell(ctx, settings.Setup, j.p.Config.Limits.Setup)
		if err != nil {
			return err
		}
		if result.exitCode != 0 {
			return fault.New(fault.SetupFailed, "the setup command exited with %d (%s); correct it in config.toml, and start the step again",
				result.exitCode, text.Tail(text.Line(result.output.String()), 600))
		}
	}
	checkout, err := j.tree.Checkout(ctx)
	if err != nil {
		return err
	}
	if checkout.Modified() {
		// A rewritten lock file, say, would otherwise pass for the step's work.
		if err := errors.Join(j.tree.Restore(ctx, "HEAD"), j.notice(ctx, "The setup command changed tracked files, which were restored.")); err != nil {
			return err
		}
	}
	return j.tree.MarkReady(slices.Concat(foreign, checkout.Untracked, checkout.Ignored))
}

// removeStrayBranch takes back the branch of a worktree that never came to be, if it holds no work.
func (j *stepJob) removeStrayBranch(ctx context.Context) {
	if j.tree.Discard(ctx, j.p) == nil {
		_, _ = j.p.Repo.Swap(ctx, j.run.Branch, j.base, "") // if it stays, `gate gc` takes it
	}
}

// catchUp brings approved work into the worktree before anybody starts on it,
// and returns what is wrong with the work that is there already.
func (j *stepJob) catchUp(ctx context.Context) (problem prompt.Problem, err error) {
	if j.run.ParentID == "" && j.run.Holds == 0 && len(j.needs) == 0 {
		return problem, nil
	}
	checkout, err := j.tree.Checkout(ctx)
	if err != nil {
		return problem, err
	}
	if j.tree.Clean(checkout) {
		problem, err = j.mergeIn(ctx, j.base)
	} else {
		problem.Conflicts, err = j.tree.Unresolved(ctx)
	}
	if err != nil {
		return problem, err
	}
	return problem, j.p.State.Read(ctx, func(tx *state.Tx) error {
		evidence, err := tx.EvidenceOfStep(j.step.ID)
		problem.Checks = slices.DeleteFunc(evidence, func(e run.Evidence) bool {
			return e.Source != run.ByGate || e.Passed || e.RunID != j.run.ParentID || e.Commit != checkout.Head
		})
		problem.Checks = problem.Checks[max(0, len(problem.Checks)-1):]
		return err
	})
}
