package branch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/board"
	"gate/tools/jobs/jobstest"
)

// oneStep has a plan that adds the file a go as far as it can.
func oneStep(r *jobstest.Rig) timeline.Request {
	r.TB.Helper()
	r.Script(turns{"A": shell("echo 1 > a")})
	return r.RunPlan(step("A", "a", "test -s a"))
}

// waits requires the inbox to have items of exactly these kinds, and returns what they say.
func waits(r *jobstest.Rig, kinds ...string) (details string) {
	r.TB.Helper()
	var got []string
	for _, item := range jobstest.Call[board.InboxResult](r, "inbox_list", nil).Items {
		got, details = append(got, item.Kind), details+item.Detail
	}
	if !slices.Equal(got, kinds) {
		r.TB.Errorf("the inbox has %v, want %v: %s", got, kinds, details)
	}
	return details
}

func TestABaseThatIsGoneIsAskedFor(t *testing.T) {
	r := jobstest.New(t, "")
	plan := oneStep(r)
	git(r, "branch -m main trunk", "switch -qc private "+plan.Branch)
	r.Commit(files{"diary": "1\n"})
	r.Do("plan_finish", args{"planningId": plan.ID})
	asked := r.Delivers(plan, run.DeliveryNeedsBase)
	contains(t, waits(r, board.BlockedPlan), "main, was renamed or deleted")

	git(r, "remote add origin nowhere", "update-ref refs/remotes/origin/"+plan.Branch+" "+plan.Branch,
		"branch --track copy origin/"+plan.Branch)
	for _, own := range []string{plan.Branch, "origin/" + plan.Branch, "copy", r.Run("A").Branch} {
		r.Refuses(fault.InvalidArgument, "plan_finish", args{"planningId": plan.ID, "base": own})
	}
	for _, noBranch := range []string{plan.Branch + "^0", "HEAD", "gate", "tr*"} {
		r.Refuses(fault.NotFound, "plan_finish", args{"planningId": plan.ID, "base": noBranch})
	}
	r.Check(r.ReviewPlan(plan.ID).Update(t.Context(), "trunk"))
	if ready := r.Delivers(plan, run.DeliveryReady); ready.Commit != asked.Commit || ready.Base != "trunk" {
		t.Errorf("the delivery is %+v", ready.Delivery)
	}
}

func TestAPlanIsNotMergedByACopyOfItsBranch(t *testing.T) {
	r := jobstest.New(t, "")
	plan := oneStep(r)
	git(r, "branch backup "+plan.Branch)
	r.Refuses(fault.InvalidArgument, "plan_finish", args{"planningId": plan.ID, "base": "backup"})
	git(r, "update-ref --create-reflog refs/remotes/upstream/main "+plan.Branch)
	_, err := r.Status(plan).BaseNamed(t.Context(), "upstream/main")
	r.Check(err)

	// With no base to tell by, it is taken at the user's word, for as long as it exists.
	git(r, "branch -m main trunk")
	r.Do("plan_finish", args{"planningId": plan.ID, "base": "backup"})
	r.Delivers(plan, run.DeliveryMerged)
	git(r, "branch -D backup")
	contains(t, r.Status(plan).Reason, "renamed or deleted")
	r.Do("plan_finish", args{"planningId": plan.ID, "base": "trunk"})
	r.Delivers(plan, run.DeliveryReady)
}

func TestABranchThatIsHeldByItsCheckoutWaitsInTheInbox(t *testing.T) {
	r := jobstest.New(t, "")
	plan := oneStep(r)
	r.Commit(files{"later": "1\n"})
	r.Git("switch", "-q", plan.Branch)
	r.Do("plan_finish", args{"planningId": plan.ID})
	r.WorkAll()
	contains(t, waits(r, board.BlockedPlan), "checked out", r.Repo)
	contains(t, r.Request(plan.ID).Next, "Do not wait")
	r.Git("switch", "-q", "main")
	r.Delivers(plan, run.DeliveryReady)
	contains(t, r.Git("log", "-1", "--format=%s", plan.Branch), "Merge main into "+plan.Branch)
}

func TestWhatTheBaseHasLostDoesNotComeBack(t *testing.T) {
	amend := func(r *jobstest.Rig) { git(r, "rm -q passwords", "commit -q --amend --no-edit") }
	passwords := files{"passwords": "1\n", "notes": "1\n"}
	for name, lose := range map[string]func(*jobstest.Rig) timeline.Request{
		"by a reset": func(r *jobstest.Rig) timeline.Request {
			r.Commit(passwords)
			defer git(r, "reset -q --hard HEAD^")
			return oneStep(r)
		},
		"after it was taken in, with a conflict": func(r *jobstest.Rig) timeline.Request {
			plan := oneStep(r)
			r.Commit(files{"a": "main\n", "passwords": "1\n"})
			contains(t, waits(r, board.BlockedPlan), "conflicts")
			r.Script(turns{"finish": shell("echo 1 > a")})
			r.Do("plan_finish", args{"planningId": plan.ID})
			r.WorkAll()
			r.Approve("finish")
			amend(r)
			return plan
		},
		"after the user rebased the branch onto it": func(r *jobstest.Rig) timeline.Request {
			plan := oneStep(r)
			r.Commit(passwords)
			git(r, "rebase -q main "+plan.Branch, "switch -q main")
			amend(r)
			return plan
		},
		"through the plan that was re-grounded": func(r *jobstest.Rig) timeline.Request {
			r.Commit(passwords)
			first := firstOfTwo(r)
			amend(r)
			r.Script(turns{"C": shell("echo 2 >> a")})
			again := gatetest.Plan(step("C", "a", "test -s a"))
			return r.AcceptAndRun(r.Do("planning_reground", args{"planningId": first.ID, "plan": again}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			plan := lose(r)
			r.WorkAll()
			r.Do("plan_finish", args{"planningId": plan.ID})
			contains(t, r.Delivers(plan, run.DeliveryNeedsBase).Reason, "rewritten")

			r.Do("plan_finish", args{"planningId": plan.ID, "base": "main"})
			summary, err := r.Delivers(plan, run.DeliveryReady).Summary(t.Context())
			r.Check(err)
			r.Adds(plan.Branch, "a")
			others := slices.DeleteFunc(summary.Others, func(c run.OtherCommit) bool { return c.Subject == "Step A" })
			if history := r.Git("log", plan.Branch, "--", "passwords"); history != "" || len(others) > 0 {
				t.Errorf("the branch has %+v\n%s", summary.Others, history)
			}
		})
	}
}

func TestWorkThatNeedsWhatWasRemovedIsLeftToTheUser(t *testing.T) {
	r := jobstest.New(t, "")
	r.Commit(files{"a": "0\n"})
	plan := oneStep(r)
	git(r, "reset -q --hard HEAD^")
	said := r.Refuses(fault.Conflict, "plan_finish", args{"planningId": plan.ID, "base": "main"})
	contains(t, said, "conflicts with main in a", "git rebase --onto")
	r.Delivers(plan, run.DeliveryNeedsBase)
}

func TestTheBranchDoesNotMoveUnderARebaseOrABisection(t *testing.T) {
	r := jobstest.New(t, "")
	plan := firstOfTwo(r)
	other := r.In(r.Folder + "/other")
	r.Git("worktree", "add", "-q", other.Repo, plan.Branch)
	other.Git("-c", "sequence.editor=echo break >>", "rebase", "-qi", "main")
	r.RunStep("B")
	contains(t, fmt.Sprint(r.Is("B", timeline.Review).Review), "rebased at "+other.Repo)
	other.Git("rebase", "--continue")

	other.Git("bisect", "start")
	other.Git("checkout", "-q", "--detach")
	review := r.ReviewRun("B")
	r.Fails(review.Approve(t.Context(), review.Digest()), fault.Conflict)
}

func TestWhatWasNotDoneIsSaid(t *testing.T) {
	r := jobstest.New(t, noRepairs)
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo half > b")})
	linted := step("B", "b", "grep -q whole b")
	linted.Gates[0].Type = "test"
	linted.Gates = append(linted.Gates, timeline.Gate{Type: "code", Command: "test -f cart.py"})
	plan := r.RunPlan(step("A", "a", "test -s a"), linted)
	amendment := r.Amend(plan.ID, timeline.Amendment{Edit: []timeline.Edit{{Key: "B", Title: "Other"}}})

	failed := r.ReviewRun("B")
	r.Check(failed.Waive(t.Context(), failed.Digest(), failed.Step.Gates[0].ID, "It is flaky."))
	r.WorkAll()
	contains(t, strings.Join(r.Is("B", timeline.Review).Review, " "), "You waived")
	overtaken := jobstest.Call[struct{ Next string }](r, "planning_get", args{"planningId": amendment, "waitSeconds": 600})
	contains(t, overtaken.Next, "no longer be accepted", "B has started another attempt")
	contains(t, waits(r, "step_review", "proposed_plan"), "no longer be accepted")

	review := r.ReviewRun("B")
	r.Check(review.Drop(t.Context(), review.Digest()))
	reason := r.Delivers(plan, run.DeliveryReady).Reason
	contains(t, reason, "Dropped: B.")
	gatetest.Lacks(t, reason, "every step")
}
