//go:build cgo

package nominal

import (
	"math"
	"slices"

	"gate/domain/source"
)

// maxOverloads bounds the functions of one name that are told apart.
const maxOverloads = 200

// Lookup is like [source.Linker.Lookup]. But where a name has too many
// overloads, those of each file are merged into one that takes any arguments:
// they are one node of the graph, and every call would have to weigh them all.
func (r *Resolver) Lookup(scope, name string) []source.Symbol {
	all := r.Linker.Lookup(scope, name)
	if len(all) <= maxOverloads {
		return all
	}
	return r.crowds.Get(&r.Budget, all[0].Decl, nil, func() (merged []source.Symbol) {
		for start, end := 0, 0; start < len(all); start = end {
			for end < len(all) && all[end].File == all[start].File {
				end++
			}
			merged = append(merged, mergeOverloads(all[start:end])...)
		}
		return slices.Clip(merged)
	})
}

// mergeOverloads leaves one function for each set of flags among the symbols of a file.
func mergeOverloads(symbols []source.Symbol) []source.Symbol {
	if len(symbols) == 1 {
		return symbols
	}
	var merged []source.Symbol
	byFlags := map[source.Flags]*source.Decl{}
	for _, s := range symbols {
		switch first := byFlags[s.Flags]; {
		case !IsFunction(s.Decl):
			merged = append(merged, s)
		case first == nil:
			byFlags[s.Flags] = new(*s.Decl)
			merged = append(merged, source.Symbol{Decl: byFlags[s.Flags], File: s.File})
		default:
			if first.Flags |= crowd; first.Type != s.Type {
				first.Type = 0
			}
		}
	}
	return merged
}

// accepts reports whether a function can be called with n arguments.
func accepts(s source.Symbol, n int) bool {
	required, most := ArgumentRange(s)
	return required <= n && n <= most || s.Flags.Has(crowd)
}

// ArgumentRange returns how many a function takes at least and at most.
func ArgumentRange(s source.Symbol) (required, most int) {
	for _, param := range s.File.Elements(s.Params) {
		most++
		switch s.File.Exprs[param].Op {
		case opVariadic:
			most = math.MaxInt32 / 2
		case opOptional:
		default:
			required++
		}
	}
	return required, most
}

// A fitness says how well an argument suits a parameter.
type fitness uint8

const (
	unfit fitness = iota
	possible
	generic
	related // they differ by types of the library, such as two sequences, which may derive from each other
	derived
	exact
)

// closedTypes are library types from which nothing else derives.
const closedTypes = "String string int long short byte char float double boolean bool Int Long Boolean Double []"

func (r *Resolver) fit(arg, param Value, depth int) fitness {
	switch {
	case arg.Kind <= Ambiguous || param.Kind <= Ambiguous:
		return possible
	case arg.Name == Closure && param.Kind != Parameter:
		return r.fitLambda(param)
	case arg.Same(param):
		return r.fitTypeArguments(arg, param, depth)
	case arg.outside() && arg.Name == "" && param.Kind != Parameter:
		return possible
	case param.Kind == Parameter:
		if len(param.Args) == 0 || param.Args[0].Kind == Parameter {
			return generic
		}
		return min(generic, r.fit(arg, param.Args[0], depth+1))
	}
	ancestry := r.ancestry(arg)
	if i := slices.IndexFunc(ancestry, param.Same); i >= 0 {
		return min(derived, r.fitTypeArguments(ancestry[i].within(arg), param, depth))
	}
	switch name := LastName(param.Name); {
	case takesAll(param):
		return generic
	case slices.ContainsFunc(ancestry, func(v Value) bool { return v.Kind <= Ambiguous }):
		return possible
	case param.Kind == Object, !slices.ContainsFunc(ancestry, Value.outside):
		return unfit
	case OneOf(name, closedTypes) && (!isNumber(arg.Name) || !isNumber(param.Name)) && (arg.Name != Sequence || name != "[]"):
		return unfit
	case OneOf(arg.Name, closedTypes) && r.Signature(param).IsFunction:
		return unfit
	case r.isSequence(param) && r.isSequence(arg):
		return min(related, r.fitTypeArguments(arg, param, depth))
	}
	return possible
}

func (r *Resolver) fitLambda(param Value) fitness {
	switch {
	case r.Signature(param).IsFunction:
		return derived
	case OneOf(param.Name, closedTypes) || param.Kind == Object && param.Parts[0].Kind != source.Interface:
		return unfit
	}
	return possible
}

// fitTypeArguments tells apart List<A>, List<B> and List<T>, where the argument says which it is.
func (r *Resolver) fitTypeArguments(arg, param Value, depth int) fitness {
	worst := exact
	isClear := func(v Value) bool { return v.Kind == Object || v.outside() && OneOf(v.Name, closedTypes) }
	for i := 0; i < min(len(arg.Args), len(param.Args)) && depth < maxArgDepth; i++ {
		switch given, wanted := arg.Args[i], param.Args[i]; {
		case given.Kind == Parameter && given.Name != "" && isClear(wanted):
			worst = min(worst, generic)
		case !isClear(given) || !isClear(wanted) && wanted.Kind != Parameter && !r.isSequence(wanted):
			if wanted.outside() && !takesAll(wanted) && !given.Same(wanted) {
				worst = min(worst, related)
			}
		case wanted.Kind == Parameter:
			if r.fit(given, wanted, depth+1) == unfit {
				return unfit
			}
			worst = min(worst, derived)
		default:
			fit := r.fit(given, wanted, depth+1)
			if fit == unfit && (param.Kind == Object || r.Signature(param).IsFunction) && r.fit(wanted, given, depth+1) > possible {
				fit = derived // it may be contravariant
			}
			worst = min(worst, fit)
		}
	}
	return worst
}

func isNumber(name string) bool {
	return OneOf(name, "int long short byte char float double bool boolean Integer Int Long Short Byte Character Float Double Boolean")
}

// suitability says how well each argument suits a function, or is nil if one does not.
func (r *Resolver) suitability(s source.Symbol, args arguments, m Match) []fitness {
	fits := make([]fitness, len(args.values))
	for i, arg := range args.values {
		param := args.parameter(s, i)
		switch name := args.name(i); {
		case s.Flags.Has(crowd) || s.File.Exprs[param].Op == opVariadic:
			fits[i] = possible
		case param == 0 && name != "" && name != trailingLambda:
			return nil
		default:
			fits[i] = r.fit(arg, r.seen(s, param, m.Value), 0)
		}
	}
	if slices.Contains(fits, unfit) {
		return nil
	}
	return fits
}

// applies reports whether one of some functions may take the arguments.
func (r *Resolver) applies(functions []source.Symbol, args arguments, m Match) bool {
	return slices.ContainsFunc(functions, func(s source.Symbol) bool {
		return !IsFunction(s.Decl) || r.suitability(s, args, m) != nil
	})
}

// takes reports whether what a query found may take its arguments.
func (r *Resolver) takes(m Match, q Query) bool {
	return m.extended || len(q.given.values) == 0 || r.applies(m.Symbols, q.given, m)
}

// surelyTakes reports whether the types of the arguments are known to suit one of the symbols that were found.
func (r *Resolver) surelyTakes(m Match, args arguments) bool {
	if m.extended {
		args = args.after(m.Value)
	}
	return slices.ContainsFunc(m.Symbols, func(s source.Symbol) bool {
		if !IsFunction(s.Decl) {
			return true
		}
		fits := r.suitability(s, args, m)
		return fits != nil && !slices.Contains(fits, possible)
	})
}

// takesLambdas reports whether one of the functions that were found surely takes each lambda among the arguments.
func (r *Resolver) takesLambdas(m Match, args arguments) bool {
	if m.extended {
		args = args.after(m.Value)
	}
	for i, arg := range args.values {
		takes := func(s source.Symbol) bool {
			return !IsFunction(s.Decl) || r.fit(arg, r.seen(s, args.parameter(s, i), m.Value), 0) > possible
		}
		if arg.Name == Closure && !slices.ContainsFunc(m.Symbols, takes) {
			return false
		}
	}
	return true
}

// choose narrows overloads down by the types of the arguments. More than one
// is left where the types that are known do not decide.
func (r *Resolver) choose(overloads []source.Symbol, args arguments, m Match) []source.Symbol {
	if !r.Overloads && (!r.Traits || len(overloads) == 1) || len(overloads) == 1 && !m.open {
		return overloads
	}
	var exacts, viable []source.Symbol
	var fits [][]fitness
	for _, s := range overloads {
		fit := r.suitability(s, args, m)
		if fit == nil {
			continue
		}
		viable, fits = append(viable, s), append(fits, fit)
		if !slices.ContainsFunc(fit, func(f fitness) bool { return f < exact }) && Length(s.File, s.Params) == len(fit) {
			exacts = append(exacts, s)
		}
	}
	switch {
	case len(exacts) > 0:
		return exacts
	case len(viable) == 0 && (!m.open || !r.Overloads):
		return overloads // a conversion must be at work
	}
	var best []source.Symbol
	for i, s := range viable {
		beaten := false
		for j := 0; j < len(viable) && !beaten && len(viable) <= maxRivals; j++ {
			beaten = i != j && r.beats(viable[j], s, fits[j], fits[i], args)
		}
		if !beaten {
			best = append(best, s)
		}
	}
	if best == nil {
		return viable
	}
	return best
}

// maxRivals bounds the overloads that are compared with each other.
const maxRivals = 16

// beats reports whether a is surely chosen over b: it is more specific in some parameter, and as good in all.
func (r *Resolver) beats(a, b source.Symbol, fitsA, fitsB []fitness, args arguments) (better bool) {
	alike := r.Extensions != nil // of two such, Kotlin and C# take the one that needs fewer defaults
	for i, fit := range fitsA {
		paramA, paramB := r.Value(a.File, args.parameter(a, i)), r.Value(b.File, args.parameter(b, i))
		alike = alike && paramA.Same(paramB) && slices.EqualFunc(paramA.Args, paramB.Args, Value.Same)
		switch {
		case fit < fitsB[i], fit == possible && !paramA.Same(paramB):
			return false
		case fit > fitsB[i] && (fitsB[i] > possible || fit == exact):
			better = true
		case fit > fitsB[i]:
			return false
		case paramA.Kind == Object && paramB.Kind == Object && !paramA.Same(paramB):
			if !slices.ContainsFunc(r.ancestry(paramA), paramB.Same) {
				return false
			}
			better = true
		}
	}
	_, mostOfA := ArgumentRange(a)
	_, mostOfB := ArgumentRange(b)
	return better || alike && mostOfA < mostOfB
}

// SameParameters reports whether two functions write the same types for their
// parameters. A type parameter of the second stands for any type.
func SameParameters(a, b source.Symbol) bool {
	return IsFunction(a.Decl) == IsFunction(b.Decl) && ((a.Flags | b.Flags).Has(crowd) || sameTypes(a.File, a.Params, b.File, b.Params, 0))
}

func sameTypes(fa *source.File, a source.ExprID, fb *source.File, b source.ExprID, depth int) bool {
	for ; a != 0 && b != 0 && depth < maxArgDepth; a, b = fa.Exprs[a].Y, fb.Exprs[b].Y {
		x, y := bare(fa, fa.Exprs[a].X), bare(fb, fb.Exprs[b].X)
		if y.Op == opParameter {
			continue
		}
		if LastName(x.Name) != LastName(y.Name) || x.Op == opBuiltin && y.Op == opBuiltin && !sameTypes(fa, x.Y, fb, y.Y, depth+1) {
			return false
		}
	}
	return (a == 0) == (b == 0)
}

// bare returns the node that names a parameter's type.
func bare(f *source.File, id source.ExprID) source.Expr {
	e := f.Exprs[id]
	for e.Op == opOptional || e.Op == opVariadic || e.Op == opNamed || e.Op == opType {
		e = f.Exprs[e.X]
	}
	return e
}
