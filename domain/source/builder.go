package source

import "slices"

// A Builder collects the facts of one file.
type Builder struct {
	Facts
	exprIDs map[Expr]ExprID
	used    map[Use]struct{}
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder {
	return &Builder{
		Facts:   Facts{Exprs: make([]Expr, 1, 256)},
		exprIDs: make(map[Expr]ExprID),
		used:    make(map[Use]struct{}),
	}
}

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
	key := Use{From: from, Expr: expr}
	if _, seen := b.used[key]; !seen && expr != 0 {
		b.used[key] = struct{}{}
		b.Uses = append(b.Uses, Use{From: from, Expr: expr, Line: line})
	}
}

// Finish returns the facts. The builder must not be used afterwards.
func (b *Builder) Finish() *Facts {
	facts := b.Facts
	return &facts
}
