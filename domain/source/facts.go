// Package source turns source files into graph edges, in two pure steps.
//
// A [Language] first extracts [Facts] from one file's bytes. Facts depend on
// nothing else, so they are stored by content and parsed once. It then links
// the file: a [Linker] answers its questions about the rest of the [Tree], and
// records each question as a [Key]. After a change, [Affected] names the keys
// whose answers may differ, and only the files that asked one are linked
// again. That is why an update equals a rebuild.
//
// Where other files decide how one is read, as macros do, it is extracted once
// more with a prelude, and those facts are stored by content and prelude.
package source

import (
	"iter"
	"strings"
)

// Facts are all that linking needs to know of one file.
type Facts struct {
	Package  string    // the declared package or namespace, if the language has one
	Settings []Setting // what else decides resolution: a build constraint, a manifest's entries
	Imports  []Import
	Decls    []Decl
	Uses     []Use
	Exprs    []Expr // the nodes that ExprIDs point into; element 0 is unused
	Broken   bool   // the file has syntax errors, and these facts are what could be read
}

// A Setting is a key and value whose meaning belongs to the language.
type Setting struct{ Key, Value string }

// Values yields the value of each setting with the given key, in order.
func (f *Facts) Values(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range f.Settings {
			if s.Key == key && !yield(s.Value) {
				return
			}
		}
	}
}

// Setting returns the first value of key, or "".
func (f *Facts) Setting(key string) string {
	for value := range f.Values(key) {
		return value
	}
	return ""
}

// An Import binds or re-exports something from another module.
type Import struct {
	Path  string // the module, as written
	Name  string // the imported member; empty for the module itself
	Alias string // the name that it gets here
	Flags Flags
	Line  int32
}

// A Decl is a declaration. Its graph node is "path#Name", which overloads share.
type Decl struct {
	Name  string // qualified by its owners within the file: "Cart.total"
	Scope string // where Lookup finds it; empty for the file's home scope
	Kind  Kind
	Flags Flags

	DocLine, Line, EndLine int32 // DocLine is where its comment or decorators start, else Line

	Type       ExprID // a value's type or initialiser, a function's result, an alias's target
	Params     ExprID // a list
	TypeParams ExprID // a list
	Bases      ExprID // a list of what it extends, implements or embeds
}

// Owner returns the qualified name of what declares d, or "" at the top level.
func (d *Decl) Owner() string {
	owner, _ := SplitName(d.Name)
	return owner
}

// SplitName divides "Outer.Cart.total" into "Outer.Cart" and "total".
func SplitName(qualified string) (owner, name string) {
	if dot := strings.LastIndexByte(qualified, '.'); dot >= 0 {
		return qualified[:dot], qualified[dot+1:]
	}
	return "", qualified
}

// A DeclID is an index into Facts.Decls, or TopLevel.
type DeclID int32

// TopLevel stands for the file itself, outside any declaration.
const TopLevel DeclID = -1

// A Kind says what a declaration declares.
type Kind uint8

// The kinds of declaration.
const (
	Function Kind = iota + 1
	Method
	Class
	Interface
	Struct
	Enum
	Type
	Variable
	Constant
	Field
	Module
	Macro
)

var kindNames = [...]string{
	Function: "function", Method: "method", Class: "class", Interface: "interface",
	Struct: "struct", Enum: "enum", Type: "type", Variable: "variable",
	Constant: "constant", Field: "field", Module: "module", Macro: "macro",
}

func (k Kind) String() string { return kindNames[k] }

// Flags qualify a declaration or an import.
type Flags uint32

const (
	// Hidden marks a declaration that only serves resolution: it is no graph
	// node, and no reference ends at it.
	Hidden Flags = 1 << iota
	// Test marks a declaration that is test code within a production file.
	Test
	// Implicit marks a declaration that can be reached without being named: an operator,
	// or a method that says it overrides. If its base is in the repository, that one's flag decides.
	// It also marks a namespace that qualified names may leave out.
	Implicit
	// FirstLanguageFlag and the bits above it are each language's to define.
	FirstLanguageFlag Flags = 1 << 4
)

// Has reports whether any of the given flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// A Use is a place where a name may mean a declaration.
type Use struct {
	From DeclID
	Expr ExprID
	Line int32
}

// An Expr is a node of a type or value expression. Extraction replaces local
// variables by the expressions that define them, so linking needs no scopes
// below the file's. Equal expressions share an ID, and X and Y are always less
// than the ID of the node itself.
type Expr struct {
	Name string
	X, Y ExprID
	Op   Op
}

// An ExprID is an index into Facts.Exprs. Zero is no expression, or an unknown one.
type ExprID int32

// An Op says what an expression does with its operands.
type Op uint8

const (
	// OpName is Name, not bound by any local scope.
	OpName Op = iota + 1
	// OpSelect is the member Name of X.
	OpSelect
	// OpCall is the result of calling X; Y may list arguments.
	OpCall
	// OpList is the element X followed by the list Y.
	OpList
	// FirstLanguageOp and the values above it are each language's to define.
	FirstLanguageOp Op = 16
)

// Elements yields the position and value of each element of a list.
func (f *Facts) Elements(list ExprID) iter.Seq2[int, ExprID] {
	return func(yield func(int, ExprID) bool) {
		for i, rest := 0, list; rest != 0 && yield(i, f.Exprs[rest].X); i++ {
			rest = f.Exprs[rest].Y
		}
	}
}

// Element returns the element of a list at the given position, or zero.
func (f *Facts) Element(list ExprID, position int) ExprID {
	for i, element := range f.Elements(list) {
		if i == position {
			return element
		}
	}
	return 0
}
