package checks

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gate/domain/text"
)

// The parts of a workflow that matter here:
// https://docs.github.com/actions/reference/workflow-syntax-for-github-actions
type (
	workflow struct {
		On       yaml.Node
		Env      map[string]string
		Defaults defaults
		Jobs     yaml.Node
	}
	triggers struct {
		Push        struct{ Tags, Branches yaml.Node }
		PullRequest struct{ Paths []string } `yaml:"pull_request"`
	}
	defaults struct {
		Run struct {
			Dir   string `yaml:"working-directory"`
			Shell string
		}
	}
	job struct {
		condition   `yaml:",inline"`
		Uses        string
		With        map[string]string
		Environment yaml.Node
		RunsOn      yaml.Node `yaml:"runs-on"`
		Env         map[string]string
		Defaults    defaults
		Strategy    struct{ Matrix yaml.Node }
		Steps       []action
	}
	action struct {
		condition `yaml:",inline"`
		Run, Uses string
		Shell     string
		Dir       string `yaml:"working-directory"`
		Env, With map[string]string
	}
	condition struct {
		If      string
		MayFail string `yaml:"continue-on-error"`
	}
	inputs map[string]struct{ Default string }
)

// readYAML fills in what it can: a part of another shape than expected takes nothing from the others.
func readYAML[T any](content string) (value T) {
	_ = yaml.Unmarshal([]byte(content), &value)
	return value
}

func decode[T any](node *yaml.Node) (value T) {
	_ = node.Decode(&value)
	return value
}

// entries returns the keys and values of a mapping, in their order.
func entries(node *yaml.Node) (keys []string, values []*yaml.Node) {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		keys, values = append(keys, node.Content[i].Value), append(values, node.Content[i+1])
	}
	return keys, values
}

// scalars returns a value that is one text, or a list of them.
func scalars(node *yaml.Node) (all []string) {
	if node.Kind == yaml.AliasNode && node.Alias.Kind != yaml.AliasNode {
		return decodeScalars(node.Alias)
	} else if node.Kind == yaml.ScalarNode {
		return []string{node.Value}
	}
	for _, item := range node.Content {
		if node.Kind == yaml.SequenceNode && item.Tag != "!reference" {
			all = append(all, scalars(item)...)
		}
	}
	return all
}

// decodeScalars leaves an alias to the library, which refuses one that holds itself or grows without bound.
func decodeScalars(node *yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		return []string{node.Value}
	}
	return decode[[]string](node)
}

// github returns the checks of the workflows that run on a pull request, or else of those that run on a push.
func (f *finder) github() []candidate {
	var pulls, pushes []candidate
	for _, file := range f.tree.Paths {
		if path.Dir(file) != ".github/workflows" || !among(path.Ext(file), ".yml .yaml") {
			continue
		}
		w := readYAML[workflow](f.text(file))
		events, _ := entries(&w.On)
		events = append(events, scalars(&w.On)...)
		on := decode[triggers](&w.On)
		push := on.Push
		switch pushed := slices.Contains(events, "push") && !says(path.Base(file), outward); {
		case hasAny(events, "pull_request merge_group"), pushed && push.Tags.IsZero() && push.Branches.IsZero():
			for _, c := range f.workflow(file, nil) {
				c.slow = c.slow || on.isNarrow()
				pulls = append(pulls, c)
			}
		case pushed && !push.Branches.IsZero():
			pushes = append(pushes, f.workflow(file, nil)...)
		}
	}
	if len(pulls) == 0 {
		return pushes
	}
	return pulls
}

// isNarrow reports whether a workflow runs only for changes to some corner of the repository.
func (on triggers) isNarrow() bool {
	paths := on.PullRequest.Paths
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(glob string) bool {
		top, _, _ := strings.Cut(glob, "/")
		return strings.HasPrefix(glob, "*") || among(top, "src lib test tests")
	})
}

func (f *finder) workflow(file string, given map[string]string) (found []candidate) {
	if f.open[file] {
		return nil
	}
	f.open[file] = true
	defer delete(f.open, file)
	w := readYAML[workflow](f.text(file))
	declared := decode[struct {
		Call struct{ Inputs inputs } `yaml:"workflow_call"`
	}](&w.On).Call.Inputs
	names, jobs := entries(&w.Jobs)
	for i, node := range jobs {
		j := decode[job](node)
		isChore := says(names[i], outward+" bench benchmark fuzz docs documentation analyze codeql")
		if !j.Environment.IsZero() || isChore && byName(names[i]).kinds == 0 {
			continue
		}
		var ofJob []candidate
		for _, row := range matrixRows(&j.Strategy.Matrix) {
			// Another row may name another check. The same tools for another version or system are none.
			earlier := ofJob
			for _, c := range f.job(file, w, j, row.with("inputs.", declared.with(given))) {
				if !within(c.tools, earlier) {
					ofJob = append(ofJob, c)
				}
			}
		}
		for _, c := range ofJob {
			c.slow = c.slow || byName(names[i]).slow
			found = append(found, c)
		}
	}
	return found
}

func (declared inputs) with(given map[string]string) map[string]string {
	all := map[string]string{}
	for name, input := range declared {
		all[name] = input.Default
	}
	maps.Copy(all, given)
	return all
}

var otherSystem = text.Pattern(`(?i)windows|macos`)

func (f *finder) job(file string, w workflow, j job, known values) []candidate {
	known = known.with("env.", known.expandAll(w.Env))
	known = known.with("env.", known.expandAll(j.Env))
	system := known.expand(strings.Join(scalars(&j.RunsOn), " "))
	if !known.requires(j.condition) || hasSecret(j.Env) {
		return nil
	}
	if local, is := strings.CutPrefix(j.Uses, "./"); is {
		return f.workflow(local, known.expandAll(j.With))
	}
	shell := cmp.Or(j.Defaults.Run.Shell, w.Defaults.Run.Shell)
	if strings.Contains(strings.ToLower(system), "windows") && shell == "" {
		shell = "pwsh"
	}
	found := f.actions(step{source: file, dir: cmp.Or(j.Defaults.Run.Dir, w.Defaults.Run.Dir)}, shell, j.Steps, known)
	for i := range found {
		found[i].elsewhere = otherSystem().MatchString(system)
	}
	return found
}

// hasSecret leaves out the token that every job has, and that most use only to download.
func hasSecret(env map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(env)), func(value string) bool {
		return strings.Contains(value, "secrets.") && !strings.Contains(value, "secrets.GITHUB_TOKEN")
	})
}

func (f *finder) actions(outer step, shell string, actions []action, known values) (found []candidate) {
	for _, a := range actions {
		if !known.requires(a.condition) || hasSecret(a.Env) {
			continue
		}
		s, with := outer, known.expandAll(a.With)
		s.env = known.expandAll(a.Env)
		inStep := known.with("env.", s.env)
		s.dir, s.vars = known.expand(cmp.Or(a.Dir, with["working-directory"], outer.dir, ".")), inStep.variables()
		if local, is := strings.CutPrefix(a.Uses, "./"); is {
			found = append(found, f.composite(s, local, with, inStep)...)
			continue
		}
		language, _, _ := strings.Cut(cmp.Or(a.Shell, shell, "sh"), " ")
		s.script = commandOf(a.Uses, with)
		if a.Run != "" && among(language, "sh bash") {
			s.script = inStep.expand(a.Run)
		}
		found = append(found, f.checksIn(s)...)
	}
	return found
}

// composite returns the checks of an action that the repository holds itself.
func (f *finder) composite(outer step, dir string, given map[string]string, known values) []candidate {
	file := f.first(dir, "action.yml", "action.yaml")
	if f.open[file] {
		return nil
	}
	f.open[file] = true
	defer delete(f.open, file)
	definition := readYAML[struct {
		Inputs inputs
		Runs   struct{ Steps []action }
	}](f.text(file))
	return f.actions(outer, "", definition.Runs.Steps, known.with("inputs.", definition.Inputs.with(given)))
}

// wellKnown has the command that an action runs. Each {input|default} is one of the action's inputs.
var wellKnown = map[string]string{
	"golangci/golangci-lint-action":       "golangci-lint run {args}",
	"reviewdog/action-golangci-lint":      "golangci-lint run {golangci_lint_flags}",
	"dominikh/staticcheck-action":         "staticcheck ./...",
	"pre-commit/action":                   "pre-commit run {extra_args|--all-files}",
	"j178/prek-action":                    "prek run {extra-args|--all-files}",
	"astral-sh/ruff-action":               "ruff {args|check} {src}",
	"chartboost/ruff-action":              "ruff {args|check} {src}",
	"psf/black":                           "black {options|--check --diff} {src|.}",
	"isort/isort-action":                  "isort {configuration|--check-only --diff} {sort-paths|.}",
	"py-actions/flake8":                   "flake8 {args} {path|.}",
	"jakebailey/pyright-action":           "pyright {extra-args}",
	"codespell-project/actions-codespell": "codespell {path}",
	"crate-ci/typos":                      "typos {files}",
	"zizmorcore/zizmor-action":            "zizmor {inputs|.}",
	"actions-rs/cargo":                    "cargo {command} {args}",
	"actions-rs/clippy-check":             "cargo clippy {args}",
	"giraffate/clippy-action":             "cargo clippy {clippy_flags}",
	"actions-rust-lang/rustfmt":           "cargo fmt --all --check",
	"reviewdog/action-eslint":             "npx eslint {eslint_flags|.}",
	"reviewdog/action-rubocop":            "rubocop {rubocop_flags}",
	"davidanson/markdownlint-cli2-action": "markdownlint-cli2 '{globs|*.md}'",
	"ludeeus/action-shellcheck":           "git ls-files -z '*.sh' | xargs -0 shellcheck",
	"hadolint/hadolint-action":            "hadolint {dockerfile|Dockerfile}",
	"gradle/gradle-build-action":          "./gradlew {arguments|help}",
	"nick-fields/retry":                   "{command}",
	"coactions/setup-xvfb":                "{run}",
}

var placeholder = text.Pattern(`\{([\w-]+)\|?([^}]*)\}`)

func commandOf(uses string, with map[string]string) string {
	name, _, _ := strings.Cut(strings.ToLower(uses), "@")
	if with["install-only"] == "true" {
		return ""
	}
	return placeholder().ReplaceAllStringFunc(wellKnown[name], func(match string) string {
		parts := placeholder().FindStringSubmatch(match)
		return strings.TrimSpace(cmp.Or(with[parts[1]], parts[2]))
	})
}
