package golang

import (
	"go/token"
	"hash"
	"hash/fnv"
	"io"
	"slices"
	"strings"

	"gate/domain/source"
)

// shape records the method set of a named type, if the repository declares any of it.
func (l *linker) shape(t *typ) {
	for v := range variants {
		if l.shaped > maxShaped {
			return
		}
		shape, declared := source.Shape{Interface: isInterface(l.underlying(t))}, false
		for _, m := range l.methodSet(t, v) {
			l.shaped++
			switch {
			case !m.Flags.Has(source.Hidden):
				shape.Methods, declared = append(shape.Methods, source.ShapeMethod{Signature: l.signature(m), Target: m.Target()}), true
			case !shape.Interface:
				// The type stands in for a method from outside. An interface does not
				// demand one, since other types get theirs from what cannot be seen.
				shape.Methods = append(shape.Methods, source.ShapeMethod{Signature: l.signature(m), Target: t.decl.Target()})
			}
		}
		if declared {
			l.Shape(shape)
		}
	}
}

// shapeInstance records the method set of an instance of a generic type, so
// that Store[User] meets the types that are written for User.
func (l *linker) shapeInstance(t *typ) {
	for _, t := range t.alternatives() {
		unchanged := true
		for i, argument := range t.parts {
			unchanged = unchanged && argument.kind == parameterKind && int(argument.position) == i
		}
		if t.kind == namedKind && !unchanged {
			l.shape(t)
		}
	}
}

// signature is equal for methods that can stand for each other, in whichever package.
func (l *linker) signature(m member) uint64 {
	h := fnv.New64a()
	_, name := source.SplitName(m.Name)
	writeWord(h, name)
	if !token.IsExported(name) {
		writeWord(h, l.unit(m.File).pkg.path)
	}
	writeType(h, l.definition(m.Symbol, m.arguments))
	return h.Sum64()
}

func writeType(h hash.Hash, t *typ) {
	t = t.alternatives()[0] // twins share their name
	parts := t.parts
	if t.kind == interfaceKind {
		parts = slices.SortedFunc(slices.Values(parts), func(a, b *typ) int { return strings.Compare(a.name, b.name) })
	}
	h.Write([]byte{byte(t.kind), byte(t.position), byte(len(parts))})
	if t.pkg != nil {
		writeWord(h, t.pkg.path)
	}
	writeWord(h, t.name)
	for _, part := range parts {
		writeType(h, part)
	}
}

func writeWord(h hash.Hash, word string) {
	_, _ = io.WriteString(h, word+" ") // a hash never fails
}
