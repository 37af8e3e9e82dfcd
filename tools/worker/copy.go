package worker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gate/domain/fault"
)

// copyIn copies the named files and folders from the user's checkout, as far
// as git has not brought them, and lists the files that it copied.
func (j *stepJob) copyIn(ctx context.Context, names []string) ([]string, error) {
	// A root keeps a link in the repository from leading the copy elsewhere.
	root, err := os.OpenRoot(j.tree.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := &copier{from: os.DirFS(j.p.Root), to: root}
	for _, name := range names {
		err := fs.WalkDir(c.from, filepath.ToSlash(filepath.Clean(name)), c.copy)
		if errors.Is(err, fs.ErrNotExist) {
			err = j.notice(ctx, "%s is in the copy list, but not in the checkout.", name)
		} else if err != nil {
			err = fault.New(fault.SetupFailed, "copy %s: %w; correct the copy list in config.toml", name, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.copied, nil
}

type copier struct {
	from   fs.FS
	to     *os.Root
	copied []string
}

func (c *copier) copy(name string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	if _, err := c.to.Lstat(name); err == nil {
		return nil
	}
	info, err := entry.Info()
	if err == nil {
		err = c.to.MkdirAll(filepath.Dir(name), 0o700)
	}
	if err != nil {
		return err
	}
	c.copied = append(c.copied, name)
	switch {
	case info.Mode().IsRegular():
		content, err := fs.ReadFile(c.from, name)
		return errors.Join(err, c.to.WriteFile(name, content, info.Mode().Perm()))
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(c.from, name)
		return errors.Join(err, c.to.Symlink(target, name))
	}
	return nil // a socket or a pipe
}
