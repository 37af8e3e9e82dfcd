package branch_test

import (
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/branch"
	"gate/tools/jobs/jobstest"
)

func TestALaterStepCannotBreakAnEarlierOneUnseen(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{
		"A": shell("echo apple > fruit"), "B": shell("echo banana > fruit"), "finish": shell("echo apple >> fruit"),
	})
	plan := r.Accept(r.Propose(
		step("A", "fruit", "grep -q apple fruit"), step("B", "fruit", "grep -q banana fruit", "A"),
	))
	r.RunStep("A")
	r.RunStep("B")
	contains(t, r.Delivers(plan, run.DeliveryFailing).Reason, "grep -q apple fruit")

	waits(r, "failing_plan")
	r.Check(r.ReviewPlan(plan.ID).StartFinish(t.Context()))
	waits(r)
	if ready := r.Delivers(plan, run.DeliveryReady); ready.Commit != r.Git("rev-parse", plan.Branch) {
		t.Errorf("%s is ready, which is not the tip", ready.Commit)
	}
	r.Holds(plan.Branch+":fruit", "banana\napple")
	contains(t, r.Prompt("finish", 0), "grep -q apple fruit", "grep -q banana fruit")
}

func TestFinishingTakesInTheBaseAndChecksTheMerge(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "finish": shell("echo 2 > a")})
	plan := r.RunPlan(step("A", "a", "test -s a && { ! test -e wanted || cmp a wanted; }"))

	harmless := r.Commit(files{"other": "1\n"})
	r.Delivers(plan, run.DeliveryBehind)
	r.Do("plan_finish", args{"planningId": plan.ID})
	if r.Git("rev-parse", plan.Branch) != r.Step("A").Commit {
		t.Error("the branch moved before the merge was checked")
	}
	r.Git("merge-base", "--is-ancestor", harmless, r.Delivers(plan, run.DeliveryReady).Commit)

	// This merges cleanly, and breaks the check.
	breaking := r.Commit(files{"wanted": "2\n"})
	r.Do("plan_finish", args{"planningId": plan.ID})
	r.Git("merge-base", "--is-ancestor", breaking, r.Delivers(plan, run.DeliveryReady).Commit)
	r.Holds(plan.Branch+":a", "2")
	r.Refuses(fault.NotFound, "plan_finish", args{"planningId": plan.ID, "base": "--all"})
}

func TestAFixOnTheBaseMendsAFailedFinish(t *testing.T) {
	r := jobstest.New(t, noRepairs)
	r.Script(turns{"A": shell("echo good > a"), "B": shell("echo bad > a"), "finish": shell("true")})
	plan := r.RunPlan(step("A", "a", "grep -q good a || test -e fix"), step("B", "a", "grep -q bad a", "A"))
	r.Failed("finish", fault.CheckFailed)

	r.Commit(files{"fix": "1"})
	review := r.ReviewPlan(plan.ID)
	if !review.CanUpdate() {
		t.Fatalf("no update is offered for %+v", review.Delivery)
	}
	r.Check(review.Update(t.Context(), ""))
	r.WorkAll()
	r.Approve("finish")
	r.Delivers(plan, run.DeliveryReady)
}

func TestTheFinalCheckSeesNoIgnoredFile(t *testing.T) {
	for name, settings := range map[string]string{
		"of the agent's":         "",
		"in a folder of setup's": "setup = 'mkdir lib && touch lib/old'",
	} {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			r.ConfigureProject(settings)
			r.Commit(files{".gitignore": "lib/\n"})
			r.Script(turns{"A": shell("mkdir -p lib; echo 1 > lib/new; echo 1 > a")})
			plan := r.Accept(r.Propose(step("A", "a", "test -s lib/new")))
			r.RunStep("A")
			contains(t, r.Delivers(plan, run.DeliveryFailing).Reason, "test -s lib/new")
		})
	}
}

func TestAFinalCheckOutlivesItsWorkerButNotItsCommit(t *testing.T) {
	r := jobstest.New(t, "")
	plan := firstOfTwo(r)
	r.RunStep("B")
	first := r.Status(plan).Record.Final.ID
	r.Crash(first)
	r.Reconcile()
	if again := r.Waiting(); len(again) != 1 || again[0] != first {
		t.Fatalf("after the death of %s, the jobs are %v", first, again)
	}

	r.Git("switch", "-q", plan.Branch)
	r.Commit(files{"a": ""})
	r.Git("switch", "-q", "main")
	r.Is("B", timeline.Approved)
	r.Script(turns{"finish": shell("true")})
	contains(t, r.Delivers(plan, run.DeliveryFailing).Reason, "test -s a")
}

func TestWhatAPersonHasMergedInIsNotThePlansWork(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := withoutAPI(r), oneStep(r)
	startsAt := func(want string) {
		t.Helper()
		status := r.Delivers(plan, run.DeliveryReady)
		if start, err := branch.Start(t.Context(), r.Project(), status.Record, status.Commit); start != want {
			t.Errorf("it starts at %s, want %s: %v", start, want, err)
		}
	}
	here := r.Commit(files{"here": "1\n"})
	git(r, "rebase -q main "+plan.Branch, "switch -q main", "push -q origin main")
	startsAt(here)

	r.Check(push(r, plan))
	there := site.Push("main", files{"there": "1\n"})
	tree := site.Remote.Git("merge-tree", "--write-tree", plan.Branch, there)
	site.Remote.Git("branch", "-f", plan.Branch, site.Remote.Git("commit-tree", "-p", plan.Branch, "-p", there, "-m", "Merge", tree))
	take(r, plan)
	startsAt(there)
}
