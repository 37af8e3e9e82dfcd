//go:build cgo

package rust

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
)

// localUse is the role under which a use declaration in a body binds its path.
const localUse = nominal.AsCallee

func positional(i int) string { return strconv.Itoa(i) }

func (w *walker) expression(n syntax.Node) source.ExprID {
	switch n.Kind() {
	case "block":
		return w.block(n)
	case "if_expression", "while_expression":
		mark := w.Enter()
		w.WalkExcept(n, n.Field("alternative"))
		w.Leave(mark)
		w.Visit(n.Field("alternative"))
	case "let_declaration", "let_condition":
		value := cmp.Or(w.Visit(n.Field("type")), w.Visit(n.Field("value")))
		w.Visit(n.Field("alternative"))
		w.pattern(n.Field("pattern"), value)
	case "for_expression":
		defer w.Leave(w.Enter())
		w.pattern(n.Field("pattern"), w.Implied(w.Visit(n.Field("value")), "for"))
		w.Visit(n.Field("body"))
	case "match_expression":
		w.match(n)
	case "closure_expression":
		defer w.Leave(w.Enter())
		w.parameters(n.Field("parameters"), w.Given(n))
		w.WalkExcept(n, n.Field("parameters"))
	case "self":
		return w.self()
	case "identifier", "scoped_identifier":
		return w.refer(n, w.path(nominal.AsAny, n))
	case "field_expression":
		owner, field := w.Visit(n.Field("value")), n.Field("field")
		if field.Kind() == "integer_literal" {
			return w.Dot(nominal.AsValue, owner, field.Text()) // such a field is no symbol
		}
		return w.Access(nominal.AsValue, owner, field)
	case "call_expression":
		return w.call(n)
	case "struct_expression":
		return w.structure(n)
	case "macro_invocation":
		w.refer(n, w.path(nominal.AsMacro, n.Field("macro")))
		w.tokens(n.Child("token_tree"))
		if !w.Local && wrapsItems(n) {
			w.wrappers = append(w.wrappers, n)
		}
	case "await_expression":
		return w.Implied(w.Walk(n), "await")
	case "try_expression":
		return w.Implied(w.Walk(n), "?")
	case "index_expression":
		if values := w.Each(n); nominal.Last(n).Kind() == "range_expression" {
			return values[0]
		} else if len(values) > 0 {
			return w.Implied(values[0], "[]")
		}
	case "reference_expression", "parenthesized_expression", "unary_expression", "unsafe_block", "type_cast_expression":
		return w.Walk(n)
	case "string_literal", "raw_string_literal", "integer_literal", "boolean_literal", "char_literal":
		return w.Builtin("")
	default:
		return w.typ(n)
	}
	return 0
}

// self returns the receiver, whose type is Self unless the method gives another.
func (w *walker) self() source.ExprID {
	self, typed := w.Bound(nominal.AsValue, "self")
	if !typed {
		self, _ = w.Bound(nominal.AsType, "Self")
	}
	return self
}

func (w *walker) typ(n syntax.Node) source.ExprID {
	switch n.Kind() {
	case "type_identifier", "scoped_type_identifier":
		return w.refer(n, w.path(nominal.AsType, n))
	case "generic_type", "generic_type_with_turbofish":
		return w.Generic(w.refer(n, w.path(nominal.AsType, n.Field("type"))), w.typeArguments(n)...)
	case "reference_type", "pointer_type", "bracketed_type", "higher_ranked_trait_bound":
		return w.Walk(n)
	case "qualified_type":
		typ := w.Visit(n.Field("type"))
		return cmp.Or(w.Visit(n.Field("alias")), typ)
	case "dynamic_type", "abstract_type":
		return w.Parameter("", w.Visit(n.Field("trait")))
	case "bounded_type":
		return w.Visit(n.First())
	case "array_type":
		w.Visit(n.Field("length"))
		return w.Builtin("[]", w.Visit(n.Field("element")))
	case "tuple_type", "tuple_expression":
		if parts := w.Each(n); len(parts) == 2 {
			return w.Builtin(pair, parts...)
		}
	case "primitive_type", "unit_type":
		return w.Builtin("")
	case "type_binding":
		w.Visit(n.Field("type"))
	default:
		w.Walk(n)
	}
	return 0
}

func (w *walker) typeArguments(n syntax.Node) (args []source.ExprID) {
	for arg := range n.Field("type_arguments").Children() {
		if arg.Kind() != "lifetime" {
			args = append(args, w.Visit(arg))
		}
	}
	return args
}

// block walks a block, whose items are in scope throughout.
func (w *walker) block(n syntax.Node) source.ExprID {
	defer w.Leave(w.Enter())
	w.Local = true
	for child := range n.Children() {
		if child.Kind() == "macro_definition" {
			w.BindAs(nominal.AsMacro, child.Field("name").Text(), 0)
		} else if name := child.Field("name"); strings.HasSuffix(child.Kind(), "_item") && name.Exists() {
			w.BindAs(nominal.AsType, name.Text(), 0)
		}
	}
	var last source.ExprID
	for child := range n.Children() {
		last = w.Visit(child)
	}
	return last
}

// A reference is a path, and whether it names an item rather than a local.
type reference struct {
	expr source.ExprID
	item bool
}

// refer records the use of a path.
func (w *walker) refer(at syntax.Node, r reference) source.ExprID {
	if r.item {
		w.Record(at, r.expr)
	}
	return r.expr
}

// name returns the first part of a path.
func (w *walker) name(role nominal.Role, name string) reference {
	name = strings.TrimPrefix(name, "r#")
	if value, ok := w.Bound(role, name); ok || name == "_" {
		return reference{expr: value}
	}
	if target, ok := w.Bound(localUse, name); ok {
		return reference{w.Recast(target, role), true}
	}
	return reference{w.Free(role, name), true}
}

// path returns a path in a role, and records the use of all but its last part.
func (w *walker) path(role nominal.Role, n syntax.Node) reference {
	switch qualifier, name := n.Field("path"), strings.TrimPrefix(n.Field("name").Text(), "r#"); {
	case nominal.OneOf(n.Kind(), "identifier type_identifier crate self super"):
		return w.name(role, n.Text())
	case n.Kind() != "scoped_identifier" && n.Kind() != "scoped_type_identifier":
		return reference{expr: w.Visit(n)}
	case !qualifier.Exists():
		return reference{w.Free(role, "::"+name), true}
	default:
		return reference{w.Dot(role, w.refer(qualifier, w.path(nominal.AsType, qualifier)), name), true}
	}
}

func (w *walker) call(n syntax.Node) source.ExprID {
	function, typeArgs := n.Field("function"), w.typeArguments(n.Field("function"))
	if function.Kind() == "generic_function" {
		function = function.Field("function")
	}
	if field := function.Field("field"); function.Kind() == "field_expression" {
		callee := w.Dot(nominal.AsCallee, w.Visit(function.Field("value")), strings.TrimPrefix(field.Text(), "r#"))
		return w.Call(field, callee, w.Arguments(callee, n.Field("arguments")), typeArgs...)
	}
	callee, args := w.path(nominal.AsAny, function), w.Each(n.Field("arguments"))
	switch written := string(function.Bytes()); {
	case len(args) == 1 && nominal.OneOf(written, "Box::new Rc::new Arc::new RefCell::new"):
		return w.Builtin(strings.TrimSuffix(written, "::new"), args[0])
	case written == "Self":
		return callee.expr
	case !callee.item:
		return 0
	}
	return w.Call(function, w.Recast(callee.expr, nominal.AsCallee), args, typeArgs...)
}

// structure handles T { a, b: c }, where T may also be a variant.
func (w *walker) structure(n syntax.Node) source.ExprID {
	name := n.Field("name")
	typ := w.refer(name, w.path(nominal.AsAny, name))
	for field := range n.Field("body").Children() {
		if label := cmp.Or(field.Field("field"), field.Child("identifier")); field.Kind() != "base_field_initializer" && label.Exists() {
			w.field(name, typ, label, label.Text())
		}
		w.WalkExcept(field, field.Field("field"))
	}
	return typ
}

// field returns a field of the struct or the variant that a path names.
func (w *walker) field(path syntax.Node, typ source.ExprID, at syntax.Node, name string) source.ExprID {
	if qualifier := path.Field("path"); isUpper(cmp.Or(qualifier.Field("name"), qualifier).Text()) {
		return w.Dot(nominal.AsValue, typ, path.Field("name").Text()+"/"+name)
	}
	if !at.Exists() {
		return w.Dot(nominal.AsValue, typ, name)
	}
	return w.Record(at, w.Dot(nominal.AsValue, typ, name))
}

func isUpper(name string) bool { return name != "" && unicode.IsUpper(rune(name[0])) }

func (w *walker) match(n syntax.Node) {
	subject := w.Visit(n.Field("value"))
	for arm := range n.Field("body").Children() {
		mark, pattern := w.Enter(), arm.Field("pattern")
		if guard := pattern.Field("condition"); pattern.First() != guard {
			w.pattern(pattern.First(), subject)
		}
		w.Visit(pattern.Field("condition"))
		w.Visit(arm.Field("value"))
		w.Leave(mark)
	}
}

// pattern binds the variables of a pattern that matches a value. By the
// convention that the compiler warns about, a capital starts no variable.
func (w *walker) pattern(n syntax.Node, value source.ExprID) {
	switch n.Kind() {
	case "identifier", "shorthand_field_identifier":
		if isUpper(n.Text()) {
			w.Visit(n)
		} else {
			w.BindAs(nominal.AsValue, strings.TrimPrefix(n.Text(), "r#"), value)
		}
	case "ref_pattern", "mut_pattern", "reference_pattern", "captured_pattern", "or_pattern":
		for part := range n.Children() {
			w.pattern(part, value)
		}
	case "slice_pattern":
		for part := range n.Children() {
			w.pattern(part, 0)
		}
	case "tuple_pattern", "tuple_struct_pattern", "struct_pattern":
		w.destructure(n, value)
	case "self":
		w.Bind(n, value)
	default:
		w.Visit(n)
	}
}

func (w *walker) destructure(n syntax.Node, value source.ExprID) {
	path := n.Field("type")
	typ, position := w.refer(path, w.path(nominal.AsAny, path)), 0
	for part := range n.Tokens() {
		switch name := part.Field("name"); {
		case part.Kind() == ",":
			position++
		case part.Kind() == "remaining_field_pattern":
			typ, value = 0, 0 // what follows counts from the end
		case part == path, nominal.OneOf(part.Kind(), "( ) { } _"):
		case !path.Exists():
			w.pattern(part, w.Implied(value, positional(position)))
		case part.Kind() == "field_pattern":
			w.pattern(cmp.Or(part.Field("pattern"), name), w.field(path, typ, name, name.Text()))
		case nominal.OneOf(string(path.Bytes()), "Some Ok"):
			w.pattern(part, w.Implied(value, path.Text()))
		default:
			w.pattern(part, w.field(path, typ, syntax.Node{}, positional(position)))
		}
	}
}
