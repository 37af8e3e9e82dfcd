package attempt

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"gate/store/git"
	"gate/tools/project"
)

// A Worktree is where a step's attempts work.
type Worktree struct {
	git.Repo
	// Ready says that it was made and set up completely. No agent works in one that is not.
	Ready bool
	// Foreign are the untracked paths that were copied in or that setup made. They are never committed.
	Foreign []string
}

// WorktreeOf returns a step's worktree, which may not exist.
func WorktreeOf(p *project.Project, stepID string) Worktree {
	w := Worktree{Repo: p.Repo.At(p.Host.Home.Worktree(stepID))}
	if _, err := os.Stat(w.Dir); err == nil {
		content, err := os.ReadFile(w.marker())
		w.Ready = err == nil && json.Unmarshal(content, &w.Foreign) == nil
	}
	return w
}

// WorktreeLock is held by whoever works in a step's worktree or may remove it.
func WorktreeLock(p *project.Project, stepID string) string { return p.Host.Home.Lock(stepID) }

func (w *Worktree) marker() string { return w.Dir + ".ready" }

// Create makes the worktree anew on its branch, which starts at base unless it exists.
func (w *Worktree) Create(ctx context.Context, p *project.Project, branch, base string) error {
	if err := w.Discard(ctx, p); err != nil {
		return err
	}
	if _, err := p.Repo.Swap(ctx, branch, "", base); err != nil {
		return err
	}
	done, err := p.TakeTurn(ctx, "worktrees")
	if err != nil {
		return err
	}
	err = p.Repo.AddWorktree(ctx, w.Dir, branch)
	if done(); err != nil {
		return err
	}
	return w.Restore(ctx, "HEAD")
}

// MarkReady records that the worktree is set up.
func (w *Worktree) MarkReady(foreign []string) error {
	content, err := json.Marshal(foreign)
	if err != nil {
		return err
	}
	w.Ready, w.Foreign = true, foreign
	return atomic.WriteFile(w.marker(), strings.NewReader(string(content)))
}

// Discard removes the worktree with all that it holds.
func (w *Worktree) Discard(ctx context.Context, p *project.Project) error {
	done, err := p.TakeTurn(ctx, "worktrees")
	if err != nil {
		return err
	}
	defer done()
	if err := os.Remove(w.marker()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	w.Ready = false
	return w.Remove()
}

// Own returns the untracked paths that are somebody's work.
func (w *Worktree) Own(c git.Checkout) []string {
	return slices.DeleteFunc(slices.Clone(c.Untracked), func(path string) bool { return slices.Contains(w.Foreign, path) })
}

// Clean reports whether all work in the worktree is committed.
func (w *Worktree) Clean(c git.Checkout) bool {
	return !c.Modified && len(w.Own(c)) == 0 && !w.Merging()
}
