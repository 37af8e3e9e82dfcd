package page_test

import (
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

func TestASecondReviewInChromium(t *testing.T) {
	t.Parallel()
	chromium := findChromium(t)
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{"A": gatetest.Shell("seq -f 'row %.0f' 61 > a.txt; seq 500 > b.txt", "rm shot.png; sed -i 's/row 30/row thirty/' a.txt")})
	s.Accept("Accept and run", visual(gatetest.Step("A", "*.txt", "")))
	first := s.Reach("A", timeline.Review).ReviewURL
	submit(s, "A", "shot.png", screenshot(t))
	errand{Chromium: chromium, PairingLink: s.PairingLink(), Views: []view{{URL: first}}}.run(t, "review.js")
	gatetest.Contains(t, s.Prompt("A", 1), "Spell out row 30.")
}

func TestADoubleClickDecidesOnceInChromium(t *testing.T) {
	t.Parallel()
	chromium := findChromium(t)
	s := gatetest.NewScene(t, `permissions = "ask"`)
	s.Script(script.Script{"A": {{Ask: &script.Permission{Kind: "execute", Command: "make"}, Shell: "echo 1 > a.txt"}, {Shell: "echo 2 > a.txt"}}})
	plan := s.Propose(gatetest.Step("A", "a.txt", ""))
	s.Propose(gatetest.Step("B", "", ""))
	s.Propose(gatetest.Step("C", "", ""))
	errand{Chromium: chromium, PairingLink: s.PairingLink(), Views: []view{{URL: plan.ReviewURL}}}.run(t, "clicks.js")
	events := string(s.Client.Do("activity_feed", gatetest.Args{"limit": 200}))
	for _, event := range []string{"planning.accepted", "permission.allowed", "step.changes.requested", "step.approved", "inbox.dismissed"} {
		if n := strings.Count(events, `"`+event+`"`); n != 1 {
			t.Errorf("%s happened %d times", event, n)
		}
	}
}

func TestAPlanThatWentStaleIsNotAcceptedInChromium(t *testing.T) {
	t.Parallel()
	chromium := findChromium(t)
	s := gatetest.NewScene(t, "")
	plan := s.Propose(gatetest.Step("A", "cart.py", "true"))
	errand{Chromium: chromium, PairingLink: s.PairingLink(), Views: []view{{URL: plan.ReviewURL}}, Cues: map[string]func(){
		"commit": func() { s.Commit(gatetest.Files{"cart.py": "total = sum\n"}) },
		"refused": func() {
			if status := s.Request(plan.ID).Status; status != timeline.Proposed {
				t.Errorf("the plan is %s", status)
			}
		},
	}}.run(t, "stale.js")
	if status := s.Request(plan.ID).Status; status != timeline.Accepted {
		t.Errorf("after a second look the plan is %s", status)
	}
}

func TestNoDecisionTakesAnothersPlaceInChromium(t *testing.T) {
	t.Parallel()
	chromium := findChromium(t)
	s := gatetest.NewScene(t, `permissions = "ask"`)
	ask := func(command string) script.Turn {
		return script.Turn{Ask: &script.Permission{Kind: "execute", Command: command}}
	}
	s.Script(script.Script{"A": {ask("ls docs"), ask("rm -rf data")}})
	s.Accept("Accept and run", gatetest.BuildStep("A", "", "false"))
	link := s.Run("A").ReviewURL
	errand{Chromium: chromium, PairingLink: s.PairingLink(), Views: []view{{URL: link}}, Cues: map[string]func(){
		"settle": func() {
			s.Human().Press(link, "Deny", "")
			await(s, link, "<code>rm -rf data")
		},
	}}.run(t, "swap.js")
	gatetest.Lacks(t, s.Run("A").Transcript, "Allowed")
}

func TestALiveUpdateDisturbsNobodyInChromium(t *testing.T) {
	t.Parallel()
	chromium := findChromium(t)
	s := gatetest.NewScene(t, `permissions = "ask"`)
	first, goOn := signal(s, "first")
	step := gatetest.Step("A", "", "")
	step.Gates = []timeline.Gate{{Type: "build", Command: "seq -f 'early %.0f' 100; " + first + "seq -f 'late %.0f' 3000; sleep 900"}}
	s.Script(script.Script{"A": gatetest.Shell("true"), "B": {{Ask: &script.Permission{Kind: "execute", Command: "make"}}}})
	s.Accept("Accept and run", step)
	s.Propose(gatetest.Step("X", "", ""))
	twin := s.Propose(gatetest.Step("Y", "", ""))
	errand{Chromium: chromium, PairingLink: s.PairingLink(), Views: []view{{URL: s.Run("A").ReviewURL}, {Name: "proposed:" + twin.ID}}, Cues: map[string]func(){
		"print": goOn,
		"ask":   func() { s.Accept("Accept and run", gatetest.Step("B", "", "")) },
	}}.run(t, "live.js")
}
