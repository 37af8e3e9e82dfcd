package scratch

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gate/store/disk"
	"gate/store/sandbox/rule"
)

// What installs and builds make holds the path at which they ran: the scripts of a virtual environment,
// an editable install, pnpm's shims, CMake's cache, a worktree's .git. Copied as they are, those would
// lead a run out of the mirror, to read the wrong code and to write to the checkout.

// maxRelocatedBytes is more than the generated build file of a large project.
const maxRelocatedBytes = 16 << 20

// A relocator replaces the paths of some folders in text.
type relocator struct {
	folders []string
	paths   *regexp.Regexp
	place   func(string) string
}

func newRelocator(folders []string, place func(string) string) relocator {
	quoted := make([]string, len(folders))
	for i, folder := range folders {
		quoted[i] = regexp.QuoteMeta(folder)
	}
	// With what follows, since /home/me/shop is not in /home/me/shop-two, and with what precedes, but for an option.
	return relocator{
		folders, regexp.MustCompile(`(^|[^\w.]|\s-[A-Za-z])(` + strings.Join(quoted, "|") + `)([\w.-]*)`), place,
	}
}

func (r relocator) relocate(text string) string {
	if !slices.ContainsFunc(r.folders, func(folder string) bool { return strings.Contains(text, folder) }) {
		return text
	}
	return r.paths.ReplaceAllStringFunc(text, func(match string) string {
		parts := r.paths.FindStringSubmatch(match)
		if parts[3] != "" {
			return match
		}
		return parts[1] + r.place(parts[2])
	})
}

// copy puts a file or a link in the mirror, and reports whether it held a path that had to be replaced.
func (m *mirror) copy(from source, to string) (relocated bool, err error) {
	isLink, text := from.stamp.Mode&fs.ModeSymlink != 0, from.text
	switch {
	case from.path == "" && isLink:
		return false, os.Symlink(text, to)
	case from.path == "":
		return true, os.WriteFile(to, []byte(text), 0o600)
	case isLink:
		target, err := os.Readlink(from.path)
		if text = m.relocate(target); err != nil || text != target {
			return true, errors.Join(err, os.Symlink(text, to))
		}
	}
	if !isLink && m.isBuilt(from.path) && from.stamp.Size <= maxRelocatedBytes {
		content, err := os.ReadFile(from.path)
		if err != nil {
			return false, err
		}
		text = m.relocate(string(content))
		if len(text) != len(content) && bytes.IndexByte(content, 0) < 0 {
			modified := time.Unix(0, from.stamp.Modified)
			return true, errors.Join(os.WriteFile(to, []byte(text), from.stamp.Mode.Perm()), os.Chtimes(to, modified, modified))
		}
	}
	return false, disk.Copy(from.path, to, nil)
}

// isBuilt is false for what people wrote, which a run must see byte for byte.
func (m *mirror) isBuilt(path string) bool {
	checkout := m.Folders[0]
	for ; rule.Within(path, checkout) && path != checkout; path = filepath.Dir(path) {
		_, built := slices.BinarySearch(m.Built, filepath.ToSlash(path[len(checkout)+1:]))
		if built || filepath.Base(path) == ".git" {
			return true
		}
	}
	return path != checkout
}
