package jobs_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/jobs/jobstest"
)

func TestEachCheckOfARunIsKeptWithItsCommit(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo bad > a", "echo good > a")})
	plan := r.RunPlan(step("A", "a", "grep -q good a || exit 3"))
	landed, e := r.Is("A", timeline.Approved), r.Details("A").Evidence
	if len(e) != 2 || e[0].ExitCode != 3 || !e[0].Stale {
		t.Fatalf("evidence: %+v", e)
	}
	if !e[1].Passed || e[1].Stale || e[1].Commit != landed.Commit || e[1].Files[0] != "a" {
		t.Errorf("the last evidence: %+v", e[1])
	}
	if history := r.Git("log", "--format=%s", "main.."+plan.Branch); history != "Step A" {
		t.Errorf("the history is %q", history)
	}
}

func TestTheAgentsWordDecidesNothing(t *testing.T) {
	r := jobstest.New(t, "[limits]\nrepairs = 1\nattempts = 2")
	r.Script(turns{"A": {{Shell: "echo more >> a", Say: "All tests pass."}}})
	plan := r.RunPlan(step("A", "a", "echo broken; false"), step("B", "b", "true", "A"))
	first := r.Failed("A", fault.CheckFailed)
	r.Adds(plan.Branch)
	r.Is("B", timeline.Planned)

	r.RunStep("A")
	second := r.Failed("A", fault.CheckFailed)
	if r.Holds(second.Commit+":a", "more\nmore\nmore\nmore"); second.ParentID != first.ID {
		t.Errorf("the second attempt: %+v", second)
	}
	contains(t, r.Prompt("A", 2), "Earlier attempts", "broken")
	contains(t, r.Refuses(fault.StepBlocked, "step_start", args{"stepId": "A"}), "limits.attempts")
}

func TestWhatAHumanMustSeeWaitsInReview(t *testing.T) {
	r := jobstest.New(t, "")
	optional, visual := step("OPTIONAL", "a", "false"), step("VISUAL", "a", "true")
	optional.Gates[0].Blocking = new(false)
	visual.Gates = append(visual.Gates, timeline.Gate{Type: "visual", Title: "Looks right"})
	works := shell("echo 1 > a")
	r.Script(turns{
		"OPTIONAL": works, "VISUAL": works, "NOTEST": works, "MEDDLE": works,
		"NOTHING": shell("true"), "OUTSIDE": shell("echo 1 > a; git mv AGENTS.md a.md"),
	})
	plan := r.RunPlan(
		optional, visual, step("NOTHING",
			"a", "true"), step("OUTSIDE", "a*", "true"), step("MEDDLE", "a", "echo 2 > a"),
		gatetest.Step("NOTEST", "a", "echo 'ok  shop 0.01s [no tests to run]'"),
	)
	for key, reason := range map[string]string{
		"OPTIONAL": "no blocking check", "VISUAL": "Looks right", "NOTHING": "changed nothing",
		"OUTSIDE": "outside its scope: AGENTS.md", "NOTEST": "ran no test", "MEDDLE": "changed while the checks ran",
	} {
		if review := r.Is(key, timeline.Review).Review; len(review) != 1 || !strings.Contains(review[0], reason) {
			t.Errorf("%s: %q, want %q", key, review, reason)
		}
	}
	r.Adds(plan.Branch)
}

// sendBack requests changes to step A, which then waits for review again.
func sendBack(r *jobstest.Rig, words string) run.Run {
	r.TB.Helper()
	review := r.ReviewRun("A")
	r.Check(review.RequestChanges(r.TB.Context(), review.Digest(), words))
	r.WorkAll()
	return r.Is("A", timeline.Review)
}

func TestRequestedChangesContinueOnTheKeptWork(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo red > a", "echo blue >> a")})
	plan := r.RunPlan(step("A", "a", ""))
	first := r.ReviewRun("A")
	if second := sendBack(r, "Add blue."); second.ParentID != first.Run.ID {
		t.Errorf("the second run follows %q", second.ParentID)
	}
	contains(t, r.Prompt("A", 1), "Add blue.")
	r.Fails(first.Approve(t.Context(), first.Digest()), fault.Conflict)

	r.Approve("A")
	if e := r.Details("A").Evidence; len(e) != 1 || e[0].Source != run.ByHuman {
		t.Errorf("evidence: %+v", e)
	}
	r.Holds(plan.Branch+":a", "red\nblue")
}

func TestAReviewersDetourLosesNoWork(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a; echo 1 > extra", "true", "rm extra")})
	plan := r.RunPlan(step("A", "a", "test -s a"))
	r.Worktree("A").Git("checkout", "-q", "--detach", "main")
	if !r.ReviewRun("A").Edited {
		t.Error("the human is not told that the worktree has changed")
	}
	contains(t, fmt.Sprint(sendBack(r, "Drop the extra file.").Review), "you sent back")

	// It is in scope now, and returns all the same.
	reasons := sendBack(r, "Really.").Review
	if len(reasons) != 1 || !strings.Contains(reasons[0], "You asked for changes") {
		t.Errorf("reasons: %q", reasons)
	}
	r.Approve("A")
	r.Adds(plan.Branch, "a")
}

func claim(r *jobstest.Rig, key string) run.Run {
	r.TB.Helper()
	r.Do("step_claim", args{"stepId": key})
	r.Work(key)
	return r.Run(key)
}

func TestAClaimedStepIsCheckedLikeAnyOther(t *testing.T) {
	r := jobstest.New(t, "")
	r.Configure("provider = \"absent\"\nsandbox = \"off\"\n[providers.absent]\nacp = [\"no-such-agent\"]\n")
	plan := r.Accept(r.Propose(step("A", "a", "grep -q good a || { echo not-good-yet; false; }")))
	submit := func(claimed run.Run, content string) {
		r.Worktree("A").Write(files{"a": content})
		r.Do("step_submit", args{"runId": claimed.ID})
		r.WorkAll()
	}
	first := claim(r, "A")
	contains(t, first.Brief, "Step A", "step_submit")
	r.Refuses(fault.StepBlocked, "step_claim", args{"stepId": "A"})
	submit(first, "bad\n")
	r.Failed("A", fault.CheckFailed)

	second := claim(r, "A")
	r.Refuses(fault.Conflict, "step_submit", args{"runId": first.ID})
	contains(t, second.Brief, "What is wrong now", "not-good-yet")
	submit(second, "good\n")
	r.Holds(plan.Branch+":a", "good")
}

func TestAClaimExpires(t *testing.T) {
	r := jobstest.New(t, "[limits]\nclaim_seconds = 3600")
	r.Accept(r.Propose(step("A", "a", "true")))
	claimed := claim(r, "A")
	pass(r, 50*time.Minute)
	r.Is("A", timeline.Running)
	pass(r, 11*time.Minute)
	r.Failed("A", fault.Interrupted)
	r.Refuses(fault.Conflict, "step_submit", args{"runId": claimed.ID})
}

func TestAStepHasItsProjectsVariables(t *testing.T) {
	r := jobstest.New(t, "")
	r.ConfigureProject(`env = {SHOP = "open"}`)
	r.Script(turns{"A": shell("echo $SHOP > a")})
	plan := r.RunPlan(step("A", "a", `test "$SHOP" = open`))
	if r.Holds(plan.Branch+":a", "open"); os.Getenv("SHOP") != "" {
		t.Error("the worker would pass the variable on to the jobs that it starts")
	}
}

func TestAnUnansweredPermissionExpires(t *testing.T) {
	r := jobstest.New(t, "permissions = 'ask'\n[limits]\npermission_seconds = 1")
	r.Script(turns{"A": {{Ask: &script.Permission{Kind: "execute", Command: "make"}, Shell: "echo 1 > a"}}})
	r.RunPlan(step("A", "a", "true"))
	r.Is("A", timeline.Review)
	contains(t, r.Transcript("A"), "expired")
}
