package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/store/disk"
)

// gitsOwn are the folders in a git folder that git itself keeps, by gitrepository-layout(5) and its source.
var gitsOwn = []string{
	"branches", "common", "fsmonitor--daemon", "hooks", "info", "lfs", "logs", "lost-found", "modules", "objects",
	"rebase-apply", "rebase-merge", "refs", "reftable", "remotes", "rr-cache", "sequencer", "svn", "worktrees",
}

// ShareFilterKeys links into the worktree's own git folder what other programs
// keep in the repository's, since a filter such as git-crypt looks for its key there.
func (w Worktree) ShareFilterKeys(ctx context.Context) error {
	entries, err := os.ReadDir(w.Common)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() || slices.Contains(gitsOwn, e.Name()) })
	if err != nil || len(entries) == 0 {
		return err
	}
	if filters, _ := w.line(ctx, "config", "--get-regexp", `^filter\.`); filters == "" {
		return nil
	}
	for _, entry := range entries {
		from, to := filepath.Join(w.Common, entry.Name()), w.registered(entry.Name())
		if err := os.Symlink(from, to); err == nil || errors.Is(err, fs.ErrExist) {
			continue
		}
		// On Windows, making a link takes a right that most users lack.
		if err := os.CopyFS(to, os.DirFS(from)); err != nil {
			return err
		}
	}
	return nil
}

// PostCheckout runs the hook of that name, if there is one, as `git worktree add` would. It reports whether there was.
func (w Worktree) PostCheckout(ctx context.Context, head string) (ran bool, err error) {
	hook, err := w.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/post-checkout")
	if _, absent := os.Stat(hook); err != nil || absent != nil {
		return false, err
	}
	_, err = w.run(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(head)), head, "1")
	return true, err
}

// Unhide makes git look again at tracked files that it was told to pass over,
// and brings back those that a sparse checkout left out.
func (w Worktree) Unhide(ctx context.Context) error {
	assumed, skipped, err := w.marked(ctx)
	_, absent := w.onDisk(skipped)
	return errors.Join(err, w.unmark(ctx, assumed, skipped), w.feed(ctx, absent, "checkout-index", "--index"))
}

// Revert puts tracked files back as a commit has them.
func (w Worktree) Revert(ctx context.Context, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	cmd := withoutHooks(w.command(ctx, "restore", "--source="+commit, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"))
	cmd.Env, cmd.Stdin = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1"), strings.NewReader(strings.Join(paths, "\x00"))
	_, err := output(ctx, cmd)
	return err
}

// feed runs a command on paths, if there are any.
func (r Repo) feed(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	cmd := withoutHooks(r.command(ctx, append(args, "-z", "--stdin")...))
	cmd.Stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	_, err := output(ctx, cmd)
	return err
}

// TakeOver gives the worktree, just registered by [Worktree.Add], the files of
// another that is no longer needed, with the index that describes them. All else of the other goes.
func (w Worktree) TakeOver(other Worktree) error {
	link, err := os.ReadFile(filepath.Join(w.Dir, ".git"))
	if err != nil {
		return err
	}
	// A split index has a shared part beside it.
	shared, _ := filepath.Glob(filepath.Join(other.pinned, "sharedindex.*")) // on a bad pattern git fails, and the caller starts afresh
	for _, file := range append(shared, filepath.Join(other.pinned, "index")) {
		if err := os.Rename(file, filepath.Join(w.pinned, filepath.Base(file))); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(w.Dir), os.RemoveAll(filepath.Join(other.Dir, ".git"))); err != nil {
		return err
	}
	if err := os.Rename(other.Dir, w.Dir); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(w.Dir, ".git"), link, 0o600), other.Remove())
}

// CleanExcept deletes all that git does not track, ignored or not, but for the given folders.
func (w Worktree) CleanExcept(ctx context.Context, folders []string) error {
	args := []string{"clean", "-ffdxq"}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, folder := range folders {
		args = append(args, "--exclude=/"+literal.Replace(folder))
	}
	_, err := w.run(ctx, args...)
	if err != nil { // git gives up at a read-only folder
		disk.Unlock(w.Dir)
		_, err = w.run(ctx, args...)
	}
	return err
}
