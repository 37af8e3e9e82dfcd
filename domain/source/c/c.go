//go:build cgo

// Package c reads C and C++, which share headers.
//
// All declarations live in one scope, qualified by their namespaces and
// classes, so that a prototype and its definition have one name. A file sees
// those of the files that it includes, however indirectly.
package c

import (
	"path"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// C and CPP are the two languages. Headers count as C++, whose grammar reads both.
var (
	C = &source.Language{
		Name:    "c",
		Claims:  func(name string) bool { return path.Ext(name) == ".c" },
		Extract: func(_ string, content []byte) (*source.Facts, error) { return extract(cGrammar, content) },
		Scopes:  scopes,
		Link:    link,
	}
	CPP = &source.Language{
		Name: "cpp",
		Claims: func(name string) bool {
			return path.Ext(name) == ".C" || nominal.OneOf(strings.ToLower(path.Ext(name)), ".h .hh .hpp .hxx .h++ .inl .ipp .tpp .cc .cpp .cxx .c++")
		},
		Extract: func(_ string, content []byte) (*source.Facts, error) { return extract(cppGrammar, content) },
		Scopes:  scopes,
		Link:    link,
	}
)

const (
	// prototype marks a declaration that is no definition.
	prototype = nominal.FirstFlag << iota
	// internal marks what has no linkage beyond its translation unit.
	internal
	// using marks a hidden name for the path in Type.
	using
	// outOfLine marks a member that is defined outside its class.
	outOfLine
	// specialised marks the specialisation of a template, which only the template's name leads to.
	specialised
	// unnamed marks a struct without a name, which goes by that of its variable.
	unnamed
	// platformOnly marks an #include that one platform makes, with nothing in its place on others.
	platformOnly
	// angled marks an #include <...>.
	angled
)

const (
	programScope = "c"
	// directive is the name of the hidden declaration that a "using namespace" makes.
	directive = "*"
	pointer   = "*"
	arrow     = "operator->"
)

func namedScope(base string) string { return "c-file:" + base }

func scopes(file string, _ *source.Facts) []string {
	return []string{programScope, namedScope(path.Base(file))}
}

var library = []nominal.Container{
	{Types: pointer, First: "operator-> operator* operator[] for", Pointer: true},
	{Types: "unique_ptr shared_ptr optional", First: "operator-> operator* get release value"},
	{Types: "vector deque list array span set unordered_set queue stack", First: "operator[] for at front back top"},
	{Types: "map unordered_map", Last: "operator[] at"},
	{Types: "pair", First: "first", Last: "second"},
}
