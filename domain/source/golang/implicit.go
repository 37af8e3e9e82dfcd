package golang

import (
	"bytes"
	"go/ast"
	"go/token"
	"path"
	"strconv"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

// This file has the uses that are written in strings and comments, or not at all.

func isTemplate(name string) bool {
	ext := path.Ext(name)
	return ext == ".tmpl" || ext == ".gotmpl" || ext == ".gohtml"
}

// extractTemplate counts the fields and methods that a template selects from its data.
func extractTemplate(content []byte) *source.Facts {
	b := source.NewBuilder()
	eachSelected(content, func(name string, line int32) { b.Use(source.TopLevel, b.Select(0, name), 1+line) })
	return b.Finish()
}

var selected = text.Pattern(`\.\p{Lu}[\pL\d_]*`)

// eachSelected visits the exported names after a dot within {{ and }}. Lines count from zero.
func eachSelected(template []byte, visit func(name string, line int32)) {
	var line int32
	for len(template) > 0 {
		var text, action []byte
		text, template, _ = bytes.Cut(template, []byte("{{"))
		action, template, _ = bytes.Cut(template, []byte("}}"))
		line += int32(bytes.Count(text, []byte{'\n'}))
		for part := range bytes.Lines(action) {
			for _, name := range selected().FindAll(part, -1) {
				visit(string(name[1:]), line)
			}
			line += int32(bytes.Count(part, []byte{'\n'}))
		}
	}
}

// miss counts a use of a name that may be any declaration's.
func (x *extractor) miss(name string, line int32) { x.Use(x.from, x.Select(0, name), line) }

func (x *extractor) stringLiteral(e *ast.BasicLit) {
	if e.Kind == token.STRING && strings.Contains(e.Value, "{{") {
		eachSelected([]byte(e.Value), func(name string, line int32) { x.miss(name, x.line(e.Pos())+line) })
	}
}

// reflected counts the member that a call of package reflect names.
func (x *extractor) reflected(call *ast.CallExpr) {
	callee, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) != 1 || callee.Sel.Name != "MethodByName" && callee.Sel.Name != "FieldByName" {
		return
	}
	if literal, ok := call.Args[0].(*ast.BasicLit); ok {
		if name, _ := strconv.Unquote(literal.Value); token.IsIdentifier(name) {
			x.miss(name, x.line(literal.Pos()))
		}
	}
}

// directives counts the functions that are handed to C, to a WebAssembly host or to the linker.
func (x *extractor) directives(file *ast.File) {
	x.from = source.TopLevel
	for _, group := range file.Comments {
		for _, comment := range group.List {
			switch directive, names, _ := strings.Cut(comment.Text, " "); directive {
			case "//export", "//go:wasmexport", "//go:linkname":
				for name := range strings.FieldsSeq(names) {
					x.miss(name[strings.LastIndexByte(name, '.')+1:], x.line(comment.Pos()))
				}
			}
		}
	}
}

// fieldsOf returns the fields that a literal without keys sets, if t is a declared struct.
func (l *linker) fieldsOf(t *typ) (fields []member) {
	for _, t := range t.pointee().alternatives() {
		if t = l.underlying(t); t.declares(source.Struct) {
			for s := range l.membersOf(holder{typ: t, fieldsOnly: true}) {
				fields = append(fields, member{Symbol: s})
			}
		}
	}
	return fields
}
