package index

import (
	"gate/domain/exclude"
	"gate/domain/source"
)

// Each value's writer and reader stand side by side. A DeclID is stored plus
// one, since TopLevel is negative.

func (p *packer) decls(decls []source.Decl) []byte {
	putList(p, decls, func(d *source.Decl) {
		p.string(d.Name)
		p.string(d.Scope)
		put(p, d.Kind)
		put(p, d.Flags)
		put(p, d.DocLine, d.Line, d.EndLine)
		put(p, d.Type, d.Params, d.TypeParams, d.Bases)
	})
	return p.finish()
}

func (u *unpacker) decls() []source.Decl {
	return getList(u, func() source.Decl {
		return source.Decl{
			Name: u.string(), Scope: u.string(), Kind: get[source.Kind](u), Flags: get[source.Flags](u),
			DocLine: get[int32](u), Line: get[int32](u), EndLine: get[int32](u),
			Type: u.expr(), Params: u.expr(), TypeParams: u.expr(), Bases: u.expr(),
		}
	})
}

// facts packs all but the declarations, which most readers want alone.
func (p *packer) facts(f *source.Facts) []byte {
	p.string(f.Package)
	p.flag(f.Broken)
	putList(p, f.Settings, func(s *source.Setting) {
		p.string(s.Key)
		p.string(s.Value)
	})
	putList(p, f.Imports, func(i *source.Import) {
		p.string(i.Path)
		p.string(i.Name)
		p.string(i.Alias)
		put(p, i.Flags)
		put(p, i.Line)
	})
	putList(p, f.Uses, func(use *source.Use) { put(p, int32(use.From+1), int32(use.Expr), use.Line) })
	putList(p, f.Exprs, func(e *source.Expr) {
		p.string(e.Name)
		put(p, e.X, e.Y, source.ExprID(e.Op))
	})
	return p.finish()
}

func (u *unpacker) facts(decls []source.Decl) *source.Facts {
	return &source.Facts{
		Decls: decls, Package: u.string(), Broken: u.flag(),
		Settings: getList(u, func() source.Setting { return source.Setting{Key: u.string(), Value: u.string()} }),
		Imports: getList(u, func() source.Import {
			return source.Import{Path: u.string(), Name: u.string(), Alias: u.string(), Flags: get[source.Flags](u), Line: get[int32](u)}
		}),
		Uses: getList(u, func() source.Use { return source.Use{From: u.decl(), Expr: u.expr(), Line: get[int32](u)} }),
		Exprs: getList(u, func() source.Expr {
			return source.Expr{Name: u.string(), X: u.expr(), Y: u.expr(), Op: get[source.Op](u)}
		}),
	}
}

func (u *unpacker) expr() source.ExprID { return get[source.ExprID](u) }

func (u *unpacker) decl() source.DeclID { return get[source.DeclID](u) - 1 }

func (p *packer) target(t source.Target) {
	p.string(t.Path)
	p.string(t.Name)
}

func (u *unpacker) target() source.Target { return source.Target{Path: u.string(), Name: u.string()} }

func (p *packer) edges(l *source.Links) []byte {
	putList(p, l.Imports, func(i *source.ImportLink) {
		p.string(i.Target)
		put(p, int32(i.Outcome), i.Line)
	})
	putList(p, l.References, func(r *source.Reference) {
		put(p, int32(r.From+1), r.Line)
		p.target(r.To)
	})
	putList(p, l.Repeats, func(r *source.Repeat) { put(p, r.Reference, r.Line) })
	putList(p, l.Relations, func(r *source.Relation) {
		put(p, int32(r.From+1), int32(r.Kind))
		p.target(r.To)
	})
	return p.finish()
}

func (u *unpacker) edges() *source.Links {
	return &source.Links{
		Imports: getList(u, func() source.ImportLink {
			return source.ImportLink{Target: u.string(), Outcome: get[source.Outcome](u), Line: get[int32](u)}
		}),
		References: getList(u, func() source.Reference {
			return source.Reference{From: u.decl(), Line: get[int32](u), To: u.target()}
		}),
		Repeats: getList(u, func() source.Repeat { return source.Repeat{Reference: get[int32](u), Line: get[int32](u)} }),
		Relations: getList(u, func() source.Relation {
			return source.Relation{From: u.decl(), Kind: get[source.RelationKind](u), To: u.target()}
		}),
	}
}

func (p *packer) shapes(shapes []source.Shape) []byte {
	putList(p, shapes, func(s *source.Shape) {
		p.target(s.Type)
		p.flag(s.Interface)
		putList(p, s.Methods, func(m *source.ShapeMethod) {
			put(p, m.Signature)
			p.target(m.Target)
		})
	})
	return p.finish()
}

func (u *unpacker) shapes() []source.Shape {
	method := func() source.ShapeMethod { return source.ShapeMethod{Signature: get[uint64](u), Target: u.target()} }
	return getList(u, func() source.Shape {
		return source.Shape{Type: u.target(), Interface: u.flag(), Methods: getList(u, method)}
	})
}

func (p *packer) misses(misses []source.Miss) []byte {
	putList(p, misses, func(m *source.Miss) {
		put(p, int32(m.From+1), m.Line)
		p.string(m.Name)
	})
	return p.finish()
}

func (u *unpacker) misses() []source.Miss {
	return getList(u, func() source.Miss { return source.Miss{From: u.decl(), Line: get[int32](u), Name: u.string()} })
}

// reads packs the gaps between the keys, which are sorted.
func (p *packer) reads(keys []source.Key) []byte {
	var last source.Key
	putList(p, keys, func(key *source.Key) {
		put(p, *key-last)
		last = *key
	})
	return p.finish()
}

func (u *unpacker) reads() []source.Key {
	var last source.Key
	return getList(u, func() source.Key {
		last += get[source.Key](u)
		return last
	})
}

func (p *packer) manifest(r *Revision) []byte {
	// Growing cost as much as filling. A file has a path, a hash, and often a scope of its own.
	p.ids, p.text = make(map[string]int, 2*len(r.Files)), make([]byte, 0, 128*len(r.Files))
	putList(p, r.Files, func(f *File) {
		p.rare(f.Hash)
		for _, s := range [...]string{f.Path, f.Language, string(f.Skip), f.Problem} {
			p.string(s)
		}
		p.flag(f.Broken)
		put(p, f.Blob, f.links)
		put(p, f.Size, f.Symbols, f.References, f.Misses, f.shapes)
		put(p, f.Imports[:]...)
		p.strings(f.scopes)
		p.strings(f.targets)
		p.string(f.submodule)
	})
	putList(p, r.Excluded, func(e *Exclusion) {
		p.string(e.Path)
		p.string(string(e.Reason))
		put(p, e.Files)
	})
	return p.finish()
}

func (u *unpacker) manifest(r *Revision) {
	r.Files = getList(u, func() File {
		return File{
			Hash: u.string(), Path: u.string(), Language: u.string(), Skip: exclude.Reason(u.string()), Problem: u.string(),
			Broken: u.flag(), Blob: get[int64](u), links: get[int64](u),
			Size: get[int](u), Symbols: get[int](u), References: get[int](u), Misses: get[int](u), shapes: get[int](u),
			Imports: [...]int{get[int](u), get[int](u), get[int](u)}, scopes: u.strings(), targets: u.strings(), submodule: u.string(),
		}
	})
	r.Excluded = getList(u, func() Exclusion {
		return Exclusion{Path: u.string(), Reason: exclude.Reason(u.string()), Files: get[int](u)}
	})
}
