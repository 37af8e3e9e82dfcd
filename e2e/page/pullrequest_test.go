package page_test

import (
	"os"
	"testing"

	"gate/domain/run"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/e2e/mocksite"
)

func TestAFollowedRequestInChromium(t *testing.T) {
	t.Parallel()
	look := errand{Chromium: findChromium(t), Screenshots: os.Getenv("GATE_TEST_SCREENSHOTS")}
	s := gatetest.NewScene(t, "")
	site := mocksite.GitHub(s.User)
	s.Script(script.Script{"A": {{Shell: "printf 'import cart\\n\\nRATE = 19\\n' > rates.py", Say: "Totals now have tax."}}})
	plan := s.Accept("Accept and run", gatetest.Step("A", "rates.py", "test -s rates.py"))
	s.Delivers(plan.ID, run.DeliveryReady)
	s.Human().Press(plan.ReviewURL, "Open pull request", "")

	site.Comment(plan.Branch, "rates.py", 3, "This should be 20, as the law says.\n\nSee <b>section 4</b>.")
	site.Comment(plan.Branch, "", 0, "Please add a line to the changelog.")
	site.Push(plan.Branch, gatetest.Files{"NOTES": "Tax is new.\n"})
	site.Check(plan.Branch, "lint", "")
	site.Check(plan.Branch, "unit", "FAIL: test_rate (test_rates.Rates)\nAssertionError: 19 != 20")
	s.Human().Press(plan.ReviewURL, "Look now", "")

	look.Views, look.PairingLink = []view{{"pull-request", plan.ReviewURL, "Take their commits"}}, s.PairingLink()
	look.run(t, "views.js")
}
