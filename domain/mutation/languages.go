//go:build cgo

package mutation

import (
	"slices"
	"strings"
)

// languages has a row for each name in package grammars.
var languages = map[string]*language{
	"python": python, "go": golang, "javascript": javaScript("{fault}"), "rust": rust,
	// A value of type never leaves the type of the whole as it was.
	"typescript": javaScript("({fault}) as never"),
	"java":       java, "kotlin": kotlin, "csharp": csharp, "php": php, "ruby": ruby, "c": c, "cpp": c,
}

// isPlain reports whether a value is one that no emptier one can replace, or that its own slip undoes.
func isPlain(value node) bool {
	const plain kinds = `None null undefined nil true false True False 0 "" () [] {}`
	return !value.Exists() || plain.has(value.Text())
}

// unlessPlain returns a fault that replaces a value, if that is not plain.
func unlessPlain(value node, undo string) string {
	if isPlain(value) {
		return ""
	}
	return undo
}

func condition(n node) rule {
	return rule{form: asValue, carrier: n.Field("condition"), undo: byNegating}
}

// label has a case count as run when it is taken, and not whenever its switch runs.
func label(n node) rule { return rule{form: asProbe, after: n.Child(":")} }

var python = &language{
	switches: switches{
		faults: map[form]string{
			asStatement: "if {on}: {fault}{line}else:{line} {code}", asValue: "(({fault}) if {on} else ({code}))",
		},
		probe: "{on}; {code}", valueProbe: "({on} or ({code}))", call: "__gate__({site}, {fault})",
		prelude: "exec({runtime}, {'module': globals()})\n", runtime: "python.py", untyped: true,
	},
	functions: "function_definition", blocks: "block", not: "not ", nothing: "pass", rule: pythonRule,
	preludeAt: func(root node) int {
		for n := range root.Children() {
			if !isComment(n) && n.Kind() != "future_import_statement" && !isDocstring(n) {
				return n.Start()
			}
		}
		return 0
	},
}

func isDocstring(n node) bool {
	return n.Kind() == "expression_statement" && (isString(n.First()) || n.First().Kind() == "ellipsis")
}

func pythonRule(n node, in scope) rule {
	r := rule{form: asStatement, undo: byRemoving}
	switch first := n.First(); n.Kind() {
	case "if_statement", "elif_clause", "while_statement":
		return condition(n)
	case "case_clause":
		if guard := n.Field("guard"); guard.Exists() {
			return rule{form: asValue, carrier: guard.First(), undo: byNegating}
		}
		return rule{}
	case "with_statement":
		return pythonWith(bare(first.First().Field("value")))
	case "for_statement":
		if n.Has("async") {
			return rule{form: asValue, carrier: n.Field("right")}
		}
		return rule{form: asValue, carrier: n.Field("right"), undo: "()"}
	case "return_statement":
		r.undo = unlessPlain(first, "return None")
		if in.function.Has("async") && strings.Contains(in.function.Text(), "yield") {
			r.undo = "" // such a generator may return no value
		}
	case "expression_statement":
		declares := first.Kind() == "assignment" && (!in.function.Exists() || !first.Field("right").Exists())
		if declares || isDocstring(n) {
			return rule{}
		}
		// Without its assignment a name is unbound, which any test notices.
		if left := first.Field("left"); first.Kind() == "assignment" && left.Kind() == "identifier" {
			r.undo, r.emptiesName = unlessPlain(first.Field("right"), left.Text()+" = None"), true
		}
	case "raise_statement", "break_statement", "continue_statement", "delete_statement":
	default:
		return rule{}
	}
	// Only a statement that has its line to itself can become a branch.
	if parent := n.Parent(); parent.Has(";") || parent.Kind() == "block" && !startsLine(parent) {
		r.form = asProbe
	}
	return r
}

// pythonWith switches the first thing that the statement enters. The grammar may take several for a tuple.
func pythonWith(item node) rule {
	for kinds("tuple as_pattern").has(item.Kind()) {
		item = item.First()
	}
	if !item.Exists() {
		return rule{}
	}
	return rule{form: asValue, carrier: item}
}

// startsLine reports whether a Python block is below the colon that opens it.
func startsLine(block node) bool { return block.First().Line() > block.Parent().Child(":").Line() }

var golang = &language{
	switches: switches{
		faults: map[form]string{
			asStatement: "if {on} { {fault} } else { {code} }",
			// Go has no conditional expression, but the only values that are switched here are conditions.
			// A comparison is untyped, and so also goes with a named type of bool.
			asValue: "({on} == true && ({fault}) || {on} == false && ({code}))", asBinding: "{code}; if {on} { {fault} }",
		},
		probe: "{on}; {code}", valueProbe: "({on} == true || ({code}))", call: "{name}({site}, {fault})",
		prelude: `; import (gate_os "os"; gate_strconv "strconv"; gate_sync "sync")`, runtime: "go.txt",
	},
	functions: "function_declaration method_declaration func_literal", blocks: "block statement_list", not: "!",
	rule:      goRule,
	preludeAt: func(root node) int { return root.Child("package_clause").End() },
}

func goRule(n node, in scope) rule {
	kind, parent := n.Kind(), n.Parent()
	switch test := goCondition(n); {
	case test.Exists():
		return rule{form: asValue, carrier: test, undo: byNegating}
	case kinds("expression_case type_case communication_case").has(kind):
		return label(n)
	case parent.Kind() != "statement_list":
		return rule{}
	}
	switch kind {
	case "return_statement":
		return goReturn(n, in.function)
	case "short_var_declaration":
		return goBinding(n.Field("left").Text(), n.Field("right"))
	case "var_declaration":
		return goVar(n)
	case "expression_statement":
		if n.First().Field("function").Text() == "panic" { // which may be what ends the function
			return rule{form: asProbe}
		}
		fallthrough
	case "assignment_statement", "inc_statement", "dec_statement", "send_statement", "go_statement",
		"break_statement", "continue_statement":
		return rule{form: asStatement, undo: byRemoving}
	case "for_statement", "expression_switch_statement", "type_switch_statement", "select_statement", "defer_statement":
		return rule{form: asProbe}
	}
	return rule{}
}

// goBinding has a fault run after the code, and so repeat its calls. That of a condition runs in its place.
func goBinding(names string, values node) rule {
	value := bare(values.First())
	if kinds("== != < <= > >= && || !").has(value.Field("operator").Kind()) && !values.Has(",") {
		return rule{form: asValue, carrier: value, undo: byNegating}
	}
	return rule{form: asBinding, assigns: names + " = ", values: values}
}

// goVar counts a declaration that gives a value. One of several in parentheses only has to run.
func goVar(n node) rule {
	if spec := n.Child("var_spec"); spec.Field("value").Exists() {
		var names []string
		for name := range spec.Children() {
			if name.FieldName() == "name" {
				names = append(names, name.Text())
			}
		}
		return goBinding(strings.Join(names, ", "), spec.Field("value"))
	}
	for spec := range n.Child("var_spec_list").Children() {
		if spec.Field("value").Exists() {
			return rule{form: asProbe}
		}
	}
	return rule{}
}

func goCondition(n node) node {
	switch first := n.First(); n.Kind() {
	case "if_statement":
		return n.Field("condition")
	case "for_statement":
		if kinds("for_clause range_clause block").has(first.Kind()) {
			return first.Field("condition")
		}
		return first
	case "expression_case":
		if !n.Parent().Field("value").Exists() {
			return n.Field("value").First()
		}
	}
	return node{}
}

// goReturn has a statement return the zero value of each of its function's results.
func goReturn(n, function node) rule {
	var zeros []string
	if result := function.Field("result"); result.Kind() == "parameter_list" {
		for declared := range result.Children() {
			names := len(slices.Collect(declared.Children())) - 1
			if !isComment(declared) {
				zeros = append(zeros, slices.Repeat([]string{"*new(" + declared.Field("type").Text() + ")"}, max(names, 1))...)
			}
		}
	} else if result.Exists() {
		zeros = []string{"*new(" + result.Text() + ")"}
	}
	for value := range n.Child("expression_list").Children() {
		isEmpty := value.Kind() == "composite_literal" && !value.Field("body").First().Exists()
		if !isPlain(value) && !isEmpty && !isComment(value) {
			return rule{form: asStatement, undo: "return " + strings.Join(zeros, ", "), shown: "zero values"}
		}
	}
	return rule{form: asStatement}
}

func javaScript(value string) *language {
	return &language{
		switches: switches{
			faults: map[form]string{
				asStatement: "{if ({on}) {{fault}} else {{code}}}", asValue: "({on} ? (" + value + ") : ({code}))",
			},
			probe: "{{on}; {code}}", valueProbe: "({on}, {code})", call: "{name}({site}, {fault})",
			prelude: "/* eslint-disable */ // @ts-nocheck\n", runtime: "javascript.js", untyped: true,
		},
		functions: javaScriptFunctions, blocks: "statement_block class_body switch_body", not: "!", rule: javaScriptRule,
		preludeAt: func(root node) int {
			if first := root.Child("hash_bang_line"); first.Exists() {
				return first.End() + len("\n")
			}
			return root.Start()
		},
	}
}

const javaScriptFunctions kinds = "function_declaration function_expression generator_function " +
	"generator_function_declaration arrow_function method_definition"

func javaScriptRule(n node, in scope) rule {
	value := func(v node, undo string) rule {
		if !v.Exists() || (javaScriptFunctions + " class statement_block empty_statement ;").has(v.Kind()) {
			return rule{}
		}
		return rule{form: asValue, carrier: v, undo: undo}
	}
	switch first := n.First(); n.Kind() {
	case "if_statement", "while_statement", "do_statement", "for_statement":
		return value(n.Field("condition"), byNegating)
	case "for_in_statement":
		return value(n.Field("right"), "[]")
	case "switch_statement":
		return value(n.Field("value"), "")
	case "switch_case":
		return label(n)
	case "arrow_function":
		return value(n.Field("body"), unlessPlain(n.Field("body"), "undefined"))
	case "variable_declarator":
		if v := n.Field("value"); in.function.Exists() && v.Field("function").Text() != "require" {
			r := value(v, unlessPlain(v, "undefined"))
			r.emptiesName = true
			return r
		}
	case "return_statement":
		return rule{form: asStatement, undo: unlessPlain(first, "return undefined")}
	case "expression_statement":
		declares := !in.function.Exists() && (first.Kind() == "assignment_expression" || first.Field("function").Text() == "require")
		if !declares && !isString(first) && first.Field("function").Kind() != "super" && first.Kind() != "internal_module" {
			return rule{form: asStatement, undo: byRemoving}
		}
	case "throw_statement", "break_statement", "continue_statement":
		return rule{form: asStatement, undo: byRemoving}
	}
	return rule{}
}

var rust = &language{
	switches: switches{
		faults: map[form]string{
			asStatement: "if {on} { {fault} } else { {code} };", asValue: "(if {on} { {fault} } else { {code} })",
		},
		probe: "{on}; {code}", valueProbe: "({ {on}; {code} })", call: "{up}{name}({site}, {fault})",
		prelude: "#![allow(warnings, unused, unused_parens, unused_braces, unreachable_code, clippy::all)] ", runtime: "rust.txt",
	},
	functions: "function_item closure_expression", blocks: "block match_block", not: "!", rule: rustRule,
	// After the file's own attributes, which this must override.
	preludeAt: func(root node) int {
		at := root.Start()
		for n := range root.Children() {
			if n.Kind() == "inner_attribute_item" {
				at = n.End()
			}
		}
		return at
	},
}

// rustBranching expressions have statements of their own.
const rustBranching kinds = "if_expression while_expression for_expression loop_expression match_expression block " +
	"unsafe_block async_block"

func rustRule(n node, in scope) rule {
	kind, parent := n.Kind(), n.Parent()
	switch {
	case !in.function.Exists() || isComment(n) || !n.First().Exists() && !strings.Contains(kind, "_") && kind != "identifier":
		return rule{}
	case kinds("if_expression while_expression match_pattern").has(kind):
		if test := n.Field("condition"); test.Exists() && !strings.HasPrefix(test.Kind(), "let_") {
			return condition(n)
		}
		return rule{}
	case kind == "let_declaration":
		// In a branch, a borrowed temporary would die too soon, and a place would be moved.
		if value := n.Field("value"); kinds("binary_expression unary_expression integer_literal boolean_literal").has(value.Kind()) &&
			!strings.HasPrefix(value.Text(), "*") {
			return rule{form: asValue, carrier: value}
		}
		return rule{form: asProbe}
	case kind == "expression_statement":
		return rustStatement(n.First())
	case rustBranching.has(kind), strings.HasSuffix(kind, "_item"), kinds("label use_declaration empty_statement macro_definition").has(kind):
		return rule{}
	case parent.Kind() == "block", n.FieldName() == "value" && parent.Kind() == "match_arm",
		n.FieldName() == "body" && parent.Kind() == "closure_expression":
		return rule{form: asValue, undo: rustDefault(n, "")}
	}
	return rule{}
}

func rustStatement(e node) rule {
	switch kind := e.Kind(); {
	case kind == "return_expression":
		return rule{form: asStatement, undo: rustDefault(e.First(), "return ")}
	case kinds("for_expression match_expression break_expression continue_expression").has(kind), rustDiverges(e),
		strings.HasPrefix(e.Field("condition").Kind(), "let_"):
		return rule{form: asProbe}
	case rustBranching.has(kind):
		return rule{}
	}
	return rule{form: asStatement, undo: byRemoving}
}

func rustDiverges(e node) bool {
	return kinds("panic unreachable todo unimplemented bail").has(e.Field("macro").Text())
}

// rustDefault replaces a value, unless its type is sure to have no default. The compiler has the last word.
func rustDefault(value node, prefix string) string {
	hasNone := kinds("Ok Err Self").has(value.Field("function").Text()) || rustDiverges(value) ||
		kinds("return_expression break_expression continue_expression struct_expression scoped_identifier self").has(value.Kind())
	if hasNone {
		return ""
	}
	return unlessPlain(value, prefix+"Default::default()")
}
