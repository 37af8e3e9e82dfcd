package jobs_test

import (
	"fmt"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/jobs/jobstest"
)

func check(name, command, more string) string {
	return fmt.Sprintf("[[checks]]\nname = %q\ncommand = %q\n%s\n", name, command, more)
}

const noFixme = "! grep -Hn FIXME *.txt"

func withChecks(t *testing.T, gateFile string) *jobstest.Rig {
	r := jobstest.New(t, "[limits]\nrepairs = 1")
	r.Commit(gatetest.Files{"gate.toml": gateFile, "old.txt": "FIXME old\n"})
	return r
}

func TestAProjectsCheckSendsBackOnlyWhatIsNew(t *testing.T) {
	r := withChecks(t, `commit_message = "feat: {title}"`+"\n"+check("lint", noFixme, "")+check("away", "no-such-linter", ""))
	r.Script(turns{"A": shell("printf 'FIXME new\\nFIXME old\\n' > old.txt", "printf 'fine\\nFIXME old\\n' > old.txt")})
	id := r.Propose(step("A", "old.txt", "true"))
	if shown := r.Request(id).Checks; len(shown) != 2 || r.ReviewPlan(id).Checks.Missing["no-such-linter"] == "" {
		t.Errorf("the proposal has %+v, and its page %+v", shown, r.ReviewPlan(id).Checks)
	}
	plan := r.AcceptAndRun(id)
	reason := r.Delivers(plan, run.DeliveryReady).Reason
	contains(t, r.Prompt("A", 0), "The project's checks", noFixme, "away (it cannot run here")
	contains(t, r.Prompt("A", 1), "These findings are new:\n\n- old.txt:1:FIXME new\n\n")
	contains(t, reason, "Its one finding was there before", `"no-such-linter" cannot run here`)
	contains(t, r.Git("log", "-1", "--format=%s", plan.Branch), "feat: Step A")
}

func TestWhatOnlyTheFinalCheckFindsIsNoExcuseForTheStepThatFinishes(t *testing.T) {
	r := withChecks(t, check("lint", noFixme, `when = "final"`))
	r.Script(turns{"A": shell("echo FIXME new > a.txt"), "finish": shell("echo more >> a.txt", "echo fine > a.txt")})
	plan := r.RunPlan(step("A", "a.txt", "true"))
	r.Delivers(plan, run.DeliveryReady)
	contains(t, r.Prompt("finish", 0), "- a.txt:1:FIXME new")
	contains(t, r.Prompt("finish", 1), "- a.txt:1:FIXME new")
	r.Holds(plan.Branch+":a.txt", "fine")
}

func TestTheAcceptedChecksStayWhateverAStepOrAnAmendmentDoes(t *testing.T) {
	r := withChecks(t, check("lint", noFixme, "")+check("unwanted", "test ! -e b.txt", ""))
	r.Script(turns{"A": shell(": > gate.toml"), "B": shell("echo FIXME > b.txt")})
	review := r.ReviewPlan(r.Propose(step("A", "gate.toml", "true")))
	review.Checks.Unticked = []string{"unwanted"}
	r.Check(review.Accept(t.Context(), review.Digest(), true))
	r.WorkAll()
	contains(t, strings.Join(r.Is("A", timeline.Review).Review, " "), "It changed gate.toml")

	r.AcceptAndRun(r.Amend(review.Request.ID, timeline.Amendment{Add: []timeline.Step{step("B", "b.txt", "true")}}))
	r.WorkAll()
	if failed := r.Failed("B", fault.CheckFailed).Error; !strings.Contains(failed, "FIXME") || strings.Contains(failed, "-e b.txt") {
		t.Errorf("B: %s", failed)
	}
	stuck := r.ReviewRun("B")
	r.Check(stuck.Waive(t.Context(), stuck.Digest(), "project:lint", "It is meant."))
	r.Approve("A")
	contains(t, r.Delivers(review.Request, run.DeliveryReady).Reason, "1 waived")
}

func TestTheTestsThatAStepReachesStandInForThoseLeftToTheEnd(t *testing.T) {
	r := withChecks(t, check("test", "true", "type = 'test'\nwhen = 'final'"))
	r.Accept(r.Propose(step("A", "cart.py", "true")))
	if got := r.Step("A").ProjectChecks; len(got) != 1 || !strings.Contains(got[0].Command, "test_checkout.py") {
		t.Errorf("the step has %+v", got)
	}
}

func TestNoAgentIsPaidForACheckThatCannotRun(t *testing.T) {
	r := jobstest.New(t, "")
	r.Commit(gatetest.Files{"Makefile": "lint:\n\t@echo 'Oops! Something went wrong!'; grep -q fine Makefile.none\n"})
	r.ConfigureProject("checks = []")
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	linted := step("B", "b", "test -s b")
	linted.Gates = append(linted.Gates, timeline.Gate{Type: "code", Command: "make lint"})
	r.RunPlan(step("A", "a", "no-such-linter a"), linted)
	for _, key := range []string{"A", "B"} {
		if failed := r.Failed(key, fault.SetupFailed); failed.Prompts > 0 || !strings.Contains(failed.Error, "cannot run here") {
			t.Errorf("%s: %+v", key, failed)
		}
	}
	r.RunStep("A")
	r.Failed("A", fault.CheckFailed)

	stuck := r.ReviewRun("B")
	if waivable := stuck.Actions.Waivable; len(waivable) != 1 {
		t.Fatalf("it offers to waive %+v", waivable)
	}
	r.Check(stuck.Waive(t.Context(), stuck.Digest(), stuck.Actions.Waivable[0].ID, "It is broken."))
	r.WorkAll()
	r.Is("B", timeline.Approved)
}

func TestATrialRunsTheChosenChecksOnThePlansCommit(t *testing.T) {
	r := withChecks(t, "setup = 'touch made'\n"+check("a", "test -e made", "")+check("b", noFixme, "")+
		check("c", "no-such-linter", "")+check("d", "false", ""))
	id := r.Propose(step("A", "a", "touch effect"))
	review := r.ReviewPlan(id)
	review.Checks.Unticked = []string{"d"}
	digest := review.Digest()
	r.Check(review.Try(t.Context(), digest))
	r.WorkAll()
	review = r.ReviewPlan(id)
	got := review.Request.Trial.Results
	if len(got) != 3 || !got[0].Passed || got[1].Passed || !strings.Contains(got[1].Output, "FIXME old") || got[2].CannotRun == "" {
		t.Fatalf("the trial: %+v", review.Request.Trial)
	}
	r.Check(review.Accept(t.Context(), digest, false))
}

func TestAWrongGateFileIsRefusedWithItsLine(t *testing.T) {
	r := withChecks(t, check("lint", "true", "wen = 'final'"))
	refusal := r.Refuses(fault.ConfigInvalid, "timeline_draft", args{"goal": "anything"})
	contains(t, refusal, "gate.toml: line 4", `did you mean "when"`)
}

func TestAClaimedStepIsHeldToTheProjectsChecks(t *testing.T) {
	r := withChecks(t, check("lint", noFixme, ""))
	r.Accept(r.Propose(step("Lint", "a.txt", "true")))
	claimed := claim(r, "Lint")
	contains(t, claimed.Brief, noFixme)
	r.Worktree("Lint").Write(files{"a.txt": "FIXME new\n"})
	r.Do("step_submit", args{"runId": claimed.ID})
	r.WorkAll()
	contains(t, r.Failed("Lint", fault.CheckFailed).Error, "FIXME")
}
