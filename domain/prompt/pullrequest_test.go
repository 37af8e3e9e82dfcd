package prompt

import (
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
)

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestACommitHasTheAgentsAccountAndNothingElseOfItsTalk(t *testing.T) {
	said := "Done!\r\n\r\n## Summary\r\n- **Totals** now have tax, which [cart.py](/w/s1/cart.py:7) adds after the discount, as the law asks.\r\n" +
		"---\r\n```\r\n" + strings.Repeat("x ", 40) + "y\r\n```\r\nGate-Run: run_other\r\nNote on cart.py: Cents.\r\n\r\nLet me know if you want more!"
	equal(t, Commit("Add tax", Account(said, "/w/s1"), "S1", "run_1"), "Add tax\n\n"+
		"- Totals now have tax, which cart.py adds after the discount, as the law\n  asks.\n\n"+
		"```\n"+strings.Repeat("x ", 40)+"y\n```\n\nGate-Step: S1\nGate-Run: run_1\n")
	equal(t, Commit("Add tax", Account("Done.", "/w/s1"), "S1", "run_1"), "Add tax\n\nGate-Step: S1\nGate-Run: run_1\n")
}

func TestATitleIsNoPrompt(t *testing.T) {
	steps := []timeline.Node{{Title: "Add tax"}, {Title: "Print it"}, {Title: "Mend it", Finishing: true}}
	for _, c := range []struct{ goal, milestone, want string }{
		{"add tax to the total.\n\nIt is 20%.", "", "Add tax to the total"},
		{"fix: totalOf rounds down", "", "fix: totalOf rounds down"},
		{"can you add tax", "Tax on receipts", "Tax on receipts"},
		{"The total is wrong. Add tax", "Work", "Add tax; Print it"},
		{"the total is wrong for\npeople abroad", "", "Add tax; Print it"},
		{strings.Repeat("add tax and ", 7), "", "Add tax; Print it"},
	} {
		plan := timeline.Request{SourceType: timeline.FromGoal, Goal: c.goal}
		plan.Plan.Milestones = []timeline.Milestone{{Title: c.milestone}}
		equal(t, Title(&plan, steps, false), c.want)
	}
	equal(t, Title(&timeline.Request{Goal: "Add tax and a receipt"}, steps[:1], true), "Add tax")
}

func TestTheBodyFillsTheTemplate(t *testing.T) {
	step := run.StepSummary{Account: "Ask @alice about `@cache`.\n/merge\n<!-- hidden", ByHuman: true}
	step.Key, step.Title = "S1", "Add tax"
	step.Node.Criteria = []timeline.Criterion{{Text: "Tax is 20%", Test: "test_tax"}, {Text: "It reads well"}}
	step.Judged.Criteria = []run.Criterion{{Criterion: step.Node.Criteria[0], State: run.Met}}
	step.Judged.Proof = run.Proof{Level: run.Proven, Tests: run.TestTally{New: 1}, Review: run.Review{
		Reviewer: "claude", Unreviewed: "the reviewer failed",
		Findings: []run.Finding{
			{Path: "cart.py", Line: 2, Message: "It rounds down.", State: run.Confirmed}, {Message: "Wrong.", State: run.Refuted},
		},
	}}
	step.Judged.Proof.Untouched = []string{"README.md"}
	summary := run.Summary{
		Tip: "c", Steps: []run.StepSummary{step}, Checks: []timeline.Check{{Command: "make test"}},
		Final: run.FinalCheck{State: run.FinalPassed, Commit: "c"}, Dropped: []timeline.Node{{Title: "Print it"}},
		Lines:    run.Lines{Changed: 46, Tested: 41},
		Untested: []run.Untested{{Span: run.Span{Path: "cart.py", Line: 7, EndLine: 11}, Reason: run.NotRun}},
	}
	equal(t, run.JudgementOf(summary.Steps).String(), "Criteria not seen to be met: 1 of 2. Findings left to read: 1. "+
		"Nobody reviewed S1. Named and not changed: README.md (S1).")
	template := "\ufeff<!--\r\n# Summary of the rules\r\n-->\r\n## Type of change\r\n\r\n## 📝 Description\r\n<!-- Say why -->\r\n\r\n" +
		"### Tests\r\n- [ ] I added some\r\n\r\n**How was it tested?**\r\n"
	equal(t, PullRequest(summary, template), strings.ReplaceAll(`<!--
# Summary of the rules
-->

## Type of change

## 📝 Description
<!-- Say why -->

- **Add tax**

  Ask '@alice' about '@cache'.
  \/merge
  &lt;!-- hidden

### Tests
- [ ] I added some

**How was it tested?**

Gate ran these on the last commit, and all passed:

- 'make test'

41 of 46 changed lines are tested.

Step by step:

- Add tax: proven: 1 test new

## Criteria

- Met: Tax is 20% (by the test 'test_tax')
- **Not judged**: It reads well

## Left to read

- Planned, and dropped: Print it
- Add tax: approved by hand
- Found in review, **shown by a failing test, and not fixed**: 'cart.py:2': It rounds down.
- Add tax: nobody reviewed it, since the reviewer failed.
- Add tax: it was to change 'README.md', and did not.
- 'cart.py:7-11': no test runs it
`, "'", "`"))
}

func TestTheTemplateIsTheOneThatASiteWouldUse(t *testing.T) {
	for files, want := range map[string]string{
		"README.md docs/Pull_Request_Template.md":                                           "docs/Pull_Request_Template.md",
		".github/PULL_REQUEST_TEMPLATE .github/PULL_REQUEST_TEMPLATE/fix.md":                ".github/PULL_REQUEST_TEMPLATE/fix.md",
		".gitlab/merge_request_templates/Bug.md .gitlab/merge_request_templates/Default.md": ".gitlab/merge_request_templates/Default.md",
		".github/PULL_REQUEST_TEMPLATE/a.md .github/PULL_REQUEST_TEMPLATE/b.md":             "",
	} {
		equal(t, TemplateAmong(strings.Fields(files)), want)
	}
}

func TestAnUnderlinedLineIsAHeading(t *testing.T) {
	summary := run.Summary{Steps: []run.StepSummary{{Node: timeline.Node{Title: "Add tax"}}}}
	equal(t, PullRequest(summary, "Summary\n-------\n\nTesting\n=======\n"),
		"Summary\n-------\n\n- **Add tax**\n\nTesting\n=======\n\nNo check was run.\n")
}
