package graph

import (
	"maps"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

var (
	importStart = text.Pattern(`^\s*(import|from|use|using|require|require_relative|#\s*include)\b|^\s*(const|let|var) .*= require\(`)
	// These match an import that binds no name, in Go and elsewhere.
	blankImport, bareImport = text.Pattern(`^\s*(import\s+)?_\s+"`), text.Pattern(`^\s*import\s*['"]`)
	// importSource matches the parts of an import that only say where its names come from.
	importSource = text.Pattern(`^\s*from\s+\S+|\bfrom\s+['"].*|\w+(\.|::|\\)`)
)

// sortOut divides the lines outside any symbol into imports, comments and the rest.
func (v *version) sortOut(lines, innermost []string) {
	isGo := hasExtension(v.path, ".go ")
	open := 0 // the brackets of an import that goes on
	for i, line := range lines {
		switch {
		case innermost[i] != "" || text.IsComment(line):
		case isGo && blankImport().MatchString(line), !isGo && bareImport().MatchString(line):
			v.effects = append(v.effects, line)
		case open > 0 || importStart().MatchString(line):
			if open > 0 && !isGo { // each line of a group is an import of its own only in Go
				v.imports[len(v.imports)-1] += " " + line
			} else {
				v.imports = append(v.imports, line)
			}
			open += strings.Count(line, "(") + strings.Count(line, "{") - strings.Count(line, ")") - strings.Count(line, "}")
		case strings.ContainsFunc(line, inWord):
			v.rest = append(v.rest, line)
		}
	}
}

// importedWords returns the words that imports gained and lost. Where one
// replaced another, all that their lines name counts as lost, since it may mean something else now.
func importedWords(was, is []string) (added, removed map[string]bool) {
	only := func(these, others []string) map[string]bool {
		return wordsOf(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) }))
	}
	old, now := only(was, is), only(is, was)
	added, removed = wordsOf(missingFrom(old, now)), wordsOf(missingFrom(now, old))
	if len(added) > 0 && len(removed) > 0 {
		added, removed = now, old
	}
	for _, keyword := range []string{"import", "from", "as", "type", "const", "use", "using", "require", "include", "static"} {
		delete(added, keyword)
		delete(removed, keyword)
	}
	return added, removed
}

// confines reports whether the imports that another version lacks are there for v's symbols alone,
// given the words that differ. One that no symbol names is there for its effects, or for other files.
func (v *version) confines(words map[string]bool, other *version) bool {
	for _, statement := range v.imports {
		if slices.Contains(other.imports, statement) || !mentions([]string{statement}, words) {
			continue
		}
		if !hasExtension(v.path, ".go ") {
			statement = importSource().ReplaceAllString(statement, " ")
		}
		bound := wordsOf([]string{statement})
		maps.DeleteFunc(bound, func(word string, _ bool) bool { return !words[word] })
		if !v.mentions(bound) || mentions(v.rest, bound) {
			return false
		}
	}
	return true
}

// maxOrigins bounds the files that are searched for what one file passes on.
const maxOrigins = 100

// passedOn lists the uses of what a file names outside its symbols, where any import may be a
// re-export. An edge ends at the symbol finally meant, so it does not say which of them lead through the file.
func (g *Graph) passedOn(path string, v *version) (uses []Use) {
	if v == nil || !hasExtension(path, ".py .pyi .rs ") {
		return nil
	}
	outside := slices.Concat(v.imports, v.rest)
	named := wordsOf(outside)
	starred := slices.ContainsFunc(outside, func(line string) bool { return strings.Contains(line, "import *") || strings.Contains(line, "::*") })
	origins := []string{path}
	for i := 0; i < len(origins); i++ {
		for _, origin := range g.Uses(origins[i]) {
			if len(origins) <= maxOrigins && !slices.Contains(origins, origin) {
				origins = append(origins, origin)
			}
		}
	}
	direct := g.Uses(path)
	for _, origin := range origins[1:] {
		file, ok := g.position[origin]
		if !ok {
			continue
		}
		for _, n := range g.symbols(file) {
			if name := g.decl(n).Name; named[name] || starred && g.decl(n).Owner() == "" && slices.Contains(direct, origin) {
				uses = g.appendUses(uses, n)
			}
		}
	}
	return uses
}

// losePassedOn starts from whoever reached a symbol through a file, and no longer does.
func (s *spread) losePassedOn(path string, b Baseline) {
	for _, use := range b.passedOn[path] {
		if _, edited := b.versions[use.FromFile]; edited {
			continue // its own lines tell
		}
		from, ok := s.Node(use.From)
		if to, stays := s.Node(use.To); ok && stays && !slices.ContainsFunc(s.out(from, references), func(a arc) bool { return a.other == to }) {
			s.breakAt(from, source.Target{Path: path, Name: s.decl(to).Name}.ID())
		}
	}
}

// isInit reports whether a node is a function that Go runs when its package is loaded.
func (g *Graph) isInit(n Node) bool {
	return n.isSymbol() && g.decl(n).Name == "init" && g.decl(n).Kind == source.Function && hasExtension(g.Path(n), ".go ")
}

// loaders returns the imports of the Go package that holds a node. They load none of its tests.
func (g *Graph) loaders(n Node) []arc {
	if !hasExtension(g.Path(n), ".go ") || g.isTest(n) {
		return nil
	}
	return g.importers(g.dirNode(parentDir(g.Path(n))))
}
