package index

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"

	"gate/domain/source"
	"gate/domain/source/languages"
)

// link links the files that changed, and those that asked about what changed.
func (b *builder) link(ctx context.Context, changed []string) error {
	after := b.newCatalog(b.next, b.parsed)
	stale, err := b.stale(after, changed)
	if err != nil {
		return err
	}
	tree := source.NewTree(after)
	reread, err := b.reread(ctx, tree, stale)
	if err != nil {
		return err
	}
	if len(reread) > 0 {
		after = b.newCatalog(b.next, b.parsed)
		if stale, err = b.stale(after, slices.Concat(changed, reread)); err != nil {
			return err
		}
		tree = source.NewTree(after)
	}
	return pipeline(ctx, b, sendEach(stale), func(p *packer, file *File) linking { return linkFile(p, tree, file) }, func(l linking) {
		b.storeLinks(l)
		b.work.Linked++
		b.report("resolving references", b.work.Linked, len(stale))
	})
}

func sendEach(files []*File) func(send func(*File) error) error {
	return func(send func(*File) error) error {
		for _, file := range files {
			if err := send(file); err != nil {
				return err
			}
		}
		return nil
	}
}

// reread extracts again the stale files that need another prelude than they were read with, and returns their paths.
func (b *builder) reread(ctx context.Context, tree *source.Tree, stale []*File) ([]string, error) {
	type answer struct {
		file     *File
		prelude  string
		outdated bool
	}
	ask := func(_ *packer, file *File) answer {
		a := answer{file: file}
		_ = guard(func() error { a.prelude, a.outdated = tree.Prelude(file.Path); return nil }) // linking meets it too, and reports it
		return a
	}
	stale = slices.DeleteFunc(slices.Clone(stale), func(f *File) bool { return languages.Named(f.Language).Prelude == nil })
	var outdated []*File
	b.preludes = map[string]string{}
	err := pipeline(ctx, b, sendEach(stale), ask, func(a answer) {
		if a.outdated {
			outdated, b.preludes[a.file.Path] = append(outdated, a.file), a.prelude
		}
	})
	if err != nil || len(outdated) == 0 {
		return nil, err
	}
	for _, file := range outdated {
		*file = File{Path: file.Path, Hash: file.Hash, Size: file.Size, submodule: file.submodule}
		delete(b.parsed, file.Path)
	}
	return slices.Collect(maps.Keys(b.preludes)), b.extract(ctx, outdated)
}

// stale lists the parsed files whose links are missing, or may no longer hold.
func (b *builder) stale(after *catalog, changed []string) (stale []*File, err error) {
	var affected map[source.Key]struct{}
	if b.base.Key != "" {
		err = guard(func() error {
			affected = source.Affected(b.newCatalog(b.base, nil), after, changed)
			return nil
		})
	}
	for i := range b.next.Files {
		if file := &b.next.Files[i]; file.Language != "" && (file.links == 0 || b.db.asked(file.links, affected)) {
			stale = append(stale, file)
		}
	}
	return stale, err
}

// asked reports whether links depend on any of the keys.
func (d *db) asked(links int64, keys map[source.Key]struct{}) (asked bool) {
	if len(keys) > 0 {
		d.row("SELECT reads FROM links WHERE id = ?", func(s *sqlite3.Stmt) {
			asked = slices.ContainsFunc(d.unpack(s.ColumnRawBlob(0)).reads(), func(key source.Key) bool {
				_, ok := keys[key]
				return ok
			})
		}, links)
	}
	return asked
}

// A linking is the links of a file, ready to be stored.
type linking struct {
	*source.Links
	file                         *File
	err                          error
	targets                      []string
	shapes, misses, reads, edges []byte
}

func linkFile(p *packer, tree *source.Tree, file *File) linking {
	l := linking{Links: &source.Links{}, file: file}
	if l.err = guard(func() error { l.Links = tree.Link(file.Path); return nil }); l.err != nil {
		return l
	}
	for i, r := range l.References {
		if i == 0 || r.To.Path != l.References[i-1].To.Path {
			l.targets = append(l.targets, r.To.Path)
		}
	}
	for _, r := range l.Relations {
		l.targets = append(l.targets, r.To.Path)
	}
	for _, i := range l.Imports {
		if i.Outcome == source.Resolved {
			l.targets = append(l.targets, i.Target)
		}
	}
	slices.Sort(l.targets)
	l.targets = slices.Compact(l.targets)
	l.shapes, l.misses, l.reads, l.edges = p.shapes(l.Shapes), p.misses(l.Misses), p.reads(l.Reads), p.edges(l.Links)
	return l
}

func (b *builder) storeLinks(l linking) {
	file := l.file
	file.links, file.targets, file.Imports = 0, l.targets, [3]int{}
	file.References, file.Misses, file.shapes = len(l.References), len(l.Misses), len(l.Shapes)
	for _, i := range l.Imports {
		file.Imports[i.Outcome]++
	}
	if l.err != nil {
		file.Problem = notLinked + l.err.Error()
		return
	}
	if strings.HasPrefix(file.Problem, notLinked) {
		file.Problem = ""
	}
	file.links = b.db.exec("INSERT INTO links (shapes, misses, reads, edges) VALUES (?, ?, ?, ?)", l.shapes, l.misses, l.reads, l.edges)
}

// A catalog is a revision as a [source.Catalog]. It loads facts as they are asked for.
type catalog struct {
	builder  *builder
	revision *Revision
	position map[string]int
	files    []atomic.Pointer[source.File]
	scopes   func() map[string][]string
	dirs     map[string]bool
}

func (b *builder) newCatalog(r *Revision, parsed map[string]*source.File) *catalog {
	c := &catalog{
		builder: b, revision: r, dirs: map[string]bool{".": true},
		position: make(map[string]int, len(r.Files)), files: make([]atomic.Pointer[source.File], len(r.Files)),
	}
	for i := range r.Files {
		path := r.Files[i].Path
		c.position[path] = i
		c.files[i].Store(parsed[path])
		for end := strings.LastIndexByte(path, '/'); end > 0 && !c.dirs[path[:end]]; end = strings.LastIndexByte(path[:end], '/') {
			c.dirs[path[:end]] = true
		}
	}
	c.scopes = sync.OnceValue(func() map[string][]string {
		scopes := map[string][]string{}
		for i := range r.Files {
			for _, scope := range r.Files[i].scopes {
				scopes[scope] = append(scopes[scope], r.Files[i].Path)
			}
		}
		return scopes
	})
	return c
}

func (c *catalog) File(path string) *source.File {
	i, ok := c.position[path]
	if !ok {
		return nil
	}
	if c.files[i].Load() == nil {
		var facts *source.Facts
		file := &c.revision.Files[i]
		if file.Language != "" {
			_ = c.builder.locked(func() { facts = c.builder.db.facts(file.Blob) }) // the error sticks, and ends the build
		}
		c.files[i].CompareAndSwap(nil, source.NewFile(file.Path, languages.Named(file.Language), facts))
	}
	return c.files[i].Load()
}

func (c *catalog) Paths(scope string) []string { return c.scopes()[scope] }

func (c *catalog) HasDir(dir string) bool { return c.dirs[dir] }
