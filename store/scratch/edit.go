package scratch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"gate/store/disk"
	"gate/store/sandbox/rule"
)

// An Edit is one way in which a tree differs from its folders.
type Edit struct {
	Path string // absolute, in one of the folders
	// From is the file or link to put there. If it is empty the path is removed, and if it is Path, only made new.
	From  string
	Prune bool // a removal also takes the folders that it empties
}

// apply makes the edits in the folders, which it finds at place(folder).
// A root keeps a link in somebody's work from leading an edit elsewhere.
func apply(edits []Edit, folders []string, place func(string) string) error {
	for _, folder := range folders {
		own := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !rule.Within(e.Path, folder) })
		if len(own) == 0 {
			continue
		}
		root, err := os.OpenRoot(place(folder))
		if err != nil {
			return err
		}
		defer root.Close()
		// Removals go first, since a file may take the place of a folder.
		slices.SortStableFunc(own, func(a, b Edit) int { return min(len(a.From), 1) - min(len(b.From), 1) })
		for _, e := range own {
			name := e.Path[len(folder)+1:]
			if err := e.apply(root, name); err != nil {
				return fmt.Errorf("put %s in the scratch tree: %w", name, err)
			}
		}
	}
	return nil
}

func (e Edit) apply(root *os.Root, name string) error {
	old, err := root.Lstat(name)
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	switch {
	case absent && (e.From == "" || e.From == e.Path):
		return nil
	case e.From == e.Path && err == nil && old.Mode().IsRegular():
		return makeNew(root, name, old)
	case e.From == e.Path:
		return nil
	case err == nil && old.IsDir():
		disk.Unlock(filepath.Join(root.Name(), name))
	}
	if err := root.RemoveAll(name); err != nil && !absent {
		return err
	}
	if e.From == "" {
		for dir := filepath.Dir(name); e.Prune && dir != "." && root.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(e.From); err == nil {
		return root.Symlink(target, name)
	}
	if err := write(root, name, e.From); err != nil {
		return err
	}
	return makeNew(root, name, old)
}

func write(root *os.Root, name, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// makeNew dates a file so that builds take it for changed. Python goes by whole seconds.
func makeNew(root *os.Root, name string, old fs.FileInfo) error {
	now := time.Now()
	if old != nil && old.ModTime().Unix() == now.Unix() {
		now = now.Truncate(time.Second).Add(time.Second)
	}
	return root.Chtimes(name, now, now)
}
