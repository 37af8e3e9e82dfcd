// Package mirror exports a project's records to .gate/ in its checkout, for
// people and tools to read. Gate never imports them.
package mirror

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Folder is the mirror's name in a checkout.
const Folder = ".gate"

const ignoreAll = "# Written by Gate, which never reads this folder.\n*\n"

// Write replaces the named files whose content differs, each atomically.
func Write(checkout string, files map[string][]byte) error {
	dir := filepath.Join(checkout, Folder)
	if err := claim(dir); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}

// claim makes the folder and hides it from git, unless it is somebody else's.
func claim(dir string) error {
	_ = os.Mkdir(dir, 0o700) // what matters is what is there afterwards
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	rules, err := os.ReadFile(ignore)
	entries, _ := os.ReadDir(dir)
	switch {
	case info.IsDir() && string(rules) == ignoreAll:
		return nil
	case info.IsDir() && (len(entries) == 0 || len(entries) == 1 && err == nil && len(rules) == 0 && entries[0].Type().IsRegular()):
		// No temporary file is used here, since git would see it.
		return os.WriteFile(ignore, []byte(ignoreAll), 0o600)
	}
	return fmt.Errorf("%s was not made by Gate, and is left alone", dir)
}
