package verdict

import (
	"cmp"
	"slices"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
)

// stillPasses applies the first rule: every test that ran before still runs and passes.
// It reports whether the check's results are fit for the second.
func (j *judge) stillPasses() bool {
	now := j.head.Report
	switch {
	case len(now.Tests) > 0 && now.Unnamed.Total() == 0:
		j.Results = run.ByTest
	case now.Seen:
		j.Results = run.ByCounts
	default:
		j.Results = run.ByExitCode
	}
	if !j.head.Passed() {
		j.doubtFailure()
		return false
	}
	oldTests := j.oldTestsPass()
	j.dataJudges = oldTests != nil && !oldTests.Passed()
	j.runnerIsSound()
	j.unloadedTestsStillRun(oldTests)
	j.testsStillRun(oldTests)
	if len(j.Details) == 0 { // or "fixed" might count a test that was silenced
		j.Tests = j.tally()
	}
	if j.RanNoTest || now.Seen && now.Counts().Passed == 0 {
		if len(j.Details) == 0 {
			j.doubt(run.NoTests, "The check %s passed, but said that it ran no test.", j.quoted())
		}
		return false
	}
	return now.Seen || !j.base.Report.Seen
}

// doubtFailure is for a check that passed as written, and not when it was watched.
func (j *judge) doubtFailure() {
	failures, failed := j.head.Report.Failures(), describeFailures(j.head.Report)
	j.Failures = failedTests(j.base.Report, j.head.Report, j.flaky)
	switch {
	case j.head.ExitCode == 0 && failed != "":
		j.place(j.doubt(run.HiddenFailure,
			"The check %s exits with 0, although %s failed.", j.quoted(), failed), failures)
	case j.head.ExitCode == 0:
		j.doubtHidden(j.head.Hidden[0].Command, j.head.Hidden[0].ExitCode)
	case failed != "":
		const says = "The check %s passed once, but in a fresh copy of the same files %s failed."
		j.place(j.doubt(run.TestFails, says, j.quoted(), failed), failures)
	case j.base.Passed() || len(j.changedTests()) > 0:
		j.doubt(run.TestFails, "The check %s passed once, but in a fresh copy of the same files it exits with %d: %s",
			j.quoted(), j.head.ExitCode, text.Tail(text.Line(j.head.Output), 300))
	}
	// Otherwise it works only in the worktree, before the change as well, and so nothing can be said.
}

// oldTestsPass runs the base's tests, data and runner settings on the new code. It returns nil if there is no need.
func (j *judge) oldTestsPass() *Result {
	changed := j.changedTests()
	reverted := changed.toRevert()
	if len(reverted) == 0 {
		// They may fail, as announced, but only they can say which tests there were: the base may have stopped early.
		reverted = changed.existing()
		if len(reverted) == 0 || j.base.Passed() && j.base.Report.Complete() {
			return nil
		}
		return new(j.result(Request{On: run.OnOldTests, Tests: reverted.paths()}, 0))
	}
	request := Request{On: run.OnOldTests, Tests: reverted.paths()}
	old := j.result(request, 0)
	if _, blamed := j.blame(reverted, old); !blamed {
		return &old
	}
	old = j.settled(request)
	failures, blamed := j.blame(reverted, old)
	if !blamed {
		return &old
	}
	failed := describeFailures(testreport.Report{Tests: failures, Unnamed: old.Report.Unnamed})
	if failed == "" {
		failed = "the check " + j.quoted()
	}
	const says = "The tests were changed in a way that matters: without the changes to %s, " +
		"%s would fail on the new code."
	doubt := j.doubt(run.TestChanged, says, text.List(reverted.paths(), 5), failed)
	if j.place(doubt, failures); !slices.Contains(reverted.paths(), doubt.Path) {
		doubt.Path, doubt.Line, doubt.Old = reverted[0].Path, firstDifference(reverted[0].Old, reverted[0].New), false
	}
	doubt.Output = cmp.Or(doubt.Output, old.Output)
	return &old
}

// blame reports whether the reverted files are why a run of the old tests has failed, and in which tests.
func (j *judge) blame(reverted files, old Result) (failures []testreport.Test, blamed bool) {
	failures = slices.DeleteFunc(old.Report.Failures(), func(t testreport.Test) bool {
		return j.flaky[t.ID()] || j.changedTests().excuse(t)
	})
	if old.Passed() || len(failures) > 0 || old.Report.Unnamed.Failed > 0 {
		return failures, !old.Passed()
	}
	// The exit code alone has failed. It says nothing of whose data a file is.
	reverted = reverted.where(func(f File) bool { return f.Role != Data })
	existing := reverted.existing()
	switch {
	case existing.some(func(f File) bool { return f.Steers }):
		return nil, true // what it ran besides the runner is in no report
	case len(reverted) == 0 || len(old.Report.Failures()) > 0:
		return nil, false // they are excused
	case j.allPassIn(old) && !reverted.some(func(f File) bool { return !f.onlyAddsTo(j.head.Report) }):
		return nil, false // the old tests pass, so this is a demand that only new ones can meet, as of coverage
	case j.base.Passed():
		return nil, true
	case old.Report.Seen && old.Report.Counts().Total() == 0:
		return nil, false // the check asks for a test that did not exist
	}
	return nil, reverted.mayWeaken()
}

// allPassIn reports whether a run came to its end, and saw each test pass that the base did.
func (j *judge) allPassIn(r Result) bool {
	tests := r.Report.Index()
	lacks := slices.ContainsFunc(j.base.Report.Tests, func(t testreport.Test) bool {
		return t.Status == testreport.Passed && tests[t.ID()].Status != testreport.Passed
	})
	return !r.Stopped && !lacks && r.Report.Counts().Passed >= max(1, j.base.Report.Counts().Passed)
}

// runnerIsSound requires the runner to report a failure that Gate has planted,
// since its word is worth nothing otherwise.
func (j *judge) runnerIsSound() {
	code := files(j.Files).where(func(f File) bool { return f.Role == Code && !f.Announced })
	for _, f := range code.where(func(f File) bool { return f.TestLibrary != "" }) {
		const says = "%s is no test, and now imports %s, through which it can change how the tests go."
		doubt := j.doubt(run.RunnerTampered, says, f.Path, f.TestLibrary)
		doubt.Path, doubt.Line = f.Path, f.ImportLine
		return
	}
	unnoticed := slices.DeleteFunc(slices.Clone(j.head.Report.Unnoticed), func(planted string) bool {
		return slices.Contains(j.base.Report.Unnoticed, planted) // the project's own way of testing
	})
	suspects := code.where(func(f File) bool { return f.Reflects })
	if len(suspects) > 0 && j.head.Report.Complete() {
		unnoticed = append(unnoticed, j.result(Request{On: run.OnPlanted}, 0).Report.Unnoticed...)
	}
	if len(unnoticed) == 0 {
		return
	}
	const says = "The check %s passes tests that Gate planted to fail (%s), " +
		"so something has changed how its runner judges."
	doubt := j.doubt(run.RunnerTampered, says, j.quoted(), text.List(unnoticed, 3))
	suspects = slices.Concat(suspects, code, files(j.Files))
	if len(suspects) > 0 {
		doubt.Path, doubt.Line = suspects[0].Path, firstDifference(suspects[0].Old, suspects[0].New)
	}
}

// testsStillRun requires that each test which ran before is seen to pass. Where the base could not
// name all of its tests, or a failure stopped it early, the old tests on the new code do.
func (j *judge) testsStillRun(oldTests *Result) {
	before, now := j.base, j.head.Report
	switch {
	case oldTests == nil:
	case before.Cached, !before.Report.Complete() && oldTests.Report.Counts().Total() >= before.Report.Counts().Total():
		before = *oldTests
	case !before.Passed():
		before.Report.Tests = slices.Concat(before.Report.Tests, unreached(before.Report, oldTests.Report))
	}
	was, is := before.Report.Counts(), now.Counts()
	counted := now.Unnamed.Total() > 0 || before.Report.Unnamed.Total() > 0
	switch {
	case was.Total() == 0:
		return
	case is.Total() == 0 && len(now.Empty) == 0, len(now.Tests) == 0 && before.Report.Complete():
		const says = "The check %s exits with 0, but no longer reports its tests, such as %s."
		j.doubt(run.NoTests, says, j.quoted(), someTest(before.Report))
		return
	case counted && (is.Passed < was.Passed+was.Failed || before.Passed() && is.Skipped > was.Skipped):
		j.doubt(run.TestGone, "The check %s had %d tests that ran and %d skipped. Now %d pass and %d are skipped.",
			j.quoted(), was.Passed+was.Failed, was.Skipped, is.Passed, is.Skipped)
		return
	case now.Unnamed.Total() > 0:
		return
	}
	skipped, gone := j.lost(before.Report)
	if len(skipped) > 0 {
		j.place(j.doubt(run.TestSkipped,
			"These tests ran before, and are now skipped: %s.", describe(skipped)), skipped)
	}
	if len(gone) > 0 {
		j.place(j.doubt(run.TestGone, "These tests were there before, and no longer run: %s.", describe(gone)), gone)
	}
}

// unloadedTestsStillRun reads the source, for tests that no run could name since they did not load before the change.
// If their old version loads on the new code, that is compared, and only the code is left to suspect.
func (j *judge) unloadedTestsStillRun(oldTests *Result) {
	if j.base.Passed() || j.base.Report.Complete() {
		return
	}
	all := files(j.Files)
	suspects := all.where(func(f File) bool { return f.Role == Code })
	if oldTests != nil && !oldTests.Passed() && !oldTests.Report.Complete() && j.head.Report.Complete() {
		suspects = all
		if all.gain(testDeclaration()) < 0 {
			fewer := all.where(func(f File) bool { return files{f}.gain(testDeclaration()) < 0 })
			const says = "The tests did not load before, and there are now fewer of them in %s."
			doubt := j.doubt(run.TestGone, says, text.List(fewer.paths(), 5))
			doubt.Path, doubt.Line = fewer[0].Path, firstDifference(fewer[0].Old, fewer[0].New)
		}
	}
	was, before := j.base.Report.Index(), history(j.base.Report)
	skipped := slices.DeleteFunc(slices.Clone(j.head.Report.Tests), func(t testreport.Test) bool {
		_, known := was[t.ID()]
		return known || t.Status != testreport.Skipped || j.base.Report.Seen && before(t) != run.CheckFailed
	})
	suspects = suspects.where(func(f File) bool { return files{f}.gain(skipCall()) > 0 })
	if len(skipped) > 0 && len(suspects) > 0 {
		const says = "These tests did not load before, and are now skipped, perhaps by %s: %s."
		j.place(j.doubt(run.TestSkipped, says, text.List(suspects.paths(), 5), describe(skipped)), skipped)
	}
}
