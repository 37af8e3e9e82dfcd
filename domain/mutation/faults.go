//go:build cgo

package mutation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gate/domain/text"
)

// maxCarrierBytes bounds what is copied for each fault.
const maxCarrierBytes = 8 << 10

// swaps are the slips that people make with an operator or a literal.
var swaps = map[string]string{
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is", "in": "not in", "not in": "in",
	"<": "<=", "<=": "<", ">": ">=", ">=": ">",
	"&&": "||", "||": "&&", "and": "or", "or": "and",
	"+": "-", "-": "+", "*": "/", "/": "*", "//": "*",
	"true": "false", "false": "true", "True": "False", "False": "True",
}

const (
	binaryKinds  kinds = "binary_expression binary_operator boolean_operator comparison_operator"
	booleanKinds kinds = "true false"
	integerKinds kinds = "integer int_literal integer_literal number"
	// inverting operators, at the top of a condition, do no other than its negation does.
	inverting kinds = "== != === !== is in not !"
)

// A slip replaces one token of a statement.
type slip struct {
	token, within node
	with          string
}

// faultsOf returns the fault that undoes a statement, and then its slips: the operators before the literals.
func (r reader) faultsOf(s *statement, rule rule, in scope) (faults []*Fault) {
	code := r.source[s.start:s.end]
	if s.form == asProbe || len(code) > maxCarrierBytes {
		return nil
	}
	whole := bare(rule.carrier)
	switch {
	case rule.undo == byRemoving:
		faults = append(faults, &Fault{text: r.nothing, change: quoted(code) + " removed"})
	case rule.undo == byNegating:
		faults = append(faults, &Fault{text: r.not + "(" + code + ")", change: quoted(whole.Text()) + " negated"})
	case rule.undo != "":
		change := quoted(code) + " → " + cmp.Or(rule.shown, quoted(rule.undo))
		faults = append(faults, &Fault{text: rule.undo, change: change, emptiesName: rule.emptiesName})
	}
	slipping, start := rule.carrier, s.start
	if s.form == asBinding {
		slipping, start = rule.values, rule.values.Start()
	}
	for _, slip := range r.slips(slipping, in) {
		word, _, _ := strings.Cut(slip.token.Kind(), " ")
		if rule.undo == byNegating && slip.within == whole && (inverting.has(word) || booleanKinds.has(word)) {
			continue
		}
		from, to := slip.token.Start(), slip.token.End()
		wrong := rule.assigns + r.source[start:from] + slip.with + r.source[to:s.end]
		faults = append(faults, &Fault{line: int(slip.token.Line()), text: wrong, change: r.show(slip)})
	}
	return faults
}

// bare returns what stands in parentheses.
func bare(n node) node {
	for n.Kind() == "parenthesized_expression" {
		n = n.First()
	}
	return n
}

func (r reader) slips(carrier node, in scope) []slip {
	var operators, literals []slip
	r.own(carrier, in, func(n node) bool {
		kind, parent := n.Kind(), n.Parent()
		switch {
		case isString(n), isSizing(n), kinds("token_tree type_arguments type_annotation literal_type").has(kind):
			return false
		case booleanKinds.has(kind) && swaps[n.Text()] != "":
			literals = append(literals, slip{n, n, swaps[n.Text()]})
			return false
		case integerKinds.has(kind) && parent.Kind() != "field_expression":
			if number, err := strconv.Atoi(n.Text()); err == nil && strconv.Itoa(number) == n.Text() {
				literals = append(literals, slip{n, n, strconv.Itoa(offByOne(number))})
			}
		case n == carrier:
		case isBareChoice(n):
			operators = append(operators, slip{n, parent, r.not + n.Text()})
		case kind == "!" && parent.Kind() == "unary_expression", kind == "not" && parent.Kind() == "not_operator":
			operators = append(operators, slip{n, parent, ""})
		case binaryKinds.has(parent.Kind()) && swaps[kind] != "":
			if !kinds("+ * /").has(kind) || !hasString(parent) {
				operators = append(operators, slip{n, parent, swaps[kind]})
			}
			return false
		}
		return true
	})
	return slices.Concat(operators, literals)
}

// isBareChoice reports whether a node decides within an expression, and has no operator to slip.
func isBareChoice(n node) bool {
	parent := n.Parent()
	decides := parent.Kind() == "ternary_expression" && n.FieldName() == "condition" || parent.Kind() == "if_clause" ||
		parent.Kind() == "conditional_expression" && n.Previous().Start() == parent.Child("if").Start()
	return decides && kinds("identifier attribute member_expression call call_expression").has(n.Kind())
}

// offByOne turns 0, 1 and 2 into what is most often meant in their place.
func offByOne(number int) int {
	if number == 1 || number == 2 {
		return number - 1
	}
	return number + 1
}

// hasString reports whether a chain of operators works on text.
func hasString(n node) bool {
	for binaryKinds.has(n.Parent().Kind()) && kinds("+ * /").has(n.Parent().Field("operator").Kind()) {
		n = n.Parent()
	}
	var holds func(node) bool
	holds = func(n node) bool {
		return isString(n) || binaryKinds.has(n.Kind()) && (holds(n.Field("left")) || holds(n.Field("right")))
	}
	return holds(n)
}

// isSizing reports whether a node only sets room aside, which no test can see.
func isSizing(n node) bool {
	function := n.Field("function").Text()
	return function == "make" || strings.HasSuffix(function, ".Grow") || strings.HasSuffix(function, "with_capacity")
}

// show gives a slip with a little of what is around it on its line.
func (r reader) show(s slip) string {
	const reach = 30
	around := s.within
	for around.Parent().Exists() && around == s.token || around.Kind() == "boolean_literal" {
		around = around.Parent()
	}
	before := elided(r.source[around.Start():s.token.Start()])
	after := elided(r.source[s.token.End():max(endOf(around), s.token.End())])
	before = text.Tail(strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t"), reach)
	after, _, _ = strings.Cut(after, "\n")
	after = text.Head(after, reach)
	return quoted(before+s.token.Text()+after) + " → " + quoted(before+s.with+after)
}

func quoted(code string) string { return "`" + text.Head(text.Line(elided(code)), 80) + "`" }

var stringLiteral = text.Pattern(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|` + "`[^`]*`")

// elided leaves out long strings, which say little of a fault and may be secrets.
func elided(code string) string {
	return stringLiteral().ReplaceAllStringFunc(code, func(literal string) string {
		if len(literal) <= len(`"twelve bytes"`) {
			return literal
		}
		return `"…"`
	})
}
