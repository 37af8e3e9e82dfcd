//go:build cgo

// Package php reads PHP. A file's use declarations settle the full name of
// every class in it, so linking is a matter of looking those names up.
package php

import (
	"path"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// Language is PHP.
var Language = &source.Language{
	Name: "php",
	Claims: func(name string) bool {
		return nominal.OneOf(strings.ToLower(path.Ext(name)), ".php .phtml .php5 .php7 .ctp")
	},
	Extract: extract,
	Scopes:  func(file string, _ *source.Facts) []string { return []string{"php-file:" + file} },
	Link:    link,
}

// Flags of the imports, which are the files that require and include name.
const (
	// anchored marks a path that starts from __DIR__, and not from the include path.
	anchored = nominal.FirstFlag << iota
	// property marks a field, which a constant of the same name is not.
	property
	// insteadOf marks a hidden method whose Type is the trait that supplies it.
	insteadOf
)

func namespaceScope(name string) string { return "php:" + strings.ToLower(name) }

type linker struct{ *nominal.Resolver }

func link(l *source.Linker) {
	k := &linker{}
	k.Resolver = nominal.NewResolver(l, nominal.Rules{
		Global: k.global, InNamespace: k.inNamespace, Own: k.own, Import: k.use,
		Constructor: "__construct", Untyped: true, Library: library, Iteration: []string{"getIterator for", "current"},
	})
	k.Link()
	k.countMagic()
	for _, i := range l.Self.Imports {
		k.include(i)
	}
}

// global finds an unqualified function or constant, which falls back to the global namespace.
func (k *linker) global(q nominal.Query) nominal.Match {
	if m := k.inNamespace(nominal.Value{Name: q.Namespace()}, q); len(m.Symbols) > 0 {
		return m
	}
	return k.inNamespace(nominal.Value{}, q)
}

func (k *linker) inNamespace(namespace nominal.Value, q nominal.Query) nominal.Match {
	found := nominal.Keep(k.Fitting(k.find(namespaceScope(namespace.Name), "", q), q), func(s source.Symbol) bool {
		return nominal.IsType(s.Decl) == (q.Role == nominal.AsType)
	})
	if len(found) == 0 {
		return undeclared(namespace.Name, q)
	}
	return nominal.Match{Symbols: nominal.Prefer(found, func(s source.Symbol) bool { return s.File == q.File })}
}

func (k *linker) own(t nominal.Value, q nominal.Query) []source.Symbol {
	class := t.Parts[0]
	name, isProperty := strings.CutPrefix(q.Name, "$")
	q.Name = name
	found := nominal.Keep(k.find(class.Scope(), class.Name, q), func(s source.Symbol) bool {
		return s.File == class.File && s.Flags.Has(property) == isProperty
	})
	if len(found) > 0 && found[0].Flags.Has(insteadOf) {
		if trait := k.Value(class.File, found[0].Type); trait.Kind == nominal.Object {
			return k.Declares(trait, q.Name)
		}
	}
	return found
}

var foldedNames source.Memo[[2]string, map[string][]source.Symbol]

// find looks a name up. Letter case matters only for properties and constants.
func (k *linker) find(scope, owner string, q nominal.Query) []source.Symbol {
	if found := k.Lookup(scope, nominal.Join(owner, q.Name)); len(found) > 0 || q.Role == nominal.AsValue {
		return found
	}
	return foldedNames.Get(k.Linker, [2]string{scope, owner}, func() map[string][]source.Symbol {
		folded := map[string][]source.Symbol{}
		for _, s := range k.Members(scope, owner) {
			name := strings.ToLower(nominal.LastName(s.Name))
			folded[name] = append(folded[name], s)
		}
		return folded
	})[strings.ToLower(q.Name)]
}

func (k *linker) use(written string, target source.ExprID, line int32) {
	e := k.Self.Exprs[target]
	m := k.Follow(k.Self, target, nominal.QueryOf(k.Self, e))
	if scope := namespaceScope(written); len(m.Symbols) == 0 && len(k.Files(scope)) > 0 {
		k.ImportScope(scope, written, line)
	} else if namespace := k.Self.Exprs[e.X].Name; namespace == "" {
		k.ImportMatch(m, "", written, line) // the global namespace is also that of the builtins
	} else {
		k.ImportMatch(m, namespaceScope(namespace), written, line)
	}
}

// include links a path from the file's directory, or one without __DIR__ also from the root.
func (k *linker) include(i source.Import) {
	f := k.File(path.Join(path.Dir(k.Self.Path), i.Path))
	if f == nil && !i.Flags.Has(anchored) {
		f = k.File(path.Clean(i.Path))
	}
	switch {
	case f != nil:
		k.Imported(f.Path, i.Line)
	case strings.Contains("/"+i.Path, "/vendor/"):
		k.ImportedExternal(i.Path, i.Line)
	default:
		k.ImportUnresolved(i.Path, i.Line)
	}
}
