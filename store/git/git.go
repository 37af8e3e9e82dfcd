// Package git drives the git program.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"gate/domain/fault"
	"gate/domain/text"
	"gate/store/proc"
)

// A Repo is one worktree of a repository.
type Repo struct {
	Dir    string // the worktree's top
	Common string // the git folder that all worktrees share
	pinned string // the worktree's own git folder, where git must not search for it
	index  string // a file that stands for the worktree's index, if any
	guard  *guard
}

// Discover returns the worktree that holds the file or folder at path.
func Discover(ctx context.Context, path string) (Repo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Repo{}, fault.New(fault.NotARepository, "%q does not exist; name a folder in a git repository", path)
	}
	if !info.IsDir() {
		path = filepath.Dir(path)
	}
	out, err := Repo{Dir: path}.line(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if failure, ok := errors.AsType[*exitError](err); ok && (failure.says("not a git repository") || failure.says("work tree")) {
		return Repo{}, fault.New(fault.NotARepository, "%q is not in a git repository's worktree; go to one, or run `git init` and commit", path)
	} else if err != nil {
		return Repo{}, err
	}
	top, common, _ := strings.Cut(out, "\n")
	return Repo{Dir: filepath.Clean(top), Common: behindPrivate(filepath.Clean(common))}.guarded(), nil
}

// Version returns what `git version` prints.
func Version(ctx context.Context) (string, error) { return Repo{}.line(ctx, "version") }

// Root returns the top of the main worktree, or of this one if the repository is bare.
func (r Repo) Root() string {
	if filepath.Base(r.Common) == ".git" {
		return filepath.Dir(r.Common)
	}
	return r.Dir
}

// At returns another worktree of the same repository.
func (r Repo) At(dir string) Repo { return Repo{Dir: dir, Common: r.Common}.guarded() }

// Head returns the commit that the worktree has checked out.
func (r Repo) Head(ctx context.Context) (string, error) {
	commit, err := r.Resolve(ctx, "HEAD")
	if fault.Is(err, fault.NotFound) {
		return "", fault.New(fault.NoCommit, "the repository at %q has no commit yet; make one with `git add -A && git commit`", r.Dir)
	}
	return commit, err
}

// Resolve returns the commit that a ref names. The ref may come from anybody.
func (r Repo) Resolve(ctx context.Context, ref string) (string, error) {
	if ref == "" || strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, "\x00\r\n") {
		return "", fault.New(fault.InvalidArgument, "%q is not a git ref; name a branch, a tag or a commit", ref)
	}
	commit, err := r.line(ctx, "rev-parse", "--quiet", "--verify", ref+"^{commit}")
	if exitCode(err) == 1 {
		return "", fault.New(fault.NotFound, "git knows no commit %q; name a branch, a tag or a commit of this repository", ref)
	}
	return commit, err
}

// ChangedFiles lists the paths that differ between two commits. A rename counts as both of its paths.
func (r Repo) ChangedFiles(ctx context.Context, from, to string) ([]string, error) {
	return r.names(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
}

// Environ returns this process's environment without the variables that would
// point git at another repository, as they do inside a hook.
func Environ() []string { return WithoutRepository(os.Environ()) }

// WithoutRepository is Environ for another environment.
func WithoutRepository(env []string) []string {
	return proc.Without(env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
		"GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_EXTERNAL_DIFF")
}

func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", r.Dir}, args...)...)
	// Reads take no index lock, so they never get in the way of the user's own git.
	cmd.Env = append(Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LANGUAGE=en")
	if r.pinned != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+r.pinned, "GIT_WORK_TREE="+r.Dir)
		// The first guards a person's own files against conversion, and would refuse an agent's. The second hides files.
		configure(cmd, "core.safecrlf=false", "core.sparseCheckout=false")
	}
	if r.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+r.index)
		configure(cmd, "core.splitIndex=false", "core.fsmonitor=false")
	}
	configure(cmd, "reftable.lockTimeout=5000") // all refs share that lock, and git would wait 100 ms for it
	cmd.WaitDelay = 5 * time.Second             // a hook or a filter may outlive git, and hold its output open
	if r.guard == nil {
		cmd.Cancel = func() error { return terminate(cmd.Process) }
	}
	r.guard.wrap(cmd, args)
	return cmd
}

// terminate lets git remove its locks, which it cannot when it is killed.
func terminate(git *os.Process) error {
	if runtime.GOOS == "windows" {
		return git.Kill()
	}
	return git.Signal(syscall.SIGTERM)
}

func (r Repo) run(ctx context.Context, args ...string) ([]byte, error) {
	return output(ctx, r.command(ctx, args...))
}

func (r Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	return strings.TrimRight(string(out), "\r\n"), err
}

// names runs a command that prints NUL-separated names.
func (r Repo) names(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, args...)
	return splitNUL(out), err
}

func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// output runs a command made by Repo.command. It returns stdout even on failure.
func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	return stdout.Bytes(), failure(ctx, cmd, err, stderr.String())
}

// failure explains the error of a command made by Repo.command, which may be nil.
func failure(ctx context.Context, cmd *exec.Cmd, err error, stderr string) error {
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !exited:
		return fault.New(fault.GitFailed, "could not run git (%w); install git 2.38 or later and put it on PATH", err)
	}
	cause := &exitError{exit.ExitCode(), cmp.Or(text.Tail(text.Line(withoutHints(stderr)), 2000), exit.String())}
	if cause.code < 0 {
		return fault.New(fault.Interrupted, "git was killed (%v), as by a shutdown or a lack of memory; try again", cause)
	}
	if cause.says("No space left on device") {
		return fault.New(fault.DiskFull, "git said: %w; free some space, for example with `gate gc`, and try again", cause)
	}
	given := cmd.Args[slices.Index(cmd.Args, "-C")+1:]
	dir, verb := given[0], given[1]
	if lock := reftableLock(ctx, dir, cause); lock != "" {
		return fault.New(fault.GitFailed, "git %s said: %w, since %s exists; "+
			"if no git is running there, one that was killed has left that file, so delete it and try again",
			verb, cause, lock)
	}
	return fault.New(fault.GitFailed, "git %s said: %w; put that right and try again", verb, cause)
}

// withoutHints leaves out git's advice, which is for somebody who has typed the command.
func withoutHints(stderr string) string {
	lines := slices.Collect(strings.Lines(stderr))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "hint:") }), "")
}

type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string          { return e.message }
func (e *exitError) says(words string) bool { return strings.Contains(e.message, words) }

// exitCode returns the status with which git failed, or 0.
func exitCode(err error) int {
	if failure, ok := errors.AsType[*exitError](err); ok {
		return failure.code
	}
	return 0
}
