package graph

import (
	"fmt"
	"strings"
)

// A Provenance says where a fact came from.
type Provenance string

// The sources of facts. Nothing that a model inferred is ever among them.
const (
	Filesystem   Provenance = "filesystem"
	StaticParser Provenance = "static_parser"
)

// A Fact is an edge with its provenance.
type Fact struct {
	Edge
	Provenance Provenance `json:"provenance"`
}

// An Explanation says how a node stands in the graph.
type Explanation struct {
	Place
	Provenance Provenance `json:"provenance"`
	// Edges has some of each type and direction, which Degrees count in full.
	Edges     []Fact   `json:"edges"`
	Degrees   []Degree `json:"degrees"`
	Truncated bool     `json:"truncated"`
	// Overrides are the base and interface methods whose callers can reach a method.
	Overrides    []string `json:"overrides"`
	OverriddenBy []string `json:"overriddenBy"`
	// Unresolved are uses of its name whose meaning is unknown.
	Unresolved []Miss `json:"unresolved"`
}

// A Degree counts a node's edges of one type.
type Degree struct {
	Type EdgeType `json:"type"`
	In   int      `json:"in"`
	Out  int      `json:"out"`
}

// Explain describes a node. Each list, and each type and direction of edge, has at most limit entries.
func (g *Graph) Explain(n Node, limit int) Explanation {
	e := Explanation{Place: g.Place(n), Provenance: provenanceOf(n)}
	for _, k := range []kind{contains, imports, references} {
		in, out := g.hops(n, In, k), g.hops(n, Out, k)
		e.Degrees = append(e.Degrees, Degree{edgeTypes[k], len(in), len(out)})
		for _, h := range append(cut(in, limit, &e.Truncated), cut(out, limit, &e.Truncated)...) {
			fact := Fact{g.crossed(h), StaticParser}
			if k == contains && !n.isSymbol() {
				fact.Provenance = provenanceOf(h.other)
			}
			e.Edges = append(e.Edges, fact)
		}
	}
	e.Overrides, e.OverriddenBy = cut(g.Bases(n), limit, &e.Truncated), cut(g.Implementations(n), limit, &e.Truncated)
	misses, total := g.Misses(n, limit)
	e.Unresolved, e.Truncated = misses, e.Truncated || total > limit
	return e
}

func provenanceOf(n Node) Provenance {
	if n.isSymbol() {
		return StaticParser
	}
	return Filesystem
}

// cut keeps the first limit items, and sets wasCut if there were more.
func cut[T any](items []T, limit int, wasCut *bool) []T {
	if len(items) <= limit {
		return items
	}
	*wasCut = true
	return items[:limit:limit]
}

// Relevance says which of some words a node's name and path hold, and which
// lead to it along an edge. It has at most one sentence for each word.
func (g *Graph) Relevance(n Node, words []string) (reasons []string) {
	holds := func(s, word string) bool { return strings.Contains(strings.ToLower(s), strings.ToLower(word)) }
	hops := g.hops(n, Both, dependencies|contains)
	for _, word := range words {
		if n.isSymbol() && holds(g.decl(n).Name, word) {
			reasons = append(reasons, fmt.Sprintf("its name has %q", word))
			continue
		} else if holds(g.Path(n), word) {
			reasons = append(reasons, fmt.Sprintf("its path has %q", word))
			continue
		}
		for _, h := range hops {
			if holds(g.ID(h.other), word) {
				edge := g.crossed(h)
				reasons = append(reasons, fmt.Sprintf("a neighbour has %q: %s %s %s", word, edge.From, edge.Type, edge.To))
				break
			}
		}
	}
	return reasons
}
