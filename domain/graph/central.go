package graph

import (
	"cmp"
	"slices"
)

// A Central is a node with its numbers of imports and references.
type Central struct {
	Place
	In  int `json:"in"`
	Out int `json:"out"`
}

// A NodeType is a sort of node.
type NodeType string

// The sorts of node.
const (
	DirNode    NodeType = "directory"
	FileNode   NodeType = "file"
	SymbolNode NodeType = "symbol"
)

// GodNodes returns the limit nodes with the most edges, and how many nodes were
// compared. Only is the sort to compare, or "" for all. Tests count as users,
// but are no candidates.
func (g *Graph) GodNodes(only NodeType, limit int) (central []Central, compared int) {
	type degree struct {
		node    Node
		in, out int
	}
	var degrees []degree
	measure := func(n Node, sort NodeType) {
		if only != "" && only != sort || !n.isDir() && g.isTest(n) {
			return
		}
		compared++
		if d := (degree{n, len(g.in(n, dependencies)), len(g.out(n, dependencies))}); d.in+d.out > 0 {
			degrees = append(degrees, d)
		}
	}
	for _, dir := range g.dirs {
		measure(g.dirNode(dir), DirNode)
	}
	for file := range int32(len(g.files)) {
		measure(fileNode(file), FileNode)
		for _, n := range g.symbols(file) {
			measure(n, SymbolNode)
		}
	}
	slices.SortStableFunc(degrees, func(a, b degree) int { return cmp.Compare(b.in+b.out, a.in+a.out) })
	for _, d := range degrees[:min(len(degrees), limit)] {
		central = append(central, Central{g.Place(d.node), d.in, d.out})
	}
	return central, compared
}
