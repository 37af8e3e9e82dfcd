//go:build cgo

package c

import (
	"slices"
	"strconv"
	"sync"

	"gate/domain/source"
	"gate/domain/source/internal/memo"
	"gate/domain/source/nominal"
)

type linker struct {
	*nominal.Resolver
	visible     map[*source.File]bool
	borrowed    func() map[*source.File]bool
	units       map[*source.File]map[*source.File]bool
	names       map[string][]source.Symbol
	definitions map[*source.Decl]source.Symbol
	candidates  memo.Table[*source.Decl, []source.Symbol]
	found       memo.Table[search, nominal.Match]
}

// A name with more than maxDeclarations, or a prototype with more than
// maxDefinitions, is left ambiguous: telling them apart costs too much.
const (
	maxDeclarations = 200
	maxDefinitions  = 50
)

type search struct {
	namespace, name string
	role            nominal.Role
	args            int
}

func link(l *source.Linker) {
	k := &linker{
		units: map[*source.File]map[*source.File]bool{}, names: map[string][]source.Symbol{},
		definitions: map[*source.Decl]source.Symbol{},
	}
	k.Resolver = nominal.NewResolver(l, nominal.Rules{
		Global: k.global, InNamespace: k.inNamespace, Own: k.own, Define: k.definition, Associated: k.associated, Variants: k.variants,
		Fallback: k.undeclared, Overloads: !isC(l.Self), Library: library, Iteration: []string{"begin operator*"},
	})
	k.visible = k.unit(l.Self)
	k.borrowed = sync.OnceValue(k.seenByIncluders)
	k.linkIncludes()
	k.Link()
	k.linkPrototypes()
}

func isC(f *source.File) bool { return f.Language.Name == "c" }

// lookup lists the declarations with a qualified name that the file being linked
// sees. A header may also rely on the files that include it.
func (k *linker) lookup(name string) []source.Symbol {
	found, ok := k.names[name]
	if !ok {
		found = nominal.Keep(k.Lookup(programScope, name), func(s source.Symbol) bool { return k.visible[s.File] })
		if all := k.Lookup(programScope, name); len(found) == 0 && len(all) > 0 {
			found = nominal.Keep(all, func(s source.Symbol) bool { return k.borrowed()[s.File] })
		}
		k.names[name] = found
	}
	return found
}

// undeclared finds the field at a position of a structured binding, or else the
// macro that stands for a member, as st_mtime does for st_mtim.tv_sec.
func (k *linker) undeclared(v nominal.Value, q nominal.Query) nominal.Match {
	if position, err := strconv.Atoi(q.Name); err == nil && v.Kind == nominal.Object {
		fields := nominal.Keep(k.Members(programScope, v.Parts[0].Name), func(s source.Symbol) bool {
			return s.Kind == source.Field && s.File == v.Parts[0].File && !s.Flags.Has(prototype)
		})
		return nominal.Match{Symbols: fields[min(position, len(fields)):min(position+1, len(fields))], Value: v}
	}
	return nominal.Match{Symbols: nominal.Keep(k.lookup(q.Name), func(s source.Symbol) bool { return s.Kind == source.Macro && expands(s, q) })}
}

// associated finds a function in the namespace of an argument's class, or of a base.
func (k *linker) associated(argument nominal.Value, q nominal.Query) nominal.Match {
	if argument.Name == pointer && len(argument.Args) == 1 {
		argument = argument.Args[0]
	}
	if argument.Kind != nominal.Object {
		return nominal.Match{}
	}
	for _, class := range k.Ancestry(argument) {
		if class.Kind != nominal.Object {
			continue
		}
		found := k.entities(k.lookup(nominal.Join(class.Parts[0].Owner(), q.Name)), q)
		if found = nominal.Keep(found, func(s source.Symbol) bool { return s.Kind == source.Function }); len(found) > 0 {
			return nominal.Match{Symbols: found}
		}
	}
	return nominal.Match{}
}

func (k *linker) inNamespace(namespace nominal.Value, q nominal.Query) nominal.Match {
	m := k.within(namespace.Name, q)
	if !m.Found() && (namespace.Name == "" || namespace.Name == "std") {
		return nominal.Is(nominal.Outside, q.Name)
	}
	return m
}

// within finds a name in a namespace, or in those that it uses.
func (k *linker) within(namespace string, q nominal.Query) nominal.Match {
	return k.found.Get(&k.Budget, search{namespace, q.Name, q.Role, q.Args}, nominal.Match{}, func() nominal.Match { return k.search(namespace, q) })
}

func (k *linker) search(namespace string, q nominal.Query) (m nominal.Match) {
	if m = k.declared(nominal.Join(namespace, q.Name), q); m.Found() {
		return m
	}
	for _, used := range k.usedBy(namespace) {
		if found := k.declared(nominal.Join(used, q.Name), q); len(found.Symbols) > 0 {
			m.Symbols = append(m.Symbols, found.Symbols...)
		} else if found.Found() {
			return found
		}
	}
	return m
}

// usedBy lists the namespaces that using directives add to one, however indirectly.
func (k *linker) usedBy(namespace string) []string {
	all := []string{namespace}
	for i := 0; i < len(all); i++ {
		for _, s := range k.lookup(nominal.Join(all[i], directive)) {
			if used := k.Value(s.File, s.Type); used.Kind == nominal.Namespace && !slices.Contains(all, used.Name) {
				all = append(all, used.Name)
			}
		}
	}
	return all[1:]
}

func (k *linker) declared(name string, q nominal.Query) nominal.Match {
	all := k.lookup(name)
	if len(all) > 0 && all[0].Kind == source.Module {
		return nominal.Match{Value: nominal.Value{Kind: nominal.Namespace, Name: name, File: all[0].File}}
	}
	if found := k.entities(all, q); len(found) > 0 {
		if nominal.IsFunction(found[0].Decl) && k.Overloads {
			return nominal.Match{Symbols: found}
		}
		return anyOf(found, false)
	}
	var m nominal.Match
	for _, s := range all { // where an #if chooses among aliases, that to the repository counts
		isOurs := len(m.Symbols) > 0 || m.Value.File != nil && m.Value.Name != "std"
		if s.Flags.Has(using) && !isOurs {
			m = k.Follow(s.File, s.Type, q)
		}
	}
	return m
}

// own lists the members in the body of a class, nested classes that are defined outside it, and its own name, which is inherited too.
func (k *linker) own(t nominal.Value, q nominal.Query) []source.Symbol {
	if q.Role == nominal.AsType && k.Overloads && q.Name == nominal.LastName(t.Parts[0].Name) && !t.Parts[0].Flags.Has(unnamed|specialised) {
		return t.Parts[:1]
	}
	found := k.distinct(nominal.Keep(k.Declares(t, q.Name), func(s source.Symbol) bool { return !s.Flags.Has(unnamed) }))
	if len(found) == 1 && nominal.IsType(found[0].Decl) {
		return []source.Symbol{k.definition(found[0])}
	}
	return found
}
