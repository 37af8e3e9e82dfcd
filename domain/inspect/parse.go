//go:build cgo

package inspect

import (
	"slices"
	"strings"

	"gate/domain/source/grammars"
	"gate/domain/source/syntax"
)

// outlineOf parses a file. One that cannot be parsed has no functions.
func outlineOf(file, content string) *outline {
	o := &outline{path: file, text: content, dialect: dialects[languageOf(file)], byName: map[string][]*function{}}
	if _, grammar := grammars.For(file); grammar != nil && o.dialect != nil && content != "" {
		if root, _, err := grammar.Parse([]byte(content)); err == nil {
			walker{o}.walk(root, scope{})
		}
	}
	for _, f := range o.functions {
		o.byName[f.name] = append(o.byName[f.name], f)
	}
	return o
}

type walker struct{ *outline }

// A scope is what a node lies in.
type scope struct {
	function *function
	class    class
	inString bool
	inTests  bool
}

func (w walker) source(n syntax.Node) string { return w.text[n.Start():n.End()] }

func isComment(n syntax.Node) bool { return strings.HasSuffix(n.Kind(), "comment") }

var (
	stringKinds = of("string string_literal interpreted_string_literal raw_string_literal template_string " +
		"verbatim_string_literal multiline_string_literal encapsed_string heredoc heredoc_body nowdoc regex")
	// argumentKinds hold what a call is given, and blockKinds the statements of a body.
	argumentKinds = of("arguments argument_list value_arguments annotated_lambda token_tree do_block block " +
		"type_arguments type_argument_list")
	blockKinds = of("block statement_list statement_block compound_statement body_statement block_body " +
		"function_body arrow_expression_clause")
	// wrapperKinds stand between a function and what names or takes it.
	wrapperKinds = of("argument arguments")
)

func isName(n syntax.Node) bool {
	return strings.HasSuffix(n.Kind(), "identifier") && !n.First().Exists() || n.Kind() == "name" || n.Kind() == "constant"
}

func (w walker) walk(n syntax.Node, in scope) {
	switch kind := n.Kind(); {
	case isComment(n):
		w.comments = append(w.comments, span{n.Start(), n.End()})
		return
	case stringKinds.has(kind) && !in.inString:
		w.strings, in.inString = append(w.strings, span{n.Start(), n.End()}), true
	case kind == "mod_item":
		in.inTests = in.inTests || grammars.RustTestAttribute().MatchString(w.headOf(n, bodyOf(n)))
	case w.classes.has(kind):
		name := n.Field("name")
		if !name.Exists() {
			name = n.Field("type")
		}
		in.class = class{w.source(name), w.headOf(n, bodyOf(n))}
	case w.dialect.functions.has(kind):
		in = w.enter(n, in)
	case in.function != nil:
		w.note(n, in.function)
	}
	for child := range n.Children() {
		w.walk(child, in)
	}
}

// note adds what a node shows to the function that has it.
func (w walker) note(n syntax.Node, f *function) {
	switch kind := n.Kind(); {
	case kind == "ERROR": // what cannot be read may assert
		f.fails = true
	case w.failures.has(kind):
		f.fails = f.fails || !vacuousAssert().MatchString(w.source(n))
	case w.calls.has(kind):
		if c := w.callAt(n); len(c.callee) > 0 {
			f.calls = append(f.calls, c)
		}
	}
	if isName(n) {
		f.names[w.source(n)] = true
	}
}

// enter records a function, unless it is only a part of the one around it.
func (w walker) enter(n syntax.Node, in scope) scope {
	body := bodyOf(n)
	name, byCall := w.testTitle(n)
	if !byCall {
		name = w.nameOf(n)
	}
	if name == "" || !body.Exists() && w.dialect != dialects["ruby"] { // where an empty method has no body
		return in
	}
	f := &function{
		name: name, line: int(n.Line()), head: w.headOf(n, body), body: w.source(body), class: in.class,
		span: span{n.Start(), n.End()}, decorated: n.Previous().Kind() == "decorator", inTests: in.inTests,
		byCall: byCall, nested: in.function != nil, names: map[string]bool{},
	}
	if own := n.Field("name"); own.Exists() {
		f.line = int(own.Line())
	}
	for _, statement := range statementsOf(body) {
		isString := statement.Kind() == "string" || statement.First().Kind() == "string" &&
			statement.Kind() == "expression_statement"
		if isString && f.statements == 0 && w.dialect == dialects["python"] {
			f.docstring = w.source(statement)
			continue
		}
		if f.statements++; f.statements == 1 {
			f.first = w.source(statement)
		}
	}
	if in.function != nil {
		in.function.inner = append(in.function.inner, f)
	}
	w.functions = append(w.functions, f)
	return scope{function: f, inString: in.inString, inTests: in.inTests}
}

func bodyOf(n syntax.Node) syntax.Node {
	for _, body := range []syntax.Node{n.Field("body"), n.Child("function_body"), n.Child("class_body")} {
		if body.Exists() {
			return body
		}
	}
	return syntax.Node{}
}

func statementsOf(body syntax.Node) (statements []syntax.Node) {
	if !blockKinds.has(body.Kind()) {
		return slices.DeleteFunc([]syntax.Node{body}, func(n syntax.Node) bool { return !n.Exists() })
	}
	statements = slices.DeleteFunc(slices.Collect(body.Children()), isComment)
	if len(statements) == 1 && blockKinds.has(statements[0].Kind()) {
		return statementsOf(statements[0])
	}
	return statements
}

// headOf returns a declaration up to its body, from the first of the lines above it that annotate or document it.
func (w walker) headOf(n, body syntax.Node) string {
	start, end := n.Start(), n.End()
	if body.Exists() {
		end = body.Start()
	}
	for above := n.Previous(); ; above = above.Previous() {
		isDoc := isComment(above) && strings.HasPrefix(w.source(above), "/**")
		if !isDoc && above.Kind() != "decorator" && above.Kind() != "attribute_item" {
			return w.text[start:end]
		}
		start = above.Start()
	}
}

// nameOf returns the name that a function declares, or that it is bound to.
func (w walker) nameOf(n syntax.Node) string {
	if name := n.Field("name"); name.Exists() {
		return w.source(name)
	}
	if declarator := n.Field("declarator"); declarator.Exists() {
		if w.testName().MatchString(w.source(declarator)) { // a macro, whose arguments name the test
			return w.source(declarator)
		}
		for declarator.Field("declarator").Exists() {
			declarator = declarator.Field("declarator")
		}
		return w.source(declarator)
	}
	if n.FieldName() != "value" && n.FieldName() != "right" {
		return ""
	}
	for _, field := range []string{"name", "key", "left", "property"} {
		if names := w.namesIn(n.Parent().Field(field)); len(names) > 0 {
			return names[len(names)-1]
		}
	}
	return ""
}

// testTitle reports whether a function is given to a call as a test, and under which title.
func (w walker) testTitle(n syntax.Node) (string, bool) {
	call := n.Parent()
	for wrapperKinds.has(call.Kind()) {
		call = call.Parent()
	}
	if w.testCall == nil || !w.calls.has(call.Kind()) || !w.testCall().MatchString(w.source(call.First())) {
		return "", false
	}
	// Pest chains what a test expects to the call.
	if title := call.Field("arguments").First(); title.Exists() && title != n && !w.calls.has(call.Parent().Kind()) {
		return w.source(title), true
	}
	return "", false
}

// maxChain bounds the calls that are followed from one to its statement.
const maxChain = 8

func (w walker) callAt(n syntax.Node) call {
	c, whole := call{callee: w.namesIn(n)}, n
	for range maxChain {
		parent := whole.Parent()
		if parent.Kind() == "expression_statement" || blockKinds.has(parent.Kind()) || whole.FieldName() == "body" {
			c.statement = w.source(whole)
		}
		if c.statement != "" || !w.calls.has(parent.Kind()) && !strings.HasPrefix(parent.Kind(), "await") {
			break
		}
		whole = parent
	}
	for child := range n.Children() {
		if !argumentKinds.has(child.Kind()) {
			continue
		}
		for argument := range child.Children() {
			c.arguments = append(c.arguments, w.source(argument))
		}
	}
	return c
}

// namesIn returns the identifiers of an expression, but for those of its arguments and of other calls.
func (w walker) namesIn(n syntax.Node) (names []string) {
	if isName(n) {
		return []string{w.source(n)}
	}
	for child := range n.Children() {
		isCall := w.calls.has(child.Kind()) && child.Kind() != "member_expression" && !isName(child)
		if !isCall && !argumentKinds.has(child.Kind()) && !w.dialect.functions.has(child.Kind()) {
			names = append(names, w.namesIn(child)...)
		}
	}
	return names
}
