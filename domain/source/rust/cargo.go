//go:build cgo

package rust

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gate/domain/source"
)

const manifestName = "Cargo.toml"

// Settings of a manifest. A dependency's name follows its prefix.
const (
	libNameSetting   = "lib-name"
	libPathSetting   = "lib-path"
	rootSetting      = "root"
	dependencyPrefix = "dependency:"           // to its path, fromWorkspace or fromRegistry
	sharedPrefix     = "workspace-dependency:" // to its path
	renamedPrefix    = "renamed:"
	patchPrefix      = "patch:" // to its path
	fromRegistry     = "<registry>"
	fromWorkspace    = "<workspace>"
)

// dependencyTables holds entries that are either a version or a table.
type dependencyTables struct {
	Dependencies map[string]any `toml:"dependencies"`
	Dev          map[string]any `toml:"dev-dependencies"`
	Build        map[string]any `toml:"build-dependencies"`
}

type target struct{ Name, Path string }

type manifest struct {
	dependencyTables
	Package, Lib              target
	Bin, Test, Example, Bench []target
	Workspace                 dependencyTables
	Patch                     map[string]map[string]any
	Target                    map[string]dependencyTables
}

func crateName(name string) string { return strings.ReplaceAll(name, "-", "_") }

func extractManifest(content []byte) *source.Facts {
	var m manifest
	b := source.NewBuilder()
	b.Broken = toml.Unmarshal(content, &m) != nil
	if m.Package.Name != "" {
		b.Set(libNameSetting, crateName(cmp.Or(m.Lib.Name, m.Package.Name)))
		b.Set(libPathSetting, cmp.Or(m.Lib.Path, "src/lib.rs"))
	}
	for _, t := range slices.Concat(m.Bin, m.Test, m.Example, m.Bench) {
		b.Set(rootSetting, path.Clean(t.Path))
	}
	m.record(b, dependencyPrefix)
	for _, platform := range slices.Sorted(maps.Keys(m.Target)) {
		m.Target[platform].record(b, dependencyPrefix)
	}
	m.Workspace.record(b, sharedPrefix)
	dependencyTables{Dependencies: m.Patch["crates-io"]}.record(b, patchPrefix)
	return b.Finish()
}

func (t dependencyTables) record(b *source.Builder, prefix string) {
	for _, table := range []map[string]any{t.Dependencies, t.Dev, t.Build} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			entry, _ := table[name].(map[string]any)
			if dir, ok := entry["path"].(string); ok {
				b.Set(prefix+crateName(name), dir)
			} else if entry["workspace"] == true {
				b.Set(prefix+crateName(name), fromWorkspace)
			} else {
				b.Set(prefix+crateName(name), fromRegistry)
			}
			if entry["package"] != nil && entry["path"] != nil {
				b.Set(renamedPrefix+crateName(name), "true")
			}
		}
	}
}

// manifests lists the manifests in the directories above a file, nearest first.
func (k *linker) manifests(file string) (found []*source.File) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if f := k.File(path.Join(dir, manifestName)); f != nil {
			found = append(found, f)
		}
		if dir == "." {
			return found
		}
	}
}

func (k *linker) libOf(manifest *source.File) *source.File {
	if manifest == nil {
		return nil
	}
	return k.source(path.Join(path.Dir(manifest.Path), manifest.Setting(libPathSetting)))
}

// source returns the Rust file at a path, or nil.
func (k *linker) source(name string) *source.File {
	if f := k.File(name); f != nil && f.Language != nil && path.Ext(name) == ".rs" {
		return f
	}
	return nil
}

var cratesByDir source.Memo[string, map[string]*source.File]

// crates gives the roots of the repository's libraries that a file can name.
func (k *linker) crates(f *source.File) map[string]*source.File {
	return cratesByDir.Get(k.Linker, path.Dir(f.Path), func() map[string]*source.File {
		above := k.manifests(f.Path)
		if len(above) == 0 {
			return nil
		}
		crates := map[string]*source.File{above[0].Setting(libNameSetting): k.libOf(above[0])}
		for _, s := range above[0].Settings {
			if name, ok := strings.CutPrefix(s.Key, dependencyPrefix); ok {
				name, root := k.dependency(above, name, s.Value)
				crates[name] = cmp.Or(crates[name], root)
			}
		}
		return crates
	})
}

// dependency returns the name by which code knows a dependency, and its root.
func (k *linker) dependency(manifests []*source.File, name, dir string) (string, *source.File) {
	declaring := manifests[0]
	for _, step := range []source.Setting{{Key: sharedPrefix + name, Value: fromWorkspace}, {Key: patchPrefix + name, Value: fromRegistry}} {
		if dir != step.Value {
			continue
		}
		i := slices.IndexFunc(manifests, func(m *source.File) bool { return m.Setting(step.Key) != "" })
		if i < 0 {
			return name, nil
		}
		declaring, dir = manifests[i], manifests[i].Setting(step.Key)
	}
	manifest := k.File(path.Join(path.Dir(declaring.Path), dir, manifestName))
	if manifest != nil && declaring.Setting(renamedPrefix+name) == "" {
		name = manifest.Setting(libNameSetting)
	}
	return name, k.libOf(manifest)
}

// isRoot reports whether Cargo would take a file for the root of a crate.
func (k *linker) isRoot(f *source.File) bool {
	above := k.manifests(f.Path)
	if len(above) == 0 {
		return false
	}
	name := strings.TrimPrefix(f.Path, path.Dir(above[0].Path)+"/")
	return name == "build.rs" || k.libOf(above[0]) == f || slices.Contains(slices.Collect(above[0].Values(rootSetting)), name) ||
		slices.Contains([]string{"tests", "examples", "benches", "src/bin"}, path.Dir(name))
}
