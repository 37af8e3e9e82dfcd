//go:build cgo

package python

import (
	"strings"

	"gate/domain/source"
	"gate/domain/source/syntax"
)

// boundName returns the identifier that one name of an import statement binds.
func boundName(n syntax.Node) syntax.Node {
	if n.Kind() == "aliased_import" {
		return n.Field("alias")
	}
	return n.First()
}

// importedName returns the dotted name that n imports, without any spaces.
func importedName(n syntax.Node) string {
	if n.Kind() == "aliased_import" {
		n = n.Field("name")
	}
	return strings.Join(strings.Fields(n.Text()), "")
}

func (x *extractor) bindImport(n syntax.Node, value source.ExprID) {
	v := x.variable(x.scope, boundName(n))
	v.symbolic = true
	x.set(v, value)
}

func (x *extractor) importModules(statement syntax.Node) {
	for _, n := range operands(statement) {
		name := importedName(n)
		x.Imports = append(x.Imports, source.Import{Path: name, Line: n.Line()})
		if n.Kind() != "aliased_import" {
			name, _, _ = strings.Cut(name, ".")
		}
		x.bindImport(n, x.Expr(source.Expr{Op: opModule, Name: name}))
	}
}

func (x *extractor) importFrom(statement syntax.Node) {
	from := importedName(statement.Field("module_name"))
	for n := range statement.Children() {
		switch {
		case n.Kind() == "wildcard_import":
			x.starred = true
			x.Imports = append(x.Imports, source.Import{Path: from, Name: star, Line: statement.Line()})
		case n.FieldName() == "name":
			name := importedName(n)
			x.Imports = append(x.Imports, source.Import{Path: from, Name: name, Line: statement.Line()})
			x.bindImport(n, x.Expr(source.Expr{Op: opImport, Name: name, X: x.Expr(source.Expr{Op: opModule, Name: from})}))
		}
	}
}

// export records the names that n adds to __all__.
func (x *extractor) export(n syntax.Node) {
	switch n.Kind() {
	case "string":
		x.Set(exportKey, n.Child("string_content").Text())
	case "list", "tuple", "expression_list", "argument_list", "parenthesized_expression", "binary_operator":
		for _, part := range operands(n) {
			x.export(part)
		}
	default:
		x.unlisted = true
	}
}
