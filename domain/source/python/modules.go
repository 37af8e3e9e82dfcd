//go:build cgo

package python

import (
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// A module is what an import names.
type module struct {
	name    string       // as written
	file    *source.File // nil for a namespace package, and outside the repository
	folders []string     // where its submodules are
	outcome source.Outcome
}

// An importKey is a module's name and what decides where it is sought.
type importKey struct {
	folder, name string
	script       bool
}

var (
	modules      source.Memo[importKey, *module]
	projectRoots source.Memo[struct{}, []string]
)

// module resolves a name that a file imports.
func (r *resolver) module(from *source.File, name string) *module {
	key := importKey{path.Dir(from.Path), name, from.Setting(scriptKey) != ""}
	m := r.modules[key]
	if m == nil {
		m = r.findModule(key)
		r.modules[key] = m
	}
	if m.file == from && !isPackage(from.Path) && !strings.Contains(name, ".") {
		// A celery.py that imports celery means the library.
		return &module{name: name, outcome: source.External}
	}
	return m
}

// maxDotted bounds the parts of a module's name.
const maxDotted = 64

func (r *resolver) findModule(key importKey) *module {
	return modules.Get(r.Linker, key, func() *module {
		dots := len(key.name) - len(strings.TrimLeft(key.name, "."))
		parent, last := source.SplitName(key.name[dots:])
		switch {
		case key.name == "" || strings.Count(key.name, ".") > maxDotted:
			return &module{name: key.name, outcome: source.Unresolved}
		case last == "":
			folder := path.Join(key.folder, strings.Repeat("../", max(dots-1, 0)))
			return &module{name: key.name, file: r.sourceAt(path.Join(folder, "__init__")), folders: []string{folder}, outcome: source.Unresolved}
		case parent == "" && dots == 0:
			return r.topLevel(key)
		}
		return r.submodule(r.findModule(importKey{key.folder, key.name[:dots] + parent, key.script}), last)
	})
}

func (r *resolver) submodule(parent *module, name string) *module {
	m := r.search(parent.folders, name)
	m.name, m.outcome = strings.TrimSuffix(parent.name, ".")+"."+name, parent.outcome
	if parent.file != nil {
		m.outcome = source.Unresolved
	}
	return m
}

// search finds a module as Python does: the first package or file wins, and
// plain folders only count if there is none.
func (r *resolver) search(folders []string, name string) *module {
	namespace := &module{name: name, outcome: source.External}
	for _, folder := range folders {
		stem := path.Join(folder, name)
		if r.HasDir(stem) {
			if file := r.sourceAt(stem + "/__init__"); file != nil {
				return &module{name: name, file: file, folders: []string{stem}}
			}
			namespace.folders = append(namespace.folders, stem)
		}
		if file := r.sourceAt(stem); file != nil {
			return &module{name: name, file: file}
		}
	}
	return namespace
}

func (r *resolver) sourceAt(stem string) *source.File {
	if file := r.File(stem + ".py"); file != nil {
		return file
	}
	return r.File(stem + ".pyi")
}

func (r *resolver) topLevel(key importKey) *module {
	roots := r.rootsAbove(key.folder)
	inPackage := !slices.Contains(roots, key.folder)
	if standardLibrary()[key.name] {
		// Only a folder that is surely on the path hides the standard library.
		roots = slices.DeleteFunc(roots, func(root string) bool {
			onPath := key.script && root == key.folder || root == "." || slices.Contains(r.projectRoots(), root)
			return !onPath || r.isPackage(root)
		})
		if m := r.search(roots, key.name); m.file != nil {
			return m
		}
		return &module{name: key.name, outcome: source.External}
	}
	if key.script && inPackage {
		roots = append(roots, key.folder)
	}
	m := r.search(append(roots, "src"), key.name)
	if m.file != nil {
		return m
	}
	return r.elsewhere(key.name, m.folders)
}

func (r *resolver) isPackage(folder string) bool {
	return r.sourceAt(path.Join(folder, "__init__")) != nil
}

// rootsAbove lists, nearest first, the folders that may be on the path of a
// file in folder: those around it that are no package, and their projects' roots.
func (r *resolver) rootsAbove(folder string) (roots []string) {
	for ; ; folder = path.Dir(folder) {
		if folder == "." || !r.isPackage(folder) {
			roots = append(roots, folder)
		}
		for _, manifest := range []string{"pyproject.toml", "setup.py", "setup.cfg"} {
			if file := r.File(path.Join(folder, manifest)); file != nil {
				roots = append(roots, r.rootsOf(file)...)
			}
		}
		if folder == "." {
			return roots
		}
	}
}

func (r *resolver) rootsOf(manifest *source.File) []string {
	folder := path.Dir(manifest.Path)
	if r.isPackage(folder) && path.Base(manifest.Path) == "setup.py" {
		return nil // a module that happens to be named setup
	}
	roots := []string{folder, path.Join(folder, "src")}
	for root := range manifest.Values(rootKey) {
		roots = append(roots, path.Join(folder, root))
	}
	return roots
}

func (r *resolver) projectRoots() []string {
	return projectRoots.Get(r.Linker, struct{}{}, func() (roots []string) {
		for _, manifest := range r.Files(projects) {
			if !isSample(manifest.Path) {
				roots = append(roots, r.rootsOf(manifest)...)
			}
		}
		slices.Sort(roots)
		return slices.Compact(roots)
	})
}

// elsewhere seeks a top-level module in the rest of the repository: a package,
// or a file at a project's root. If several could be meant, none is.
func (r *resolver) elsewhere(name string, namespace []string) *module {
	var found []string
	outcome := source.External
	for _, file := range r.Files(modulePrefix + name) {
		root := path.Dir(file.Path)
		if isPackage(file.Path) {
			root = path.Dir(root)
		}
		if isSample(root) || r.withinPackage(root) {
			continue
		}
		outcome = source.Unresolved
		if (isPackage(file.Path) || slices.Contains(r.projectRoots(), root)) && !slices.Contains(found, root) {
			found = append(found, root)
		}
	}
	if len(found) == 1 {
		return r.search(found, name)
	}
	for _, root := range r.projectRoots() {
		if folder := path.Join(root, name); len(found) == 0 && r.HasDir(folder) && !slices.Contains(namespace, folder) {
			namespace = append(namespace, folder)
		}
	}
	return &module{name: name, folders: namespace, outcome: outcome}
}

func (r *resolver) withinPackage(folder string) bool {
	for ; folder != "."; folder = path.Dir(folder) {
		if r.isPackage(folder) {
			return true
		}
	}
	return false
}

// isSample reports whether a path lies where code is not meant to be installed.
func isSample(file string) bool {
	for folder := range strings.SplitSeq(file, "/") {
		switch folder {
		case "test", "tests", "testdata", "fixtures", "example", "examples", "docs", "stubs", "typings":
			return true
		}
	}
	return false
}
