// Package page_test uses the review page as a person does, with and without a real browser.
package page_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/url"
	"slices"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/planning"
	"gate/tools/runs"
)

// A view is one state of the page, with words that only that state shows.
type view struct{ Name, URL, Says string }

const gallerySettings = "permissions = \"ask\"\nmax_parallel = 8\n[limits]\nrepairs = 1\nsilence_seconds = 900"

// gallery brings about every state of the page at once.
func gallery(s *gatetest.Scene) []view {
	views := slices.Concat(runViews(s), planViews(s), finishedViews(s))
	inbox := at(s.TB, views[0].URL, "/")
	return append(views, view{"inbox", inbox, "step to review"}, view{"fault", inbox + "runs/none", "There is no run"})
}

func taxPlan() timeline.Plan {
	step := func(key, title, file, command string, after ...string) timeline.Step {
		step := gatetest.Step(key, file, command, after...)
		step.Title = title
		return step
	}
	receipt := step("S2", "Show the tax on the receipt, and round it as the accounts do", "checkout.py", "grep -q tax checkout.py", "S1")
	receipt.Description = "Return the tax beside the total. Round half up, once, on the sum."
	receipt.Gates = append(receipt.Gates, timeline.Gate{Type: "visual", Title: "The receipt looks right"})
	return timeline.Plan{Milestones: []timeline.Milestone{
		{Key: "M1", Title: "Totals", Steps: []timeline.Step{
			step("S1", "Add a table of rates", "rates.py", "test -s rates.py"), receipt,
			step("S3", "Fetch the rates", "wether.py", "test -s wether.py", "S1"),
			step("S4", "Tax the cart", "cart.py", "echo 'FAILED: total([100]) is 100, want 120'; exit 1", "S1"),
			step("S5", "Export the ledger", "ledger.py", "test -s ledger.py", "S1"),
		}},
		{Key: "M2", Title: "Release", DependsOn: []string{"M1"}, Steps: []timeline.Step{step("S6", "Describe the tax", "AGENTS.md", "")}},
	}}
}

func runViews(s *gatetest.Scene) []view {
	s.Script(script.Script{
		"S0": gatetest.Shell("echo sunny > sky.txt"),
		"S1": {{Shell: "echo 'RATES = {\"uk\": 20}' > rates.py", Say: "Added the table.", CostUSD: 0.04}},
		"S2": {{Say: "The receipt now has the tax. I also loosened a test.", CostUSD: 0.31, Shell: `
			printf 'from cart import total\n\n\ndef pay(prices, rate=20):\n    # Rounded once, on the sum.\n    tax = (total(prices) * rate + 50) // 100\n    return {"total": total(prices), "tax": tax}\n' > checkout.py
			printf 'from checkout import pay\n\nassert pay([1, 2])\n' > test_checkout.py
			seq 450 > sample.txt`}},
		"S3": {{Ask: &script.Permission{Kind: "execute", Command: "python3 tools/update_rates.py --all"}}},
		"S4": {{Shell: "echo '# taxed' >> cart.py", Say: "The cart is taxed."}},
		"S5": {{Say: "I will read the cart first."}, {Shell: "sleep 900"}},
	})
	finished := s.Accept("Accept and run", gatetest.Step("S0", "sky.txt", "test -s sky.txt"))
	running := propose(s, "timeline_draft", gatetest.Args{"goal": "Add sales tax to the cart total", "plan": taxPlan()})
	s.Human().Press(running.ReviewURL, "Accept and run", "")
	s.Reach("S0", timeline.Approved)
	review, failed := s.Reach("S2", timeline.Review), s.Reach("S4", timeline.Failed)
	submit(s, "S2", "receipt.png", screenshot(s.TB))
	held, busy := s.Run("S3"), s.Run("S5")
	await(s, held.ReviewURL, "asks for permission")
	await(s, busy.ReviewURL, "I will read the cart first.")
	amendment := gatetest.Call[planning.Result](s.Client, "plan_amend", gatetest.Args{
		"planningId": running.ID, "drop": []string{"S5"}, "add": []timeline.Step{gatetest.Step("S7", "refund.py", "test -s refund.py", "S4")},
		"edit": []timeline.Edit{{Key: "S4", Files: &[]string{"cart.py", "rates.py"}, Gates: &[]timeline.Gate{{Type: "test", Title: "Check", Command: "python3 test_checkout.py"}}}},
	})
	return []view{
		{"plan-running", running.ReviewURL, "Review S2"},
		{"plan-behind", finished.ReviewURL, "Update from main"},
		{"plan-amendment", amendment.ReviewURL, "What differs"},
		{"run-running", busy.ReviewURL, "I will read the cart first."},
		{"run-permission", held.ReviewURL, "update_rates.py --all"},
		{"run-failed", failed.ReviewURL, "is 100, want 120"},
		{"run-review", review.ReviewURL, "Held for you:"},
		{"run-approved", s.Run("S1").ReviewURL, "This step is approved"},
		{"diff", review.ReviewURL + "/diff?file=sample.txt&from=400", "450"},
		{"log", failed.ReviewURL + "/log", "The cart is taxed."},
	}
}

func planViews(s *gatetest.Scene) []view {
	steps := func(key string) timeline.Plan { return gatetest.Plan(gatetest.Step(key, "cart.py", "true")) }
	stale := propose(s, "timeline_draft", gatetest.Args{"goal": "Round the cart total", "plan": steps("R1")})
	s.Human().Press(stale.ReviewURL, "Accept", "")
	milestone := s.Step("R1").MilestoneID
	drifted := propose(s, "timeline_draft", gatetest.Args{"goal": "Cache the cart total", "plan": steps("C1")})
	s.Human().Press(drifted.ReviewURL, "Accept", "")
	s.Commit(gatetest.Files{"package.json": "{}", "package-lock.json": "{}"})
	unprepared := propose(s, "timeline_draft", gatetest.Args{"goal": "Show the cart total on the site", "plan": steps("W1")})
	s.Git("rm", "-q", "package.json", "package-lock.json")
	s.Commit(gatetest.Files{"logo.png": screenshot(s.TB), "notes.txt": strings.Repeat("Prices are in cents. ", 300) + "Round down.\n", "cart.py": "def total(prices):\n    return sum(prices, 0)\n"})

	regrounded := propose(s, "planning_reground", gatetest.Args{"planningId": drifted.ID, "plan": steps("C2")})
	expansion := propose(s, "milestone_expand", gatetest.Args{"milestoneId": milestone, "plan": steps("R2")})
	proposed := propose(s, "timeline_draft", gatetest.Args{"goal": "Tax the cart total by country\n\nPrices stay in whole cents.", "plan": taxPlan()})
	rejected := s.Propose(gatetest.Step("X1", "cart.py", ""))
	s.Human().Press(rejected.ReviewURL, "Reject", "Give it a check.")
	s.Script(script.Script{script.Draft: {{Say: "I would rather not."}}})
	failed := propose(s, "timeline_draft", gatetest.Args{"goal": "Discount the cart total"})
	s.Script(script.Script{script.Draft: gatetest.Shell("sleep 900")})
	drafting := propose(s, "timeline_draft", gatetest.Args{"goal": "Refund the cart total", "waitSeconds": 0})
	return []view{
		{"plan-proposed", proposed.ReviewURL, "wether.py, which does not exist"},
		{"plan-setup", unprepared.ReviewURL, "npm ci"},
		{"plan-stale", stale.ReviewURL, "This plan is stale"},
		{"plan-regrounded", regrounded.ReviewURL, "C1: Step C1"},
		{"plan-expansion", expansion.ReviewURL, "Step R2"},
		{"plan-rejected", rejected.ReviewURL, "Give it a check."},
		{"plan-failed", failed.ReviewURL, "No plan was made"},
		{"plan-drafting", drafting.ReviewURL, "is drafting this plan"},
	}
}

// finishedViews come last, since any commit to main would leave their plans behind.
func finishedViews(s *gatetest.Scene) []view {
	s.Git("remote", "add", "origin", s.Folder)
	s.Script(script.Script{
		script.Draft: gatetest.Shell("sleep 900"),
		"F1":         {{Shell: "sed -i s/rain/sun/ weather.py", CostUSD: 0.12}},
		"V1": gatetest.Shell("seq 61 > table.txt",
			"rm receipt.png; sed -i 's/^30$/31/' table.txt; sed -i s/down/up/ notes.txt; echo >> logo.png; mv weather.py forecast.py; sed -i 's/$/\\r/' AGENTS.md"),
	})
	forecast := gatetest.Step("F1", "weather.py", "grep -q sun weather.py")
	forecast.Gates = append(forecast.Gates, timeline.Gate{Type: "code", Title: "Spelling", Command: "codespell-9 ."})
	ready := propose(s, "timeline_draft", gatetest.Args{"goal": "Forecast the sun", "plan": gatetest.Plan(forecast)})
	s.Human().Press(ready.ReviewURL, "Accept and run", "")
	s.Accept("Accept and run", visual(gatetest.Step("V1", "**", "")))
	first := s.Reach("V1", timeline.Review).ReviewURL
	submit(s, "V1", "receipt.png", screenshot(s.TB))
	s.Human().Press(first, "Request changes", "Round up, and say so in the notes.")
	s.Human().Press(s.Reach("F1", timeline.Failed).ReviewURL, "Waive", "We do not use that speller.")
	s.Delivers(ready.ID, run.DeliveryReady)
	return []view{
		{"plan-ready", ready.ReviewURL, "git merge " + ready.Branch},
		{"run-second-review", s.Reach("V1", timeline.Review).ReviewURL, "Changes since your review"},
		{"run-sent-back", first, "This step has a later run"},
	}
}

func propose(s *gatetest.Scene, tool string, args gatetest.Args) planning.Result {
	s.TB.Helper()
	args["refresh"] = true
	return gatetest.Call[planning.Result](s.Client, tool, args)
}

// submit hands in a file as the agent's evidence for a step's last gate, and returns its link.
func submit(s *gatetest.Scene, key, name, content string) string {
	s.TB.Helper()
	r, gates := s.Run(key), s.Step(key).Gates
	s.In(r.Worktree).Write(gatetest.Files{name: content})
	evidence := gatetest.Call[runs.Result](s.Client, "gate_submit_evidence", gatetest.Args{"gateId": gates[len(gates)-1].ID, "artifact": name})
	return r.ReviewURL + "/artifacts/" + evidence.ID
}

func screenshot(tb testing.TB) string {
	picture := image.NewRGBA(image.Rect(0, 0, 900, 200))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.Gray{Y: 180}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	check(tb, png.Encode(&encoded, picture))
	return encoded.String()
}

func await(s *gatetest.Scene, link, words string) {
	s.TB.Helper()
	gatetest.Until(s.TB, words, func() bool { return strings.Contains(s.Human().Read(link), words) })
}

// at returns the link to a path on the same server as another link.
func at(tb testing.TB, link, path string) string {
	tb.Helper()
	parsed, err := url.Parse(link)
	check(tb, err)
	return "http://" + parsed.Host + path
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
