package page_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/planning"
)

func TestEveryRunHasAWayForward(t *testing.T) {
	t.Parallel()
	const limits = "[limits]\nrepairs = 0\nattempts = 1"
	s := gatetest.NewScene(t, limits)
	s.Script(script.Script{
		"AGAIN": gatetest.Shell("echo bad > a", "echo good > a"), "CHECK": gatetest.Shell("echo bad > b"), "WAIVE": gatetest.Shell("echo 1 > c"),
		"STOP": {{Shell: "sleep 900"}},
	})
	waived := gatetest.Step("WAIVE", "c", "test -s c")
	waived.Gates = append(waived.Gates, timeline.Gate{Type: "code", Title: "Spelling", Command: "no-such-linter"})
	human, plan := s.Human(), s.Accept("Accept and run", gatetest.Step("AGAIN", "a", "grep -q good a"), gatetest.Step("CHECK", "b", "grep -q good b"),
		waived, gatetest.Step("STOP", "d", "true"), gatetest.Step("AFTER", "e", "true", "STOP"))

	again := s.Reach("AGAIN", timeline.Failed).ReviewURL
	unseen := human.Submission(again, "Try again", "")
	s.UseScriptedAgent("permissions = \"bypass\"\n" + limits)
	refused(human, http.StatusConflict, unseen.Request())
	gatetest.Contains(t, human.Read(again), "The settings have changed", "nothing is refused")
	human.Press(again, "Try again", "Think of the zebrafish.")
	s.Reach("AGAIN", timeline.Approved)
	gatetest.Contains(t, s.Prompt("AGAIN", 1), "zebrafish")
	gatetest.Contains(t, human.Read(s.Run("AGAIN").ReviewURL), "You told the agent", "Think of the zebrafish.")

	check := s.Reach("CHECK", timeline.Failed)
	s.In(check.Worktree).Write(gatetest.Files{"b": "good\n"})
	gatetest.Contains(t, human.Read(check.ReviewURL), `/plans/`+plan.ID+`/stop"`)
	gatetest.Lacks(t, human.Read(check.ReviewURL), "CHECK_FAILED", "run_get")
	human.Press(check.ReviewURL, "Check again", "")
	gatetest.Contains(t, human.Read(s.Reach("CHECK", timeline.Approved).ReviewURL), "Gate only ran the checks again")

	lint := s.Reach("WAIVE", timeline.Failed).ReviewURL
	gatetest.Contains(t, human.Read(lint), "Do without the check “Spelling”")
	human.Press(lint, "Waive", "It is not installed.")
	s.Reach("WAIVE", timeline.Approved)
	gatetest.Contains(t, human.Read(s.Run("WAIVE").ReviewURL), "You waived it: It is not installed.")

	stop := s.Run("STOP").ReviewURL
	gatetest.Contains(t, human.Press(stop, "Stop", ""), ">cancelled<", "<li>AFTER: Step AFTER</li>")
	gatetest.Contains(t, human.Press(stop, "Drop step", ""), "3 of 5 steps, 2 dropped", "it needs STOP, which was dropped")
	s.Delivers(plan.ID, run.DeliveryReady)
	gatetest.Contains(t, human.Read(plan.ReviewURL), "You waived 1 check", "It is not installed.", "<dd>unknown</dd>")
}

func TestAnAmendmentShowsWhatDiffers(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	plan := s.Accept("Accept", gatetest.Step("A", "a", "tset -s a"), gatetest.Step("B", "b", "true"), gatetest.Step("SAME", "s", "true"))
	amendment := gatetest.Call[planning.Result](s.Client, "plan_amend", gatetest.Args{
		"planningId": plan.ID, "drop": []string{"B"}, "add": []timeline.Step{gatetest.Step("C", "c", "test -s c", "A")},
		"edit": []timeline.Edit{{Key: "A", Gates: &[]timeline.Gate{{Type: "test", Title: "Check", Command: "test -s a"}}}},
	})
	page := s.Human().Read(amendment.ReviewURL)
	gatetest.Contains(t, page, "Was: </span>tset -s a", "Now: </span>test -s a", ">dropped<", "Step B", ">added<", "<code>test -s c</code>", "3 changes")
	gatetest.Lacks(t, page, "Step SAME", ">Re-ground<")
	gatetest.Contains(t, s.Human().Read(plan.ReviewURL), "An amendment")
	gatetest.Contains(t, s.Human().Press(amendment.ReviewURL, "Accept", ""), "Step SAME", "0 of 4 steps, 1 dropped", "<h2>Added later")
	awaitState(s, amendment.ReviewURL, "accepted")

	gatetest.Lacks(t, s.Human().Press(plan.ReviewURL, "Stop plan", ""), "git merge", "Stop plan", "Waiting for you")
	awaitState(s, plan.ReviewURL, "ended")
}

func TestASetupIsTakenOnlyIfTicked(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Commit(gatetest.Files{"package.json": "{}", "package-lock.json": "{}"})
	plain := s.Propose(gatetest.Step("A", "a", "true"))
	gatetest.Contains(t, s.Human().Read(plain.ReviewURL), "npm ci", `<input type="checkbox" name="setup" value="yes">`)
	gatetest.Lacks(t, s.Human().Press(plain.ReviewURL, "Accept", ""), "npm ci")
	ticked := withField(s.Human().Submission(s.Propose(gatetest.Step("B", "b", "true")).ReviewURL, "Accept", ""), "setup", "yes")
	_, page := s.Human().Send(ticked.Request())
	gatetest.Contains(t, page, "<dt>Setup</dt>", "npm ci")
}

func TestAMergeIsOfferedOnlyWhenThePlanIsReady(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	remote := filepath.Join(s.Folder, "remote.git")
	s.Git("clone", "-q", "--bare", ".", remote)
	s.Git("remote", "add", "origin", remote)
	s.Script(script.Script{
		"A":      {{Shell: "echo sunny > weather.py", CostUSD: 0.25}},
		"finish": gatetest.Shell("echo sunny and windy > weather.py"),
	})
	human, plan := s.Human(), s.Accept("Accept and run", gatetest.Step("A", "weather.py", "grep -q sunny weather.py"))
	both := func() string { return human.Read(plan.ReviewURL) + human.Read(at(t, plan.ReviewURL, "/")) }
	s.Delivers(plan.ID, run.DeliveryReady)
	gatetest.Contains(t, human.Read(plan.ReviewURL), "git merge "+plan.Branch, "The whole diff", ">sunny<", "$0.25", "Final check")
	gatetest.Lacks(t, human.Read(plan.ReviewURL), "Stop plan")

	s.Commit(gatetest.Files{"weather.py": "windy\n", "other.txt": "elsewhere\n"})
	awaitState(s, plan.ReviewURL, "conflicts")
	gatetest.Lacks(t, both(), "git merge", "Open pull request")
	human.Press(plan.ReviewURL, "Update from main", "")
	await(s, plan.ReviewURL, "Review finish")
	resolved := s.Run("finish").ReviewURL
	gatetest.Contains(t, human.Read(resolved), "what git made of the merge", "=======")
	gatetest.Lacks(t, human.Read(resolved)+both(), "elsewhere", "stale")
	human.Press(resolved, "Approve", "")
	tip := s.Delivers(plan.ID, run.DeliveryReady).Delivery.Commit
	gatetest.Contains(t, human.Press(plan.ReviewURL, "Open pull request", ""), "Gate pushed", "at least $0.25")
	if pushed := s.In(remote).Git("rev-parse", plan.Branch); pushed != tip {
		t.Errorf("the remote has %s, want %s", pushed, tip)
	}

	s.Git("switch", "-q", plan.Branch)
	s.Commit(gatetest.Files{"extra.txt": "by hand\n"})
	s.Git("switch", "-q", "main")
	gatetest.Contains(t, human.Read(plan.ReviewURL), "1 commit that Gate did not make", "lacks the branch as it is now")
	s.Delivers(plan.ID, run.DeliveryReady)
	readBounded(s, follow(s, plan.ReviewURL, "Read the transcript"), "grep -q sunny")
	s.Git("merge", "-q", plan.Branch)
	s.Git("branch", "-d", plan.Branch)
	awaitState(s, plan.ReviewURL, "merged")
	gatetest.Lacks(t, both(), "git merge", "Stop plan")
}
