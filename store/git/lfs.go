package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Git LFS keeps a step's objects in its private repository, and finds the user's in the folder lfs beside each folder
// of borrowed objects. A store that lfs.storage has put elsewhere is lent through a link beside an empty one.
const (
	lfsFolder    = "lfs"
	lfsLink      = "gate/store/lfs"
	lfsAlternate = "gate/store/objects"
)

// linkLFSStore notes where the user's settings have Git LFS keep its objects, if they say.
func (w Worktree) linkLFSStore(ctx context.Context) error {
	if err := os.RemoveAll(w.registered(filepath.Dir(lfsLink))); err != nil {
		return err
	}
	store, _ := w.line(ctx, "config", "lfs.storage") // it is mostly unset
	if store == "" {
		return nil
	}
	if !filepath.IsAbs(store) {
		store = filepath.Join(w.Common, store)
	}
	return errors.Join(os.MkdirAll(w.registered(lfsAlternate), 0o700), os.Symlink(store, w.registered(lfsLink)))
}

// lfsStore returns the folder in which the user has the objects of Git LFS.
func (w Worktree) lfsStore() string {
	if store, err := os.Readlink(w.registered(lfsLink)); err == nil {
		return store
	}
	return filepath.Join(w.Common, lfsFolder)
}

// alternates returns the content of the file by which the private repository borrows objects.
func (w Worktree) alternates() string {
	folders := filepath.Join(w.Common, "objects") + "\n"
	if _, err := os.Stat(w.registered(lfsAlternate)); err == nil {
		folders += w.registered(lfsAlternate) + "\n"
	}
	return folders
}
