//go:build cgo

package nominal

import (
	"cmp"
	"slices"

	"gate/domain/source"
)

// An Invocation is a call of something outside the repository.
type Invocation struct {
	Bare           bool  // it is a plain name, without a receiver
	Receiver       Value // for a plain name, the implicit one if the language has such
	Name           string
	Args, TypeArgs []Value
}

// Result returns what the lambda gives that ends the arguments.
func (call Invocation) Result() Value {
	if lambda := at(call.Args, len(call.Args)-1); lambda.Name == Closure {
		return at(lambda.Args, len(lambda.Args)-1)
	}
	return Value{}
}

func (r *Resolver) invocation(file *source.File, callee source.Expr, q Query, m Match, args, typeArgs []Value) Invocation {
	call := Invocation{isName(callee.Op) && m.Value.outside(), r.Value(file, callee.X), q.Name, args, typeArgs}
	if isName(callee.Op) && r.Implicit {
		receivers := slices.DeleteFunc(r.Receivers(q), absent.Same)
		holds := func(v Value) bool { c, _ := r.holder(v, q.Name); return c != noContainer }
		call.Receiver = at(receivers, max(0, slices.IndexFunc(receivers, holds)))
	}
	return call
}

// callee finds what is called with some arguments.
func (r *Resolver) callee(file *source.File, callee source.Expr, q *Query, args arguments) Match {
	q.Args, q.given = len(args.values), args
	m := r.find(file, callee, *q)
	for i := 0; i < q.Args && len(m.Symbols) == 0 && r.Associated != nil && isName(callee.Op); i++ {
		if associated := r.Associated(args.values[i], *q); len(associated.Symbols) > 0 {
			m = associated
		}
	}
	if len(m.Symbols) == 0 && r.Implicit && q.Role == AsCallee && !r.inLibrary(q.Name) {
		// A property may hold something that can be called.
		held := r.find(file, callee, Query{Name: q.Name, Role: AsValue, File: file, Scope: q.Scope, Args: -1})
		if v := r.ValueOf(held); len(held.Symbols) > 0 && !held.accessor && r.called(v, args).Kind != Ambiguous {
			return held
		}
	}
	return m
}

// called returns what the call of a value gives. It is Ambiguous if the value is not known to take one.
func (r *Resolver) called(v Value, args arguments) Value {
	if shape := r.Signature(v); shape.IsFunction {
		return shape.Result
	}
	if r.Implicit {
		q := Query{Name: "invoke", Role: AsCallee, File: r.Self, Args: len(args.values)}
		if m := r.Inherited(v, q); len(m.Symbols) > 0 && IsFunction(m.Symbols[0].Decl) {
			return r.invoke(m, args, nil).value
		}
	}
	return Value{Kind: Ambiguous}
}

func (r *Resolver) call(file *source.File, e source.Expr, typeArgs []Value) meaning {
	callee, args := file.Exprs[e.X], r.arguments(file, e.Y)
	q := QueryOf(file, callee)
	m := r.callee(file, callee, &q, args)
	switch {
	case len(m.Symbols) == 0:
		return r.libraryCall(m, r.invocation(file, callee, q, m, args.values, typeArgs))
	case r.Expand != nil && q.Role == AsMacro:
		macro := r.read(m) // of several, the first tells
		if len(macro.symbols) > 0 {
			macro.value = r.Expand(macro.symbols[0], args.values)
		}
		return macro
	case m.accessor:
		return r.read(m)
	}
	return r.invoke(m, args, typeArgs)
}

// functions lists those among the symbols. A class of the same name is meant if none of them applies.
func (r *Resolver) functions(m Match, args arguments) []source.Symbol {
	functions := Keep(m.Symbols, func(s source.Symbol) bool { return IsFunction(s.Decl) })
	if len(functions) > 0 && r.Implicit && slices.ContainsFunc(m.Symbols, isType) && !r.applies(functions, args, m) {
		return nil
	}
	return functions
}

func isType(s source.Symbol) bool { return IsType(s.Decl) }

// invoke gives the meaning of calling the symbols that were found.
func (r *Resolver) invoke(m Match, args arguments, typeArgs []Value) meaning {
	functions := r.functions(m, args)
	if len(functions) == 0 {
		return r.callValue(r.read(m), args, typeArgs)
	}
	if m.extended {
		args = args.after(m.Value)
	}
	chosen := r.choose(functions, args, m)
	resultOf := func(s source.Symbol) Value { return r.seen(s, s.Type, m.Value).apply(s, r.infer(s, args, typeArgs)) }
	switch {
	case m.variants:
		return meaning{value: unite(functions, resultOf), symbols: m.Symbols, receiver: m.Value, settled: !m.doubtful}
	case len(chosen) == 0:
		return meaning{}
	case !OneNode(chosen):
		return meaning{value: r.agreed(chosen, resultOf)}
	}
	return meaning{value: r.agreed(chosen, resultOf), symbols: chosen, receiver: m.Value, settled: !m.doubtful}
}

// libraryCall gives the meaning of a call that found no symbol.
func (r *Resolver) libraryCall(m Match, call Invocation) meaning {
	if r.Result != nil && m.Value.Kind != Ambiguous {
		if value, ok := r.Result(call); ok {
			return meaning{value: value, settled: !m.doubtful}
		}
	}
	result := r.outsideCall(m, slices.Concat(call.Args, call.TypeArgs))
	if value, ok := r.transformed(call); ok {
		result.value = value
	}
	return result
}

// outsideCall gives the meaning of a call of which the library's description says nothing.
// An outside function may hand back what it was given.
func (r *Resolver) outsideCall(m Match, given []Value) meaning {
	switch {
	case m.open:
		return meaning{value: m.Value, settled: !m.doubtful}
	case !m.Value.outside() || m.doubtful:
		return meaning{}
	case !r.Untyped && Value{Kind: Outside, Args: given}.foreign(0):
		return meaning{value: Value{Kind: Outside}, settled: true}
	}
	return meaning{settled: true}
}

// callValue gives the meaning of calling a type, a variant or a variable.
func (r *Resolver) callValue(m meaning, args arguments, typeArgs []Value) meaning {
	switch {
	case len(m.symbols) == 0, m.symbols[0].Flags.Has(Getter):
	case m.symbols[0].Kind == source.Macro && m.symbols[0].Flags.Has(Callable):
	case IsType(m.symbols[0].Decl):
		if len(typeArgs) == 0 && m.symbols[0].Kind != source.Type && m.symbols[0].TypeParams != 0 {
			if found := r.constructors(m.value, len(args.values)); len(found) == 1 {
				typeArgs = r.inferFor(m.symbols[0], found[0], args, nil)
			}
		}
		if len(typeArgs) > 0 {
			m.value = instantiate(&m, typeArgs)
		}
		m.symbols = slices.Concat(m.symbols, r.construct(m.value, args).symbols)
	default:
		if m.value = r.called(m.value, args); m.value.Kind == Ambiguous {
			m.value = Value{}
		}
	}
	return m
}

// constructed returns the type itself, or for "super" the first base.
func constructed(t Value) Value {
	if t.Kind == Parameter && t.Name == "" && len(t.Args) > 0 {
		return t.Args[0]
	}
	return t
}

// constructors lists those of a type that take so many arguments, or for -1 all.
func (r *Resolver) constructors(t Value, args int) []source.Symbol {
	for _, ancestor := range r.ancestry(t) {
		if ancestor.Kind != Object {
			break
		}
		q := Query{Name: cmp.Or(r.Constructor, LastName(ancestor.Parts[0].Name)), Role: AsCallee, File: r.Self, Args: args}
		found := Keep(r.own(ancestor, q), func(s source.Symbol) bool { return s.Flags.Has(Constructor) && r.fits(s, q) })
		if len(found) > 0 || r.Overloads { // only where a type has one constructor is it inherited
			return found
		}
	}
	return nil
}

// construct finds the constructor that a type is made with.
func (r *Resolver) construct(t Value, args arguments) meaning {
	t = constructed(t)
	found := r.choose(r.constructors(t, len(args.values)), args, Match{Value: t})
	if len(args.values) == 1 && args.values[0].Same(t) && r.Overloads && !r.applies(found, args, Match{Value: t}) {
		return meaning{settled: true} // a copy, whose constructor is not written
	}
	if slices.ContainsFunc(found, func(s source.Symbol) bool { return s.Flags.Has(source.Hidden) }) {
		return meaning{settled: true} // it may be the primary constructor, which is the type itself
	}
	return meaning{symbols: found, settled: true}
}
