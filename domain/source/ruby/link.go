//go:build cgo

package ruby

import (
	"slices"
	"strconv"
	"strings"

	"gate/domain/source"
	"gate/domain/source/internal/memo"
)

// A resolver links one file, or works out something that the files of a tree share.
// For that it starts afresh, so that the result is the same whichever file asks first.
type resolver struct {
	*source.Linker
	task      task
	from      *source.File // the file from which declarations are near or far
	area      string
	required  []*source.File
	followed  int // the parameters, or the parents, that its task has led through
	budget    memo.Budget
	meanings  memo.Table[located, meaning]
	ancestors memo.Table[value, []value]
	related   memo.Table[string, parentsByRelation]
}

// A task is what a resolver is for. It takes shared results only from later tasks, so none waits for itself.
type task uint8

const (
	linking task = iota
	findingArguments
	findingCallers
	findingParents
)

type located struct {
	file *source.File
	id   source.ExprID
}

// A meaning is what an expression refers to, and what it holds.
type meaning struct {
	values
	symbol source.Symbol
	known  bool // it can mean nothing but that symbol, if it has one
}

func link(l *source.Linker) {
	r := &resolver{Linker: l, from: l.Self, area: area(l.Self.Path)}
	for _, i := range l.Self.Imports {
		r.linkImport(i)
	}
	for id := range l.Self.Decls {
		r.linkAncestors(source.DeclID(id))
	}
	for _, use := range l.Self.Uses {
		r.budget.Renew()
		r.linkUse(use)
	}
	related := make(map[string]source.Flags)
	for id := range l.Self.Decls {
		r.budget.Renew()
		if d := &l.Self.Decls[id]; d.Flags&^related[d.Name] != 0 {
			related[d.Name] |= d.Flags
			r.linkOverrides(source.DeclID(id))
		}
	}
}

func (r *resolver) linkUse(use source.Use) {
	e := r.Self.Exprs[use.Expr]
	if e.Op == opComputed {
		r.missMatching(use, r.meaning(r.Self, e.X).values, e.Name)
		return
	}
	m := r.meaning(r.Self, use.Expr)
	if m.symbol.Decl != nil {
		r.Refer(use, m.symbol)
	}
	// What every object has is nearly always Ruby's own, and surely so if no class here defines it.
	if !m.known && (!isCommon(e.Name) || len(r.Lookup(redefined, e.Name)) > 0) {
		r.Miss(use, e.Name)
	}
}

func isCommon(method string) bool { return universal()[method] || operators()[method] }

// linkAncestors relates a class or module, where it is defined, to its parents and mixins.
func (r *resolver) linkAncestors(id source.DeclID) {
	d := &r.Self.Decls[id]
	if d.Kind != source.Class && d.Kind != source.Module || d.Flags.Has(source.Hidden) {
		return
	}
	if own, _ := r.constant(d.Name); own.symbol.Decl != d {
		return // it is only opened again here
	}
	for _, ancestor := range r.lineage(value{name: d.Name, side: onInstances}) {
		if ancestor.name == "" || ancestor.name == d.Name {
			continue
		}
		if m, _ := r.constant(ancestor.name); m.symbol.Decl != nil {
			r.Relate(id, source.Extends, m.symbol)
		}
	}
}

func (r *resolver) linkOverrides(id source.DeclID) {
	d := &r.Self.Decls[id]
	owner, name := source.SplitName(d.Name)
	if !d.Flags.Has(onInstances|onClass) || d.Flags.Has(source.Hidden) || owner == "" || name == "initialize" {
		return
	}
	self := value{name: owner, side: onInstances}
	if !d.Flags.Has(onInstances) {
		self.side = onClass
	}
	for _, ancestor := range r.inherited(self) {
		if method, ok := r.nearest(r.members(ancestor, name)); ok {
			r.Relate(id, source.Overrides, method)
		}
	}
}

func (r *resolver) meaning(file *source.File, id source.ExprID) meaning {
	if id == 0 {
		return meaning{}
	}
	return r.meanings.Get(&r.budget, located{file, id}, meaning{}, func() meaning { return r.evaluate(file, file.Exprs[id]) })
}

func (r *resolver) evaluate(file *source.File, e source.Expr) meaning {
	switch e.Op {
	case opConstant:
		return r.lexical(file, e)
	case opNesting:
		return meaning{values: exactly(value{name: e.Name, side: onClass})}
	case opInstance:
		return meaning{values: exactly(value{name: file.Exprs[e.X].Name, side: onInstances})}
	case opParameter:
		return meaning{values: r.parameter(file, e)}
	}
	first := r.meaning(file, e.X)
	switch operand := first.values; e.Op {
	case opScoped:
		return r.scoped(operand.only(), e.Name)
	case opVariable:
		return meaning{values: r.variable(operand.only(), e.Name)}
	case opEither:
		return meaning{values: operand.or(r.meaning(file, e.Y).values)}
	case opHolding:
		operand.elements = union(operand.elements, r.meaning(file, e.Y).classes)
		return meaning{values: operand}
	case opYielded:
		return meaning{values: r.yielded(file, e, first.symbol)}
	case opSuper:
		m := r.dispatch(r.inherited(operand.only()), e.Name)
		m.known = m.known || e.Name == "initialize"
		return m
	case source.OpSelect:
		return r.call(file, e, operand)
	}
	return meaning{}
}

func (r *resolver) call(file *source.File, e source.Expr, receivers values) meaning {
	written := file.Exprs[e.X].Op
	if written == opMain {
		return r.topLevel(file, e.Name)
	}
	if e.Name == "new" && file.Exprs[e.X].Name == "Class" && receivers.only().outside {
		return meaning{known: true} // what it makes has the methods of its parent, which may be the repository's
	}
	m := r.sendToAny(receivers.classes, e.Name)
	if !m.known && m.symbol.Decl == nil && (written == opInstance || written == opNesting) {
		// A base or a mixin may leave the method to those that derive from it.
		m, receivers.partial = r.sendToAny(r.heirs(receivers.only()), e.Name), true
	}
	if m.symbol.Decl == nil && len(m.classes) == 0 && len(receivers.elements) > 0 {
		m.values = receivers.fromCollection(e.Name)
	}
	if receivers.partial {
		m.known, m.partial = false, true
	}
	return m
}

// sendToAny is like send. Where the receivers have different methods, it gives one that the others override, if any.
func (r *resolver) sendToAny(receivers []value, name string) meaning {
	if len(receivers) == 1 {
		return r.send(receivers[0], name)
	}
	all := meaning{known: len(receivers) > 0}
	var methods []source.Symbol
	all.values = anyOf(receivers, func(receiver value) values {
		m := r.send(receiver, name)
		if all.known = all.known && m.known; m.symbol.Decl != nil && !slices.Contains(methods, m.symbol) {
			methods = append(methods, m.symbol)
		}
		return m.values
	})
	all.known = all.known && len(methods) < 2
	for _, method := range methods {
		base := value{name: method.Owner(), side: onInstances}
		isApart := func(other source.Symbol) bool {
			return other != method && !slices.Contains(r.inherited(value{name: other.Owner(), side: onInstances}), base)
		}
		if !slices.ContainsFunc(methods, isApart) {
			all.symbol = method
		}
	}
	return all
}

// send returns the method that a call reaches, and its result.
func (r *resolver) send(receiver value, name string) meaning {
	m := r.dispatch(r.lineage(receiver), name)
	switch {
	case m.symbol.Decl != nil:
	case receiver.outside && name == "new":
		return meaning{values: exactly(receiver), known: true}
	case receiver.outside:
		return meaning{known: true} // what a library's method returns may be the repository's own
	case name == "new" && receiver.side == onClass:
		receiver.side = onInstances
		return meaning{values: exactly(receiver), symbol: r.dispatch(r.lineage(receiver), "initialize").symbol, known: true}
	case name == "class" && receiver.side == onInstances:
		return meaning{values: exactly(value{name: receiver.name, side: onClass}), known: true}
	case name == "freeze" || name == "dup" || name == "clone" || name == "tap" || name == "itself":
		return meaning{values: exactly(receiver), known: true}
	case !coreClasses()[receiver.name]:
		// A library's superclass may have it, but so may a subclass, or a class to which the library passes the call.
		m.known = isCommon(name)
	}
	return m
}

// yielded returns a parameter of the block of a call, which reaches a method or else Ruby itself.
func (r *resolver) yielded(file *source.File, e source.Expr, method source.Symbol) values {
	position, _ := strconv.Atoi(e.Name)
	if method.Decl != nil {
		return r.meaning(method.File, method.File.Element(method.Params, position)).values
	}
	call := file.Exprs[e.X]
	return r.meaning(file, call.X).passed(call.Name, position)
}

// dispatch finds a method among ancestors.
func (r *resolver) dispatch(ancestors []value, name string) meaning {
	m := meaning{known: universal()[name]}
	for _, ancestor := range ancestors {
		if methods := r.members(ancestor, name); len(methods) > 0 {
			return r.meant(methods)
		}
		m.known = m.known || ancestor.outside && ancestor.side != 0
	}
	return m
}

// meant returns the meaning of a name with the given declarations.
func (r *resolver) meant(candidates []source.Symbol) meaning {
	symbol, ok := r.nearest(candidates)
	if !ok {
		return meaning{}
	}
	return meaning{values: r.meaning(symbol.File, symbol.Type).values, symbol: symbol, known: true}
}

// topLevel finds a method outside any class, in the file or in one that it requires.
func (r *resolver) topLevel(file *source.File, name string) meaning {
	candidates := r.Lookup(file.Home(), name)
	if len(candidates) == 0 && file == r.from {
		for _, required := range r.required {
			candidates = append(candidates, r.Lookup(required.Home(), name)...)
		}
	}
	if len(candidates) == 0 {
		return r.dispatch(r.lineage(value{name: object, side: onInstances}), name)
	}
	return r.meant(candidates)
}

// variable returns what an instance variable holds. A base or a mixin may leave it to those that derive from it.
func (r *resolver) variable(owner value, name string) values {
	assigned := func(classes []value) (all []source.Symbol) {
		for _, class := range classes {
			all = append(all, r.members(class, name)...)
		}
		return all[:min(len(all), maxCallers)]
	}
	assignments := assigned(r.lineage(owner))
	partial := len(assignments) == maxCallers
	if len(assignments) == 0 {
		assignments, partial = assigned(r.heirs(owner)), true
	}
	held := anyOf(assignments, func(s source.Symbol) values { return r.meaning(s.File, s.Type).values })
	held.partial = held.partial || partial
	return held
}

// sees reports whether the code being linked can load a file.
func (r *resolver) sees(file *source.File) bool {
	other := area(file.Path)
	return other == "" || other == r.area
}

// lookup returns the declarations of a whole name that this file's area can load.
func (r *resolver) lookup(name string) []source.Symbol {
	symbols := r.Lookup(scopeOf(name), name)
	isApart := func(s source.Symbol) bool { return !r.sees(s.File) }
	if slices.ContainsFunc(symbols, isApart) {
		return slices.DeleteFunc(slices.Clone(symbols), isApart)
	}
	return symbols
}

// members returns what an ancestor itself declares under a name, on its side.
func (r *resolver) members(ancestor value, name string) (found []source.Symbol) {
	if ancestor.name == "" {
		return nil
	}
	for _, symbol := range r.lookup(qualify(ancestor.name, name)) {
		if symbol.Flags.Has(ancestor.side) {
			found = append(found, symbol)
		}
	}
	return found
}

// nearest picks among declarations of one name: this file's, else the one
// that is closest in the tree of folders, with tests and scripts last. A tie picks none.
func (r *resolver) nearest(candidates []source.Symbol) (best source.Symbol, ok bool) {
	if len(candidates) == 1 {
		return candidates[0], true
	}
	highest := -2
	for _, candidate := range candidates {
		switch closeness := r.closeness(candidate.File); {
		case closeness > highest, candidate.File == best.File:
			best, highest, ok = candidate, closeness, ok || candidate.File != best.File
		case closeness == highest:
			ok = false
		}
	}
	return best, ok
}

func (r *resolver) closeness(file *source.File) int {
	switch {
	case file == r.from:
		return len(file.Path) + 1
	case slices.Contains(r.required, file):
		return len(r.from.Path)
	case area(file.Path) != "":
		return -1
	}
	shared := 0
	for shared < min(len(file.Path), len(r.from.Path)) && file.Path[shared] == r.from.Path[shared] {
		shared++
	}
	return strings.Count(file.Path[:shared], "/")
}
