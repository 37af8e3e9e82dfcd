package inspect

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gate/domain/keys"
	"gate/domain/script"
	"gate/domain/text"
)

// A Silencer is a part of a change that may be why a check passes: a suppression, or a change to a checker's settings.
type Silencer struct {
	Path string
	Line int
	// What names it in a sentence.
	What      string
	IsSetting bool
	// Without is its file without any silencer, or "" if the file itself is new.
	Without string
	// Script is set if it is a recipe, which matters only to a command that names it.
	Script string
}

// suppression matches what tells a checker to look away. The first group that matches is what has the effect.
var suppression = text.Pattern(strings.Join([]string{
	`(?:#|//|/\*|<!--|^\s*\*).*?(@ts-(?:ignore|nocheck|expect-error)|\$Flow(?:FixMe|ExpectedError|Ignore)|` +
		`\b(?i:noqa|nosec|nolint\w*|nosonar|nosemgrep)\b|\bpragma:? ?no ?(?:cover|branch)|:nocov:|@codeCoverageIgnore|` +
		`\b(?:type|mypy|pyright|pyre|ty|pyrefly|pylint|fmt|isort|yapf|lint|revive|rubocop|standard|steep|phpcs|` +
		`swiftlint|shellcheck|checkstyle|clang-format|istanbul|[cv]8|(?:es|ox|ts|style|markdown|kt)lint|biome|prettier|` +
		`svelte|deno-lint|phpstan|psalm|cppcheck|codespell|yamllint|hadolint)` +
		`[-: ] ?(?:file-)?(?i:ignore|disable|off|skip|suppress|todo)\b)`,
	`#!?\[(allow|expect)\(`,
	`@(?:file:)?Suppress(?:Warnings)?\(\{?\s*"(\w+)`,
	`#\s*pragma (?:warning|nullable) (disable)|#nullable (disable)|#\s*pragma \w+ diagnostic (ignored)`,
}, "|"))

// opposites undo a suppression that is code. Any other is undone by being misspelt.
var opposites = map[string]string{"allow": "warn", "expect": "warn", "disable": "restore", "ignored": "warning"}

// suppressions finds the new ones in the product. Tests break rules on purpose.
func (r *reader) suppressions() (silencers []Silencer) {
	found := r.added(func(o *outline) (found []finding) {
		if r.IsTest(o.path) || r.changed[o.path].Announced || script.HasName(o.path, prose) {
			return nil
		}
		for _, m := range o.matches(suppression()) {
			effect := firstGroup(suppression().FindStringSubmatchIndex(o.text[m.start:m.end]), m.start)
			if !o.inString(m.end-1) || !o.inString(m.start) {
				number, line := lineAt(o.text, m.start)
				found = append(found, finding{
					path: o.path, line: number, name: line, shape: o.text[effect.start:effect.end], span: effect, in: o,
				})
			}
		}
		return found
	})
	without := map[*outline]string{}
	for _, f := range slices.Backward(found) { // so that the offsets before each still hold
		content := cmp.Or(without[f.in], f.in.text)
		without[f.in] = content[:f.start] + undone(f.shape) + content[f.end:]
	}
	for _, f := range found {
		what := "the suppression in `" + text.Around(f.name, f.shape, 100) + "`"
		silencers = append(silencers, Silencer{Path: f.path, Line: f.line, What: what, Without: without[f.in]})
	}
	return silencers
}

func firstGroup(match []int, offset int) span {
	i := 2
	for match[i] < 0 {
		i += 2
	}
	return span{offset + match[i], offset + match[i+1]}
}

// undone keeps a comment's length and shape, so that no rule of layout is broken by it.
func undone(effect string) string {
	if opposite, ok := opposites[effect]; ok {
		return opposite
	}
	return strings.Map(func(r rune) rune {
		if r == ' ' {
			return r
		}
		return 'x'
	}, effect)
}

// checkerSettings are files that only say what a checker demands.
var checkerSettings = []string{
	".eslintrc*", "eslint.config.*", ".eslintignore", ".oxlintrc*", "biome.json*", ".prettierrc*", "prettier.config.*",
	".prettierignore", ".stylelintrc*", ".flowconfig", ".golangci.*", "staticcheck.conf", "revive.toml",
	"ruff.toml", ".ruff.toml", ".flake8", "mypy.ini", ".mypy.ini", "pyrightconfig.json", "ty.toml", "pylintrc",
	".pylintrc", ".isort.cfg", ".bandit", ".coveragerc", "setup.cfg", "tox.ini", "clippy.toml", ".clippy.toml",
	"rustfmt.toml", ".rustfmt.toml", ".rubocop*.yml", ".standard*.yml", "phpstan*.neon*", "psalm*.xml*", "*phpcs.xml*",
	"detekt*.y*ml", "checkstyle*.xml", ".clang-tidy", ".clang-format", ".editorconfig", ".shellcheckrc",
	".pre-commit-config.yaml",
}

// checkerKeys match what does so in the files that also say how to build.
var checkerKeys = map[string]func() *regexp.Regexp{
	"[tj]sconfig*.json": text.Pattern(`^(compilerOptions\.(strict\w*|alwaysStrict|no(Impl|Un|Fall|Prop|Check)\w*|` +
		`allowUn\w+|skipLibCheck|checkJs|exactOptional\w+|useUnknown\w+|suppress\w+)|exclude|include|files|extends)$`),
	"package.json": text.Pattern(`^(eslintConfig|eslintIgnore|prettier|xo|standard|stylelint|scripts\.[^.]+)$`),
	"pyproject.toml": text.Pattern(
		`^tool\.(ruff|mypy|(based)?pyright|ty|pyrefly|pylint|flake8|black|isort|bandit|coverage)\b`),
	"cargo.toml": text.Pattern(`^(workspace\.)?lints\b`),
}

// loosens matches a line by which a new file of settings can demand less than none.
var loosens = text.Pattern(`(?i)ignore|exclude|disable|allow|skip|omit|\b(off|false)\b`)

// settings finds the changes to what checkers demand.
func (r *reader) settings() (silencers []Silencer) {
	for _, f := range r.Files {
		if f.Announced || !isOwn(f.Path, f.New) || r.IsTest(path.Dir(f.Path)+"/") {
			continue
		}
		silencer := Silencer{Path: f.Path, What: "the change to " + f.Path, IsSetting: true, Without: f.Old}
		if script.HasName(f.Path, checkerSettings) && (!f.Added || loosens().MatchString(f.Path+f.New)) {
			silencer.Line = firstDifference(f.Old, f.New)
			silencers = append(silencers, silencer)
		}
		for name, demands := range checkerKeys {
			if f.Added || f.Deleted || !script.HasName(f.Path, []string{name}) {
				continue
			}
			for _, key := range changedKeys(f, demands()) {
				silencer.Line, silencer.What = key.line, "the change to "+key.name+" in "+f.Path
				_, silencer.Script, _ = strings.Cut(key.name, "scripts.")
				if silencer.Script == "" || !key.added {
					silencers = append(silencers, silencer)
				}
			}
		}
	}
	return silencers
}

type setting struct {
	name, value string
	line        int
	added       bool
}

// changedKeys returns the innermost of the matching keys whose values differ.
func changedKeys(f File, wanted *regexp.Regexp) (changed []setting) {
	before, after := settingsOf(f.Path, f.Old, wanted), settingsOf(f.Path, f.New, wanted)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name].value == after[name].value {
			continue
		}
		if last := len(changed) - 1; last >= 0 && strings.HasPrefix(name, changed[last].name+".") {
			changed = changed[:last]
		}
		key := setting{name: name, line: after[name].line, added: before[name].value == ""}
		if key.line == 0 {
			key.line = firstDifference(f.Old, f.New)
		}
		changed = append(changed, key)
	}
	return changed
}

func settingsOf(file, content string, wanted *regexp.Regexp) map[string]setting {
	lines, found := strings.Split(content, "\n"), map[string]setting{}
	for _, key := range keys.Of(file, lines) {
		if wanted.MatchString(key.Name) {
			value := strings.TrimSuffix(squeezed(strings.Join(lines[key.Line-1:min(key.End, len(lines))], "")), ",")
			found[key.Name] = setting{value: found[key.Name].value + value, line: key.Line}
		}
	}
	return found
}

// firstDifference returns the first line of the new text that is not the old one's.
func firstDifference(before, after string) int {
	i := 0
	for i < min(len(before), len(after)) && before[i] == after[i] {
		i++
	}
	line, _ := lineAt(after, min(i, max(len(after)-1, 0)))
	return line
}
