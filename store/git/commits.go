package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
)

// configure passes settings to one command, ahead of its name.
func configure(cmd *exec.Cmd, settings ...string) *exec.Cmd {
	for _, setting := range settings {
		cmd.Args = slices.Insert(cmd.Args, slices.Index(cmd.Args, "-C"), "-c", setting)
	}
	return cmd
}

// withoutHooks is for Gate's bookkeeping, which is no work of anybody's.
func withoutHooks(cmd *exec.Cmd) *exec.Cmd { return configure(cmd, "core.hooksPath="+os.DevNull) }

// durably makes a command's objects and refs survive a power cut, as the records that name them do.
func durably(cmd *exec.Cmd) *exec.Cmd { return configure(cmd, "core.fsync=committed,reference") }

// inParallel has a command write files on every core, if it has many to write.
func inParallel(cmd *exec.Cmd) *exec.Cmd { return configure(cmd, "checkout.workers=0") }

// asAuthor returns a command that commits as the user, or as Gate where git has no identity.
func (r Repo) asAuthor(ctx context.Context, args ...string) *exec.Cmd {
	// Upkeep would run in the background, where the end of a job would kill it.
	cmd := configure(durably(r.command(ctx, args...)), "gc.auto=0", "maintenance.auto=false")
	if _, err := output(ctx, configure(r.command(ctx, "var", "GIT_COMMITTER_IDENT"), "user.useConfigOnly=true")); err != nil {
		configure(cmd, "user.name=Gate", "user.email=gate@localhost")
	}
	return cmd
}

// commitTree returns the command that makes a commit of a tree.
func (r Repo) commitTree(ctx context.Context, tree, message string, parents ...string) *exec.Cmd {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	// Unlike git commit, commit-tree does not read this setting.
	if sign, _ := r.line(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" {
		args = append(args, "-S")
	}
	cmd := r.asAuthor(ctx, args...)
	cmd.Stdin = strings.NewReader(message)
	return cmd
}

// A Refusal is git's reason for not committing.
type Refusal struct {
	Output string
	ByHook bool // rather than for signing or another fault of the machine
}

func (r *Refusal) Error() string { return r.Output }

// CommitOnto commits every change but those to the paths in except. The commit takes the place of all that the
// branch has beyond the given parents. With one parent and no change, the branch ends up there.
// The repository's hooks and signing apply; if they say no, the error is a *Refusal and the changes stay.
func (w Worktree) CommitOnto(ctx context.Context, head string, parents []string, message string, except []string) error {
	if err := w.stage(ctx, except); err != nil {
		return err
	}
	// The index holds all of the work from here on, so a crash loses none.
	before := append([]string{head}, w.MergeHeads()...)
	err := w.setParents(ctx, head, parents)
	if err == nil {
		err = w.commit(ctx, message)
	}
	if err != nil {
		_ = w.setParents(context.WithoutCancel(ctx), parents[0], before) // else it is as after a crash
	}
	return err
}

// setParents says what the next commit will descend from.
func (w Worktree) setParents(ctx context.Context, head string, parents []string) error {
	if head != parents[0] {
		if _, err := output(ctx, withoutHooks(w.command(ctx, "update-ref", "-m", "gate", "HEAD", parents[0]))); err != nil {
			return err
		}
	}
	file := filepath.Join(w.pinned, "MERGE_HEAD")
	if len(parents) == 1 {
		return os.RemoveAll(file)
	}
	return atomic.WriteFile(file, strings.NewReader(strings.Join(parents[1:], "\n")+"\n"))
}

// stage puts every change in the index, but for the paths in except. Env may name another index.
func (w Worktree) stage(ctx context.Context, except []string, env ...string) error {
	add := durably(w.command(ctx, "add", "--all"))
	add.Env = append(add.Env, env...)
	if _, err := output(ctx, add); err != nil || len(except) == 0 {
		return err
	}
	unstage := w.command(ctx, "update-index", "--force-remove", "-z", "--stdin")
	unstage.Env = append(unstage.Env, env...)
	unstage.Stdin = strings.NewReader(strings.ReplaceAll(strings.Join(except, "\x00")+"\x00", "/\x00", "\x00"))
	_, err := output(ctx, unstage)
	return err
}

func (w Worktree) commit(ctx context.Context, message string) error {
	if _, err := w.run(ctx, "diff-index", "--quiet", "--cached", "--ignore-submodules=none", "HEAD"); exitCode(err) != 1 && (err != nil || !w.Merging()) {
		return err
	}
	commit := w.asAuthor(ctx, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	commit.Stdin = strings.NewReader(message)
	out, err := commit.CombinedOutput()
	exit, refused := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	case refused && exit.Exited() && ctx.Err() == nil:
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
