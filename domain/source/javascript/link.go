//go:build cgo

package javascript

import (
	"path"
	"slices"
	"sync"

	"gate/domain/source"
	"gate/domain/source/internal/memo"
)

const (
	elementsPerStep = 8    // of a list, as the budget counts them
	maxListed       = 1024 // elements of a list, or declarations of one name
)

// A linker evaluates expressions on behalf of one file.
type linker struct {
	*source.Linker
	budget            memo.Budget
	importsImplicitly func() bool // the file is in a project whose exports need no import

	types     memo.Table[site, *typ]
	found     memo.Table[query, []match]
	members   memo.Table[selection, []match]
	envs      map[env]*env
	instances map[instanceKey]*typ
	literals  map[string]*typ
	expanding map[*source.Decl]int
	counted   map[*typ]bool // the types whose members were all counted as unresolved
}

func link(base *source.Linker) {
	if !hasCode(base.Self) {
		return
	}
	l := &linker{
		Linker: base, envs: map[env]*env{}, instances: map[instanceKey]*typ{}, literals: map[string]*typ{},
		expanding: map[*source.Decl]int{}, counted: map[*typ]bool{},
	}
	l.importsImplicitly = sync.OnceValue(func() bool { return nuxtConfig(base, path.Dir(base.Self.Path)) != nil })
	for _, i := range l.Self.Imports {
		l.linkImport(i)
	}
	for _, use := range l.Self.Uses {
		l.budget.Renew()
		l.linkUse(use)
	}
	for i := range l.Self.Decls {
		switch d := &l.Self.Decls[i]; {
		case d.Flags.Has(source.Hidden):
		case d.Flags.Has(inLiteral):
			l.budget.Renew()
			_, name := source.SplitName(d.Name)
			for _, m := range l.keyed(site{file: l.Self, id: d.Bases}, name) {
				l.Relate(source.DeclID(i), source.Overrides, m.symbols[0])
			}
		case d.Flags.Has(isStatic):
		case d.Bases != 0:
			l.budget.Renew()
			l.linkBases(source.DeclID(i))
		case d.Kind == source.Method:
			l.budget.Renew()
			l.linkOverrides(source.DeclID(i))
		}
	}
}

func (l *linker) linkImport(i source.Import) {
	if i.Flags.Has(isComputed) {
		l.ImportUnresolved(i.Path, i.Line)
		return
	} else if i.Flags.Has(isPattern) {
		for _, file := range l.matching(i.Path) {
			l.Imported(file.Path, i.Line)
		}
		return
	}
	switch m := resolveModule(l.Linker, l.Self, i.Path, i.Flags.Has(viaRequire)); {
	case m.file != nil:
		l.Imported(m.file.Path, i.Line)
	case m.external:
		l.ImportedExternal(i.Path, i.Line)
	default:
		l.ImportUnresolved(i.Path, i.Line)
	}
}

func (l *linker) linkUse(use source.Use) {
	switch at := (site{file: l.Self, id: use.Expr}); at.expr().Op {
	case opType:
		l.linkName(use, at.x(), isType)
	case opConstructor:
		l.refer(use, l.constructor(l.typeOf(at.x())))
	case opKey:
		if members := l.keyed(at.x(), at.expr().Name); len(members) > 1 {
			l.Miss(use, at.expr().Name)
		} else {
			l.refer(use, members)
		}
	case opAnyMember:
		l.missMembers(use, l.typeOf(at.x()))
	case opLazy:
		if file, _ := l.moduleAt(at.x()); file != nil {
			l.linkLazy(use, file)
		}
	case opMatching:
		for _, file := range l.matching(at.expr().Name) {
			l.budget.Renew()
			l.linkLazy(use, file)
		}
	case opRegistered:
		l.missRegistered(use, at.expr().Name)
	default:
		l.linkName(use, at, isValue)
	}
}

// keyed returns the repository's members that a key may set in a literal of the expected type.
func (l *linker) keyed(expected site, name string) []match {
	members := slices.DeleteFunc(l.member(l.typeOf(expected), name), func(m match) bool {
		return !m.isOurs() || m.symbols[0].Flags.Has(inLiteral|source.Hidden)
	})
	return slices.CompactFunc(members, func(a, b match) bool { return a.symbols[0] == b.symbols[0] })
}

func (l *linker) linkName(use source.Use, at site, meaning source.Flags) {
	if l.refer(use, l.find(at, meaning)) {
		return
	}
	switch e := at.expr(); {
	case e.Op == opRequire:
		l.missExport(use, at, defaultName, meaning)
	case e.Op != opImport && e.Name != "":
		if l.Miss(use, e.Name); isModule(at.x().expr().Op) {
			l.missExport(use, at.x(), e.Name, meaning)
		}
	}
}

// missExport counts a use for what a module's likely file exports, since that may be declared under another name.
func (l *linker) missExport(use source.Use, module site, export string, meaning source.Flags) {
	e := module.expr()
	file := resolveModule(l.Linker, module.file, e.Name, e.Op == opRequire).likely
	if file == nil || !hasCode(file) {
		return
	}
	for _, m := range l.exported(file, export, meaning) {
		if m.isOurs() {
			_, name := source.SplitName(m.symbols[0].Name)
			l.Miss(use, name)
		}
	}
}

// refer records what a use means, and reports whether that is all of it.
func (l *linker) refer(use source.Use, matches []match) bool {
	complete := len(matches) > 0
	for _, m := range matches {
		complete = complete && !m.lost
		if m.isOurs() {
			l.Refer(use, m.symbols[0])
		}
	}
	return complete
}

// linkBases relates a class or interface to what it extends and implements.
func (l *linker) linkBases(id source.DeclID) {
	self := l.instance(source.Symbol{Decl: &l.Self.Decls[id], File: l.Self}, nil)
	for _, base := range l.bases(self, true) {
		if base.is(instance) && base.symbol.File != builtins().file {
			l.Relate(id, source.Extends, base.symbol)
		}
	}
}

func (l *linker) linkOverrides(method source.DeclID) {
	owner, name := source.SplitName(l.Self.Decls[method].Name)
	symbols := l.lookup(l.Self, owner)
	if len(symbols) == 0 || name == constructorName || name[0] == '#' {
		return
	}
	seen := map[*source.Decl]bool{}
	var visit func(t *typ)
	visit = func(t *typ) {
		for _, base := range l.bases(t, true) {
			if base == nil || base.kind != instance || seen[base.symbol.Decl] || !l.budget.Enter() {
				continue
			}
			seen[base.symbol.Decl] = true
			if own := l.ownMembers(base, name); len(own) == 0 {
				visit(base)
			} else if own[0].isOurs() {
				l.Relate(method, source.Overrides, own[0].symbols[0])
			}
			l.budget.Leave()
		}
	}
	seen[symbols[0].Decl] = true
	visit(l.instance(symbols[0], nil))
}
