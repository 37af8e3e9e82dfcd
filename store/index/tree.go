package index

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"gate/domain/exclude"
	"gate/domain/fault"
	"gate/domain/text"
	"gate/store/git"
)

// A Tree names content to be indexed: a commit, and any edits on top of it.
type Tree struct {
	Repo   git.Repo
	Commit string // in full
	edits  map[string]edit

	submodules []string        // the directories of those that are checked out
	ignored    []string        // the directories that git ignores, in full
	overlooked map[string]bool // the edited files that git is told to overlook, in full
}

// An edit is the state of a path on disk. The zero value is a deleted file.
type edit struct {
	hash   string
	reason exclude.Reason // why it was not read
}

// Key identifies the tree's content.
func (t Tree) Key() string {
	if len(t.edits)+len(t.submodules) == 0 {
		return t.Commit
	}
	h := sha256.New()
	fmt.Fprintf(h, "%q", t.submodules)
	for _, path := range t.Edited() {
		fmt.Fprintf(h, "%s\x00%s\x00%s\x00", path, t.edits[path].hash, t.edits[path].reason)
	}
	return fmt.Sprintf("%s+%.12x", t.Commit, h.Sum(nil))
}

// Edited lists, in order, the paths in which the tree differs from its commit.
func (t Tree) Edited() []string { return slices.Sorted(maps.Keys(t.edits)) }

// Dirty is Edited without what git is told to overlook, which is not meant for a commit and often holds secrets.
func (t Tree) Dirty() []string {
	return slices.DeleteFunc(t.Edited(), func(path string) bool { return t.overlooked[filepath.Join(t.Repo.Dir, path)] })
}

// Committed returns the tree without its edits. Those of .gateignore stay:
// what the user wants kept out must not wait for a commit.
func (t Tree) Committed() Tree {
	t = t.withOwnEdits()
	maps.DeleteFunc(t.edits, func(path string, _ edit) bool { return !exclude.IsRules(path) })
	return t
}

// Look returns the tree that a worktree holds now.
func (ix *Index) Look(ctx context.Context, repo git.Repo) (Tree, error) {
	t := Tree{Repo: repo, edits: map[string]edit{}, overlooked: map[string]bool{}}
	changes, err := t.lookAt(ctx, repo)
	if err != nil {
		return Tree{}, err
	}
	t.Commit = changes.Head
	if err := t.lookInside(ctx, repo, "", t.Commit, changes.Paths); err != nil {
		return Tree{}, err
	}
	if len(changes.Paths) > exclude.MaxFiles {
		return Tree{}, fault.New(fault.TooLarge, "%d files are untracked or changed, and memory takes %d; name their directories in .gitignore", len(changes.Paths), exclude.MaxFiles)
	}
	for path, onDisk := range changes.Paths {
		switch {
		case ctx.Err() != nil:
			return Tree{}, context.Cause(ctx)
		case exclude.IsOwn(path):
		case onDisk:
			t.edits[path] = ix.inspect(t, path)
		default:
			t.edits[path] = edit{}
		}
	}
	return t, nil
}

// lookAt returns a worktree's changes, among them those that git overlooks and the .gateignore files that it ignores.
func (t *Tree) lookAt(ctx context.Context, repo git.Repo) (git.Changes, error) {
	changes, err := repo.EveryChange(ctx)
	for _, path := range changes.Overlooked {
		t.overlooked[filepath.Join(repo.Dir, path)] = true
	}
	for _, path := range changes.Ignored {
		if exclude.IsRules(path) {
			changes.Paths[path] = true
		} else if strings.HasSuffix(path, "/") {
			t.ignored = append(t.ignored, filepath.Join(repo.Dir, path))
		}
	}
	return changes, err
}

// A stamp saves reading an edited file again while it stays as it is.
type stamp struct {
	file fs.FileInfo
	hash string
}

// fits compares all that the system says of a file, since `cp -p` and its like set the time of the last write.
func (s stamp) fits(file fs.FileInfo) bool {
	return os.SameFile(s.file, file) && reflect.DeepEqual(s.file.Sys(), file.Sys())
}

// settled is the age from which a further write must change a file's time, on any file system.
const settled = 3 * time.Second

func (ix *Index) inspect(t Tree, path string) edit {
	name := filepath.Join(t.Repo.Dir, path)
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return edit{}
	case err != nil:
		return edit{reason: exclude.Unreadable}
	case strings.HasSuffix(path, "/"):
		return edit{reason: exclude.Repository}
	case info.IsDir():
		return edit{}
	case !info.Mode().IsRegular():
		return edit{reason: exclude.Link}
	case exclude.IsSecret(path):
		return edit{reason: exclude.Secret}
	}
	if known, ok := ix.stamps.Load(name); ok && known.(stamp).fits(info) {
		return edit{hash: known.(stamp).hash}
	}
	hash, _, _, err := t.readEdited(path)
	if err != nil {
		return edit{reason: exclude.Unreadable}
	}
	if time.Since(info.ModTime()) > settled {
		ix.stamps.Store(name, stamp{info, hash})
	}
	return edit{hash: hash}
}

// readEdited reads a file of the worktree, following no link out of it. The
// content of one that is too large is nil, and its size stands for its hash.
func (t Tree) readEdited(path string) (hash string, size int, content []byte, err error) {
	file, err := os.OpenInRoot(t.Repo.Dir, filepath.FromSlash(path))
	if err != nil {
		return "", 0, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", 0, nil, err
	}
	if info.Size() > exclude.MaxSourceBytes {
		return fmt.Sprint("size ", info.Size()), int(info.Size()), nil, nil
	}
	content = make([]byte, info.Size())
	size, err = io.ReadFull(file, content)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it shrank meanwhile
	}
	return git.BlobHash(t.Commit, content[:size]), size, content[:size], err
}

// A reading is the content of a file, as it was read.
type reading struct {
	file    *File
	hash    string // differs from the file's if it was edited again
	size    int
	content []byte // nil if there is too much
}

// read calls f with the content of each file, in no fixed order. An edited
// file that can no longer be read counts as empty.
func (t Tree) read(ctx context.Context, files []*File, f func(reading) error) error {
	committed := map[string][]*File{} // by submodule
	for _, file := range files {
		if _, edited := t.edits[file.Path]; !edited {
			committed[file.submodule] = append(committed[file.submodule], file)
			continue
		}
		hash, size, content, err := t.readEdited(file.Path)
		if err != nil {
			hash, size, content = git.BlobHash(t.Commit, nil), 0, []byte{}
		}
		if err := f(reading{file, hash, size, content}); err != nil {
			return err
		}
	}
	for submodule, files := range committed {
		hashes := make([]string, len(files))
		for i, file := range files {
			hashes[i] = file.Hash
		}
		err := t.repoAt(submodule).Blobs(ctx, hashes, exclude.MaxSourceBytes, func(i, size int, content []byte) error {
			return f(reading{files[i], hashes[i], size, content})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// contents returns the text of files by path.
func (t Tree) contents(ctx context.Context, files []*File) (map[string][]byte, error) {
	contents := make(map[string][]byte, len(files))
	var elsewhere []*File
	for _, file := range files {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if content, ok := t.checkedOut(file); ok {
			contents[file.Path] = text.DecodeLines(content)
		} else {
			elsewhere = append(elsewhere, file)
		}
	}
	return contents, t.read(ctx, elsewhere, func(r reading) error {
		contents[r.file.Path] = text.DecodeLines(r.content)
		return nil
	})
}

// checkedOut returns a file's content if the worktree has just that, which is several times as fast as asking git.
func (t Tree) checkedOut(file *File) ([]byte, bool) {
	info, err := os.Lstat(filepath.Join(t.Repo.Dir, file.Path))
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(file.Size) {
		return nil, false
	}
	hash, _, content, err := t.readEdited(file.Path)
	return content, err == nil && hash == file.Hash
}

// withOwnEdits returns a copy whose edits may change without changing t's.
func (t Tree) withOwnEdits() Tree {
	t.edits = maps.Clone(t.edits)
	return t
}
