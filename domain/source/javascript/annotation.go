//go:build cgo

package javascript

import (
	"cmp"

	"gate/domain/source"
)

// typ records the uses within a type, and returns it.
func (x *extractor) typ(n node) exprID {
	if !n.Exists() || !x.descend() {
		return 0
	}
	defer x.ascend()
	switch n.Kind() {
	case "type_identifier", "nested_type_identifier", "member_expression":
		return x.typeReference(n, 0)
	case "generic_type":
		return x.typeReference(n.Field("name"), x.typeList(n.Field("type_arguments")))
	case "predefined_type", "literal_type":
		return x.keyword(n)
	case "this_type", "this":
		return x.frame.this
	case "type_annotation", "opting_type_annotation", "omitting_type_annotation", "adding_type_annotation",
		"type_predicate_annotation", "parenthesized_type", "readonly_type", "optional_type", "constraint", "default_type":
		return x.typ(n.First())
	case "required_parameter", "optional_parameter": // a labelled element of a tuple
		return x.typ(n.Field("type"))
	case "array_type":
		return x.builtin("Array", x.typ(n.First()))
	case "tuple_type":
		return x.op(opTuple, x.typeList(n), 0)
	case "rest_type":
		return x.op(opRest, x.typ(n.First()), 0)
	case "union_type":
		return x.union(x.operandTypes(n)...)
	case "intersection_type":
		return x.op(opIntersection, x.List(x.operandTypes(n)...), 0)
	case "object_type":
		return x.objectType(n)
	case "function_type":
		return x.function(n, 0, receiver{})
	case "constructor_type":
		return x.op(opObject, x.List(x.named(opProperty, newMember, x.function(n, 0, receiver{}))), 0)
	case "type_query", "call_expression":
		return x.typeQuery(n)
	case "lookup_type":
		return x.lookupType(n)
	case "type_predicate":
		if guarded := x.typ(n.Field("type")); n.Field("name").Kind() != "this" {
			return x.op(opGuard, guarded, 0)
		}
		return x.primitive
	case "conditional_type":
		x.conditionalType(n)
	case "infer_type":
		x.bind(x.types, n.First().Text(), binding{})
		x.typeList(n)
	case "index_type_query", "template_literal_type":
		x.typeList(n)
		return x.primitive
	default:
		x.typeList(n)
	}
	return 0
}

// typeList returns the list of the types that are the children of n.
func (x *extractor) typeList(n node) exprID {
	var types []exprID
	for child := range n.Children() {
		if child.Kind() != "comment" {
			types = append(types, x.typ(child))
		}
	}
	return x.List(types...)
}

// operandTypes flattens A | B | C, which nests to the left, without recursion.
func (x *extractor) operandTypes(n node) []exprID {
	innermost := n
	for innermost.First().Kind() == n.Kind() {
		innermost = innermost.First()
	}
	var types []exprID
	for at := innermost; ; at = at.Parent() {
		for child := range at.Children() {
			if kind := child.Kind(); kind != "comment" && (kind != n.Kind() || child != at.First()) {
				types = append(types, x.typ(child))
			}
		}
		if at == n {
			return types
		}
	}
}

func (x *extractor) keyword(n node) exprID {
	switch string(n.Bytes()) {
	case "any", "unknown", "object":
		return 0
	case "null", "undefined", "void", "never":
		return x.nothing
	}
	return cmp.Or(x.literal(n.First()), x.primitive)
}

func (x *extractor) typeReference(n node, arguments exprID) exprID {
	name := x.entity(n)
	if name == 0 || x.Exprs[name].Op == opTypeParam {
		return name
	}
	if n.Kind() != "type_identifier" || x.lookup(x.types, n).symbol != 0 {
		x.use(x.op(opType, name, 0), n)
	}
	return x.op(opType, name, arguments)
}

// entity returns the name of a type or namespace, and records the use of its qualifiers.
func (x *extractor) entity(n node) exprID {
	qualifier := cmp.Or(n.Field("module"), n.Field("object"))
	switch {
	case n.Kind() == "call_expression":
		return x.importCall(n)
	case !qualifier.Exists():
		return x.lookup(x.types, n).value
	case !x.descend():
		return 0
	}
	defer x.ascend()
	namespace := x.entity(qualifier)
	if namespace == 0 {
		return 0
	}
	x.use(x.op(opType, namespace, 0), qualifier)
	return x.Select(namespace, last(n).Text())
}

// typeQuery walks `typeof x`, in which import("m") is the module and no promise.
func (x *extractor) typeQuery(n node) exprID {
	if !x.descend() {
		return 0
	}
	defer x.ascend()
	switch n.Kind() {
	case "type_query":
		return x.typeQuery(n.First())
	case "instantiation_expression":
		return x.instantiate(x.typeQuery(n.First()), n)
	case "member_expression":
		return x.member(x.typeQuery(n.Field("object")), n.Field("property").Text(), n)
	case "subscript_expression":
		return x.subscript(x.typeQuery(n.Field("object")), n.Field("index"))
	case "call_expression":
		return x.importCall(n)
	}
	return x.expression(n, 0)
}

func (x *extractor) lookupType(n node) exprID {
	object, index := x.typ(n.First()), last(n)
	if name, ok := stringValue(index.First()); ok && index.Kind() == "literal_type" {
		if object == 0 {
			return 0
		}
		return x.member(object, name, index)
	}
	switch key := x.typ(index); {
	case is(index, "number"):
		return x.derive(opElement, "", object)
	case index.Kind() == "literal_type":
		return x.derive(opElement, index.Text(), object)
	case object != 0 && key != 0:
		return x.op(opLookup, object, key)
	}
	return 0
}

// conditionalType walks a type that is not evaluated. What it infers is in
// scope for the first branch alone.
func (x *extractor) conditionalType(n node) {
	x.typ(n.Field("left"))
	mark := x.enter()
	x.typ(n.Field("right"))
	x.typ(n.Field("consequence"))
	x.leave(mark)
	x.typ(n.Field("alternative"))
}

func (x *extractor) objectType(n node) exprID {
	var properties []exprID
	for member := range n.Children() {
		switch member.Kind() {
		case "comment":
		case "ERROR":
			x.typ(member)
		default:
			name, _, _ := x.describeMember(member)
			if value := x.memberType(member, receiver{}); name != "" {
				properties = append(properties, x.named(opProperty, name, value))
			}
		}
	}
	return x.op(opObject, x.List(properties...), 0)
}

// indexSignature walks `[key: K]: V` or `[P in K]: V`, and returns V.
func (x *extractor) indexSignature(n node) exprID {
	defer x.leave(x.enter())
	x.typ(n.Field("index_type"))
	if clause := n.Child("mapped_type_clause"); clause.Exists() {
		x.typ(clause.Field("type"))
		x.bind(x.types, clause.Field("name").Text(), binding{})
		x.typ(clause.Field("alias"))
	}
	return x.typ(n.Field("type"))
}

// typeParameters binds the type parameters of a declaration.
func (x *extractor) typeParameters(n node) (params []exprID) {
	list := n.Field("type_parameters")
	for p := range list.Children() { // first without constraints, which may mention any of them
		name := p.Field("name").Text()
		x.bind(x.types, name, binding{value: x.named(opTypeParam, name, 0)})
	}
	for p := range list.Children() {
		if name := p.Field("name").Text(); name != "" {
			param := x.Expr(source.Expr{Op: opTypeParam, Name: name, X: x.typ(p.Field("constraint")), Y: x.typ(p.Field("value"))})
			x.types[name].value, params = param, append(params, param)
		}
	}
	return params
}
