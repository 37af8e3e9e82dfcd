package remote

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"gate/domain/config"
	"gate/domain/run"
	"gate/store/git"
	"gate/store/home"
	"gate/store/proc"
	"gate/tools/leak"
	"gate/tools/worktree"
)

const (
	// warmRef keeps the last base in the clone, so that the next fetch brings only what is new.
	warmRef = "refs/gate/warm"
	// maxSpares bounds the worktrees of one repository that wait for a step.
	maxSpares = 16
)

// openPool returns the runner's clone of a remote, which has no files checked out.
func openPool(ctx context.Context, data home.Dir, url, like, checkout string) (pool worktree.Pool, err error) {
	id := "remote_" + Digest(config.Repository(url))
	unlock, err := proc.WaitLock(ctx, data.Lock(id+".init"))
	if err != nil {
		return pool, err
	}
	defer unlock()
	pool = worktree.Pool{Checkout: home.Expand(checkout), Home: data, ProjectID: id}
	pool.Repo, err = git.Init(ctx, data.Clone(id), url, like)
	if checkout == "" {
		pool.Checkout = pool.Repo.Dir
	}
	return pool, err
}

// fetch brings the order's commits, and reports false if the coordinator has withdrawn them.
func (a *attempt) fetch(ctx context.Context) (wanted bool, err error) {
	pool := a.machine.Pool
	// One at a time, so that the slots of a new runner do not each download the whole repository.
	unlock, err := proc.WaitLock(ctx, pool.Lock(pool.ProjectID+".fetch"))
	if err != nil {
		return false, err
	}
	defer unlock()
	if err := a.refs.Forget(ctx); err != nil { // an attempt that was killed leaves its own
		return false, err
	}
	if err := a.refs.Fetch(ctx); err != nil {
		return false, err
	}
	if a.work, wanted, err = a.refs.Fetched(ctx); err != nil || !wanted {
		return false, err
	}
	a.given = append(a.spec.Given(), a.work)
	return true, pool.Repo.SetRefs(ctx, map[string]string{warmRef: a.spec.Target.Base})
}

func (a *attempt) obtain(ctx context.Context, target run.Target) error {
	a.masking.Lock()
	a.given = append(a.given, target.Commits()...)
	a.masking.Unlock()
	return a.retry(ctx, func() error { return a.refs.Obtain(ctx, target.Commits()...) })
}

// retry tells the coordinator why the step stands still, for as long as f fails.
func (a *attempt) retry(ctx context.Context, f func() error) error {
	var told string
	return Retry(ctx, func(err error) {
		var trouble string
		if err != nil {
			trouble = "on the runner " + a.Runner + ", " + a.machine.Log.Mask(messageOf(err))
		}
		if trouble != told && a.mailbox.send(ctx, Message{Trouble: &trouble}) == nil {
			told = trouble
		}
	}, f)
}

// restoreWork puts the step's branch at the last pushed work. A worktree of the step that has anything else goes.
func (a *attempt) restoreWork(ctx context.Context) error {
	pool := a.machine.Pool
	unlock, err := proc.WaitLock(ctx, pool.Lock(a.spec.Step.ID))
	if err != nil {
		return err
	}
	defer unlock()
	tree := pool.Of(a.spec.Step.ID)
	if tree.Ready && errors.Join(tree.Recover(a.spec.Branch), tree.Reclaim(ctx)) == nil {
		now, err := tree.Checkout(ctx)
		if err == nil && now.Head == a.work && now.Branch == a.spec.Branch && tree.Clean(now) {
			return tree.Retain()
		}
		if ref, err := tree.SetAsideExcept(ctx, tree.Foreign); err == nil {
			a.machine.Log.Note("What an earlier attempt left on this runner is kept at %s in %s.", ref, pool.Repo.Dir)
		}
	}
	if err := errors.Join(tree.Discard(ctx), os.RemoveAll(pool.Home.Scratch(a.spec.JobID))); err != nil {
		return err
	}
	tip, err := pool.Repo.Tip(ctx, a.spec.Branch)
	if err == nil && tip != a.work {
		_, err = pool.Repo.Swap(ctx, a.spec.Branch, tip, a.work)
	}
	return err
}

// pack returns the worktree's head, and a commit that also has what is not committed.
func (a *attempt) pack(ctx context.Context, also ...string) (now git.Changes, files string, err error) {
	tree := a.machine.Pool.Of(a.spec.Step.ID)
	if now, err = tree.Checkout(ctx); err != nil || tree.Clean(now) && len(also) == 0 {
		return now, now.Head, err
	}
	files, err = tree.Pack(ctx, now.Head, tree.Foreign, also)
	return now, files, err
}

// latest returns the commit from which another runner should go on, or "".
func (a *attempt) latest(ctx context.Context) (string, error) {
	tree := a.machine.Pool.Of(a.spec.Step.ID)
	if !tree.Ready {
		return "", nil
	}
	if err := tree.Publish(ctx); err != nil {
		return "", err
	}
	// Half a merge cannot travel, so whoever goes on meets its conflict again.
	if !a.checking.Load() && !tree.Merging() {
		now, files, err := a.pack(ctx)
		if err != nil {
			return "", err
		}
		// The agent may have moved the branch meanwhile.
		tip, err := tree.Tip(ctx, a.spec.Branch)
		if err != nil || now.Branch == a.spec.Branch && tip == now.Head && !tree.Merging() {
			return files, err
		}
	}
	return tree.Tip(ctx, a.spec.Branch)
}

// masked returns what may be pushed of a commit of unfinished work: the commit itself, unless it brings a secret.
func (a *attempt) masked(ctx context.Context, commit string) (string, error) {
	a.masking.Lock()
	defer a.masking.Unlock()
	if masked, known := a.masks[commit]; known || commit == "" {
		return masked, nil
	}
	scanner := leak.Scanner{Repo: a.machine.Pool.Repo, Masker: a.machine.Log.Masker}
	masked, _, err := scanner.Masked(ctx, commit, a.given...)
	if err == nil {
		a.masks[commit] = masked
	}
	return masked, err
}

// push sends the work, unless it is empty, and commits that a message will name. It leaves out what the remote has.
func (a *attempt) push(ctx context.Context, work string, commits ...string) error {
	a.pushing.Lock()
	defer a.pushing.Unlock()
	var fresh []string
	for _, commit := range commits {
		if !a.pushed[commit] {
			fresh = append(fresh, commit)
		}
	}
	if work == a.work {
		work = ""
	}
	if work == "" && len(fresh) == 0 {
		return nil
	}
	if err := a.refs.Push(ctx, a.Attempt, work, fresh...); err != nil {
		return err
	}
	for _, commit := range fresh {
		a.pushed[commit] = true
	}
	if work != "" {
		a.work = work
	}
	return nil
}

// checkpoint pushes what the agent has done so far. If it fails, the next one makes up for it.
func (a *attempt) checkpoint(ctx context.Context) {
	work, err := a.latest(ctx)
	if err == nil {
		work, err = a.masked(ctx, work)
	}
	if err == nil {
		_ = a.push(ctx, work)
	}
}

// keep pushes the work as the execution left it, and targets the worktree to later steps if it holds nothing else.
func (a *attempt) keep(ctx context.Context) error {
	var work string
	if a.restored {
		work, _ = a.latest(ctx) // the execution has reported what is wrong with its worktree
	}
	masked, err := a.masked(ctx, work)
	dir := a.machine.Pool.Of(a.spec.Step.ID).Dir
	if err != nil {
		a.machine.Log.Note("The latest work stays in %s on this runner: %s", dir, messageOf(err))
	} else if masked != work {
		a.machine.Log.Note("The work leaves this runner with its secrets masked. It is kept as it was in %s.", dir)
	}
	// The result names the commit, so it needs a ref that no other attempt moves.
	if kept := cmp.Or(masked, a.work); kept != "" {
		if err := a.retry(ctx, func() error { return a.push(ctx, kept, kept) }); err != nil {
			return err
		}
	}
	if work == "" || masked != work {
		return nil
	}
	tree := a.machine.Pool.Of(a.spec.Step.ID)
	// If either of these fails it stays, like any worktree that has something of its own.
	now, err := tree.Checkout(ctx)
	if err == nil && now.Head != work && now.Branch == a.spec.Branch && !tree.Merging() {
		_ = tree.Advance(ctx, now.Branch, now.Head, work)
	}
	_ = tree.Release(a.spec.Branch, work, a.spec.Step.Files)
	return nil
}

// cleanUp removes what the attempt no longer needs.
func (a *attempt) cleanUp() {
	pool := a.machine.Pool
	_, err := pool.Trim(a.last, maxSpares)
	err = errors.Join(err, a.refs.Forget(a.last), os.RemoveAll(pool.Home.Scratch(a.spec.JobID)),
		pool.DiscardUnlessSpare(a.last, worktree.OfChecks(a.spec.JobID)))
	if err != nil {
		slog.Warn("something of a step was left behind", "cause", err)
	}
}
