// Package sourcetest links files held in memory, for the tests of languages.
package sourcetest

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gate/domain/source"
	"gate/domain/text"
)

// A Catalog is a [source.Catalog] in memory.
type Catalog struct {
	files  map[string]*source.File
	scopes map[string][]string
	dirs   map[string]bool
}

// Extract builds a catalog from the contents of files, by path.
func Extract(contents map[string][]byte, languages ...*source.Language) (*Catalog, error) {
	read := func(name, prelude string) (*source.File, error) {
		i := slices.IndexFunc(languages, func(l *source.Language) bool { return l.Claims(path.Base(name)) })
		if i < 0 {
			return source.NewFile(name, nil, nil), nil
		}
		facts, err := languages[i].Read(path.Base(name), prelude, text.DecodeLines(contents[name]))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return source.NewFile(name, languages[i], facts), nil
	}
	var files []*source.File
	for name := range contents {
		file, err := read(name, "")
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	tree := source.NewTree(newCatalog(files))
	for i, file := range files {
		if prelude, outdated := tree.Prelude(file.Path); outdated {
			var err error
			if files[i], err = read(file.Path, prelude); err != nil {
				return nil, err
			}
		}
	}
	return newCatalog(files), nil
}

func newCatalog(files []*source.File) *Catalog {
	c := &Catalog{files: map[string]*source.File{}, scopes: map[string][]string{}, dirs: map[string]bool{".": true}}
	slices.SortFunc(files, func(a, b *source.File) int { return strings.Compare(a.Path, b.Path) })
	for _, file := range files {
		c.files[file.Path] = file
		for _, scope := range file.AllScopes() {
			c.scopes[scope] = append(c.scopes[scope], file.Path)
		}
		for dir := path.Dir(file.Path); !c.dirs[dir]; dir = path.Dir(dir) {
			c.dirs[dir] = true
		}
	}
	return c
}

// File implements [source.Catalog].
func (c *Catalog) File(path string) *source.File { return c.files[path] }

// Paths implements [source.Catalog].
func (c *Catalog) Paths(scope string) []string { return c.scopes[scope] }

// HasDir implements [source.Catalog].
func (c *Catalog) HasDir(dir string) bool { return c.dirs[dir] }

// Link links every file.
func (c *Catalog) Link() map[string]*source.Links {
	tree, links := source.NewTree(c), map[string]*source.Links{}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		links[name] = tree.Link(name)
	}
	return links
}

// Edges describes the links of every file, one sorted line each:
//
//	a.py imports b.py
//	a.py imports? missing
//	a.py#f -> b.py#g
//	a.py#f ? close
//	a.py#B.run overrides b.py#A.run
//	a.go#T.M member-of b.go#T
func (c *Catalog) Edges() []string {
	var lines []string
	add := func(words ...string) { lines = append(lines, strings.Join(words, " ")) }
	for name, links := range c.Link() {
		id := func(decl source.DeclID) string {
			if decl == source.TopLevel {
				return name
			}
			return name + "#" + c.files[name].Decls[decl].Name
		}
		for _, i := range links.Imports {
			if verb, ok := importVerbs[i.Outcome]; ok {
				add(name, verb, i.Target)
			}
		}
		for _, r := range links.References {
			if id(r.From) != r.To.ID() { // recursion is a use, but no edge
				add(id(r.From), "->", r.To.ID())
			}
		}
		for _, r := range links.Relations {
			if verb, ok := relationVerbs[r.Kind]; ok {
				add(id(r.From), verb, r.To.ID())
			}
		}
		for _, m := range links.Misses {
			add(id(m.From), "?", m.Name)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

var (
	importVerbs   = map[source.Outcome]string{source.Resolved: "imports", source.Unresolved: "imports?"}
	relationVerbs = map[source.RelationKind]string{source.Overrides: "overrides", source.MemberOf: "member-of"}
)

// Run checks each testdata/*.txtar: its files must give exactly the lines of
// its "want" file, in the form of [Catalog.Edges]. They must give the same
// when saved with CRLF and a byte order mark, and when updated file by file.
func Run(t *testing.T, languages ...*source.Language) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no testdata/*.txtar")
	}
	for _, name := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			clean, windows := map[string][]byte{}, map[string][]byte{}
			for _, file := range archive.Files {
				if file.Name == "want" {
					want = strings.FieldsFunc(string(file.Data), func(r rune) bool { return r == '\n' })
					continue
				}
				clean[file.Name] = file.Data
				windows[file.Name] = []byte("\ufeff" + strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
			}
			for _, contents := range []map[string][]byte{clean, windows} {
				catalog, err := Extract(contents, languages...)
				if err != nil {
					t.Fatal(err)
				}
				compare(t, catalog.Edges(), want)
				checkUpdates(t, catalog)
				if t.Failed() {
					return
				}
			}
		})
	}
}

func compare(t *testing.T, got, want []string) {
	t.Helper()
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("missing:    %s", line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("unexpected: %s", line)
		}
	}
}

// checkUpdates removes each file and renames each declaration, and requires every
// file whose links change to have asked about it.
func checkUpdates(t *testing.T, whole *Catalog) {
	t.Helper()
	before := whole.Link()
	for changed, file := range whole.files {
		others := slices.DeleteFunc(slices.Collect(maps.Values(whole.files)), func(f *source.File) bool { return f == file })
		variants := []*Catalog{newCatalog(others)}
		for i := range file.Decls {
			facts := *file.Facts
			facts.Decls = slices.Clone(facts.Decls)
			facts.Decls[i].Name += "Renamed"
			variants = append(variants, newCatalog(append(slices.Clone(others), source.NewFile(changed, file.Language, &facts))))
		}
		for _, variant := range variants {
			affected := source.Affected(whole, variant, []string{changed})
			isAffected := func(key source.Key) bool { _, ok := affected[key]; return ok }
			for name, after := range variant.Link() {
				was := before[name]
				noticed := slices.ContainsFunc(was.Reads, isAffected) && slices.ContainsFunc(after.Reads, isAffected)
				if name != changed && !noticed && !reflect.DeepEqual(was, after) {
					t.Errorf("a change to %s alters the links of %s, which would not be linked again", changed, name)
				}
			}
		}
	}
}
