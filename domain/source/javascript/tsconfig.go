//go:build cgo

package javascript

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// maxConfigs bounds the files that one tsconfig extends.
const maxConfigs = 64

// A config is a tsconfig with all that it inherits. Its paths start at the repository's root.
type config struct {
	dir      string
	dirs     map[string]string // baseUrl, rootDir, outDir and declarationDir
	include  []string
	paths    []string
	pathsDir string
	broken   bool // one of the files is unreadable, so any specifier may be an alias
}

var configs source.Memo[*source.File, *config]

func loadConfig(l *source.Linker, file *source.File) *config {
	return configs.Get(l, file, func() *config {
		c := &config{dir: dirOf(file), dirs: map[string]string{}}
		c.inherit(l, file, map[*source.File]bool{})
		return c
	})
}

// inherit takes the options that are still unset from a file, and then from
// those that it extends, last first.
func (c *config) inherit(l *source.Linker, file *source.File, seen map[*source.File]bool) {
	if file == nil || seen[file] || len(seen) == maxConfigs {
		return
	}
	seen[file] = true
	c.broken = c.broken || file.Setting(settingBroken) != ""
	for _, key := range []string{settingBaseURL, settingRootDir, settingOutDir, settingTypesDir} {
		for value := range file.Values(key) {
			if _, set := c.dirs[key]; !set && value != "" {
				c.dirs[key] = c.locate(dirOf(file), value)
			} else if !set {
				c.dirs[key] = ""
			}
		}
	}
	if c.paths == nil {
		c.paths, c.pathsDir = slices.Collect(file.Values(settingPaths)), dirOf(file)
	}
	if c.include == nil {
		for glob := range file.Values(settingInclude) {
			c.include = append(c.include, c.locate(dirOf(file), glob))
		}
	}
	for _, base := range slices.Backward(slices.Collect(file.Values(settingExtends))) {
		c.inherit(l, extended(l, dirOf(file), base), seen)
	}
}

func (c *config) locate(dir, written string) string {
	if rest, ok := strings.CutPrefix(written, "${configDir}"); ok {
		return path.Join(c.dir, rest)
	}
	return path.Join(dir, written)
}

// includedDirs returns the directories before the wildcards of `include`.
func (c *config) includedDirs() (dirs []string) {
	for _, glob := range c.include {
		if wild := strings.IndexAny(glob, "*?"); wild >= 0 || isCode(glob) {
			glob = path.Dir(strings.SplitN(glob, "*", 2)[0] + "_")
		}
		dirs = append(dirs, glob)
	}
	return dirs
}

func configAt(l *source.Linker, target string) *source.File {
	return cmp.Or(l.File(target), l.File(target+".json"), l.File(path.Join(target, "tsconfig.json")))
}

// extended returns the file that an `extends` entry means.
func extended(l *source.Linker, dir, specifier string) *source.File {
	if isRelative(specifier) {
		return configAt(l, path.Join(dir, specifier))
	}
	r := resolver{l, request{dir: dir, required: true}}
	name, subpath := splitPackage(specifier)
	manifest := r.findPackage(name)
	if manifest == nil {
		return nil
	}
	for _, target := range r.targets(slices.Collect(manifest.Values(settingExports)), subpath) {
		if extension(target) == ".json" {
			subpath = target
			break
		}
	}
	return configAt(l, path.Join(dirOf(manifest), subpath))
}

var governing source.Memo[string, []*config]

// configsFor returns the nearest config, after those that it refers to and that
// include dir: a solution file leaves the options to them.
func configsFor(l *source.Linker, dir string) []*config {
	return governing.Get(l, dir, func() (found []*config) {
		file := nearest(l, dir, "tsconfig.json", "jsconfig.json")
		if file == nil {
			return nil
		}
		for reference := range file.Values(settingReference) {
			if referred := configAt(l, path.Join(dirOf(file), reference)); referred != nil {
				c := loadConfig(l, referred)
				dirs := c.includedDirs()
				if dirs == nil {
					dirs = []string{c.dir}
				}
				if slices.ContainsFunc(dirs, func(d string) bool { _, ok := below(d, dir); return ok }) {
					found = append(found, c)
				}
			}
		}
		return append(found, loadConfig(l, file))
	})
}

// below returns the path of target within dir.
func below(dir, target string) (string, bool) {
	switch dir {
	case ".":
		return target, true
	case target:
		return ".", true
	}
	return strings.CutPrefix(target, dir+"/")
}

// aliased resolves a specifier through `paths` and `baseUrl`. It also reports
// whether a config claims the specifier for the repository.
func (r resolver) aliased(specifier string) (file *source.File, claimed bool) {
	for _, c := range configsFor(r.Linker, r.dir) {
		claimed = claimed || c.broken
		base := c.dirs[settingBaseURL]
		targets := bestPattern(c.paths, specifier)
		for _, target := range targets {
			located := c.locate(cmp.Or(base, c.pathsDir), target)
			if file = r.fileOrDirectory(located); file == nil {
				file = r.built(packageDir(r.Linker, path.Dir(located)), located)
			}
			if file != nil {
				return file, true
			}
			// A target that holds the whole specifier comes from the pattern "*".
			claimed = claimed || !strings.Contains(target, "node_modules") && !strings.HasSuffix(target, specifier)
		}
		if base != "" {
			if file = r.fileOrDirectory(path.Join(base, specifier)); file != nil {
				return file, true
			}
		}
	}
	return nil, claimed
}

// built returns the source from which a config in dir would build target.
func (r resolver) built(dir, target string) *source.File {
	for _, file := range r.Files(outputScope + dir) {
		c := loadConfig(r.Linker, file)
		roots := append(c.includedDirs(), path.Join(c.dir, "src"), c.dir) // without rootDir, it is where the sources are
		if root := c.dirs[settingRootDir]; root != "" {
			roots = []string{root}
		}
		for _, out := range []string{c.dirs[settingOutDir], c.dirs[settingTypesDir]} {
			rest, ok := below(out, target)
			if out == "" || !ok {
				continue
			}
			stem, _ := splitExtension(rest)
			for _, root := range roots {
				if found := cmp.Or(r.code(path.Join(root, stem), typedFirst), r.code(path.Join(root, stem, "index"), typedFirst)); found != nil {
					return found
				}
			}
		}
	}
	return nil
}
