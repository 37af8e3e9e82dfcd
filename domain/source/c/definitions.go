//go:build cgo

package c

import (
	"slices"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// A prototype leads to its definitions, and a definition back to its prototypes.

// definition returns the one definition that linkage gives a prototype, or else the prototype.
func (k *linker) definition(s source.Symbol) source.Symbol {
	if !s.Flags.Has(prototype) {
		return s
	}
	defined, ok := k.definitions[s.Decl]
	if ok {
		return defined
	}
	all := k.definitionsOf(s)
	all = nominal.Prefer(all, func(d source.Symbol) bool { return k.visible[d.File] })
	if len(all) <= maxDefinitions {
		all = nominal.Prefer(all, func(d source.Symbol) bool { return k.includes(d.File, s.File) })
	}
	if defined = s; len(all) > 0 && nominal.OneNode(all) {
		defined = all[0]
	}
	k.definitions[s.Decl] = defined
	return defined
}

// variants lists the definitions of a prototype that has several, such as one for each platform.
func (k *linker) variants(s source.Symbol) []source.Symbol {
	if s.Kind == source.Function && s.Flags.Has(internal) && s.File != k.Self { // another branch of an #if may only declare it
		others := k.lookup(s.Name)
		if i := slices.IndexFunc(others, func(p source.Symbol) bool {
			return p.File == s.File && p.Flags.Has(prototype) && !p.Flags.Has(internal)
		}); i >= 0 {
			s = others[i]
		}
	}
	if !s.Flags.Has(prototype) || nominal.IsType(s.Decl) {
		return nil
	}
	if all := k.definitionsOf(s); len(all) <= maxDefinitions {
		return nominal.Keep(all, func(d source.Symbol) bool { return k.includes(d.File, s.File) })
	}
	return nil
}

func (k *linker) definitionsOf(s source.Symbol) []source.Symbol {
	return k.candidates.Get(&k.Budget, s.Decl, nil, func() []source.Symbol {
		// An alias may spell a parameter's type in another way.
		return nominal.Prefer(k.linkable(s), func(d source.Symbol) bool { return sameEntity(s, d) })
	})
}

// linkable lists the definitions that a prototype may have, going by name, linkage and number of parameters.
func (k *linker) linkable(s source.Symbol) []source.Symbol {
	candidates := k.Lookup(programScope, s.Name)
	if s.Kind == source.Method {
		// After a using directive, a definition leaves the namespaces of its class out.
		short := nominal.LastName(s.Owner()) + "." + nominal.LastName(s.Name)
		candidates = append(candidates, nominal.Keep(k.Lookup(programScope, short), func(d source.Symbol) bool {
			return short != s.Name && d.Flags.Has(outOfLine) && k.includes(d.File, s.File)
		})...)
	}
	return nominal.Keep(candidates, func(d source.Symbol) bool {
		switch {
		case d.Flags.Has(prototype) || !isEntity(d):
			return false
		case !sameEntity(s, d):
			return nominal.IsFunction(s.Decl) && nominal.IsFunction(d.Decl) && !d.Flags.Has(internal) && d.File != s.File &&
				nominal.Length(s.File, s.Params) == nominal.Length(d.File, d.Params) && k.includes(d.File, s.File)
		case k.visible[d.File]:
			return true
		case s.Flags.Has(internal) || d.Flags.Has(internal):
			return false
		}
		// Two classes in different programs may share a name, and two C files a tag.
		return s.Kind != source.Method && !nominal.IsType(s.Decl) || !isC(d.File) && nominal.IsType(s.Decl) || k.includes(d.File, s.File)
	})
}

// linkPrototypes ties each definition of the file to its prototypes elsewhere.
// Where it is one of several, such as one for each platform, callers end at
// the prototype and reach it as they would an override.
func (k *linker) linkPrototypes() {
	for i := range k.Self.Decls {
		d := source.Symbol{Decl: &k.Self.Decls[i], File: k.Self}
		if d.Flags.Has(prototype|source.Hidden) || !nominal.IsFunction(d.Decl) && d.Kind != source.Variable {
			continue
		}
		k.Budget.Renew()
		for _, s := range k.prototypesOf(d) {
			if s.File == k.Self || !s.Flags.Has(prototype) || !sameEntity(s, d) {
				continue
			}
			k.Refer(source.Use{From: source.DeclID(i), Line: d.Line}, s)
			if others := k.definitionsOf(s); !nominal.OneNode(others) {
				k.Relate(source.DeclID(i), source.Overrides, s)
			}
		}
	}
}

func (k *linker) prototypesOf(d source.Symbol) []source.Symbol {
	if owner := k.Value(k.Self, k.Self.Element(d.Bases, 0)); owner.Kind == nominal.Object {
		return k.Declares(owner, nominal.LastName(d.Name))
	}
	return k.lookup(d.Name)
}
