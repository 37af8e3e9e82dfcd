//go:build cgo

package rust

import (
	"bytes"
	"cmp"
	"strings"

	grammar "github.com/tree-sitter/tree-sitter-rust/bindings/go"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
	"gate/domain/text"
)

var rustGrammar = syntax.NewGrammar(grammar.Language())

type walker struct {
	nominal.Walker
	attributes []syntax.Node   // those read since the last item
	trait      source.ExprID   // what the enclosing impl block implements
	implParams []source.ExprID // and its type parameters
	reparsed   int             // how many macros' arguments are being walked
}

// strMacro matches a macro named str, which the grammar only reads as a raw name.
var strMacro = text.Pattern(`\bstr![\[({]`)

func extract(content []byte) (*source.Facts, error) {
	if bytes.Contains(content, []byte("str!")) {
		content = strMacro().ReplaceAll(content, []byte("r#$0"))
	}
	w := &walker{}
	return w.Extract(rustGrammar, content, w.visit)
}

func (w *walker) visit(n syntax.Node) source.ExprID {
	switch n.Kind() {
	case "attribute_item":
		w.attributes = append(w.attributes, n)
		return 0
	case "line_comment", "block_comment", "lifetime", "label", "visibility_modifier":
		return 0
	case "inner_attribute_item":
		if n.First().Text() == "macro_use" {
			w.Set(macroUseSetting, "true")
		}
		return 0
	}
	it := w.takeAttributes(n)
	switch n.Kind() {
	case "mod_item":
		w.module(n, it)
	case "use_declaration":
		w.use(n.Field("argument"), 0, "", it)
	case "extern_crate_declaration":
		name := n.Field("name").Text()
		crate := w.Free(nominal.AsType, strings.Replace("::"+name, "::self", "crate", 1))
		if w.alias(n, cmp.Or(n.Field("alias").Text(), name), name, crate, it); it.flags.Has(macroUse) {
			w.alias(n, macroCrates, name, crate, it)
		}
	case "struct_item", "union_item":
		w.dataType(n, source.Struct, it)
	case "enum_item":
		w.dataType(n, source.Enum, it)
	case "trait_item":
		w.dataType(n, source.Interface, it)
	case "impl_item":
		w.impl(n, it)
	case "enum_variant":
		w.variant(n, it)
	case "field_declaration":
		w.value(n, source.Field, it)
	case "const_item", "static_item":
		if typ := w.value(n, source.Constant, it); w.Local {
			w.Bind(n.Field("name"), typ)
		}
	case "type_item", "associated_type":
		if typ := w.value(n, source.Type, it); w.Local {
			w.BindAs(nominal.AsType, n.Field("name").Text(), typ)
		} else if w.Self == 0 {
			w.noteAlias(n.Field("name").Text(), typeName(n.Field("type")))
		} else if w.trait != 0 { // several impl blocks of a type may each have an Output
			w.BindAs(nominal.AsType, "Self::"+n.Field("name").Text(), typ)
		}
	case "function_item", "function_signature_item":
		if result := w.function(n, it); w.Local && n.Parent().Kind() == "block" {
			w.Bind(n.Field("name"), w.Builtin(nominal.Closure, result))
		}
	case "macro_definition":
		w.macroRules(n, it)
	default:
		return w.expression(n)
	}
	return 0
}

// open declares an item, which passes being a test on to all that is inside it.
func (w *walker) open(n syntax.Node, name string, kind source.Kind, it item) func(nominal.Signature) {
	w.Inherit |= it.flags & source.Test
	define := w.Open(n, name, kind, it.flags)
	if it.line != 0 && !w.Local {
		w.Decls[len(w.Decls)-1].DocLine = it.line
	}
	return define
}

// list adds an entry that leads from a scope which files share to a name in this file.
func (w *walker) list(scope, name string, bases ...source.ExprID) {
	w.Declare(source.Decl{Name: entryName, Scope: scope, Kind: source.Module, Flags: source.Hidden, Type: w.Name(name), Bases: w.List(bases...)})
}

func (w *walker) module(n syntax.Node, it item) {
	name, body := strings.TrimPrefix(n.Field("name").Text(), "r#"), n.Field("body")
	qualified := nominal.Join(w.Owner, name)
	defer w.Leave(w.Enter())
	if body.Exists() {
		if w.open(n, name, source.Module, it); !w.Local {
			w.Owner, w.Scope = qualified, w.Namespace(qualified)
		}
		w.Walk(body)
		return
	}
	it.flags |= source.Hidden | fileModule
	for _, path := range append(it.paths, it.path) {
		if path != "" {
			w.list(moduleScope(stem(path)), qualified, w.Name(path))
		} else {
			w.list(moduleScope(name), qualified)
		}
		w.open(n, name, source.Module, it)(nominal.Signature{Type: w.Name(path)})
	}
	w.Import(n, name, w.Dot(nominal.AsType, w.Free(nominal.AsType, "self"), name))
}

func (w *walker) dataType(n syntax.Node, kind source.Kind, it item) {
	defer w.Leave(w.Enter())
	name, scope := n.Field("name").Text(), w.Scope
	it.flags |= nominal.When(kind == source.Struct, nominal.Callable)
	define := w.open(n, name, kind, it)
	s := nominal.Signature{TypeParams: w.typeParameters(n), Bases: w.bounds(n.Field("bounds"))}
	define(s)
	w.EnterType(name, s)
	w.Scope = scope // a member is never reached by its bare name
	if kind == source.Interface {
		w.BindAs(nominal.AsType, "Self", w.Parameter(nominal.SelfType, w.Self))
		w.Inherit |= nominal.Virtual | nominal.Hiding
	} else {
		w.BindAs(nominal.AsType, "Self", w.Self)
	}
	w.fields(n.Field("body"))
}

func (w *walker) variant(n syntax.Node, it item) {
	defer w.Leave(w.Enter())
	name := n.Field("name").Text()
	it.flags |= nominal.Callable | nominal.Getter
	w.open(n, name, source.Constant, it)(nominal.Signature{Type: w.Self})
	w.Visit(n.Field("value"))
	// A variant's fields are hidden members of the enum, for patterns to find.
	position := 0
	for field := range n.Field("body").Children() {
		if typ := cmp.Or(field.Field("type"), field); field.Kind() == "field_declaration" {
			w.hiddenField(field, name+"/"+field.Field("name").Text(), typ)
		} else if field.FieldName() == "type" {
			w.hiddenField(field, name+"/"+positional(position), field)
			position++
		}
	}
}

func (w *walker) fields(body syntax.Node) {
	position := 0
	for field := range body.Children() {
		if field.FieldName() != "type" {
			w.Visit(field)
			continue
		}
		w.hiddenField(field, positional(position), field)
		position++
	}
}

func (w *walker) hiddenField(n syntax.Node, name string, typ syntax.Node) {
	w.Open(n, name, source.Field, source.Hidden)(nominal.Signature{Type: w.Visit(typ)})
}

func (w *walker) impl(n syntax.Node, it item) {
	defer w.Leave(w.Enter())
	defer func(trait source.ExprID, params []source.ExprID) { w.trait, w.implParams = trait, params }(w.trait, w.implParams)
	w.implParams = w.typeParameters(n)
	w.Inherit |= it.flags & source.Test
	name := typeName(n.Field("type"))
	from, own := w.declaredHere(name)
	if own && !w.Local {
		w.From = from
	}
	w.Self, w.trait = w.Visit(n.Field("type")), w.Visit(n.Field("trait"))
	w.BindAs(nominal.AsType, "Self", w.Self)
	if w.trait == 0 {
		w.Inherit |= nominal.Hiding
	} else {
		w.Inherit |= forTrait | source.Implicit
	}
	w.Owner = nominal.Join(w.Owner, name)
	if !w.Local {
		w.list(implScope(name), w.Owner, w.Self, w.trait)
		w.Decls[len(w.Decls)-1].Line = n.Line()
	}
	if !w.Local && !own && w.trait != 0 {
		w.list(extensionScope(typeName(n.Field("trait"))), w.Owner, w.Self, w.trait)
	}
	w.Walk(n.Field("body"))
}

// declaredHere finds a type among the latest declarations, where that of an impl block mostly is.
func (w *walker) declaredHere(name string) (source.DeclID, bool) {
	qualified := nominal.Join(w.Owner, name)
	for i := len(w.Decls) - 1; i >= max(0, len(w.Decls)-500); i-- {
		if d := &w.Decls[i]; d.Name == qualified && nominal.IsType(d) && !d.Flags.Has(source.Hidden) {
			return source.DeclID(i), true
		}
	}
	return 0, false
}

// typeName returns the name that qualifies the members of an impl block.
func typeName(n syntax.Node) string {
	for n.Exists() && n.Kind() != "type_identifier" && n.Kind() != "primitive_type" {
		n = cmp.Or(n.Field("name"), n.Field("type"), n.Field("trait"))
	}
	return cmp.Or(n.Text(), "impl")
}

// value declares a field, a constant or a type alias.
func (w *walker) value(n syntax.Node, kind source.Kind, it item) source.ExprID {
	defer w.Leave(w.Enter())
	it.flags |= nominal.When(kind != source.Field, nominal.Callable)
	define := w.open(n, n.Field("name").Text(), kind, it)
	w.Local = true
	s := nominal.Signature{TypeParams: w.typeParameters(n), Type: w.Visit(n.Field("type"))}
	if bounds := w.bounds(n.Field("bounds")); len(bounds) > 0 {
		s.Type = w.Parameter("", bounds...)
	}
	define(s)
	w.Visit(n.Field("value"))
	return s.Type
}

// function declares one, and returns its result.
func (w *walker) function(n syntax.Node, it item) source.ExprID {
	defer w.Leave(w.Enter())
	kind, name := source.Function, strings.TrimPrefix(n.Field("name").Text(), "r#")
	if w.Self != 0 {
		kind = source.Method
	}
	if w.Inherit.Has(nominal.Virtual) && !w.Local {
		w.list(methodScope(name), w.Owner)
	}
	define := w.open(n, name, kind, it)
	w.Local = true
	// A call infers the type parameters of the impl block too.
	s := nominal.Signature{TypeParams: append(w.typeParameters(n), w.implParams...)}
	for p := range n.Field("parameters").Children() {
		if p.Kind() == "parameter" {
			typ := w.Visit(p.Field("type"))
			if w.pattern(p.Field("pattern"), typ); p.Field("pattern").Kind() != "self" {
				s.Params = append(s.Params, typ)
			}
		}
	}
	if s.Type = w.Visit(n.Field("return_type")); n.Child("function_modifiers").Has("async") {
		s.Type = w.Builtin(future, s.Type)
	}
	if w.trait != 0 {
		s.Bases = append(s.Bases, w.trait)
	}
	define(s)
	w.Visit(n.Field("body"))
	return s.Type
}
