package index

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gate/domain/source"
	"gate/store/proc"
)

// A Progress function hears how far a build has come. Total is zero when it is not known.
type Progress func(phase string, done, total int)

// Work says what a build did.
type Work struct {
	// Tree is what was indexed. It is newer than the tree that was asked for
	// if files were edited meanwhile.
	Tree Tree
	// Rebuilt is set when nothing could be reused, and NewCommit when the index had not seen the commit.
	Rebuilt, NewCommit    bool
	Files, Parsed, Linked int
}

// Build makes sure that the index has a revision of t, deriving it from the
// nearest one. With force, or after damage, it starts from nothing. One process
// builds at a time; the others wait here, and go on reading meanwhile.
func (ix *Index) Build(ctx context.Context, t Tree, force bool, report Progress) (Work, error) {
	lock, err := ix.lock(ctx, report)
	if err != nil {
		return Work{}, ix.explain(err)
	}
	defer lock.Release()
	defer ix.idle.Reset(idleTime)
	ix.sweep()
	if path := ix.generation(); path != "" && !force {
		d := openDB(path, 0)
		work := derive(ctx, d, t, report)
		if err := d.close(); !damaged(err) {
			return work, ix.explain(err)
		}
		ix.condemn(path)
	}
	draft := ix.openDraft()
	work := derive(ctx, draft, t, report)
	work.Rebuilt = true
	return work, ix.explain(ix.publish(draft))
}

func (ix *Index) lockPath() string { return filepath.Join(ix.dir, lockName) }

// Building reports whether any process is building.
func (ix *Index) Building() bool { return proc.Held(ix.lockPath()) }

func (ix *Index) lock(ctx context.Context, report Progress) (*proc.Lock, error) {
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		lock, err := proc.TryLock(ix.lockPath())
		if !errors.Is(err, proc.ErrLocked) {
			return lock, err
		}
		report("waiting for another build", 0, 0)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// A builder derives one revision from another.
type builder struct {
	tree       Tree
	base, next *Revision
	report     Progress

	mu sync.Mutex // guards what follows, once workers run
	db *db
	// parsed holds the files of next whose facts are at hand.
	parsed map[string]*source.File
	work   Work
	// preludes holds those of the files that are read again, by path.
	preludes map[string]string
}

// derive adds a revision of t in one transaction. Any error is left in d.
func derive(ctx context.Context, d *db, t Tree, report Progress) Work {
	d.script("BEGIN IMMEDIATE")
	base := d.revision(d.nearest(t))
	if d.err != nil || base.Key == t.Key() && !slices.ContainsFunc(base.Files, func(f File) bool { return f.isPostponed() }) {
		return Work{Tree: t}
	}
	next, err := t.list(ctx)
	if d.fail(err); d.err != nil {
		return Work{}
	}
	t = t.withOwnEdits()
	b := &builder{tree: t, base: base, next: next, report: report, db: d, parsed: map[string]*source.File{}}
	b.work = Work{Tree: t, NewCommit: b.base.Commit != t.Commit, Files: len(next.Files)}
	fresh, changed := b.compare()
	if d.err == nil {
		d.fail(b.extract(ctx, fresh))
	}
	if d.err == nil {
		d.fail(b.link(ctx, changed))
	}
	d.addHistory(ctx, t, b.base.Commit)
	d.addRevision(t, next)
	d.collect()
	d.script("COMMIT")
	return b.work
}

// compare takes over what the base knows of unchanged files. It returns the
// files of the next revision that must be read, and all the paths that differ.
func (b *builder) compare() (fresh []*File, changed []string) {
	old := b.base.Files
	for i := range b.next.Files {
		file := &b.next.Files[i]
		for ; len(old) > 0 && old[0].Path < file.Path; old = old[1:] {
			changed = append(changed, old[0].Path)
		}
		if len(old) > 0 && old[0].Path == file.Path {
			was := old[0]
			if old = old[1:]; was.Hash == file.Hash && !was.isPostponed() {
				was.submodule = file.submodule
				*file = was
				continue
			}
		}
		if changed = append(changed, file.Path); file.Skip == "" {
			fresh = append(fresh, file)
		}
	}
	for _, file := range old {
		changed = append(changed, file.Path)
	}
	return fresh, changed
}

// pipeline runs work on every core for each item that produce sends. Each
// result goes to store, with the builder locked.
func pipeline[In, Out any](ctx context.Context, b *builder, produce func(send func(In) error) error, work func(*packer, In) Out, store func(Out)) error {
	group, ctx := errgroup.WithContext(ctx)
	workers := runtime.GOMAXPROCS(0)
	items := make(chan In, 8*workers)
	group.Go(func() error {
		defer close(items)
		return produce(func(item In) error {
			select {
			case items <- item:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	for range workers {
		group.Go(func() error {
			p := newPacker()
			for item := range items {
				result := work(p, item)
				if err := cmp.Or(b.locked(func() { store(result) }), context.Cause(ctx)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// locked runs f with the builder locked, and returns the database's error.
func (b *builder) locked(f func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.db.fail(guard(func() error { f(); return nil })) // SQLite panics when it runs out of memory
	return b.db.err
}
