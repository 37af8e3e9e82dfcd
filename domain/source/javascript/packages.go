//go:build cgo

package javascript

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gate/domain/source"
	"gate/domain/text"
)

// splitPackage divides "@a/b/c" into "@a/b" and "./c".
func splitPackage(specifier string) (name, subpath string) {
	parts, length := strings.Split(specifier, "/"), 1
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		length = 2
	}
	return strings.Join(parts[:length], "/"), strings.Join(append([]string{"."}, parts[length:]...), "/")
}

// inPackage resolves a bare specifier.
func (r resolver) inPackage(specifier string) resolution {
	name, subpath := splitPackage(specifier)
	if manifest := r.findPackage(name); manifest != nil {
		return r.within(manifest, subpath)
	}
	if manifest := r.namesake(name); manifest != nil {
		return resolution{likely: r.within(manifest, subpath).file}
	}
	return resolution{external: true}
}

// within resolves a subpath of one of the repository's packages.
func (r resolver) within(manifest *source.File, subpath string) resolution {
	dir := dirOf(manifest)
	if exports := slices.Collect(manifest.Values(settingExports)); len(exports) > 0 {
		for _, target := range r.targets(exports, subpath) {
			if file := r.target(dir, target); file != nil {
				return resolution{file: file}
			}
		}
		if subpath != "." {
			return resolution{}
		}
	}
	if subpath == "." {
		return resolution{file: r.directory(dir)}
	}
	if file := r.fileOrDirectory(path.Join(dir, subpath)); file != nil {
		return resolution{file: file}
	}
	return resolution{file: r.built(dir, path.Join(dir, subpath))}
}

// packageImport resolves "#name" through the `imports` of the enclosing package.
func (r resolver) packageImport(specifier string) resolution {
	manifest := nearest(r.Linker, r.dir, packageJSON)
	if manifest == nil {
		return resolution{}
	}
	for _, target := range r.targets(slices.Collect(manifest.Values(settingImports)), specifier) {
		if !isRelative(target) {
			return r.inPackage(target)
		}
		if file := r.target(dirOf(manifest), target); file != nil {
			return resolution{file: file}
		}
	}
	return resolution{}
}

// targets lists where a subpath may lead: first under the conditions that hold
// for this import, then under those that some tool or platform may set.
func (r resolver) targets(mappings []string, subpath string) []string {
	holding := []string{"", "default", "node", "source", "import", "module"}
	if r.required {
		holding = []string{"", "default", "node", "source", "require"}
	}
	if r.typed {
		holding = append(holding, "types")
	}
	var first, later []string
	for _, mapping := range bestPattern(mappings, subpath) {
		target, conditions := cutField(mapping)
		switch {
		case target == "":
		case slices.ContainsFunc(strings.Split(conditions, "\x00"), func(c string) bool { return !slices.Contains(holding, c) }):
			later = append(later, target)
		default:
			first = append(first, target)
		}
	}
	return append(first, later...)
}

// findPackage returns the manifest of the repository's package that a name
// means here. A shared name is not enough: the package must enclose the
// importer, be linked by path, or belong to an enclosing workspace.
func (r resolver) findPackage(name string) *source.File {
	named := r.Files(packageScope + name)
	for dir := r.dir; ; dir = path.Dir(dir) {
		if manifest := r.File(path.Join(dir, packageJSON)); manifest != nil {
			if manifest.Setting(settingName) == name && manifest.Setting(settingExports) != "" {
				return manifest
			}
			if linked, settled := r.dependency(manifest, name, named); settled {
				return linked
			}
			if member := workspaceMember(manifest, named); member != nil {
				return member
			}
		}
		if len(named) > 0 {
			if member := workspaceMember(r.File(path.Join(dir, pnpmWorkspace)), named); member != nil {
				return member
			}
		}
		if dir == "." {
			return nil
		}
	}
}

// samplePath matches where a repository keeps stand-ins for other people's packages.
var samplePath = text.Pattern(`(?i)test|fixture|mock|node_modules`)

// namesake returns the manifest of the repository's package with a name that nothing links.
// The name then means a published copy, or a link that is made by hand, so a change here may reach its users.
func (r resolver) namesake(name string) *source.File {
	for _, manifest := range r.Files(packageScope + name) {
		if strings.HasPrefix(r.dir+"/", dirOf(manifest)+"/") || !samplePath().MatchString(manifest.Path) {
			return manifest
		}
	}
	return nil
}

// dependency follows a dependency whose version says where it comes from.
func (r resolver) dependency(manifest *source.File, name string, named []*source.File) (linked *source.File, settled bool) {
	for value := range manifest.Values(settingDependency) {
		if dependency, version := cutField(value); dependency == name {
			switch protocol, rest, _ := strings.Cut(version, ":"); {
			case protocol == "file" || protocol == "link" || protocol == "portal" || protocol == "workspace" && isRelative(rest):
				return r.File(path.Join(dirOf(manifest), rest, packageJSON)), true
			case protocol == "workspace" && len(named) == 1:
				return named[0], true
			default: // an alias or a URL means another package, whatever the workspace holds
				return nil, protocol != "workspace" && protocol != "catalog" && !strings.HasPrefix(rest+"@", name+"@")
			}
		}
	}
	return nil, false
}

func workspaceMember(root *source.File, packages []*source.File) *source.File {
	if root == nil {
		return nil
	}
	for _, manifest := range packages {
		member := false
		for glob := range root.Values(settingWorkspace) {
			pattern, excludes := strings.CutPrefix(glob, "!")
			if doublestar.MatchUnvalidated(path.Join(dirOf(root), pattern), dirOf(manifest)) {
				member = !excludes
			}
		}
		if member {
			return manifest
		}
	}
	return nil
}
