//go:build cgo

package c

import (
	"path"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// A plain name may be a macro, a declaration in an enclosing namespace, or a library's.

func (k *linker) global(q nominal.Query) nominal.Match {
	m := k.likeliest(q)
	if m.Value.Kind == nominal.Outside && k.isInOpenedNamespace(q) {
		return nominal.Match{}
	}
	isGlobal := len(m.Symbols) > 0 && m.Symbols[0].Owner() == "" && m.Symbols[0].Kind != source.Macro
	return m.Doubted(k.passesOver(m, q) || isGlobal && k.isInOpenedNamespace(q))
}

// passesOver reports whether a match leaves out a macro or a type that another configuration would choose.
func (k *linker) passesOver(m nominal.Match, q nominal.Query) bool {
	name := q.Name
	if len(m.Symbols) > 0 {
		name = m.Symbols[0].Name
	}
	all := k.Lookup(programScope, name)
	return len(all) <= maxDeclarations && slices.ContainsFunc(all, func(other source.Symbol) bool {
		isChosen := func(s source.Symbol) bool { return s.File == other.File }
		switch {
		case slices.ContainsFunc(m.Symbols, isChosen):
			return false
		case other.Kind == source.Macro: // the includers of a header may define it first
			return expands(other, q) && (k.visible[other.File] || k.borrowed()[other.File])
		}
		isType := len(m.Symbols) > 0 && nominal.IsType(m.Symbols[0].Decl)
		return isType && nominal.IsType(other.Decl) && isEntity(other) && !other.Flags.Has(prototype) && k.visible[other.File]
	})
}

// isInOpenedNamespace reports whether a name is declared in a namespace that macros open elsewhere.
// The body of a macro may mean it, and so may what follows one that was not expanded.
func (k *linker) isInOpenedNamespace(q nominal.Query) bool {
	return slices.ContainsFunc(k.lookup(opened), func(s source.Symbol) bool {
		namespace := s.File.Exprs[s.Type].Name
		return slices.ContainsFunc(append(k.usedBy(namespace), namespace), func(owner string) bool {
			return owner != "" && len(k.Lookup(programScope, nominal.Join(owner, q.Name))) > 0
		})
	})
}

// likeliest finds what a plain name means in the usual configuration.
func (k *linker) likeliest(q nominal.Query) nominal.Match {
	macros := nominal.Keep(k.lookup(q.Name), func(s source.Symbol) bool { return s.Kind == source.Macro })
	if standardMacros()[q.Name] { // the library has it, whatever a header would do without
		macros = nominal.Keep(macros, func(s source.Symbol) bool { return k.visible[s.File] && !s.Flags.Has(fallback) })
	}
	macros = nominal.Prefer(macros, func(s source.Symbol) bool { return s.File == q.File })
	var m nominal.Match
	for namespace, more := q.Namespace(), true; more && !m.Found(); namespace, _ = source.SplitName(namespace) {
		m, more = k.within(namespace, q), namespace != ""
	}
	switch expanding := nominal.Keep(macros, func(s source.Symbol) bool { return expands(s, q) }); {
	case len(expanding) > 0:
		// One branch of an #if may have a function where another has a macro. One without parameters renames the function too.
		others := nominal.Keep(m.Symbols, func(s source.Symbol) bool {
			return s.Name == q.Name && (s.File == expanding[0].File || !expanding[0].Flags.Has(nominal.Callable))
		})
		return anyOf(slices.Concat(expanding, others), len(others) > 0)
	case m.Found():
		return m
	case len(macros) > 0: // it is handed to another macro, or was taken out for the grammar
		return anyOf(macros, false)
	}
	if defined := nominal.Keep(k.Lookup(programScope, q.Name), k.seesHeaderOf); len(defined) > 0 && q.Args >= 0 {
		return nominal.Match{Symbols: defined}
	}
	if slices.ContainsFunc(k.Lookup(programScope, q.Name), func(s source.Symbol) bool { return mayBeIncluded(s, q) }) {
		return nominal.Match{}
	}
	return nominal.Is(nominal.Outside, q.Name)
}

// mayBeIncluded reports whether a header that was not found, such as one that the build writes, could lead to a symbol.
func mayBeIncluded(s source.Symbol, q nominal.Query) bool {
	switch {
	case s.Flags.Has(source.Hidden):
		return false
	case isHeader(s.File) && s.Kind == source.Macro:
		return expands(s, q) && !standardMacros()[q.Name]
	case isHeader(s.File) && s.Kind == source.Constant:
		return q.Role != nominal.AsType
	case s.Flags.Has(internal) && !isHeader(s.File):
		return false
	}
	return s.Kind == source.Function && q.Args >= 0 || nominal.IsType(s.Decl) && q.Role == nominal.AsType
}

func isHeader(f *source.File) bool {
	return !strings.HasPrefix(strings.ToLower(path.Ext(f.Path)), ".c")
}

// seesHeaderOf reports whether a symbol is a function of a.c, and the file being linked includes
// a.h. A macro there must have declared it.
func (k *linker) seesHeaderOf(s source.Symbol) bool {
	if s.Kind != source.Function || s.Flags.Has(internal|prototype) {
		return false
	}
	return slices.ContainsFunc(k.inclusions(s.File), func(i inclusion) bool { return k.visible[i.file] && stem(i.file) == stem(s.File) })
}

func stem(f *source.File) string { return strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path)) }

// expands reports whether a symbol is a macro that applies: one with parameters must be called.
func expands(s source.Symbol, q nominal.Query) bool {
	return s.Kind == source.Macro && (q.Args >= 0 || !s.Flags.Has(nominal.Callable))
}
