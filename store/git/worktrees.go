package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// The methods of this file are for the worktrees that Gate makes, and for no other.

// AddWorktree registers an empty worktree on an existing branch. Git trips over
// a registration that is half written, so callers take turns; the slow part,
// [Repo.Restore], needs no turn.
func (r Repo) AddWorktree(ctx context.Context, dir, branch string) error {
	_, err := output(ctx, withoutHooks(r.command(ctx, "worktree", "add", "--quiet", "--no-checkout", dir, branch)))
	return err
}

// adminDir is where git keeps a worktree's index and HEAD. It is named after
// the worktree's folder, whose name is an id and so was free.
func (r Repo) adminDir() string { return filepath.Join(r.Common, "worktrees", filepath.Base(r.Dir)) }

// Remove deletes the worktree with all that it holds, even one that is half
// made. It removes links, and never what they point at.
func (r Repo) Remove() error {
	return errors.Join(os.RemoveAll(r.Dir), os.RemoveAll(r.adminDir()))
}

// Recover makes the worktree usable after its last user was killed, or the repository moved.
func (r Repo) Recover(ctx context.Context, main Repo, branch string) error {
	locks, _ := os.ReadDir(r.adminDir())
	for _, lock := range locks {
		if strings.HasSuffix(lock.Name(), ".lock") {
			_ = os.Remove(filepath.Join(r.adminDir(), lock.Name())) // if it stays, git will say so
		}
	}
	r.clearDeadLock(branch)
	if found, err := Discover(ctx, r.Dir); err == nil && found.Common == r.Common {
		return nil
	}
	_, err := main.run(ctx, "worktree", "repair", r.Dir)
	return err
}

// Restore makes the tracked files those of a commit, and moves the worktree's branch there.
func (r Repo) Restore(ctx context.Context, commit string) error {
	_, err := output(ctx, withoutHooks(r.command(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", commit)))
	return err
}

// A Checkout is the state of a worktree.
type Checkout struct {
	Commit    string
	Branch    string   // "(detached)" if there is none
	Modified  bool     // tracked files differ from Commit
	Untracked []string // and not ignored; a folder ends in a slash
}

// Checkout reads the worktree's real HEAD and its changes.
func (r Repo) Checkout(ctx context.Context) (Checkout, error) {
	entries, err := r.names(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=normal", "--ignore-submodules=dirty")
	var c Checkout
	for _, entry := range entries {
		if commit, ok := strings.CutPrefix(entry, "# branch.oid "); ok {
			c.Commit = commit
		} else if branch, ok := strings.CutPrefix(entry, "# branch.head "); ok {
			c.Branch = branch
		} else if file, ok := strings.CutPrefix(entry, "? "); ok {
			c.Untracked = append(c.Untracked, file)
		} else if !strings.HasPrefix(entry, "#") {
			c.Modified = true
		}
	}
	return c, err
}

// ReturnTo puts the worktree back on its branch, which moves to the present HEAD. No file changes.
func (r Repo) ReturnTo(ctx context.Context, branch string) error {
	if _, err := output(ctx, withoutHooks(r.command(ctx, "update-ref", "-m", "gate", heads+branch, "HEAD"))); err != nil {
		return err
	}
	_, err := r.run(ctx, "symbolic-ref", "HEAD", heads+branch)
	return err
}

// Snapshot returns a tree of the worktree's present files, and changes nothing in it.
func (r Repo) Snapshot(ctx context.Context) (string, error) {
	scratch, err := os.MkdirTemp("", "gate-index")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var tree []byte
	for _, args := range [][]string{{"read-tree", "HEAD"}, {"add", "--all"}, {"write-tree"}} {
		cmd := r.command(ctx, args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		if tree, err = output(ctx, cmd); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(tree)), nil
}
