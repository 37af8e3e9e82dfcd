package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// EditedCopy returns a commit of work in progress that has the files of tip and follows the parents.
// Those at the paths go through edit.
func (r Repo) EditedCopy(
	ctx context.Context, tip string, parents []string, paths map[string]bool, edit func(string) string,
) (string, error) {
	entries, err := r.Tree(ctx, tip)
	if err != nil {
		return "", err
	}
	files := map[string]Blob{}
	for _, entry := range entries {
		blob := Blob{entry.Mode, entry.Hash}
		if paths[entry.Path] && !blob.IsSubmodule() {
			if blob.Hash, err = r.editBlob(ctx, blob.Hash, edit); err != nil {
				return "", err
			}
		}
		files[entry.Path] = blob
	}
	scratch, err := r.tempDir()
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index := filepath.Join(scratch, "index")
	if err := r.setEntries(ctx, index, files); err != nil {
		return "", err
	}
	tree, err := trimmed(r.withIndex(ctx, index, "", "write-tree"))
	if err != nil {
		return "", err
	}
	return r.commitWorkInProgress(ctx, tree, tip, parents...)
}

func (r Repo) editBlob(ctx context.Context, hash string, edit func(string) string) (string, error) {
	content, err := r.run(ctx, "cat-file", "blob", hash)
	if err != nil {
		return "", err
	}
	store := durably(r.command(ctx, "hash-object", "-w", "--no-filters", "--stdin"))
	store.Stdin = strings.NewReader(edit(string(content)))
	return trimmed(output(ctx, store))
}

// commitWorkInProgress makes a commit on no branch. It has the date of another, so the same work gives the same commit.
func (r Repo) commitWorkInProgress(ctx context.Context, tree, dateOf string, parents ...string) (string, error) {
	date, err := r.line(ctx, "log", "-1", "--no-show-signature", "--format=%cI", dateOf)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", "Work in progress", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	commit := r.asAuthor(ctx, args...)
	commit.Env = append(commit.Env, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	return trimmed(output(ctx, commit))
}
