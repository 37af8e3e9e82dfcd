//go:build cgo

package syntax

import (
	"bytes"
	"iter"
	"strings"
)

// A Node is a node of a syntax tree. The zero Node is an absent one: it has no
// kind, text or children, so lookups chain without checks.
type Node struct {
	tree  *tree
	index uint32
}

var absent flatNode

func (n Node) flat() *flatNode {
	if n.tree == nil {
		return &absent
	}
	return &n.tree.nodes[n.index]
}

// Exists reports whether n is a node of a tree.
func (n Node) Exists() bool { return n.tree != nil }

// Kind returns the grammar's name for the node, or the token itself.
func (n Node) Kind() string {
	switch symbol := n.flat().symbol; {
	case n.tree == nil:
		return ""
	case symbol == errorSymbol:
		return "ERROR"
	default:
		return n.tree.kinds[symbol]
	}
}

// FieldName returns the field that n fills in its parent, or "".
func (n Node) FieldName() string {
	if n.tree == nil {
		return ""
	}
	return n.tree.fields[n.flat().field]
}

// Bytes returns the node's source without copying it.
func (n Node) Bytes() []byte {
	if n.tree == nil {
		return nil
	}
	return n.tree.source[n.flat().start:n.flat().end]
}

// Start returns the offset of the node's first byte.
func (n Node) Start() int { return int(n.flat().start) }

// End returns the offset after the node's last byte.
func (n Node) End() int { return int(n.flat().end) }

// Text returns the node's source.
func (n Node) Text() string { return string(n.Bytes()) }

// Line returns the node's first line, counting from 1.
func (n Node) Line() int32 { return int32(n.flat().row) + 1 }

// EndLine returns the node's last line.
func (n Node) EndLine() int32 {
	return n.Line() + int32(bytes.Count(bytes.TrimRight(n.Bytes(), "\r\n"), []byte{'\n'}))
}

// DocLine returns the first line of the comments directly above n, else n's own.
func (n Node) DocLine() int32 {
	line := n.Line()
	for above := n.Previous(); strings.HasSuffix(above.Kind(), "comment") && above.EndLine() >= line-1; above = above.Previous() {
		line = above.Line()
	}
	return line
}

// Previous returns the sibling before n, which may be a token.
func (n Node) Previous() Node {
	parent := n.flat().parent
	if n.index == 0 || n.index-1 == uint32(parent) {
		return Node{}
	}
	sibling := Node{n.tree, n.index - 1}
	for sibling.flat().parent != parent {
		sibling = sibling.Parent()
	}
	return sibling
}

// Parent returns the enclosing node, which the root lacks.
func (n Node) Parent() Node {
	if n.index == 0 {
		return Node{}
	}
	return Node{n.tree, uint32(n.flat().parent)}
}

// Tokens yields every child, keywords and punctuation included.
func (n Node) Tokens() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.index+1, uint32(n.flat().after); i < end && yield(Node{n.tree, i}); {
			i = uint32(n.tree.nodes[i].after)
		}
	}
}

// Children yields the named children, comments among them.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for child := range n.Tokens() {
			if bool(child.flat().named) && !yield(child) {
				return
			}
		}
	}
}

// First returns the first named child that is no comment.
func (n Node) First() Node {
	for child := range n.Children() {
		if !strings.HasSuffix(child.Kind(), "comment") {
			return child
		}
	}
	return Node{}
}

// Field returns the first child that fills the named field.
func (n Node) Field(name string) Node {
	for child := range n.Tokens() {
		if child.FieldName() == name {
			return child
		}
	}
	return Node{}
}

// Child returns the first child of the given kind, which may be a token.
func (n Node) Child(kind string) Node {
	for child := range n.Tokens() {
		if child.Kind() == kind {
			return child
		}
	}
	return Node{}
}

// Has reports whether n has a child of the given kind.
func (n Node) Has(kind string) bool { return n.Child(kind).Exists() }
