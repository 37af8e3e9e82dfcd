//go:build cgo

package javascript

import (
	"bytes"
	"cmp"
	"unicode"

	"gate/domain/source"
)

// expression records the uses within n, and returns its value. The context is
// the type that is expected of it, if that is known.
func (x *extractor) expression(n node, context exprID) exprID {
	if !n.Exists() || !x.descend() {
		return 0
	}
	defer x.ascend()
	switch n.Kind() {
	case "identifier", "shorthand_property_identifier":
		return x.mention(n)
	case "string", "number", "true", "false", "regex", "meta_property", "jsx_text", "jsx_closing_element", "comment":
		return x.primitive
	case "null", "undefined":
		return x.nothing
	case "this":
		return x.frame.this
	case "super":
		return x.frame.super
	case "member_expression":
		return x.memberExpression(n)
	case "subscript_expression":
		return x.subscript(x.expression(n.Field("object"), 0), n.Field("index"))
	case "call_expression":
		return x.call(n, source.OpCall)
	case "new_expression":
		return x.call(n, opNew)
	case "arrow_function", "function_expression", "generator_function":
		return x.function(n, context, receiver{})
	case "class":
		return x.classExpression(n)
	case "object":
		return x.object(n, context)
	case "array":
		return x.array(n, context)
	case "assignment_expression", "augmented_assignment_expression":
		return x.assignment(n)
	case "binary_expression":
		return x.binary(n, context)
	case "ternary_expression":
		return x.ternary(n, context)
	case "await_expression":
		return x.derive(opAwait, "", x.expression(n.First(), 0))
	case "as_expression", "satisfies_expression", "type_assertion":
		return x.assertion(n)
	case "instantiation_expression":
		return x.instantiate(x.expression(n.First(), 0), n)
	case "jsx_opening_element", "jsx_self_closing_element":
		return x.tag(n)
	case "non_null_expression":
		return x.lastOperand(n.First(), context)
	case "parenthesized_expression", "sequence_expression", "jsx_expression":
		return x.operands(n, context)
	case "template_string", "unary_expression", "update_expression", "jsx_element":
		x.operands(n, 0)
		return x.primitive
	case "type_annotation", "type_arguments", "type_identifier", "generic_type":
		return x.typ(n)
	case "ERROR", "statement_block":
		x.local(func() { x.body(n.Children()) })
		return 0
	}
	x.operands(n, 0)
	return 0
}

// operands walks the children of n, and returns the value of the last.
func (x *extractor) operands(n node, context exprID) (value exprID) {
	for child := range n.Children() {
		if child.Kind() != "comment" {
			value = x.expression(child, context)
		}
	}
	return value
}

// lastOperand visits what a postfix ! follows, and returns the value that it applies to.
// The grammar reads !a!.b as (!a)!.b, and n + a!.b as (n + a)!.b.
func (x *extractor) lastOperand(n node, context exprID) exprID {
	for {
		switch n.Kind() {
		case "unary_expression":
			n = n.Field("argument")
		case "binary_expression":
			x.expression(n.Field("left"), 0)
			n = n.Field("right")
		default:
			return x.expression(n, context)
		}
	}
}

// member records the use of a member, and returns its value.
func (x *extractor) member(object exprID, name string, at node) exprID {
	switch {
	case object == x.primitive:
		return object
	case name == "" || name == constructorName:
		return 0
	}
	return x.use(x.Select(object, name), at)
}

func (x *extractor) memberExpression(n node) exprID {
	if x.isOwnExports(n) {
		return x.ownModule()
	}
	object, property := n.Field("object"), n.Field("property")
	if assertion := cmp.Or(object.Field("object"), object); assertion.Kind() == "as_expression" || assertion.Kind() == "satisfies_expression" {
		return x.qualifiedAssertion(n, assertion)
	}
	var value exprID
	if x.isUnbound(object, "exports") {
		value = x.member(x.ownModule(), property.Text(), property)
	} else {
		value = x.member(x.expression(object, 0), property.Text(), property)
	}
	if text := n.Bytes(); len(text) <= maxPath {
		if narrowed := x.values[string(text)]; narrowed != nil {
			return narrowed.value
		}
	}
	return value
}

func (x *extractor) subscript(object exprID, index node) exprID {
	if name, ok := stringValue(index); ok {
		return x.member(object, name, index)
	}
	if index.Kind() == "number" {
		return x.derive(opElement, index.Text(), object)
	}
	x.expression(index, 0)
	x.use(x.derive(opAnyMember, "", object), index)
	return x.derive(opElement, "", object)
}

// key returns the name of a property, or "" if it is computed.
func (x *extractor) key(n node) string {
	if n.Kind() != "computed_property_name" {
		return nameOf(n)
	}
	x.expression(n.First(), 0)
	name, _ := stringValue(n.First())
	return name
}

func (x *extractor) classExpression(n node) (value exprID) {
	x.local(func() {
		name := x.qualify("class")
		x.class(n, n, name, 0)
		value = x.Name(name)
	})
	return value
}

func (x *extractor) array(n node, context exprID) exprID {
	var elements []exprID
	context = x.derive(opElement, "", context)
	for child := range n.Children() {
		switch child.Kind() {
		case "comment":
		case "spread_element":
			elements = append(elements, x.op(opRest, x.expression(child.First(), 0), 0))
		default:
			elements = append(elements, x.expression(child, context))
		}
	}
	if len(elements) > maxAlternatives {
		return x.builtin("Array", 0)
	}
	return x.op(opTuple, x.List(elements...), 0)
}

func (x *extractor) assignment(n node) exprID {
	left, right := n.Field("left"), n.Field("right")
	if n.Kind() == "assignment_expression" && x.assignsDeclaration(n) {
		return 0
	}
	if left.Kind() == "member_expression" {
		value := x.expression(right, x.expression(left, 0))
		if left.Field("object").Kind() == "this" {
			x.assignField(left.Field("property").Text(), value, n)
		}
		return value
	}
	var context exprID
	if b := x.values[string(left.Bytes())]; b != nil && !b.open {
		context = b.value
	}
	value := x.expression(right, context)
	x.destructure(left, value, x.reassign)
	return value
}

func (x *extractor) binary(n node, context exprID) exprID {
	left, right := n.Field("left"), n.Field("right")
	first := x.expression(left, context)
	switch operator := n.Field("operator").Kind(); operator {
	case "&&", "||", "??":
		defer x.leave(x.enter())
		x.narrow(left, operator == "&&", 0)
		second := x.expression(right, context)
		if operator == "&&" {
			return second
		}
		return x.union(first, second)
	}
	x.expression(right, 0)
	return x.primitive
}

func (x *extractor) ternary(n node, context exprID) exprID {
	condition := n.Field("condition")
	x.expression(condition, 0)
	branch := func(field string, holds bool) exprID {
		defer x.leave(x.enter())
		x.narrow(condition, holds, 0)
		return x.expression(n.Field(field), context)
	}
	return x.union(branch("consequence", true), branch("alternative", false))
}

// assertion walks `a as T`, `<T>a` and `a satisfies T`.
func (x *extractor) assertion(n node) exprID {
	operand, annotation := n.First(), last(n)
	if n.Kind() == "type_assertion" {
		operand, annotation = annotation, operand.First()
	}
	if n.Has("const") || is(annotation, "const") {
		return x.expression(operand, 0)
	}
	asserted := x.typ(annotation)
	if value := x.expression(operand, asserted); n.Kind() == "satisfies_expression" {
		return value
	}
	return asserted
}

// qualifiedAssertion walks `a as b.c.D`, which the grammar reads as `(a as b.c).D`.
func (x *extractor) qualifiedAssertion(n, assertion node) exprID {
	name := x.entity(last(assertion))
	for part := assertion; part != n && name != 0; {
		x.use(x.op(opType, name, 0), part)
		part = part.Parent()
		name = x.Select(name, part.Field("property").Text())
	}
	asserted := x.use(x.derive(opType, "", name), n)
	if value := x.expression(assertion.First(), asserted); assertion.Kind() == "satisfies_expression" {
		return value
	}
	return asserted
}

// tag walks the opening of a JSX element. A name in lower case is the host's.
func (x *extractor) tag(n node) exprID {
	var props exprID
	name := n.Field("name")
	if text := name.Bytes(); name.Kind() == "member_expression" ||
		name.Kind() == "identifier" && len(text) > 0 && !unicode.IsLower(rune(text[0])) && !bytes.ContainsRune(text, '-') {
		if component := x.instantiate(x.expression(name, 0), n); component != 0 {
			props = x.named(opArgument, "0", x.op(source.OpCall, component, x.List(0)))
		}
	} else {
		props = x.primitive
	}
	for attribute := range n.Children() {
		if attribute.FieldName() != "attribute" {
			continue
		}
		if attribute.Kind() == "jsx_attribute" && props != x.primitive {
			x.use(x.derive(opKey, attribute.First().Text(), props), attribute)
		}
		if value := last(attribute); attribute.Kind() != "jsx_attribute" || !takesContext(value.First()) {
			x.expression(value, 0)
		} else {
			x.expression(value, x.derive(source.OpSelect, attribute.First().Text(), props))
		}
	}
	return x.primitive
}
