//go:build cgo

package python

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	grammars "github.com/tree-sitter/tree-sitter-python/bindings/go"

	"gate/domain/source"
	"gate/domain/source/syntax"
)

var grammar = syntax.NewGrammar(grammars.Language())

// maxNesting is deeper than Python's own parser goes. What lies below is skipped.
const maxNesting = 400

type extractor struct {
	*source.Builder
	module, scope *scope
	from          source.DeclID
	texts         map[string]string
	assigned      map[string]*assigned // variables and attributes, by qualified name
	trail         []change             // earlier values, for the arms of a fork to restore
	depth         int
	stub          bool  // names may be used before they are declared
	starred       bool  // a star import may have replaced builtins
	annotating    bool  // the expression is a type
	quoted        int32 // the line of the string that the expression was read from
	unlisted      bool  // __all__ is computed
}

func extract(name string, content []byte) (*source.Facts, error) {
	switch name {
	case "pyproject.toml":
		return extractPyproject(content), nil
	case "setup.cfg":
		return source.NewBuilder().Finish(), nil
	}
	root, broken, err := grammar.Parse(content)
	if err != nil {
		return nil, err
	}
	module := &scope{variables: map[string]*variable{}}
	x := &extractor{
		Builder: source.NewBuilder(), module: module, scope: module, from: source.TopLevel,
		texts: map[string]string{}, assigned: map[string]*assigned{}, stub: isStub(name),
	}
	x.Broken = broken
	x.reserve(root)
	x.block(root)
	x.declareBindings()
	if x.assigned["__all__"] != nil && !x.unlisted {
		x.Set(exportsKey, "listed")
	}
	return x.Finish(), nil
}

// text returns a node's source, allocating each distinct text once.
func (x *extractor) text(n syntax.Node) string {
	text, ok := x.texts[string(n.Bytes())]
	if !ok {
		text = n.Text()
		x.texts[text] = text
	}
	return text
}

func (x *extractor) op(op source.Op, operand source.ExprID) source.ExprID {
	if operand == 0 {
		return 0
	}
	return x.Expr(source.Expr{Op: op, X: operand})
}

func (x *extractor) declared(name string) source.ExprID {
	return x.Expr(source.Expr{Op: opDeclared, Name: name})
}

// isNamed reports whether an expression may name a declaration.
func (x *extractor) isNamed(id source.ExprID) bool {
	op := x.Exprs[id].Op
	return op == source.OpName || op == source.OpSelect || op == opImport || op == opDeclared || op == opOuter
}

// declareBindings records what the module's names hold at its end.
func (x *extractor) declareBindings() {
	for _, name := range slices.Sorted(maps.Keys(x.module.variables)) {
		if v := x.module.variables[name]; v.bound && x.Exprs[v.value] != (source.Expr{Op: opDeclared, Name: name}) {
			x.Declare(source.Decl{
				Name: name, Kind: source.Variable, Flags: source.Hidden | binding,
				Line: v.lastLine, EndLine: v.lastLine, Type: v.value,
			})
		}
	}
}

// block walks statements, and reports whether they end by leaving.
func (x *extractor) block(n syntax.Node) (leaves bool) {
	if x.depth++; x.depth < maxNesting {
		for statement := range n.Children() {
			leaves = x.statement(statement) || leaves
		}
	}
	x.depth--
	return leaves
}

func (x *extractor) statement(n syntax.Node) (leaves bool) {
	switch n.Kind() {
	case "comment", "global_statement", "nonlocal_statement", "future_import_statement":
	case "function_definition", "class_definition":
		x.definition(n, n)
	case "decorated_definition":
		x.definition(n, n.Field("definition"))
	case "import_statement":
		x.importModules(n)
	case "import_from_statement":
		x.importFrom(n)
	case "type_alias_statement":
		x.typeAlias(n)
	case "if_statement":
		x.ifStatement(n)
	case "for_statement", "while_statement":
		x.loop(n)
	case "try_statement":
		x.tryStatement(n)
	case "match_statement":
		x.matchStatement(n)
	case "with_statement":
		for item := range n.Child("with_clause").Children() {
			x.withItem(item.Field("value"))
		}
		return x.block(n.Field("body"))
	case "assert_statement":
		x.expr(n)
		x.narrow(n.First(), true)
	case "return_statement":
		if value := n.First(); value.Exists() {
			x.offer(&x.scope.returns, x.expr(value))
		}
		return true
	case "raise_statement":
		x.expr(n)
		return true
	case "block", "ERROR":
		return x.block(n)
	default:
		x.expr(n)
	}
	return false
}

func (x *extractor) ifStatement(n syntax.Node) {
	condition := n.Field("condition")
	if x.scope == x.module && bytes.Contains(condition.Bytes(), []byte("__main__")) {
		x.Set(scriptKey, "true")
	}
	var f fork
	leaves := x.guarded(&f, condition, n.Field("consequence"))
	otherwise := syntax.Node{}
	for clause := range n.Children() {
		switch clause.Kind() {
		case "elif_clause":
			x.guarded(&f, clause.Field("condition"), clause.Field("consequence"))
		case "else_clause":
			otherwise = clause.Field("body")
		}
	}
	x.arm(&f, func() bool { return x.block(otherwise) })
	x.join(&f)
	if leaves && len(f.outcomes) == 0 {
		x.narrow(condition, false)
	}
}

// guarded walks a condition, and as an arm the body that it guards.
func (x *extractor) guarded(f *fork, condition, body syntax.Node) (leaves bool) {
	x.expr(condition)
	x.arm(f, func() bool {
		defer x.narrow(condition, true)()
		leaves = x.block(body)
		return leaves
	})
	return leaves
}

// narrow gives a local the class that an isinstance condition proves, given
// the condition's outcome. The result ends that, unless it was assigned since.
func (x *extractor) narrow(condition syntax.Node, holds bool) (widen func()) {
	for condition.Kind() == "boolean_operator" && condition.Has("and") == holds {
		condition = condition.Field("left")
	}
	if condition.Kind() == "not_operator" {
		condition, holds = condition.Field("argument"), !holds
	}
	if !holds || string(condition.Field("function").Bytes()) != "isinstance" {
		return func() {}
	}
	arguments := operands(condition.Field("arguments"))
	if len(arguments) != 2 {
		return func() {}
	}
	v := x.scope.variables[string(arguments[0].Bytes())]
	if v == nil || v.scope.kind != functionScope {
		return func() {}
	}
	wide, narrow := v.value, x.op(opInstance, x.expr(arguments[1]))
	x.set(v, narrow)
	return func() {
		if v.value == narrow {
			x.set(v, wide)
		}
	}
}

func (x *extractor) loop(n syntax.Node) {
	x.expr(n.Field("condition"))
	x.assign(n.Field("left"), x.op(opElement, x.expr(n.Field("right"))), syntax.Node{})
	x.maybe(func() { x.block(n.Field("body")) })
	if otherwise := n.Field("alternative"); otherwise.Exists() {
		x.maybe(func() { x.block(otherwise.Field("body")) })
	}
}

func (x *extractor) tryStatement(n syntax.Node) {
	var f fork
	x.arm(&f, func() bool {
		leaves := x.block(n.Field("body"))
		return x.block(n.Child("else_clause").Field("body")) || leaves
	})
	for clause := range n.Children() {
		if kind := clause.Kind(); kind == "except_clause" || kind == "except_group_clause" {
			x.arm(&f, func() bool { return x.handler(clause) })
		}
	}
	x.join(&f)
	x.block(n.Child("finally_clause").Child("block"))
}

func (x *extractor) handler(clause syntax.Node) (leaves bool) {
	for part := range clause.Children() {
		switch part.Kind() {
		case "block":
			leaves = x.block(part)
		case "as_pattern":
			caught := x.op(opInstance, x.expr(part.First()))
			if clause.Kind() == "except_group_clause" {
				caught = 0
			}
			x.assign(part.Field("alias").First(), caught, syntax.Node{})
		default:
			x.expr(part)
		}
	}
	return leaves
}

func (x *extractor) withItem(n syntax.Node) {
	if n.Kind() == "parenthesized_expression" {
		n = n.First()
	}
	if n.Kind() != "as_pattern" {
		x.expr(n)
		return
	}
	x.assign(n.Field("alias").First(), x.op(opEntered, x.expr(n.First())), syntax.Node{})
}

func (x *extractor) matchStatement(n syntax.Node) {
	for subject := range n.Children() {
		if subject.FieldName() == "subject" {
			x.expr(subject)
		}
	}
	f := fork{arms: 1}
	for clause := range n.Field("body").Children() {
		x.arm(&f, func() bool {
			for part := range clause.Children() {
				if part.Kind() == "case_pattern" {
					x.pattern(part)
				}
			}
			x.expr(clause.Field("guard"))
			return x.block(clause.Field("consequence"))
		})
	}
	x.join(&f)
}

// pattern binds the names that a case captures, and returns what it matches.
func (x *extractor) pattern(n syntax.Node) (matched source.ExprID) {
	kind := n.Kind()
	for i, part := range operands(n) {
		switch {
		case kind == "keyword_pattern" && i == 0:
		case kind == "class_pattern" && i == 0:
			matched = x.op(opInstance, x.dotted(part))
		case part.Kind() == "identifier":
			x.assign(part, matched, syntax.Node{})
		case part.Kind() == "dotted_name" && part.Has("."):
			x.dotted(part)
		case kind == "case_pattern" || kind == "as_pattern":
			matched = x.pattern(part)
		default:
			x.pattern(part)
		}
	}
	return matched
}

// dotted reads a name such as a.b.c in a pattern.
func (x *extractor) dotted(n syntax.Node) (value source.ExprID) {
	for i, part := range operands(n) {
		if i == 0 {
			value = x.expr(part)
		} else {
			value = x.use(x.Select(value, x.text(part)), part)
		}
	}
	return value
}

// operands lists the children of n that are code.
func operands(n syntax.Node) (all []syntax.Node) {
	for child := range n.Children() {
		if kind := child.Kind(); kind != "comment" && kind != "line_continuation" {
			all = append(all, child)
		}
	}
	return all
}

// localName names the hidden declaration of a function or class inside a function.
func (x *extractor) localName(name string) string {
	return name + "'" + strconv.Itoa(len(x.Decls))
}
