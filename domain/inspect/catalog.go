package inspect

import (
	"path"
	"slices"

	"gate/domain/source"
	"gate/domain/source/languages"
	"gate/domain/text"
)

// A catalog is one version of the repository, for memory's linker. A runner has no index, and few files matter here,
// so it parses a file only when that is asked for. Until then the file is in the scopes that its path gives it.
type catalog struct {
	text   func(path string) string
	files  map[string]*source.File // nil until it is parsed
	dirs   map[string]bool
	scopes map[string][]string
	// shared has the parsed files that are the same in both versions.
	shared  map[string]*source.File
	changed map[string]File
}

// catalog returns the old or the new version, in which the given files and every manifest are known in full.
func (r *reader) catalog(old bool, known []string) *catalog {
	c := &catalog{
		text: r.text, files: map[string]*source.File{}, dirs: map[string]bool{".": true},
		scopes: map[string][]string{}, shared: r.parsed, changed: r.changed,
	}
	paths := r.Paths()
	if old {
		c.text, paths = r.oldText, r.oldPaths()
	}
	for _, file := range paths {
		c.files[file] = nil
		for dir := path.Dir(file); !c.dirs[dir]; dir = path.Dir(dir) {
			c.dirs[dir] = true
		}
	}
	for _, file := range paths {
		if !related(file, known[0]) {
			continue
		}
		placed := source.NewFile(file, languages.For(file), &source.Facts{})
		if slices.Contains(known, file) || manifests().MatchString(file) {
			placed = c.File(file)
		}
		for _, scope := range placed.AllScopes() {
			c.scopes[scope] = append(c.scopes[scope], file)
		}
	}
	return c
}

// manifests matches the files whose scopes depend on what they say.
var manifests = text.Pattern(`(^|/)(go\.(mod|work)|package\.json|composer\.json|Cargo\.toml|[^/]*\.csproj)$`)

func (r *reader) oldText(file string) string {
	if f, changed := r.changed[file]; changed {
		return f.Old
	}
	return r.text(file)
}

func (r *reader) oldPaths() []string {
	paths := slices.DeleteFunc(slices.Clone(r.Paths()), func(file string) bool { return r.changed[file].Added })
	for _, f := range r.Files {
		if f.Deleted {
			paths = append(paths, f.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (c *catalog) File(name string) *source.File {
	file, exists := c.files[name]
	if !exists || file != nil {
		return file
	}
	_, changed := c.changed[name]
	if file = c.shared[name]; file == nil {
		file = parse(name, c.text)
	}
	if c.files[name] = file; !changed {
		c.shared[name] = file
	}
	return file
}

func (c *catalog) Paths(scope string) []string { return c.scopes[scope] }

func (c *catalog) HasDir(dir string) bool { return c.dirs[dir] }

// parse returns a file as memory would have it. One that cannot be parsed has no language.
func parse(file string, text func(path string) string) *source.File {
	if language := languages.For(file); language != nil {
		if facts, err := language.Extract(path.Base(file), []byte(text(file))); err == nil {
			return source.NewFile(file, language, facts)
		}
	}
	return source.NewFile(file, nil, nil)
}
