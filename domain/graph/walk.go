package graph

import (
	"slices"
	"strings"
)

// A Direction says which way edges are followed.
type Direction string

// The directions.
const (
	In   Direction = "in"
	Out  Direction = "out"
	Both Direction = "both"
)

// A walk says which edges may be crossed.
type walk struct {
	direction Direction
	kinds     kind
}

// A hop is an edge as a walk crosses it.
type hop struct {
	arc
	start    Node
	backward bool
}

func (g *Graph) hops(n Node, direction Direction, kinds kind) (hops []hop) {
	if direction != Out {
		for _, a := range g.in(n, kinds) {
			hops = append(hops, hop{a, n, true})
		}
	}
	if direction != In {
		for _, a := range g.out(n, kinds) {
			hops = append(hops, hop{a, n, false})
		}
	}
	return hops
}

func (g *Graph) crossed(h hop) Edge {
	if h.backward {
		return g.edge(h.other, h.start, h.arc)
	}
	return g.edge(h.start, h.other, h.arc)
}

// Neighbors returns up to limit edges within depth of a node, nearest first,
// and whether there are more. No types means all.
func (g *Graph) Neighbors(start Node, direction Direction, types []EdgeType, depth, limit int) (edges []Edge, more bool) {
	reached, listed := map[Node]bool{start: true}, map[Edge]bool{}
	for ring := []Node{start}; depth > 0; depth-- {
		var next []Node
		for _, n := range ring {
			for _, h := range g.hops(n, direction, kindsOf(types)) {
				edge := g.crossed(h)
				if listed[edge] {
					continue
				} else if len(edges) == limit {
					return edges, true
				}
				edges, listed[edge] = append(edges, edge), true
				if !reached[h.other] {
					next, reached[h.other] = append(next, h.other), true
				}
			}
		}
		ring = next
	}
	return edges, false
}

// ShortestPath returns the fewest edges of the given types that lead from one
// node to another, if at most maxHops do. It prefers a path whose edges all
// point one way, and among those one without containment. The direction says
// which way that is, and is empty when there is no path.
func (g *Graph) ShortestPath(from, to Node, types []EdgeType, maxHops int) ([]Edge, Direction) {
	all := kindsOf(types)
	for _, w := range []walk{{Out, all &^ contains}, {In, all &^ contains}, {Out, all}, {In, all}, {Both, all}} {
		if edges, found := g.search(from, to, w, maxHops); found {
			return edges, w.direction
		}
	}
	return nil, ""
}

func (g *Graph) search(from, to Node, w walk, maxHops int) ([]Edge, bool) {
	came := map[Node]hop{from: {}}
	_, found := came[to]
	for ring := []Node{from}; !found && maxHops > 0; maxHops-- {
		var next []Node
		for i := 0; i < len(ring) && !found; i++ {
			for _, h := range g.hops(ring[i], w.direction, w.kinds) {
				if _, seen := came[h.other]; !seen && !g.idle(h, to) {
					came[h.other], next = h, append(next, h.other)
				}
			}
			_, found = came[to]
		}
		ring = next
	}
	var edges []Edge
	for n := to; found && n != from; n = came[n].start {
		edges = append(edges, g.crossed(came[n]))
	}
	slices.Reverse(edges)
	return edges, found
}

// idle reports whether a hop climbs into a directory that is not on the way to
// the goal. Any two nodes share a directory, which says nothing about them.
func (g *Graph) idle(h hop, goal Node) bool {
	return h.kind == contains && h.backward && h.other.isDir() && (!goal.isDir() || !strings.HasPrefix(g.Path(h.other), g.dirs[goal.decl]))
}
