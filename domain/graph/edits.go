package graph

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"gate/domain/source"
	"gate/domain/text"
)

// A Baseline is what some files were before they changed. It outlives its graph.
type Baseline struct {
	paths    []string
	versions map[string]*version
	uses     []Use
	passedOn map[string][]Use // by the file through which they may lead
}

// Baseline records the files that are about to change. One whose content is not given will count as changed throughout.
func (g *Graph) Baseline(paths []string, contents map[string][]byte) Baseline {
	b := Baseline{paths: paths, versions: map[string]*version{}, uses: g.UsesInto(paths), passedOn: map[string][]Use{}}
	for _, path := range paths {
		b.versions[path] = g.version(path, contents[path])
		b.passedOn[path] = g.passedOn(path, b.versions[path])
	}
	return b
}

// ImpactSince is the impact of the symbols whose lines differ from a baseline,
// given what its files hold now. A change to code outside any symbol is one to its whole file.
func (g *Graph) ImpactSince(b Baseline, contents map[string][]byte, limit int) Impact {
	s := g.newSpread()
	for _, path := range b.paths {
		was, is := b.versions[path], g.version(path, contents[path])
		compared := was != nil && is != nil
		if !compared || !slices.Equal(was.imports, is.imports) || !slices.Equal(was.rest, is.rest) {
			s.losePassedOn(path, b)
		}
		file, ok := g.Node(path)
		switch {
		case !ok:
		case compared && !slices.Equal(was.effects, is.effects):
			s.loading[file] = true
			s.change(file)
		case !compared || !s.changeSymbols(file, was, is):
			s.change(file)
		}
	}
	s.lose(b.uses)
	return s.impact(limit)
}

// A version is the text of a parsed file, by what it belongs to. Blank lines are left out.
type version struct {
	path    string
	symbols map[string]symbolVersion
	imports []string // those that bind names, one statement each
	effects []string // those that are written so as to bind none
	rest    []string // the code that is none of these
}

type symbolVersion struct {
	lines   []string // without those of its members
	targets []string // what it refers to, which an import can change
	parts   []string // the members that make a type what it is
	ordinal ordinal
}

// An ordinal is what decides the value of a constant that does not state one.
type ordinal struct {
	position int
	after    string // the nearest line before it that does
}

func (g *Graph) version(path string, content []byte) *version {
	file, ok := g.position[path]
	if !ok || content == nil || !g.files[file].Parsed || g.files[file].Broken || IsSettings(path) {
		return nil
	}
	lines := strings.Split(string(content), "\n")
	for i := range lines {
		lines[i] = strings.TrimRightFunc(lines[i], unicode.IsSpace)
	}
	declarations, innermost := g.Declarations(fileNode(file)), make([]string, len(lines))
	for _, d := range declarations {
		for i := max(d.Start-1, 0); i < min(d.End, len(lines)); i++ {
			innermost[i] = d.Name
		}
	}
	v := &version{path: path, symbols: map[string]symbolVersion{}}
	for _, d := range declarations {
		symbol, members := v.symbols[d.Name], d.Name+"."
		for i := max(d.Start-1, 0); i < min(d.End, len(lines)); i++ {
			if lines[i] != "" && (i == d.Line-1 || !strings.HasPrefix(innermost[i], members)) {
				symbol.lines = append(symbol.lines, lines[i])
			}
		}
		v.symbols[d.Name] = symbol
	}
	for _, r := range g.source.Edges(int(file)).References {
		if from := g.nodeOf(file, r.From); from.isSymbol() {
			symbol := v.symbols[g.decl(from).Name]
			symbol.targets = append(symbol.targets, r.To.ID())
			v.symbols[g.decl(from).Name] = symbol
		}
	}
	for _, n := range g.symbols(file) {
		if holder := g.holder(n); holder.isSymbol() && g.isPart(n) {
			symbol := v.symbols[g.decl(holder).Name]
			symbol.parts = append(symbol.parts, g.decl(n).Name)
			v.symbols[g.decl(holder).Name] = symbol
		}
	}
	v.number(g, declarations, lines)
	v.sortOut(lines, innermost)
	return v
}

// isPart reports whether a symbol is a field, a member of an enum or one of an interface.
func (g *Graph) isPart(n Node) bool {
	holder := g.holder(n)
	return g.decl(n).Kind == source.Field || g.isEnumerator(n) || holder.isSymbol() && g.decl(holder).Kind == source.Interface
}

func (g *Graph) isEnumerator(n Node) bool {
	holder, kind := g.holder(n), g.decl(n).Kind
	return holder.isSymbol() && g.decl(holder).Kind == source.Enum && (kind == source.Constant || kind == source.Field)
}

var counter = text.Pattern(`\biota\b|\bauto\(\)`)

// number gives an ordinal to each constant whose value follows from its place in a list.
func (v *version) number(g *Graph, declarations []Declaration, lines []string) {
	type list struct {
		ordinal
		end int // the last line so far
	}
	closes := func(line string) bool {
		return strings.ContainsAny(line, "(){}") && !text.IsComment(line) && !strings.HasPrefix(line, "#")
	}
	lists := map[string]list{}
	for _, d := range declarations {
		n, _ := g.target(source.Target{Path: d.Path, Name: d.Name})
		symbol, owner := v.symbols[d.Name], g.decl(n).Owner()
		own := strings.Join(slices.DeleteFunc(slices.Clone(symbol.lines), text.IsComment), "\n")
		counts := d.Kind != source.Function && d.Kind != source.Method && counter().MatchString(own)
		if d.Kind != source.Constant && !g.isEnumerator(n) && !counts {
			continue
		}
		l := lists[owner]
		if start := min(d.Start-1, len(lines)); l.end < start && slices.ContainsFunc(lines[l.end:start], closes) {
			l = list{}
		}
		l.position, l.end = l.position+1, d.End
		code, _, _ := strings.Cut(own, "//")
		states := strings.Contains(code, "=")
		if states {
			l.after = code
		}
		if lists[owner] = l; counts || !states {
			symbol.ordinal = l.ordinal
			v.symbols[d.Name] = symbol
		}
	}
}

// changeSymbols starts from what differs between two versions of a file. It
// does nothing, and says so, if that is not just a matter of symbols.
func (s *spread) changeSymbols(file Node, was, is *version) bool {
	added, removed := importedWords(was.imports, is.imports)
	if !slices.Equal(was.rest, is.rest) || !is.confines(added, was) || !was.confines(removed, is) {
		return false
	}
	for _, n := range s.symbols(file.file) {
		name := s.decl(n).Name
		switch before, now := was.symbols[name], is.symbols[name]; {
		case !slices.Equal(before.lines, now.lines), !slices.Equal(before.targets, now.targets), before.ordinal != now.ordinal, mentions(now.lines, removed):
			s.change(n)
			s.rewritten = append(s.rewritten, n)
		case !slices.Equal(before.parts, now.parts): // its other members are as they were
			s.push(visit{node: n, from: -1})
		}
	}
	s.edited = append(s.edited, file)
	return true
}

// missingFrom lists, in order, the keys of b that a lacks.
func missingFrom[V any](a, b map[string]V) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b)), func(key string) bool { _, has := a[key]; return has })
}

func (v *version) mentions(words map[string]bool) bool {
	for _, symbol := range v.symbols {
		if mentions(symbol.lines, words) {
			return true
		}
	}
	return false
}

func mentions(lines []string, words map[string]bool) bool {
	if len(words) > 0 {
		for word := range wordsOf(lines) {
			if words[word] {
				return true
			}
		}
	}
	return false
}

func wordsOf(lines []string) map[string]bool {
	words := map[string]bool{}
	for _, line := range lines {
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !inWord(r) }) {
			words[word] = true
		}
	}
	return words
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
