package source

import (
	"cmp"
	"slices"
	"strings"
)

// A Linker resolves one file: it answers questions about the tree, and
// collects the resulting edges.
//
// Of another file, a language may read the path, package, settings and
// imports, and the declarations that Lookup and Members returned, with their
// expressions. It must not scan that file's Decls or Uses, or depend on its
// line numbers: changes to those do not make this file link again.
type Linker struct {
	Self *File

	tree  *Tree
	links Links
}

// Link resolves the file at path.
func (t *Tree) Link(path string) *Links {
	spare, _ := t.spare.Get().(*Links)
	if spare == nil {
		spare = &Links{}
	}
	l := &Linker{Self: t.catalog.File(path), tree: t, links: Links{References: spare.References[:0], Reads: spare.Reads[:0]}}
	if l.Self.Language != nil {
		l.prelude() // the links hold no longer than its answers
		l.Self.Language.Link(l)
	}
	links := l.links
	spare.References, spare.Reads = links.References, links.Reads
	links.References, links.Repeats = splitRepeats(links.References)
	links.Reads = distinct(links.Reads)
	slices.SortFunc(links.Misses, func(a, b Miss) int {
		return cmp.Or(int(a.Line-b.Line), int(a.From-b.From), strings.Compare(a.Name, b.Name))
	})
	links.Misses = slices.Compact(links.Misses)
	t.spare.Put(spare)
	return &links
}

// splitRepeats returns the first reference from each declaration to each symbol, and the lines of the others.
func splitRepeats(references []Reference) (first []Reference, repeats []Repeat) {
	slices.SortFunc(references, func(a, b Reference) int {
		if a.To.Path != b.To.Path {
			return strings.Compare(a.To.Path, b.To.Path)
		} else if a.From != b.From {
			return int(a.From - b.From)
		}
		return cmp.Or(strings.Compare(a.To.Name, b.To.Name), int(a.Line-b.Line))
	})
	first = references[:0]
	for _, r := range slices.Compact(references) {
		if last := len(first) - 1; last >= 0 && first[last].From == r.From && first[last].To == r.To {
			repeats = append(repeats, Repeat{Reference: int32(last), Line: r.Line})
		} else {
			first = append(first, r)
		}
	}
	return exact(first), repeats
}

// distinct returns each key once, in order.
func distinct(keys []Key) []Key {
	keys = thin(keys)
	slices.Sort(keys)
	return exact(slices.Compact(keys))
}

const recentKeys = 2048

// thin drops the keys that a small cache has just seen. Most come many times, and that is far cheaper than sorting them.
func thin(keys []Key) []Key {
	recent := [recentKeys]Key{0: 1} // no slot starts with a key that belongs there
	return slices.DeleteFunc(keys, func(key Key) bool {
		known := recent[key%recentKeys] == key
		recent[key%recentKeys] = key
		return known
	})
}

func (l *Linker) read(key Key) { l.links.Reads = append(l.links.Reads, key) }

// File returns the file at path, or nil.
func (l *Linker) File(path string) *File {
	l.read(keyOf(askedFile, path, ""))
	return l.tree.catalog.File(path)
}

// HasDir reports whether any file lies below dir.
func (l *Linker) HasDir(dir string) bool {
	l.read(keyOf(askedDir, dir, ""))
	return l.tree.catalog.HasDir(dir)
}

// Files lists the files of a scope, by path. The slice is shared.
func (l *Linker) Files(scope string) []*File {
	l.read(keyOf(askedFiles, scope, ""))
	return l.tree.scope(scope).files
}

// Lookup returns the declarations with a qualified name in a scope, by path
// and then in source order. The slice is shared.
func (l *Linker) Lookup(scope, name string) []Symbol {
	l.read(keyOf(askedName, scope, name))
	return slices.Clip(l.tree.scope(scope).byName[name])
}

// Members returns the declarations directly inside owner, or the top-level
// ones for "". The slice is shared.
func (l *Linker) Members(scope, owner string) []Symbol {
	l.read(keyOf(askedMembers, scope, owner))
	return slices.Clip(l.tree.scope(scope).byOwner()[owner])
}

// Imported records an import of a file, or of a directory written as "dir/".
func (l *Linker) Imported(target string, line int32) {
	l.links.Imports = append(l.links.Imports, ImportLink{Target: target, Outcome: Resolved, Line: line})
}

// ImportedExternal records an import of something outside the repository.
func (l *Linker) ImportedExternal(module string, line int32) {
	l.links.Imports = append(l.links.Imports, ImportLink{Target: module, Outcome: External, Line: line})
}

// ImportUnresolved records an import that seems to mean the repository, but
// whose target could not be established.
func (l *Linker) ImportUnresolved(module string, line int32) {
	l.links.Imports = append(l.links.Imports, ImportLink{Target: module, Outcome: Unresolved, Line: line})
}

// Refer records that a use means a symbol.
func (l *Linker) Refer(use Use, to Symbol) {
	if !to.Flags.Has(Hidden) {
		l.links.References = append(l.links.References, Reference{From: use.From, To: to.Target(), Line: use.Line})
	}
}

// Miss records a use of name whose meaning could not be established. A use
// that is known to mean something outside the repository is no miss.
func (l *Linker) Miss(use Use, name string) {
	l.links.Misses = append(l.links.Misses, Miss{From: use.From, Name: name, Line: use.Line})
}

// Relate records how a declaration of this file stands to another symbol.
func (l *Linker) Relate(from DeclID, kind RelationKind, to Symbol) {
	if !to.Flags.Has(Hidden) {
		l.links.Relations = append(l.links.Relations, Relation{From: from, Kind: kind, To: to.Target()})
	}
}

// Shape records the method set of a structurally typed declaration.
func (l *Linker) Shape(shape Shape) {
	l.links.Shapes = append(l.links.Shapes, shape)
}

// A Memo shares a computation among the files of a tree.
type Memo[K comparable, V any] struct{ _ byte } // not empty, so that each has its own address

type memoKey struct{ memo, key any }

type remembered struct {
	value any
	reads []Key
}

// Get returns what compute gives for key, and counts its questions as l's own.
// The result must depend on the key and the tree alone: not on l.Self, and not
// on a depth limit or cycle guard that was entered before the call.
func (m *Memo[K, V]) Get(l *Linker, key K, compute func() V) V {
	if found, ok := l.tree.memos.Load(memoKey{m, key}); ok {
		r := found.(*remembered)
		l.links.Reads = append(l.links.Reads, r.reads...)
		return r.value.(V)
	}
	start := len(l.links.Reads)
	value := compute()
	reads := slices.Clone(thin(l.links.Reads[start:]))
	if len(reads) > recentKeys { // repeats would pile up, from one memo to the next
		reads = distinct(reads)
	}
	l.links.Reads = append(l.links.Reads[:start], reads...)
	l.tree.memos.Store(memoKey{m, key}, &remembered{value, reads})
	return value
}
