package source

import (
	"slices"
	"sync"
)

// A Catalog holds the files of one revision. Paths are relative to the
// repository's root, with forward slashes. Its methods may run concurrently.
type Catalog interface {
	// File returns nil for a path that the revision lacks.
	File(path string) *File
	// Paths lists, in order, the files whose AllScopes include scope.
	Paths(scope string) []string
	// HasDir reports whether any file lies below dir.
	HasDir(dir string) bool
}

// A File is a file of a revision.
type File struct {
	*Facts
	Path     string
	Language *Language // nil, with empty facts, for a file that no language claims
	scopes   []string
}

// NewFile places facts at a path. Language and facts are nil for plain files.
func NewFile(path string, language *Language, facts *Facts) *File {
	if language == nil || facts == nil {
		return &File{Facts: &Facts{}, Path: path}
	}
	return &File{Facts: facts, Path: path, Language: language, scopes: language.Scopes(path, facts)}
}

// Home returns the scope of the declarations that name none.
func (f *File) Home() string {
	if len(f.scopes) == 0 {
		return ""
	}
	return f.scopes[0]
}

// ScopeOf returns the scope in which d is found.
func (f *File) ScopeOf(d *Decl) string {
	if d.Scope != "" {
		return d.Scope
	}
	return f.Home()
}

// AllScopes lists the scopes that the file belongs to or declares into.
func (f *File) AllScopes() []string {
	all := slices.Clone(f.scopes)
	for i := range f.Decls {
		if scope := f.Decls[i].Scope; scope != "" {
			all = append(all, scope)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// A Symbol is a declaration together with its file.
type Symbol struct {
	*Decl
	File *File
}

// Scope returns the scope that holds the symbol.
func (s Symbol) Scope() string { return s.File.ScopeOf(s.Decl) }

// A Tree links the files of one revision, loading scopes as they are asked
// for. It is safe for concurrent use.
type Tree struct {
	catalog Catalog
	scopes  sync.Map  // scope name → func() *scope
	memos   sync.Map  // memoKey → remembered
	spare   sync.Pool // *Links whose slices can be filled again
}

// NewTree returns a tree over the catalog, which must return the same *File
// for a path each time.
func NewTree(catalog Catalog) *Tree {
	return &Tree{catalog: catalog}
}

type scope struct {
	files   []*File
	byName  map[string][]Symbol
	byOwner func() map[string][]Symbol
}

func (t *Tree) scope(name string) *scope {
	load, ok := t.scopes.Load(name)
	if !ok {
		load, _ = t.scopes.LoadOrStore(name, sync.OnceValue(func() *scope { return t.loadScope(name) }))
	}
	return load.(func() *scope)()
}

func (t *Tree) loadScope(name string) *scope {
	s := &scope{}
	for _, path := range t.catalog.Paths(name) {
		s.files = append(s.files, t.catalog.File(path))
	}
	group := func(key func(*Decl) string) map[string][]Symbol {
		groups := make(map[string][]Symbol)
		for _, file := range s.files {
			for i := range file.Decls {
				if d := &file.Decls[i]; file.ScopeOf(d) == name {
					groups[key(d)] = append(groups[key(d)], Symbol{d, file})
				}
			}
		}
		return groups
	}
	s.byName = group(func(d *Decl) string { return d.Name })
	s.byOwner = sync.OnceValue(func() map[string][]Symbol { return group((*Decl).Owner) })
	return s
}
