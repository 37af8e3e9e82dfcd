package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"gate/domain/text"
)

// A Tree is the files of a commit.
type Tree struct {
	Paths []string // sorted
	// Read returns the content of one of them, or nil if it is too large.
	Read func(path string) []byte
}

const (
	maxFound = 12
	// maxVariants is how many ways of running the same tools are kept, such as with and without a race detector.
	maxVariants = 2
	// maxTestsOfStep is how many commands that test run for each step. The final check has the others.
	maxTestsOfStep = 2
	// maxReads bounds the files that are read, and maxCalls the commands that are followed through them.
	maxReads = 200
	maxCalls = 20_000
)

// Find returns the checks that a repository's files show: tests, lint, format, types and build.
// What its CI runs on a pull request comes first.
// Recipes, and then manifests, add only the kinds that are still lacking.
func Find(tree Tree) []Check {
	f := newFinder(tree)
	found := choose(slices.Concat(f.github(), f.gitlab()))
	for _, offers := range []func() []candidate{f.preCommit, f.recipes, f.scripts, f.manifests} {
		var covered kinds
		for _, c := range found {
			covered |= c.kinds
		}
		for _, c := range offers() {
			isNew := c.kinds&^covered != 0 || c.always
			if isNew && !within(c.tools, found) {
				found = append(found, c)
			}
		}
	}
	return named(found)
}

// Harmless reports whether a command is known to do nothing but check, so that it may be run before its time.
func Harmless(tree Tree, command string) bool {
	e := newFinder(tree).script(".", command)
	return e.isCheck() && !e.unknown && !e.rewrites && !strings.Contains(command, ">")
}

// OnlyChecks reports whether a command is a check by its programs or its name, and is not known to do more.
func OnlyChecks(tree Tree, command string) bool {
	return newFinder(tree).script(".", command).isCheck()
}

var (
	wholeSuite = text.Pattern(`(?m)(^|[\s/])(test( +-\S+)* +\./\.\.\.|test|pytest|unittest( discover)?|` +
		`jest|vitest( run)?|mocha|rspec|phpunit)( +-\S+)* *($|&&|;)`)
	selection = text.Pattern(` -(run|k|t|Dtest|-tests|-filter|-grep|-test)[ =]|go test( +-\S+)* *($|&&|;)`)
)

// RunsAllTests reports whether a command starts a test runner, and names no tests.
func RunsAllTests(command string) bool {
	return wholeSuite().MatchString(command) && !selection().MatchString(command)
}

// A finder reads one repository.
type finder struct {
	tree  Tree
	texts map[string]string // by path
	books map[string]book   // by path
	open  map[string]bool   // the recipes and files that are being followed, since they may call each other
	calls int
}

func newFinder(tree Tree) *finder {
	return &finder{tree: tree, texts: map[string]string{}, books: map[string]book{}, open: map[string]bool{}}
}

func (f *finder) has(file string) bool {
	_, found := slices.BinarySearch(f.tree.Paths, file)
	return found
}

// first returns the first of some names that a folder has, as a path, or "".
func (f *finder) first(dir string, names ...string) string {
	for _, name := range names {
		if file := path.Join(dir, name); f.has(file) {
			return file
		}
	}
	return ""
}

// text returns a file with plain line ends, or "" if there is none.
func (f *finder) text(file string) string {
	content, known := f.texts[file]
	if !known && f.has(file) && len(f.texts) < maxReads {
		content = strings.ReplaceAll(string(text.DecodeLines(f.tree.Read(file))), "\r\n", "\n")
		f.texts[file] = content
	}
	return content
}

// A candidate is a command that was seen to be a check.
type candidate struct {
	effect
	command string
	source  string
	always  bool // it is wanted although another has its kind
	// elsewhere says that CI runs it on Windows or macOS.
	elsewhere bool
}

// offer returns the command as a candidate, if it is a check.
func (f *finder) offer(source, command string) []candidate {
	e := f.script(".", command)
	if !e.isCheck() {
		return nil
	}
	return []candidate{{effect: e, command: command, source: source}}
}

// within reports whether the candidates run all of some tools already.
func within(tools []string, candidates []candidate) bool {
	return !slices.ContainsFunc(tools, func(tool string) bool {
		return !slices.ContainsFunc(candidates, func(c candidate) bool { return slices.Contains(c.tools, tool) })
	})
}

// choose keeps one command for each set of tools, and leaves another way of running the tests to the final check.
func choose(all []candidate) (chosen []candidate) {
	if slices.ContainsFunc(all, func(c candidate) bool { return !c.elsewhere }) {
		all = slices.DeleteFunc(all, func(c candidate) bool { return c.elsewhere })
	}
	// The plainest form is the likeliest to work here:
	// the others are for nightly compilers, other targets and coverage.
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(a.oddity()-b.oddity(), len(b.tools)-len(a.tools), len(a.command)-len(b.command))
	})
	variants := map[string]int{}
	for _, c := range all {
		key := strings.Join(c.tools, " ")
		switch {
		case slices.ContainsFunc(chosen, func(other candidate) bool { return other.command == c.command }):
		case c.kinds == builds && slices.ContainsFunc(chosen, onlyBuilds):
		case !within(c.tools, chosen):
			chosen, variants[key] = append(chosen, c), 1
		case variants[key] > 0 && variants[key] < maxVariants && c.kinds&tests != 0 && c.oddity() == 0:
			c.slow = true
			chosen, variants[key] = append(chosen, c), variants[key]+1
		}
	}
	return chosen
}

func onlyBuilds(c candidate) bool { return c.kinds == builds }

// oddWords mark a command that needs more than the usual tools, or that looks at only a part.
var oddWords = text.Pattern(`(?i)nightly|\bbeta\b|miri|--target\b|wasm|cover|\bcov\b|sanitize|minimal|pypy|profile|` +
	`--no-default-features|--doc\b|--filter|--projects|--manifest-path|--lib\b|--bin\b`)

func (c candidate) oddity() int {
	n := len(oddWords().FindAllString(c.command, -1))
	if strings.HasPrefix(c.command, "cd ") {
		n++
	}
	if c.slow {
		n += 2
	}
	return n
}

// named keeps the candidates that matter most, and names them by their kinds.
func named(found []candidate) (list []Check) {
	slices.SortStableFunc(found, func(a, b candidate) int { return a.rank() - b.rank() })
	found = found[:min(len(found), maxFound)]
	counts := map[string]int{}
	for i, c := range found {
		check := Check{Name: c.kinds.String(), Type: Code, Command: c.command, When: EachStep, Source: c.source}
		if counts[check.Name]++; counts[check.Name] > 1 {
			check.Name = fmt.Sprintf("%s-%d", check.Name, counts[check.Name])
		}
		if c.kinds&tests != 0 {
			check.Type = Test
		} else if c.kinds == builds {
			check.Type = Build
		}
		if i > 0 && (c.slow || c.kinds == builds || check.Type == Test && counts["test"] > maxTestsOfStep) {
			check.When = Final
		}
		list = append(list, check)
	}
	return list
}

// rank orders candidates by how much is lost without them.
func (c candidate) rank() int {
	switch {
	case c.kinds == builds:
		return 3
	case c.slow:
		return 2
	case c.kinds&tests == 0:
		return 1
	}
	return 0
}
