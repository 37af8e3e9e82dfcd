package verdict_test

import (
	"testing"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/timeline"
	"gate/domain/verdict"
)

func TestCriteria(t *testing.T) {
	report := func(statuses map[string]testreport.Status) (r testreport.Report) {
		for name, status := range statuses {
			r.Tests = append(r.Tests, testreport.Test{Name: name, Status: status})
		}
		return r
	}
	const ok, bad = testreport.Passed, testreport.Failed
	checks := []verdict.Tested{{
		Base:    report(map[string]testreport.Status{"test_old": ok, "test_mended": bad, "test_longer": ok}),
		OldCode: report(map[string]testreport.Status{"test_old": ok, "test_longer": bad}),
		Now: report(map[string]testreport.Status{
			"test_old": ok, "test_mended": ok, "test_longer": ok, "TestSkipsGaps": ok, "test_later": testreport.Skipped,
		}),
	}}
	for _, c := range []struct {
		asked  timeline.Criterion
		expect timeline.Expect
		checks []verdict.Tested
		want   run.CriterionState
	}{
		{timeline.Criterion{Test: "skips gaps"}, timeline.ExpectChange, checks, run.Met},
		{timeline.Criterion{Test: "tests/a.py::test_mended"}, timeline.ExpectChange, checks, run.Met},
		{timeline.Criterion{Test: "test_longer"}, timeline.ExpectChange, checks, run.Met},
		{timeline.Criterion{Test: "test_old"}, timeline.ExpectChange, checks, run.Unmet},
		{timeline.Criterion{Test: "test_old"}, timeline.ExpectSame, checks, run.Met},
		{timeline.Criterion{Test: "test_later"}, "", checks, run.Unmet},
		{timeline.Criterion{Test: "test_absent"}, "", checks, run.Unmet},
		{timeline.Criterion{Test: "test_old"}, "", nil, run.Unjudged},
		{timeline.Criterion{File: "docs"}, "", nil, run.Met},
		{timeline.Criterion{File: "CHANGES.md", Test: "test_old"}, "", checks, run.Unmet},
		{timeline.Criterion{Text: "It is kind"}, "", checks, run.Unjudged},
	} {
		step := timeline.Node{Expect: c.expect, Criteria: []timeline.Criterion{c.asked}}
		if got := verdict.Criteria(&step, []string{"docs/a.md"}, c.checks)[0]; got.State != c.want {
			t.Errorf("%+v, expecting %q: %+v", c.asked, c.expect, got)
		}
	}
}
