// Package scratch runs commands on a folder's files, so that nothing which they write reaches that folder.
//
// On Linux a tree is an overlay at the folder's own path, which only its command sees. Where that cannot
// be mounted, it is a mirror, in which whatever a run has changed is put back before the next.
package scratch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"gate/store/disk"
	"gate/store/sandbox/rule"
)

// MethodVariable does without an overlay if it is set to "mirror".
const MethodVariable = "GATE_SCRATCH"

// Options say what a [Space] shows, and where it keeps its files.
type Options struct {
	// Folders are kept from being written. The first is the checkout. Their paths have no links.
	Folders []string
	// Linked are folders elsewhere to which its links lead. They are kept too, but for one that is too large to mirror.
	Linked []string
	// Built lists, sorted, the checkout's files and folders that programs made, and that may hold its path.
	Built []string
	// Env has variables for every command. A mirror leads their paths into its tree, as it cannot those in a file.
	Env []string
	// Neighbours asks that paths such as ../library lead where they do from the checkout.
	Neighbours bool
	// Temp is where temporary files go; the system's folder if empty.
	Temp string
	// Mirrors is a folder that keeps this project's mirrors from one use to the next, if it can be written.
	Mirrors string
}

// A Space makes one tree after another. It is not safe for concurrent use.
type Space struct {
	Options
	temp    string
	method  method
	janitor func() // dismisses it
}

// A method makes trees.
type method interface {
	// reset drops what earlier commands wrote, and has the next ones see the edits.
	reset(edits []Edit) error
	// refresh notes that the folders may have changed.
	refresh()
	// relocate gives each path in a text as a command in the tree must name it.
	relocate(text string) string
	// wrap puts a command into the tree. Its error, once that has ended, is the tree's own.
	wrap(cmd *exec.Cmd) (failure func() error)
	// written lists the checkout's files that were written since reset, where this process can read them.
	written() (root string, names []string)
	// open lists the folders that a sandbox must let a command write.
	open() []string
	// disposable lists those in which what a command writes is thrown away.
	disposable() []string
	close() error
}

// Open returns a space, which the caller closes. If this process dies first, another does that.
func Open(o Options) (*Space, error) {
	if o.Temp != "" {
		if err := os.MkdirAll(o.Temp, 0o700); err != nil {
			return nil, err
		}
	}
	temp, err := os.MkdirTemp(o.Temp, "gate-scratch-")
	if err != nil {
		return nil, err
	}
	o.Folders = outermost(o.Folders)
	s := &Space{Options: o, temp: temp}
	// Runners report files by their real paths.
	if resolved, err := filepath.EvalSymlinks(temp); err == nil {
		s.temp = resolved
	}
	if s.janitor, err = startJanitor(s.temp); err != nil {
		return nil, errors.Join(err, os.Remove(temp))
	}
	return s, nil
}

// outermost leaves out the folders that lie in an earlier one, or hold one.
func outermost(folders []string) (kept []string) {
	for _, folder := range folders {
		overlaps := func(other string) bool { return rule.Within(folder, other) || rule.Within(other, folder) }
		if !slices.ContainsFunc(kept, overlaps) {
			kept = append(kept, folder)
		}
	}
	return kept
}

// Temp returns a path in a folder that goes with the space.
func (s *Space) Temp(names ...string) string {
	return filepath.Join(append([]string{s.temp}, names...)...)
}

// Reset starts a new tree: the folders as they are, with some edits.
func (s *Space) Reset(edits []Edit) (err error) {
	if s.method == nil && os.Getenv(MethodVariable) != "mirror" {
		s.method = tryOverlay(s.Folders, s.Linked, s.Temp("overlay"))
	}
	if s.method == nil {
		if _, err := s.UseMirror(); err != nil {
			return err
		}
	}
	return s.method.reset(edits)
}

// Refresh has later trees show what has been written to the folders themselves.
func (s *Space) Refresh() {
	if s.method != nil {
		s.method.refresh()
	}
}

// UseMirror has later trees be mirrors, and reports whether they were not already. An overlay is
// hidden from daemons, and an ordinary user's cannot rename a folder that the checkout has.
func (s *Space) UseMirror() (changed bool, err error) {
	if _, is := s.method.(*mirror); is {
		return false, nil
	}
	m, err := openMirror(s.Options, s.Mirrors, s.temp)
	if err != nil { // the data folder may be full, or closed
		m, err = openMirror(s.Options, s.Temp("mirrors"), s.temp)
	}
	if err != nil {
		return false, err
	}
	s.method = m
	return true, nil
}

// Relocate gives the paths in a text as a command in the present tree must name them.
func (s *Space) Relocate(text string) string { return s.method.relocate(text) }

// Writable lists what a sandbox must open for a command in the present tree, beyond the checkout itself.
func (s *Space) Writable() []string { return s.method.open() }

// Disposable lists the folders that a command in the present tree can write without harm.
func (s *Space) Disposable() []string { return s.method.disposable() }

// Wrap makes a command, whose Dir has been relocated, run in the present tree. It comes after any sandbox.
// Once the command has ended, failure says whether it never got there.
func (s *Space) Wrap(cmd *exec.Cmd) (failure func() error) {
	cmd.Env = append(cmd.Environ(), mark(s.temp))
	for _, entry := range s.Env {
		cmd.Env = append(cmd.Env, s.Relocate(entry))
	}
	return s.method.wrap(cmd)
}

// Written lists the files of the checkout that commands wrote in the present tree, and the folder that has them.
func (s *Space) Written() (root string, names []string) { return s.method.written() }

// Close removes all that the space made, but for a mirror that is kept.
func (s *Space) Close() (err error) {
	if s.method != nil {
		err = s.method.close()
	}
	err = errors.Join(err, disk.RemoveAll(s.temp))
	s.janitor()
	return err
}

// regularFiles lists the plain files under root for which keep holds, but for those of packages and of git.
func regularFiles(root string, keep func(path string, entry fs.DirEntry) bool) (names []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() && keep(path, entry) {
			names = append(names, filepath.ToSlash(path[len(root)+1:]))
		}
		return nil // what cannot be read is of no use to the caller either
	})
	return names
}
