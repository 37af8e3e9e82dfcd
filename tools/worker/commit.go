package worker

import (
	"context"
	"errors"
	"fmt"
	"os"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/text"
	"gate/store/git"
)

// commitWork commits whatever is in the worktree, on the step's own branch.
func (j *stepJob) commitWork(ctx context.Context) (problem prompt.Problem, err error) {
	if _, err := os.Stat(j.tree.Dir); err != nil {
		return problem, fault.New(fault.Conflict, "the worktree has vanished; call step_start, which makes it again from the step's branch")
	}
	checkout, err := j.tree.Checkout(ctx)
	if err != nil {
		return problem, err
	}
	if err := j.returnToBranch(ctx, checkout); err != nil {
		return problem, err
	}
	if problem.Conflicts, err = j.tree.Unresolved(ctx); err != nil || problem.Exists() || j.tree.Clean(checkout) {
		return problem, err
	}
	if j.tree.Merging() {
		return j.commit(ctx, "Merge approved work into "+j.step.Key)
	}
	if folder := j.tree.MissingHooks(ctx); folder != "" {
		if err := j.notice(ctx, "No commit hook ran: %s is not in the worktree. Add it to copy, or make it in setup.", folder); err != nil {
			return problem, err
		}
	}
	return j.commit(ctx, text.Line(j.step.Title))
}

// returnToBranch keeps Gate from committing on a branch that somebody switched to.
func (j *stepJob) returnToBranch(ctx context.Context, checkout git.Checkout) error {
	if checkout.Branch == j.run.Branch {
		return nil
	}
	if err := j.notice(ctx, "The worktree was switched to %s. Its work went back to the step's branch.", checkout.Branch); err != nil {
		return err
	}
	return j.tree.ReturnTo(ctx, j.run.Branch)
}

func (j *stepJob) commit(ctx context.Context, subject string) (problem prompt.Problem, err error) {
	limit := j.p.Config.Limits.Silence
	ctx, cancel := context.WithTimeoutCause(ctx, limit.Duration(), fault.New(fault.CommitFailed,
		"git commit took more than %d seconds, perhaps waiting for a passphrase or in a hook; the work is kept, so put that right and start the step again", limit))
	defer cancel()
	err = j.tree.CommitAll(ctx, fmt.Sprintf("%s\n\nGate-Step: %s\nGate-Run: %s\n", subject, j.step.Key, j.run.ID), j.tree.Foreign)
	refusal, refused := errors.AsType[*git.Refusal](err)
	switch {
	case !refused:
		return problem, err
	case refusal.ByHook:
		problem.Rejection = j.log.Mask(text.Tail("A hook said no.\n"+refusal.Output, 16<<10))
		j.log.note("%s", problem.Rejection)
		return problem, nil
	}
	return problem, fault.New(fault.CommitFailed, "git could not commit (%s); the work is kept, so put that right and start the step again",
		text.Tail(text.Line(refusal.Output), 1000))
}

// mergeIn merges the tip of the plan's branch, and what else the step needs, into a clean worktree.
func (j *stepJob) mergeIn(ctx context.Context, tip string) (problem prompt.Problem, err error) {
	missing, err := j.tree.Beyond(ctx, "HEAD", append([]string{tip}, j.needs...))
	for _, commit := range missing {
		j.log.note("Merging approved work (%.12s).", commit)
		if problem.Conflicts, err = j.tree.StartMerge(ctx, commit); err != nil || problem.Exists() {
			return problem, err
		}
		if problem, err = j.commit(ctx, "Merge approved work into "+j.step.Key); err != nil || problem.Exists() {
			return problem, err
		}
	}
	return problem, err
}
