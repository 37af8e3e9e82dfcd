package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func trimmed(out []byte, err error) (string, error) { return strings.TrimSpace(string(out)), err }

// MergeCommits makes the merge of two commits without a checkout, signed as
// the repository asks. It returns "" if they conflict.
func (r Repo) MergeCommits(ctx context.Context, ours, theirs, message string) (string, error) {
	if behind, err := r.Contains(ctx, theirs, ours); behind || err != nil {
		return theirs, err
	}
	tree, conflicts, err := r.TryMerge(ctx, ours, theirs)
	if err != nil || len(conflicts) > 0 {
		return "", err
	}
	return r.NewCommit(ctx, tree, message+"\n", ours, theirs)
}

// TryMerge returns the tree that merging two commits would give, and the files that would conflict.
func (r Repo) TryMerge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	names, err := r.names(ctx, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z", ours, theirs)
	switch {
	case len(names) == 0 || err != nil && exitCode(err) != 1:
		return "", nil, err
	case err != nil && len(names) == 1:
		return names[0], []string{"a folder that was renamed"}, nil // git names no file for that
	}
	return names[0], names[1:], nil
}

// Absorbs reports whether a commit has all the changes of another, however it came by them.
func (r Repo) Absorbs(ctx context.Context, commit, work string) (bool, error) {
	merged, conflicts, err := r.TryMerge(ctx, commit, work)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	own, err := r.line(ctx, "rev-parse", commit+"^{tree}")
	return own == merged, err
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

// StartRebase is StartMerge for work that was done on from and must now sit on
// onto. What from has and onto lacks goes, as when a branch was amended or reset.
func (w Worktree) StartRebase(ctx context.Context, from, onto string) ([]string, error) {
	descends, err := w.Contains(ctx, onto, from)
	if err == nil && !descends {
		// A commit with the files of onto, which has from as a parent, makes from the base of the merge.
		onto, err = trimmed(output(ctx, w.asAuthor(ctx, "commit-tree", "-p", onto, "-p", from, "-m", "The plan's branch", onto+"^{tree}")))
	}
	if err != nil {
		return nil, err
	}
	return w.StartMerge(ctx, onto)
}

// Merging reports whether the worktree is in the middle of a merge.
func (w Worktree) Merging() bool { return len(w.MergeHeads()) > 0 }

// MergeHeads lists the commits that the worktree is in the middle of merging.
func (w Worktree) MergeHeads() []string {
	heads, _ := os.ReadFile(filepath.Join(w.pinned, "MERGE_HEAD")) // absent outside a merge
	return strings.Fields(string(heads))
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
