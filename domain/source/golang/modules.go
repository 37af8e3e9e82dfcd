package golang

import (
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// A pkg is a package, as far as it could be found.
type pkg struct {
	outcome source.Outcome
	path    string       // its directory if resolved, else its import path
	name    string       // a guess if it is not resolved
	scope   string       // where its declarations are, tests apart
	outline *source.File // what is known of a package of the standard library
}

// A resolver is what decides the meaning of the imports below a go.mod.
type resolver struct {
	dir     string            // empty for files without a go.mod
	roots   map[string]string // directories by module path; "" for one replaced from outside
	vendors []string
}

type importKey struct{ module, path string }

var (
	resolvers source.Memo[string, *resolver]
	imports   source.Memo[importKey, *pkg]
	packages  source.Memo[string, *pkg]
)

// resolverOf returns the resolver of the module that a directory belongs to.
func resolverOf(l *source.Linker, dir string) *resolver {
	return resolvers.Get(l, dir, func() *resolver {
		if mod := l.File(path.Join(dir, modFile)); mod != nil && !isVendored(dir) {
			return readModule(l, mod)
		}
		if dir == "." {
			return &resolver{vendors: []string{"vendor"}}
		}
		return resolverOf(l, path.Dir(dir))
	})
}

func isVendored(dir string) bool { return strings.Contains("/"+dir, "/vendor/") }

// readModule lets the workspace's modules prevail over its replacements, and
// those over the replacements of its modules.
func readModule(l *source.Linker, mod *source.File) *resolver {
	dir := path.Dir(mod.Path)
	r := &resolver{dir: dir, roots: map[string]string{}, vendors: []string{path.Join(dir, "vendor")}}
	manifests := []*source.File{mod}
	if work, members := workspaceOf(l, mod); work != nil {
		manifests = slices.Concat(members, []*source.File{mod, work})
		r.vendors = append(r.vendors, path.Join(path.Dir(work.Path), "vendor"))
	}
	for _, manifest := range manifests {
		for replacement := range manifest.Values(replaceSetting) {
			name, target, _ := strings.Cut(replacement, " ")
			r.roots[name] = within(path.Dir(manifest.Path), target)
		}
	}
	for _, manifest := range manifests {
		r.roots[manifest.Setting(moduleSetting)] = path.Dir(manifest.Path)
	}
	return r
}

// workspaceOf returns the nearest go.work and its go.mod files, if mod is one of them.
func workspaceOf(l *source.Linker, mod *source.File) (work *source.File, members []*source.File) {
	for dir := mod.Path; work == nil; {
		if dir == "." {
			return nil, nil
		}
		dir = path.Dir(dir)
		work = l.File(path.Join(dir, workFile))
	}
	for use := range work.Values(useSetting) {
		if dir := within(path.Dir(work.Path), use); dir != "" {
			if member := l.File(path.Join(dir, modFile)); member != nil {
				members = append(members, member)
			}
		}
	}
	if !slices.Contains(members, mod) {
		return nil, nil
	}
	return work, members
}

// within returns the path that relative has from dir, or "" if it is not in the repository.
func within(dir, relative string) string {
	joined := path.Join(dir, relative)
	if relative == "" || path.IsAbs(relative) || strings.HasPrefix(joined+"/", "../") {
		return ""
	}
	return joined
}

// importOf returns the package that an import path means in the file of u.
func (l *linker) importOf(u *unit, importPath string) *pkg {
	if u.pkg.outline != nil {
		return outsidePackage(l.Linker, importPath)
	}
	if strings.HasPrefix(importPath, ".") {
		if p := packageIn(l.Linker, within(u.pkg.path, importPath)); p != nil {
			return p
		}
		return &pkg{outcome: source.Unresolved, path: importPath}
	}
	if u.resolver == nil {
		u.resolver = resolverOf(l.Linker, u.pkg.path)
	}
	return imports.Get(l.Linker, importKey{u.resolver.dir, importPath}, func() *pkg {
		return u.resolver.resolve(l.Linker, importPath)
	})
}

func (r *resolver) resolve(l *source.Linker, importPath string) *pkg {
	p, declared := search(l, importPath, func(name string) (string, bool) { dir, ok := r.roots[name]; return dir, ok })
	for _, vendor := range r.vendors {
		if p == nil && l.HasDir(vendor) {
			p = packageIn(l, path.Join(vendor, importPath))
		}
	}
	if p != nil {
		return p
	}
	if isStandard(importPath) {
		std, ok := r.roots["std"]
		if !ok {
			std, _ = moduleNamed(l, "std")
		}
		if p := packageIn(l, within(std, importPath)); std != "" && p != nil {
			return p
		}
	}
	// Without a replacement the go command takes a published version, but of this very code.
	p, present := search(l, importPath, func(name string) (string, bool) {
		if dir, ok := r.roots[name]; ok {
			return dir, true
		}
		if isStandard(name) { // a module called "log" or "test" does not capture others' imports
			return "", false
		}
		return moduleNamed(l, name)
	})
	switch {
	case p != nil:
		return p
	case declared || present || r.dir == "" && endsInPackage(l, importPath):
		return &pkg{outcome: source.Unresolved, path: importPath}
	}
	return outsidePackage(l, importPath)
}

// search tries each prefix of an import path as a module path, the longest
// first. If none has the package, expected says whether one should have.
func search(l *source.Linker, importPath string, root func(module string) (dir string, ok bool)) (p *pkg, expected bool) {
	for end := len(importPath); end > 0; end = strings.LastIndexByte(importPath[:end], '/') {
		dir, ok := root(importPath[:end])
		if !ok {
			continue
		}
		if dir == "" {
			break
		}
		// A go.mod further down takes the package out of this module.
		if p := packageIn(l, path.Join(dir, importPath[end:])); p != nil && len(resolverOf(l, p.path).dir) <= len(dir) {
			return p, true
		}
		expected = true
	}
	return nil, expected
}

// moduleNamed returns the directory of the only module with the given path, fixtures apart.
func moduleNamed(l *source.Linker, name string) (dir string, ok bool) {
	for _, mod := range l.Files(moduleScope + name) {
		if isVendored(mod.Path) || strings.Contains("/"+mod.Path, "/testdata/") {
			continue
		}
		if ok {
			return "", false
		}
		dir, ok = path.Dir(mod.Path), true
	}
	return dir, ok
}

// endsInPackage reports whether the end of an import path is a package of the repository.
func endsInPackage(l *source.Linker, importPath string) bool {
	for rest := importPath; rest != "" && !isStandard(importPath); _, rest, _ = strings.Cut(rest, "/") {
		if packageIn(l, rest) != nil {
			return true
		}
	}
	return false
}

func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// packageIn returns the package that importing a directory gives, or nil.
func packageIn(l *source.Linker, dir string) *pkg {
	return packages.Get(l, dir, func() *pkg {
		var best *source.File
		for _, file := range l.Files(packageScope + dir) {
			if !isIgnored(file) && file.Package != "" && (best == nil || standing(file) > standing(best)) {
				best = file
			}
		}
		if best == nil {
			return nil
		}
		return &pkg{path: dir, name: best.Package, scope: best.Home()}
	})
}

// standing ranks files that disagree on their package, as a tool behind a build tag does.
func standing(f *source.File) int {
	switch {
	case f.Package == "main" || f.Package == "documentation":
		return 0
	case f.Setting(buildSetting) != "":
		return 1
	}
	return 2
}
