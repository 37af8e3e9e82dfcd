package proof

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"gate/domain/config"
	"gate/domain/script"
	"gate/domain/source"
	"gate/domain/source/languages"
	"gate/domain/text"
	"gate/domain/verdict"
)

// Little is read from the source, and only where no run can tell.

// testLibraries are the modules through which code can skip a test, or change what an assertion does.
var testLibraries = []string{
	"testing", "pytest", "_pytest", "unittest", "vitest", "@jest/globals", "node:test", "bun:test", "chai",
}

// reflection matches the names without which JavaScript reaches nothing that it was not given.
var reflection = text.Pattern(
	`\b(global(This)?|self|window|process|require|module\.[^e]|eval|Function|prototype|__proto__|` +
		`expect|assert|jest|describe|(it|test) *[=.(][^(])|\bimport\(|\.constructor`)

// factsOf returns what Gate's parsers make of a file, which is nothing if they fail.
func factsOf(file, content string) *source.Facts {
	if language := languages.For(file); language != nil && content != "" {
		if facts, err := language.Extract(path.Base(file), []byte(decoded(content))); err == nil && facts != nil {
			return facts
		}
	}
	return &source.Facts{}
}

// testLibraryOf returns one that a file imports, and the line.
func testLibraryOf(file, content string) (string, int) {
	if !slices.ContainsFunc(testLibraries, func(library string) bool { return strings.Contains(content, library) }) {
		return "", 0
	}
	for _, imported := range factsOf(file, content).Imports {
		top, _, _ := strings.Cut(imported.Path, ".")
		if slices.Contains(testLibraries, top) && (top != "testing" || path.Ext(file) == ".go") {
			return top, int(imported.Line)
		}
	}
	return "", 0
}

// readSource notes what a changed file of code, or a manifest, has to do with tests.
func readSource(f *verdict.File, usedByCode func() bool) {
	mix := mixerOf(f.Path, f.Role)
	if f.Old != "" && f.New != "" {
		_, f.TestsChanged = mix(f.New, f.Old)
	}
	if f.Role != verdict.Code {
		return
	}
	_, holdsTests := mix(f.New, "")
	f.TestsNewCode = f.Added && holdsTests || addsExamples(f.Path, f.Old, f.New)
	library, line := testLibraryOf(f.Path, f.New)
	if library != "" && f.Added && !usedByCode() {
		f.Role = verdict.Test // a helper, wherever it lies
	} else if had, _ := testLibraryOf(f.Path, f.Old); had == "" && !f.Added {
		f.TestLibrary, f.ImportLine = library, line
	}
	f.Reflects = isJavaScript(f.Path) && slices.ContainsFunc(newLines(f.Old, f.New), reflection().MatchString)
}

// codeNames reports whether another changed file of code names a file's module.
func (j *judge) codeNames(s *script.Script, file string) bool {
	return slices.ContainsFunc(j.files, func(other changedFile) bool {
		isOtherCode := other.path != file && languages.For(other.path) != nil && roleByName(other.path, s) == verdict.Code
		return isOtherCode && other.oldFile != "" && len(text.WordIndexes(other.newText, stem(file))) > 0
	})
}

func newLines(before, after string) []string {
	had := map[string]bool{}
	for line := range strings.Lines(before) {
		had[line] = true
	}
	return slices.DeleteFunc(slices.Collect(strings.Lines(after)), func(line string) bool { return had[line] })
}

// A mixer returns a file with the code of one version and the tests of another, and whether their tests differ.
type mixer func(code, tests string) (mixed string, differs bool)

func mixerOf(file string, role verdict.Role) mixer {
	if role == verdict.Manifest {
		return manifests[strings.ToLower(path.Base(file))].mix
	}
	return func(code, tests string) (mixed string, differs bool) {
		if path.Ext(file) == ".rs" {
			code, differs = mixRust(code, tests)
		}
		mixed, examplesDiffer := mixExamples(file, code, tests)
		return mixed, differs || examplesDiffer
	}
}

// generatorInputs are the files from which tools write code, often among the installed packages.
var generatorInputs = []string{"*.proto", "*.prisma", "*.graphql", "*.thrift", "schema", "openapi.*"}

// findIrreversible marks the changes that have left something in ignored files:
// those to a lockfile or a generator's input, and those that import ignored source which is newer than the base.
// Only setup could make the base's own.
func (j *judge) findIrreversible(ctx context.Context, files []verdict.File) error {
	for i, f := range files {
		feeds := !f.Added && (config.IsLockfile(f.Path) || script.HasName(f.Path, generatorInputs))
		files[i].Irreversible = j.files[i].old.IsSubmodule() || feeds && j.Setup.Command == "" && j.hasPackages()
	}
	generated := slices.DeleteFunc(FilesUnder(j.Repo.Dir, j.Status.Ignored), func(name string) bool {
		return languages.For(name) == nil
	})
	if len(generated) == 0 || j.Setup.Command != "" {
		return nil
	}
	committed, err := j.Repo.CommitTime(ctx, j.Base)
	names := map[string]bool{}
	for _, name := range generated {
		// What a build makes of the changed files themselves bears their names, and is not what they import.
		isOutput := slices.ContainsFunc(files, func(f verdict.File) bool {
			return stem(f.Path) == stem(name) && languages.For(f.Path) != nil
		})
		if info, err := os.Stat(j.path(name)); err == nil && !isOutput && !info.ModTime().Before(committed) {
			names[strings.TrimSuffix(name, path.Ext(name))], names[path.Dir(name)] = true, true
		}
	}
	for i, f := range files {
		if f.Role != verdict.Code || len(names) == 0 {
			continue
		}
		files[i].Irreversible = f.Irreversible || slices.ContainsFunc(factsOf(f.Path, f.New).Imports, func(imported source.Import) bool {
			return leadsTo(imported.Path, f.Path, names)
		})
	}
	return err
}

// leadsTo reports whether an import may mean one of some paths:
// from the importing file, or as the end of a module's name.
func leadsTo(imported, from string, paths map[string]bool) bool {
	if strings.HasPrefix(imported, "./") || strings.HasPrefix(imported, "../") {
		target := path.Join(path.Dir(from), imported)
		return paths[target] || paths[strings.TrimSuffix(target, path.Ext(target))]
	}
	if !strings.Contains(imported, "/") {
		imported = strings.ReplaceAll(strings.TrimLeft(imported, "."), ".", "/")
	}
	return paths[imported] || paths[path.Join(path.Dir(from), imported)] || paths[path.Join("src", imported)] ||
		strings.Contains(imported, "/") && leadsTo(imported[strings.Index(imported, "/")+1:], from, paths)
}

func (j *judge) hasPackages() bool {
	return slices.ContainsFunc(j.Status.Ignored, func(name string) bool {
		return path.Base(name) != "__pycache__" && IsInstalled(j.Repo.Dir, path.Clean(name))
	})
}
