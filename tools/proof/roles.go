package proof

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"gate/domain/graph"
	"gate/domain/script"
	"gate/domain/source/languages"
	"gate/domain/text"
	"gate/domain/verdict"
	"gate/store/git"
)

var (
	helperFolders = []string{
		"__fixtures__", "__snapshots__", "__file_snapshots__", "testutil", "testutils", "test-utils", "test_utils",
		"testhelper", "testhelpers", "test-helpers", "test_helpers", "testkit", "testsupport", "test_data", "test-data",
	}
	// dataFolders may as well be packages of the product, so source in them is code.
	dataFolders   = []string{"fixtures", "snapshots", "golden", "expected"}
	expectedNames = []string{"expected.*", "expected[-_]*", "want.*", "golden.*"}
	fixtureNames  = []string{
		"*.snap", "*.golden", "*.expected", "*.expected.*", "*.approved.*", "*.verified.*", "*.bats", "*.t",
		"testutil*.*", "testhelper*.*", "test_util*.*", "test_helper*.*",
	}
	settingsNames = []string{
		"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "setup.cfg", "tox.ini", "noxfile.py",
		"sitecustomize.py", ".coveragerc", "jest.*.*", "vitest.*.*", "vite.config.*", "setuptests.*", ".mocharc*",
		"karma.conf.*", "playwright.config.*", "cypress.config.*", "ava.config.*", "bunfig.toml",
		"phpunit.xml*", ".rspec", "nextest.toml", "*.runsettings", "testng.xml", "junit-platform.properties",
	}
	buildNames = []string{
		"makefile", "gnumakefile", "*.mk", "justfile", "taskfile.y*ml", "rakefile", "cmakelists.txt", "meson.build",
		"pom.xml", "build.gradle*", ".npmrc", "composer.json",
		"*.csproj", "turbo.json", "nx.json", "project.json", "deno.json*",
	}
	checkWords = text.Pattern(`(^|[-_.]|run)(tests?|checks?|verify|smoke|selftest|e2e|ci)([-_.]|$)`)
)

// roleByName goes by conventions, and by what the check's command runs.
func roleByName(file string, s *script.Script) verdict.Role {
	name := strings.ToLower(path.Base(file))
	isScript := slices.Contains([]string{".sh", ".bash"}, path.Ext(name))
	switch {
	case script.HasName(file, settingsNames) && !strings.Contains(name, ".test."), script.EndsWith(file, ".cargo/config.toml"):
		return verdict.Setting
	case graph.IsTest(file), script.HasName(file, fixtureNames), liesIn(file, helperFolders):
		return verdict.Test
	case languages.For(file) == nil && (liesIn(file, dataFolders) || script.HasName(file, expectedNames) || s.Compares(file)):
		return verdict.Test
	case namedForChecks(file) && (isScript || strings.Contains(s.Source, path.Base(file))):
		return verdict.Test
	case s.Runs(file):
		return verdict.Script
	case manifests[name].keys != nil:
		return verdict.Manifest
	case script.HasName(file, buildNames), s.TakesRecipesFrom(file):
		return verdict.Build
	}
	return verdict.Code
}

func liesIn(file string, folders []string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains(folders, folder)
	})
}

func namedForChecks(file string) bool {
	return checkWords().MatchString(strings.ToLower(path.Base(file)))
}

// assignRoles says what part each changed file has in a check, in the order of j.files.
func (j *judge) assignRoles(ctx context.Context, s *script.Script) ([]verdict.File, error) {
	files := make([]verdict.File, len(j.files))
	for i, f := range j.files {
		files[i] = verdict.File{Path: f.path, Role: verdict.Code, Added: !f.old.Exists() && f.oldFile == ""}
		files[i].Old, files[i].New = decoded(f.oldText), decoded(f.newText)
	}
	if s.OnlyInspects() {
		return files, nil // the files that it names are what it judges
	}
	recipes, err := j.recipes(ctx, s)
	if err != nil {
		return nil, err
	}
	for i := range files {
		f := &files[i]
		f.Role = roleByName(f.Path, s)
		f.Announced, f.Named = j.ChangesTests.Covers(f.Path), s.Names(f.Path)
		f.Steers = s.Runs(f.Path) || s.TakesRecipesFrom(f.Path)
		// Recipes also start the product itself, so the name must agree.
		if f.Role == verdict.Code && namedForChecks(f.Path) && slices.ContainsFunc(recipes, func(s *script.Script) bool { return s.Runs(f.Path) }) {
			f.Role, f.Steers = verdict.Test, true
		}
		if f.Role == verdict.Manifest || f.Role == verdict.Code && languages.For(f.Path) != nil {
			readSource(f, func() bool { return j.codeNames(s, f.Path) })
		}
	}
	if err := j.findIrreversible(ctx, files); err != nil {
		return nil, err
	}
	return files, j.findData(ctx, s, files)
}

// recipes returns all the commands of the base's recipe files that the check uses. It may run only some of them.
func (j *judge) recipes(ctx context.Context, s *script.Script) (recipes []*script.Script, err error) {
	if !slices.ContainsFunc(j.files, func(f changedFile) bool { return namedForChecks(f.path) && roleByName(f.path, s) == verdict.Code }) {
		return nil, nil
	}
	entries, err := j.Repo.Tree(ctx, j.Base)
	if err != nil {
		return nil, err
	}
	var hashes []string
	for _, entry := range entries {
		if entry.Kind != git.Submodule && s.TakesRecipesFrom(entry.Path) {
			hashes = append(hashes, entry.Hash)
		}
	}
	err = j.Repo.Blobs(ctx, hashes, maxSourceBytes, func(_, _ int, content []byte) error {
		var manifest struct{ Scripts map[string]string }
		lines := strings.Lines(string(content))
		if json.Unmarshal(text.Decode(content), &manifest) == nil {
			lines = maps.Values(manifest.Scripts)
		}
		for line := range lines {
			recipes = append(recipes, script.Parse(strings.TrimLeft(line, " \t@-")))
		}
		return nil
	})
	return recipes, err
}
