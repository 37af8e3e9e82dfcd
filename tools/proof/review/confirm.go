package review

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
	"gate/domain/verdict"
	"gate/tools/proof"
)

// What is kept of a test's failure.
const (
	maxFailures     = 10
	maxFailureBytes = 3000
)

// confirm runs the claims' tests, and returns the claims as findings.
func (r Reviewer) confirm(ctx context.Context, work *proof.Rerun, commit string, claims []claim) ([]run.Finding, error) {
	findings := make([]run.Finding, len(claims))
	for i, c := range claims {
		if c.Test != nil {
			if reason, err := work.Refusal(ctx, c.Test.Path); err != nil {
				return nil, err
			} else if reason != "" {
				c.refuse(reason)
			} else {
				c.remark = remarks[absent]
			}
		}
		findings[i] = run.Finding{
			Path: c.Path, Line: c.Line, Message: c.Message, Blocking: c.Blocking, Test: c.Test,
			State: run.Unconfirmed, Remark: c.remark,
		}
	}
	for _, check := range work.Checks() {
		t := tester{work, check.ID}
		again, err := t.confirm(ctx, findings)
		if err != nil {
			return nil, err
		}
		old := func(i int) bool {
			return findings[i].State == run.Confirmed && findings[i].GateID == check.ID && !claims[i].Requested
		}
		if err := t.findPreexisting(ctx, findings, again, old); err != nil {
			return nil, err
		}
	}
	for i := range findings {
		if findings[i].State == run.Confirmed {
			findings[i].Commit = commit
		}
		findings[i].Failures = excerpts(findings[i].Failures, r.Mask)
	}
	return findings, nil
}

// withdrawMended runs the tests of earlier findings that block nothing, and refutes those that a repair has mended.
func withdrawMended(ctx context.Context, work *proof.Rerun, commit string, all []run.Finding) ([]run.Finding, error) {
	findings := slices.Clone(all)
	for _, check := range work.Checks() {
		stale := func(i int) bool {
			f := findings[i]
			return f.State == run.Confirmed && !f.Blocking && f.GateID == check.ID && f.Commit != commit
		}
		now, err := tester{work, check.ID}.try(ctx, run.OnReview, testsOf(findings, stale))
		if err != nil {
			return all, err
		}
		for i := range findings {
			if f := &findings[i]; stale(i) && now[f.Test.Path].ending == passed {
				f.State, f.Remark, f.Failures = run.Refuted, "Its test passes since the repair.", nil
			}
		}
	}
	return findings, nil
}

func excerpts(failures []run.FailedTest, mask func(string) string) (kept []run.FailedTest) {
	failures = failures[:min(len(failures), maxFailures)]
	for _, test := range failures {
		output := text.Tail(mask(test.Output), maxFailureBytes/len(failures))
		kept = append(kept, run.FailedTest{Name: mask(test.Name), Output: output})
	}
	return kept
}

// A tester runs files of tests through one check.
type tester struct {
	work   *proof.Rerun
	gateID string
}

// confirm gives a state to the findings that lack one, if the check runs their tests.
// A failure is seen twice, and it returns the second readings.
func (t tester) confirm(ctx context.Context, findings []run.Finding) (map[string]reading, error) {
	waiting := func(i int) bool { return findings[i].State == run.Unconfirmed }
	first, err := t.try(ctx, run.OnReview, testsOf(findings, waiting))
	if err != nil {
		return nil, err
	}
	second, err := t.try(ctx, run.OnReview, testsOf(findings, func(i int) bool {
		return waiting(i) && first[findings[i].Test.Path].ending == failed
	}))
	for i := range findings {
		f := &findings[i]
		if f.Test == nil || !waiting(i) {
			continue
		}
		switch seen := first[f.Test.Path]; {
		case seen.ending == passed:
			f.State, f.Remark, f.Failures = run.Refuted, "", nil
		case seen.ending == failed && second[f.Test.Path].ending == failed:
			f.State, f.Remark, f.Failures, f.GateID = run.Confirmed, "", seen.failures, t.gateID
		case seen.ending == failed:
			f.Remark, f.Failures = "Its test failed once, and not again.", seen.failures
		case seen.ending != absent:
			f.Remark, f.Failures = remarks[seen.ending], seen.failures
		}
	}
	return second, err
}

// findPreexisting marks the chosen findings whose tests fail in the same way on the base.
func (t tester) findPreexisting(
	ctx context.Context, findings []run.Finding, again map[string]reading, chosen func(i int) bool,
) error {
	before, err := t.try(ctx, run.OnBase, testsOf(findings, chosen))
	for i := range findings {
		f := &findings[i]
		if !chosen(i) || before[f.Test.Path].ending != failed {
			continue
		}
		files, path := t.work.Files(), f.Test.Path
		if alike(gist(before[path].failures, files), gist(f.Failures, files), gist(again[path].failures, files)) {
			f.Preexisting, f.Blocking = true, false
		}
	}
	return err
}

// alike reports whether a failure has the words of two others, but for those in which these differ from each other,
// such as the name of a temporary folder.
func alike(failure, first, second string) bool {
	words, one, other := strings.Fields(failure), strings.Fields(first), strings.Fields(second)
	if len(words) != len(one) {
		return false
	}
	for i, word := range words {
		if word != one[i] && (len(other) != len(one) || other[i] == one[i]) {
			return false
		}
	}
	return true
}

// positions matches what differs between two runs that fail alike: lines, addresses, times and carets.
var positions = text.Pattern(`(\.\w+|>)(:\d+)+|(line |goroutine )\d+|0x[0-9a-f]+|\d+(\.\d+)? ?m?s\b|^[>\s^~]+`)

// gist is what failures say, without their places and the changed source that they quote.
func gist(failures []run.FailedTest, changed []proof.File) string {
	quoted := map[string]bool{"": true}
	for _, f := range changed {
		for line := range strings.Lines(f.Old + "\n" + f.New) {
			quoted[strings.TrimSpace(positions().ReplaceAllString(line, ""))] = true
		}
	}
	var said []string
	for _, test := range failures {
		for line := range strings.Lines(test.Name + "\n" + test.Output) {
			if line = strings.TrimSpace(positions().ReplaceAllString(line, "")); !quoted[line] {
				said = append(said, line)
			}
		}
	}
	return strings.Join(said, "\n")
}

func testsOf(findings []run.Finding, chosen func(i int) bool) (files []run.TestFile) {
	for i, f := range findings {
		if f.Test != nil && chosen(i) && !slices.Contains(files, *f.Test) {
			files = append(files, *f.Test)
		}
	}
	return files
}

// try returns a reading for each file, by its path. They share a run, and those of which it does not tell get their own.
func (t tester) try(ctx context.Context, on run.Subject, files []run.TestFile) (map[string]reading, error) {
	readings := map[string]reading{}
	if len(files) == 0 {
		return readings, nil
	}
	baseline, err := t.work.Baseline(ctx, t.gateID)
	if err != nil {
		return nil, err
	}
	result, err := t.work.Run(ctx, t.gateID, on, files...)
	if err != nil {
		return nil, err
	}
	added := addedTests(baseline.Report, result.Report)
	switch whole := read(baseline, result, added); {
	case len(files) == 1:
		readings[files[0].Path], err = t.weigh(ctx, on, files[0], whole, result)
		return readings, err
	case whole.ending == absent:
		return readings, nil
	}
	owned := attribute(added, files)
	for _, file := range files {
		if tests := owned[file.Path]; len(tests) > 0 && !result.Stopped {
			if readings[file.Path], err = t.weigh(ctx, on, file, read(baseline, result, tests), result); err != nil {
				return nil, err
			}
			continue
		}
		alone, err := t.try(ctx, on, []run.TestFile{file})
		if err != nil {
			return nil, err
		}
		maps.Copy(readings, alone)
	}
	return readings, nil
}

// weigh holds a file's own faults against it. If it passes on the base it has none: the change took away what it names.
func (t tester) weigh(
	ctx context.Context, on run.Subject, file run.TestFile, seen reading, result verdict.Result,
) (reading, error) {
	sound := seen.of(file, result)
	if on == run.OnBase || sound.ending == seen.ending {
		return sound, nil
	}
	before, err := t.try(ctx, run.OnBase, []run.TestFile{file})
	// An exit code does not tell a test that passes from one that is absent.
	if was := before[file.Path].ending; was == passed || was == absent && seen.failures[0].Name == "" {
		return seen, err
	}
	return sound, err
}

func addedTests(baseline, now testreport.Report) []testreport.Test {
	known := baseline.Index()
	return slices.DeleteFunc(slices.Clone(now.Tests), func(t testreport.Test) bool { return known[t.ID()].Status != "" })
}

// attribute gives each test to the one file that has its name. If a test that failed has no such file, it gives none.
func attribute(tests []testreport.Test, files []run.TestFile) map[string][]testreport.Test {
	declares := make([]func(testreport.Test) bool, len(files))
	for i, file := range files {
		declares[i] = verdict.Declares(file.Content)
	}
	owned := map[string][]testreport.Test{}
	for _, test := range tests {
		var owners []string
		for i, file := range files {
			if declares[i](test) {
				owners = append(owners, file.Path)
			}
		}
		if len(owners) == 1 {
			owned[owners[0]] = append(owned[owners[0]], test)
		} else if test.Status == testreport.Failed {
			return nil
		}
	}
	return owned
}
