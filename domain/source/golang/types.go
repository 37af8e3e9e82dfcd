package golang

import (
	"slices"

	"gate/domain/source"
)

type kind uint8

// The kinds of type, each with what its parts are.
const (
	unknownKind   kind = iota
	basicKind          // none
	outsideKind        // type arguments; declared outside the repository, or derived from such a type
	namedKind          // type arguments
	parameterKind      // none
	twinsKind          // the alternatives, which different builds have
	pointerKind        // element
	sliceKind          // element
	variadicKind       // element
	arrayKind          // element
	channelKind        // element
	mapKind            // key, element
	functionKind       // a tuple of parameters, a tuple of results
	tupleKind          // elements
	structKind         // members
	interfaceKind      // members
	memberKind         // its type
	embeddedKind       // its type
	genericKind        // the type arguments given so far to a function or an alias
	builtinKind        // none
	packageKind        // none
)

// A typ is an immutable type. What a named one consists of is read from its
// declaration when needed, so none contains itself.
type typ struct {
	kind     kind
	open     bool // it mentions a type parameter
	ours     bool // it may mention a type of the repository
	size     int32
	position int32 // of a type parameter
	name     string
	parts    []*typ
	decl     source.Symbol // of a named type or a generic, or the one that has the type parameter
	pkg      *pkg          // of a package, a named type or an outside one
}

var (
	unknown = &typ{ours: true}
	outside = &typ{kind: outsideKind}
	basic   = &typ{kind: basicKind}
)

// An operand is the meaning of an expression: a type, or a value of it.
type operand struct {
	*typ
	isType bool
}

func compose(k kind, name string, parts ...*typ) *typ {
	return typ{kind: k, name: name}.with(parts)
}

// with returns a copy of t that has other parts.
func (t typ) with(parts []*typ) *typ {
	t.parts, t.size, t.open = parts, 1, false
	t.ours = t.decl.Decl != nil && !t.decl.Flags.Has(source.Hidden)
	for _, part := range parts {
		t.size += part.size + 1
		t.open, t.ours = t.open || part.open, t.ours || part.ours
		if t.size > maxTypeSize {
			return unknown
		}
	}
	return &t
}

// part returns the part at a position, or unknown.
func (t *typ) part(position int) *typ {
	if position < len(t.parts) {
		return t.parts[position]
	}
	return unknown
}

// pointee returns t without a pointer, which selectors see through.
func (t *typ) pointee() *typ {
	if t.kind == pointerKind {
		return t.parts[0]
	}
	return t
}

// declares reports whether t is a named type with a declaration of the given kind.
func (t *typ) declares(k source.Kind) bool { return t.kind == namedKind && t.decl.Kind == k }

// mayBeGeneric reports whether an outside name may hand back the types that it
// is given. Those of the standard library that do have an outline.
func (t *typ) mayBeGeneric() bool { return t.pkg != nil && !isStandard(t.pkg.path) }

// derived returns the type of something taken from t, whose structure is not known.
func (t *typ) derived() *typ {
	if t.kind == outsideKind && !t.ours {
		return outside
	}
	return unknown
}

// alternatives returns the types that t is in different builds.
func (t *typ) alternatives() []*typ {
	if t.kind == twinsKind {
		return t.parts
	}
	return []*typ{t}
}

// either returns the type that is a in some builds and b in others. A may be nil.
func either(a, b *typ) *typ {
	if a == nil || a == b {
		return b
	}
	all := slices.Clip(a.alternatives())
	for _, t := range b.alternatives() {
		if len(all) == maxTwins {
			all = append(all, unknown)
		}
		if len(all) < maxTwins && !slices.ContainsFunc(all, t.identical) {
			all = append(all, t)
		}
	}
	if len(all) == 1 {
		return a
	}
	return compose(twinsKind, "", all...)
}

// each applies f to the alternatives of t.
func (t *typ) each(f func(*typ) *typ) (all *typ) {
	for _, alternative := range t.alternatives() {
		all = either(all, f(alternative))
	}
	return all
}

// identical reports whether two types are equal, and made of the same declarations.
func (t *typ) identical(other *typ) bool {
	return t == other || t.kind == other.kind && t.decl == other.decl && t.name == other.name &&
		t.position == other.position && slices.EqualFunc(t.parts, other.parts, (*typ).identical)
}

// substitute replaces the type parameters in t by position. Without any arguments, they stay.
func (t *typ) substitute(arguments []*typ) *typ {
	switch {
	case !t.open || arguments == nil:
		return t
	case t.kind == parameterKind:
		return (&typ{parts: arguments}).part(int(t.position))
	case t.kind == twinsKind:
		return t.each(func(t *typ) *typ { return t.substitute(arguments) })
	}
	parts := make([]*typ, len(t.parts))
	for i, part := range t.parts {
		parts[i] = part.substitute(arguments)
	}
	return t.with(parts)
}
