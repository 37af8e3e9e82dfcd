//go:build cgo

package rust

import (
	"cmp"
	"path"
	"strings"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// maxModuleDepth bounds a climb to the root, which path attributes can make endless.
const maxModuleDepth = 64

// A module is a file, or an inline module with a qualified name in it.
type module struct {
	file *source.File
	name string
}

func (m module) match() nominal.Match {
	if m.file == nil {
		return nominal.Match{}
	}
	return nominal.Match{Value: nominal.Value{Kind: nominal.Namespace, File: m.file, Name: m.name}}
}

// child returns the file that a "mod m;" means, or nil.
func (k *linker) child(declaration source.Symbol) *source.File {
	owner, name := source.SplitName(declaration.Name)
	f, attribute := declaration.File, declaration.File.Exprs[declaration.Type].Name
	dir, inline := path.Dir(f.Path), strings.ReplaceAll(owner, ".", "/")
	dirs := []string{path.Join(dir, stem(f.Path)), dir} // the second for a file that a path attribute names
	if attribute != "" && owner == "" || nominal.OneOf(path.Base(f.Path), "mod.rs lib.rs main.rs") {
		dirs = dirs[1:]
	} else if k.isRoot(f) {
		dirs[0], dirs[1] = dirs[1], dirs[0]
	}
	for _, dir := range dirs {
		base := path.Join(dir, inline)
		if attribute != "" {
			return k.source(path.Join(base, attribute))
		}
		if found := cmp.Or(k.source(path.Join(base, name+".rs")), k.source(path.Join(base, name, "mod.rs"))); found != nil {
			return found
		}
	}
	return nil
}

var parentsByPath source.Memo[string, module]

// parent returns the module around m. A file that several crates include counts as part of the first.
func (k *linker) parent(m module) module {
	if m.name != "" {
		owner, _ := source.SplitName(m.name)
		return module{m.file, owner}
	}
	parent, ok := k.parents[m.file]
	if !ok {
		parent = parentsByPath.Get(k.Linker, m.file.Path, func() module { return k.findParent(m.file) })
		k.parents[m.file] = parent
	}
	return parent
}

func (k *linker) findParent(f *source.File) module {
	for _, entry := range k.Lookup(moduleScope(stem(f.Path)), entryName) {
		if dir := path.Dir(entry.File.Path); entry.Bases == 0 && dir != "." && !strings.HasPrefix(f.Path, dir+"/") {
			continue
		}
		for _, declaration := range k.listed(entry) {
			if declaration.Flags.Has(fileModule) && entry.File != f && k.child(declaration) == f {
				return module{entry.File, declaration.Owner()}
			}
		}
	}
	if nominal.OneOf(path.Base(f.Path), "lib.rs main.rs") || k.isRoot(f) {
		return module{}
	}
	// A macro may declare the module. Taken for a root, it would give "crate" the wrong meaning.
	dir := path.Dir(strings.TrimSuffix(f.Path, "/mod.rs"))
	return module{file: cmp.Or(k.source(dir+".rs"), k.source(dir+"/mod.rs"), k.source(dir+"/lib.rs"), k.source(dir+"/main.rs"))}
}

// listed returns the declarations that an entry of a shared scope stands for.
func (k *linker) listed(entry source.Symbol) []source.Symbol {
	return k.Lookup(entry.File.Home(), entry.File.Exprs[entry.Type].Name)
}

// lineage lists a module and those around it, ending with the root of its crate.
func (k *linker) lineage(m module) (all []module) {
	for ; m.file != nil && len(all) < maxModuleDepth; m = k.parent(m) {
		all = append(all, m)
	}
	return all
}

func (k *linker) root(f *source.File) module {
	all := k.lineage(module{file: f})
	return all[len(all)-1]
}
