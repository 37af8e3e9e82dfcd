//go:build cgo

package c

import (
	"cmp"
	"slices"
	"strings"

	cgrammar "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cppgrammar "github.com/tree-sitter/tree-sitter-cpp/bindings/go"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
)

var (
	cGrammar   = syntax.NewGrammar(cgrammar.Language())
	cppGrammar = syntax.NewGrammar(cppgrammar.Language())
)

type walker struct {
	nominal.Walker
	content    []byte
	expanded   expansions
	classes    bool            // the grammar is that of C++
	returns    source.ExprID   // the result of the enclosing function
	outermost  nominal.Place   // that of the namespace around here
	onPlatform bool            // inside an #if that testsPlatform
	onRequest  bool            // inside a branch that needs some macro to be defined
	absent     []string        // the macros that the #ifs around here ask not to be defined
	typeParams []source.ExprID // of the template whose declaration comes next
}

func extract(grammar *syntax.Grammar, prelude string, content []byte) (*source.Facts, error) {
	w, r := &walker{classes: grammar == cppGrammar, expanded: readPrelude(prelude)}, &rewriter{}
	w.content, w.outermost = r.rewrite(content, w.expanded), nominal.Place{From: source.TopLevel}
	facts, err := w.ExtractRewritten(grammar, w.content, r.mentions, w.visit)
	if err == nil {
		facts.Imports = append(facts.Imports, r.includes...)
		if w.classes {
			facts.Exprs = slices.Concat(facts.Exprs, leadingNames(content))
		}
	}
	return facts, err
}

func (w *walker) visit(n syntax.Node) source.ExprID {
	switch n.Kind() {
	case "preproc_include":
		if written := n.Field("path"); written.Kind() == "string_literal" || written.Kind() == "system_lib_string" {
			flags := nominal.When(written.Kind() == "system_lib_string", angled) | nominal.When(w.onPlatform, platformOnly)
			w.Imports = append(w.Imports, source.Import{Path: strings.ReplaceAll(strings.Trim(written.Text(), `"<>`), `\`, "/"), Flags: flags, Line: n.Line()})
		}
	case "preproc_def", "preproc_function_def":
		w.macro(n)
	case "preproc_if", "preproc_ifdef":
		w.conditional(n)
	case "namespace_definition":
		w.namespace(n)
	case "namespace_alias_definition":
		w.using(n, n.Field("name").Text(), w.path(nominal.AsType, nominal.Last(n)))
	case "using_declaration":
		if target := w.path(nominal.AsType, nominal.Last(n)); n.Has("namespace") {
			w.using(n, directive, target)
		} else if w.Record(n, w.Recast(target, nominal.AsAny)); w.Self == 0 || w.Local {
			w.using(n, w.Exprs[target].Name, target)
		}
	case "template_declaration":
		w.template(n)
	case "class_specifier", "struct_specifier", "union_specifier", "enum_specifier":
		return w.record(n, n.Field("name"))
	case "enumerator":
		w.Member(n, n.Field("name").Text(), source.Constant, 0, syntax.Node{}, n.Field("value"))
	case "type_definition":
		w.typedef(n)
	case "alias_declaration":
		w.alias(n, n.Field("name").Text(), func() source.ExprID { return w.Visit(n.Field("type")) })
	case "function_definition":
		defer w.Leave(w.Enter())
		if w.Broken && w.Local && w.startsLine(n) { // a syntax error has cost the end of the function before it
			w.Place = w.outermost
		}
		w.declaration(n)
	case "declaration", "field_declaration":
		w.declaration(n)
	case "friend_declaration":
		w.friend(n)
	case "preproc_call", "attribute_specifier", "attribute_declaration":
	default:
		return w.expression(n)
	}
	return 0
}

func (w *walker) startsLine(n syntax.Node) bool {
	start := cap(w.content) - cap(n.Bytes())
	return start > 0 && w.content[start-1] == '\n'
}

// friend finds the class that a friend declaration names, or the types and the body of its function.
func (w *walker) friend(n syntax.Node) {
	defer w.Leave(w.Enter())
	w.Local = true
	switch inner := nominal.Last(n); inner.Kind() {
	case "declaration", "function_definition":
		w.function(inner, unwrap(inner.Field("declarator")), func() source.ExprID { return w.Visit(inner.Field("type")) })
	default:
		w.refer(nominal.AsType, inner)
	}
}

func (w *walker) namespace(n syntax.Node) {
	defer w.Leave(w.Enter())
	if !n.Field("name").Exists() {
		w.Inherit |= internal
	}
	for name := range strings.SplitSeq(n.Field("name").Text(), "::") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		inner := nominal.Join(w.Owner, name)
		if w.Open(n, name, source.Module, source.Hidden|nominal.When(n.Has("inline"), source.Implicit)); n.Has("inline") {
			w.using(n, directive, w.Namespace(inner))
		}
		w.Owner, w.Scope = inner, w.Namespace(inner)
	}
	around := w.outermost
	w.outermost = w.Place
	w.Walk(n.Field("body"))
	w.outermost = around
}

func (w *walker) using(n syntax.Node, name string, target source.ExprID) {
	switch {
	case !w.Local:
		w.Open(n, name, source.Type, source.Hidden|using)(nominal.Signature{Type: target})
	case name == directive:
		w.Inside(target)
	default:
		w.BindAs(localUsing, name, target)
	}
}

func (w *walker) template(n syntax.Node) {
	defer w.Leave(w.Enter())
	params := n.Field("parameters")
	w.typeParams = nil
	for p := range params.Children() {
		if !strings.Contains(p.Kind(), "type_parameter") {
			w.typeParams = append(w.typeParams, w.Parameter(""))
			w.parameter(p)
			continue
		}
		w.Visit(p.Field("default_type"))
		name := cmp.Or(p.Field("name"), p.Child("type_identifier")).Text()
		w.typeParams = append(w.typeParams, w.TypeParameter(name, func() []source.ExprID { return nil }))
	}
	w.WalkExcept(n, params)
	w.typeParams = nil
}

func (w *walker) takeTypeParams() []source.ExprID {
	params := w.typeParams
	w.typeParams = nil
	return params
}

func recordKind(n syntax.Node) source.Kind {
	switch n.Kind() {
	case "class_specifier":
		return source.Class
	case "enum_specifier":
		return source.Enum
	}
	return source.Struct
}

// record handles a class, a struct, a union or an enum, and returns its type.
func (w *walker) record(n, name syntax.Node) source.ExprID {
	kind, body, written := recordKind(n), n.Field("body"), qualifiedName(name)
	switch {
	case !body.Exists() && w.declaresOnly(n):
		w.Open(n, written, kind, prototype|source.Hidden)
		w.Record(name, w.path(nominal.AsType, name))
		return 0
	case !body.Exists():
		return w.Visit(name)
	case w.Local && kind != source.Enum:
		w.BindAs(nominal.AsType, written, 0)
	case written == "":
		w.Walk(body) // its members belong to what is around it
		return 0
	}
	scoped := kind != source.Enum || n.Has("class") || n.Has("struct")
	defer w.Leave(w.Enter())
	owner, s := w.Owner, nominal.Signature{TypeParams: w.takeTypeParams()}
	define := w.Open(n, written, kind, nominal.When(name.Kind() == "template_type", specialised))
	w.qualify(name)
	w.typeArguments(name) // of a specialisation
	for base := range n.Child("base_class_clause").Children() {
		if typ := w.Visit(base); typ != 0 {
			s.Bases = append(s.Bases, typ)
		}
	}
	define(s)
	if w.EnterType(written, s); !scoped {
		w.Owner = owner
	}
	w.Walk(body)
	w.MentionThrough(body.EndLine())
	return w.Self
}

// declaresOnly reports whether a specifier without a body is a forward declaration.
func (w *walker) declaresOnly(n syntax.Node) bool {
	parent := n.Parent()
	return !w.Local && (n.FieldName() != "type" || parent.Kind() == "field_declaration" && !parent.Field("declarator").Exists())
}

// qualifiedName returns a::B<T>::c as "a.B.c".
func qualifiedName(n syntax.Node) (name string) {
	for n.Kind() == "qualified_identifier" {
		name, n = nominal.Join(name, simpleName(n.Field("scope"))), n.Field("name")
	}
	return nominal.Join(name, simpleName(n))
}

func simpleName(n syntax.Node) string {
	switch n.Kind() {
	case "template_type", "template_function", "template_method":
		return n.Field("name").Text()
	case "dependent_name":
		return simpleName(n.First())
	case "operator_cast":
		return "operator " + n.Field("type").Text()
	}
	return strings.Join(strings.Fields(n.Text()), "")
}

// qualify enters the scopes that qualify the name of a definition, and returns the last.
func (w *walker) qualify(name syntax.Node) (scope source.ExprID) {
	for ; name.Kind() == "qualified_identifier"; name = name.Field("name") {
		if part := simpleName(name.Field("scope")); part != "" {
			scope = w.Free(nominal.AsType, part)
			w.Inside(scope)
		}
	}
	return scope
}

func (w *walker) typedef(n syntax.Node) {
	specifier := n.Field("type")
	tag, first := specifier.Field("name"), unwrap(n.Field("declarator"))
	if !tag.Exists() && specifier.Field("body").Exists() && first.name == n.Field("declarator") {
		tag = first.name // an unnamed struct goes by its typedef
	}
	isRecord := strings.HasSuffix(specifier.Kind(), "_specifier") && tag.Exists()
	typ := func() source.ExprID { return w.Visit(specifier) }
	if isRecord && specifier.Field("body").Exists() {
		w.record(specifier, tag)
		typ = func() source.ExprID { return w.Ident(nominal.AsType, tag) }
	}
	for child := range nominal.Declarators(n) {
		d := unwrap(child)
		switch name := d.name.Text(); {
		case child.Kind() == "ERROR":
			return // what follows may be anything
		case child.FieldName() != "declarator":
		case !isRecord || name != tag.Text():
			w.alias(n, name, func() source.ExprID { return w.declared(d, typ()) })
		case !specifier.Field("body").Exists():
			mark := w.Enter()
			w.Open(n, name, source.Struct, prototype)
			w.Ident(nominal.AsType, tag)
			w.Leave(mark)
		}
	}
}

func (w *walker) alias(n syntax.Node, name string, target func() source.ExprID) {
	mark := w.Enter()
	define := w.Open(n, name, source.Type, nominal.When(w.onRequest, optional))
	s := nominal.Signature{TypeParams: w.takeTypeParams(), Type: target()}
	define(s)
	if w.Leave(mark); w.Local {
		w.BindAs(nominal.AsType, name, s.Type)
	}
}
