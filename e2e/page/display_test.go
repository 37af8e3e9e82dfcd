package page_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/decide"
)

// awaitState waits for the badge in a page's heading.
func awaitState(s *gatetest.Scene, link, label string) {
	s.TB.Helper()
	await(s, link, ">"+label+"</span></h1>")
}

func TestOnlyWhatRunsIsCalledRunning(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "max_parallel = 1")
	wait, give := signal(s, "go")
	s.Script(script.Script{"A": gatetest.Shell(wait + "echo a > a.txt"), "B": {{Fail: "429 Too Many Requests"}}})
	plan := s.Accept("Accept", gatetest.Step("A", "a.txt", "test -s a.txt"), gatetest.Step("B", "b.txt", "true"))
	inbox := at(t, plan.ReviewURL, "/")
	awaitState(s, plan.ReviewURL, "idle")
	gatetest.Contains(t, s.Human().Read(inbox), ">idle<")

	s.Client.Do("step_start", gatetest.Args{"stepId": "A"})
	s.Client.Do("step_start", gatetest.Args{"stepId": "B"})
	awaitState(s, plan.ReviewURL, "running")
	awaitState(s, s.Run("B").ReviewURL, "queued")

	give()
	awaitState(s, s.Run("B").ReviewURL, "held")
	awaitState(s, plan.ReviewURL, "held")
	for _, link := range []string{inbox, plan.ReviewURL, s.Run("B").ReviewURL} {
		page := s.Human().Read(link)
		gatetest.Lacks(t, page, ">running<")
		if !regexp.MustCompile(`held until \d+\x{a0}\w+\x{a0}\d\d:\d\d\.`).MatchString(page) {
			t.Errorf("%s does not say until when:\n%s", link, page)
		}
	}

	s.Client.Do("step_cancel", gatetest.Args{"runId": s.Run("B").ID})
	awaitState(s, plan.ReviewURL, "needs you")
	gatetest.Contains(t, s.Human().Read(inbox), "cancelled step", "B: Step B", "my shop · change the cart total")
}

func TestAProposalSaysWhatIsSo(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	var steps []timeline.Step
	for i := range 30 {
		steps = append(steps, gatetest.Step(fmt.Sprint("S", i), "", ""))
	}
	old := s.Propose(steps...)
	gatetest.Contains(t, s.Human().Read(old.ReviewURL), "60 findings")
	gatetest.Contains(t, s.Human().Read(at(t, old.ReviewURL, "/")), "Worth a look: 60.")

	successor := propose(s, "planning_reground", gatetest.Args{"planningId": old.ID, "plan": gatetest.Plan(steps[0])})
	awaitState(s, old.ReviewURL, "replaced")
	if got := follow(s, old.ReviewURL, "A later plan"); got != successor.ReviewURL {
		t.Errorf("it leads to %s", got)
	}

	s.Configure("provider = \"absent\"\n[providers.absent]\nacp = [\"no-such-agent\"]")
	_, decision, _ := strings.Cut(s.Human().Read(successor.ReviewURL), "Your decision</h2>")
	decision, _, _ = strings.Cut(decision, "</section>")
	gatetest.Contains(t, decision, "No agent can start.", "no-such-agent", "disabled>Accept and run")

	s.Human().Press(successor.ReviewURL, "Reject", "")
	gatetest.Contains(t, s.Request(successor.ID).Next, "no reason given")

	// A browser counts a line break as one character, and sends two.
	s.Human().Press(s.Propose(steps[0]).ReviewURL, "Reject", strings.Repeat("a\r\n", decide.MaxWords/2))
}

func TestAHeldDraftSaysSoAndCanBeTriedAgain(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{"draft": {{Fail: "429 Too Many Requests"}}})
	draft := propose(s, "timeline_draft", gatetest.Args{"goal": "change the cart total", "refresh": true, "waitSeconds": 0})
	awaitState(s, draft.ReviewURL, "held")
	gatetest.Lacks(t, s.Human().Read(draft.ReviewURL), "is drafting")
	gatetest.Contains(t, s.Human().Read(at(t, draft.ReviewURL, "/")), ">held<")
	s.Human().Press(draft.ReviewURL, "Re-ground", "")
	awaitState(s, draft.ReviewURL, "replaced")
}

func TestAnAcceptedPlanAdvisesOnlyWhatCanWork(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Configure("provider = \"absent\"\n[providers.absent]\nacp = [\"no-such-agent\"]")
	page := s.Human().Read(s.Accept("Accept", gatetest.Step("A", "a", "true")).ReviewURL)
	gatetest.Contains(t, page, "No agent can start.", "when your agent does one itself")
	gatetest.Lacks(t, page, "starts one", "PROVIDER_UNAVAILABLE")
}

func TestABrowserNeverGetsJSON(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	link := s.Propose(gatetest.Step("A", "", "")).ReviewURL
	for target, words := range map[string]string{at(t, link, "/inbox"): "<h1>Inbox", at(t, link, "/inbox/"): "<h1>Inbox", link + "/": "Step A"} {
		gatetest.Contains(t, s.Human().Read(target), words)
	}
	lost := withHeader(get(t, at(t, link, "/plans")), "Accept", "text/html,*/*")
	gatetest.Contains(t, refused(s.Human(), http.StatusNotFound, lost), "Gate has no page", "Back to the inbox")
}
