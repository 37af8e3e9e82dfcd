package jobs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3/driver"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/decide"
	"gate/tools/gc"
	"gate/tools/jobs"
	"gate/tools/jobs/jobstest"
)

// breakGit makes every git command in the repository fail, until the function that it returns is called.
func breakGit(r *jobstest.Rig) (mend func()) {
	r.TB.Helper()
	head := filepath.Join(r.Repo, ".git", "HEAD")
	r.Check(os.Rename(head, head+".away"))
	return func() { r.Check(os.Rename(head+".away", head)) }
}

// damage changes the database behind Gate's back.
func damage(r *jobstest.Rig, statement string) {
	r.TB.Helper()
	db, err := driver.Open(r.Host.Home.StateFile())
	r.Check(err)
	defer db.Close()
	_, err = db.ExecContext(r.TB.Context(), statement)
	r.Check(err)
}

// dueForItsFinalCheck returns a plan whose last step has landed, and for which nothing has been done since.
func dueForItsFinalCheck(r *jobstest.Rig) timeline.Request {
	r.TB.Helper()
	r.Script(turns{"A": shell("echo 1 > a")})
	plan := r.AcceptAndRun(r.Propose(step("A", "a", "true")))
	r.WorkAtOnce("A")
	r.Check(branch.Land(r.TB.Context(), r.Project(), plan.Branch))
	return plan
}

// otherProject has the rig's calls go to a second repository.
func otherProject(r *jobstest.Rig) {
	other := r.In(filepath.Join(r.Folder, "other"))
	other.Write(gatetest.Shop)
	other.Git("init", "-q")
	other.Commit(nil)
	r.Host.Dir = other.Repo
}

func requireOneProblem(r *jobstest.Rig, says string) {
	r.TB.Helper()
	problems, err := jobs.ReconcileAll(r.TB.Context(), r.Host)
	r.Check(err)
	if len(problems) != 1 {
		r.TB.Fatalf("the problems are %v", problems)
	}
	contains(r.TB, problems[0].Error(), says)
}

func TestAFinalCheckThatWasCutShortIsNotForgotten(t *testing.T) {
	r := jobstest.New(t, "")
	plan := dueForItsFinalCheck(r)
	mend := breakGit(r)
	requireOneProblem(r, plan.Branch)
	mend()

	// Reading the branch's status would mark it again, so only the record is read.
	r.Reconcile()
	r.WorkAll()
	record, err := state.Branches.Load(t.Context(), r.Project().State, plan.Branch)
	if r.Check(err); record.Final.State != run.FinalPassed || record.Due {
		t.Errorf("the branch is %+v", record)
	}
}

func TestAFailureOfGitInOneProjectHoldsUpNoOther(t *testing.T) {
	r := jobstest.New(t, "")
	plan := dueForItsFinalCheck(r)
	breakGit(r)
	otherProject(r)
	r.Accept(r.Propose(step("B", "b", "true")))
	r.Start("B")
	requireJobs(r, "B")
	requireOneProblem(r, plan.Branch)
}

func TestAStepThatCannotBeReadFailsTheCallsOfItsOwnProject(t *testing.T) {
	r := jobstest.New(t, "")
	r.Accept(r.Propose(step("A", "a", "true")))
	r.Start("A")
	damaged := r.Project()
	otherProject(r)
	r.Accept(r.Propose(step("B", "b", "true")))
	damage(r, `UPDATE nodes SET body = json_set(body, '$.failures', 'many') WHERE body ->> 'key' = 'A'`)

	contains(t, fmt.Sprint(jobs.Reconcile(t.Context(), damaged)), "read a stored step")
	r.Do("step_start", args{"stepId": "B"})
	requireOneProblem(r, damaged.ID)
}

func TestAFailedReadIsNotTakenForAbsence(t *testing.T) {
	for _, table := range []string{"autoruns", "branches"} {
		r := jobstest.New(t, "")
		id := r.Propose(step("A", "a", "true"))
		damage(r, "ALTER TABLE "+table+" RENAME TO unreadable")
		_, err := decide.ReviewPlan(t.Context(), r.Host, id)
		contains(t, fmt.Sprint(err), "no such table: "+table)
	}
}

func TestAnArtifactStaysWhileItsRecordCannotBeRead(t *testing.T) {
	r := jobstest.New(t, "")
	r.Project()
	artifact, longAgo := r.Host.Home.Artifact("evd_a"), time.Now().AddDate(-1, 0, 0)
	r.In(filepath.Dir(artifact)).Write(files{"evd_a": "a screenshot"})
	r.Check(os.Chtimes(artifact, longAgo, longAgo))
	damage(r, "ALTER TABLE evidence RENAME TO unreadable")

	report, err := gc.Run(t.Context(), r.Host, gc.Options{LogAge: time.Hour})
	contains(t, fmt.Sprint(err), "no such table")
	if _, err := os.Stat(artifact); err != nil {
		t.Errorf("%v, after %+v", err, report)
	}
}

func TestAPlanGoesOnByItselfWhereItsBranchIs(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a")})
	r.RunPlan(step("A", "a", ""), step("B", "b", "true", "A"))
	indexIn := func(dir string) (runsByItself bool) {
		r.Host.Dir = dir
		_, err := r.Host.Connect(t.Context())
		r.Check(err)
		return len(jobstest.Read(r, state.AutoRuns.All)) > 0
	}
	clone, renamed := filepath.Join(r.Folder, "clone"), filepath.Join(r.Folder, "renamed")
	r.Git("clone", "-q", ".", clone)
	r.Check(os.Rename(r.Repo, renamed))
	if indexIn(clone) {
		t.Error("it runs in a clone that lacks its branch")
	}
	r.Check(os.RemoveAll(clone))
	if !indexIn(renamed) {
		t.Error("it does not run in the renamed checkout")
	}
	r.Approve("A")
	requireJobs(r, "B")
}

func TestAStepWhoseGitIsKilledIsInterrupted(t *testing.T) {
	r := jobstest.New(t, "")
	r.Script(turns{"A": shell("echo 1 > a")})
	r.Executable(".git/hooks/pre-commit", "kill -9 $PPID")
	r.RunPlan(step("A", "a", "test -s a"))
	if ended := r.Failed("A", fault.Interrupted); ended.Status != run.Interrupted {
		t.Errorf("the run is %s", ended.Status)
	}
}
