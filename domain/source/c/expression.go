//go:build cgo

package c

import (
	"cmp"
	"slices"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
)

// localUsing is the role under which a using declaration in a body binds its path.
const localUsing = nominal.AsCallee

func (w *walker) expression(n syntax.Node) source.ExprID {
	switch n.Kind() {
	case "compound_statement", "for_statement", "if_statement", "while_statement", "switch_statement":
		defer w.Leave(w.Enter())
		w.Local = true
		w.Walk(n)
	case "catch_clause", "lambda_expression":
		defer w.Leave(w.Enter())
		defer func(outer source.ExprID) { w.returns = outer }(w.returns)
		if w.Local = true; n.Kind() == "lambda_expression" {
			w.returns = 0
		}
		for capture := range n.Field("captures").Children() {
			if capture.Kind() == "lambda_capture_initializer" {
				w.Bind(capture.Field("left"), w.Visit(capture.Field("right")))
			}
		}
		w.parameters(cmp.Or(n.Field("declarator"), n))
		w.Visit(n.Field("body"))
	case "for_range_loop":
		w.loop(n)
	case "identifier":
		return w.refer(nominal.AsAny, n)
	case "qualified_identifier", "template_function":
		if n.FieldName() == "type" || n.Parent().Kind() == "base_class_clause" {
			return w.refer(nominal.AsType, n)
		}
		return w.refer(nominal.AsAny, n)
	case "this":
		return w.Builtin(pointer, w.Self)
	case "return_statement":
		w.initialise(n.First(), w.returns)
	case "field_expression":
		return w.Record(n.Field("field"), w.member(n))
	case "call_expression":
		return w.call(n)
	case "new_expression":
		typ := w.Visit(n.Field("type"))
		w.WalkExcept(n, n.Field("type"), n.Field("arguments"))
		if !n.Field("arguments").Exists() && (n.Parent().Parent().Has("ERROR") || n.Parent().Has("ERROR")) { // the grammar lacks "new T*[n]"
			return 0
		}
		return w.Builtin(pointer, w.New(n, typ, w.Each(n.Field("arguments"))))
	case "compound_literal_expression", "cast_expression":
		typ := w.Visit(n.Field("type"))
		w.initialise(n.Field("value"), typ)
		return typ
	case "pointer_expression":
		if n.Has("&") {
			return w.Builtin(pointer, w.Walk(n))
		}
		return w.Implied(w.Walk(n), "operator*")
	case "subscript_expression":
		w.WalkExcept(n, n.Field("argument"))
		return w.Implied(w.Visit(n.Field("argument")), "operator[]", 0)
	case "conditional_expression":
		w.Visit(n.Field("condition"))
		return w.Known(w.Visit(n.Field("consequence")), w.Visit(n.Field("alternative")))
	case "assignment_expression":
		w.Visit(n.Field("right"))
		return w.Visit(n.Field("left"))
	case "binary_expression":
		left := w.Visit(n.Field("left"))
		if right := w.Visit(n.Field("right")); n.Has("+") || n.Has("-") {
			return w.Implied(left, "operator"+n.Field("operator").Kind(), right)
		}
	case "parenthesized_expression", "dependent_type", "update_expression", "decltype":
		return w.Walk(n)
	case "type_identifier", "template_type":
		return w.refer(nominal.AsType, n)
	case "type_descriptor":
		if name := n.Field("type"); n.Parent().Kind() == "template_argument_list" && final(name).Kind() == "type_identifier" && len(name.Bytes()) == len(n.Bytes()) {
			w.refer(nominal.AsValue, name) // the grammar cannot tell a constant from a type
		}
		return w.declared(unwrap(n.Field("declarator")), w.Visit(n.Field("type")))
	case "primitive_type", "sized_type_specifier":
		return w.Builtin(simpleName(n))
	case "number_literal":
		return w.Builtin("")
	default:
		w.Walk(n)
	}
	return 0
}

func (w *walker) loop(n syntax.Node) {
	defer w.Leave(w.Enter())
	w.Visit(n.Field("initializer"))
	d := unwrap(n.Field("declarator"))
	w.bind(d.name, cmp.Or(w.declared(d, w.Visit(n.Field("type"))), w.Implied(w.Visit(n.Field("right")), "for")))
	w.Visit(n.Field("body"))
}

// bind declares a local, or those of a structured binding.
func (w *walker) bind(name syntax.Node, value source.ExprID) {
	w.Bind(name, value)
	for i, part := range slices.Collect(name.Children()) {
		w.Bind(part, w.Component(value, i))
	}
}

// initialise visits the initial value of something whose type may be known, and returns that value.
func (w *walker) initialise(n syntax.Node, typ source.ExprID) source.ExprID {
	switch n.Kind() {
	case "argument_list":
		w.New(n, typ, w.Each(n))
	case "initializer_list":
		w.Nested(func() { w.braces(n, typ) })
	case "string_literal", "number_literal", "true", "false":
		value := w.Visit(n)
		if n.Parent().Kind() == "init_declarator" { // T x = 1 converts
			w.construct(n, typ, value)
		}
		return value
	default:
		return w.Visit(n)
	}
	return 0
}

// maxBraced bounds the values in braces that may be the arguments of a constructor.
const maxBraced = 16

// braces visits the members or the elements of an aggregate, or else the arguments of a constructor.
func (w *walker) braces(n syntax.Node, typ source.ExprID) {
	var args []source.ExprID
	for entry := range n.Children() {
		switch entry.Kind() {
		case "comment":
		case "initializer_pair":
			w.initialise(entry.Field("value"), w.designated(entry, typ))
		default:
			args = append(args, w.initialise(entry, w.Implied(typ, "operator[]", 0)))
		}
	}
	if !n.Has("initializer_pair") && len(args) <= maxBraced {
		w.construct(n, typ, args...)
	}
}

func (w *walker) designated(pair syntax.Node, member source.ExprID) source.ExprID {
	for designator := range pair.Children() {
		if designator.Kind() == "field_designator" {
			member = w.Access(nominal.AsAny, member, designator.First())
		} else if designator.FieldName() == "designator" {
			w.Walk(designator)
			member = w.Implied(member, "operator[]", 0)
		}
	}
	return member
}

// construct records the call of a constructor that is not written as one.
func (w *walker) construct(at syntax.Node, typ source.ExprID, args ...source.ExprID) {
	if w.classes && !w.IsBuiltin(typ) {
		w.New(at, typ, args)
	}
}

func (w *walker) member(n syntax.Node) source.ExprID {
	owner := w.Visit(n.Field("argument"))
	if n.Has("->") {
		owner = w.Implied(owner, arrow)
	}
	return w.Dot(nominal.AsAny, owner, nominal.LastName(qualifiedName(n.Field("field"))))
}

// final returns the last part of a name that may be qualified.
func final(n syntax.Node) syntax.Node {
	for n.Kind() == "qualified_identifier" {
		n = n.Field("name")
	}
	if n.Kind() == "dependent_name" { // T::template f<U>
		return n.First()
	}
	return n
}

func (w *walker) typeArguments(n syntax.Node) []source.ExprID {
	return w.Each(final(n).Child("template_argument_list"))
}

// refer records the use of a name, unless it is local, and returns what it means.
func (w *walker) refer(role nominal.Role, n syntax.Node) source.ExprID {
	if value, ok := w.Bound(role, simpleName(n)); ok || !n.Exists() {
		return value
	}
	named, args := w.Record(n, w.path(role, n)), w.typeArguments(n)
	switch name := w.Exprs[named].Name; {
	case name == "tuple" && len(args) > 0:
		return w.Builtin(nominal.Tuple, args...)
	case name == "conditional_t" && len(args) == 3:
		return w.Joined(args[1], args[2])
	case name == "enable_if_t" && len(args) == 2:
		return args[1]
	}
	return w.Generic(named, args...)
}

// path returns a name that may be qualified, and records the use of its qualifiers.
func (w *walker) path(role nominal.Role, n syntax.Node) source.ExprID {
	if n.Kind() == "nested_namespace_specifier" {
		path := w.Free(role, n.First().Text())
		for part := range n.Children() {
			if part != n.First() {
				path = w.Dot(role, path, part.Text())
			}
		}
		return path
	}
	if n.Kind() != "qualified_identifier" {
		if target, ok := w.Bound(localUsing, simpleName(n)); ok {
			return w.Recast(target, role)
		}
		return w.Free(role, simpleName(n))
	}
	owner := w.Namespace("")
	if scope := n.Field("scope"); scope.Kind() == "decltype" {
		owner = w.Visit(scope)
	} else if scope.Exists() {
		owner = w.refer(nominal.AsType, scope)
	}
	for n = n.Field("name"); n.Kind() == "qualified_identifier"; n = n.Field("name") {
		scope := n.Field("scope")
		owner = w.Generic(w.Record(scope, w.Dot(nominal.AsType, owner, simpleName(scope))), w.typeArguments(scope)...)
	}
	return w.Dot(role, owner, simpleName(n))
}

func (w *walker) call(n syntax.Node) source.ExprID {
	function := n.Field("function")
	var callee source.ExprID
	switch function.Kind() {
	case "field_expression":
		callee, function = w.member(function), function.Field("field")
	case "identifier", "qualified_identifier", "template_function":
		if _, local := w.Bound(nominal.AsAny, simpleName(function)); !local {
			callee = w.path(nominal.AsAny, function)
		}
	default:
		w.Visit(function)
	}
	args, typeArgs := w.Each(n.Field("arguments")), w.typeArguments(function)
	switch name := simpleName(final(function)); {
	case len(typeArgs) == 1 && nominal.OneOf(name, "static_cast dynamic_cast reinterpret_cast const_cast"):
		return typeArgs[0]
	case len(args) == 1 && nominal.OneOf(name, "move forward") && function.Field("scope").Text() == "std":
		return args[0]
	case len(typeArgs) > 0 && slices.ContainsFunc(library, func(c nominal.Container) bool { return nominal.OneOf(name, c.Types) }):
		return w.Generic(w.Record(function, w.Recast(callee, nominal.AsType)), typeArgs...)
	case len(typeArgs) == 1 && nominal.OneOf(name, "make_unique make_shared"):
		return w.Builtin("unique_ptr", w.New(function, typeArgs[0], args))
	}
	return w.Call(function, callee, args, typeArgs...)
}
