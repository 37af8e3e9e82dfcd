//go:build cgo

package mutation

import (
	"cmp"
	"strings"
)

// In these languages each statement has a probe, and each function one fault: it returns at once.

func emptied(functions, blocks kinds, s switches, leave func(function node) string) *language {
	s.coarse = true
	s.probe, s.call = "{on}; {code}", cmp.Or(s.call, "{name}({site}, {fault})")
	if s.faults == nil {
		s.faults = map[form]string{asStatement: "if ({on}) { {fault} }; {code}"}
	}
	l := &language{switches: s, functions: functions, blocks: blocks, leave: leave}
	l.rule = func(n node, in scope) rule {
		// These must come first in their block, or are parts of the statement around it.
		const parts kinds = "{ } ; then else end do block explicit_constructor_invocation rescue ensure empty_statement " +
			"case_statement labeled_statement switch_label text_interpolation heredoc_body"
		kind := n.Kind()
		if !in.function.Exists() || !blocks.has(n.Parent().Kind()) || isComment(n) || parts.has(kind) ||
			blocks.has(kind) || functions.has(kind) || strings.HasPrefix(kind, "preproc") {
			return rule{}
		}
		return rule{form: asProbe}
	}
	return l
}

// returning gives the statement for a type: that of the table, or else the one for all others.
func returning(typ string, table map[string]string, other string) string {
	for types, value := range table {
		if kinds(types).has(typ) {
			other = value
		}
	}
	return strings.TrimSpace("return "+other) + ";"
}

var java = emptied("method_declaration constructor_declaration", "block constructor_body switch_block_statement_group",
	switches{call: "{name}.on({site}, {fault})", runtime: "java.txt"},
	func(f node) string {
		if f.Kind() == "constructor_declaration" { // which must set its final fields
			return ""
		}
		values := map[string]string{"void": "", "boolean": "false", "byte short int long float double char": "0"}
		return returning(f.Field("type").Text(), values, "null")
	})

var kotlin = emptied("function_declaration", "block", switches{runtime: "kotlin.txt"}, func(f node) string {
	typ := cmp.Or(f.Child("user_type"), f.Child("nullable_type"), f.Child("function_type")).Text()
	name, _, _ := strings.Cut(cmp.Or(typ, "Unit"), "<")
	values := map[string]string{
		"Unit": "return", "Boolean": "return false", "Int Long Short Byte": "return 0", "Double": "return 0.0",
		"String": `return ""`, "List Collection Iterable": "return emptyList()", "Map": "return emptyMap()",
	}
	for types, statement := range values {
		if kinds(types).has(name) {
			return statement
		}
	}
	if strings.HasSuffix(typ, "?") {
		return "return null"
	}
	return ""
})

var csharp = emptied("method_declaration constructor_declaration accessor_declaration", "block",
	switches{call: "{name}.On({site}, {fault})", prelude: "#pragma warning disable\n", runtime: "csharp.txt"},
	func(f node) string {
		typ, parameters := f.Field("returns").Text(), f.Field("parameters").Text()
		isAsync := strings.Contains(f.Text()[:max(f.Field("name").Start()-f.Start(), 0)], "async ")
		switch {
		case typ == "" || strings.Contains(parameters, "out ") || strings.HasPrefix(typ, "ref "):
			return ""
		case strings.Contains(f.Text(), "yield "):
			return "yield break;"
		case typ == "void", isAsync && !strings.Contains(typ, "<"):
			return "return;"
		case isAsync:
			return "return default;"
		}
		return "return default(" + typ + ");" // as compilers before C# 7.1 need it
	})

var php = func() *language {
	l := emptied("function_definition method_declaration", "compound_statement", switches{runtime: "php.txt", untyped: true}, func(f node) string {
		values := map[string]string{"void": "", "bool": "false", "int float": "0", "string": "''", "array iterable": "[]"}
		if typ := f.Field("return_type").Text(); typ != "never" {
			return returning(typ, values, "null")
		}
		return ""
	})
	// After the last statement: before a closing tag, and within the braces of a namespace.
	l.epilogueAt = func(root node) (at int) {
		for n := range root.Children() {
			if body := n.Field("body"); n.Kind() == "namespace_definition" && body.Exists() {
				at = body.End() - len("}")
			} else if !strings.HasPrefix(n.Kind(), "text") && n.Kind() != "php_end_tag" && !isComment(n) {
				at = n.End()
			}
		}
		return at
	}
	return l
}()

var ruby = func() *language {
	l := emptied("method singleton_method", "body_statement then else do block_body rescue_body", switches{
		faults: map[form]string{asStatement: "{fault} if {on}; {code}"}, call: "$gate.call({site}, {fault})",
		prelude: "eval({runtime}); ", runtime: "ruby.rb", untyped: true,
	}, func(node) string { return "return nil" })
	l.preludeAt = func(root node) int { return root.First().Start() } // below the comments that are settings
	return l
}()

var c = emptied("function_definition", "compound_statement", switches{
	prelude: "static int {name}(int, int);\n", runtime: "c.txt",
}, func(f node) string {
	isPointer := f.Field("declarator").Kind() == "pointer_declarator"
	switch typ := f.Field("type"); {
	case typ.Text() == "void" && !isPointer:
		return "return;"
	case isPointer, f.Field("declarator").Kind() == "function_declarator" && kinds("primitive_type sized_type_specifier").has(typ.Kind()):
		return "return 0;"
	}
	return ""
})
