// Package index keeps what memory knows of a project, in a SQLite file that
// many processes share and that can always be built again.
//
// A [Tree] names content: a commit, and any edits on top. Its [Revision] is a
// manifest that gives each path a blob (the facts and full text of its content)
// and links (its edges). A new revision shares all but a few rows with the one
// that it is derived from, so branches, worktrees and edits cost only what differs.
package index

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// ErrNotIndexed means that the index has no such revision until it is built.
var ErrNotIndexed = errors.New("the tree is not indexed")

const (
	// idleTime is how long what was loaded outlasts the last read.
	idleTime = 10 * time.Second
	// openRevisions is enough for a worktree and its HEAD, twice.
	openRevisions = 4
)

// An Index is one process's access to the index of a project. It is safe for concurrent use.
type Index struct {
	dir       string
	idle      *time.Timer
	condemned sync.Map // the paths of damaged generations
	stamps    sync.Map // the path of an edited file → stamp

	mu     sync.Mutex // held for the whole of a read, so that snapshots need no locks
	reader *reader
}

// Open returns the index in a folder, which it does not touch yet.
func Open(dir string) *Index {
	ix := &Index{dir: dir}
	ix.idle = time.AfterFunc(idleTime, ix.rest)
	return ix
}

// Close frees what was loaded. The index can still be used.
func (ix *Index) Close() {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.idle.Stop()
	ix.release()
}

func (ix *Index) release() {
	if ix.reader != nil {
		_ = ix.reader.db.close() // it wrote nothing
		ix.reader = nil
	}
}

func (ix *Index) rest() {
	ix.Close()
	ix.stamps.Clear()
	runtime.GC() // pools let go of what they hold at the second collection
	debug.FreeOSMemory()
}

// Read calls f with the revision of t, or fails with ErrNotIndexed. It also
// does if the index turns out to be damaged, when f's results must be dropped.
// Reads take turns, so f must not start another.
func (ix *Index) Read(ctx context.Context, t Tree, f func(*Snapshot) error) error {
	return ix.read(func(r *reader) error {
		key := t.Key()
		if !r.db.hasRevision(key) {
			return ErrNotIndexed
		}
		return r.visit(ctx, t, key, f)
	})
}

// Nearest calls f with the revision of t, or else with the one that a build would start from.
func (ix *Index) Nearest(t Tree, f func(*Revision)) error {
	return ix.read(func(r *reader) error {
		key := r.db.nearest(t)
		if key == "" {
			return ErrNotIndexed
		}
		f(r.snapshot(key).Revision)
		return nil
	})
}

// Knows reports whether the index has reached a commit, with or without edits.
func (ix *Index) Knows(commit string) (known bool) {
	_ = ix.read(func(r *reader) error { // an index that cannot be read knows nothing
		known = r.db.each("SELECT 1 FROM revisions WHERE head = ? LIMIT 1", func(*sqlite3.Stmt) {}, commit)
		return nil
	})
	return known
}

// read runs f in one transaction on the generation in use.
func (ix *Index) read(f func(*reader) error) (err error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	path := ix.generation()
	if ix.reader != nil && ix.reader.db.path != path {
		ix.release()
	}
	if path == "" {
		return ErrNotIndexed
	}
	if ix.reader == nil {
		ix.reader = newReader(openDB(path, 0))
	}
	d := ix.reader.db
	d.script("BEGIN")
	defer func() { // also after a panic
		d.script("COMMIT")
		ix.idle.Reset(idleTime)
		if d.err == nil {
			return
		}
		ix.release()
		if err = ix.explain(d.err); damaged(d.err) {
			ix.condemn(path)
			err = ErrNotIndexed
		}
	}()
	return f(ix.reader)
}
