package golang

import (
	"go/token"
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// A binding is what a name or a selector means.
type binding struct {
	found  []member // the declarations; more than one only for twins
	other  operand  // a meaning that is no declaration, if its type is not nil
	missed bool     // it may mean a declaration that was not found
}

// A member is a declaration, with the type arguments of the type that it was selected from.
type member struct {
	source.Symbol
	arguments []*typ
}

func bindingOf(symbols []source.Symbol) binding {
	found := make([]member, len(symbols))
	for i, s := range symbols {
		found[i].Symbol = s
	}
	return binding{found: found}
}

// merge adds what a selector means in another build.
func (b *binding) merge(twin binding) {
	if b.found == nil {
		b.found = twin.found
	}
	for _, m := range twin.found {
		if !slices.ContainsFunc(b.found, func(known member) bool { return known.Symbol == m.Symbol }) {
			b.found = append(b.found, m)
		}
	}
	if twin.other.typ != nil {
		b.other.typ = either(b.other.typ, twin.other.typ)
	}
	b.missed = b.missed || twin.missed
}

// bind resolves a name, a selector or a literal's key in the file of u.
func (l *linker) bind(u *unit, e source.Expr) binding {
	switch e.Op {
	case source.OpName:
		return l.bindName(u, e.Name)
	case opKey:
		return l.bindKey(u, e)
	}
	x := l.eval(u, e.X)
	if x.kind == packageKind {
		return l.bindQualified(u, x.pkg, e.Name)
	}
	return l.bindMember(u, x.typ, e.Name)
}

func (l *linker) bindName(u *unit, name string) binding {
	if isBasic(name) {
		return binding{other: predeclared(name)}
	}
	// Most imports are named as their path ends, which spares resolving the others.
	if b, ok := l.bindImport(u, name, func(importPath string) bool { return lastElement(importPath) == name }); ok {
		return b
	}
	if found := l.declaredIn(u.pkg, name, u.File); len(found) > 0 {
		return bindingOf(found)
	}
	if meaning := predeclared(name); meaning.kind != unknownKind {
		return binding{other: meaning}
	}
	if b, ok := l.bindImport(u, name, func(string) bool { return true }); ok {
		return b
	}
	if u.pkg.outline != nil {
		return l.bindQualified(u, u.pkg, name)
	}
	return l.bindDotted(u, name)
}

// bindImport finds the import with the given name, among the renamed and those that pass worthTrying.
func (l *linker) bindImport(u *unit, name string, worthTrying func(importPath string) bool) (binding, bool) {
	for i, imported := range u.Imports {
		if imported.Alias == name || imported.Alias == "" && worthTrying(imported.Path) && l.imported(u, i).mayBeNamed(name) {
			return binding{other: operand{typ: &typ{kind: packageKind, pkg: l.imported(u, i)}}}, true
		}
	}
	return binding{}, false
}

func (l *linker) imported(u *unit, position int) *pkg {
	if u.imported[position] == nil {
		u.imported[position] = l.importOf(u, u.Imports[position].Path)
	}
	return u.imported[position]
}

// mayBeNamed reports whether p has the name. Without its source, the path must
// show it, as "go-yaml.v3" does "yaml". No edge depends on that.
func (p *pkg) mayBeNamed(name string) bool {
	if p.outcome == source.Resolved {
		return p.name == name
	}
	last := lastElement(p.path)
	return last == name || path.Base(p.path) == name ||
		!isStandard(p.path) && strings.Contains(strings.ToLower(strings.ReplaceAll(last, "-", "")), name)
}

// lastElement returns the end of an import path, before any major version.
func lastElement(importPath string) string {
	dir, last := path.Split(importPath)
	if dir != "" && len(last) > 1 && last[0] == 'v' && strings.Trim(last[1:], "0123456789") == "" {
		return path.Base(dir)
	}
	return last
}

// bindDotted finds a name among the packages that are imported with a dot.
func (l *linker) bindDotted(u *unit, name string) binding {
	b := binding{missed: true}
	for i, imported := range u.Imports {
		if imported.Alias == "." && token.IsExported(name) {
			switch candidate := l.bindQualified(u, l.imported(u, i), name); {
			case len(candidate.found) > 0:
				return candidate
			case !candidate.missed:
				b = candidate
			}
		}
	}
	return b
}

func (l *linker) bindQualified(u *unit, p *pkg, name string) binding {
	if p.outcome != source.Unresolved {
		if found := l.declaredIn(p, name, u.File); len(found) > 0 {
			return bindingOf(found)
		}
	}
	if p.outcome == source.External {
		return binding{other: operand{&typ{kind: outsideKind, pkg: p, name: name}, true}}
	}
	return binding{missed: true}
}

func (l *linker) bindKey(u *unit, e source.Expr) binding {
	t := l.eval(u, e.X).pointee()
	switch under := l.underlying(t.alternatives()[0]); under.kind {
	case namedKind, structKind:
		return l.bindMember(u, t, e.Name)
	case unknownKind:
		return binding{missed: true}
	case outsideKind:
		if token.IsExported(e.Name) { // any other cannot be a field
			return binding{}
		}
	}
	if e.Y == 0 {
		return binding{}
	}
	return l.bindName(u, e.Name)
}

// declaredIn returns the declarations of a name in p that the file user can mean.
func (l *linker) declaredIn(p *pkg, name string, user *source.File) []source.Symbol {
	return l.visible(p, user, l.declarations(p, name, (*source.Linker).Lookup, func(d *source.Decl) string { return d.Name }))
}

// declarations asks the scopes of p for a key. An outline is in none, so keyOf searches it.
func (l *linker) declarations(p *pkg, key string, ask func(l *source.Linker, scope, key string) []source.Symbol, keyOf func(*source.Decl) string) (all []source.Symbol) {
	switch {
	case p.outline != nil:
		for i := range p.outline.Decls {
			if d := &p.outline.Decls[i]; keyOf(d) == key {
				all = append(all, source.Symbol{Decl: d, File: p.outline})
			}
		}
	case p.outcome == source.Resolved:
		all = ask(l.Linker, p.scope, key)
		if p.path == l.self.pkg.path && isTest(l.Self.Path) {
			if inTests := ask(l.Linker, l.Self.Home(), key); len(inTests) > 0 {
				all = append(all, inTests...)
			}
		}
	}
	return all
}

// visible keeps the declarations of one name that the file user can mean. One
// in that very file rules out the others. The result may be shared.
func (l *linker) visible(p *pkg, user *source.File, all []source.Symbol) []source.Symbol {
	if own := slices.IndexFunc(all, func(s source.Symbol) bool { return s.File == user }); own >= 0 && !isAliasMember(all[own]) {
		return all[own : own+1]
	}
	hidden := func(s source.Symbol) bool { return !l.sees(p, user, s.File) }
	if !slices.ContainsFunc(all, hidden) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), hidden)
}

func isAliasMember(s source.Symbol) bool { return strings.HasSuffix(s.Name, aliasMember) }

// sees reports whether file is part of p in a build that has both user and the linked file.
func (l *linker) sees(p *pkg, user, file *source.File) bool {
	switch {
	case file == user:
		return true
	case file.Package != p.name && p.outline == nil:
		return false
	case len(file.Settings) == 0:
		return true
	case isIgnored(file):
		// "go run a.go b.go" builds such files together.
		return file.Setting(ignoredSetting) == byTag && l.Self.Setting(ignoredSetting) == byTag &&
			p.path == l.self.pkg.path && p.name == l.Self.Package && l.compatible(l.Self, file)
	}
	return l.compatible(l.Self, file) && (user == l.Self || l.compatible(user, file))
}
