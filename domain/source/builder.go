package source

import (
	"slices"
	"sync"
)

// A Builder collects the facts of one file.
type Builder struct {
	Facts
	exprIDs map[Expr]ExprID
	used    map[useKey]struct{}
}

type useKey struct {
	from DeclID
	expr ExprID
}

// builders only saves growing the same tables for every file.
var builders = sync.Pool{New: func() any {
	return &Builder{Facts: Facts{Exprs: make([]Expr, 1)}, exprIDs: map[Expr]ExprID{}, used: map[useKey]struct{}{}}
}}

// maxReused bounds the tables that are used again, since emptying a map costs as much as its largest size.
const maxReused = 2048

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return builders.Get().(*Builder) }

// Expr returns the ID of e, which equal expressions share.
func (b *Builder) Expr(e Expr) ExprID {
	id, ok := b.exprIDs[e]
	if !ok {
		id = ExprID(len(b.Exprs))
		b.Exprs = append(b.Exprs, e)
		b.exprIDs[e] = id
	}
	return id
}

// Name returns the expression for a name that no local scope binds.
func (b *Builder) Name(name string) ExprID {
	return b.Expr(Expr{Op: OpName, Name: name})
}

// Select returns the expression for a member of x, which may be unknown.
func (b *Builder) Select(x ExprID, name string) ExprID {
	return b.Expr(Expr{Op: OpSelect, X: x, Name: name})
}

// List returns the list of the given elements.
func (b *Builder) List(elements ...ExprID) ExprID {
	var list ExprID
	for _, element := range slices.Backward(elements) {
		list = b.Expr(Expr{Op: OpList, X: element, Y: list})
	}
	return list
}

// Declare adds a declaration.
func (b *Builder) Declare(d Decl) DeclID {
	if d.DocLine == 0 {
		d.DocLine = d.Line
	}
	b.Decls = append(b.Decls, d)
	return DeclID(len(b.Decls) - 1)
}

// Set adds a setting.
func (b *Builder) Set(key, value string) {
	b.Settings = append(b.Settings, Setting{key, value})
}

// Use records that a declaration uses an expression. Only the first line counts.
func (b *Builder) Use(from DeclID, expr ExprID, line int32) {
	key := useKey{from, expr}
	if _, seen := b.used[key]; !seen && expr != 0 {
		b.used[key] = struct{}{}
		b.Uses = append(b.Uses, Use{From: from, Expr: expr, Line: line})
	}
}

// Finish returns the facts. The builder must not be used afterwards.
func (b *Builder) Finish() *Facts {
	facts := b.Facts
	// All the facts of a repository are in memory at once, so they keep no spare room.
	facts.Decls, facts.Uses, facts.Exprs = exact(b.Decls), exact(b.Uses), exact(b.Exprs)
	if max(len(b.exprIDs), len(b.used)) <= maxReused {
		clear(b.exprIDs)
		clear(b.used)
		b.Facts = Facts{Decls: b.Decls[:0], Uses: b.Uses[:0], Exprs: b.Exprs[:1]}
		builders.Put(b)
	}
	return &facts
}

// exact copies a slice, and gives nil for an empty one.
func exact[T any](s []T) []T { return append([]T(nil), s...) }
