//go:build cgo

package javascript

import (
	"cmp"
	"slices"

	"gate/domain/source"
)

func (x *extractor) ifStatement(n node) {
	condition, consequence, alternative := n.Field("condition"), n.Field("consequence"), n.Field("alternative")
	x.expression(condition, 0)
	branch := func(body node, holds bool) {
		defer x.leave(x.enter())
		x.narrow(condition, holds, 0)
		x.statement(body)
	}
	branch(consequence, true)
	if alternative.Exists() {
		branch(alternative, false)
	} else if x.level.block != 0 && exits(consequence) {
		x.narrow(condition, false, 0) // for the rest of the block
	}
}

func (x *extractor) switchStatement(n node) {
	subject, body := unparenthesized(n.Field("value")), n.Field("body")
	x.expression(subject, 0)
	for clause := range body.Children() {
		x.hoist(clause)
	}
	var tags []exprID // those with which control reaches the clause
	for clause := range body.Children() {
		if clause.Kind() == "comment" {
			continue
		}
		mark := x.enter()
		if len(tags) <= maxAlternatives {
			tags = append(tags, x.tagOf(clause.Field("value")))
		}
		if len(tags) <= maxAlternatives && !slices.Contains(tags, 0) {
			x.discriminate(subject, x.union(tags...), true)
		}
		x.children(clause)
		x.leave(mark)
		if exits(last(clause)) {
			tags = nil
		}
	}
}

// tagOf returns the value of a string or of what may be an enum's member, else zero.
func (x *extractor) tagOf(n node) exprID {
	if n.Kind() == "member_expression" {
		return x.path(n)
	}
	return x.literal(n)
}

// discriminate narrows a, given a test of a.b against some tags.
func (x *extractor) discriminate(tested node, tags exprID, holds bool) {
	if x.typed && tags != 0 && tested.Kind() == "member_expression" {
		x.guard(tested.Field("object"), x.named(opTagged, tested.Field("property").Text(), tags), holds)
	}
}

func exits(n node) bool {
	if n.Kind() == "statement_block" {
		n = last(n)
	}
	switch n.Kind() {
	case "return_statement", "throw_statement", "continue_statement", "break_statement":
		return true
	}
	return false
}

// narrow binds anew what a condition tests with instanceof, a tag or a type guard,
// given whether the condition holds.
func (x *extractor) narrow(condition node, holds bool, depth int) {
	if depth == maxLookahead {
		return
	}
	n := unparenthesized(condition)
	switch operator := n.Field("operator").Kind(); {
	case operator == "!":
		x.narrow(n.Field("argument"), !holds, depth+1)
	case operator == "&&" && holds, operator == "||" && !holds:
		x.narrow(n.Field("left"), holds, depth+1)
		x.narrow(n.Field("right"), holds, depth+1)
	case operator == "===" || operator == "==" || operator == "!==" || operator == "!=":
		x.discriminate(n.Field("left"), x.tagOf(n.Field("right")), holds == (operator[0] == '='))
	case operator == "instanceof":
		if class := x.path(n.Field("right")); class != 0 {
			x.guard(n.Field("left"), x.op(opGuard, x.op(opNew, class, 0), 0), holds)
		}
	case n.Kind() == "call_expression" && x.typed:
		subject := n.Field("arguments").First()
		if function := x.path(n.Field("function")); function != 0 && subject.Exists() {
			x.guard(subject, x.op(source.OpCall, function, x.List(x.path(subject))), holds)
		}
	}
}

func (x *extractor) guard(subject node, guard exprID, holds bool) {
	if !isPath(subject) || subject.Kind() == "this" {
		return
	}
	var narrowed binding
	if subject.Kind() == "identifier" {
		narrowed = x.lookup(x.values, subject)
		narrowed.declared = cmp.Or(narrowed.declared, x.values[subject.Text()])
	}
	op := opExclude
	if holds {
		op = opNarrow
	}
	narrowed.value = x.op(op, x.path(subject), guard)
	x.bind(x.values, subject.Text(), narrowed)
}

// isPath reports whether n is a name, or a short chain of members on one.
func isPath(n node) bool {
	if len(n.Bytes()) > maxPath {
		return false
	}
	for n.Kind() == "member_expression" {
		n = n.Field("object")
	}
	return n.Kind() == "identifier" || n.Kind() == "this"
}

// path returns the value of n if it is a path, which is safe to walk twice.
func (x *extractor) path(n node) exprID {
	if !isPath(n) {
		return 0
	}
	return x.expression(n, 0)
}
