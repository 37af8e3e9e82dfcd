//go:build cgo

package csharp

import (
	"cmp"
	"slices"
	"strings"

	grammar "github.com/tree-sitter/tree-sitter-c-sharp/bindings/go"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
)

var csharpGrammar = syntax.NewGrammar(grammar.Language())

type walker struct {
	nominal.Walker
	namespace   string
	inInterface bool
	result      source.ExprID // what a return statement must give
	returned    source.ExprID // and what those of a lambda do give
}

func extract(name string, content []byte) (*source.Facts, error) {
	if isProject(name) {
		return extractProject(content), nil
	}
	w := &walker{}
	content, mentions := rewrite(content)
	return w.ExtractRewritten(csharpGrammar, content, mentions, w.visit)
}

func (w *walker) visit(n syntax.Node) source.ExprID {
	switch n.Kind() {
	case "using_directive":
		flags := nominal.When(n.Has("global"), globalUsing) | nominal.When(n.Has("static"), staticUsing)
		w.Imports = append(w.Imports, source.Import{
			Path: dotted(nominal.Last(n)), Name: w.namespace, Alias: n.Field("name").Text(), Flags: flags, Line: n.Line(),
		})
	case "file_scoped_namespace_declaration":
		w.enterNamespace(n)
	case "namespace_declaration":
		mark, outer := w.Enter(), w.namespace
		w.enterNamespace(n)
		w.Walk(n.Field("body"))
		w.Leave(mark)
		w.namespace = outer
	case "class_declaration", "record_declaration":
		w.class(n, source.Class)
	case "struct_declaration":
		w.class(n, source.Struct)
	case "interface_declaration":
		w.class(n, source.Interface)
	case "enum_declaration":
		w.class(n, source.Enum)
	case "enum_member_declaration":
		defer w.Leave(w.Enter())
		w.Open(n, n.Field("name").Text(), source.Constant, 0)(nominal.Signature{Type: w.Self})
		w.WalkExcept(n, n.Field("name"))
	case "delegate_declaration":
		w.function(n, n.Field("name").Text(), source.Class, delegate)
	case "method_declaration", "local_function_statement":
		w.function(n, n.Field("name").Text(), source.Method, 0)
	case "constructor_declaration":
		w.function(n, n.Field("name").Text(), source.Method, nominal.Constructor)
	case "indexer_declaration":
		w.function(n, "this", source.Method, 0)
	case "destructor_declaration", "operator_declaration", "conversion_operator_declaration":
		w.function(n, "", source.Method, 0)
	case "lambda_expression", "anonymous_method_expression":
		return w.lambda(n)
	case "property_declaration", "event_declaration":
		w.property(n)
	case "field_declaration", "event_field_declaration":
		w.variables(n, n.Child("variable_declaration"))
	case "global_statement":
		w.Local = true
		w.Walk(n)
		w.Local = false
	case "preproc_if", "preproc_elif":
		w.WalkExcept(n, n.Field("condition"))
	case "preproc_pragma", "preproc_define", "preproc_undef", "goto_statement", "extern_alias_directive":
	default:
		return w.statement(n)
	}
	return 0
}

// dotted returns a qualified name, with the number of type arguments in place of them.
func dotted(n syntax.Node) string {
	switch n.Kind() {
	case "qualified_name":
		return dotted(n.Field("qualifier")) + "." + dotted(n.Field("name"))
	case "alias_qualified_name":
		return dotted(n.Field("name"))
	case "generic_name":
		return nominal.Arity(n.First().Text(), 1+commas(n.Child("type_argument_list")))
	}
	return strings.TrimPrefix(n.Text(), "@")
}

func commas(list syntax.Node) (n int) {
	for token := range list.Tokens() {
		if token.Kind() == "," {
			n++
		}
	}
	return n
}

func (w *walker) enterNamespace(n syntax.Node) {
	w.namespace = nominal.Join(w.namespace, dotted(n.Field("name")))
	w.Scope = w.Namespace(w.namespace)
}

func hasModifier(n syntax.Node, words string) bool {
	for child := range n.Children() {
		if child.Kind() == "modifier" && nominal.OneOf(string(child.Bytes()), words) {
			return true
		}
	}
	return false
}

func (w *walker) memberFlags(n syntax.Node) source.Flags {
	isExplicit := n.Has("explicit_interface_specifier")
	private := w.Owner != "" && !w.inInterface && !hasModifier(n, "public protected internal")
	return nominal.When(w.inInterface || hasModifier(n, "virtual abstract override"), nominal.Virtual) |
		nominal.When(hasModifier(n, "override") || isExplicit, nominal.Overriding|source.Implicit) |
		nominal.When(hasModifier(n, "new static") || private && !isExplicit, nominal.Hiding) |
		nominal.When(private, nominal.Private) | nominal.When(isExplicit, explicit)
}

// patternMethods are those that statements, initialisers and the library's collections call.
const patternMethods = "this GetEnumerator GetAsyncEnumerator MoveNext MoveNextAsync Dispose DisposeAsync GetAwaiter GetResult Deconstruct Equals CompareTo"

// hasAttribute finds one from which a source generator makes a member of another name.
func hasAttribute(n syntax.Node, name string) bool {
	for list := range n.Children() {
		if list.Kind() == "attribute_list" && strings.Contains(list.Text(), name) {
			return true
		}
	}
	return false
}

func (w *walker) attributes(n syntax.Node) {
	for child := range n.Children() {
		if child.Kind() == "attribute_list" {
			w.Walk(child)
		}
	}
}

func (w *walker) class(n syntax.Node, kind source.Kind) {
	defer w.Leave(w.Enter())
	name, outer := n.Field("name").Text(), w.inInterface
	w.Home = namespaceScope(w.namespace)
	define := w.Open(n, name, kind, nominal.When(hasModifier(n, "partial"), nominal.Partial)|nominal.When(hasModifier(n, "file"), nominal.Private))
	s := nominal.Signature{TypeParams: w.typeParameters(n)}
	for base := range n.Child("base_list").Children() {
		if base.Kind() != "argument_list" && base.Kind() != "comment" {
			s.Bases = append(s.Bases, w.typ(cmp.Or(base.Field("type"), base)))
		}
	}
	define(s)
	w.EnterType(name, s)
	w.Inherit = nominal.When(len(s.TypeParams) > 0, ofGeneric)
	w.inInterface = kind == source.Interface
	w.attributes(n)
	if list := n.Child("parameter_list"); list.Exists() {
		w.primary(list, name, n.Kind() == "record_declaration")
	}
	bases := n.Child("base_list")
	w.Arguments(w.Construction(w.Super()), cmp.Or(bases.Child("argument_list"), bases.First().Child("argument_list")))
	w.Walk(n.Field("body"))
	w.inInterface = outer
}

// primary handles a primary constructor. Its parameters are the properties of a record, and locals elsewhere.
func (w *walker) primary(list syntax.Node, name string, record bool) {
	mark := w.Enter()
	w.Open(list, name, source.Method, source.Hidden|nominal.Constructor)(nominal.Signature{Params: w.parameters(list, 0)})
	if record {
		w.Leave(mark)
		for p := range list.Children() {
			w.field(p, p.Field("name"), source.Field, 0, p.Field("type"))
		}
	}
}

func (w *walker) typeParameters(n syntax.Node) (params []source.ExprID) {
	for p := range n.Child("type_parameter_list").Children() {
		w.BindAs(nominal.AsType, p.Field("name").Text(), 0) // a bound may name a later one
	}
	for p := range n.Child("type_parameter_list").Children() {
		name := p.Field("name").Text()
		params = append(params, w.TypeParameter(name, func() []source.ExprID { return w.bounds(n, name) }))
	}
	return params
}

func (w *walker) bounds(n syntax.Node, parameter string) (bounds []source.ExprID) {
	for clause := range n.Children() {
		if clause.Kind() == "type_parameter_constraints_clause" && clause.First().Text() == parameter {
			for constraint := range clause.Children() {
				if bound := w.typ(constraint.Field("type")); bound != 0 {
					bounds = append(bounds, bound)
				}
			}
		}
	}
	return bounds
}

func (w *walker) function(n syntax.Node, name string, kind source.Kind, flags source.Flags) {
	defer w.Leave(w.Enter())
	w.Home = namespaceScope(w.namespace)
	params := n.Field("parameters")
	if hasModifier(params.First(), "this") && !w.Local {
		flags |= nominal.Extension
		w.Declare(source.Decl{
			Name: extensionPrefix + name, Scope: w.Home, Kind: source.Function, Flags: source.Hidden, Type: w.Name(nominal.Join(w.Owner, name)),
		})
	}
	flags |= nominal.When(nominal.OneOf(name, patternMethods) || hasAttribute(n, "RelayCommand"), source.Implicit)
	define := w.Open(n, name, kind, flags|w.memberFlags(n))
	w.Local = true
	w.attributes(n)
	s := nominal.Signature{TypeParams: w.typeParameters(n), Type: w.typ(cmp.Or(n.Field("returns"), n.Field("type"))), Params: w.parameters(params, 0)}
	if implemented := w.typ(n.Child("explicit_interface_specifier").First()); implemented != 0 {
		s.Bases = append(s.Bases, implemented)
	}
	define(s)
	if call := n.Child("constructor_initializer"); call.Has("base") {
		w.Construct(call, w.Super(), call.Child("argument_list"))
	} else {
		w.Arguments(w.Construction(w.Self), call.Child("argument_list"))
	}
	if n.Has("accessor_list") {
		w.BindAs(nominal.AsValue, "value", s.Type)
	}
	w.body(n, s.Type, cmp.Or(n.Field("body"), n.Field("value"), n.Field("accessors"), n.Child("block")))
}

// body visits that of a function or a property, and returns the type of what it gives.
func (w *walker) body(function syntax.Node, result source.ExprID, n syntax.Node) source.ExprID {
	defer func(result, returned source.ExprID) { w.result, w.returned = result, returned }(w.result, w.returned)
	isAsync := hasModifier(function, "async")
	if w.result, w.returned = result, w.Never(); isAsync {
		w.result = w.Implied(result, "await")
	}
	value := w.Expecting(w.result, n)
	w.MentionThrough(function.EndLine())
	if n.Kind() == "block" {
		value = w.returned
	}
	if isAsync {
		return w.Builtin("Task", value)
	}
	return value
}

func (w *walker) lambda(n syntax.Node) source.ExprID {
	expected := w.Expected(n)
	defer w.Leave(w.Enter())
	w.Local = true
	w.attributes(n)
	params := w.parameters(n.Field("parameters"), expected)
	result := w.body(n, cmp.Or(w.typ(n.Field("type")), w.ResultOf(expected)), cmp.Or(n.Field("body"), n.Child("block")))
	return w.Builtin(nominal.Closure, append(params, result)...)
}

// parameters reads a list, in which a params array has no node of its own. Those
// of a lambda may take their types from the function type that is expected.
func (w *walker) parameters(list syntax.Node, expected source.ExprID) (params []source.ExprID) {
	if list.Kind() == "implicit_parameter" {
		w.Bind(list, w.ParameterOf(expected, 0, 1))
	}
	count := 1 + commas(list)
	for p := range list.Children() {
		if p.Kind() == "parameter" {
			typ := w.typ(p.Field("type"))
			if !p.Field("type").Exists() {
				typ = w.ParameterOf(expected, len(params), count)
			}
			w.WalkExcept(p, p.Field("type"), p.Field("name"))
			w.bind(p.Field("name"), typ)
			params = append(params, w.Param(w.Named(dotted(p.Field("name")), typ), p.Has("="), false))
		}
	}
	if name := list.Field("name"); name.Exists() {
		typ := w.typ(list.Field("type"))
		w.bind(name, typ)
		collection := list.Field("type")
		element := w.typ(cmp.Or(collection.Field("type"), collection.Child("type_argument_list").First()))
		params = append(params, w.Param(w.Named(dotted(name), element), false, true))
	}
	return params
}

func (w *walker) property(n syntax.Node) {
	// Any public property may implement that of an interface.
	flags := w.memberFlags(n) | nominal.When(hasModifier(n, "public"), nominal.Overriding)
	w.field(n, n.Field("name"), source.Field, flags, n.Field("type"), n.Field("accessors"), n.Field("value"))
}

// field declares a member that has a type, and visits its accessors or its initial value.
func (w *walker) field(n, name syntax.Node, kind source.Kind, flags source.Flags, typ syntax.Node, bodies ...syntax.Node) {
	defer w.Leave(w.Enter())
	flags |= nominal.When(dotted(name) == "Current" || hasAttribute(n, "ObservableProperty"), source.Implicit)
	define := w.Open(n, dotted(name), kind, flags)
	w.Local = true
	w.attributes(n)
	value := w.typ(typ)
	define(nominal.Signature{Type: value})
	for _, body := range bodies {
		mark := w.Enter()
		if body.Kind() == "accessor_list" {
			w.BindAs(nominal.AsValue, "value", value)
		}
		w.body(n, value, body)
		w.Leave(mark)
	}
}

func (w *walker) variables(n, declaration syntax.Node) {
	kind, typ := source.Field, declaration.Field("type")
	if hasModifier(n, "const") {
		kind = source.Constant
	}
	for d := range nominal.Declarators(declaration) {
		if d.Kind() != "variable_declarator" {
			continue
		}
		var initial syntax.Node
		if d.Has("=") {
			initial = nominal.Last(d)
		}
		if !w.Local {
			w.field(n, d.Field("name"), kind, w.memberFlags(n), typ, initial)
			continue
		}
		declared := w.typ(typ)
		w.bind(d.First(), cmp.Or(declared, w.Expecting(declared, initial)))
	}
}

// bind declares a local, or all those of a tuple.
func (w *walker) bind(n syntax.Node, value source.ExprID) {
	if n.Kind() == "identifier" {
		w.BindAs(nominal.AsValue, dotted(n), value)
		return
	}
	for i, part := range slices.Collect(n.Children()) {
		w.bind(part, w.Component(value, i))
	}
}
