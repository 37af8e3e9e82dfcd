package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A mark in the index has git overlook a file's edits: assume-unchanged, or skip-worktree, which sparse checkouts set.

// EveryChange is [Repo.Changes] with the edits that git overlooks.
func (r Repo) EveryChange(ctx context.Context) (c Changes, err error) {
	err = r.unmarked(ctx, func(view Repo, marked []string) (err error) {
		c, err = view.Changes(ctx)
		c.Overlooked = slices.DeleteFunc(marked, func(path string) bool {
			_, differs := c.Paths[path]
			return !differs || slices.Contains(c.staged, path)
		})
		return err
	})
	return c, err
}

// unmarked calls f with a view of the worktree in which git overlooks no edit, and with the files that had a mark.
// The view has a copy of the index, so git's filters and line endings still decide what differs.
// An absent file under skip-worktree counts as unchanged.
func (r Repo) unmarked(ctx context.Context, f func(view Repo, marked []string) error) error {
	own := r.ownFolder()
	if !mayHaveMarks(own) {
		return f(r, nil)
	}
	assumed, skipped, err := r.marked(ctx, "--sparse")
	if err != nil {
		return err
	}
	if skipped, _ = r.onDisk(skipped); len(assumed)+len(skipped) == 0 {
		return f(r, nil)
	}
	scratch, err := r.tempDir()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r.index = filepath.Join(scratch, "index")
	if err := copyIndex(filepath.Join(own, "index"), r.index); err != nil {
		return err
	}
	if err := r.unmark(ctx, assumed, skipped); err != nil {
		return err
	}
	return f(r, slices.Concat(assumed, skipped))
}

// marked lists, in order, the files under assume-unchanged and under skip-worktree.
func (r Repo) marked(ctx context.Context, options ...string) (assumed, skipped []string, err error) {
	entries, err := r.names(ctx, append([]string{"ls-files", "-v", "-z"}, options...)...)
	for _, entry := range entries {
		tag, path := entry[0], entry[2:]
		if tag >= 'a' {
			assumed = append(assumed, path)
		}
		if tag == 'S' || tag == 's' {
			skipped = append(skipped, path)
		}
	}
	return assumed, skipped, err
}

func (r Repo) unmark(ctx context.Context, assumed, skipped []string) error {
	return errors.Join(
		r.feed(ctx, assumed, "update-index", "--no-assume-unchanged"),
		r.feed(ctx, skipped, "update-index", "--no-skip-worktree"))
}

// onDisk divides sorted paths by whether the worktree has them.
func (r Repo) onDisk(paths []string) (present, absent []string) {
	exists := func(path string) bool {
		_, err := os.Lstat(filepath.Join(r.Dir, path))
		return err == nil
	}
	gone := "/" // a sparse checkout lacks whole folders, whose files need not each be looked for
	for _, path := range paths {
		switch folder := path[:strings.LastIndexByte(path, '/')+1]; {
		case strings.HasPrefix(path, gone):
		case exists(path):
			present = append(present, path)
			continue
		case !exists(folder):
			gone = folder
		}
		absent = append(absent, path)
	}
	return present, absent
}
