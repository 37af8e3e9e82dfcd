package branch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/jobs/jobstest"
)

type (
	args  = gatetest.Args
	files = gatetest.Files
	turns = script.Script
)

var (
	step     = gatetest.BuildStep
	shell    = gatetest.Shell
	contains = gatetest.Contains
)

const noRepairs = "[limits]\nrepairs = 0"

// git runs commands whose arguments have no spaces.
func git(r *jobstest.Rig, commands ...string) {
	r.TB.Helper()
	for _, command := range commands {
		r.Git(strings.Fields(command)...)
	}
}

// firstOfTwo has A approved, and B, which depends on it, not started.
func firstOfTwo(r *jobstest.Rig) timeline.Request {
	r.TB.Helper()
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	plan := r.Accept(r.Propose(step("A", "a", "test -s a"), step("B", "b", "test -s b", "A")))
	r.RunStep("A")
	r.Is("A", timeline.Approved)
	return plan
}

func TestTheUsersAmendmentOfTheBranchStands(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a; echo oops > a.junk"), "B": shell("echo 1 > b")})
	// B has work on top of A's old commit by the time that the user replaces it.
	plan := r.RunPlan(step("A", "a*", "test -s a"), step("B", "b", "", "A"))
	git(r, "switch -q "+plan.Branch, "rm -q a.junk", "commit -q --amend --no-edit", "switch -q main")
	amended := r.Git("rev-parse", plan.Branch)
	r.Approve("B")
	r.Delivers(plan, run.DeliveryReady)
	r.Adds(plan.Branch, "a", "b")
	if parent := r.Git("rev-parse", plan.Branch+"^"); parent != amended || r.Step("A").Commit != amended {
		t.Errorf("B follows %s and A is at %s, want %s", parent, r.Step("A").Commit, amended)
	}
}

func TestWorkThatIsGoneIsNeitherBuiltOnNorCalledApproved(t *testing.T) {
	for name, lose := range map[string]func(r *jobstest.Rig, branch string){
		"reset": func(r *jobstest.Rig, branch string) { r.Git("branch", "-f", branch, "main") },
		"cloned afresh": func(r *jobstest.Rig, _ string) {
			fresh := filepath.Join(r.Folder, "fresh")
			r.Git("clone", "-q", "--no-local", "--single-branch", ".", fresh)
			r.Check(os.RemoveAll(r.Repo))
			r.Check(os.Rename(fresh, r.Repo))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			plan := firstOfTwo(r)
			lose(r, plan.Branch)
			r.RunStep("B")
			contains(t, r.Failed("B", fault.StepBlocked).Error, "work of A")
			contains(t, r.Failed("A", fault.Conflict).Error, "no longer has its commit")

			r.RunStep("A")
			r.RunStep("B")
			r.Delivers(plan, run.DeliveryReady)
			r.Adds(plan.Branch, "a", "b")
		})
	}
}

func TestADeletedBranchReturnsWithItsApprovedWork(t *testing.T) {
	r := jobstest.New(t, "")
	plan := firstOfTwo(r)
	r.Git("branch", "-D", plan.Branch)
	r.RunStep("B")
	r.Adds(plan.Branch, "a", "b")
}

func TestABranchNamedGateIsNoObstacle(t *testing.T) {
	r := jobstest.New(t, "")
	r.Git("branch", "gate")
	r.Adds(firstOfTwo(r).Branch, "a")
}

func TestTheBranchDoesNotMoveUnderTheUsersCheckout(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a")})
	plan := r.Accept(r.Propose(step("A", "a", "test -s a")))
	r.Git("checkout", "-q", plan.Branch)
	r.RunStep("A")
	contains(t, fmt.Sprint(r.Is("A", timeline.Review).Review), "checked out")
	review := r.ReviewRun("A")
	r.Fails(review.Approve(t.Context(), review.Digest()), fault.Conflict)
	r.RequireUntouched()

	r.Git("checkout", "-q", "main")
	r.Approve("A")
	r.Adds(plan.Branch, "a")
}

func TestAStepStartsFromTheWorkOfAnotherPlan(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("cat a later > b")})
	r.RunPlan(step("A", "a", "test -s a"))
	r.Commit(files{"later": "2\n"})
	plan := r.RunPlan(step("B", "b", "test -s b", r.Step("A").ID))
	r.Holds(plan.Branch+":b", "1\n2")

	summary, err := r.Delivers(plan, run.DeliveryReady).Summary(t.Context())
	if r.Check(err); len(summary.Others) > 0 {
		t.Errorf("borrowed work is taken for somebody else's: %+v", summary.Others)
	}
}

func TestAMergeBetweenPlansIsSignedAndChecked(t *testing.T) {
	r := jobstest.New(t, noRepairs)
	r.Executable(".git/signer", `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2
		printf -- '-----BEGIN PGP SIGNATURE-----\n\nx\n-----END PGP SIGNATURE-----\n'`)
	r.Script(turns{"A": shell("echo 1 > a"), "B": shell("echo 1 > b")})
	r.RunPlan(step("A", "a", "test -s a"))
	r.Commit(files{"later": "2\n"})
	r.Git("config", "gpg.program", r.Repo+"/.git/signer")
	r.Git("config", "commit.gpgSign", "true")
	plan := r.RunPlan(step("B", "b", "test -e ~/mended", r.Step("A").ID))
	r.Failed("B", fault.CheckFailed)
	r.Adds(plan.Branch)

	r.In(r.Home).Write(files{"mended": ""})
	r.RunStep("B")
	if changed := r.Is("B", timeline.Approved).Changed; len(changed) != 1 {
		t.Errorf("B changed %v", changed)
	}
	contains(t, r.Git("cat-file", "commit", plan.Branch+"^"), "Merge earlier work", "gpgsig")
}

func TestAConflictBetweenPlansIsResolvedAndReviewed(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo plan > shared"), "B": shell("echo both > shared; echo 1 > b")})
	r.RunPlan(step("A", "shared", "true"))
	r.Commit(files{"shared": "main\n"})
	plan := r.RunPlan(step("B", "b", "true", r.Step("A").ID))
	contains(t, r.Prompt("B", 0), "conflict in: shared")
	contains(t, fmt.Sprint(r.Is("B", timeline.Review).Review), "from outside the plan")
	r.Approve("B")
	r.Holds(plan.Branch+":shared", "both")
	r.Git("merge-base", "--is-ancestor", r.Step("A").Commit, plan.Branch)
}
