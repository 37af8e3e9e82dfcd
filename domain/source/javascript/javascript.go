//go:build cgo

// Package javascript resolves JavaScript and TypeScript, with or without JSX.
//
// Extraction turns each file into declarations and expressions, in which local
// names are already replaced by what defines them. Linking evaluates those
// expressions to types, far enough to tell which member a name selects.
package javascript

import (
	"path"
	"slices"
	"strings"

	"gate/domain/source"
)

// Language is JavaScript and TypeScript, whose files import each other.
var Language = &source.Language{Name: "javascript", Claims: claims, Extract: extract, Scopes: scopes, Link: link}

var (
	typedExtensions   = []string{".ts", ".tsx", ".mts", ".cts"}
	untypedExtensions = []string{".js", ".jsx", ".mjs", ".cjs"}
)

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

func isTyped(name string) bool { return slices.Contains(typedExtensions, extension(name)) }

func isCode(name string) bool {
	return isTyped(name) || slices.Contains(untypedExtensions, extension(name))
}

// splitExtension divides "a.d.ts" into "a" and ".d.ts". Only code has an extension here.
func splitExtension(name string) (stem, ext string) {
	if !isCode(name) {
		return name, ""
	}
	stem, ext = strings.TrimSuffix(name, path.Ext(name)), extension(name)
	if isTyped(name) && extension(stem) == ".d" {
		return strings.TrimSuffix(stem, path.Ext(stem)), ".d" + ext
	}
	return stem, ext
}

// claims takes every JSON file, because a tsconfig may extend one of any name.
func claims(name string) bool {
	return isCode(name) || extension(name) == ".json" || name == pnpmWorkspace
}

func extract(name string, content []byte) (*source.Facts, error) {
	if isCode(name) {
		return extractCode(name, content)
	}
	return extractManifest(name, content), nil
}

// The scopes, or their prefixes.
const (
	fileScope    = "js:"         // a file's own declarations
	stemScope    = "js-stem:"    // the code files that share a path but for the extension
	packageScope = "js-package:" // the package.json files with a name
	outputScope  = "js-output:"  // the tsconfig files of a directory
	globalScope  = "js-global"   // what scripts and `declare global` declare
)

func scopes(file string, facts *source.Facts) []string {
	switch stem, ext := splitExtension(file); {
	case ext != "":
		return []string{fileScope + file, stemScope + stem}
	case facts.Setting(settingName) != "":
		return []string{packageScope + facts.Setting(settingName)}
	case isConfigName(path.Base(file)):
		return []string{outputScope + path.Dir(file)}
	}
	return nil
}
