package scratch

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/djherbis/times"
	"github.com/natefinch/atomic"

	"gate/domain/exclude"
	"gate/store/disk"
	"gate/store/proc"
	"gate/store/sandbox/rule"
)

// A mirror holds each folder at its whole path under one root, so that relative paths between them still hold.
type mirror struct {
	Options
	slot      string // holds the root and the record
	root      string
	own       []string // the folders in which Gate keeps its trees, which may lie in the checkout
	lock      *proc.Lock
	relocator relocator
	wanted    map[string]source // by path in the mirror
	record    record
	used      bool // it may differ from what is wanted
}

// A source is what belongs at a path of the mirror.
type source struct {
	path  string
	stamp stamp
	// text stands in for the original: the target of a link, or else the content of a file.
	text string
}

// A stamp tells whether a file was written to. A folder's has only its mode.
type stamp struct {
	Mode                    fs.FileMode
	Size, Modified, Changed int64
}

func stampOf(info fs.FileInfo) stamp {
	if info.IsDir() {
		return stamp{Mode: info.Mode() | 0o700} // Gate must be able to put things back
	}
	s := stamp{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if t := times.Get(info); t.HasChangeTime() {
		s.Changed = t.ChangeTime().UnixNano()
	}
	return s
}

// A record says what a mirror held when it was last put right.
type record struct {
	Checkout string
	Files    map[string]copied // by path in the mirror
}

type copied struct {
	Source, Copy stamp
	Relocated    bool
}

// openMirror takes the first mirror in a folder that nobody else uses, and fills it.
func openMirror(o Options, folder, temp string) (*mirror, error) {
	if folder == "" {
		return nil, fs.ErrNotExist
	}
	o.Folders = outermost(slices.Concat(o.Folders, slices.DeleteFunc(slices.Clone(o.Linked), isHuge)))
	m := &mirror{Options: o}
	err := proc.ErrLocked
	for i := 0; errors.Is(err, proc.ErrLocked); i++ {
		m.slot = filepath.Join(folder, strconv.Itoa(i))
		m.lock, err = proc.TryLock(m.slot + lockSuffix)
	}
	if err != nil {
		return nil, err
	}
	if err := m.fill(temp); err != nil {
		defer m.lock.Release()
		return nil, errors.Join(err, disk.RemoveAll(m.slot))
	}
	return m, nil
}

// maxLinkedBytes is more than a build, and less than a data set.
const maxLinkedBytes = 4 << 30

func isHuge(folder string) bool {
	var size int64
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += max(info.Size(), 4096)
		}
		if size > maxLinkedBytes {
			return fs.SkipAll
		}
		return nil
	})
	return size > maxLinkedBytes
}

const (
	lockSuffix = ".lock"
	recordFile = "record"
)

func (m *mirror) fill(temp string) (err error) {
	root := filepath.Join(m.slot, "root")
	if err := errors.Join(os.WriteFile(filepath.Join(temp, mirrorNote), []byte(m.slot), 0o600), os.MkdirAll(root, 0o700)); err != nil {
		return err
	}
	if m.root, err = filepath.EvalSymlinks(root); err != nil {
		return err
	}
	m.relocator = newRelocator(m.Folders, m.place)
	if stored, err := os.ReadFile(filepath.Join(m.slot, recordFile)); err == nil {
		_ = gob.NewDecoder(bytes.NewReader(stored)).Decode(&m.record) // without one, all is copied again
	}
	m.followCheckout()
	m.own = []string{temp, filepath.Dir(filepath.Dir(filepath.Dir(m.root)))}
	m.refresh()
	m.used = false
	return m.sync()
}

// place returns where a path lies in the mirror.
func (m *mirror) place(path string) string {
	volume := filepath.VolumeName(path)
	return filepath.Join(m.root, strings.TrimSuffix(volume, ":"), path[len(volume):])
}

// followCheckout moves the copy to the checkout's present path, since each step's worktree has another.
func (m *mirror) followCheckout() {
	old, from, to := m.record, m.place(m.record.Checkout), m.place(m.Folders[0])
	m.record = record{Checkout: m.Folders[0], Files: map[string]copied{}}
	moved := old.Checkout != "" && from != to && os.MkdirAll(filepath.Dir(to), 0o700) == nil && os.Rename(from, to) == nil
	for path, file := range old.Files {
		if moved && rule.Within(path, from) {
			path = to + path[len(from):]
		}
		if from == to || !file.Relocated {
			m.record.Files[path] = file
		}
	}
}

// refresh finds what belongs in the mirror.
func (m *mirror) refresh() {
	m.wanted, m.used = map[string]source{}, true
	for _, folder := range m.Folders {
		for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			m.wanted[m.place(filepath.Dir(dir))] = source{stamp: stamp{Mode: fs.ModeDir | 0o700}}
		}
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || slices.Contains(m.own, path) {
				return fs.SkipDir // the user's own command could not read it either
			}
			return m.want(path, entry)
		})
	}
	for dir := filepath.Dir(m.Folders[0]); m.Neighbours && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir) // as above
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if _, taken := m.wanted[m.place(path)]; !taken {
				m.wanted[m.place(path)] = source{stamp: stamp{Mode: fs.ModeSymlink}, text: path}
			}
		}
	}
}

func (m *mirror) want(path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	place := m.place(path)
	if err == nil && info.Mode()&fs.ModeSocket != 0 {
		m.wanted[place] = source{stamp: stamp{Mode: fs.ModeSymlink}, text: path} // its server is reached through a link
	}
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	m.wanted[place] = source{path: path, stamp: stampOf(info)}
	if !info.IsDir() || entry.Name() != "objects" || !isGitFolder(filepath.Dir(path)) {
		return nil
	}
	// Git's objects are borrowed, and new ones stay in the mirror: see gitrepository-layout(5).
	m.wanted[filepath.Join(place, "info")] = m.wanted[place]
	m.wanted[filepath.Join(place, "info", "alternates")] = source{text: filepath.ToSlash(path) + "\n"}
	return fs.SkipDir
}

func isGitFolder(dir string) bool {
	_, noHead := os.Stat(filepath.Join(dir, "HEAD"))
	_, noRefs := os.Stat(filepath.Join(dir, "refs"))
	return noHead == nil && noRefs == nil
}

func (m *mirror) reset(edits []Edit) error {
	if m.used {
		if err := m.sync(); err != nil {
			return err
		}
	}
	m.used = true
	return apply(edits, m.Folders, m.place)
}

func (m *mirror) relocate(text string) string { return m.relocator.relocate(text) }
func (m *mirror) open() []string              { return []string{m.root} }
func (m *mirror) disposable() []string        { return m.open() }

func (m *mirror) wrap(cmd *exec.Cmd) (failure func() error) {
	// Git would take a copy for a changed file, by its inode and the time of its change.
	count := 0
	for _, entry := range cmd.Env {
		if given, is := strings.CutPrefix(entry, "GIT_CONFIG_COUNT="); is {
			count, _ = strconv.Atoi(given) // git refuses one that is no number
		}
	}
	cmd.Env = append(cmd.Env, fmt.Sprint("GIT_CONFIG_COUNT=", count+2),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=core.checkStat", count), fmt.Sprintf("GIT_CONFIG_VALUE_%d=minimal", count),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=core.trustctime", count+1), fmt.Sprintf("GIT_CONFIG_VALUE_%d=false", count+1))
	// The base may lack the folder in which the command starts.
	err := os.MkdirAll(cmd.Dir, 0o777)
	return func() error { return err }
}

func (m *mirror) written() (string, []string) {
	root := m.place(m.Folders[0])
	return root, regularFiles(root, func(path string, entry fs.DirEntry) bool { return !m.isRight(path, entry) })
}

// close leaves nothing that a run wrote, and no file of secrets.
func (m *mirror) close() error {
	defer m.lock.Release()
	maps.DeleteFunc(m.wanted, func(path string, from source) bool {
		return !from.stamp.Mode.IsDir() && from.path != "" && exclude.IsSecret(filepath.ToSlash(path[len(m.root):]))
	})
	if _, err := m.removeChanged(); err != nil {
		return err
	}
	var stored bytes.Buffer
	if gob.NewEncoder(&stored).Encode(m.record) != nil || atomic.WriteFile(filepath.Join(m.slot, recordFile), &stored) != nil {
		return disk.RemoveAll(m.slot) // the disk is full, and this is the least missed
	}
	return nil
}

// RemoveMirrors removes the mirrors in use by nobody, of all the projects that keep theirs in a folder, and lists them.
func RemoveMirrors(folder string, dryRun bool) (removed []string, err error) {
	projects, _ := os.ReadDir(folder) // there may be none
	for _, project := range projects {
		slots, _ := os.ReadDir(filepath.Join(folder, project.Name()))
		for _, slot := range slots {
			path := filepath.Join(folder, project.Name(), slot.Name())
			idle := slot.IsDir() && !proc.Held(path+lockSuffix)
			if idle && !dryRun {
				if idle, err = removeIfIdle(path); err != nil {
					return removed, err
				}
			}
			if idle {
				removed = append(removed, path)
			}
		}
	}
	return removed, nil
}

func removeIfIdle(slot string) (bool, error) {
	lock, err := proc.TryLock(slot + lockSuffix)
	if errors.Is(err, proc.ErrLocked) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lock.Release()
	return true, disk.RemoveAll(slot)
}
