//go:build cgo

package nominal

import (
	"strconv"

	"gate/domain/source"
	"gate/domain/source/syntax"
)

// FunctionType names the builtin type of a function. Its type arguments start with its parameters.
const FunctionType = "Function"

// functionTypes are the library types whose first type argument is their first parameter.
const functionTypes = FunctionType + " Func Action Predicate Consumer BiConsumer BiFunction UnaryOperator"

// An argument is one that is being visited.
type argument struct {
	node            syntax.Node
	callee          source.ExprID
	position, count int
}

// Arguments visits the arguments of a call, so that a lambda among them can ask what it is [Walker.Given].
func (w *Walker) Arguments(callee source.ExprID, list syntax.Node) []source.ExprID {
	count := 0
	for child := range list.Children() {
		if !isComment(child) {
			count++
		}
	}
	values := make([]source.ExprID, 0, count)
	for child := range list.Children() {
		if !isComment(child) {
			w.argument = argument{child, callee, len(values), count}
			values = append(values, w.Visit(child))
		}
	}
	return values
}

// Given returns the first parameter of a lambda that is an argument, or zero.
func (w *Walker) Given(lambda syntax.Node) source.ExprID {
	if a := w.argument; a.node == lambda || a.node == lambda.Parent() && a.node.First() == lambda && Last(a.node) == lambda {
		return w.GivenAt(a.callee, a.position, a.count)
	}
	return 0
}

// GivenAt returns the first parameter of the lambda at a position among a call's arguments.
func (w *Walker) GivenAt(callee source.ExprID, position, count int) source.ExprID {
	if op := w.Exprs[callee].Op; !isName(op) && !isSelect(op) {
		return 0
	}
	return w.Expr(source.Expr{Op: opGiven, X: callee, Name: Arity(strconv.Itoa(position), count)})
}

// Receiver returns the value inside which the trailing lambda of a call runs.
func (w *Walker) Receiver(call source.ExprID) source.ExprID {
	if w.Exprs[call].Op == opExplicit {
		call = w.Exprs[call].X
	}
	return w.Expr(source.Expr{Op: opReceiver, X: call})
}

func (r *Resolver) given(file *source.File, e source.Expr) Value {
	callee, place := file.Exprs[e.X], QueryOf(file, e)
	position, _ := strconv.Atoi(place.Name)
	q := QueryOf(file, callee)
	q.Args = place.TypeArgs
	m := r.find(file, callee, q)
	if len(m.Symbols) == 0 && isSelect(callee.Op) && q.Args == 1 {
		if receiver := r.Value(file, callee.X); OneOf(q.Name, r.containerOf(receiver).Each) {
			return receiver.Args[0]
		}
	}
	var known []Value
	if m.extended {
		position, known = position+1, []Value{m.Value}
	}
	var given Value
	for _, s := range m.Symbols {
		function := r.seen(s, s.File.Element(s.Params, position), m.Value).apply(s, r.infer(s, known, nil))
		if !function.outside() || len(function.Args) == 0 || !OneOf(LastName(function.Name), functionTypes) {
			continue
		}
		if given.Kind != Unknown && !given.Same(function.Args[0]) {
			return Value{}
		}
		given = function.Args[0]
	}
	return given
}

func (r *Resolver) lambdaReceiver(call *meaning) Value {
	if len(call.symbols) == 0 {
		if call.settled {
			return Value{Kind: Outside}
		}
		return Value{}
	}
	s := call.symbols[len(call.symbols)-1]
	last := r.seen(s, s.File.Element(s.Params, Length(s.File, s.Params)-1), call.receiver)
	if last.Name == WithReceiver && len(last.Args) == 1 {
		return last.Args[0]
	}
	return Value{Kind: Outside}
}
