//go:build cgo

package mutation

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gate/domain/source/grammars"
	"gate/domain/source/syntax"
	"gate/domain/text"
)

type node = syntax.Node

// kinds are the names of some kinds of node, or of fields, with spaces between.
type kinds string

func (k kinds) has(kind string) bool {
	if !strings.Contains(string(k), kind) { // as for most nodes
		return false
	}
	for listed := range strings.FieldsSeq(string(k)) {
		if listed == kind {
			return true
		}
	}
	return false
}

// A language says which nodes of its grammar are statements, and how each takes a fault.
type language struct {
	switches
	functions kinds
	blocks    kinds // that hold statements
	// rule returns how a node is switched. It has no form if the node is no statement, or only declares.
	rule func(n node, in scope) rule
	// These return the offsets for the prelude and the runtime. If they are nil, those are the start and the end.
	preludeAt, epilogueAt func(root node) int
	// leave returns a statement that leaves a function at once. It is for languages that have no other fault.
	leave   func(function node) string
	not     string // goes before a condition in parentheses, to negate it
	nothing string // a statement that does nothing
}

// A rule is how one statement is switched.
type rule struct {
	form    form
	carrier node // the statement itself if absent
	// A binding's fault is what assigns, followed by a copy of its values.
	assigns string
	values  node
	// after, in place of a carrier, is the token behind which a probe goes.
	after node
	// undo is the fault that undoes the statement: it is one of these, or code for the carrier, or empty for none.
	undo  string
	shown string // for that code, if it would mean nothing to a reader
	// emptiesName says that this code gives a local name no value.
	emptiesName bool
}

const (
	byRemoving = "\x00remove"
	byNegating = "\x00negate"
)

// A scope is what a node lies in.
type scope struct {
	function node // the innermost
	named    *Part
	depth    int
	nesting  string
}

// read returns an outline with no statements for a file that Gate cannot parse.
func read(file, source string) *outline {
	o := &outline{source: source, declared: map[string]names{}}
	name, grammar := grammars.For(file)
	if grammar == nil || source == "" {
		return o
	}
	root, _, err := grammar.Parse([]byte(source))
	if err != nil {
		return o
	}
	r := reader{o, languages[name]}
	o.switches = &r.language.switches
	if r.preludeAt != nil {
		o.prelude = r.preludeAt(root)
	} else if strings.HasPrefix(source, "\ufeff") {
		o.prelude = len("\ufeff")
	}
	o.epilogue = len(source)
	if r.epilogueAt != nil {
		o.epilogue = r.epilogueAt(root)
	}
	r.walk(root, scope{})
	r.addDeclarations(root)
	return o
}

type reader struct {
	*outline
	*language
}

func isComment(n node) bool { return strings.HasSuffix(n.Kind(), "comment") }

func (r reader) walk(n node, in scope) {
	r.noteName(n, in.named.name())
	if r.functions.has(n.Kind()) {
		in = r.enter(n, in)
	}
	if n.Kind() == "mod_item" {
		in.depth++
	}
	if rule := r.rule(n, in); rule.form != noForm {
		if r.isArid(n, in) {
			return
		}
		r.add(n, rule, in)
	}
	left := false // out, by one of Rust's attributes
	for child := range n.Children() {
		switch {
		case child.Kind() == "attribute_item":
			// A switch before a statement would take its attributes for its own.
			left = left || grammars.RustTestAttribute().Match(child.Bytes()) || n.Kind() == "block"
		case isComment(child), child.Kind() == "ERROR":
		case left || isConstant(child):
			left = false
		default:
			inner := in
			inner.nesting += nestingOf(child)
			r.walk(child, inner)
		}
	}
}

// nestingOf says how a node's parent decides whether it runs, or how often. Grammars name such nodes alike.
// A branch of an `else if`, a case and a handler of errors are all as deep as one of an `if`.
func nestingOf(n node) string {
	const choices kinds = "if elif elsif unless case when arm entry section except catch rescue"
	parent := n.Parent()
	switch {
	case parent.Kind() == "do_statement", isNamedBy(parent, "for foreach while until loop") && n.FieldName() != "alternative":
		return " loop"
	case n.FieldName() != "alternative" && isNamedBy(parent, choices):
		return " if"
	case n.FieldName() == "alternative" && !isNamedBy(n, choices) && (n.Kind() != "else_clause" || !isNamedBy(n.First(), choices)):
		return " else"
	}
	return ""
}

// isNamedBy reports whether a node's kind has one of some words.
func isNamedBy(n node, words kinds) bool {
	for word := range strings.SplitSeq(n.Kind(), "_") {
		if words.has(word) {
			return true
		}
	}
	return false
}

// isConstant reports whether the compiler runs a node's code, where no switch can be asked.
func isConstant(n node) bool {
	if kinds("const_item static_item const_block enum_item array_type").has(n.Kind()) {
		return true
	}
	for child := range n.Children() {
		isModifier := child.Kind() == "function_modifiers" || child.Kind() == "type_qualifier" && n.Field("body").Exists()
		if isModifier && (child.Has("const") && n.Kind() == "function_item" || child.Has("constexpr") || child.Has("consteval")) {
			return true
		}
	}
	return false
}

// noteName keeps the names that a file declares, by which a renaming is known.
func (r reader) noteName(n node, function string) {
	if !strings.HasSuffix(n.Kind(), "identifier") && n.Kind() != "name" {
		return
	}
	holder := n
	if parent := n.Parent(); kinds("expression_list pattern_list").has(parent.Kind()) {
		holder = parent
	}
	around := holder.Parent().Kind()
	assigns := holder.FieldName() == "left" && around != "binary_expression" && !strings.HasSuffix(around, "operator")
	isName := kinds("name pattern declarator").has(holder.FieldName()) &&
		!kinds("keyword_argument scoped_identifier method_invocation member_access_expression").has(around)
	if assigns || isName || strings.Contains(around, "parameter") {
		if r.declared[function] == nil {
			r.declared[function] = names{}
		}
		r.declared[function][n.Text()] = true
	}
}

// enter notes a function. Its head helps to line up two versions, and to tell that a function was moved.
func (r reader) enter(n node, in scope) scope {
	if in.function = n; in.named == nil {
		in.named = r.addPart(cmp.Or(nameOf(n), "a function"), n)
	}
	head := &statement{function: in.named, nesting: in.nesting}
	r.readTokens(head, n, in)
	r.statements = append(r.statements, head)
	if r.leave == nil || in.named.start != n.Start() {
		return in
	}
	if first, code := r.firstStatement(n, in), r.leave(n); first.Exists() && code != "" {
		head.form, head.isEntry, head.start, head.end = asStatement, true, first.Start(), first.Start()
		emptied := &Fault{text: code, change: "the body of " + quoted(in.named.Name) + " removed"}
		head.faults = func() []*Fault { return []*Fault{emptied} }
	}
	return in
}

func (r reader) addPart(name string, n node) *Part {
	part := &Part{Name: name, Digest: digest(n.Text()), Line: int(n.Line()), start: n.Start()}
	r.parts = append(r.parts, part)
	return part
}

// listsNames matches what imports or exports, where a grammar sees an assignment or a declaration.
var listsNames = text.Pattern(`^(?:__all__\b|export\s*(?:type\s*)?[{*]|module\.exports\s*=\s*\{[\w\s,]*\}` +
	`|(?:const|let|var)\b[^=]+=\s*require\()`)

// addDeclarations notes what lies around the functions, but for imports, lists of exports and prose.
func (r reader) addDeclarations(n node) {
	for child := range n.Children() {
		switch kind := child.Kind(); {
		case r.functions.has(kind), isComment(child), isDocstring(child), strings.HasSuffix(kind, "identifier"),
			strings.Contains(kind, "import"), kinds("use_declaration package_clause").has(kind),
			listsNames().Match(child.Bytes()):
		case r.holdsFunction(child):
			r.addDeclarations(child)
		default:
			r.addPart("", child)
		}
	}
}

func (r reader) holdsFunction(n node) bool {
	for child := range n.Children() {
		if r.functions.has(child.Kind()) || r.holdsFunction(child) {
			return true
		}
	}
	return false
}

func nameOf(function node) string {
	for function.Field("declarator").Exists() {
		function = function.Field("declarator")
	}
	if name := function.Field("name"); name.Exists() {
		return name.Text()
	} else if strings.HasSuffix(function.Kind(), "identifier") {
		return function.Text()
	}
	return ""
}

// firstStatement returns the first of a function's own body that can have a switch before it.
func (r reader) firstStatement(function node, in scope) node {
	for child := range function.Children() {
		if child.Kind() == "function_body" {
			child = child.First()
		}
		if r.blocks.has(child.Kind()) {
			for statement := range child.Children() {
				if r.rule(statement, in).form != noForm {
					return statement
				}
			}
		}
	}
	return node{}
}

func (r reader) add(n node, rule rule, in scope) {
	if !rule.carrier.Exists() {
		rule.carrier = n
	}
	s := &statement{
		function: in.named, nesting: in.nesting, depth: in.depth,
		form: rule.form, start: rule.carrier.Start(), end: endOf(rule.carrier),
	}
	if rule.after.Exists() {
		s.start, s.end = rule.after.End(), rule.after.End()
	}
	if r.functions.has(n.Kind()) {
		n = rule.carrier // the head is there already
	}
	r.readTokens(s, n, in)
	s.faults = func() []*Fault { return r.faultsOf(s, rule, in) }
	r.statements = append(r.statements, s)
}

// endOf leaves out a comment that a grammar counts to the statement before it.
func endOf(n node) int {
	var last node
	for child := range n.Tokens() {
		if !isComment(child) && child.End() > child.Start() {
			last = child
		}
	}
	if !last.Exists() || isString(n) {
		return n.End()
	}
	return endOf(last)
}

func isString(n node) bool { return strings.Contains(n.Kind(), "string") || n.Kind() == "regex" }

// own calls visit for the nodes of a statement that are in no other statement, for as long as it asks for their parts.
func (r reader) own(n node, in scope, visit func(node) (descend bool)) {
	if !visit(n) {
		return
	}
	for child := range n.Tokens() {
		nested := r.blocks.has(child.Kind()) || r.functions.has(child.Kind()) ||
			r.functions.has(n.Kind()) && child.FieldName() == "body"
		if !nested && !isComment(child) && r.rule(child, in).form == noForm {
			r.own(child, in, visit)
		}
	}
}

// structural words say nothing of what a line does.
const structural kinds = "else end do then try begin finally default"

func (r reader) readTokens(s *statement, n node, in scope) {
	r.own(n, in, func(n node) bool {
		if !isString(n) && n.First().Exists() {
			return true
		}
		token := n.Text()
		if isString(n) {
			token = strings.ReplaceAll(token, "'", `"`)
		} else if hasParts(n) {
			return true
		}
		s.tokens = append(s.tokens, token)
		isWord := isString(n) || strings.ContainsFunc(token, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		if line := int(n.Line()); isWord && !structural.has(token) && !slices.Contains(s.lines, line) {
			s.lines = append(s.lines, line)
		}
		return false
	})
}

func hasParts(n node) bool {
	for range n.Tokens() {
		return true
	}
	return false
}

// aridStart matches what nobody would write a test for: logging, waiting, checks for developers, and the guards
// around imports for type checkers and around a module's own main.
var aridStart = text.Pattern(`^(?:(?:await |defer )?(?:[$@]?\w+(?:\(\))?(?:\??\.|->|::))*[$@_]*` +
	`(?i:(?:[sgk]?log|logrus|\w*logger|logging|console|warnings|tracing)(?:\(\))?(?:\??\.|->|::)` +
	`(?:v|with|get_?logger|log|print|trace|debug|info|notice|warn|err|exception|critical|severe|fine)\w*!?` +
	`|time\.sleep)[ (]` +
	`|(?:trace|debug|info|warn|error|debug_assert\w*)!|debug\(|assert |if (?:\w+\.)?TYPE_CHECKING\b|if __name__ ==)`)

// isArid reports whether a statement is such, or only decides whether such statements run.
func (r reader) isArid(n node, in scope) bool {
	if aridStart().Match(n.Bytes()[:min(len(n.Bytes()), 200)]) {
		return true
	}
	if !strings.HasPrefix(n.Kind(), "if") || n.Field("initializer").Exists() {
		return false
	}
	var onlyArid func(node) bool
	found := false
	onlyArid = func(n node) bool {
		for child := range n.Children() {
			if r.rule(child, in).form == noForm && !onlyArid(child) {
				return false
			} else if r.rule(child, in).form != noForm {
				if found = true; !r.isArid(child, in) {
					return false
				}
			}
		}
		return true
	}
	return onlyArid(n) && found
}
