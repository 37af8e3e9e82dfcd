package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gate/domain/config"
	"gate/domain/timeline"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/jobs"
	"gate/tools/project"
	"gate/tools/remote"
	"gate/tools/worktree"
)

// makeRoom removes what can be told to be needless without the database.
func (c *collector) makeRoom(ctx context.Context) {
	for _, worktrees := range worktree.PoolsWithSpares(c.dir) {
		removed, _ := worktrees.Trim(ctx, 0) // whatever stays is met again once the database is open
		c.report.Removed = append(c.report.Removed, removed...)
	}
	if len(c.report.Removed) == 0 {
		_ = c.remove(c.dir.CacheDir(), func() error { return os.RemoveAll(c.dir.CacheDir()) })
	}
}

// checkWorktrees removes the worktrees in which only checks ran.
func (c *collector) checkWorktrees(ctx context.Context, p *project.Project) error {
	var errs []error
	worktrees := p.Worktrees()
	for _, name := range worktrees.NamesOfChecks() {
		lock, err := proc.TryLock(worktrees.Lock(name))
		if err != nil {
			continue // it may be in use
		}
		tree := worktrees.Of(name)
		errs = append(errs, c.remove(tree.Dir, func() error { return tree.Discard(ctx) }))
		lock.Release()
	}
	return errors.Join(errs...)
}

// setAside removes the old refs under which work was kept that stood in a step's way.
func (c *collector) setAside(ctx context.Context, p *project.Project) error {
	refs, err := p.Repo.SetAsideBefore(ctx, time.Now().Add(-c.LogAge))
	for _, ref := range refs {
		err = errors.Join(err, c.remove(ref, func() error { return p.Repo.DeleteRef(ctx, ref) }))
	}
	return err
}

// remoteRefs removes what steps have left on the remote of a project that has a queue.
func (c *collector) remoteRefs(ctx context.Context, p *project.Project) {
	settings := p.Settings()
	if settings.Queue == "" {
		return
	}
	name := cmp.Or(settings.Remote, config.DefaultRemote)
	if err := c.staleRefs(ctx, p, name); err != nil {
		c.keep("the refs of ended steps on "+name, err.Error())
	}
}

func (c *collector) staleRefs(ctx context.Context, p *project.Project, remoteName string) error {
	url, err := p.Repo.RemoteURL(ctx, remoteName)
	if err != nil {
		return err
	}
	refs := remote.Refs{Repo: p.Repo, URL: url}
	stale, err := refs.Stale(ctx, p.ID, func() ([]string, error) { return jobs.Workflows(ctx, p) })
	if err != nil || len(stale) == 0 {
		return err
	}
	what := fmt.Sprintf("%d refs of ended steps on %s", len(stale), remoteName)
	return c.remove(what, func() error { return refs.Remove(ctx, stale) })
}

// old lists the names of the files in a folder that have had their time.
func (c *collector) old(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // there may be none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= c.LogAge {
			names = append(names, entry.Name())
		}
	}
	return names
}

// transcripts removes the old transcripts and the locks of jobs that have ended.
func (c *collector) transcripts(tx *state.Tx) error {
	var errs []error
	for _, name := range c.old(c.dir.LogDir()) {
		id := strings.TrimSuffix(name, ".log")
		ended, err := jobEnded(tx, id)
		if err == nil && ended && !proc.Held(c.dir.Lock(id)) {
			log := c.dir.Log(id)
			err = c.remove(log, func() error {
				return errors.Join(os.Remove(log), os.RemoveAll(c.dir.Lock(id)), os.RemoveAll(c.dir.Scratch(id)))
			})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// jobEnded reports false for a log that is no job's, such as the page's.
func jobEnded(tx *state.Tx, id string) (bool, error) {
	if engine.IsFinalID(id) || engine.IsTrialID(id) || engine.IsLookID(id) {
		return true, nil // one that is under way holds its lock
	}
	if r, found, err := state.Runs.Find(tx, id); found || err != nil {
		return r.Status.Ended(), err
	}
	request, found, err := state.Requests.Find(tx, id)
	return found && request.Status != timeline.Drafting, err
}

// artifacts removes the old files of evidence for steps that nobody waits for.
func (c *collector) artifacts(tx *state.Tx) error {
	var errs []error
	for _, id := range c.old(filepath.Dir(c.dir.Artifact("any"))) {
		needed, err := c.artifactNeeded(tx, id)
		if err == nil && !needed {
			err = c.remove(c.dir.Artifact(id), func() error { return os.Remove(c.dir.Artifact(id)) })
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (c *collector) artifactNeeded(tx *state.Tx, id string) (bool, error) {
	e, found, err := state.Evidence.Find(tx, id)
	if !found {
		return c.LogAge == 0, err // the record of a new one may be about to be stored
	}
	step, err := state.Nodes.Get(tx, e.StepID)
	return step.Awaited(), err
}

func (c *collector) capsules(ctx context.Context, store *state.Store) error {
	unused := func(tx *state.Tx) ([]string, error) { return tx.UnusedCapsules(tx.Now.Add(-c.LogAge)) }
	ids, err := state.Get(ctx, store, unused)
	if len(ids) == 0 {
		return err
	}
	deleteUnused := func(tx *state.Tx) error {
		ids, err := unused(tx)
		for _, id := range ids {
			err = errors.Join(err, state.Capsules.Delete(tx, id))
		}
		return err
	}
	what := fmt.Sprintf("%d capsules on which no plan rests", len(ids))
	return c.remove(what, func() error { return store.Write(ctx, deleteUnused) })
}
