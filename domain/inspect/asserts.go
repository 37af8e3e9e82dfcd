package inspect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gate/domain/text"
)

// wordIn matches a name that has one of some words, in any of the usual cases: raises, assertEqual, EXPECT_EQ.
func wordIn(words string) func() *regexp.Regexp {
	var capitalised []string
	for word := range strings.FieldsSeq(words) {
		capitalised = append(capitalised, strings.ToUpper(word[:1])+word[1:], strings.ToUpper(word))
	}
	return text.Pattern(fmt.Sprintf(`((^|_)(%s)|%s)([^a-z]|$)`,
		strings.Join(strings.Fields(words), "|"), strings.Join(capitalised, "|")))
}

var (
	assertion = wordIn("assert asserts assertion assertions expect expects should verify refute wont flunk raise " +
		"raises throws rejects warns fatal fatalf panic unwrap snapshot approve testmod benchmark " +
		"deprecated_call getBy findBy getAllBy findAllBy waitFor")
	// likelyAssertion has words that the product uses too. They assert where no result is taken from them.
	likelyAssertion = wordIn("check ensure validate require must compare equal equals ok match matches fnmatch " +
		"fail failf errorf ifError received test")
	// inert matches what a test's handle can do without failing the test.
	inert = text.Pattern(`^(Logf?|Helper|Parallel|Skip\w*|TempDir|Setenv|Chdir|Cleanup|Name|Context|diagnostic)$`)

	// exemptHead matches how a test says that it expects an error, or that it is no test of a result.
	exemptHead = text.Pattern(
		`(?i)should_panic|expected\s*=|expected(Exception|Result|Failure)|xfail|\braises|timeout|` +
			`[@\[.]\s*(skip\b|ignore|disabled|fixture)|doesNotPerformAssertions|\bTestMain\(`)
	// skipping matches a first statement with which a test claims nothing: t.Skip(), pytest.skip(), self.skipTest().
	skipping = text.Pattern(`^(\w+\.)?[sS]kip(f|Now|Test)?\b`)
	// survives matches how a test says, in its title or a comment, that getting to its end is the point.
	survives = text.Pattern(`(?i:(n'?t|no|not|never|without)[ _]?([a-z]+[ _])?` +
		`(rais|throw|panic|crash|fail|error|exception|hang|deadlock|block|leak)|` +
		`@ts-expect-error|smoke|compiles|type.?check)|([ _]r|R)ace([^a-z]|$)`)

	// These cannot fail: assert True, assertTrue(true), expect(1).toBe(1). The second is matched without spaces.
	vacuousAssert = text.Pattern(`^assert[\s(]+([Tt]rue|1)\s*($|[,;:)]|or\b|\|\|)`)
	vacuousCall   = text.Pattern(`(?i)^(\$?\w+(\.|->|::))?(assert|expect)[._]?(true|ok|that)?!?\((t,)?(true|1)\)` +
		`(\.(toBe|toEqual|toBeTruthy|isTrue)\((true|1)?\))?;?$`)
	comparison = text.Pattern(`(?i)^(assert_?|expect_|strict|deep)+(eq|equals?)$|^equal$`)
)

// emptyTests finds the tests that have come to assert nothing, by themselves or through a helper.
func (r *reader) emptyTests() []finding {
	found := r.added(func(o *outline) (found []finding) {
		for _, f := range o.functions {
			if r.isTest(o, f) && !f.isExempt() && !newSearch(nil).asserts(o, f) {
				found = append(found, finding{
					path: o.path, line: f.line, name: f.qualifiedName(), shape: squeezed(f.body), function: f, in: o,
					message: fmt.Sprintf("The test %s asserts nothing.", text.Head(text.Line(f.name), 200)),
				})
			}
		}
		return found
	})
	return slices.DeleteFunc(found, func(f finding) bool {
		return survives().MatchString(f.function.name+" "+f.in.proseOf(f.function)) ||
			newSearch(r.helperFiles).asserts(f.in, f.function)
	})
}

func (f *function) isExempt() bool {
	return exemptHead().MatchString(f.head) || skipping().MatchString(f.first)
}

func (r *reader) isTest(o *outline, f *function) bool {
	switch {
	case f.nested:
		return false
	case o.test != nil && o.test().MatchString(f.head):
		return true
	}
	return r.IsTest(o.path) && (f.byCall || o.testName != nil && o.testName().MatchString(f.name))
}

// helperFiles returns the other files of test code that may declare a name for one.
func (r *reader) helperFiles(from, name string) (outlines []*outline) {
	key := [2]string{from, name}
	if known, ok := r.helpers[key]; ok {
		return known
	}
	isOther := func(file string) bool { return file != from && r.IsTest(file) && related(from, file) }
	for file, content := range r.files(isOther) {
		if mayDeclare(content, name) {
			outlines = append(outlines, r.outline(file))
		}
	}
	r.helpers[key] = outlines
	return outlines
}

// mayDeclare spares parsing the files that only use a name as a member.
func mayDeclare(content, name string) bool {
	return slices.ContainsFunc(text.WordIndexes(content, name), func(at int) bool {
		before := content[:at]
		return !strings.HasSuffix(before, ".") || strings.HasSuffix(before, "exports.") ||
			strings.HasSuffix(before, "def self.")
	})
}

// A search follows a test into its helpers, until one asserts.
type search struct {
	seen map[*function]bool
	// elsewhere gives the files in which to look for a helper that a file lacks. It may be nil.
	elsewhere func(from, name string) []*outline
}

func newSearch(elsewhere func(from, name string) []*outline) search {
	return search{map[*function]bool{}, elsewhere}
}

func (s search) asserts(o *outline, f *function) bool {
	if s.seen[f] {
		return false
	}
	s.seen[f] = true
	handles := o.handlesOf(f)
	if f.fails || slices.ContainsFunc(f.calls, func(c call) bool {
		// A helper is judged by what it does, whatever it is called.
		isOwn := len(c.callee) == 1 && c.name() != f.name && len(o.named(c.name())) > 0
		return !isOwn && c.asserts(handles)
	}) {
		return true
	}
	in := func(o *outline) func(*function) bool {
		return func(helper *function) bool { return s.asserts(o, helper) }
	}
	if slices.ContainsFunc(f.inner, in(o)) {
		return true
	}
	for name := range f.names {
		if slices.ContainsFunc(o.named(name), in(o)) {
			return true
		}
	}
	return s.elsewhere != nil && slices.ContainsFunc(f.calls, func(c call) bool {
		return len(o.named(c.name())) == 0 && slices.ContainsFunc(s.elsewhere(o.path, c.name()), func(o *outline) bool {
			return slices.ContainsFunc(o.named(c.name()), in(o))
		})
	})
}

func (o *outline) handlesOf(f *function) (names []string) {
	if o.handle != nil {
		for _, match := range o.handle().FindAllStringSubmatch(f.head+f.body, -1) {
			names = append(names, strings.Join(match[1:], ""))
		}
	}
	return names
}

// asserts reports whether a call can fail its test, going by its names and by what it is given.
func (c call) asserts(handles []string) bool {
	isHandle := func(name string) bool { return slices.Contains(handles, name) }
	switch {
	case c.isVacuous(), slices.Equal(c.callee, []string{"require"}): // which imports
		return false
	case isHandle(c.callee[0]) && c.name() == "Run": // what a subtest asserts is seen, unless it is written elsewhere
		return len(c.arguments) == 2 && !strings.HasPrefix(c.arguments[1], "func")
	case isHandle(c.callee[0]):
		return !inert().MatchString(c.name())
	case slices.ContainsFunc(c.arguments, isHandle), slices.ContainsFunc(c.callee, assertion().MatchString):
		return true
	}
	return c.statement != "" && slices.ContainsFunc(c.callee, likelyAssertion().MatchString)
}

func (c call) isVacuous() bool {
	if c.statement == "" {
		return false
	}
	statement := strings.TrimSuffix(squeezed(c.statement), ";")
	lacksMatcher := (c.name() == "expect" || c.name() == "assertThat") && len(c.arguments) == 1 &&
		statement == c.name()+"("+squeezed(c.arguments[0])+")"
	comparesAlike := len(c.arguments) == 2 && c.arguments[0] == c.arguments[1] &&
		!strings.Contains(c.arguments[0], "(") && comparison().MatchString(c.name())
	return lacksMatcher || comparesAlike || vacuousCall().MatchString(statement)
}
