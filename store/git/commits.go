package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// configure passes settings to one command, ahead of its name.
func configure(cmd *exec.Cmd, settings ...string) *exec.Cmd {
	for _, setting := range settings {
		cmd.Args = slices.Insert(cmd.Args, 1, "-c", setting)
	}
	return cmd
}

// withoutHooks is for Gate's bookkeeping, which is no work of anybody's.
func withoutHooks(cmd *exec.Cmd) *exec.Cmd { return configure(cmd, "core.hooksPath="+os.DevNull) }

// asAuthor returns a command that commits as the user, or as Gate where git has no identity.
func (r Repo) asAuthor(ctx context.Context, args ...string) *exec.Cmd {
	// Upkeep would run in the background, where the end of a job would kill it.
	cmd := configure(r.command(ctx, args...), "gc.auto=0", "maintenance.auto=false")
	if _, err := output(ctx, configure(r.command(ctx, "var", "GIT_COMMITTER_IDENT"), "user.useConfigOnly=true")); err != nil {
		configure(cmd, "user.name=Gate", "user.email=gate@localhost")
	}
	return cmd
}

// A Refusal is git's reason for not committing.
type Refusal struct {
	Output string
	ByHook bool // rather than for signing or another fault of the machine
}

func (r *Refusal) Error() string { return r.Output }

// CommitAll commits every change but those to the paths in except, and
// concludes a merge. The repository's hooks and signing apply; if they say no,
// the error is a *Refusal and the changes stay.
func (w Worktree) CommitAll(ctx context.Context, message string, except []string) error {
	if _, err := w.run(ctx, "add", "--all"); err != nil {
		return err
	}
	if len(except) > 0 {
		unstage := w.command(ctx, "update-index", "--force-remove", "-z", "--stdin")
		unstage.Stdin = strings.NewReader(strings.ReplaceAll(strings.Join(except, "\x00")+"\x00", "/\x00", "\x00"))
		if _, err := output(ctx, unstage); err != nil {
			return err
		}
	}
	if _, err := w.run(ctx, "diff-index", "--quiet", "--cached", "HEAD"); exitCode(err) != 1 && (err != nil || !w.Merging()) {
		return err
	}
	commit := w.asAuthor(ctx, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	commit.Stdin = strings.NewReader(message)
	out, err := commit.CombinedOutput()
	exit, refused := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	case refused && ctx.Err() == nil:
		// Git exits with 1 when a hook says no, and with 128 when it cannot go on itself.
		return &Refusal{strings.ToValidUTF8(string(out), ""), exit.ExitCode() == 1}
	}
	return failure(ctx, commit, err, string(out))
}

// MissingHooks returns the hooks folder that is configured but absent from this worktree, or "".
func (w Worktree) MissingHooks(ctx context.Context) string {
	folder, err := w.line(ctx, "config", "--type=path", "core.hooksPath")
	if err != nil || folder == "" || filepath.IsAbs(folder) {
		return ""
	}
	if _, err := os.Stat(filepath.Join(w.Dir, folder)); err == nil {
		return ""
	}
	return folder
}

// StartMerge merges a commit into a clean worktree, and leaves the result for
// CommitAll. It returns the files that conflict.
func (w Worktree) StartMerge(ctx context.Context, commit string) ([]string, error) {
	merge := w.asAuthor(ctx, "merge", "--quiet", "--ff", "--no-commit", "--no-autostash", "--no-verify-signatures", commit)
	_, err := output(ctx, configure(withoutHooks(merge), "rerere.enabled=false"))
	if exitCode(err) == 1 {
		if conflicts, listErr := w.conflicted(ctx, "--unmerged"); len(conflicts) > 0 {
			return conflicts, listErr
		}
	}
	return nil, err
}

// Merging reports whether the worktree is in the middle of a merge.
func (w Worktree) Merging() bool {
	_, err := os.Stat(filepath.Join(w.pinned, "MERGE_HEAD"))
	return err == nil
}

// AbortMerge returns to the state before the merge.
func (w Worktree) AbortMerge(ctx context.Context) error {
	_, err := w.run(ctx, "merge", "--abort")
	return err
}

// Unresolved lists the files of the last merge that still hold conflict
// markers, even if somebody has staged them as resolved.
func (w Worktree) Unresolved(ctx context.Context) ([]string, error) {
	files, err := w.conflicted(ctx, "--unmerged", "--resolve-undo")
	return slices.DeleteFunc(files, func(file string) bool {
		content, _ := os.ReadFile(filepath.Join(w.Dir, file)) // deleting it is one resolution
		return !bytes.HasPrefix(content, []byte("<<<<<<< ")) && !bytes.Contains(content, []byte("\n<<<<<<< ")) &&
			!bytes.Contains(content, []byte("\n>>>>>>> "))
	}), err
}

func (w Worktree) conflicted(ctx context.Context, kinds ...string) ([]string, error) {
	entries, err := w.names(ctx, append([]string{"ls-files", "-z"}, kinds...)...)
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\t")
	}
	slices.Sort(entries)
	return slices.Compact(entries), err
}

// Touched lists the files that any commit after base, up to head, changes.
func (r Repo) Touched(ctx context.Context, base, head string) ([]string, error) {
	return r.names(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", base+".."+head, "--")
}
