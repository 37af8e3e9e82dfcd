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
		Extract: func(_ string, content []byte) (*source.Facts, error) { return extract(cGrammar, "", content) },
		Scopes:  scopes,
		Link:    link,
	}
	CPP = &source.Language{
		Name: "cpp",
		Claims: func(name string) bool {
			return path.Ext(name) == ".C" || nominal.OneOf(strings.ToLower(path.Ext(name)), ".h .hh .hpp .hxx .h++ .inl .ipp .tpp .cc .cpp .cxx .c++")
		},
		Extract: func(_ string, content []byte) (*source.Facts, error) { return extract(cppGrammar, "", content) },
		Prelude: prelude,
		Reread: func(prelude string, content []byte) (*source.Facts, error) {
			return extract(cppGrammar, prelude, content)
		},
		Scopes: scopes,
		Link:   link,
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
	// fallback marks a macro of the standard library that a header defines for platforms which lack it.
	fallback
	// optional marks an alias that is only declared where some macro is defined.
	optional
)

const (
	programScope = "c"
	// directive is the name of the hidden declaration that a "using namespace" makes.
	directive = "*"
	// opened is that of one whose type is a namespace which a macro leaves open.
	opened  = "{"
	pointer = "*"
	arrow   = "operator->"
)

func namedScope(base string) string { return "c-file:" + base }

// includerScope holds the files that include one with a base name.
func includerScope(base string) string { return "c-includes:" + base }

func scopes(file string, facts *source.Facts) []string {
	all := []string{programScope, namedScope(path.Base(file))}
	for _, include := range facts.Imports {
		isStandard := path.Ext(include.Path) == "" || nominal.OneOf(include.Path, standardHeaders)
		if !include.Flags.Has(angled) || !isStandard {
			all = append(all, includerScope(path.Base(include.Path)))
		}
	}
	return all
}

// iterators lists the members that lead from a container to an iterator, which is taken for the container itself.
const iterators = "iterator const_iterator reverse_iterator const_reverse_iterator begin end cbegin cend rbegin rend " +
	"find lower_bound upper_bound erase operator+ operator-"

var library = []nominal.Container{
	{Types: pointer, First: "operator-> operator* operator[] for", Same: "operator+ operator-", Pointer: true},
	{Types: "unique_ptr shared_ptr weak_ptr optional", First: "operator-> operator* operator[] value value_or element_type get release", Same: "lock"},
	{Types: "atomic reference_wrapper", First: "load exchange get"},
	{
		Types: "vector deque list forward_list array span set multiset unordered_set queue priority_queue stack initializer_list",
		First: "operator[] operator* operator-> for at front back top emplace_back value_type reference const_reference",
		Same:  iterators + " data",
	},
	// An entry of a map is taken for the map too.
	{Types: "map multimap unordered_map unordered_multimap", First: "0 first key_type", Last: "1 operator[] at second mapped_type", Same: iterators + " operator* operator-> for value_type"},
	{Types: "pair", First: "0 first", Last: "1 second"},
	{Types: "conditional enable_if", Last: "type"},
}
