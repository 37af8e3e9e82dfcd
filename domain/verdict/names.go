package verdict

import (
	"cmp"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
)

// A nameIndex finds tests in a file's text. Their names are its identifiers or its strings.
type nameIndex struct {
	lines []string
	at    map[string][]int // the lines that have each, from 0
}

var nameToken = text.Pattern("\"([^\"]*)\"|'([^']*)'|`([^`]*)`|([\\pL_][\\pL\\pN_]*)")

func namesIn(text string) nameIndex {
	index := nameIndex{lines: strings.Split(text, "\n"), at: map[string][]int{}}
	for i, line := range index.lines {
		for _, match := range nameToken().FindAllStringSubmatch(line, -1) {
			name := cmp.Or(match[1:]...)
			index.at[name] = append(index.at[name], i)
		}
	}
	return index
}

// written divides a test's name into that which its file has, and that of its case.
func written(test testreport.Test) (name, which string) {
	name = test.OwnName()
	if test.Parent != "" && strings.HasPrefix(name, test.Parent) {
		return test.Parent, name[len(test.Parent):]
	}
	return name, ""
}

func (index nameIndex) declares(test testreport.Test) bool {
	name, _ := written(test)
	return name != "" && len(index.at[name]) > 0
}

// bodies returns, for each place that has a test's name, the rest of that line and the next three.
func (index nameIndex) bodies(test testreport.Test) (bodies []string) {
	const linesAfter, maxPlaces = 3, 8
	name, which := written(test)
	places := index.at[name]
	for _, i := range places[:min(len(places), maxPlaces)] {
		_, rest, _ := strings.Cut(index.lines[i], name)
		after := index.lines[i+1 : min(len(index.lines), i+1+linesAfter)]
		// The next test may begin within those lines, and have been renamed too.
		if end := slices.IndexFunc(after, testDeclaration().MatchString); end >= 0 {
			after = after[:end]
		}
		bodies = append(bodies, which+strings.Join(strings.Fields(rest+" "+strings.Join(after, " ")), " "))
	}
	return bodies
}

// place gives a doubt its tests, and the place of the first that can be found.
func (j *judge) place(doubt *run.Doubt, tests []testreport.Test) {
	doubt.Output = outputOf(tests)
	tests = withoutCases(tests, tests)
	tests = tests[:min(len(tests), maxNamed)]
	doubt.Tests = names(tests)
	for _, old := range []bool{false, true} {
		for _, f := range j.changedTests() {
			version := f.New
			if old {
				version = f.Old
			}
			index := namesIn(version)
			if i := slices.IndexFunc(tests, index.declares); i >= 0 {
				name, _ := written(tests[i])
				doubt.Path, doubt.Line, doubt.Old = f.Path, index.at[name][0]+1, old
				return
			}
		}
	}
	// No test changed, so the cause is in the code or in a setting.
	if causes := slices.Concat(j.changedTests(), j.Files); len(causes) > 0 && doubt.Kind != run.HiddenFailure {
		doubt.Path, doubt.Line = causes[0].Path, firstDifference(causes[0].Old, causes[0].New)
	}
}

// outputOf returns what the first few of the tests that failed have printed.
func outputOf(tests []testreport.Test) string {
	const maxOutputs = 3
	var outputs []string
	for _, test := range tests {
		if test.Failing() && test.Output != "" && len(outputs) < maxOutputs {
			outputs = append(outputs, strings.TrimRight(test.Output, "\n"))
		}
	}
	return strings.Join(outputs, "\n\n")
}

// firstDifference returns the first line at which two texts differ, from 1.
func firstDifference(a, b string) int {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	return strings.Count(a[:common], "\n") + 1
}
