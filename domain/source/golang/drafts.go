package golang

import (
	"slices"

	"gate/domain/source"
)

// A draft is an expression that is not yet among the facts. Most never will
// be, since nothing selects from them. Zero is an unknown or a basic value.
type draft int32

type draftNode struct {
	name string
	x, y draft
	op   source.Op
	kept source.ExprID
}

// drafts holds the expressions that are still in use.
type drafts struct {
	*source.Builder
	nodes []draftNode // element 0 is unused
}

func (d *drafts) add(op source.Op, name string, x, y draft) draft {
	d.nodes = append(d.nodes, draftNode{op: op, name: name, x: x, y: y})
	return draft(len(d.nodes) - 1)
}

// apply returns op(x), which is unknown if x is.
func (d *drafts) apply(op source.Op, x draft) draft {
	if x == 0 {
		return 0
	}
	return d.add(op, "", x, 0)
}

func (d *drafts) list(elements []draft) (list draft) {
	for _, element := range slices.Backward(elements) {
		list = d.add(source.OpList, "", element, list)
	}
	return list
}

// discardFrom frees the drafts from the given one on, to which nothing may point any more.
func (d *drafts) discardFrom(first int) { d.nodes = d.nodes[:first] }

// keep adds a draft to the facts.
func (d *drafts) keep(id draft) source.ExprID {
	n := &d.nodes[id]
	if id != 0 && n.kept == 0 {
		n.kept = d.Expr(source.Expr{Op: n.op, Name: n.name, X: d.keep(n.x), Y: d.keep(n.y)})
	}
	return n.kept
}

// locals maps the names in scope to the drafts that define them.
type locals struct {
	innermost map[string]int // an index into stack, where 0 stands for none
	stack     []local
	block     int // where the innermost block starts in stack
}

type local struct {
	name     string
	value    draft
	shadowed int
}

func (s *locals) find(name string) (value draft, ok bool) {
	i := s.innermost[name]
	return s.stack[i].value, i != 0
}

// bind declares a name, unless the innermost block already has it: := may repeat one.
func (s *locals) bind(name string, value draft) {
	if shadowed := s.innermost[name]; shadowed < s.block && name != "_" {
		s.innermost[name] = len(s.stack)
		s.stack = append(s.stack, local{name, value, shadowed})
	}
}

// enter starts a block, and returns what leave needs to end it.
func (s *locals) enter() (outer int) {
	outer, s.block = s.block, len(s.stack)
	return outer
}

func (s *locals) leave(outer int) {
	for _, l := range slices.Backward(s.stack[s.block:]) {
		s.innermost[l.name] = l.shadowed
	}
	s.stack, s.block = s.stack[:s.block], outer
}
