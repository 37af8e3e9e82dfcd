package jobs_test

import (
	"fmt"
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/jobs/jobstest"
)

func newCheck(key, command string) []timeline.Edit {
	return []timeline.Edit{{Key: key, Gates: new(step(key, "", command).Gates)}}
}

func TestAnAmendedPlanKeepsItsBranchAndItsWork(t *testing.T) {
	r := jobstest.New(t, noRepairs+"\nattempts = 1")
	r.Script(turns{
		"A": shell("echo 1 > a"), "B": shell("echo first >> b", "echo second >> b"), "NEW": shell("cp b new"),
	})
	plan := r.RunPlan(step("A", "a", "test -s a"), step("B", "b", "tset -s b", "A"), step("OLD", "old", "true", "B"))
	id := r.Amend(plan.ID, timeline.Amendment{
		Edit: newCheck("B", "test -s b"), Drop: []string{"OLD"},
		Add: []timeline.Step{step("NEW", "new", "test -s new", "B")},
	})
	failed := r.Is("B", timeline.Failed)
	r.Is("OLD", timeline.Planned)

	amendment := r.AcceptAndRun(id)
	r.Delivers(plan, run.DeliveryReady)
	if r.Is("OLD", timeline.Cancelled); amendment.Branch != plan.Branch || r.Step("B").ID != failed.StepID {
		t.Errorf("the amendment is on %s, and B is %s", amendment.Branch, r.Step("B").ID)
	}
	r.Holds(plan.Branch+":new", "first\nsecond")
	if log := r.Git("log", "--format=%s", "main.."+plan.Branch); log != "Step NEW\nStep B\nStep A" {
		t.Errorf("the branch has:\n%s", log)
	}
	refusal := r.Refuses(fault.PlanInvalid, "plan_amend", args{"planningId": plan.ID, "edit": newCheck("A", "true")})
	contains(t, refusal, "A is approved")
}

func TestAnAmendmentThatThePlanHasOvertakenIsRefused(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a")})
	plan := r.AcceptAndRun(r.Propose(step("A", "a", "test -s a")))
	replaced := r.Amend(plan.ID, timeline.Amendment{Drop: []string{"A"}})
	id := r.Amend(plan.ID, timeline.Amendment{Edit: newCheck("A", "false")})
	if r.Request(replaced).ReplacedBy != id {
		t.Error("two amendments wait at once")
	}
	seen := r.ReviewPlan(id)
	r.WorkAll()
	contains(t, r.Fails(seen.Accept(t.Context(), seen.Digest(), true), fault.Conflict), "A is approved")
	r.Delivers(plan, run.DeliveryReady)
}

func TestARejectedAmendmentChangesNothing(t *testing.T) {
	r := jobstest.New(t, "")
	plan := r.Accept(r.Propose(step("A", "a", "true"), step("B", "b", "true")))
	id := r.Amend(plan.ID, timeline.Amendment{
		Drop: []string{"B"}, Add: []timeline.Step{step("C", "wether.py", "true")},
	})
	review := r.ReviewPlan(id)
	contains(t, fmt.Sprint(review.Request.Lint), "weather.py")
	r.Check(review.Reject(t.Context(), review.Digest(), "B stays."))
	r.Is("B", timeline.Planned)
	r.Refuses(fault.NotFound, "step_start", args{"stepId": "C"})
	contains(t, r.Request(id).Feedback, "B stays.")
}

func TestAnAmendedStepOfAnEarlierPlanStartsAgain(t *testing.T) {
	r := jobstest.New(t, noRepairs)
	r.Script(turns{"A": shell("echo 1 > a", "true"), "B": shell("echo 1 > b")})
	first := r.Accept(r.Propose(step("A", "a", "tset -s a")))
	r.RunStep("A")
	again := gatetest.Plan(step("B", "b", "test -s b", "A"))
	second := r.AcceptAndRun(r.Do("planning_reground", args{"planningId": first.ID, "plan": again}))
	r.Is("A", timeline.Failed)
	r.AcceptAndRun(r.Amend(second.ID, timeline.Amendment{Edit: newCheck("A", "test -s a")}))
	r.Delivers(second, run.DeliveryReady)
}

func TestAPlainAcceptStartsNoStepOfAnAmendment(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	plan := r.AcceptAndRun(r.Propose(step("A", "a", ""), step("B", "b", "", "A")))
	r.Accept(r.Amend(plan.ID, timeline.Amendment{Add: []timeline.Step{step("C", "c", "")}}))
	r.WorkAll()
	r.Approve("A")
	r.Is("B", timeline.Running)
	r.Is("C", timeline.Planned)

	r.AcceptAndRun(r.Amend(plan.ID, timeline.Amendment{Drop: []string{"B"}}))
	r.Is("C", timeline.Running)
}
