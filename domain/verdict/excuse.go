package verdict

import (
	"fmt"
	"slices"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
)

// Of a project's check that failed before, only what is new counts.

// maxNewFindings bounds the findings that are reported.
const maxNewFindings = 50

// decideForProject applies the rules to a check that was there before the change, and need not have passed.
func (j *judge) decideForProject() {
	j.asWritten()
	failed := !j.Written.Passed() || !j.head.Passed() && j.head.ExitCode == 0
	if !failed {
		j.decidePassed()
		return
	}
	j.base = j.settled(Request{On: run.OnBase})
	j.noteBefore()
	j.Failures = failedTests(j.base.Report, j.head.Report, j.flaky)
	if j.need != nil {
		return
	}
	mayCompare := !j.base.Unbuilt && !j.base.Stopped && !j.Written.Stopped
	if excused, rest := j.excuse(mayCompare); excused && rest != nil {
		j.decideWithout(rest)
	} else if !excused && j.Written.ExitCode == 0 {
		j.decideAgain()
	}
}

func (j *judge) decidePassed() {
	if j.Depth == Once {
		j.base = j.result(Request{On: run.OnBase, MayReuse: true}, 0)
		j.noteBefore()
	}
	if j.RanNoTest && j.Depth >= Baseline {
		// A project that has no tests yet is no reason to doubt each of its changes.
		if j.runBase(); j.base.Report.Counts().Total() == 0 {
			return
		}
	}
	j.decideAgain()
}

// decideAgain applies the rules that hold for any check.
func (j *judge) decideAgain() {
	j.written, j.Failures = 0, nil
	j.decide()
}

// excuse settles whether all that fails now failed before.
// If so, and other tests are left to judge, it returns the old failures.
func (j *judge) excuse(mayCompare bool) (excused bool, old map[testreport.ID]bool) {
	now, before := j.Written, j.base
	if j.head.Report.Seen && !j.head.Passed() {
		now = j.head // which was asked for a report, as the base was
	}
	if !mayCompare || before.Passed() {
		j.NewFindings = j.newFindings(Result{}, now, true)
		return false, nil
	}
	if reason := before.CannotRun(); reason != "" && now.CannotRun() != "" && j.newFindings(before, now, true) == nil {
		j.CannotRun, j.Failures = reason, nil
		return true, nil
	}
	failures, history := now.Report.Failures(), history(before.Report)
	fresh := slices.DeleteFunc(slices.Clone(failures), func(t testreport.Test) bool {
		return history(t) == run.CheckFailed && !j.breaksAnew(t) || j.flaky[t.ID()]
	})
	j.Failures = failedTests(before.Report, testreport.Report{Tests: fresh}, j.flaky)
	byName := len(failures) > 0 && now.Report.Unnamed.Failed == 0
	if !byName {
		j.NewFindings = j.newFindings(before, now, false)
	}
	switch {
	case len(fresh)+len(j.NewFindings) > 0, now.Report.Unnamed.Failed > before.Report.Unnamed.Failed:
		return false, nil
	case byName:
		j.Excused = "These tests failed before, and still do: " + describeFailures(now.Report) + "."
	case !j.failsAlike(before, now):
		return false, nil
	default:
		j.Excused = j.describeOld(now)
	}
	if j.Depth < Baseline || now.Report.Counts().Passed == 0 || now.Report.Unnamed.Failed > 0 {
		return true, nil
	}
	old = map[testreport.ID]bool{}
	for _, test := range failures {
		old[test.ID()] = true
	}
	return true, old
}

// breaksAnew reports whether a suite that did not build before has new errors.
func (j *judge) breaksAnew(suite testreport.Test) bool {
	was := j.base.Report.Index()[suite.ID()]
	return suite.Status == testreport.Broken &&
		len(j.newFindings(printing(was.Output), printing(suite.Output), true)) > 0
}

// failsAlike guards against a check that names nothing new only because it no longer gets that far.
func (j *judge) failsAlike(before, now Result) bool {
	stoppedNaming := len(placed(before.Lines)) > 0 && len(placed(now.Lines)) == 0
	stoppedTesting := before.Report.Counts().Total() > 0 && now.Report.Counts().Total() == 0
	return before.ExitCode == now.ExitCode && now.CannotRun() == "" && !stoppedNaming && !stoppedTesting
}

func (j *judge) describeOld(now Result) string {
	switch n := len(placed(now.Lines)); {
	case now.Report.Unnamed.Failed > 0:
		return fmt.Sprintf("%d of its tests fail, and no fewer did before.", now.Report.Unnamed.Failed)
	case n == 1:
		return "Its one finding was there before."
	case n > 1:
		return fmt.Sprintf("Its %d findings were all there before.", n)
	}
	return "It failed before too, and names no test and no line, so a new fault may hide behind the old one."
}

// decideWithout applies the rules to the other tests, as if those that failed before were not there.
func (j *judge) decideWithout(old map[testreport.ID]bool) {
	isOld := func(t testreport.Test) bool { return old[t.ID()] }
	facts := j.Facts
	facts.Project, facts.Seen = false, map[run.Subject][]Result{}
	for subject, results := range j.Seen {
		for _, r := range results {
			r.Report.Tests = slices.DeleteFunc(slices.Clone(r.Report.Tests), isOld)
			if subject == run.AsWritten || r.Report.Counts().Failed == 0 && r.Report.Counts().Passed > 0 && !r.Stopped {
				r.ExitCode, r.Hidden = 0, nil
			}
			facts.Seen[subject] = append(facts.Seen[subject], r)
		}
	}
	rest, need := Decide(facts)
	j.need, j.Proof, j.Failures = need, rest.Proof, rest.Failures
}

var (
	// missing matches how shells, interpreters and package managers say that a program is not there.
	missing = text.Pattern(`(?i)(^|: )(\S+: )?(command )?not found$|command not found: |: no module named [\w.]+$|` +
		`no such command:? |is not installed for|could not determine executable|failed to spawn|` +
		`executable file not found|could not find gem|` +
		`^(make.*: )?[^ :]+: no such file or directory$|java_home is not set|could not open input file`)
	// broken matches how a checker says that it did not get as far as the code.
	broken = text.Pattern(
		`(?i)oops! something went wrong|can't load config|failed to load (config|plugin)|invalid configuration`)
)

// CannotRun returns the words with which the check said that it could not start, or "" if it did start.
func (r Result) CannotRun() string {
	if r.ExitCode == 0 || r.Report.Counts().Total() > 0 {
		return ""
	}
	for _, line := range r.Lines {
		if missing().MatchString(line) || broken().MatchString(line) {
			return line
		}
	}
	if r.ExitCode == 126 || r.ExitCode == 127 { // the shell's own
		return fmt.Sprintf("exit code %d", r.ExitCode)
	}
	return ""
}

// Failures lists the tests that fail in a result.
func (r Result) Failures() []run.FailedTest { return failedTests(testreport.Report{}, r.Report, nil) }
