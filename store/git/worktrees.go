package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"gate/domain/fault"
	"gate/store/disk"
	"gate/store/sandbox"
)

// A Worktree is one that Gate makes. Only these are ever written to.
//
// Its git folder is pinned: were git left to search for it, a deleted .git file
// would lead Gate's commits into whatever repository lies above.
type Worktree struct{ Repo }

// Worktree returns Gate's worktree at dir, which may not exist. Git names its
// folder for it after dir, whose name is an id and so is free.
func (r Repo) Worktree(dir string) Worktree {
	w := Repo{Dir: dir, Common: r.Common}
	w.pinned = w.registered("")
	return Worktree{w.guarded()}
}

// Add registers the worktree, empty, on an existing branch or commit. The slow part is [Worktree.Restore].
//
// It writes the files of gitrepository-layout(5) itself. `git worktree add` begins with a HEAD that names no object,
// on which the user's `git gc` and `git log --all` fail. Git passes over a registration until it has a gitdir file.
func (w Worktree) Add(ctx context.Context, main Repo, start string) error {
	w.pinned, w.guard = w.registered(""), nil
	if leadsSomewhere(w.registered("gitdir")) {
		return fault.New(fault.Conflict,
			"the worktree %s was moved, and `git worktree list` says where; move it back or remove it, and try again", w.Dir)
	}
	if !objectID().MatchString(start) {
		if at, err := main.CheckedOutAt(ctx, start); at != "" || err != nil {
			return cmp.Or(err, fault.New(fault.GitFailed, "the branch %s is already checked out at %s; switch to another there, and try again", start, at))
		}
		start = heads + start
	}
	// The lock keeps `git worktree prune` away meanwhile.
	files := map[string]string{"locked": "initializing", "commondir": "../..", "HEAD": headFile(start)}
	err := errors.Join(os.MkdirAll(w.Dir, 0o777), os.MkdirAll(w.registered("refs"), 0o777))
	if hasReftable(w.Common) {
		files["HEAD"], err = headInReftable, errors.Join(err, os.MkdirAll(w.registered(reftableFolder), 0o777))
	}
	if _, absent := os.Stat(filepath.Join(w.Common, "config.worktree")); absent == nil {
		files["config.worktree"] = "[include]\n\tpath = ../../config.worktree\n[core]\n\tbare = false"
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		err = errors.Join(err, os.WriteFile(w.registered(name), []byte(files[name]+"\n"), 0o666))
	}
	if err == nil && files["HEAD"] == headInReftable {
		err = w.setHead(ctx, start)
	}
	if err := errors.Join(err, w.link(w.pinned)); err != nil {
		return err
	}
	dotGit := filepath.ToSlash(filepath.Join(sandbox.Resolve(w.Dir), ".git"))
	return errors.Join(atomic.WriteFile(w.registered("gitdir"), strings.NewReader(dotGit+"\n")), os.Remove(w.registered("locked")))
}

// leadsSomewhere reports whether a file that links a worktree and its registration names something that exists.
func leadsSomewhere(file string) bool {
	_, err := os.Stat(linkTarget(file))
	return err == nil
}

// linkTarget returns what such a file names, or "". With worktree.useRelativePaths, that is from the file's own folder.
func linkTarget(file string) string {
	content, _ := os.ReadFile(file) // a half-made worktree has none
	target := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if target == "" || filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(sandbox.Resolve(filepath.Dir(file)), target)
}

// Remove deletes the worktree with all that it holds, even one that is half
// made. It removes links, and never what they point at. One that somebody has
// moved with git is theirs, and stays registered.
func (w Worktree) Remove() error {
	err := disk.RemoveAll(w.Dir)
	if leadsSomewhere(w.registered("gitdir")) {
		return err
	}
	// Without the first, git no longer looks at the rest.
	return errors.Join(err, os.RemoveAll(w.registered("gitdir")), os.RemoveAll(w.registered("")))
}

// Recover makes the worktree usable after its last user was killed, its .git
// file was deleted or the repository was moved.
func (w Worktree) Recover(branch string) error {
	entries, err := os.ReadDir(w.registered(""))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".lock") {
			clearDeadLock(w.registered(entry.Name()))
		}
	}
	clearDeadLock(w.registered(tablesLock))
	clearDeadLock(w.lockOf(branch))
	if leadsSomewhere(filepath.Join(w.Dir, ".git")) {
		return nil
	}
	return w.link(w.registered(""))
}

// Restore makes the tracked files those of a commit, and moves the worktree's branch there.
func (w Worktree) Restore(ctx context.Context, commit string) error {
	_, err := output(ctx, inParallel(withoutHooks(w.command(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", commit))))
	return err
}

// Advance is [Worktree.Restore] for a worktree on branch that this process has not confined. Git in
// its sandbox can then move no branch, so the repository does that, if the branch is still at from.
func (w Worktree) Advance(ctx context.Context, branch, from, to string) error {
	if moved, err := w.shared().Swap(ctx, branch, from, to); err != nil || !moved {
		return cmp.Or(err, fault.New(fault.Conflict, "the branch %s has moved meanwhile; try again", branch))
	}
	if _, err := output(ctx, withoutHooks(w.command(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", to))); err != nil || !w.Merging() {
		return err
	}
	_, err := w.run(ctx, "merge", "--quit")
	return err
}

// Adopt puts the worktree on a branch, which moves to the present HEAD. No file changes.
func (w Worktree) Adopt(ctx context.Context, branch string) error {
	if _, err := output(ctx, withoutHooks(w.command(ctx, "update-ref", "-m", "gate", heads+branch, "HEAD"))); err != nil {
		return err
	}
	_, err := w.run(ctx, "symbolic-ref", "HEAD", heads+branch)
	return err
}

// Switch checks out a branch, and takes uncommitted changes along or fails.
func (w Worktree) Switch(ctx context.Context, branch string) error {
	_, err := output(ctx, withoutHooks(w.command(ctx, "switch", "--quiet", "--no-guess", branch)))
	return err
}

// Nested lists the submodules and other repositories that are checked out inside the worktree.
func (w Worktree) Nested(ctx context.Context) ([]string, error) {
	entries, err := w.gitlinks(ctx)
	var nested []string
	for _, entry := range entries {
		if isCheckout(filepath.Join(w.Dir, entry.Path)) {
			nested = append(nested, entry.Path)
		}
	}
	return nested, err
}

// Delete removes untracked files.
func (w Worktree) Delete(files []string) error {
	if len(files) == 0 {
		return nil
	}
	// A root keeps a link that has taken a folder's place from leading out of the worktree.
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		err := root.RemoveAll(filepath.Clean(file))
		if errors.Is(err, fs.ErrPermission) {
			disk.Unlock(w.Dir)
			err = root.RemoveAll(filepath.Clean(file))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
