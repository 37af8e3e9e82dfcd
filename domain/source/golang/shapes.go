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
	methods := l.methodSet(t)
	if !slices.ContainsFunc(methods, func(m member) bool { return !m.Flags.Has(source.Hidden) }) {
		return
	}
	shape := source.Shape{Interface: isInterface(l.underlying(t))}
	for _, m := range methods {
		method := source.ShapeMethod{Signature: l.signature(m)}
		if !m.Flags.Has(source.Hidden) {
			method.Target = m.Target()
		}
		shape.Methods = append(shape.Methods, method)
	}
	l.Shape(shape)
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
