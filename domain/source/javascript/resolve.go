//go:build cgo

package javascript

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// A resolution says where a specifier leads. Without file or external, it seems to
// mean the repository but its target is unknown.
type resolution struct {
	file     *source.File
	external bool
	likely   *source.File // what an unknown target would be, if it is the repository's
}

// A request is all that resolution depends on.
type request struct {
	dir, specifier string
	typed          bool // the importer is TypeScript, which prefers its own files
	required       bool
}

type resolver struct {
	*source.Linker
	request
}

var resolutions source.Memo[request, resolution]

func resolveModule(l *source.Linker, from *source.File, specifier string, required bool) resolution {
	r := resolver{l, request{path.Dir(from.Path), specifier, isTyped(from.Path), required}}
	return resolutions.Get(l, r.request, r.resolve)
}

func isRelative(specifier string) bool {
	return specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")
}

func (r resolver) resolve() resolution {
	specifier, _, _ := strings.Cut(r.specifier, "?") // a bundler's query, as in ./a.svg?raw
	if isRelative(specifier) {
		target := path.Join(r.dir, specifier)
		if base := specifier[strings.LastIndexByte(specifier, '/')+1:]; base == "" || base == "." || base == ".." {
			return resolution{file: r.directory(target)}
		}
		file := r.fileOrDirectory(target)
		if file == nil {
			file = r.built(packageDir(r.Linker, path.Dir(target)), target)
		}
		return resolution{file: file, external: file == nil && strings.Contains(specifier, "/node_modules/")}
	}
	file, aliased := r.aliased(specifier)
	if file == nil {
		file = r.conventional(specifier)
	}
	if file != nil {
		return resolution{file: file}
	}
	if strings.HasPrefix(specifier, "#") {
		return r.packageImport(specifier)
	}
	found := r.inPackage(specifier)
	found.external = found.external && !aliased && !isRooted(specifier) // no package has such a name
	return found
}

// The extensions that may stand for the one written, best first.
var (
	typedFirst   = []string{".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".vue"}
	untypedFirst = []string{".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".es6", ".vue"}
)

func (r resolver) extensionsFor(written string) []string {
	var typed []string
	switch written {
	case "":
		if r.typed {
			return typedFirst
		}
		return untypedFirst
	case ".js", ".jsx":
		typed = []string{".ts", ".tsx", ".d.ts", ".jsx"}
	case ".mjs":
		typed = []string{".mts", ".d.mts"}
	case ".cjs":
		typed = []string{".cts", ".d.cts"}
	}
	if r.typed && len(typed) > 0 {
		return slices.Insert(typed, min(len(typed), 3), written)
	}
	return slices.Insert(typed, 0, written)
}

// code returns the file with the given stem and the best of the extensions.
func (r resolver) code(stem string, extensions []string) *source.File {
	files := r.Files(stemScope + stem)
	for _, want := range extensions {
		for _, file := range files {
			if _, ext := splitExtension(file.Path); ext == want {
				return file
			}
		}
	}
	return nil
}

func (r resolver) file(target string) *source.File {
	stem, ext := splitExtension(target)
	if file := r.code(stem, r.extensionsFor(ext)); file != nil {
		return file
	}
	if ext != "" {
		return r.code(target, r.extensionsFor("")) // chart.js may be chart.js.ts
	}
	return cmp.Or(r.File(target), r.File(target+".json"), r.code(target, []string{".d.mts", ".d.cts"}), r.File(target+".d.ts"))
}

func (r resolver) fileOrDirectory(target string) *source.File {
	if file := r.file(target); file != nil {
		return file
	}
	return r.directory(target)
}

// directory returns the entry that a directory's package.json names, or its index file.
func (r resolver) directory(dir string) *source.File {
	if manifest := r.File(path.Join(dir, packageJSON)); manifest != nil {
		for entry := range manifest.Values(settingEntry) {
			field, target := cutField(entry)
			if !r.typed && strings.HasPrefix(field, "typ") || r.required && field == "module" {
				continue
			}
			if file := r.target(dir, target); file != nil {
				return file
			}
		}
	}
	return r.file(path.Join(dir, "index"))
}

// target returns the file that a package's manifest names, or the source it is built from.
func (r resolver) target(dir, relative string) *source.File {
	target := path.Join(dir, relative)
	if file := cmp.Or(r.file(target), r.file(path.Join(target, "index"))); file != nil {
		return file
	}
	return r.built(dir, target)
}

// bestPattern returns the values whose pattern matches best, as both Node and
// TypeScript choose: an exact one, else the longest prefix. The first field of
// each is replaced by what follows it, with the wildcard filled in.
func bestPattern(values []string, name string) (targets []string) {
	best, bestRank := "", 0
	var filling string
	for _, value := range values {
		pattern, _ := cutField(value)
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rank := (len(prefix)+1)*(len(name)+2) + len(suffix)
		switch {
		case !wild && pattern == name:
			best, bestRank = pattern, (len(name)+2)*(len(name)+2)
		case wild && rank > bestRank && len(name) >= len(prefix)+len(suffix) && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix):
			best, bestRank, filling = pattern, rank, name[len(prefix):len(name)-len(suffix)]
		}
	}
	for _, value := range values {
		if pattern, rest := cutField(value); bestRank > 0 && pattern == best {
			targets = append(targets, strings.ReplaceAll(rest, "*", filling))
		}
	}
	return targets
}

// nearest returns the first file with one of the names in dir or above it.
func nearest(l *source.Linker, dir string, names ...string) *source.File {
	for ; !strings.HasPrefix(dir+"/", "../"); dir = path.Join(dir, "..") {
		for _, name := range names {
			if file := l.File(path.Join(dir, name)); file != nil {
				return file
			}
		}
	}
	return nil
}

func dirOf(file *source.File) string {
	if file == nil {
		return "."
	}
	return path.Dir(file.Path)
}

func packageDir(l *source.Linker, dir string) string { return dirOf(nearest(l, dir, packageJSON)) }

func projectDir(l *source.Linker, dir string) string {
	return dirOf(nearest(l, dir, "tsconfig.json", "jsconfig.json", packageJSON))
}
