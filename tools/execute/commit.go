package execute

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/proc"
)

// The step's branch holds one commit, on the base that the step was last given. Repairs, merges
// and the agent's own commits all go into it, so the plan's history has only what was checked.

// commitWork makes that commit of whatever is in the worktree, on the base that it has so far.
func (x *execution) commitWork(ctx context.Context) (problem prompt.Problem, err error) {
	x.committed = committed{}
	now, err := x.checkout(ctx)
	if err != nil {
		return problem, err
	}
	if err := x.adoptEdits(now); err != nil {
		return problem, err
	}
	if problem.Conflicts, err = x.tree.Unresolved(ctx); err != nil || problem.Exists() {
		return problem, err
	}
	if x.tree.Clean(now) && (now.Head == x.Commit || now.Head == x.Target.Base) {
		x.Commit = now.Head
		return problem, nil
	}
	if folder := x.tree.MissingHooks(ctx); folder != "" {
		const says = "No commit hook ran: %s is not in the worktree. Add it to copy, or make it in setup."
		if err := x.notice(ctx, says, folder); err != nil {
			return problem, err
		}
	}
	parents, err := x.parents(ctx, now.Head)
	if err != nil {
		return problem, err
	}
	if problem, err = x.commit(ctx, now.Head, parents); err == nil && !problem.Exists() {
		foreign := slices.DeleteFunc(now.Untracked, func(path string) bool { return !x.tree.IsForeign(path) })
		x.committed = committed{parents, git.Changes{Head: x.Commit, Untracked: foreign, Ignored: now.Ignored}}
	}
	return problem, err
}

// committed is what is known of a worktree whose work has just been committed. It spares asking
// git again, which in a large repository takes longer than all else. It is zero once the files change.
type committed struct {
	parents []string
	status  git.Changes
}

// parents returns what the worktree's files include of all that the step was
// given: the latest such base, and the work that was merged in beside it.
func (x *execution) parents(ctx context.Context, head string) ([]string, error) {
	heads := append([]string{head}, x.tree.MergeHeads()...)
	includes := func(commit string) bool {
		return slices.ContainsFunc(heads, func(head string) bool {
			contains, _ := x.tree.Contains(ctx, head, commit) // a commit that is gone is in no history
			return contains
		})
	}
	targets := append(slices.Clone(x.Earlier), x.Target)
	slices.Reverse(targets)
	if len(targets) > 1 && x.rewound(ctx, targets[1].Base, includes) {
		targets = targets[1:]
	}
	for _, target := range targets {
		if includes(target.Base) {
			merged := slices.DeleteFunc(slices.Clone(target.Merge), func(c string) bool { return !includes(c) })
			return append([]string{target.Base}, merged...), nil
		}
	}
	// Somebody has rewritten the step's branch, or an earlier Gate began it.
	fork, err := x.tree.ForkPoint(ctx, x.Target.Base, head)
	return []string{fork}, err
}

// rewound reports whether the target base is behind an earlier one that the work is still on.
// It is then in the work's history without having been merged.
func (x *execution) rewound(ctx context.Context, earlier string, includes func(string) bool) bool {
	if earlier == x.Target.Base || x.tree.Merging() || !includes(earlier) {
		return false
	}
	behind, _ := x.tree.Contains(ctx, earlier, x.Target.Base) // both are in the work's history, or it is not so
	return behind
}

func (x *execution) commit(ctx context.Context, head string, parents []string) (problem prompt.Problem, err error) {
	ctx, cancel := proc.WithTimeout(ctx, x.Limits.Silence.Duration(), fault.New(fault.CommitFailed,
		"git commit took more than %d seconds, perhaps waiting for a passphrase or in a hook; "+
			"the work is kept, so put that right and start the step again", x.Limits.Silence))
	defer cancel()
	subject := prompt.Subject(cmp.Or(x.Settings.CommitMessage, x.CommitMessage), x.Step.Title, x.Step.Key)
	message := prompt.Commit(subject, prompt.Account(x.Log.Mask(x.Account), x.tree.Dir), x.Step.Key, x.JobID)
	err = x.tree.CommitOnto(ctx, head, parents, message, x.tree.Foreign)
	refusal, refused := errors.AsType[*git.Refusal](err)
	switch {
	case err == nil:
		return x.adoptCommit(ctx, parents)
	case !refused:
		return problem, err
	case refusal.ByHook:
		problem.Rejection = x.Log.Mask(text.Tail("A hook said no.\n"+refusal.Output, 16<<10))
		x.Log.Note("%s", problem.Rejection)
		x.explain(ctx, x.shellPolicy(false), problem.Rejection)
		return problem, nil
	}
	return problem, fault.New(fault.CommitFailed,
		"git could not commit (%s); the work is kept, so put that right and start the step again",
		text.Tail(text.Line(refusal.Output), 1000))
}

// rebase puts the commit of a clean worktree on the target base, with the work that must be merged beside it.
func (x *execution) rebase(ctx context.Context) (problem prompt.Problem, err error) {
	if slices.Equal(x.committed.parents, x.Target.Commits()) {
		return problem, x.setUpIfOutdated(ctx)
	}
	x.committed = committed{}
	from, err := x.tree.Head(ctx)
	if err != nil {
		return problem, err
	}
	parents, err := x.parents(ctx, from)
	if err != nil {
		return problem, err
	}
	wanted := x.Target.Commits()
	for i, commit := range wanted {
		if commit == parents[0] || i > 0 && slices.Contains(parents, commit) {
			continue
		}
		x.Log.Note("Merging approved work (%.12s).", commit)
		if problem.Conflicts, err = x.startMerge(ctx, parents[0], commit, i > 0); err != nil || problem.Exists() {
			return problem, err
		}
		if i == 0 {
			parents = slices.DeleteFunc(slices.Clone(wanted), func(c string) bool {
				return c != commit && !slices.Contains(parents[1:], c)
			})
		} else {
			parents = append(parents, commit)
		}
		head, err := x.tree.Head(ctx)
		if err != nil {
			return problem, err
		}
		if problem, err = x.commit(ctx, head, parents); err != nil || problem.Exists() {
			return problem, err
		}
	}
	return problem, x.setUpIfOutdated(ctx)
}

// noteLockfiles remembers a merge that changes what setup depends on, since a conflict may come between the two.
func (x *execution) noteLockfiles(ctx context.Context, base, commit string) error {
	if x.setupCommand() == "" {
		return nil
	}
	merged, err := x.tree.ChangedFiles(ctx, base, commit)
	if err != nil || !slices.ContainsFunc(merged, config.IsLockfile) {
		return err
	}
	record := x.tree.Setup()
	record.Outdated = true
	return x.tree.Record(record)
}

// setUpIfOutdated sets the worktree up again after such a merge.
func (x *execution) setUpIfOutdated(ctx context.Context) error {
	if !x.tree.Setup().Outdated {
		return nil
	}
	x.Log.Note("The merged work has changed a lockfile.")
	return x.setUp(ctx)
}

// startMerge returns the conflicts. Foreign work is that of another plan or of the base, whose conflicts
// the human must see resolved. So must they where git leaves no markers to tell by.
func (x *execution) startMerge(ctx context.Context, base, commit string, foreign bool) (conflicts []string, err error) {
	ctx, cancel := x.withSetupTimeout(ctx, "merging")
	defer cancel()
	if err := x.noteLockfiles(ctx, base, commit); err != nil {
		return nil, err
	}
	if foreign {
		conflicts, err = x.tree.StartMerge(ctx, commit)
	} else {
		conflicts, err = x.tree.StartRebase(ctx, base, commit)
	}
	if err == nil {
		err = x.fillSubmodules(ctx)
	}
	if err != nil || len(conflicts) == 0 {
		return nil, err
	}
	if foreign {
		return conflicts, x.doubt(ctx,
			"Work from outside the plan conflicted with it in "+text.List(conflicts, 10)+". See that both were kept.")
	}
	marked, err := x.tree.Unresolved(ctx)
	unmarked := slices.DeleteFunc(slices.Clone(conflicts), func(file string) bool {
		return slices.Contains(marked, file)
	})
	if err == nil && len(unmarked) > 0 {
		err = x.doubt(ctx, "Approved work also changed or deleted "+text.List(unmarked, 10)+
			", which git cannot merge. See that the right side was kept.")
	}
	return conflicts, err
}
