package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gate/domain/fault"
)

const heads = "refs/heads/"

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r Repo) Tip(ctx context.Context, branch string) (string, error) {
	commit, err := r.Resolve(ctx, heads+branch)
	if fault.Is(err, fault.NotFound) {
		return "", nil
	}
	return commit, err
}

// Contains reports whether a commit's history includes another commit.
func (r Repo) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	_, err := r.run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// Beyond returns those of the commits that neither tip nor another of them contains.
func (r Repo) Beyond(ctx context.Context, tip string, commits []string) ([]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	cmd := r.command(ctx, "rev-list", "--ignore-missing", "--parents", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(commits, "\n") + "\n^" + tip + "\n")
	out, err := output(ctx, cmd)
	var beyond []string
	parents := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		ids := strings.Fields(line)
		beyond = append(beyond, ids[0])
		for _, parent := range ids[1:] {
			parents[parent] = true
		}
	}
	return slices.DeleteFunc(beyond, func(commit string) bool { return parents[commit] }), err
}

// Swap moves one of Gate's own branches from one commit to another, and reports
// false if it was no longer there. An empty from creates it, and an empty to deletes it.
func (r Repo) Swap(ctx context.Context, branch, from, to string) (bool, error) {
	args := []string{"update-ref", "-m", "gate", heads + branch, to, from}
	if to == "" {
		args = []string{"update-ref", "-d", heads + branch, from}
	}
	clearDeadLock(r.lockOf(branch))
	_, err := output(ctx, durably(withoutHooks(r.command(ctx, args...))))
	if err != nil {
		if tip, tipErr := r.Tip(ctx, branch); tipErr == nil && tip != from {
			return false, nil
		}
	}
	return err == nil, err
}

// deadLockAge is far longer than any git holds a lock.
const deadLockAge = 3 * time.Second

func (r Repo) lockOf(branch string) string { return filepath.Join(r.Common, heads, branch+".lock") }

// clearDeadLock removes what a killed git left on one of Gate's own branches or worktrees.
func clearDeadLock(lock string) {
	for range 2 * deadLockAge / (10 * time.Millisecond) {
		info, err := os.Stat(lock)
		if err != nil || time.Since(info.ModTime()) > deadLockAge && os.Remove(lock) == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Branches returns the tip of every local branch.
func (r Repo) Branches(ctx context.Context) (map[string]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", heads)
	tips := map[string]string{}
	for line := range strings.Lines(string(out)) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = commit
	}
	return tips, err
}

// CurrentBranch returns the branch that the worktree has checked out, or "".
func (r Repo) CurrentBranch(ctx context.Context) (string, error) {
	return r.line(ctx, "branch", "--show-current")
}

// TopFiles lists the files and folders at the top of a commit, sorted.
func (r Repo) TopFiles(ctx context.Context, commit string) ([]string, error) {
	names, err := r.names(ctx, "ls-tree", "-z", "--name-only", "--full-tree", commit)
	slices.Sort(names)
	return names, err
}

// Paths lists the files of a commit, sorted.
func (r Repo) Paths(ctx context.Context, commit string) ([]string, error) {
	entries, err := r.Tree(ctx, commit)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
	}
	slices.Sort(paths)
	return paths, err
}
