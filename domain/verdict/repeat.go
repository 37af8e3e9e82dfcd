package verdict

import (
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
)

// One failure may be chance, so none counts until it has been seen twice.

// result returns the nth run of a request. If there is none yet, it asks for it.
func (j *judge) result(request Request, n int) Result {
	results := j.Seen[request.On]
	if len(results) > 1 && results[0].Cached {
		results = results[1:]
	}
	if n < len(results) {
		return results[n]
	}
	if j.need == nil {
		request.Again = n > 0
		j.need = &request
	}
	return Result{}
}

// settled returns a result in which only what has failed twice fails.
func (j *judge) settled(request Request) Result {
	first := j.result(request, 0)
	if first.Passed() {
		return first
	}
	// A failure behind a pipe has been seen as written already.
	if request.On == run.OnCommit && len(first.Hidden) > 0 && len(j.Written.Hidden) > 0 {
		return first
	}
	// And one in a test that the base fails too, there.
	if failures := first.Report.Failures(); request.Tests != nil && len(failures) > 0 {
		was := j.base.Report.Index()
		if !slices.ContainsFunc(failures, func(t testreport.Test) bool { return !was[t.ID()].Failing() || j.flaky[t.ID()] }) {
			return first
		}
	}
	second := j.result(request, 1)
	settled, earlier := second, first.Report.Index()
	settled.Report.Tests = slices.Clone(second.Report.Tests)
	for i, test := range settled.Report.Tests {
		other := earlier[test.ID()]
		if test.Status == testreport.Passed && other.Failing() || test.Failing() && other.Status == testreport.Passed {
			j.noteFlaky(test)
		}
		if j.flaky[test.ID()] && test.Failing() {
			settled.Report.Tests[i].Status, settled.Report.Tests[i].Output = testreport.Passed, ""
		}
	}
	if second.Report.Counts().Failed > 0 && settled.Report.Counts().Failed == 0 {
		settled.ExitCode, settled.Hidden = 0, nil // they are why it failed
	}
	if second.Passed() {
		j.noteFlaky(first.Report.Failures()...)
	}
	return settled
}

// maxRepeats is how often a check is run again as written, if it has failed there and passed in a scratch tree.
const maxRepeats = 2

// confirmFailure finds the tests that fail, or else that the check passes after all.
func (j *judge) confirmFailure() {
	failure := j.Written
	j.head = j.result(Request{On: run.OnCommit}, 0)
	if failures := j.head.Report.Failures(); len(failingIn(failure.Output, failures)) < len(failures) {
		j.head = j.settled(Request{On: run.OnCommit})
	}
	for n := 0; n < maxRepeats && j.head.Passed() && j.Written.ExitCode != 0; n++ {
		j.runAsWritten()
	}
	if j.Written.ExitCode == 0 {
		j.noteFlaky(failingIn(failure.Output, j.head.Report.Tests)...)
	}
}

// noteFlaky takes the tests that have both passed and failed. With none, it is the check itself that has.
func (j *judge) noteFlaky(tests ...testreport.Test) {
	if len(tests) == 0 && len(j.Flaky) == 0 {
		j.Flaky = []string{"the check " + j.quoted()}
	}
	for _, test := range tests {
		j.flaky[test.ID()], j.Flaky = true, run.Remark(j.Flaky, text.Line(test.String()))
	}
}

var failureWord = text.Pattern(`FAIL|ERROR|\(fail\)|not ok|[✖✗×●]`)

// failingIn returns the tests that a command's output names on a line about a failure.
// The run as written has no hooks, so that is all it tells of them.
func failingIn(output string, tests []testreport.Test) []testreport.Test {
	var lines strings.Builder
	for line := range strings.Lines(output) {
		if failureWord().MatchString(line) {
			lines.WriteString(line)
		}
	}
	return slices.DeleteFunc(slices.Clone(tests), func(t testreport.Test) bool {
		name := t.OwnName()
		if name == "" {
			name = t.Suite
		}
		return name == "" || len(text.WordIndexes(lines.String(), name)) == 0
	})
}
