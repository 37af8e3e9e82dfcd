package branch_test

import (
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/jobs/jobstest"
)

func TestAPlanIsMergedHoweverTheBaseTookIt(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	plan := r.RunPlan(step("A", "a", "test -s a"), step("B", "b", "test -s b", "A"))
	tip := r.Delivers(plan, run.DeliveryReady).Commit
	for name, merge := range map[string][]string{
		"merge":  {"merge -q --no-ff -m Merge " + tip},
		"squash": {"merge -q --squash " + tip, "commit -q -m Squash"},
		"rebase": {"cherry-pick " + tip + "~1 " + tip},
	} {
		t.Log("by", name)
		r.Commit(files{"other": name})
		git(r, merge...)
		r.Commit(files{"a": "changed since\n"})
		r.Git("branch", "-D", plan.Branch)
		r.Delivers(plan, run.DeliveryMerged)
		late := []timeline.Step{step("LATE", "late", "true")}
		contains(t, r.Refuses(fault.Conflict, "plan_amend", args{"planningId": plan.ID, "add": late}), "is merged")

		// A merge that is undone is forgotten.
		git(r, "reset -q --hard "+r.Base, "branch "+plan.Branch+" "+tip)
		r.Delivers(plan, run.DeliveryReady)
	}
	r.Amend(plan.ID, timeline.Amendment{Add: []timeline.Step{step("C", "c", "true")}})
}

func TestWorkThatIsRevertedIsNotHeld(t *testing.T) {
	r := jobstest.New(t, "")
	plan := oneStep(r)
	git(r, "merge -q "+plan.Branch, "mv a renamed", "commit -qm Rename")
	r.Delivers(plan, run.DeliveryMerged)
	git(r, "reset -q --hard HEAD^", "revert --no-edit HEAD")
	contains(t, r.Delivers(plan, run.DeliveryEnded).Reason, "main has reverted")
	git(r, "revert --no-edit HEAD")
	r.Delivers(plan, run.DeliveryMerged)
}

func TestAMergeThatLeavesTheWorkOutDoesNotCount(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	plan := r.RunPlan(step("A", "a", "test -s a"), step("B", "b", "test -s b", "A"))
	tip := r.Delivers(plan, run.DeliveryReady).Commit
	const ours, ended, merged = "merge -q -s ours ", run.DeliveryEnded, run.DeliveryMerged
	picked, other := "cherry-pick "+tip+"~1 "+tip, "add other"
	for _, c := range []struct {
		name  string
		want  run.DeliveryState
		onTop files // of main, before
		git   []string
	}{
		{"ours", ended, nil, []string{ours + tip}},
		{"ours, over a conflict", ended, files{"a": "main\n"}, []string{ours + tip}},
		{"ours, with another change", ended, nil, []string{ours + "--no-commit " + tip, other, "commit -qm Merge"}},
		{"ours, on a branch that is merged", ended, files{"c": "1\n"}, []string{
			"switch -q --detach " + r.Base, ours + tip, other, "commit -qm Other", "switch -q main", "merge -q @{-1}",
		}},
		{"ours, of the first step", ended, nil, []string{ours + tip + "~1", "merge -q " + tip}},
		{"ours, after a rebase", merged, files{"c": "1\n"}, []string{picked, "rm -q a", "commit -qm Later", ours + tip}},
		{"ours, and then a rebase", merged, nil, []string{ours + tip, picked}},
		{"a conflict, resolved in another file", merged, files{"a": "main\n"}, []string{
			ours + "--no-commit " + tip, other, "commit -qm Merge",
		}},
	} {
		t.Log(c.name)
		r.Git("reset", "-q", "--hard", r.Base)
		if c.onTop != nil {
			r.Commit(c.onTop)
		}
		r.Write(files{"other": c.name})
		git(r, c.git...)
		if status := r.Delivers(plan, c.want); c.want == ended {
			contains(t, status.Reason, "left out their changes")
		}
	}

	r.Git("reset", "-q", "--hard", r.Base)
	site := withoutAPI(r)
	r.Check(push(r, plan))
	git(r, ours+tip, "push -q origin main")
	r.Do("plan_finish", args{"planningId": plan.ID, "base": "main"})
	r.WorkAll()
	r.Git("reset", "-q", "--hard", r.Base)
	look(r, plan)
	if r.Delivers(plan, run.DeliveryReady).Commit != tip || site.Remote.Git("rev-parse", "main^2") != tip {
		t.Error("the branch has moved")
	}
}

func TestASquashedBranchStillHasItsSteps(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 2 >> a")})
	plan := r.RunPlan(step("A", "a", "grep -q 1 a"), step("B", "a", "grep -q 2 a", "A"))
	squashed := r.Git("commit-tree", "-p", r.Base, "-m", "All in one", plan.Branch+"^{tree}")
	r.Git("branch", "-f", plan.Branch, squashed)
	if status := r.Delivers(plan, run.DeliveryReady); status.Commit != squashed || len(status.Steps) != 2 {
		t.Errorf("%s is ready, with %d steps", status.Commit, len(status.Steps))
	}
	r.Git("merge", "-q", plan.Branch)
	r.Delivers(plan, run.DeliveryMerged)
}

func TestAPlanIsNotReadyWhileAnythingRemains(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "KEPT": shell("echo 1 > kept"), "NEW": shell("echo 1 > new")})
	first := r.RunPlan(step("A", "a", "test -s a"), step("KEPT", "kept", "", "A"), step("GONE", "gone", "true", "KEPT"))

	again := gatetest.Plan(step("NEW", "new", "test -s new"))
	again.Milestones = append(again.Milestones, timeline.Milestone{
		Key: "LATER", Title: "Later", Steps: []timeline.Step{},
	})
	second := r.AcceptAndRun(r.Do("planning_reground", args{"planningId": first.ID, "plan": again}))
	r.Delivers(first, run.DeliveryEnded)
	contains(t, r.Delivers(second, run.DeliveryWorking).Reason, "KEPT", "LATER")

	r.Approve("KEPT")
	contains(t, r.Delivers(second, run.DeliveryWorking).Reason, "LATER")

	r.Accept(r.Amend(second.ID, timeline.Amendment{Drop: []string{"LATER"}}))
	r.Delivers(second, run.DeliveryReady)
	r.Adds(second.Branch, "a", "kept", "new")
}

func TestAClosedFeaturesHalfDonePlanHasEnded(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a")})
	feature := r.Do("feature_create", args{"title": "Change the cart"})
	steps := gatetest.Plan(step("A", "a", "test -s a"), step("B", "b", "true", "A"))
	plan := r.Accept(r.Do("feature_plan", args{"featureId": feature, "plan": steps}))
	r.RunStep("A")
	r.Do("feature_update", args{"featureId": feature, "status": "cancelled"})
	contains(t, r.Delivers(plan, run.DeliveryEnded).Reason, "cancelled")
}

func TestWhatIsSaidOfDroppedAndWaivedWork(t *testing.T) {
	r := jobstest.New(t, noRepairs)
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	waived := step("A", "a", "false")
	waived.Gates = append(waived.Gates, step("A", "a", "test -s a").Gates...)
	staged := gatetest.Plan(waived)
	staged.Milestones = append(staged.Milestones, timeline.Milestone{
		Key: "LATER", Title: "Later", DependsOn: []string{"M1"}, Steps: []timeline.Step{step("B", "b", "test -s b")},
	})
	plan := r.AcceptAndRun(r.Do("timeline_draft", args{"goal": "Change the cart", "plan": staged}))
	r.WorkAll()

	failed := r.ReviewRun("A")
	if followers := failed.Actions.Followers; len(followers) != 1 || followers[0].Key != "B" {
		t.Errorf("these would go on without A: %v", followers)
	}
	r.Check(failed.Waive(t.Context(), failed.Digest(), failed.Step.Gates[0].ID, "It is flaky."))
	status := r.Delivers(plan, run.DeliveryReady)
	contains(t, status.Reason, "but 1 waived")

	summary, err := status.Summary(t.Context())
	r.Check(err)
	text := status.RequestText(t.Context(), summary)
	contains(t, text.Title+text.Body, "Change the cart", "Step A", "Step B", "test -s b", "It is flaky.")
	if summary.Cost.USD != nil {
		t.Errorf("no agent has reported a cost, and it is %v", *summary.Cost.USD)
	}
}
