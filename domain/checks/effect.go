package checks

import (
	"slices"
	"strings"

	"gate/domain/text"
)

// kinds is a set of the things that a command may check.
type kinds uint8

const (
	tests kinds = 1 << iota
	lint
	types
	format
	builds
)

// String names the first kind of the set.
func (k kinds) String() string {
	for i, name := range []string{"test", "lint", "types", "format", "build"} {
		if k&(1<<i) != 0 {
			return name
		}
	}
	return ""
}

// An effect is what a command does, with all that it calls.
type effect struct {
	kinds kinds
	tools []string // that do the checking, each with its folder

	unsafe   bool // it deploys, publishes, needs a secret or never ends
	rewrites bool // it edits the source, as a formatter does
	compares bool // it fails if the source was edited
	inspects bool // it looks at files, as grep does
	unknown  bool // it runs something of which nothing is known
	slow     bool
	// needsBuild says that it only runs what another command has built.
	needsBuild bool
}

func (e *effect) add(other effect) {
	e.kinds |= other.kinds
	e.tools = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.tools, other.tools))))
	e.unsafe = e.unsafe || other.unsafe
	e.rewrites = e.rewrites || other.rewrites
	e.compares = e.compares || other.compares
	e.inspects = e.inspects || other.inspects
	e.unknown = e.unknown || other.unknown
	e.slow = e.slow || other.slow
	e.needsBuild = e.needsBuild || other.needsBuild
}

// isCheck lets a project's tests through even if they format on their way, since there may be no other way to run them.
func (e effect) isCheck() bool {
	return e.kinds != 0 && !e.unsafe && (!e.rewrites || e.compares || e.kinds&tests != 0)
}

var nameParts = text.Pattern(`[A-Z]?[a-z]+|[A-Z]+|e2e`)

// says reports whether a name such as "test:unit" or "publishToMaven" has one of some words, given with spaces between.
func says(name, words string) bool {
	parts := nameParts().FindAllString(strings.ReplaceAll(name, "e2e", "-integration-"), -1)
	return slices.ContainsFunc(parts, func(part string) bool { return among(strings.ToLower(part), words) })
}

func among(word, words string) bool {
	return word != "" && strings.Contains(" "+words+" ", " "+word+" ")
}

const (
	// outward are the words for what leaves the machine.
	outward = "deploy deployment publish release upload push login ship promote announce codecov coveralls " +
		"sonar sonarqube " +
		"prepublish provision"
	// chores are the words for recipes that are no checks, whatever they run.
	chores = "watch dev serve start fix update upgrade bump bench benchmark benchmarks fuzz doc docs clean install " +
		"setup prepare download fetch init debug write snapshot demo"
)

// byName returns what the name of a recipe or a script says that it does.
func byName(name string) (e effect) {
	for kind, words := range map[kinds]string{
		tests:  "test tests unit unittest unittests spec specs pytest runtests",
		lint:   "lint linter linters linting vet style clippy checkstyle",
		types:  "typecheck types typing type mypy pyright tsc",
		format: "fmt format formatting",
		builds: "build compile assemble",
	} {
		if says(name, words) {
			e.kinds |= kind
		}
	}
	if e.kinds&^tests != 0 { // as in test:types, or build-tests
		e.kinds &^= tests
	}
	e.unsafe = says(name, outward)
	e.slow = says(name, "integration acceptance slow browser browsers smoke")
	return e
}

// called returns the effect of a recipe or a script, by its name and what its body does.
func called(dir, name string, body effect) effect {
	e, byItsName := body, byName(name)
	e.unsafe, e.slow = e.unsafe || byItsName.unsafe, e.slow || byItsName.slow
	e.needsBuild = false // a recipe sees to that
	checks := says(name, "check checks verify validate ci")
	switch {
	case says(name, chores):
		e.kinds, e.tools = 0, nil
		e.unknown = true
	case byItsName.kinds == builds && body.kinds&tests == 0 && (body.kinds != 0 || body.unknown):
		e.kinds, e.tools = builds, []string{toolIn(dir, name)}
	case byItsName.kinds == 0 && !checks && body.unknown && body.kinds&tests == 0:
		e.kinds, e.tools = 0, nil // it lints or builds on its way to something else
	case body.kinds&^builds != 0 && (byItsName.kinds&tests == 0 || body.kinds&tests != 0 || !body.unknown):
		// Its tools say more than its name.
	case !body.unknown && !body.inspects:
	case byItsName.kinds != 0:
		e.kinds |= byItsName.kinds
		e.tools = append(slices.Clone(e.tools), toolIn(dir, name))
		e.rewrites = e.rewrites || byItsName.kinds == format && !checks
	case checks && name != "ci":
		e.kinds, e.tools = lint, []string{toolIn(dir, name)}
	}
	return e
}

func toolIn(dir, name string) string { return dir + ":" + name }
