//go:build cgo

package javascript

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"

	"gate/domain/source"
)

const (
	packageJSON   = "package.json"
	pnpmWorkspace = "pnpm-workspace.yaml"

	// maxJSONNesting keeps the recursive parser's stack small.
	maxJSONNesting = 100_000
)

// The keys of settings. A value with several fields has them separated by NUL.
const (
	settingName       = "name"
	settingEntry      = "entry"      // field, path
	settingExports    = "exports"    // subpath pattern, target, conditions…
	settingImports    = "imports"    // likewise
	settingWorkspace  = "workspace"  // a glob of directories
	settingDependency = "dependency" // name, a version that is a protocol such as file:

	settingBroken    = "broken" // repeats Facts.Broken, on which other files may not depend
	settingExtends   = "extends"
	settingReference = "reference"
	settingPaths     = "paths" // pattern, target; one empty value stands for no patterns
	settingBaseURL   = "baseUrl"
	settingRootDir   = "rootDir"
	settingOutDir    = "outDir"
	settingTypesDir  = "declarationDir"
	settingInclude   = "include"
)

func joinFields(fields ...string) string { return strings.Join(fields, "\x00") }

func cutField(value string) (first, rest string) {
	first, rest, _ = strings.Cut(value, "\x00")
	return first, rest
}

func isConfigName(name string) bool {
	return strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig")
}

func extractManifest(name string, content []byte) *source.Facts {
	b := source.NewBuilder()
	switch {
	case name == pnpmWorkspace:
		var workspace struct{ Packages []string }
		b.Broken = yaml.Unmarshal(content, &workspace) != nil
		for _, glob := range workspace.Packages {
			b.Set(settingWorkspace, glob)
		}
	case name == packageJSON:
		readPackage(b, parseJSON(b, content))
	case len(bytes.TrimSpace(content)) == 0: // TypeScript reads an empty config as {}
	case isConfigName(name) || bytes.Contains(content, []byte(`"compilerOptions"`)) || bytes.Contains(content, []byte(`"extends"`)):
		readConfig(b, parseJSON(b, content))
	}
	if b.Broken {
		b.Set(settingBroken, "true")
	}
	facts := b.Finish()
	facts.Exprs = nil
	return facts
}

// A json is a value whose objects keep their order, on which `exports` depends.
type json struct{ value hujson.ValueTrimmed }

func parseJSON(b *source.Builder, content []byte) json {
	if bytes.Count(content, []byte("["))+bytes.Count(content, []byte("{")) > maxJSONNesting {
		b.Broken = true
		return json{}
	}
	// The parser wants a line break after a final comment.
	root, err := hujson.Parse(append(slices.Clip(content), '\n'))
	if _, isObject := root.Value.(*hujson.Object); err != nil || !isObject {
		b.Broken = true
		return json{}
	}
	return json{root.Value}
}

func (j json) members() iter.Seq2[string, json] {
	return func(yield func(string, json) bool) {
		if object, ok := j.value.(*hujson.Object); ok {
			for _, m := range object.Members {
				if !yield(json{m.Name.Value}.text(), json{m.Value.Value}) {
					return
				}
			}
		}
	}
}

// get returns the last member with the name, as JSON.parse does.
func (j json) get(name string) (found json) {
	for key, value := range j.members() {
		if key == name {
			found = value
		}
	}
	return found
}

// elements returns the elements of an array, or any other value alone.
func (j json) elements() (elements []json) {
	array, ok := j.value.(*hujson.Array)
	if !ok && j.value != nil {
		return []json{j}
	} else if ok {
		for _, e := range array.Elements {
			elements = append(elements, json{e.Value})
		}
	}
	return elements
}

func (j json) text() string {
	if literal, ok := j.value.(hujson.Literal); ok && literal.Kind() == '"' {
		return strings.Clone(literal.String())
	}
	return ""
}

// path returns a string that is a path, which may have been typed on Windows.
func (j json) path() string { return strings.ReplaceAll(j.text(), `\`, "/") }

func setEach(b *source.Builder, key string, values json) {
	for _, value := range values.elements() {
		if path := value.path(); path != "" {
			b.Set(key, path)
		}
	}
}

func readPackage(b *source.Builder, root json) {
	setEach(b, settingName, root.get("name"))
	for _, field := range []string{"source", "types", "typings", "module", "main"} {
		if entry := root.get(field).path(); entry != "" {
			b.Set(settingEntry, joinFields(field, entry))
		}
	}
	exports, hasSubpaths := root.get("exports"), false
	for subpath, target := range exports.members() {
		if strings.HasPrefix(subpath, ".") {
			hasSubpaths = true
			readTargets(b, settingExports, subpath, target, "")
		}
	}
	if !hasSubpaths {
		readTargets(b, settingExports, ".", exports, "")
	}
	for subpath, target := range root.get("imports").members() {
		readTargets(b, settingImports, subpath, target, "")
	}
	setEach(b, settingWorkspace, root.get("workspaces"))
	setEach(b, settingWorkspace, root.get("workspaces").get("packages"))
	for _, field := range []string{"dependencies", "devDependencies", "peerDependencies", "optionalDependencies"} {
		for name, version := range root.get(field).members() {
			if strings.Contains(version.text(), ":") {
				b.Set(settingDependency, joinFields(name, version.path()))
			}
		}
	}
}

// readTargets flattens nested conditions, in order. A null target is kept as an empty one.
func readTargets(b *source.Builder, key, subpath string, targets json, conditions string) {
	if strings.Count(conditions, "\x00") > maxLookahead {
		return
	}
	for _, target := range targets.elements() {
		if _, ok := target.value.(hujson.Literal); ok {
			b.Set(key, joinFields(subpath, target.text())+conditions)
		}
		for condition, nested := range target.members() {
			readTargets(b, key, subpath, nested, joinFields(conditions, condition))
		}
	}
}

func readConfig(b *source.Builder, root json) {
	setEach(b, settingExtends, root.get("extends"))
	setEach(b, settingInclude, root.get("include"))
	for _, reference := range root.get("references").elements() {
		setEach(b, settingReference, reference.get("path"))
	}
	options := root.get("compilerOptions")
	for _, key := range []string{settingBaseURL, settingRootDir, settingOutDir, settingTypesDir} {
		if value := options.get(key); value.value != nil {
			b.Set(key, value.path())
		}
	}
	if paths := options.get("paths"); paths.value != nil {
		b.Set(settingPaths, "")
		for pattern, targets := range paths.members() {
			for _, target := range targets.elements() {
				b.Set(settingPaths, joinFields(pattern, target.path()))
			}
		}
	}
}
