package verdict

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gate/domain/script"
	"gate/domain/testreport"
	"gate/domain/text"
)

type files []File

func (all files) where(keep func(File) bool) files {
	return slices.DeleteFunc(slices.Clone(all), func(f File) bool { return !keep(f) })
}

func (all files) some(is func(File) bool) bool { return slices.ContainsFunc(all, is) }

func (all files) paths() (paths []string) {
	for _, f := range all {
		paths = append(paths, f.Path)
	}
	return paths
}

// changedTests returns the files in which anything changed that may judge the code.
func (j *judge) changedTests() files {
	if j.changed != nil {
		return j.changed
	}
	// The new code may not build without its build files. Where every test is named before and after, one that they
	// dropped shows anyway. A recipe's other commands are in no report.
	allNamed := j.base.Report.Complete() && j.head.Report.Complete()
	j.changed = files(j.Files).where(func(f File) bool {
		switch f.Role {
		case Code, Manifest:
			return f.TestsChanged || f.TestsNewCode
		case Build:
			return !allNamed || f.altersLineAboutTests() || f.Steers && !f.onlyExtendsLists()
		}
		return true
	})
	return j.changed
}

// newTests returns those that go with the old code.
// Data stays with the code, unless the old tests fail without its change.
func (j *judge) newTests() files {
	return j.changedTests().where(func(f File) bool { return f.Role != Data || f.Announced || j.dataJudges })
}

func (f File) hasOldTests() bool { return f.Role != Code || f.TestsChanged }

// toRevert returns the changes that the old tests are to run without.
func (all files) toRevert() files {
	anyAnnounced := all.some(func(f File) bool { return f.Announced && !f.Added })
	return all.where(func(f File) bool {
		// The command cannot run without a new file that it names, nor an announced test without its new helpers.
		needed := f.Added && (f.Named || anyAnnounced && f.Role == Test)
		return !f.Announced && !needed && f.hasOldTests()
	})
}

// existing returns the changes to tests that the base has.
func (all files) existing() files {
	return all.where(func(f File) bool { return !f.Added && f.hasOldTests() })
}

// mayWeaken reports whether the changes do more than add tests, or a first way to build and run them.
func (all files) mayWeaken() bool {
	addsTests := all.some(func(f File) bool { return f.Role == Test || f.Role == Script })
	return len(all.existing()) > 0 || !addsTests && all.some(func(f File) bool { return f.Role == Setting })
}

// excuse reports whether a test that fails among the old ones is not one of them, or was announced to change.
func (all files) excuse(test testreport.Test) bool {
	return all.some(func(f File) bool { return f.isSuiteOf(test) && (f.Announced || f.Named && f.Added) })
}

func (f File) isSuiteOf(test testreport.Test) bool {
	module := strings.ReplaceAll(strings.TrimSuffix(f.Path, path.Ext(f.Path)), "/", ".")
	return script.EndsWith(f.Path, test.Suite) || test.In(module)
}

// onlyAddsTo reports whether the runner answers for the change to a file: it is a new test's, or holds a reported one.
func (f File) onlyAddsTo(report testreport.Report) bool {
	if f.Added {
		return f.Role == Test || f.Role == Script
	}
	names := namesIn(f.New)
	return slices.ContainsFunc(report.Tests, func(t testreport.Test) bool {
		return f.isSuiteOf(t) || names.declares(t)
	})
}

// altersLineAboutTests reports whether a line that speaks of tests is no longer as it was.
func (f File) altersLineAboutTests() bool {
	for line := range strings.Lines(f.Old) {
		if strings.Contains(strings.ToLower(line), "test") && !strings.Contains(f.New, line) {
			return true
		}
	}
	return false
}

var (
	// listEntry matches a line that adds to a variable, or is one word of a list over many lines.
	listEntry = text.Pattern(`^\w+\s*\+=|^\s*[\w./-]+\.\w+\s*\\\s*$`)
	skipCall  = text.Pattern(`(?i)\b(skiptest\b|(skip(now|f|if)?|importorskip|xfail)\()|\bmark\.(skip|xfail)\b|` +
		`@[\w.]*expectedFailure|#\[ignore`)
	testDeclaration = text.Pattern(`(?m)^func (Test|Example|Fuzz)|` +
		`^\s*((async )?def test|#\[(\w+::)?test\b|@Test\b|(it|test)(\.\w+)?\()`)
)

// onlyExtendsLists reports whether a build file has just gained entries such as "SOURCES += tax.c".
// Any other new line may override a recipe, or have its failure ignored.
func (f File) onlyExtendsLists() bool {
	old := slices.Collect(strings.Lines(f.Old))
	for line := range strings.Lines(f.New) {
		if len(old) > 0 && line == old[0] {
			old = old[1:]
		} else if !listEntry().MatchString(line) || strings.Contains(line, "MAKEFLAGS") {
			return false
		}
	}
	return len(old) == 0
}

// gain returns by how many the matches of a pattern have grown.
func (all files) gain(pattern *regexp.Regexp) (n int) {
	for _, f := range all {
		n += len(pattern.FindAllStringIndex(f.New, -1)) - len(pattern.FindAllStringIndex(f.Old, -1))
	}
	return n
}
