package graph

import (
	"cmp"
	"slices"
	"strings"

	"gate/domain/source"
)

// A Site is a line of a file.
type Site struct {
	Path string
	Line int
}

// Compare orders sites by path and line.
func (s Site) Compare(other Site) int {
	return cmp.Or(strings.Compare(s.Path, other.Path), s.Line-other.Line)
}

func inOrder(sites []Site) []Site {
	slices.SortFunc(sites, Site.Compare)
	return slices.Compact(sites)
}

// Sites lists every line that uses a symbol, in order. For a file or a
// directory it lists the lines outside that import it or use its symbols.
func (g *Graph) Sites(n Node) (sites []Site) {
	if n.isSymbol() {
		for _, user := range g.usersOf(g.Path(n)) {
			sites = g.appendSites(sites, user, g.Path(n), g.decl(n).Name)
		}
		return inOrder(sites)
	}
	first, end, paths := n.file, n.file+1, []string(nil)
	if n.isDir() {
		first, end = g.filesBelow(n)
		for _, dir := range g.dirs[n.decl:] {
			if strings.HasPrefix(dir, g.dirs[n.decl]) {
				paths = append(paths, dir)
			}
		}
	}
	for _, file := range g.files[first:end] {
		paths = append(paths, file.Path)
	}
	for _, path := range paths {
		for _, user := range g.usersOf(path) {
			if user < first || user >= end {
				sites = g.appendSites(sites, user, path, "")
			}
		}
	}
	return inOrder(sites)
}

// appendSites adds the lines of a file that use the named symbol of path, or for "" anything of path.
func (g *Graph) appendSites(sites []Site, user int32, path, name string) []Site {
	links := g.source.Edges(int(user))
	add := func(line int32) { sites = append(sites, Site{g.files[user].Path, int(line)}) }
	meant := func(to source.Target) bool { return to.Path == path && (name == "" || to.Name == name) }
	for _, r := range links.References {
		if meant(r.To) {
			add(r.Line)
		}
	}
	for _, r := range links.Repeats {
		if meant(links.References[r.Reference].To) {
			add(r.Line)
		}
	}
	for _, i := range links.Imports {
		if name == "" && i.Outcome == source.Resolved && i.Target == path {
			add(i.Line)
		}
	}
	return sites
}

// Possible holds the lines that may use a symbol and have no edge to it, by the reason to think so.
type Possible struct {
	Dispatched []Site // they use a method which it implements
	Narrowed   []Site // they use a method which overrides it, where the receiver's type was taken to be narrower
	Members    []Site // they define its members, in a file that does not otherwise use it
	Unresolved []Site // they use its name
}

// PossibleSites lists the lines that may use a symbol, beside those of [Graph.Sites].
func (g *Graph) PossibleSites(n Node) (p Possible) {
	if !n.isSymbol() {
		return p
	}
	for _, base := range closure(n, g.bases) {
		p.Dispatched = append(p.Dispatched, g.Sites(base)...)
	}
	for _, override := range closure(n, g.overriders) {
		p.Narrowed = append(p.Narrowed, g.Sites(override)...)
	}
	_, name := source.SplitName(g.decl(n).Name)
	for file := range g.files {
		for _, m := range g.source.Misses(file) {
			if m.MayMean(name) {
				p.Unresolved = append(p.Unresolved, Site{g.files[file].Path, int(m.Line)})
			}
		}
	}
	return Possible{inOrder(p.Dispatched), inOrder(p.Narrowed), inOrder(g.memberSites(n)), inOrder(p.Unresolved)}
}

// memberSites gives the first member of a type in each other file that has no reference to it.
func (g *Graph) memberSites(n Node) (sites []Site) {
	listed := map[int32]bool{n.file: true}
	for _, a := range g.in(n, references) {
		listed[a.other.file] = true
	}
	for _, a := range g.in(n, memberOf) {
		if !listed[a.other.file] {
			listed[a.other.file] = true
			sites = append(sites, Site{g.Path(a.other), g.Place(a.other).Line})
		}
	}
	return sites
}

// closure lists what can be reached from a node in one or more steps.
func closure(start Node, step func(Node) []Node) []Node {
	nodes, seen := []Node{start}, map[Node]bool{start: true}
	for i := 0; i < len(nodes); i++ {
		for _, n := range step(nodes[i]) {
			if !seen[n] {
				nodes, seen[n] = append(nodes, n), true
			}
		}
	}
	return nodes[1:]
}

// Implementers lists where the types that extend or implement a type are
// declared, or the methods that override a method, however indirectly.
func (g *Graph) Implementers(n Node) (declarations []Declaration) {
	if !n.isSymbol() {
		return nil
	}
	for _, other := range closure(n, g.derived) {
		declarations = append(declarations, g.Declarations(other)[0])
	}
	// An impl block of Rust is no node.
	target := g.targetOf(n)
	for _, user := range g.usersOf(target.Path) {
		for _, r := range g.source.Edges(int(user)).Relations {
			if r.Kind == source.Extends && r.To == target && !g.nodeOf(user, r.From).isSymbol() {
				line := int(g.outline(user).decls[r.From].Line)
				declarations = append(declarations, Declaration{Path: g.files[user].Path, Start: line, Line: line, End: line})
			}
		}
	}
	slices.SortFunc(declarations, func(a, b Declaration) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return declarations
}
