//go:build cgo

package ruby

import (
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// lexical finds a constant as Ruby does: in the classes around it, in the
// ancestors of the innermost, then at the top level.
func (r *resolver) lexical(file *source.File, e source.Expr) meaning {
	for nesting := e.X; nesting != 0; nesting = file.Exprs[nesting].X {
		if name := qualify(file.Exprs[nesting].Name, e.Name); name != file.Exprs[e.Y].Name {
			if m, ok := r.constant(name); ok {
				return m
			}
		}
	}
	if e.X != 0 {
		for _, ancestor := range r.inherited(value{name: file.Exprs[e.X].Name, side: onInstances}) {
			if m, ok := r.constantOf(ancestor, e.Name); ok {
				return m
			}
		}
	}
	if m, ok := r.constant(e.Name); ok {
		return m
	}
	if m := r.scoped(value{name: object}, e.Name); m.known {
		return m
	}
	return meaning{values: exactly(value{outside: true}), known: true}
}

func (r *resolver) scoped(owner value, name string) meaning {
	if owner.outside {
		return meaning{values: exactly(owner), known: true}
	}
	for _, ancestor := range r.lineage(value{name: owner.name, side: onInstances}) {
		if m, ok := r.constantOf(ancestor, name); ok {
			return m
		}
	}
	return meaning{}
}

func (r *resolver) constantOf(owner value, name string) (meaning, bool) {
	if owner.name == "" {
		return meaning{}, false
	}
	return r.constant(qualify(owner.name, name))
}

// constant returns the meaning of a whole name, if the repository defines it.
func (r *resolver) constant(name string) (meaning, bool) {
	candidates := r.definitions(name)
	switch {
	case len(candidates) == 0:
		return meaning{}, false
	case candidates[0].Kind == source.Constant:
		return r.meant(candidates), true
	}
	m := meaning{values: exactly(value{name: name, side: onClass}), known: true}
	// A module may be opened in hundreds of files, and only a use needs to know in which it ends.
	if !coreClasses()[name] && r.task == linking {
		m.symbol, m.known = r.nearest(candidates)
	}
	return m, true
}

type nameInArea struct{ name, area string }

var definitions source.Memo[nameInArea, []source.Symbol]

// definitions returns the declarations that define a constant, as opposed to
// those that reopen it: the ones in a file of its name, if there are any.
func (r *resolver) definitions(name string) []source.Symbol {
	return definitions.Get(r.Linker, nameInArea{name, r.area}, func() []source.Symbol {
		all := slices.DeleteFunc(slices.Clone(r.lookup(name)), func(s source.Symbol) bool { return s.Flags.Has(onInstances | onClass) })
		_, last := source.SplitName(name)
		for _, isLesser := range []func(source.Symbol) bool{
			func(s source.Symbol) bool { return s.Flags.Has(source.Hidden) },
			func(s source.Symbol) bool { return s.Kind != source.Constant && !isNamedFor(s.File.Path, last) },
		} {
			if better := slices.DeleteFunc(slices.Clone(all), isLesser); len(better) > 0 {
				all = better
			}
		}
		return all
	})
}

func isNamedFor(file, constant string) bool {
	return strings.EqualFold(strings.ReplaceAll(path.Base(file), "_", ""), constant+".rb")
}
