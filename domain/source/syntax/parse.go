//go:build cgo

// Package syntax parses with tree-sitter and hands over the tree as plain Go
// memory. One cgo call a file is about twice as fast as walking the binding's
// tree, and leaves nothing to close.
package syntax

// #include <stdlib.h>
// #include "parse.h"
import "C"

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// deadlineSeconds bounds the parse of one file: some grammars are quadratic on odd input.
const deadlineSeconds = 10

// The binding sends every malloc through Go, which makes parsing 1.5 times slower.
// Nothing else in Gate may allocate through tree-sitter.
var useArena = sync.OnceFunc(func() { C.gate_use_arena() })

type flatNode = C.gate_node

// A Grammar parses one language. It is safe for concurrent use.
type Grammar struct {
	language unsafe.Pointer
	names    func() (kinds, fields []string)
}

// NewGrammar wraps the pointer that a grammar's Go binding returns.
func NewGrammar(language unsafe.Pointer) *Grammar {
	return &Grammar{language, sync.OnceValues(func() (kinds, fields []string) {
		l := sitter.NewLanguage(language)
		for id := range l.NodeKindCount() {
			kinds = append(kinds, l.NodeKindForId(uint16(id)))
		}
		for id := range l.FieldCount() + 1 {
			fields = append(fields, l.FieldNameForId(uint16(id)))
		}
		return kinds, fields
	})}
}

type tree struct {
	source        []byte
	nodes         []flatNode
	kinds, fields []string
}

// errorSymbol is tree-sitter's symbol for text that it could not parse.
const errorSymbol = math.MaxUint16

// Parse returns the root of the tree, and whether the source has syntax errors.
func (g *Grammar) Parse(source []byte) (root Node, broken bool, err error) {
	useArena()
	flat := C.gate_parse(g.language, (*C.char)(unsafe.Pointer(unsafe.SliceData(source))), C.uint32_t(len(source)), deadlineSeconds)
	if flat.nodes == nil {
		return Node{}, false, fmt.Errorf("parsing took more than %d seconds", deadlineSeconds)
	}
	defer C.free(unsafe.Pointer(flat.nodes))
	t := &tree{source: source, nodes: slices.Clone(unsafe.Slice(flat.nodes, flat.count))}
	t.kinds, t.fields = g.names()
	return Node{tree: t}, bool(flat.broken), nil
}
