package attempt

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"gate/domain/timeline"
	"gate/store/git"
	"gate/tools/project"
)

// A Worktree is where a step's attempts work.
type Worktree struct {
	git.Worktree
	// Ready says that it exists, and is not known to be half made. No agent works in one that is not.
	Ready bool
	// Foreign are the files, sorted, that were copied in or that setup made. They are never committed.
	Foreign []string
}

// WorktreeOf returns a step's worktree, which may not exist.
func WorktreeOf(p *project.Project, stepID string) Worktree {
	w := Worktree{Worktree: p.Repo.Worktree(p.Host.Home.Worktree(stepID))}
	_, absent := os.Stat(w.Dir)
	_, finished := os.Stat(w.unfinishedMark())
	w.Ready = !errors.Is(absent, fs.ErrNotExist) && finished != nil
	if list, _ := os.ReadFile(w.foreignList()); len(list) > 0 { // most have none
		w.Foreign = strings.Split(string(list), "\x00")
	}
	return w
}

// WorktreeLock is held by whoever works in a step's worktree or may remove it.
func WorktreeLock(p *project.Project, stepID string) string { return p.Host.Home.Lock(stepID) }

func (w *Worktree) unfinishedMark() string { return w.Dir + ".unfinished" }
func (w *Worktree) foreignList() string    { return w.Dir + ".foreign" }

// Create makes the worktree anew on its branch, which starts at base unless it exists.
func (w *Worktree) Create(ctx context.Context, p *project.Project, branch, base string) error {
	if _, err := p.Repo.Swap(ctx, branch, "", base); err != nil {
		return err
	}
	if err := w.register(ctx, p, branch); err != nil {
		return err
	}
	return w.Restore(ctx, "HEAD")
}

func (w *Worktree) register(ctx context.Context, p *project.Project, branch string) error {
	done, err := p.TakeTurn(ctx, "worktrees")
	if err != nil {
		return err
	}
	defer done()
	if err := w.empty(); err != nil {
		return err
	}
	return w.Add(ctx, p.Repo, branch)
}

// empty removes the worktree, and leaves the mark that whatever is there holds no work.
func (w *Worktree) empty() error {
	w.Ready, w.Foreign = false, nil
	if err := os.MkdirAll(filepath.Dir(w.Dir), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(w.unfinishedMark(), nil, 0o600); err != nil {
		return err
	}
	return errors.Join(w.Remove(), os.RemoveAll(w.foreignList()))
}

// MarkReady records that the worktree is set up.
func (w *Worktree) MarkReady(foreign []string) error {
	slices.Sort(foreign)
	w.Ready, w.Foreign = true, slices.Compact(foreign)
	if len(foreign) > 0 {
		if err := atomic.WriteFile(w.foreignList(), strings.NewReader(strings.Join(w.Foreign, "\x00"))); err != nil {
			return err
		}
	}
	return os.Remove(w.unfinishedMark())
}

// Discard removes the worktree with all that it holds.
func (w *Worktree) Discard(ctx context.Context, p *project.Project) error {
	done, err := p.TakeTurn(ctx, "worktrees")
	if err != nil {
		return err
	}
	defer done()
	if err := w.empty(); err != nil {
		return err
	}
	return os.Remove(w.unfinishedMark())
}

// IsForeign reports whether a path was copied in or made by setup.
func (w *Worktree) IsForeign(path string) bool {
	_, found := slices.BinarySearch(w.Foreign, path)
	return found
}

// Own returns the untracked files that are somebody's work.
func (w *Worktree) Own(c git.Changes) []string {
	return slices.DeleteFunc(slices.Clone(c.Untracked), w.IsForeign)
}

// Clean reports whether all that a commit can hold is committed.
func (w *Worktree) Clean(c git.Changes) bool {
	return !c.Modified() && len(w.Own(c)) == 0 && !w.Merging()
}

// Stranded returns the work that no commit can hold: changes inside submodules,
// and ignored files that the step was meant to change.
func (w *Worktree) Stranded(c git.Changes, scope timeline.Scope) []string {
	ignored := slices.DeleteFunc(slices.Clone(c.Ignored), func(path string) bool { return w.IsForeign(path) || !scope.NamesIgnored(path) })
	return append(ignored, c.Submodules...)
}
