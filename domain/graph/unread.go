package graph

import (
	"path"
	"slices"

	"gate/domain/source"
	"gate/domain/text"
)

// Unread lists the lines that name one of some symbols in a file with syntax errors, and of which the graph knows
// nothing under that name. A parser that has lost its way may pass over any amount of valid code.
func (g *Graph) Unread(t Text, nodes ...Node) ([]Site, error) {
	var sites []Site
	for _, n := range nodes[:min(len(nodes), maxMentioned)] {
		mayUse := func(f File) bool { return f.Broken && areKin(f.Path, g.Path(n)) }
		if !n.isSymbol() || !slices.ContainsFunc(g.files, mayUse) {
			continue
		}
		_, name := source.SplitName(g.decl(n).Name)
		paths := slices.DeleteFunc(t.Holding(name), func(file string) bool { return !mayUse(g.files[g.position[file]]) })
		files, err := t.Lines(paths[:min(len(paths), maxMentioning)]...)
		if err != nil {
			return nil, err
		}
		for file, lines := range files {
			known := g.linesNaming(int(g.position[file]), name)
			for i, line := range lines {
				if !known[int32(i+1)] && text.WordIndexes(line, name) != nil && !text.IsComment(line) {
					sites = append(sites, Site{file, i + 1})
				}
			}
		}
	}
	return inOrder(sites), nil
}

// areKin reports whether two files are in languages that can use each other's symbols.
func areKin(a, b string) bool {
	for _, family := range families {
		if hasExtension(a, family.parsed+family.unparsed) && hasExtension(b, family.parsed+family.unparsed) {
			return true
		}
	}
	return path.Ext(a) == path.Ext(b)
}

// linesNaming returns the lines on which a file declares or uses something with a name.
func (g *Graph) linesNaming(file int, name string) map[int32]bool {
	lines := map[int32]bool{}
	add := func(qualified string, line int32) {
		if _, last := source.SplitName(qualified); last == name {
			lines[line] = true
		}
	}
	for _, d := range g.source.Decls(file) {
		add(d.Name, d.Line)
	}
	links := g.source.Edges(file)
	for _, r := range links.References {
		add(r.To.Name, r.Line)
	}
	for _, r := range links.Repeats {
		add(links.References[r.Reference].To.Name, r.Line)
	}
	for _, m := range g.source.Misses(file) {
		add(m.Name, m.Line)
	}
	return lines
}
