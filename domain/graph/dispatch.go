package graph

import (
	"slices"

	"gate/domain/source"
)

// shapes finds which types satisfy which interfaces, where a language does not say.
type shapes struct {
	bySignature map[uint64][]*source.Shape // interfaces and types alike
	byMethod    map[source.Target][]member
	interfaces  map[source.Target][]*source.Shape
	known       map[match][]Node
}

// A member is a method's place in a shape.
type member struct {
	shape     *source.Shape
	signature uint64
}

type match struct {
	method Node
	up     bool
}

func (g *Graph) loadShapes() *shapes {
	if g.shapes != nil {
		return g.shapes
	}
	g.shapes = &shapes{
		bySignature: map[uint64][]*source.Shape{}, byMethod: map[source.Target][]member{},
		interfaces: map[source.Target][]*source.Shape{}, known: map[match][]Node{},
	}
	for file := range g.files {
		all := g.source.Shapes(file)
		for i := range all {
			if all[i].Interface {
				g.shapes.interfaces[all[i].Type] = append(g.shapes.interfaces[all[i].Type], &all[i])
			}
			for _, m := range all[i].Methods {
				g.shapes.bySignature[m.Signature] = append(g.shapes.bySignature[m.Signature], &all[i])
				g.shapes.byMethod[m.Target] = append(g.shapes.byMethod[m.Target], member{&all[i], m.Signature})
			}
		}
	}
	return g.shapes
}

// bases returns the base and interface methods whose callers can reach a method.
func (g *Graph) bases(n Node) []Node {
	return append(g.relatives(n, source.Overrides), g.matches(match{n, true})...)
}

// implementations is the reverse of bases.
func (g *Graph) implementations(n Node) []Node {
	return append(g.overriders(n), g.matches(match{n, false})...)
}

// overriders returns the methods that are declared to override one.
func (g *Graph) overriders(n Node) (nodes []Node) {
	for _, a := range g.in(n, overrides) {
		nodes = append(nodes, a.other)
	}
	return nodes
}

// derived returns the implementations of a method, or the types that extend or satisfy a type.
func (g *Graph) derived(n Node) []Node {
	nodes := g.implementations(n)
	for _, a := range g.in(n, extends) {
		if a.other.isSymbol() {
			nodes = append(nodes, a.other)
		}
	}
	if kind := g.decl(n).Kind; kind != source.Interface && kind != source.Type {
		return nodes
	}
	s := g.loadShapes()
	for _, abstract := range s.interfaces[g.targetOf(n)] {
		for _, other := range s.bySignature[abstract.Methods[0].Signature] {
			if other.Interface || !satisfies(other, abstract) {
				continue
			}
			if t, ok := g.target(other.Type); ok && !slices.Contains(nodes, t) {
				nodes = append(nodes, t)
			}
		}
	}
	return nodes
}

// matches goes from a type's method up to those of the interfaces that the
// type satisfies, or from an interface's method down to those of the types.
func (g *Graph) matches(m match) []Node {
	if g.decl(m.method).Kind != source.Method {
		return nil
	}
	s := g.loadShapes()
	nodes, ok := s.known[m]
	if ok {
		return nodes
	}
	seen := map[source.Target]bool{g.targetOf(m.method): true}
	for _, own := range s.byMethod[g.targetOf(m.method)] {
		if own.shape.Interface == m.up {
			continue
		}
		for _, other := range s.bySignature[own.signature] {
			if other.Interface != m.up {
				continue
			}
			target := other.Methods[slices.IndexFunc(other.Methods, signed(own.signature))].Target
			if seen[target] || m.up && !satisfies(own.shape, other) || !m.up && !satisfies(other, own.shape) {
				continue
			}
			seen[target] = true
			if n, ok := g.target(target); ok {
				nodes = append(nodes, n)
			}
		}
	}
	s.known[m] = nodes
	return nodes
}

func signed(signature uint64) func(source.ShapeMethod) bool {
	return func(m source.ShapeMethod) bool { return m.Signature == signature }
}

func satisfies(concrete, abstract *source.Shape) bool {
	return len(abstract.Methods) <= len(concrete.Methods) && !slices.ContainsFunc(abstract.Methods, func(m source.ShapeMethod) bool {
		return !slices.ContainsFunc(concrete.Methods, signed(m.Signature))
	})
}

// Bases lists the base and interface methods whose callers can reach a method.
func (g *Graph) Bases(n Node) []string { return g.related(n, g.bases) }

// Implementations lists the methods that a call of a base or interface method can reach,
// or the types that extend or satisfy a type.
func (g *Graph) Implementations(n Node) []string { return g.related(n, g.derived) }

func (g *Graph) related(n Node, find func(Node) []Node) (ids []string) {
	if n.isSymbol() {
		for _, other := range find(n) {
			ids = append(ids, g.ID(other))
		}
	}
	return ids
}
