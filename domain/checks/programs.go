package checks

import (
	"path"
	"slices"
	"strings"

	"gate/domain/text"
)

// checkers are the programs that check code, some with their subcommand.
var checkers = map[kinds][]string{
	tests: {
		"go test", "gotestsum", "ginkgo", "cargo test",
		"cargo nextest", "pytest", "py.test", "unittest", "nose2", "trial",
		"manage.py test", "jest", "vitest", "mocha", "ava", "tap", "tape", "uvu", "jasmine", "borp", "node --test",
		"bun test", "deno test", "playwright test", "rspec",
		"rails test", "cucumber", "phpunit", "pest", "artisan test",
		"dotnet test", "mix test", "swift test", "dart test", "flutter test", "ctest", "meson test", "bazel test",
		"sbt test", "cabal test", "stack test", "zig test", "bats", "busted", "hatch test",
	},
	lint: {
		"go vet", "golangci-lint run", "staticcheck", "revive",
		"golint", "errcheck", "cargo clippy", "ruff check", "flake8",
		"pylint", "pycodestyle", "pyflakes", "bandit",
		"pre-commit run", "prek run", "eslint", "oxlint", "xo", "standard",
		"tslint", "jshint", "stylelint", "biome check", "biome lint",
		"biome ci", "deno lint", "next lint", "knip", "rubocop",
		"standardrb", "phpcs", "phpstan", "psalm", "mix credo",
		"swiftlint", "dart analyze", "flutter analyze", "ktlint",
		"shellcheck", "hadolint", "yamllint", "actionlint", "markdownlint", "markdownlint-cli2", "codespell", "typos",
		"luacheck", "cppcheck", "zizmor",
	},
	types: {
		"mypy", "pyright", "basedpyright", "ty check", "pyrefly check",
		"tsc", "vue-tsc", "tsd", "svelte-check", "flow check",
		"deno check", "srb tc", "steep check",
	},
	format: {
		"gofmt", "gofumpt", "goimports", "go fmt", "cargo fmt", "rustfmt", "black", "isort", "ruff format", "prettier",
		"biome format", "dprint", "deno fmt", "dotnet format",
		"mix format", "php-cs-fixer", "pint", "clang-format", "shfmt",
		"stylua",
	},
	builds: {"go build", "cargo build", "cargo check", "dotnet build", "swift build", "mix compile"},
}

const (
	// launchers run the program that follows them.
	launchers = "uv uvx poetry pdm pipenv pipx hatch rye pixi python py coverage npx pnpx bunx bundle php ruby " +
		"node env time " +
		"timeout nice xvfb-run nyc c8 cross-env dotenv xargs exec command sh bash"
	// outsiders reach other machines, or change this one.
	outsiders = "sudo ssh scp sftp rsync kubectl helm terraform pulumi ansible-playbook aws gcloud gsutil az " +
		"gh glab twine " +
		"goreleaser vercel netlify wrangler flyctl fly firebase heroku serverless cdk surge gh-pages " +
		"changeset np goveralls " +
		"chromatic snyk"
	// inert programs neither check nor do harm.
	inert = "echo printf true : cd pushd popd set export exit pwd cat tee head tail sort uniq wc cut tr sed awk " +
		"ls find mkdir read"
	inspectors = "test [ grep egrep rg diff cmp"

	fixOptions = "--fix --write -w -i --in-place --apply --autocorrect --auto-correct --update-snapshots " +
		"--updateSnapshot"
	checkOptions = "--check -check check --check-only -c -l --list-different -d --diff --dry-run --verify-no-changes " +
		"--check-formatted --test"
	endlessOptions = "--watch --watchAll watch --ui -fuzz"
	// notRunning are the options with which a checker checks nothing.
	notRunning = "--version -version --help --init --no-run --collect-only --list --install-only --notest --showconfig"
)

var versionSuffix = text.Pattern(`(@[^/]*|\.(js|mjs|cjs|phar|exe))$`)

// program returns the name by which a word is known: "./node_modules/.bin/jest" and "jest@29" are jest.
func program(word string) string {
	name := path.Base(versionSuffix().ReplaceAllString(word, ""))
	if strings.HasPrefix(name, "python") && strings.Trim(name, "python0123456789.") == "" {
		return "python"
	}
	return name
}

func hasAny(args []string, words string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return among(name, words) && value != "false"
	})
}

// operands returns the arguments that are no options, nor a toolchain such as +nightly.
func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return arg == "" || arg[0] == '-' || arg[0] == '+' || strings.Contains(arg, "=")
	})
}

// checker returns the effect of a call to a known checker.
func checker(dir string, words []string) (effect, bool) {
	name, args := program(words[0]), words[1:]
	names := []string{name}
	if rest := operands(args); len(rest) > 0 {
		names = append(names, name+" "+rest[0])
	}
	if slices.Contains(args, "--test") {
		names = append(names, name+" --test")
	}
	for kind, known := range checkers {
		i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(known, name) })
		if i < 0 {
			continue
		}
		if hasAny(args, notRunning) {
			return effect{}, true
		}
		e := effect{kinds: kind, tools: []string{toolIn(dir, names[i])}, unsafe: hasAny(args, endlessOptions)}
		e.rewrites = kind != tests && hasAny(args, fixOptions) || kind == format && !hasAny(args, checkOptions)
		e.slow, e.needsBuild = name == "playwright", among(name, "ctest meson")
		return e, true
	}
	return effect{}, false
}

// call returns the effect of one simple command.
func (f *finder) call(dir string, words []string) effect {
	if f.calls++; f.calls > maxCalls {
		return effect{unsafe: true} // what is not read may do anything
	}
	if e, known := f.known(dir, words); known {
		return e
	}
	name, args := program(words[0]), words[1:]
	switch {
	case among(name, inert):
		return effect{}
	case among(name, inspectors):
		return effect{inspects: true}
	case name == "git" && hasAny(args, "diff diff-index status"):
		return effect{compares: true}
	case among(name, launchers) && !installs(args), name == "go" && hasAny(args[:min(1, len(args))], "run tool"):
		if e, known := f.launched(dir, name, args); known {
			return e
		}
	}
	return stranger(words)
}

func installs(args []string) bool { return hasAny(args, "install add sync pip venv") }

// known returns the effect of a call to a checker, a recipe or one of the repository's scripts.
func (f *finder) known(dir string, words []string) (effect, bool) {
	if e, known := checker(dir, words); known {
		return e, true
	}
	if e, known := f.task(dir, program(words[0]), words[1:]); known {
		return e, true
	}
	if file := path.Join(dir, words[0]); f.has(file) && strings.ContainsAny(words[0], "./") {
		return f.scriptFile(dir, file, words[1:]), true
	}
	return effect{}, false
}

// launched looks for the program among a launcher's arguments, past its options and their values.
func (f *finder) launched(dir, launcher string, args []string) (effect, bool) {
	for i, arg := range args {
		before := ""
		if i > 0 {
			before = args[i-1]
		}
		switch {
		case before == "-c" && among(launcher, "sh bash"):
			return f.script(dir, arg), true
		case arg == "" || among(before, "--with --from --group --extra --package --only-group --spec"):
			continue
		}
		if e, known := f.known(dir, args[i:]); known {
			e.unsafe = e.unsafe || stranger(args[:i]).unsafe
			return e, true
		}
	}
	return effect{}, false
}

// stranger returns the effect of a call of which only its words are known.
func stranger(words []string) effect {
	reachesOut := slices.ContainsFunc(words, func(word string) bool {
		isOutward := says(path.Base(word), outward) && !strings.HasPrefix(word, "-")
		return isOutward || among(word, "--push --publish") || among(program(word), outsiders)
	})
	sends := len(words) > 0 && program(words[0]) == "curl" && hasAny(words,
		"-X -T -F -d --data --form --upload-file --request")
	return effect{unknown: true, unsafe: reachesOut || sends}
}

var shellScript = text.Pattern(`\A#!.*\b(ba|z|da)?sh\b`)

// scriptFile returns the effect of running one of the repository's files.
func (f *finder) scriptFile(dir, file string, args []string) effect {
	body := stranger(args)
	if content := f.text(file); path.Ext(file) == ".sh" || shellScript().MatchString(content) {
		body = f.follow(file, func() effect { return f.script(dir, content) })
		body.unsafe = body.unsafe || stranger(args).unsafe
	}
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return called(dir, strings.Join(append([]string{name}, operands(args[:min(1, len(args))])...), " "), body)
}

// follow reads a recipe or a file, unless that is what led here.
func (f *finder) follow(key string, read func() effect) effect {
	if f.open[key] {
		return effect{}
	}
	f.open[key] = true
	defer delete(f.open, key)
	return read()
}
