package review

import (
	"path"
	"slices"

	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/testreport"
	"gate/domain/verdict"
)

// An ending is how a run dealt with one file of tests.
type ending int

const (
	absent ending = iota // the check did not run it, or did not say
	passed
	failed
	broken
	stopped
)

var remarks = map[ending]string{
	absent:  "No check was seen to run its test.",
	broken:  "Its test does not load.",
	stopped: "Its test was stopped at a limit of time or memory.",
}

// A reading is what a run shows of one file of tests.
type reading struct {
	ending
	failures []run.FailedTest
	tests    int // of the file, if that was asked
}

// read says what became of the tests that a run has beyond its baseline.
func read(baseline, result verdict.Result, tests []testreport.Test) reading {
	with := func(status testreport.Status) (some []run.FailedTest) {
		for _, test := range tests {
			if test.Status == status {
				some = append(some, run.FailedTest{Name: test.String(), Output: test.Output})
			}
		}
		return some
	}
	whole := []run.FailedTest{{Output: result.Output}}
	was, is := baseline.Report.Counts(), result.Report.Counts()
	onlyCounted := len(result.Report.Tests) == 0 && is.Total() > was.Total()
	switch {
	case result.Stopped:
		return reading{ending: stopped}
	case len(with(testreport.Failed)) > 0:
		return reading{ending: failed, failures: with(testreport.Failed)}
	case len(with(testreport.Broken)) > 0:
		return reading{ending: broken, failures: with(testreport.Broken)}
	case onlyCounted && is.Failed > was.Failed:
		return reading{ending: failed, failures: whole}
	case len(with(testreport.Passed)) > 0, onlyCounted && is.Passed > was.Passed:
		return reading{ending: passed}
	case result.Passed() || !baseline.Passed():
		return reading{ending: absent}
	case was.Total() == 0 && !result.Unbuilt: // its exit code is all that this check ever says
		return reading{ending: failed, failures: whole}
	}
	return reading{ending: broken, failures: whole}
}

// of leaves out the failures that a file has brought on itself, and that say nothing of the code.
// With no others, it does not load.
func (r reading) of(file run.TestFile, result verdict.Result) reading {
	if r.ending != failed {
		return r
	}
	sound := slices.DeleteFunc(slices.Clone(r.failures), func(test run.FailedTest) bool {
		return testreport.Unresolved(test.Output, file.Path, file.Content)
	})
	// A grammar may lag behind its language, so it counts only if no test was seen to run.
	if len(sound) == 0 || result.Report.Counts().Total() == 0 && !parses(file) {
		return reading{ending: broken, failures: r.failures}
	}
	return reading{ending: failed, failures: sound}
}

func parses(file run.TestFile) bool {
	if extension := path.Ext(file.Path); extension == ".sh" || extension == ".bash" {
		return script.Parse(file.Content).Parsed()
	}
	return !breaksGrammar(file.Path, file.Content)
}
