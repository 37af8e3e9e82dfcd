//go:build cgo

// Package rust reads Rust, and the Cargo manifests that name its crates.
package rust

import (
	"path"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// Language is Rust.
var Language = &source.Language{
	Name:   "rust",
	Claims: func(name string) bool { return path.Ext(name) == ".rs" || name == manifestName },
	Extract: func(name string, content []byte) (*source.Facts, error) {
		if name == manifestName {
			return extractManifest(content), nil
		}
		return extract(content)
	},
	Scopes: func(file string, _ *source.Facts) []string { return []string{"rust:" + file} },
	Link:   link,
}

// Flags of declarations. All but the first two mark hidden ones.
const (
	// public marks an item with any pub before it.
	public = nominal.FirstFlag << iota
	// forTrait marks a member of a trait's implementation, which inherent members come before.
	forTrait
	// useAlias marks a name that a use declaration binds to the path in Type.
	useAlias
	// fileModule marks a "mod m;". Its Type names the path attribute, if it has one.
	fileModule
)

// glob is the name of the useAlias that a "use m::*" declares.
const glob = "*"

// implScope holds a hidden declaration for each impl block of the types with
// a name. Its Type names what qualifies the block's members, and its Bases are
// the type and the trait.
func implScope(typeName string) string { return "rust-impl:" + typeName }

// moduleScope holds, for each "mod m;" that may mean a file with this stem, a
// hidden declaration named entryName whose Type names the module.
func moduleScope(stem string) string { return "rust-mod:" + stem }

// macroScope holds, for each macro_rules with a name, a hidden declaration
// named entryName whose Type names the macro.
func macroScope(name string) string { return "rust-macro:" + name }

const entryName = "entry"

// stem returns the name of the module that a file is, by convention.
func stem(file string) string {
	if path.Base(file) == "mod.rs" {
		return path.Base(path.Dir(file))
	}
	return strings.TrimSuffix(path.Base(file), ".rs")
}

const (
	// pair names the type of a tuple of two, the only size that is followed.
	pair = "(,)"
	// future names the type that an async function returns.
	future = "async"
)

var library = []nominal.Container{
	{Types: "Pin", First: "get_mut get_ref get_unchecked_mut into_inner", Same: "as_ref as_mut", Pointer: true},
	{Types: future, First: "await"},
	{Types: "Box Rc Arc Cow Ref RefMut MutexGuard LazyLock Lazy", Same: "clone as_ref as_mut", Pointer: true},
	{
		Types: "Option Result",
		First: "? Some Ok unwrap expect unwrap_or unwrap_or_else unwrap_or_default",
		Same:  "as_ref as_mut as_deref take clone cloned copied ok ok_or ok_or_else map_err context with_context filter or or_else",
		Each:  "map and_then filter is_some_and inspect",
	},
	{Types: "RefCell", First: "borrow borrow_mut into_inner get_mut"},
	{
		Types: "Vec VecDeque [] HashSet BTreeSet",
		First: "for []",
		Same:  "iter iter_mut into_iter drain rev filter skip take cloned copied clone to_vec as_slice",
		Each:  "map filter filter_map flat_map for_each any all find position retain take_while sort_by_key",
	},
	{Types: pair, First: "0", Last: "1"},
	{Types: "HashMap BTreeMap", Last: "[]"},
}
