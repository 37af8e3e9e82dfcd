package testreport

import (
	"encoding/json"
	"slices"
	"strings"

	"gate/domain/text"
)

// goTest reads the events of `go test -json` (see `go doc cmd/test2json`).
// Of plain output it takes the tests that -v names, or else each package as one test.
type goTest struct {
	seen   bool
	tests  []Test // a package's own has no name
	named  []Test // by -v, of the package whose line is yet to come
	at     map[ID]int
	builds map[string]*Test // the compiler's output, by import path
}

type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

var (
	goPackageLine = text.Pattern(`^(ok  |FAIL)\t(\S+)(?:\t(?:[\d.]+s|\(cached\))| \[(build|setup) failed\])`)
	goTestLine    = text.Pattern(`^\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`)
	goStatuses    = map[string]Status{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}
)

func goCase(suite, name string, status Status) Test {
	test := Test{Suite: suite, Name: name, Status: status}
	if parent, _, found := strings.Cut(name, "/"); found {
		test.Parent = parent
	}
	return test
}

func (g *goTest) add(line string) bool {
	if strings.HasPrefix(line, `{"`) {
		var event goEvent
		if json.Unmarshal([]byte(line), &event) != nil || event.Action == "" || event.Package+event.ImportPath == "" {
			return false
		}
		g.seen = true
		g.event(event)
		return true
	}
	if match := goTestLine().FindStringSubmatch(line); match != nil {
		g.named = append(g.named, goCase("", match[2], goStatuses[match[1]]))
		return true
	}
	match := goPackageLine().FindStringSubmatch(line)
	if match == nil {
		return false
	}
	named := g.named
	g.seen, g.named = true, nil
	for _, test := range named {
		test.Suite = match[2]
		g.tests = append(g.tests, test)
	}
	switch whole := (Test{Suite: match[2], Name: "all tests", Status: Failed}); {
	case match[3] != "":
		g.tests = append(g.tests, Test{Suite: match[2], Status: Broken})
	case len(named) > 0 && slices.ContainsFunc(named, Test.Failing) == (match[1] == "FAIL"):
	case match[1] == "FAIL":
		g.tests = append(g.tests, whole)
	case !strings.HasSuffix(line, "[no tests to run]"):
		whole.Status = Passed
		g.tests = append(g.tests, whole)
	}
	return true
}

func (g *goTest) event(e goEvent) {
	if g.at == nil {
		g.at, g.builds = map[ID]int{}, map[string]*Test{}
	}
	if e.Package == "" {
		if g.builds[e.ImportPath] == nil {
			g.builds[e.ImportPath] = &Test{}
		}
		g.builds[e.ImportPath].note(e.Output)
		return
	}
	id := ID{e.Package, e.Test}
	i, known := g.at[id]
	if !known || e.Action == "run" {
		// Until it ends, it has failed.
		test := goCase(e.Package, e.Test, Failed)
		i, g.at[id], g.tests = len(g.tests), len(g.tests), append(g.tests, test)
	}
	switch test := &g.tests[i]; e.Action {
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			test.note(e.Output)
		}
	case "pass":
		test.Status, test.Output = Passed, ""
	case "skip":
		test.Status, test.Output = Skipped, ""
	case "fail":
		if build := g.builds[e.FailedBuild]; build != nil {
			test.Output = build.Output
		}
	}
}

func (g *goTest) result() Report {
	explained := map[string]bool{}
	var empty []string
	for _, test := range g.tests {
		if test.Name == "" && test.Status == Skipped {
			empty = append(empty, test.Suite)
		}
		explained[test.Suite] = explained[test.Suite] || test.Name != "" && test.Failing()
	}
	tests := slices.DeleteFunc(slices.Clone(g.tests), func(t Test) bool {
		// A benchmark is started like a test, and has no event for its end.
		benchmark := strings.HasPrefix(t.Name, "Benchmark") && !strings.Contains(t.Output, "--- FAIL")
		// A pattern that matches no package is reported as if it were one.
		return benchmark || strings.HasPrefix(t.Suite, ".") || t.Name == "" && (!t.Failing() || explained[t.Suite])
	})
	for i := range tests {
		if tests[i].Name == "" {
			tests[i].Status = Broken
		}
	}
	return Report{Seen: g.seen, Tests: tests, Empty: empty}
}
