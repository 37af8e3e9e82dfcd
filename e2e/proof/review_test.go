package proof_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

// The rules are tested in tools/jobs. These are the ways in.

const (
	halving = `{"findings": [{"path": "half.sh", "line": 1, "message": "It rounds up.", "blocking": true,
		"test": {"path": "tests/odd_test.sh", "content": "test $(sh half.sh 5) = 2\n"}}]}`
	allTests = `for f in tests/*_test.sh; do sh "$f" || exit 1; done`
)

var halves = files{"half.sh": "echo $(($1 / 2))\n", "tests/even_test.sh": "test $(sh half.sh 4) = 2\n"}

func TestCheckReviewsInAScratchTreeAndWritesTestsOnlyIfAsked(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, halves)
	u.Sandboxed = true
	u.UseScriptedAgent("")
	u.Script(script.Script{script.Reviewer(""): {{Shell: "rm half.sh; echo 1 > litter", Say: halving}}})
	u.Write(files{"half.sh": "echo $((($1 + 1) / 2))\n"})

	stdout, stderr, code := u.Try("check", "--review", "--goal", "Halve a zebrafish", "--", allTests)
	contains(t, stdout+stderr, "confirmed: half.sh:1: It rounds up.", "test $(sh half.sh 5) = 2", "CHECK_FAILED")
	contains(t, u.Prompt(script.Reviewer(""), 0), "Halve a zebrafish")
	if status := u.Git("status", "--porcelain"); code != 1 || strings.TrimSpace(status) != "M half.sh" {
		t.Errorf("exit code %d, and the checkout has %q", code, status)
	}

	stdout, _, _ = u.Try("check", "--review", "--write-tests", "--format", "github", "--", allTests)
	contains(t, stdout, "::error file=half.sh,line=1", "wrote tests/odd_test.sh")
	contains(t, u.Git("status", "--porcelain"), "?? tests/odd_test.sh")

	u.Script(script.Script{script.Reviewer(""): {{Fail: "no model"}}})
	stdout, stderr, _ = u.Try("check", "--review", "--", "true")
	contains(t, stdout+stderr, "left unfinished by scripted", "PROVIDER_FAILED", "no model")

	_, stderr, _ = u.Try("check", "--write-tests", "--", allTests)
	contains(t, stderr, "INVALID_ARGUMENT", "add --review")
}

func TestCheckShowsTheReviewerNoMoreThanAStepWould(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, halves)
	u.Commit(files{".gitignore": ".env\n*.pyc\nlocal/\nlinked\nnode_modules\n", "tracked.pem": "shown\n"})
	u.UseScriptedAgent(fmt.Sprintf("[projects.%q]\ncopy = ['local/*.db']", u.Repo))
	u.Write(files{
		"half.sh": "echo $((($1 + 1) / 2))\n", ".env": "hush", "tracked.pem": "hush", "new/prod.pem": "hush",
		"local/settings.py": "hush", "__pycache__/settings.pyc": "hush",
		"local/seed.db": "shown", "local/venv/pyvenv.cfg": "shown", "node_modules/a/ca.pem": "shown", "new/notes.txt": "shown",
	})
	if err := os.Symlink(filepath.Join(u.Repo, "local"), filepath.Join(u.Repo, "linked")); err != nil {
		t.Fatal(err)
	}
	seen := filepath.Join(u.Folder, "seen")
	u.Script(script.Script{script.Reviewer(""): {{
		Shell: fmt.Sprintf(`find -L . -name .git -prune -o -type f -exec grep -He hush -e shown {} + | sort > %q`, seen),
		Say:   strings.Replace(halving, "test $(", "test ! -e .env || test $(", 1),
	}}})

	stdout, _, _ := u.Try("check", "--review", "--", allTests)
	contains(t, stdout, "\nconfirmed: half.sh:1")
	contains(t, u.Prompt(script.Reviewer(""), 0), "were left out")
	const want = "./local/seed.db:shown ./local/venv/pyvenv.cfg:shown ./new/notes.txt:shown " +
		"./node_modules/a/ca.pem:shown ./tracked.pem:shown"
	if got, err := os.ReadFile(seen); err != nil || strings.Join(strings.Fields(string(got)), " ") != want {
		t.Errorf("the reviewer saw %s: %v", got, err)
	}
}

func TestTheReviewerIsShownAtAcceptanceAndWorksInTheSandbox(t *testing.T) {
	t.Parallel()
	s := gatetest.NewSandboxedScene(t, "reviewer = ''")
	s.Commit(halves)
	s.Script(script.Script{
		"S1":                  gatetest.Shell(`echo 'echo $((($1 + 1) / 2))' > half.sh`, `echo 'echo $(($1 >> 1))' > half.sh`),
		script.Reviewer("S1"): {{Shell: "rm half.sh; git commit -qam gone", Say: halving}},
	})
	plan := s.Propose(gatetest.Step("S1", "half.sh", allTests))
	contains(t, s.Human().Read(plan.ReviewURL), "try to break each step", `name="reviewer" value="yes" checked`)
	s.Human().Press(plan.ReviewURL, "Accept and run", "")
	landed := s.Reach("S1", timeline.Approved)
	if got := s.Git("diff", "--name-status", "main", landed.PlanBranch); got != "M\thalf.sh\nA\ttests/odd_test.sh" || len(landed.Notices) > 0 {
		t.Errorf("the branch has %q, with %q", got, landed.Notices)
	}
}
