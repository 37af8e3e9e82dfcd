package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

// maxUsers bounds the files of one language that are linked to find who used what is gone.
const maxUsers = 200

// A removal is what the files of one language no longer have.
type removal struct {
	symbols map[source.Target]bool
	files   []string // that are deleted
	words   []string // one of which a file needs, to use any of those
	// from has the files that had them, and the changed files of their language.
	from []string
}

// brokenUses finds the lines that meant a symbol or a file which is gone, and that now mean nothing.
func (r *reader) brokenUses() (found []finding) {
	for _, gone := range r.removals() {
		users := r.usersOf(gone)
		if len(users) == 0 {
			continue
		}
		known := slices.Concat(gone.from, users)
		after := r.catalog(false, known)
		was, is := source.NewTree(r.catalog(true, known)), source.NewTree(after)
		for _, file := range users {
			if after.File(file).Language != nil {
				u := user{reader: r, file: after.File(file), gone: gone, was: was.Link(file), is: is.Link(file)}
				found = append(found, u.broken()...)
			}
		}
	}
	return found
}

// versions returns what memory would know of a changed file, before and after.
func (r *reader) versions(file string) (before, after *source.File) {
	if _, known := r.compared[file]; !known {
		r.compared[file] = [2]*source.File{parse(file, r.oldText), parse(file, r.text)}
	}
	return r.compared[file][0], r.compared[file][1]
}

func (r *reader) removals() (removals []*removal) {
	for _, o := range r.old {
		if languageOf(o.path) == "" {
			continue
		}
		i := slices.IndexFunc(removals, func(gone *removal) bool { return related(gone.from[0], o.path) })
		if i < 0 {
			i, removals = len(removals), append(removals, &removal{symbols: map[source.Target]bool{}})
		}
		removals[i].from = append(removals[i].from, o.path)
		if !r.changed[o.path].Added {
			r.noteRemoved(removals[i], o.path)
		}
	}
	return slices.DeleteFunc(removals, func(gone *removal) bool { return len(gone.words) == 0 })
}

func (r *reader) noteRemoved(gone *removal, file string) {
	before, after := r.versions(file)
	if r.changed[file].Deleted {
		gone.files, gone.words = append(gone.files, file), append(gone.words, moduleName(file))
	} else if after.Language == nil || after.Broken || r.text(file) == "" {
		return // what it has now is not known
	}
	stays, bases := map[string]bool{}, map[string]bool{}
	for _, d := range after.Decls {
		stays[d.Name], bases[d.Name] = true, d.Bases != 0
	}
	for _, d := range before.Decls {
		_, name := source.SplitName(d.Name)
		// What overrides, or constructs, leaves something in its place. So may any member of a derived class.
		replaced := d.Flags.Has(source.Implicit) || bases[d.Owner()] && d.Kind != source.Method ||
			strings.HasSuffix("."+d.Owner(), "."+name) || constructor().MatchString(name)
		if !stays[d.Name] && !d.Flags.Has(source.Hidden) && d.Kind != source.Module && !replaced {
			gone.symbols[source.Target{Path: file, Name: d.Name}] = true
			gone.words = append(gone.words, name)
		}
	}
}

var constructor = text.Pattern(`^(__\w+|constructor|initialize|init|main|default|_)$`)

// moduleName returns the word by which a file is imported.
func moduleName(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	if name == "index" || name == "__init__" || name == "mod" {
		return path.Base(path.Dir(file))
	}
	return name
}

// usersOf returns the files that name something that is gone. Those that also name its file or its class come first.
func (r *reader) usersOf(gone *removal) []string {
	words, hints := setOf(gone.words), map[string]bool{}
	for target := range gone.symbols {
		owner, _ := source.SplitName(target.Name)
		hints[moduleName(target.Path)], hints[owner] = true, true
	}
	var likely, others []string
	for file, content := range r.files(func(file string) bool { return related(file, gone.from[0]) }) {
		switch {
		case r.changed[file].Added || !hasWord(content, words) || !isOwn(file, content):
		case hasWord(content, hints) || slices.Contains(gone.from, file):
			likely = append(likely, file)
		default:
			others = append(others, file)
		}
	}
	all := slices.Concat(likely, others)
	r.crowded = r.crowded || len(likely) > maxUsers
	return all[:min(len(all), maxUsers)]
}

// A user is a file that may use what is gone, with its links before and after.
type user struct {
	*reader
	file    *source.File
	gone    *removal
	was, is *source.Links
}

func (u user) broken() (found []finding) {
	moved := keptLines(u.oldText(u.file.Path), u.text(u.file.Path))
	report := func(line int32, what string) {
		if slices.ContainsFunc(found, func(f finding) bool { return f.name == what }) {
			return
		}
		found = append(found, finding{
			path: u.file.Path, line: int(line), name: what,
			message: fmt.Sprintf("%s is gone, and %s still uses it.", what, u.file.Path),
		})
	}
	for _, i := range u.was.Imports {
		line := moved[i.Line]
		resolves := func(now source.ImportLink) bool {
			return now.Line == line && now.Outcome == source.Resolved && moduleName(now.Target) == moduleName(i.Target)
		}
		if line > 0 && i.Outcome == source.Resolved && slices.Contains(u.gone.files, i.Target) &&
			!slices.ContainsFunc(u.is.Imports, resolves) && strings.Contains(u.text(u.file.Path), moduleName(i.Target)) {
			report(line, i.Target)
		}
	}
	if len(found) > 0 {
		return found[:1]
	}
	now := referencesOf(u.is)
	for _, ref := range referencesOf(u.was) {
		if line := moved[ref.Line]; line > 0 && u.gone.symbols[ref.To] && u.dangles(ref.To, line, now) {
			report(line, ref.To.ID())
		}
	}
	// An import of a name is no reference, and fails all the same.
	for _, link := range u.is.Imports {
		for _, name := range importedAt(u.file, link.Line) {
			if target := (source.Target{Path: link.Target, Name: name}); u.gone.symbols[target] && !u.mayPassOn(target) {
				report(link.Line, target.ID())
			}
		}
	}
	return found
}

// importedAt returns the names that a file takes from the module that it imports on a line.
func importedAt(file *source.File, line int32) (names []string) {
	for _, imported := range file.Imports {
		if imported.Line != line {
			continue
		}
		names = append(names, imported.Name)
		for _, e := range file.Exprs {
			isModule := e.Op == source.OpSelect && file.Exprs[e.X].Op >= source.FirstLanguageOp
			if isModule && file.Exprs[e.X].Name == imported.Path {
				names = append(names, e.Name)
			}
		}
	}
	return names
}

var wildcard = text.Pattern(`import \*|export \*|::\*|\.\.\.require|__getattr__`)

// mayPassOn reports whether a file may still offer a name that it no longer declares.
func (r *reader) mayPassOn(target source.Target) bool {
	f := r.changed[target.Path]
	return gainsLineWith(f, target.Name) || wildcard().MatchString(f.New)
}

// dangles reports whether a line that meant a removed symbol has found no other meaning.
func (u user) dangles(target source.Target, line int32, now []source.Reference) bool {
	owner, name := source.SplitName(target.Name)
	if slices.ContainsFunc(now, func(ref source.Reference) bool {
		_, other := source.SplitName(ref.To.Name)
		return ref.Line == line && other == name
	}) {
		return false
	}
	// A new line that names it may be an import of it from a library, or a definition that no parser sees.
	for _, file := range []string{u.file.Path, target.Path} {
		if f, changed := u.changed[file]; changed && gainsLineWith(f, name) {
			return false
		}
	}
	missed := slices.ContainsFunc(u.is.Misses, func(m source.Miss) bool { return m.Line == line && m.Name == name })
	_, declarer := u.versions(target.Path)
	inherits := slices.ContainsFunc(declarer.Decls, func(d source.Decl) bool { return d.Name == owner && d.Bases != 0 })
	_, edited := u.changed[u.file.Path]
	switch {
	case owner != "": // an edit may have given its receiver another type
		return !inherits && (!edited || u.file.Path == target.Path)
	case missed:
		return true
	}
	// The linker knows no meaning outside the repository that is reached through it, as a built-in function is not.
	return u.file.Path != target.Path && path.Ext(target.Path) != ".go" && !u.importsChanged()
}

func (u user) importsChanged() bool {
	if _, edited := u.changed[u.file.Path]; !edited {
		return false
	}
	before, after := u.versions(u.file.Path)
	return !slices.EqualFunc(before.Imports, after.Imports, func(a, b source.Import) bool { return a.Path == b.Path })
}

// referencesOf lists each line of each reference, in order of line.
func referencesOf(links *source.Links) []source.Reference {
	all := slices.Clone(links.References)
	for _, repeat := range links.Repeats {
		again := links.References[repeat.Reference]
		again.Line = repeat.Line
		all = append(all, again)
	}
	slices.SortStableFunc(all, func(a, b source.Reference) int { return cmp.Compare(a.Line, b.Line) })
	return all
}

// keptLines gives, for each old line that is still there, its new number. Equal lines keep their order.
func keptLines(before, after string) map[int32]int32 {
	places, kept := map[string][]int32{}, map[int32]int32{}
	for i, line := range strings.Split(after, "\n") {
		line = strings.TrimSpace(line)
		places[line] = append(places[line], int32(i+1))
	}
	for i, line := range strings.Split(before, "\n") {
		if line = strings.TrimSpace(line); len(places[line]) > 0 {
			kept[int32(i+1)], places[line] = places[line][0], places[line][1:]
		}
	}
	return kept
}

func gainsLineWith(f File, name string) bool {
	kept := setOf(slices.Collect(maps.Values(keptLines(f.Old, f.New))))
	for i, line := range strings.Split(f.New, "\n") {
		if !kept[int32(i+1)] && !text.IsComment(line) && len(text.WordIndexes(line, name)) > 0 {
			return true
		}
	}
	return false
}
