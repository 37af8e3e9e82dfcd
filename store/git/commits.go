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
	"time"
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
func (r Repo) CommitAll(ctx context.Context, message string, except []string) error {
	if _, err := r.run(ctx, "add", "--all"); err != nil {
		return err
	}
	if len(except) > 0 {
		unstage := r.command(ctx, "rm", "-r", "--quiet", "--cached", "--force", "--ignore-unmatch", "--pathspec-from-file=-", "--pathspec-file-nul")
		unstage.Env = append(unstage.Env, "GIT_LITERAL_PATHSPECS=1")
		unstage.Stdin = strings.NewReader(strings.Join(except, "\x00"))
		if _, err := output(ctx, unstage); err != nil {
			return err
		}
	}
	if _, err := r.run(ctx, "diff-index", "--quiet", "--cached", "HEAD"); exitCode(err) != 1 && (err != nil || !r.Merging()) {
		return err
	}
	commit := r.asAuthor(ctx, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	commit.Stdin, commit.WaitDelay = strings.NewReader(message), time.Second // a hook's child may hold the output open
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
func (r Repo) MissingHooks(ctx context.Context) string {
	folder, err := r.line(ctx, "config", "--type=path", "core.hooksPath")
	if err != nil || folder == "" || filepath.IsAbs(folder) {
		return ""
	}
	if _, err := os.Stat(filepath.Join(r.Dir, folder)); err == nil {
		return ""
	}
	return folder
}

// StartMerge merges a commit into a clean worktree, and leaves the result for
// CommitAll. It returns the files that conflict.
func (r Repo) StartMerge(ctx context.Context, commit string) ([]string, error) {
	merge := r.asAuthor(ctx, "merge", "--quiet", "--ff", "--no-commit", "--no-autostash", "--no-verify-signatures", commit)
	_, err := output(ctx, configure(withoutHooks(merge), "rerere.enabled=false"))
	if exitCode(err) == 1 {
		if conflicts, listErr := r.conflicted(ctx, "--unmerged"); len(conflicts) > 0 {
			return conflicts, listErr
		}
	}
	return nil, err
}

// Merging reports whether one of Gate's worktrees is in the middle of a merge.
func (r Repo) Merging() bool {
	_, err := os.Stat(filepath.Join(r.adminDir(), "MERGE_HEAD"))
	return err == nil
}

// AbortMerge returns to the state before the merge.
func (r Repo) AbortMerge(ctx context.Context) error {
	_, err := r.run(ctx, "merge", "--abort")
	return err
}

// Unresolved lists the files of the last merge that still hold conflict
// markers, even if somebody has staged them as resolved.
func (r Repo) Unresolved(ctx context.Context) ([]string, error) {
	files, err := r.conflicted(ctx, "--unmerged", "--resolve-undo")
	return slices.DeleteFunc(files, func(file string) bool {
		content, _ := os.ReadFile(filepath.Join(r.Dir, file)) // deleting it is one resolution
		return !bytes.HasPrefix(content, []byte("<<<<<<< ")) && !bytes.Contains(content, []byte("\n<<<<<<< ")) &&
			!bytes.Contains(content, []byte("\n>>>>>>> "))
	}), err
}

func (r Repo) conflicted(ctx context.Context, kinds ...string) ([]string, error) {
	entries, err := r.names(ctx, append([]string{"ls-files", "-z"}, kinds...)...)
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\t")
	}
	slices.Sort(entries)
	return slices.Compact(entries), err
}

// Touches reports whether any commit after base, up to head, changes one of the paths.
func (r Repo) Touches(ctx context.Context, base, head string, paths []string) (bool, error) {
	cmd := r.command(ctx, append([]string{"rev-list", "-1", "--full-history", base + ".." + head, "--"}, paths...)...)
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	out, err := output(ctx, cmd)
	return len(out) > 0, err
}
