//go:build cgo

package c

import (
	"slices"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// One name may have many declarations. These tell which of them are one entity, and which a use can mean.

// distinct keeps one declaration of each entity: its definition, or else its first prototype.
func (k *linker) distinct(symbols []source.Symbol) []source.Symbol {
	if len(symbols) < 2 || len(symbols) > maxDeclarations {
		return symbols
	}
	var kept []source.Symbol
	for _, s := range symbols {
		i := slices.IndexFunc(kept, func(other source.Symbol) bool { return sameEntity(other, s) })
		switch {
		case i < 0, !kept[i].Flags.Has(prototype) && !s.Flags.Has(prototype):
			kept = append(kept, s)
		case kept[i].Flags.Has(prototype) && !s.Flags.Has(prototype) && !nominal.IsFunction(s.Decl):
			kept[i] = s
		case nominal.IsFunction(s.Decl) && standsFor(s, kept[i]):
			kept[i] = s
		}
	}
	return kept
}

// standsFor reports whether a tells more of a function than b: it has the default
// arguments, or else it is the prototype, which leads to every definition.
func standsFor(a, b source.Symbol) bool {
	requiredByA, mostByA := nominal.ArgumentRange(a)
	requiredByB, mostByB := nominal.ArgumentRange(b)
	if requiredByA != requiredByB && mostByA == mostByB {
		return requiredByA < requiredByB
	}
	return a.Flags.Has(prototype) && !b.Flags.Has(prototype)
}

func sameEntity(a, b source.Symbol) bool {
	if nominal.IsType(a.Decl) != nominal.IsType(b.Decl) || nominal.IsFunction(a.Decl) != nominal.IsFunction(b.Decl) {
		return false
	}
	return isC(a.File) || isC(b.File) || nominal.SameParameters(a, b)
}

// anyOf returns the match for declarations of one name. Where several headers have one, an #if must choose among them.
func anyOf(symbols []source.Symbol, differ bool) nominal.Match {
	if differ || !nominal.OneNode(symbols) {
		return nominal.AnyOf(nominal.Match{Symbols: symbols})
	}
	return nominal.Match{Symbols: symbols}
}

func isEntity(s source.Symbol) bool {
	return !s.Flags.Has(using|unnamed|specialised) && s.Kind != source.Macro && s.Kind != source.Module
}

// entities narrows declarations of one name down to what a query can mean.
func (k *linker) entities(all []source.Symbol, q nominal.Query) []source.Symbol {
	found := k.Fitting(k.distinct(nominal.Keep(all, isEntity)), q)
	found = nominal.Prefer(found, func(s source.Symbol) bool { return q.Role == nominal.AsType || !nominal.IsType(s.Decl) })
	found = nominal.Prefer(found, func(s source.Symbol) bool {
		return nominal.IsFunction(s.Decl) || s.File == k.Self || k.visible[s.File] && s.Kind == source.Variable
	})
	if len(found) > 1 && !slices.ContainsFunc(found, func(s source.Symbol) bool { return !nominal.IsType(s.Decl) }) {
		// Of the types that an #if chooses among, a header's is meant for others, and a class has members to find.
		found = nominal.Prefer(found, func(s source.Symbol) bool { return !isC(s.File) })
		if nominal.OneNode(found) {
			found = nominal.Prefer(found, func(s source.Symbol) bool { return s.Kind != source.Type })
			found = k.ownAliases(found)
		}
	}
	if len(found) == 1 && nominal.IsType(found[0].Decl) && found[0].Flags.Has(prototype) {
		if found[0] = k.definition(found[0]); found[0].Flags.Has(prototype) && found[0].Flags.Has(source.Hidden) {
			return nil
		}
	}
	return found
}

// ownAliases leaves out the aliases of a library's types, if the usual configuration has one of the repository's.
func (k *linker) ownAliases(all []source.Symbol) []source.Symbol {
	own := nominal.Prefer(all, func(s source.Symbol) bool { return s.Kind != source.Type || !k.Value(s.File, s.Type).Foreign() })
	if slices.ContainsFunc(own, func(s source.Symbol) bool { return !s.Flags.Has(optional) }) {
		return own
	}
	return all
}
