//go:build cgo

package javascript

import (
	"cmp"

	"gate/domain/source"
)

// load records an import of the module that a string names, and returns the module.
func (x *extractor) load(specifier node, flags source.Flags) exprID {
	path, _ := stringValue(specifier)
	return x.loadPath(path, specifier, flags)
}

func (x *extractor) loadPath(path string, at node, flags source.Flags) exprID {
	if path == "" {
		return 0
	}
	x.Imports = append(x.Imports, source.Import{Path: path, Flags: flags, Line: at.Line()})
	if flags.Has(viaRequire) {
		x.isModule = x.isModule || !x.typed
		return x.named(opRequire, path, 0)
	}
	return x.named(opImport, path, 0)
}

// importCall returns the module of import("m").
func (x *extractor) importCall(n node) exprID {
	if n.Field("function").Kind() != "import" {
		return 0
	}
	return x.load(n.Field("arguments").First(), 0)
}

// loaded returns the value of a call that loads a module, else zero.
func (x *extractor) loaded(n node) exprID {
	if module := x.importCall(n); module != 0 {
		return x.builtin("Promise", module)
	}
	if isRequire(n) {
		return x.required(n)
	}
	return 0
}

func (x *extractor) bindImported(name node, value exprID) {
	x.bindMeanings(name.Text(), isBoth, binding{symbol: value, value: value})
}

func (x *extractor) importStatement(n node) {
	x.isModule = x.isModule || x.level.block == 0
	if clause := n.Child("import_require_clause"); clause.Exists() {
		x.bindImported(clause.First(), x.load(clause.Field("source"), viaRequire))
		return
	}
	module := x.load(n.Field("source"), 0)
	for part := range n.Child("import_clause").Children() {
		switch part.Kind() {
		case "identifier":
			x.bindImported(part, x.Select(module, defaultName))
		case "namespace_import":
			x.bindImported(part.First(), module)
		case "named_imports":
			for specifier := range part.Children() {
				if name := specifier.Field("name"); name.Exists() {
					x.bindImported(cmp.Or(specifier.Field("alias"), name), x.Select(module, nameOf(name)))
				}
			}
		}
	}
}

// alias declares a hidden name for a value.
func (x *extractor) alias(name string, value exprID, flags source.Flags, at node) {
	if x.level.prefix != "" {
		flags |= isStatic
	}
	x.Declare(source.Decl{
		Name: name, Kind: source.Variable, Flags: flags | source.Hidden | isAlias | isBoth,
		Type: value, Line: at.Line(), EndLine: at.Line(),
	})
}

// export gives a value a name in the module or namespace. Without a name, the
// value becomes the module.
func (x *extractor) export(name string, value exprID, at node) {
	if x.level.prefix != "" {
		x.alias(x.level.prefix+name, value, 0, at)
		return
	}
	x.isModule = true
	x.alias(exportPrefix+name, value, 0, at)
}

// exportLocal exports both meanings of an identifier, which may differ.
func (x *extractor) exportLocal(name string, local node) {
	value, typ := x.values[string(local.Bytes())], x.types[string(local.Bytes())]
	if value != nil {
		x.export(name, cmp.Or(value.symbol, value.value), local)
	}
	if typ != nil && (value == nil || typ.symbol != value.symbol) {
		x.export(name, typ.value, local)
	}
	if value == nil && typ == nil {
		x.export(name, x.lookup(x.values, local).value, local)
	}
}

func (x *extractor) exportStatement(n node) {
	declaration, from := n.Field("declaration"), n.Field("source")
	switch {
	case x.level.block != 0: // within `declare module "m"`
		x.load(from, 0)
		x.declaration(declaration, n, 0)
		return
	case declaration.Exists() && n.Has("default"):
		x.declaration(declaration, n, 0)
		x.export(defaultName, x.Name(declaration.Field("name").Text()), n)
	case declaration.Exists() && x.level == level{}:
		x.declaration(declaration, n, isExported)
	case declaration.Exists():
		x.declaration(declaration, n, 0)
	case n.Has("default"):
		x.exportValue(defaultName, n.Field("value"), n)
	case n.Has("="):
		x.exportValue("", n.First(), n)
	case n.Has("namespace_export"):
		x.export(nameOf(last(n.Child("namespace_export"))), x.load(from, 0), n)
	case n.Has("*"):
		x.load(from, exportsAll)
	default:
		x.exportClause(n.Child("export_clause"), x.load(from, 0))
	}
	x.isModule = x.isModule || x.level == level{}
}

func (x *extractor) exportClause(n node, module exprID) {
	for specifier := range n.Children() {
		local := specifier.Field("name")
		switch name := nameOf(cmp.Or(specifier.Field("alias"), local)); {
		case name == "":
		case module != 0:
			x.export(name, x.Select(module, nameOf(local)), specifier)
		default:
			x.exportLocal(name, local)
		}
	}
}

// exportValue exports an expression. One that is no name gets a symbol of its own.
func (x *extractor) exportValue(name string, value, outer node) {
	switch {
	case value.Kind() == "identifier":
		if b := x.lookup(x.values, value); name == defaultName && x.Exprs[b.symbol].Op == source.OpSelect {
			x.use(b.symbol, value) // unlike a re-export, this evaluates the import
		}
		x.exportLocal(name, value)
	case isRequire(value):
		x.export(name, x.required(value), outer)
	case x.from != source.TopLevel || isPath(value):
		x.export(name, x.expression(value, 0), outer)
	default:
		symbol := x.freeName(cmp.Or(name, value.Field("name").Text(), defaultName))
		x.export(name, x.Name(symbol), outer)
		x.atTop(func() { x.declareValue(value, outer, symbol, source.Variable, 0) })
	}
}

// freeName returns the name for the symbol of an export, apart from any
// declaration of the same name.
func (x *extractor) freeName(name string) string {
	if b := x.values[name]; b != nil && x.Exprs[b.symbol].Op == source.OpName {
		return "exports." + name
	}
	return name
}

// atTop runs walk as if outside any block.
func (x *extractor) atTop(walk func()) {
	enclosing := x.level
	x.level = level{}
	walk()
	x.level = enclosing
}

// augmentation walks `declare module "m"`, whose interfaces merge with those of m.
func (x *extractor) augmentation(n node) {
	body := n.Field("body")
	if path, _ := stringValue(n.Field("name")); x.isModule && path != "" {
		module := x.load(n.Field("name"), 0)
		for statement := range body.Children() {
			declaration := cmp.Or(statement.Field("declaration"), statement)
			if declaration.Kind() == "interface_declaration" {
				x.use(x.op(opType, x.Select(module, declaration.Field("name").Text()), 0), declaration)
			}
		}
	}
	x.local(func() {
		x.body(body.Children())
	})
}
