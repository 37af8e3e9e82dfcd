package branch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/jobs/jobstest"
	"gate/tools/planning"
)

func plainSteps(uncommitted bool, steps ...timeline.Step) gatetest.Args {
	return gatetest.Args{"goal": "change the cart", "plan": timeline.Submission{Steps: steps}, "uncommitted": uncommitted}
}

func TestAPlanFromUncommittedWorkIsTakenWhileThatIsStillDirty(t *testing.T) {
	r := jobstest.New(t, "")
	r.Write(files{"cart.py": "mine\n", "sub/new": "new\n", "id_rsa": "private\n"})
	r.Git("add", "cart.py")
	r.Git("rm", "-q", "weather.py")
	dirty := r.Git("status", "--porcelain")
	r.Script(turns{"M1": shell("echo theirs >> cart.py")})
	proposed := jobstest.Call[planning.Result](r, "timeline_draft", plainSteps(true, step("M1", "cart.py", "test -s sub/new")))
	if p := proposed.Provenance; !slices.Equal(p.Uncommitted.Files, []string{"cart.py", "sub/new", "weather.py"}) ||
		!slices.Equal(p.DirtyFiles, []string{"id_rsa"}) || r.Request(proposed.ID).Staleness.State != timeline.Current {
		t.Errorf("it rests on %+v", p)
	}
	plan := r.AcceptAndRun(proposed.ID)
	r.WorkAll()
	r.Delivers(plan, run.DeliveryReady)
	r.Adds(plan.Branch, "cart.py", "sub/new", "weather.py")
	if now := r.Git("status", "--porcelain"); now != dirty || r.Git("rev-parse", "HEAD") != r.Base {
		t.Errorf("the checkout was\n%s\nand is\n%s", dirty, now)
	}

	r.Write(files{"sub/new": "edited since\n"})
	take := exec.Command("sh", "-c", r.Status(plan).Take)
	take.Dir = filepath.Join(r.Repo, "sub")
	if out, err := take.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", take, err, out)
	}
	for name, want := range (files{"cart.py": "mine\ntheirs\n", "sub/new": "edited since\n"}) {
		if got, _ := os.ReadFile(filepath.Join(r.Repo, name)); string(got) != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}

	r.Git("stash", "-u")
	if got := r.Status(plan).Take; got != "git merge "+plan.Branch {
		t.Errorf("a clean checkout is offered %s", got)
	}
	r.Git("stash", "pop")
	r.Commit(files{"sub/new": "new\n"})
	r.Delivers(plan, run.DeliveryMerged)
}

func TestADirtyFileThatAStepNamesIsTheFirstFinding(t *testing.T) {
	r := jobstest.New(t, "")
	r.Write(files{"cart.py": "mine\n", "weather.py": "mine\n", "test_new.py": ""})
	steps := []timeline.Step{step("A", "cart.py", ""), step("B", "b", "python3 ./test_new.py")}
	lint := jobstest.Call[planning.Result](r, "timeline_draft", plainSteps(false, steps...)).Lint
	gatetest.Contains(t, lint[0].Message, "A will not see the uncommitted changes to cart.py", "uncommitted: true")
	gatetest.Contains(t, lint[1].Message, "B will not see", "test_new.py")

	first := r.Do("timeline_draft", plainSteps(true, steps...))
	again := jobstest.Call[planning.Result](r, "planning_reground",
		gatetest.Args{"planningId": first, "plan": timeline.Submission{Steps: steps}})
	if len(again.Provenance.Uncommitted.Files) != 3 || again.Lint[0].Kind == timeline.DirtyFile {
		t.Errorf("re-grounded, it rests on %+v, with %+v", again.Provenance, again.Lint)
	}
}

func TestEditsThatGitOverlooksAreNoUncommittedWork(t *testing.T) {
	r := jobstest.New(t, "")
	r.Write(files{"cart.py": "local\n", "weather.py": "staged\n"})
	git(r, "add weather.py", "update-index --skip-worktree cart.py", "update-index --assume-unchanged weather.py")
	draft := func(uncommitted bool) timeline.Provenance {
		in := plainSteps(uncommitted, step("A", "cart.py", ""))
		return jobstest.Call[planning.Result](r, "timeline_draft", in).Provenance
	}
	dirty, taken := draft(false).DirtyFiles, draft(true).Uncommitted.Files
	if want := []string{"weather.py"}; !slices.Equal(dirty, want) || !slices.Equal(taken, want) {
		t.Errorf("the user is asked to commit %q, and a plan takes %q", dirty, taken)
	}
}

func TestUncommittedWorkWithASecretIsRefused(t *testing.T) {
	r := jobstest.New(t, "")
	token := strings.Repeat("k3Yz", 6)
	t.Setenv("SHOP_TOKEN", token)
	r.Write(files{"cart.py": "\nkey = '" + token + "'\n"})
	gatetest.Contains(t, r.Refuses(fault.Forbidden, "timeline_draft", plainSteps(true, step("A", "a", ""))), "cart.py:2")
	if refs := r.Git("for-each-ref", "refs/gate"); refs != "" {
		t.Errorf("it is kept under %s", refs)
	}
}
