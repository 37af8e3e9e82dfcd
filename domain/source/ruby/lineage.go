//go:build cgo

package ruby

import (
	"slices"

	"gate/domain/source"
)

// A parent is a declaration of a superclass or a mixin, and what that names.
type parent struct {
	source.Symbol
	class value
}

// parentsByRelation has those of one class, under superclass, includes and so on.
type parentsByRelation map[string][]parent

var sharedParents source.Memo[nameInArea, parentsByRelation]

// maxParentsMet bounds the ancestors in which the names of one class's own parents are sought.
const maxParentsMet = 32

// parents returns what a class is related to in one way. Every file and every search for a parameter
// asks about the same few bases, so each is resolved once for the tree.
func (r *resolver) parents(class, relation string) []parent {
	if r.task == findingParents {
		if r.followed > maxParentsMet {
			return nil
		}
		return r.resolveParents(class, relation)
	}
	return r.related.Get(&r.budget, class, nil, func() parentsByRelation {
		return sharedParents.Get(r.Linker, nameInArea{class, r.area}, func() parentsByRelation { return r.findParents(class) })
	})[relation]
}

func (r *resolver) findParents(class string) parentsByRelation {
	finder := &resolver{Linker: r.Linker, task: findingParents, from: &source.File{}, area: r.area}
	if defined := r.definitions(class); len(defined) > 0 {
		finder.from = defined[0].File
	}
	all := parentsByRelation{}
	for _, relation := range []string{superclass, includes, prepends, extends, bestows} {
		if found := finder.resolveParents(class, relation); found != nil {
			all[relation] = found
		}
	}
	return all
}

func (r *resolver) resolveParents(class, relation string) (found []parent) {
	declared := r.lookup(qualify(class, relation))
	written := func(s source.Symbol) string { return s.File.Exprs[s.Type].Name }
	differs := func(s source.Symbol) bool { return written(s) != written(declared[0]) }
	if relation == superclass && len(declared) > 1 && !slices.ContainsFunc(declared, differs) {
		declared = declared[:1] // a class that is reopened may repeat it
	}
	r.followed += len(declared)
	for _, s := range declared {
		found = append(found, parent{s, r.meaning(s.File, s.Type).only()})
	}
	return found
}

// maxLineage bounds the ancestors of a class.
const maxLineage = 256

// lineage lists where the methods of a value are sought, in order. A library's
// superclass is an outside value with a side; a library's mixin is left out.
func (r *resolver) lineage(of value) []value {
	if of.name == "" {
		return nil
	}
	return r.ancestors.Get(&r.budget, of, []value{of}, func() []value { return r.linearize(of) })
}

func (r *resolver) linearize(of value) (all []value) {
	inherited := r.parentLineage(of)
	r.ancestors.Set(of, append([]value{of}, inherited...))
	if of.side == onClass {
		all = r.mixins(of, extends, []value{of}, inherited)
		for _, mixin := range r.lineage(value{name: of.name, side: onInstances}) {
			if mixin.name != "" && mixin.name != of.name {
				all = r.mixins(mixin, bestows, all, inherited)
			}
		}
	} else {
		all = r.mixins(of, includes, append(r.mixins(of, prepends, nil, nil), of), inherited)
	}
	all = append(all, inherited...)
	return all[:min(len(all), maxLineage)]
}

func (r *resolver) parentLineage(of value) []value {
	base := value{outside: coreClasses()[of.name] && of.name != object}
	var mixins []value
	if declared, ok := r.superclass(of.name); ok {
		base = declared.class
		if mixin := libraryMixins[spelling(declared.File, declared.Type)]; of.side == onInstances {
			mixins = r.lineage(value{name: mixin, side: onInstances})
		}
	}
	if base.outside {
		return append(slices.Clip(mixins), value{side: of.side, outside: true})
	}
	return slices.Concat(r.lineage(value{name: base.name, side: of.side}), mixins)
}

// superclass returns that of a class. Where classes of one name have several, it is the nearest one's.
func (r *resolver) superclass(class string) (parent, bool) {
	all := r.parents(class, superclass)
	declarations := make([]source.Symbol, len(all))
	for i, p := range all {
		declarations[i] = p.Symbol
	}
	nearest, ok := r.nearest(declarations)
	if !ok {
		return parent{}, false
	}
	return all[slices.Index(declarations, nearest)], true
}

// spelling returns the last parts of a constant's path, as it is written.
func spelling(file *source.File, id source.ExprID) (name string) {
	for range 3 {
		if e := file.Exprs[id]; e.Op == opScoped {
			name, id = "."+e.Name+name, e.X
		}
	}
	return file.Exprs[id].Name + name
}

// mixins appends the modules that a class mixes in one way, the latest first,
// unless it has them already.
func (r *resolver) mixins(class value, how string, all, inherited []value) []value {
	for _, mixin := range slices.Backward(r.parents(class.name, how)) {
		for _, ancestor := range r.lineage(value{name: mixin.class.name, side: onInstances}) {
			if len(all) < maxLineage && !slices.Contains(all, ancestor) && !slices.Contains(inherited, ancestor) {
				all = append(all, ancestor)
			}
		}
	}
	return all
}

// inherited lists the ancestors that come after a class's own methods.
func (r *resolver) inherited(of value) []value {
	all := r.lineage(of)
	return all[slices.Index(all, of)+1:]
}
