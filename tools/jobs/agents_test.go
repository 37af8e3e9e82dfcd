package jobs_test

import (
	"fmt"
	"testing"
	"time"

	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/jobs/jobstest"
)

// withSpare gives a rig a second agent, which plays the same script and has WHO set.
func withSpare(t *testing.T, settings string) *jobstest.Rig {
	r := jobstest.New(t, "")
	acp := r.Project().Config.Providers["scripted"].ACP
	r.UseScriptedAgent(fmt.Sprintf("%s\n[providers.spare]\nacp = [%q, %q]\nenv = { WHO = 'spare' }", settings, acp[0], acp[1]))
	return r
}

func TestAFallbackTakesOverWithTheWork(t *testing.T) {
	r := withSpare(t, "max_parallel = 1\nfallback = ['absent', 'Spare', 'scripted']\n[limits]\nusage_hold_seconds = 3600")
	limited := usageLimit
	limited.Shell = "echo half > a"
	r.Script(turns{"A": {limited, {Shell: "echo $WHO >> a"}}, "B": shell("echo by $WHO > b"), "C": shell("echo by $WHO > c")})
	id := r.Propose(step("A", "a", "test -s a"), step("B", "b", "test -s b"))
	if shown := r.ReviewPlan(id).Fallback; len(shown) != 2 || shown[0].Problem == "" || shown[1].Agent.Name != "spare" {
		t.Fatalf("the page shows %+v", shown)
	}
	plan := r.AcceptAndRun(id)
	r.WorkAll()
	if a := r.Is("A", timeline.Approved); a.Provider != "spare" || a.ParentID != "" || len(a.Notices) != 1 {
		t.Errorf("got %+v", a)
	}
	contains(t, r.Prompt("A", 1), "Another agent began this step")
	gatetest.Lacks(t, r.Prompt("B", 0), "Another agent")
	contains(t, r.Git("show", plan.Branch+":a", plan.Branch+":b"), "half\nspare", "by spare")

	pass(r, time.Hour)
	r.RunPlan(step("C", "c", "test -s c"))
	if c := r.Is("C", timeline.Approved); c.Provider != "scripted" {
		t.Errorf("after the limit, %s did the step", c.Provider)
	}
}

func TestARunWaitsForItsOwnAgentIfTheFallbackCannotWork(t *testing.T) {
	r := withSpare(t, "fallback = ['spare']\n[limits]\nusage_hold_seconds = 3600")
	soon := script.Turn{Fail: "You have exhausted your capacity on this model. Your quota will reset after 600s."}
	r.Script(turns{"A": {soon, {Fail: "Credit balance is too low"}, {Shell: "echo 1 > a"}}})
	r.RunPlan(step("A", "a", "test -s a"))
	contains(t, r.Details("A").Waiting, "held until")
	pass(r, 15*time.Minute)
	r.WorkAll()
	if a := r.Is("A", timeline.Approved); a.Provider != "scripted" {
		t.Errorf("%s did the step", a.Provider)
	}
}

func TestAStepHasItsOwnAgentAndKeepsItsWorkUnderAnother(t *testing.T) {
	r := withSpare(t, "max_parallel = 1")
	r.Script(turns{"A": {{Shell: "echo $WHO > a", Fail: "It broke."}, {Shell: "echo then $WHO >> a"}}, "B": shell("echo 1 > b")})
	own := step("A", "a", "test -s a")
	own.Provider = "absent"
	goal := args{"goal": "change the cart", "plan": gatetest.Plan(own)}
	contains(t, r.Refuses(fault.ProviderUnavailable, "timeline_draft", goal), "step A")
	own.Provider, own.Model = "spare", "--yolo"
	goal["plan"] = gatetest.Plan(own)
	r.Refuses(fault.PlanInvalid, "timeline_draft", goal)

	own.Model = ""
	plan := r.RunPlan(own, step("B", "b", "test -s b"))
	if a, b := r.Failed("A", fault.ProviderFailed), r.Is("B", timeline.Approved); a.Provider != "spare" || b.Provider != "scripted" {
		t.Errorf("the steps went to %s and %s", a.Provider, b.Provider)
	}
	if again := r.ReviewRun("A").Actions; again.Agent.Name != "spare" || again.AgentChanged {
		t.Errorf("trying again offers %+v", again)
	}
	edit := timeline.Edit{Key: "A", Choice: timeline.Choice{Provider: "scripted"}}
	r.AcceptAndRun(r.Amend(plan.ID, timeline.Amendment{Edit: []timeline.Edit{edit}}))
	r.WorkAll()
	if got := r.Git("show", r.Is("A", timeline.Approved).Commit+":a"); got != "spare\nthen" {
		t.Errorf("the step made %q", got)
	}
}

func TestAStepsModelIsTheOneThatWasShown(t *testing.T) {
	r := withSpare(t, "")
	cheap, other := step("A", "a", "true"), step("B", "b", "true")
	cheap.Model, other.Provider = "small", "spare"
	id := r.Do("timeline_draft", args{"goal": "change the cart", "model": "large", "plan": gatetest.Plan(cheap, other, step("C", "c", "true"))})
	plan := r.Accept(id)
	for key, want := range map[string]string{"A": "scripted small", "B": "spare ", "C": "scripted large"} {
		if got := plan.AgentOf(new(r.Step(key))); got.Name+" "+got.Model != want {
			t.Errorf("%s has %+v, want %s", key, got, want)
		}
	}
}
