package jobs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/state"
	"gate/tools/jobs/jobstest"
	"gate/tools/runs"
)

// till is a project whose tests are lines of tests/*_test.sh, and report as TAP.
var till = files{
	"till.sh": "total() { echo $(($1 + $2)); }\nhalf() { echo $(($1 / 3)); }\n",
	"run_tests.sh": `. ./till.sh; n=0; bad=0
is() { n=$((n+1)); if [ "$2" = "$3" ]; then echo "ok $n - $1"; else bad=1; echo "not ok $n - $1"; echo "# got $2"; fi; }
for f in tests/*_test.sh; do sh -n "$f" || { echo "1..0"; echo "Bail out! $f"; exit 1; }; done
for f in tests/*_test.sh; do . "./$f"; done
echo "1..$n"; exit $bad
`,
	"tests/till_test.sh": "is adds $(total 1 2) 3\n",
}

const (
	refundPath = "tests/refund_test.sh"
	refundTest = "is refund $(total 5 -2) 3\n"
	// Both let the second price be absent. The first loses a refund.
	careless = `sed -i.bak '1s/.*/total() { b=${2:-0}; echo $(($1 + ${b#-})); }/' till.sh; rm till.sh.bak; `
	mended   = `sed -i.bak '1s/.*/total() { echo $(($1 + ${2:-0})); }/' till.sh; rm till.sh.bak; `
)

var reviewerOfA = script.Reviewer("A")

type claimed struct {
	Message   string        `json:"message"`
	Blocking  bool          `json:"blocking"`
	Requested bool          `json:"requested"`
	Test      *run.TestFile `json:"test,omitempty"`
}

func withTest(path, content string) claimed {
	return claimed{Message: "It loses a refund.", Blocking: true, Test: &run.TestFile{Path: path, Content: content}}
}

func finds(claims ...claimed) script.Turn {
	encoded, _ := json.Marshal(append([]claimed{}, claims...))
	return script.Turn{Say: fmt.Sprintf(`I looked. {"findings": %s}`, encoded)}
}

var refund = finds(withTest(refundPath, refundTest))

func newTill(t *testing.T, settings string, author []script.Turn, reviewer ...script.Turn) *jobstest.Rig {
	r := jobstest.New(t, "reviewer = ''\n"+settings)
	r.Commit(till)
	r.Script(turns{"A": author, reviewerOfA: reviewer})
	return r
}

func tillStep() timeline.Step { return gatetest.Step("A", "till.sh", "sh run_tests.sh") }

func requireStates(r *jobstest.Rig, want string) []run.Finding {
	r.TB.Helper()
	findings, states := r.Run("A").Proof.Findings, []string{}
	for _, f := range findings {
		states = append(states, string(f.State))
	}
	if got := strings.Join(states, " "); got != want {
		r.TB.Fatalf("the findings are %q, want %q: %+v\n%s", got, want, findings, r.Transcript("A"))
	}
	return findings
}

func TestAConfirmedTestLandsWithItsFix(t *testing.T) {
	litter := refund
	litter.Shell, litter.CostUSD = "echo spoilt > till.sh; echo 1 > litter", 0.25
	author := []script.Turn{{Shell: careless, Say: "My own account.", CostUSD: 1}, {Shell: mended, CostUSD: 2}}
	r := newTill(t, "", author, litter, finds())
	asked := tillStep()
	asked.Files = append(asked.Files, "README.md")
	plan := r.RunPlan(asked)

	landed := r.Is("A", timeline.Approved)
	requireStates(r, "fixed")
	r.Holds(plan.Branch+":"+refundPath, strings.TrimSpace(refundTest))
	gatetest.Lacks(t, r.Git("ls-tree", "--name-only", plan.Branch), "litter")
	contains(t, r.Prompt(reviewerOfA, 0), "Step A", "${b#-}", "sh run_tests.sh", "whole cents", "did not. See whether", "README.md")
	gatetest.Lacks(t, r.Prompt(reviewerOfA, 0), "My own account")
	contains(t, r.Prompt("A", 1), "F1: It loses a refund.", refundPath, "got 7")
	contains(t, r.Prompt(reviewerOfA, 1), "reviewed before", "do not give it again")
	if landed.Usage.CostUSD != 2.25 || landed.Reviewing.Usage.CostUSD != 0.25 || landed.Reviewing.Seconds < 2 {
		t.Errorf("of %+v, the reviewer spent %+v", landed.Usage, landed.Reviewing)
	}
}

func TestGateGivesEachFindingItsState(t *testing.T) {
	old, asked := withTest("tests/half_test.sh", "is halves $(half 6) 3\n"), withTest("tests/odd_test.sh", "is odd $(half 9) 4\n")
	asked.Requested = true
	flaky := fmt.Sprintf("is flaky $(mkdir %q 2>&-; echo $?) 1\n", filepath.Join(t.TempDir(), "seen"))
	r := newTill(t, noRepairs, shell(careless), finds(
		withTest(refundPath, refundTest),
		withTest("tests/plain_test.sh", "is plain $(total 2 2) 4\n"),
		old, asked,
		withTest("tests/flaky_test.sh", flaky),
		withTest("other/elsewhere_test.sh", "is elsewhere 1 2\n"),
		claimed{Message: "It smells."},
	))
	r.RunPlan(tillStep())
	held := r.Is("A", timeline.Review)
	found := requireStates(r, "confirmed refuted confirmed confirmed unconfirmed unconfirmed unconfirmed")
	if !found[2].Preexisting || found[2].Blocking || !found[3].Open() || found[0].Preexisting {
		t.Errorf("findings: %+v", found)
	}
	contains(t, found[4].Remark+found[5].Remark, "not again", "No check was seen to run")
	contains(t, fmt.Sprint(held.Review), "objects, and its test fails")

	for range 2 {
		r.Check(r.ReviewRun("A").FileIssue(t.Context(), found[2].ID))
	}
	if issues := jobstest.Read(r, state.Issues.All); len(issues) != 1 || !strings.Contains(issues[0].Body, "half 6") {
		t.Errorf("issues: %+v", issues)
	}
}

func TestATestMustBeANewFileOfTestsThatLoads(t *testing.T) {
	claims := []claimed{withTest("tests/broken_test.sh", "if then\n"), withTest("tests/huge_test.sh", strings.Repeat("#\n", 20_000))}
	for _, path := range []string{
		"../escape_test.sh", "/tmp/escape_test.sh", ".git/hooks/x_test.sh", "tests/till_test.sh", "other.sh",
		"tests/conftest.py", "linked/x_test.sh", "__pycache__/x_test.sh",
	} {
		claims = append(claims, withTest(path, refundTest))
	}
	r := newTill(t, "", shell(careless), finds(claims...))
	r.Check(os.Symlink(r.Folder, filepath.Join(r.Repo, "linked")))
	r.Commit(nil)
	r.RunPlan(tillStep())
	held := r.Is("A", timeline.Review)
	for i, f := range requireStates(r, strings.TrimSpace(strings.Repeat("unconfirmed ", len(claims)))) {
		if i == 0 && f.Remark != "Its test does not load." || i > 0 && f.Test != nil {
			t.Errorf("%s: %+v", claims[i].Test.Path, f)
		}
	}
	if len(held.Changed) != 1 || r.Prompts("A") != 2 {
		t.Errorf("after %d prompts it has changed %q", r.Prompts("A"), held.Changed)
	}
}

func TestAnExitCodeConfirmsOnlyATestThatLoads(t *testing.T) {
	const breaks = "sed -i.bak 's/^half.*/third() { typo; }/' till.sh; rm till.sh.bak; "
	r := newTill(t, noRepairs, shell(breaks+careless), finds(
		withTest("typo_test.sh", ". ./till.sh; third 3\n"),
		withTest("removed_test.sh", ". ./till.sh; half 2\n"),
		withTest("syntax_test.sh", "if then\n"),
		withTest("name_test.sh", "no_such_total 5 -2\n"),
		withTest("refund_test.sh", ". ./till.sh; test $(total 5 -2) = 3\n"),
	))
	r.Commit(files{"plain_test.sh": "true\n"})
	r.RunPlan(gatetest.Step("A", "till.sh", `for f in *_test.sh; do sh "$f" || exit 1; done`))
	requireStates(r, "confirmed confirmed unconfirmed unconfirmed confirmed")
}

func TestTheAuthorCannotQuietlyWeakenOrDropATest(t *testing.T) {
	const weaken = "echo 'is refund 1 1' > " + refundPath
	for name, c := range map[string]struct{ repair, state, file, holds string }{
		"formats it":          {mended + "echo 'is  refund \"$(total 5 -2)\" 3' > " + refundPath, "fixed", refundPath, "is  refund"},
		"moves it":            {mended + "cat " + refundPath + " >> tests/till_test.sh; rm " + refundPath, "fixed", "tests/till_test.sh", "total 5 -2"},
		"fixes and weakens":   {mended + weaken, "fixed", refundPath, "total 5 -2"},
		"fixes and drops":     {mended + "rm " + refundPath, "fixed", refundPath, "total 5 -2"},
		"only weakens":        {weaken, "confirmed", "", ""},
		"expects another sum": {"echo '# x' >> till.sh; echo 'is refund $(total 5 -2) 7' > " + refundPath, "confirmed", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTill(t, "", shell(careless, c.repair), refund)
			plan := r.RunPlan(tillStep())
			requireStates(r, c.state)
			if c.file != "" {
				r.Is("A", timeline.Approved)
				contains(t, r.Git("show", plan.Branch+":"+c.file), c.holds)
			} else if held := r.Is("A", timeline.Review); len(held.Changed) != 1 || r.Prompts("A") > 1+run.MaxRounds {
				t.Errorf("after %d prompts it has changed %q", r.Prompts("A"), held.Changed)
			}
		})
	}
}

func TestAFormattedTestIsKeptBesideOneThatNeedsTheRepair(t *testing.T) {
	const (
		formats = "echo 'is  refund $(total 5 -2) 3' > " + refundPath
		helper  = `echo 'same() { echo $1; }' >> till.sh; ` +
			`echo 'type same || { echo 1..0; echo "Bail out!"; exit 1; }; is same $(same 1) 1' > tests/a_test.sh; `
	)
	r := newTill(t, "", shell(careless, mended+helper+formats), refund, finds())
	r.RunPlan(gatetest.Step("A", "**", "sh run_tests.sh"))
	r.Is("A", timeline.Approved)
	contains(t, requireStates(r, "fixed")[0].Remark, "still fails without the fix")
}

func TestAFindingThatBlockedNothingIsWithdrawnOnceItIsMended(t *testing.T) {
	minor := withTest("tests/minor_test.sh", "is minor $(total 1 -1) 0\n")
	minor.Blocking = false
	r := newTill(t, "", shell(careless, mended), finds(withTest(refundPath, refundTest), minor))
	r.RunPlan(tillStep())
	requireStates(r, "fixed refuted")
}

func TestATestThatPassedBesideTheFailingOneMustStillPass(t *testing.T) {
	breaks := `echo 'total() { echo 3; }' > till.sh; echo 'is refund $(total 5 -2) 3' > ` + refundPath
	r := newTill(t, "", shell(careless, breaks), finds(withTest(refundPath, refundTest+"is even $(total 2 2) 4\n")))
	r.RunPlan(tillStep())
	r.Is("A", timeline.Review)
	requireStates(r, "confirmed")
	contains(t, r.Prompt("A", 2), "What fails in its test now is even")
}

func TestTheAuthorsOwnTestsInTheReviewersFileAreNotLost(t *testing.T) {
	const extend = "echo 'is mine $(total 2 2) 4' >> " + refundPath
	t.Run("while the repair is unfinished", func(t *testing.T) {
		r := newTill(t, "", shell(careless, extend, mended), refund)
		plan := r.RunPlan(tillStep())
		r.Is("A", timeline.Approved)
		contains(t, r.Git("show", plan.Branch+":"+refundPath), "is refund", "is mine")
	})
	t.Run("in a dispute", func(t *testing.T) {
		r := newTill(t, "", []script.Turn{{Shell: careless}, {Shell: extend, Say: "F1 is wrong: no."}}, refund)
		r.RunPlan(tillStep())
		contains(t, r.Git("show", asideOf(r.Is("A", timeline.Review))+":"+refundPath), "is mine")
	})
}

func TestARepairIsReadAgainThoughItOnlyPutsAFileBack(t *testing.T) {
	// It also brings in the bug of a test that had passed.
	author := shell(careless+"echo 'total() { echo $(($1 + $2)); }' > zz.sh; echo '[ -f zz.sh ] && . ./zz.sh' >> till.sh", "rm zz.sh", "true")
	r := newTill(t, "", author, finds(claimed{Message: "zz.sh is litter.", Blocking: true}, withTest(refundPath, refundTest)), refund)
	r.RunPlan(tillStep())
	if found := requireStates(r, "unconfirmed refuted confirmed"); found[0].Open() {
		t.Errorf("it still stands: %+v", found[0])
	}
}

// In Go, the test as it was written no longer compiles beside one that has taken its name.
func TestAGoTestMayMoveIntoTheProjectsOwnFile(t *testing.T) {
	const (
		head  = "package till\n\nimport \"testing\"\n"
		moved = "\nfunc TestRefund(t *testing.T) {\n\tif Total(5, -2) != 3 {\n\t\tt.Fail()\n\t}\n}\n"
	)
	code := func(sum string) string { return "package till\n\nfunc Total(a, b int) int { return " + sum + " }\n" }
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	r := jobstest.New(t, "")
	r.Check(err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	r.UseScriptedAgent(fmt.Sprintf("reviewer = ''\n[projects.%q]\nchecks = []", r.Repo))
	r.Commit(files{
		"go.mod": "module till\n\ngo 1.21\n", "till.go": code("b + a"), "till_test.go": head + "\nfunc TestNothing(*testing.T) {}\n",
		"pay.go": "package till\n\nfunc Pay() int { return Total(1, 2) }\n",
	})
	r.In(r.Folder).Write(files{"careless": code("a + max(b, 0)"), "mended": code("a + b"), "moved": moved})
	r.Script(turns{
		"A": shell(fmt.Sprintf("cp %q/careless till.go", r.Folder),
			fmt.Sprintf("cp %q/mended till.go; cat %[1]q/moved >> till_test.go; rm refund_test.go", r.Folder)),
		reviewerOfA: {finds(withTest("refund_test.go", head+moved))},
	})
	r.RunPlan(gatetest.Step("A", "till.go", "go test -vet=off ."))
	r.Is("A", timeline.Approved)
	contains(t, r.Prompt(reviewerOfA, 0), "till.go: Total", "pay.go:3: func Pay()")
	if kept := requireStates(r, "fixed")[0].KeptIn; kept != "till_test.go" {
		t.Errorf("it is kept in %q", kept)
	}
}

func TestTheHumanSettlesADispute(t *testing.T) {
	author := []script.Turn{{Shell: careless}, {Shell: "echo '# no' >> till.sh", Say: "- **F1 is wrong:** refunds are made elsewhere."}}
	r := newTill(t, "", author, refund)
	plan := r.RunPlan(tillStep())
	r.Is("A", timeline.Review)
	if answer := requireStates(r, "confirmed")[0].Answer; answer != "refunds are made elsewhere." || r.Prompts("A") != 2 {
		t.Errorf("after %d prompts the answer is %q", r.Prompts("A"), answer)
	}

	sendBack(r, "Think again.")
	contains(t, r.Prompt("A", 2), "Think again.", refundPath)
	r.Approve("A")
	r.Delivers(plan, run.DeliveryReady)
	r.Adds(plan.Branch, "till.sh")
}

func TestADisputedTestThatWasMovedGoesToTheHuman(t *testing.T) {
	const own = "echo 'is alone $(total 4) 4' >> tests/till_test.sh; "
	for name, c := range map[string]struct {
		move    string
		prompts int
	}{
		"under its name": {"cat " + refundPath, 2},
		"under another":  {"sed s/refund/other/ " + refundPath, 3},
	} {
		t.Run(name, func(t *testing.T) {
			move := script.Turn{Shell: c.move + " >> tests/till_test.sh; rm " + refundPath, Say: "F1 is wrong: no refunds."}
			r := newTill(t, "[limits]\nrepairs = 2", []script.Turn{{Shell: careless + own}, move, {}}, refund)
			r.RunPlan(tillStep())
			held := r.Is("A", timeline.Review)
			if answer := requireStates(r, "confirmed")[0].Answer; answer != "no refunds." || r.Prompts("A") != c.prompts {
				t.Errorf("after %d prompts the answer is %q", r.Prompts("A"), answer)
			}
			r.Holds(held.Commit+":tests/till_test.sh", "is adds $(total 1 2) 3\nis alone $(total 4) 4")
			contains(t, r.Git("show", asideOf(held)+":tests/till_test.sh"), "total 5 -2")
		})
	}
}

// asideOf returns the ref that a run's last notice names.
func asideOf(r run.Run) string {
	words := strings.Fields(strings.Join(r.Notices, " "))
	return strings.TrimSuffix(words[len(words)-1], ".")
}

func TestATestThatALinterRefusesIsLeftToTheHuman(t *testing.T) {
	const (
		linter    = "! grep -H FIXME tests/*"
		twoTurns  = "[limits]\nrepairs = 1"
		minorPath = "tests/minor_test.sh"
	)
	untidy := finds(withTest(refundPath, refundTest+"# FIXME\n"), withTest(minorPath, "is minor $(total 1 -1) 0\n"))
	linted := gatetest.Step("A", "till.sh", "sh run_tests.sh && "+linter)
	approve := func(r *jobstest.Rig, plan timeline.Request) {
		r.TB.Helper()
		contains(r.TB, fmt.Sprint(r.Is("A", timeline.Review).Review), refundPath+" passes", "left out")
		requireStates(r, "fixed fixed")
		r.Approve("A")
		r.WorkAll()
		r.Adds(plan.Branch, minorPath, "till.sh")
	}
	t.Run("as a hook", func(t *testing.T) {
		r := newTill(t, twoTurns, shell(careless, mended), untidy, finds())
		r.Check(os.MkdirAll(filepath.Join(r.Repo, ".git/hooks"), 0o700))
		r.Check(os.WriteFile(filepath.Join(r.Repo, ".git/hooks/pre-commit"), []byte("#!/bin/sh\n"+linter+"\n"), 0o700))
		approve(r, r.RunPlan(tillStep()))
	})
	t.Run("of a caller", func(t *testing.T) {
		r := newTill(t, "", nil, untidy, finds())
		plan := r.Accept(r.Propose(linted))
		claim(r, "A")
		for _, total := range []string{"${2#-}", "${2:-0}", "${2:-0}"} {
			r.Worktree("A").Write(files{"till.sh": "total() { echo $(($1 + " + total + ")); }\n"})
			r.Do("step_submit", args{"runId": r.Run("A").ID})
			r.WorkAll()
		}
		approve(r, plan)
	})
	t.Run("with the author's own beside it", func(t *testing.T) {
		const move = "cat " + refundPath + " >> tests/till_test.sh; rm " + refundPath +
			"; echo 'is mine 1 1 # FIXME' >> tests/till_test.sh"
		r := newTill(t, twoTurns, shell(careless, mended+move), refund, usageLimit, finds())
		r.RunPlan(linted)
		pass(r, time.Hour)
		r.WorkAll()
		contains(t, fmt.Sprint(r.Is("A", timeline.Review).Review), "tests/till_test.sh went back")
		r.Approve("A")
		r.WorkAll()
		r.Is("A", timeline.Approved)
	})
	t.Run("but not work that fails without it", func(t *testing.T) {
		r := newTill(t, twoTurns, shell(careless, mended+"echo '# FIXME' >> tests/till_test.sh"), untidy)
		r.RunPlan(linted)
		r.Failed("A", fault.CheckFailed)
		contains(t, r.Worktree("A").Git("grep", "--untracked", "-l", "total"), refundPath, minorPath)
	})
}

func TestFindingsGoBackTwiceAndOpinionsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		turn    script.Turn
		prompts int
		want    string
	}{
		"a test":     {refund, 3, "its test fails"},
		"an opinion": {finds(claimed{Message: "It suits only zebrafish.", Blocking: true}), 2, "objects: It suits only zebrafish."},
		"only chat":  {script.Turn{Say: "Looks good."}, 1, "could not judge the work: PROVIDER_OUTPUT_INVALID"},
		"no model":   {script.Turn{Fail: "no model"}, 1, "no model"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTill(t, "", shell(careless, "echo '# again' >> till.sh"), c.turn)
			r.RunPlan(tillStep())
			if reasons := r.Is("A", timeline.Review).Review; len(reasons) != 1 || r.Prompts("A") != c.prompts {
				t.Errorf("after %d prompts: %q", r.Prompts("A"), reasons)
			} else {
				contains(t, reasons[0], c.want)
			}
		})
	}
}

func TestAReviewerAtItsUsageLimitIsWaitedFor(t *testing.T) {
	r := newTill(t, "", shell(mended), usageLimit, finds())
	r.RunPlan(tillStep())
	contains(t, r.Details("A").Waiting, "held until")
	pass(r, time.Hour)
	r.WorkAll()
	if landed := r.Is("A", timeline.Approved); landed.Proof.Reviewed == "" || r.Prompts("A") != 1 {
		t.Errorf("the author had %d prompts for %+v", r.Prompts("A"), landed.Proof)
	}
}

func TestAReviewInPartsGoesOnFromWhereItsLimitWasMet(t *testing.T) {
	const functions = `for n in $(seq 16); do echo "def f$n(): pass"; done > many.py`
	first := script.Turn{Say: `{"findings": [{"message": "It smells.", "blocking": true}],
		"criteria": [{"number": 1, "met": true, "reason": "I tried it."}]}`}
	unasked := script.Turn{Say: `{"findings": [], "criteria": [{"number": 1, "met": false, "reason": "Not in my part."}]}`}
	r := newTill(t, noRepairs, shell(functions), first, usageLimit, unasked)
	asked := gatetest.Step("A", "many.py", "sh run_tests.sh")
	asked.Criteria = []timeline.Criterion{{Text: "It is kind"}}
	r.RunPlan(asked)
	pass(r, time.Hour)
	r.WorkAll()

	held := r.Is("A", timeline.Review)
	contains(t, r.Prompt(reviewerOfA, 2), "Yours is part 2")
	gatetest.Lacks(t, r.Prompt(reviewerOfA, 2), "It smells.")
	contains(t, fmt.Sprint(held.Review), "It smells.")
	if r.Prompts(reviewerOfA) != 3 || held.Criteria[0].State != run.Met || held.Proof.Reviewed == "" || held.Proof.Unread != nil {
		t.Errorf("after %d prompts: %+v, %+v", r.Prompts(reviewerOfA), held.Criteria, held.Proof.Review)
	}
}

func TestCodeBeyondTheLastPartIsNeverTakenForRead(t *testing.T) {
	r := newTill(t, noRepairs, shell(`for n in $(seq 301); do echo "def f$n(): pass"; done > many.py`), finds())
	r.RunPlan(gatetest.Step("A", "many.py", "sh run_tests.sh"))
	held := r.Is("A", timeline.Review)
	contains(t, fmt.Sprint(held.Review), "TOO_LARGE")
	if held.Proof.Reviewed != "" || fmt.Sprint(held.Proof.Unread) != "[many.py]" {
		t.Errorf("review: %+v", held.Proof.Review)
	}
}

func TestWhatWasNotShownIsStillListedAfterARepair(t *testing.T) {
	const large = "yes 'A line of prose.' | head -c 5000000 > huge.txt; yes 'A line of prose.' | head -c 100000 > long.txt; "
	r := newTill(t, "", shell(careless+large, mended), refund, finds())
	r.RunPlan(gatetest.Step("A", "**", "sh run_tests.sh"))
	if unread := r.Is("A", timeline.Approved).Proof.Unread; fmt.Sprint(unread) != "[huge.txt long.txt]" {
		t.Errorf("unread: %q", unread)
	}
}

func TestAClaimedStepIsReviewedByTheProjectsAgent(t *testing.T) {
	r := newTill(t, "", nil, usageLimit, refund, finds())
	plan := r.Accept(r.Propose(tillStep()))
	first := claim(r, "A")
	submit := func(total string) {
		r.Worktree("A").Write(files{"till.sh": "total() { " + total + "; }\n"})
		r.Do("step_submit", args{"runId": first.ID})
		r.WorkAll()
	}
	submit("echo $(($1 + ${2#-}))")
	contains(t, r.Details("A").Waiting, "held until")
	pass(r, time.Hour)
	r.WorkAll()
	contains(t, r.Failed("A", fault.CheckFailed).Error, "It loses a refund.", refundPath, "step_submit again")

	submit("echo $(($1 + ${2:-0}))")
	r.Is("A", timeline.Approved)
	r.Holds(plan.Branch+":"+refundPath, strings.TrimSpace(refundTest))
}

func TestWhoIsReviewed(t *testing.T) {
	t.Run("prose is not", func(t *testing.T) {
		r := newTill(t, "", shell("echo Hello > README.md"))
		r.RunPlan(step("A", "README.md", "test -s README.md"))
		if proof := r.Is("A", timeline.Approved).Proof; proof.Reviewer+proof.Unreviewed != "" {
			t.Errorf("proof: %+v", proof)
		}
	})
	t.Run("the box was unticked", func(t *testing.T) {
		r := newTill(t, "", shell(mended))
		review := r.ReviewPlan(r.Propose(tillStep()))
		review.Reviewer.Unticked = true
		r.Check(review.Accept(t.Context(), review.Digest(), true))
		r.WorkAll()
		contains(t, r.Is("A", timeline.Approved).Proof.Unreviewed, "switched off")
	})
	t.Run("there is no agent", func(t *testing.T) {
		r := newTill(t, "", nil)
		r.Configure("provider = \"absent\"\nsandbox = \"off\"\n[providers.absent]\nacp = [\"no-such-agent\"]\n")
		id := r.Propose(tillStep())
		contains(t, r.ReviewPlan(id).Reviewer.Nobody, "no agent is installed")
		r.Accept(id)
		claimed := claim(r, "A")
		r.Worktree("A").Write(files{"till.sh": till["till.sh"] + "# More.\n"})
		r.Do("step_submit", args{"runId": claimed.ID})
		r.WorkAll()
		contains(t, r.Is("A", timeline.Approved).Proof.Unreviewed, "no agent is installed")
	})
}

func TestACriterionThatIsNotMetGoesToTheAgentOnceAndThenToTheHuman(t *testing.T) {
	judges := func(met bool) script.Turn {
		return script.Turn{Say: fmt.Sprintf(`{"findings": [], "criteria": [{"number": 1, "met": false, "reason": "Not mine."},
			{"number": 3, "met": %t, "reason": "I tried it."}]}`, met)}
	}
	r := newTill(t, "", shell(mended+"echo 'is alone $(total 4) 4' >> tests/till_test.sh", "true", "echo '# kind' >> till.sh"),
		judges(false), judges(true))
	asked := tillStep()
	asked.Files, asked.Expect = []string{"**"}, timeline.ExpectChange
	asked.Criteria = []timeline.Criterion{
		{Text: "One price will do", Test: "alone"}, {Text: "Users are told", File: "CHANGES.md"}, {Text: "It is kind"},
	}
	r.RunPlan(asked)
	held := r.Is("A", timeline.Review)
	contains(t, r.Prompt("A", 0), "One price will do", "`CHANGES.md` must change")
	contains(t, r.Prompt("A", 1), "Users are told")
	contains(t, r.Prompt("A", 2), "It is kind I tried it.")
	contains(t, r.Prompt(reviewerOfA, 0), "3. It is kind")
	var states []run.CriterionState
	for _, c := range jobstest.Call[runs.Result](r, "run_get", args{"runId": held.ID}).Criteria {
		states = append(states, c.State)
	}
	if fmt.Sprint(states) != "[met unmet met]" || len(held.Review) != 1 || r.Prompts("A") != 3 {
		t.Errorf("after %d prompts: %v, %q", r.Prompts("A"), states, held.Review)
	}
}
