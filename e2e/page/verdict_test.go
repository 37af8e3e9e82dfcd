package page_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

const cartSource = `// Prices are in whole cents. A refund is a negative price.

export function total(prices) {
  return prices.reduce((sum, price) => sum + price, 0);
}

export function average(prices) {
  return Math.round(total(prices) / prices.length);
}

export function format(cents) {
  return (cents / 100).toFixed(2);
}
`

const discountSource = `export function total(prices, coupon) {
  const sum = prices.reduce((sum, price) => sum + Math.abs(price), 0);
  return coupon ? discounted(sum, coupon) : sum;
}

function discounted(sum, coupon) {
  if (coupon.percent) {
    return Math.round((sum * (100 - coupon.percent)) / 100);
  }
  return sum - coupon.cents;
}`

func cartTests(cases ...[3]string) string {
	tests := "import assert from \"node:assert/strict\";\nimport test from \"node:test\";\n" +
		"import { average, format, total } from \"./cart.js\";\n"
	for _, c := range cases {
		tests += fmt.Sprintf("\ntest(%q, () => {\n  assert.equal(%s, %s);\n});\n", c[0], c[1], c[2])
	}
	return tests
}

// couponStep brings a step to review that has weakened one test of ten, left a branch untested and a criterion
// unmet, and disputed a test of the reviewer's. It returns the link to its plan.
func couponStep(s *gatetest.Scene) string {
	tests := cartTests([][3]string{
		{"an empty cart is free", "total([])", "0"}, {"one price", "total([250])", "250"},
		{"prices add up", "total([250, 100])", "350"}, {"a gift costs nothing", "total([0, 100])", "100"},
		{"a refund lowers the total", "total([500, -200])", "300"}, {"an average", "average([100, 300])", "200"},
		{"an average is rounded", "average([100, 101])", "101"}, {"whole amounts", "format(300)", `"3.00"`},
		{"cents", "format(5)", `"0.05"`}, {"a credit", "format(-150)", `"-1.50"`},
	}...)
	s.Commit(gatetest.Files{
		"package.json": `{"type": "module"}`, "cart.js": cartSource, "cart.test.js": tests,
		"CHANGES.md": "# Changes\n", "README.md": "# The shop\n",
	})
	start, end := strings.Index(cartSource, "export"), strings.Index(cartSource, "\n\nexport function average")
	s.In(s.Folder).Write(gatetest.Files{
		"work/cart.js": cartSource[:start] + discountSource + cartSource[end:],
		"work/cart.test.js": strings.Replace(tests, "equal(total([500, -200]), 300)", "ok(total([500, -200]) > 0)", 1) +
			"\ntest(\"a coupon takes its share\", () => {\n  assert.equal(total([1000], { percent: 10 }), 900);\n});\n",
	})
	finding := func(line int, message, name, call, want string) string {
		return fmt.Sprintf(
			`{"path": "cart.js", "line": %d, "message": %q, "blocking": true, "test": {"path": %q, "content": %q}}`,
			line, message, name+".test.js", cartTests([3]string{name, call, want}))
	}
	found := fmt.Sprintf(`{"findings": [%s, %s]}`,
		finding(10, "A coupon of 150% makes the total -500, so the shop pays the customer.",
			"generous", "total([1000], { percent: 150 })", "0"),
		finding(16, "The average of an empty cart is NaN.", "empty", "average([])", "0"))
	s.Script(script.Script{
		"S1": {
			{Shell: "cp '" + s.Folder + "'/work/* .", Say: "A total now takes a coupon.", CostUSD: 0.34},
			{Say: "F1 is wrong: coupons are checked when they are made, so none is over 100%.", CostUSD: 0.41},
		},
		script.Reviewer("S1"): {{Say: found, CostUSD: 0.12}},
		"changes":             gatetest.Shell("echo '- Coupons.' >> CHANGES.md"),
	})
	step := gatetest.Step("S1", "", "node --test")
	step.Title, step.Expect = "Take coupons off the total", "change"
	step.Files = []string{"cart.js", "cart.test.js", "CHANGES.md", "README.md"}
	step.Gates[0].Title, step.Description = "Unit tests", "A coupon takes off a percentage, or a number of cents."
	step.Criteria = []timeline.Criterion{
		{Text: "A coupon lowers the total", Test: "coupon"},
		{Text: "Customers are told of coupons", File: "CHANGES.md"},
	}
	args := gatetest.Args{"goal": "Let customers use coupons", "plan": gatetest.Plan(step)}
	plan := propose(s, "timeline_draft", args)
	gatetest.Contains(s.TB, s.Human().Read(plan.ReviewURL), "told of coupons", "<code>CHANGES.md</code> changes")
	s.Human().LeavesTicks = true
	s.Human().Press(plan.ReviewURL, "Accept and run", "")
	return plan.ReviewURL
}

func TestAHeldStepSaysWhyAndWhereInChromium(t *testing.T) {
	t.Parallel()
	chromium := findChromium(t)
	s := gatetest.NewScene(t, "reviewer = \"\"\n[limits]\nfault_seconds = 120")
	plan := couponStep(s)
	views := []view{
		{"run-held", s.Reach("S1", timeline.Review).ReviewURL, "without the reviewer's failing test"},
		{"plan-warned", plan, "approved in spite of a warning"},
	}
	pictures := os.Getenv("GATE_TEST_SCREENSHOTS")
	errand{Chromium: chromium, PairingLink: s.PairingLink(), Views: views, Screenshots: pictures}.run(t, "verdict.js")

	gatetest.Contains(t, s.Prompt("changes", 0), "On cart.js:4:\n> const sum = prices.reduce(", "Refunds must count.")
	gatetest.Contains(t, string(s.Client.Do("issue_list", nil)), "The average of an empty cart is NaN.")
	gatetest.Lacks(t, s.Git("ls-tree", "--name-only", s.Run("S1").PlanBranch), "generous.test.js")
}

func TestChangesCanBeRequestedOfAWholePlan(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{
		"A": gatetest.Shell("echo 'RATE = 19' > rates.py"), "changes": gatetest.Shell("echo 'RATE = 20' > rates.py"),
	})
	plan := s.Accept("Accept and run", gatetest.BuildStep("A", "rates.py", "test -s rates.py"))
	s.Delivers(plan.ID, run.DeliveryReady)
	gatetest.Contains(t, comment(s, plan.ReviewURL, "n1", "Keep comment", "It is 20."),
		"your comment", "Nobody reviewed A: the reviewer is switched off.")
	late := s.Human().Submission(plan.ReviewURL, "Request changes", "And once more.")

	s.Human().Press(plan.ReviewURL, "Request changes", "Look it up.")
	link := s.Reach("changes", timeline.Review).ReviewURL
	gatetest.Contains(t, s.Prompt("changes", 0),
		"Look it up.\n\nOn rates.py:1:\n> RATE = 19\nIt is 20.", "test -s rates.py")
	gatetest.Contains(t, refused(s.Human(), http.StatusConflict, late.Request()), "And once more.")

	s.Human().Press(link, "Approve", "")
	s.Delivers(plan.ID, run.DeliveryReady)
	gatetest.Contains(t, s.Git("show", plan.Branch+":rates.py"), "RATE = 20")
	gatetest.Lacks(t, s.Human().Read(plan.ReviewURL), "your comment", "With 1 comment")
}

func TestTryingTheChecksKeepsTheReviewersBox(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, `reviewer = ""`)
	link, ticked := s.Propose(gatetest.Step("A", "cart.py", "true")).ReviewURL, `name="reviewer" value="yes" checked`
	gatetest.Contains(t, s.Human().Read(link), ticked)
	unticked := s.Human().Submission(link, "Try the checks", "")
	unticked.Fields.Set("reviewer-box", "yes")
	page := refused(s.Human(), http.StatusOK, unticked.Request())
	gatetest.Contains(t, page, "try to break each step")
	gatetest.Lacks(t, page, ticked)
}
