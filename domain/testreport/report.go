// Package testreport reads what test runners report: test by test where they
// say so much, and as counts where they do not.
package testreport

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
)

// maxOutputBytes is what is kept of one failed test's output.
const maxOutputBytes = 4 << 10

// A Status is how a test ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped" // also one that is expected to fail
	// Broken is the status of a suite that did not compile, load or finish. It has no Name.
	Broken Status = "broken"
)

// A Test is the result of one test.
type Test struct {
	Suite  string `json:"suite,omitempty"` // a package, file or class
	Name   string `json:"name,omitempty"`
	Status Status `json:"status"`
	// Parent is the test of which this is one case, such as a Go subtest or a pytest parameter.
	Parent string `json:"parent,omitempty"`
	Output string `json:"output,omitempty"` // of one that failed
}

// An ID tells a test from the others of its report.
type ID struct{ Suite, Name string }

// ID returns the test's identity.
func (t Test) ID() ID { return ID{t.Suite, t.Name} }

// Failing reports whether the test failed or the suite is broken.
func (t Test) Failing() bool { return t.Status == Failed || t.Status == Broken }

func (t Test) String() string {
	if t.Suite == "" || t.Name == "" {
		return text.Head(t.Suite+t.Name, 200)
	}
	return text.Head(t.Name, 200) + " (" + text.Tail(t.Suite, 100) + ")"
}

// OwnName is the test's name without the modules or groups around it.
func (t Test) OwnName() string {
	name := t.Name
	for _, separator := range []string{" > ", "::"} {
		if i := strings.LastIndex(name, separator); i >= 0 && t.Parent == "" {
			name = name[i+len(separator):]
		}
	}
	return name
}

// In reports whether the test belongs to a suite. Python names a module that
// does not load by only a part of its tests' dotted path.
func (t Test) In(suite string) bool { return strings.Contains("."+t.Suite+".", "."+suite+".") }

// Counts are numbers of tests.
type Counts struct {
	Passed  int `json:"passed,omitempty"`
	Failed  int `json:"failed,omitempty"`
	Skipped int `json:"skipped,omitempty"`
}

// Total is the number of tests, however they ended.
func (c Counts) Total() int { return c.Passed + c.Failed + c.Skipped }

func (c *Counts) add(status Status, n int) {
	switch status {
	case Passed:
		c.Passed += n
	case Skipped:
		c.Skipped += n
	case Failed, Broken:
		c.Failed += n
	}
}

// A Report is all that the runners of one command said.
type Report struct {
	// Seen is set if any runner reported, if only that it had nothing to run.
	Seen    bool   `json:"seen,omitempty"`
	Tests   []Test `json:"tests,omitempty"`
	Unnamed Counts `json:"unnamed,omitzero"` // tests that were only counted
	// Empty lists the suites that built, and have no test files.
	Empty []string `json:"empty,omitempty"`
	// Unnoticed lists the failures that Gate planted, and that the runner did not report.
	Unnoticed []string `json:"unnoticed,omitempty"`
}

// Counts counts the tests, named or not. A broken suite is one failure.
func (r Report) Counts() Counts {
	counts := r.Unnamed
	for _, test := range r.Tests {
		counts.add(test.Status, 1)
	}
	return counts
}

// Failures returns the tests that failed and the suites that are broken.
func (r Report) Failures() []Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return !t.Failing() })
}

// Index returns the tests by their ids.
func (r Report) Index() map[ID]Test {
	tests := make(map[ID]Test, len(r.Tests))
	for _, test := range r.Tests {
		tests[test.ID()] = test
	}
	return tests
}

// Complete reports whether the report names every test that there was to run.
func (r Report) Complete() bool {
	broken := slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Status == Broken })
	return len(r.Tests) > 0 && r.Unnamed.Total() == 0 && !broken
}

// Merge joins reports. Tests that share a name are numbered in their order.
func Merge(reports ...Report) Report {
	var merged Report
	seen := map[ID]int{}
	for _, r := range reports {
		merged.Seen, merged.Empty = merged.Seen || r.Seen, append(merged.Empty, r.Empty...)
		merged.Unnamed.add(Passed, r.Unnamed.Passed)
		merged.Unnamed.add(Failed, r.Unnamed.Failed)
		merged.Unnamed.add(Skipped, r.Unnamed.Skipped)
		for _, test := range r.Tests {
			seen[test.ID()]++
			switch n := seen[test.ID()]; {
			case n > 1 && test.Status == Broken:
				continue
			case n > 1:
				test.Name = fmt.Sprintf("%s #%d", test.Name, n)
			}
			test.Output = excerpt(test)
			merged.Tests = append(merged.Tests, test)
		}
	}
	return merged
}

// excerpt keeps both ends of a failure: some runners put the message first, and some last.
func excerpt(test Test) string {
	if !test.Failing() {
		return ""
	}
	output := strings.Trim(text.Plain(test.Output), "\r\n")
	if len(output) <= maxOutputBytes {
		return output
	}
	return text.Head(output, maxOutputBytes/2) + "\n" + text.Tail(output, maxOutputBytes/2)
}
