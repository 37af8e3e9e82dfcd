package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// From git 2.45 a repository can keep its refs in a reftable. Each worktree then has one more, for its HEAD.
const (
	reftableFolder = "reftable"
	tablesLock     = reftableFolder + "/tables.list.lock"
	// headInReftable is what the file HEAD then holds, only so that the folder is known for a repository.
	headInReftable = "ref: refs/heads/.invalid"
)

func hasReftable(gitDir string) bool {
	_, err := os.Stat(filepath.Join(gitDir, reftableFolder))
	return err == nil
}

// reftableLock returns the file for which git has failed in a folder and which it does not name, or "".
//
// Gate never removes it, as it does the lock of a branch of its own: all refs share this one, it does not say whose it
// is, and a git of the user's holds it for as long as a hook or a transaction takes.
func reftableLock(ctx context.Context, dir string, cause *exitError) string {
	if !cause.says("cannot lock references") {
		return ""
	}
	common, err := Repo{Dir: dir}.line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	lock := filepath.Join(common, tablesLock)
	if _, absent := os.Stat(lock); err != nil || absent != nil {
		return ""
	}
	return lock
}

// WriteHead writes to an empty folder the files which, copied into the worktree's git folder, detach it at a commit.
// It returns their names.
func (r Repo) WriteHead(ctx context.Context, gitDir, commit, folder string) ([]string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if !hasReftable(gitDir) {
		return []string{"HEAD"}, put(root, "HEAD", commit+"\n")
	}
	// Only git can write a table, so the folder passes for one more worktree's.
	err = errors.Join(put(root, "HEAD", headInReftable+"\n"), put(root, "commondir", r.Common+"\n"),
		copyInto(root, reftableFolder, filepath.Join(gitDir, reftableFolder)))
	if err != nil {
		return nil, err
	}
	r.pinned, r.guard = folder, r.guard.writing(folder)
	if err := r.setHead(ctx, commit); err != nil {
		return nil, err
	}
	tables, err := fs.ReadDir(root.FS(), reftableFolder)
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = path.Join(reftableFolder, table.Name())
	}
	return names, err
}
