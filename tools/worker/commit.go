package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/text"
	"gate/store/git"
	"gate/tools/attempt"
)

// commitWork commits whatever is in the worktree, on the step's own branch.
func (j *stepJob) commitWork(ctx context.Context) (problem prompt.Problem, err error) {
	if _, err := os.Stat(j.tree.Dir); err != nil {
		return problem, fault.New(fault.Conflict, "the worktree has vanished; call step_start, which makes it again from the step's branch")
	}
	checkout, err := j.checkout(ctx)
	if err != nil {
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
	message := cmp.Or(j.p.Settings().CommitMessage, "{title}")
	return j.commit(ctx, strings.NewReplacer("{title}", text.Line(j.step.Title), "{key}", j.step.Key).Replace(message))
}

// checkout reads the worktree, once it is on the step's branch: Gate commits on no other.
func (j *stepJob) checkout(ctx context.Context) (git.Changes, error) {
	now, err := j.tree.Checkout(ctx)
	if err != nil || now.Branch == j.run.Branch {
		return now, err
	}
	if err := j.returnToBranch(ctx, now); err != nil {
		return now, err
	}
	if now.Branch == j.plan.Branch {
		// Commits made there were never checked.
		earned, err := attempt.Earned(ctx, j.p, j.plan.Branch, j.base)
		if err == nil {
			_, err = j.p.Repo.Swap(ctx, j.plan.Branch, now.Head, earned)
		}
		if err != nil {
			return now, err
		}
	}
	return j.tree.Checkout(ctx)
}

func (j *stepJob) returnToBranch(ctx context.Context, now git.Changes) error {
	tip, err := j.tree.Tip(ctx, j.run.Branch)
	continues := tip == ""
	if err == nil && !continues {
		continues, err = j.tree.Contains(ctx, now.Head, tip)
	}
	switch {
	case err != nil:
		return err
	case continues:
		return errors.Join(j.notice(ctx, "The worktree was switched to %s. Its work went back to the step's branch.", now.Branch), j.tree.Adopt(ctx, j.run.Branch))
	case j.tree.Switch(ctx, j.run.Branch) != nil:
		return fault.New(fault.Conflict, "the worktree was switched to %s and has changes; put %s back on %s, and start the step again", now.Branch, j.tree.Dir, j.run.Branch)
	}
	return j.notice(ctx, "The worktree was switched to %s (%.12s), which lacks the step's work, and was switched back.", now.Branch, now.Head)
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
		if problem.Conflicts, err = j.startMerge(ctx, commit); err != nil || problem.Exists() {
			return problem, err
		}
		if problem, err = j.commit(ctx, "Merge approved work into "+j.step.Key); err != nil || problem.Exists() {
			return problem, err
		}
	}
	return problem, err
}

// startMerge returns the conflicts. Where git leaves no markers, Gate cannot tell whether the agent resolved one.
func (j *stepJob) startMerge(ctx context.Context, commit string) ([]string, error) {
	ctx, cancel := j.within(ctx, "merging")
	defer cancel()
	conflicts, err := j.tree.StartMerge(ctx, commit)
	if err != nil || len(conflicts) == 0 {
		return nil, err
	}
	marked, err := j.tree.Unresolved(ctx)
	unmarked := slices.DeleteFunc(slices.Clone(conflicts), func(file string) bool { return slices.Contains(marked, file) })
	if err == nil && len(unmarked) > 0 {
		err = j.doubt(ctx, "Approved work also changed or deleted "+text.List(unmarked, 10)+", which git cannot merge. See that the right side was kept.")
	}
	return conflicts, err
}
