//go:build cgo

package c

import (
	"path"
	"slices"
	"strconv"
	"strings"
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

// seesHeaderOf reports whether a symbol is a function of a.c, and the file being linked includes
// a.h. A macro there must have declared it.
func (k *linker) seesHeaderOf(s source.Symbol) bool {
	if s.Kind != source.Function || s.Flags.Has(internal|prototype) {
		return false
	}
	return slices.ContainsFunc(k.inclusions(s.File), func(i inclusion) bool { return k.visible[i.file] && stem(i.file) == stem(s.File) })
}

func stem(f *source.File) string { return strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path)) }

// anyOf returns the match for declarations of one name. Where several headers have one, an #if must choose among them.
func anyOf(symbols []source.Symbol, differ bool) nominal.Match {
	if differ || !nominal.OneNode(symbols) {
		return nominal.AnyOf(nominal.Match{Symbols: symbols})
	}
	return nominal.Match{Symbols: symbols}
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

// expands reports whether a symbol is a macro that applies: one with parameters must be called.
func expands(s source.Symbol, q nominal.Query) bool {
	return s.Kind == source.Macro && (q.Args >= 0 || !s.Flags.Has(nominal.Callable))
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
