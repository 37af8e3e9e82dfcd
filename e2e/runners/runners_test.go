//go:build linux

package runners

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/runs"
)

var (
	step     = gatetest.Step
	shell    = gatetest.Shell
	contains = gatetest.Contains
)

func TestOnRunners(t *testing.T) {
	t.Parallel()
	temporal := newServer(t).up()
	for name, test := range map[string]func(*testing.T, *server){
		"StepsSpreadAndLand":           stepsSpreadAndLand,
		"NoSecretPasses":               noSecretPasses,
		"NoSecretIsPushed":             noSecretIsPushed,
		"TheAgentReachesHome":          theAgentReachesHome,
		"StopKeepsTheWork":             stopKeepsTheWork,
		"AClaimsWorkTravels":           aClaimsWorkTravels,
		"AUsageLimitHolds":             aUsageLimitHolds,
		"WorkEndsWhileHomeIsAway":      workEndsWhileHomeIsAway,
		"ALostRunnersWorkIsTakenUp":    aLostRunnersWorkIsTakenUp,
		"AQuestionOutlivesHomesWorker": aQuestionOutlivesHomesWorker,

		"ProofAndTheReviewerWorkThere":              proofAndTheReviewerWorkThere,
		"TheProjectsChecksRunThere":                 theProjectsChecksRunThere,
		"TheRunnersSandboxHolds":                    theRunnersSandboxHolds,
		"ARunnerWithoutASandboxSaysSo":              aRunnerWithoutASandboxSaysSo,
		"AFailedStepIsAmendedAndThePlanFinished":    aFailedStepIsAmendedAndThePlanFinished,
		"AFailedStepIsCheckedAgainAtHome":           aFailedStepIsCheckedAgainAtHome,
		"AStepKeepsItsRunnersWhenThePlanLeavesThem": aStepKeepsItsRunnersWhenThePlanLeavesThem,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, temporal)
		})
	}
}

func stepsSpreadAndLand(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "max_parallel = 1", `commit_message = "feat: {title}"`)
	s.machine("one", "").serve(1)
	s.machine("two", "").serve(1)
	s.Script(script.Script{
		"A": shell(s.signal("a") + ";" + s.pause("b") + "; echo $WHERE > a"),
		"B": shell(s.signal("b") + ";" + s.pause("a") + "; echo $WHERE > b"),
		"C": {{Shell: "echo bad > c", CostUSD: 0.25}, {Shell: "sort a b > c", CostUSD: 0.5}},
	})
	plan := s.Propose(step("A", "a", "test -s a"), step("B", "b", "test -s b"), step("C", "c", "grep -q one c", "A", "B"))
	contains(t, s.Human().Read(plan.ReviewURL), "Other machines", s.queue, s.url)

	// What the page showed is part of the decision.
	shown := s.Human().Submission(plan.ReviewURL, "Accept and run", "")
	s.Git("remote", "set-url", "origin", s.url+"2")
	s.Human().Send(shown.Request())
	if status := s.Request(plan.ID).Status; status != timeline.Proposed {
		t.Fatalf("the plan is %s, although its remote had changed", status)
	}
	s.Git("remote", "set-url", "origin", s.url)
	s.Human().Press(plan.ReviewURL, "Accept and run", "")

	c := s.Reach("C", timeline.Approved)
	if c.Runner == "" || c.Usage.CostUSD != 0.5 || len(c.Evidence) != 2 || c.Evidence[0].Passed || !c.Evidence[1].Passed {
		t.Errorf("run: %+v", c)
	}
	contains(t, c.Transcript, "has taken the step", "Repair 1 of")
	contains(t, s.Git("log", "-1", "--format=%s", c.PlanBranch), "feat: Step C")
	if got := s.Git("show", c.PlanBranch+":c"); got != "one\ntwo" {
		t.Errorf("c is %q", got)
	}
	s.Delivers(plan.ID, run.DeliveryReady)
	if left := s.refs() + s.Git("for-each-ref", "refs/gate/runs"); left != "" {
		t.Errorf("refs are left:\n%s", left)
	}
	s.RequireUntouched()
}

func noSecretPasses(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "env = {HOME_TOKEN = 'secret-of-home'}\ncopy = ['.env']")
	s.Write(gatetest.Files{".env": "DB_PASSWORD=secret-copied-at-home\n"})
	files := t.TempDir()
	s.In(files).Write(gatetest.Files{".env": "DB_PASSWORD=secret-copied-there\n"})
	m := s.machine("one", fmt.Sprintf("[projects.%q]\nenv = {OWN_TOKEN = 'secret-of-runner'}\ncopy = ['.env']\ncheckout = %q\nsetup = 'echo made > made'", s.url, files))
	m.Env = append(m.Env, "TEMPORAL_NAMESPACE=default")
	m.serve(1)
	s.Script(script.Script{"S1": shell(`echo "$(cat made) ${#OWN_TOKEN} ${#HOME_TOKEN} ${#TEMPORAL_NAMESPACE} $(grep -c there .env)" > a`)})
	s.Accept("Accept and run", step("S1", "a", "echo visible $OWN_TOKEN; cat .env"))
	r := s.Reach("S1", timeline.Approved)
	if got := s.Git("show", r.Commit+":a"); got != "made 16 0 0 1" {
		t.Errorf("the agent saw %q", got)
	}
	var sent string
	gatetest.Until(t, "the history", func() bool { sent = temporal.histories(s.queue); return sent != "" })
	contains(t, sent, "visible [masked]")
	gatetest.Lacks(t, sent, "secret-", "scriptedagent")
}

func noSecretIsPushed(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "[limits]\nrepairs = 0", "env = {HOME_TOKEN = 'secret-of-home'}")
	s.machine("one", fmt.Sprintf("[projects.%q]\nenv = {OWN_TOKEN = 'secret-of-runner'}", s.url)).serve(1)
	s.Accept("Accept", step("S1", "a*", "true"))
	claim := gatetest.Call[runs.Result](s.Client, "step_claim", gatetest.Args{"stepId": "S1", "waitSeconds": 120})
	s.In(claim.Worktree).Write(gatetest.Files{"a1": "key secret-of-home\n"})
	s.Client.Do("step_cancel", gatetest.Args{"runId": claim.ID})
	s.Script(script.Script{"S1": shell(fmt.Sprintf(`echo $OWN_TOKEN > a2; git add a2
		git -c user.name=A -c user.email=a@example.com commit -qm "Use $OWN_TOKEN"; echo "key $OWN_TOKEN" > a3
		%q call memory_grep '{"pattern": "key "}' > %q/found 2>&1`, s.Exe, s.Folder))})
	s.Client.Do("step_start", gatetest.Args{"stepId": "S1"})

	r := s.Reach("S1", timeline.Failed)
	contains(t, r.Transcript, "a1:1 has the value of HOME_TOKEN", "a2:1 has the value of OWN_TOKEN", "leaves this runner")
	contains(t, string(must(os.ReadFile(filepath.Join(s.Folder, "found")))), "a3", "key [masked]")
	s.Holds(r.Branch+":a1", "key [masked]")
	s.Holds(r.Branch+":a3", "key [masked]")
	gatetest.Lacks(t, s.remote.Git("cat-file", "--batch-all-objects", "--batch"), "secret-of")
	contains(t, s.Git("log", "-p", "--glob=refs/gate/aside"), "key secret-of-home")
}

func theAgentReachesHome(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, `permissions = "ask"`, "")
	s.machine("one", "").serve(1)
	look := step("S1", "a.py", "")
	look.Gates = []timeline.Gate{{Type: "visual", Title: "Looks right"}}
	s.Accept("Accept", look)
	s.Script(script.Script{"S1": {
		{Ask: &script.Permission{Kind: "execute", Command: "make shot"}, Shell: fmt.Sprintf(`
			echo 'def fresh_name(): print(1)' > a.py; git add a.py; git -c user.name=A -c user.email=a@example.com commit -qm Add
			mkdir __pycache__; echo a picture > __pycache__/shot.txt
			%[1]q call memory_search '{"query": "fresh_name"}' > %[2]q/found 2>&1
			%[1]q call gate_submit_evidence '{"gateId": "%[3]s", "artifact": "'$PWD'/__pycache__/shot.txt", "idempotencyKey": "key-of-shot"}' >> %[2]q/found 2>&1`,
			s.Exe, s.Folder, s.Step("S1").Gates[0].ID)},
		{Shell: fmt.Sprintf(`%q call gate_ask '{"question": "How?", "options": ["Softly"], "waitSeconds": 0}'`, s.Exe)},
		{Shell: "echo '# again' >> a.py"},
	}})
	s.Client.Do("step_start", nil)
	gatetest.Until(t, "the question", func() bool { return strings.Contains(s.Run("S1").Next, "permission") })
	contains(t, s.Run("S1").Transcript, `Waiting for permission for "make shot"`)
	s.Human().Press(s.Run("S1").ReviewURL, "Allow", "")

	r := s.Reach("S1", timeline.Review)
	contains(t, string(must(os.ReadFile(filepath.Join(s.Folder, "found")))), "a.py#fresh_name", "Stored for the human")
	if len(r.Evidence) != 1 || r.Evidence[0].Stale || r.Worktree != "" {
		t.Fatalf("run: %+v", r)
	}
	contains(t, s.Human().Read(r.ReviewURL+"/artifacts/"+r.Evidence[0].ID), "a picture")
	contains(t, s.Human().Read(r.ReviewURL), "fresh_name", "one, on the queue")

	s.Human().Press(r.ReviewURL, "Request changes", "Say it again")
	gatetest.Until(t, "gate_ask", func() bool { return strings.Contains(s.Run("S1").Next, "How?") })
	s.Human().Press(s.Run("S1").ReviewURL, "Softly", "")
	r = s.Reach("S1", timeline.Review)
	contains(t, s.Prompt("S1", 1), "Say it again")
	contains(t, s.Prompt("S1", 2), "Softly")
	s.Human().Press(r.ReviewURL, "Approve", "")
	contains(t, s.Git("show", s.Reach("S1", timeline.Approved).PlanBranch+":a.py"), "fresh_name", "again")
}

func stopKeepsTheWork(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "")
	one := s.machine("one", "").serve(1)
	s.Script(script.Script{
		"S1": shell("echo $WHERE > a;"+s.signal("begun")+"; sleep 600", "echo $WHERE >> a"),
		"S2": shell(s.signal("second") + ";" + s.pause("drain") + "; echo $WHERE > b"),
	})
	s.Accept("Accept", step("S1", "a", "test -s a"), step("S2", "b", "test -s b"))
	s.Client.Do("step_start", gatetest.Args{"stepId": "S1"})
	s.await("begun")
	s.Client.Do("step_cancel", gatetest.Args{"runId": s.Step("S1").RunID})
	gatetest.Until(t, "the refs to go", func() bool { return s.refs() == "" })

	// Its slot is free again. Told to end, it finishes the step that it has, and takes no other.
	s.Client.Do("step_start", gatetest.Args{"stepId": "S2"})
	s.await("second")
	if err := one.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.Client.Do("step_start", gatetest.Args{"stepId": "S1"})
	s.release("drain")
	s.Reach("S2", timeline.Approved)
	if <-one.ended; !one.ProcessState.Success() {
		t.Errorf("the runner ended with %v", one.ProcessState)
	}
	s.machine("two", "").serve(1)
	if got := s.Git("show", s.Reach("S1", timeline.Approved).PlanBranch+":a"); got != "one\ntwo" {
		t.Errorf("a is %q", got)
	}
}

func aClaimsWorkTravels(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "")
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell("echo $WHERE >> a; echo 1 > stray")})
	s.Accept("Accept", step("S1", "a", "test -s a"))
	claim := gatetest.Call[runs.Result](s.Client, "step_claim", gatetest.Args{"stepId": "S1", "waitSeconds": 120})
	s.In(claim.Worktree).Write(gatetest.Files{"a": "home\n"})
	s.Client.Do("step_cancel", gatetest.Args{"runId": claim.ID})
	s.Client.Do("step_start", gatetest.Args{"stepId": "S1"})
	r := s.Reach("S1", timeline.Review)
	contains(t, strings.Join(r.Review, " "), "outside its scope: stray")
	if got := s.Git("show", r.Commit+":a"); got != "home\none" {
		t.Errorf("a is %q", got)
	}
}

func aUsageLimitHolds(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "[limits]\nusage_hold_seconds = 1\nattempts = 1", "")
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": {{Shell: "echo 1 > a", Fail: "You've hit your usage limit. Try again later."}, {Shell: "echo 2 >> a"}}})
	s.Accept("Accept and run", step("S1", "a", "test -s a"))
	r := s.Reach("S1", timeline.Approved)
	contains(t, r.Transcript, "Back in the queue: PROVIDER_USAGE_LIMIT")
	if got := s.Git("show", r.Commit+":a"); got != "1\n2" {
		t.Errorf("a is %q", got)
	}
}

func workEndsWhileHomeIsAway(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "")
	one := s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell(s.signal("begun")+";"+s.pause("away")+"; echo bad > a", "echo good > a")})
	s.Accept("Accept and run", step("S1", "a", "grep -q good a"))
	s.await("begun")
	s.restartHome(func() {
		s.release("away")
		_ = one.Process.Signal(syscall.SIGTERM)
		<-one.ended
	})
	r := s.Reach("S1", timeline.Approved)
	if len(r.Evidence) != 2 || r.ParentID != "" || strings.Count(r.Transcript, "Repair 1 of") != 1 {
		t.Errorf("run: %+v", r)
	}
}

func aLostRunnersWorkIsTakenUp(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "")
	one := s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell("echo $WHERE > a; sleep 600", "echo $WHERE >> a")})
	s.Accept("Accept and run", step("S1", "a", "test -s a"))
	gatetest.Until(t, "pushed work", func() bool {
		work := s.remote.Git("for-each-ref", "--format=%(objectname)", "refs/gate/runs/*/*/work-1")
		return work != "" && s.remote.Git("ls-tree", work, "a") != ""
	})
	one.KillAll()
	s.machine("two", "").serve(1)
	r := s.Reach("S1", timeline.Approved)
	if got := s.Git("show", r.Commit+":a"); got != "one\ntwo" || r.Runner != "two" || r.ParentID != "" {
		t.Errorf("a is %q after %+v", got, r)
	}
}

func aQuestionOutlivesHomesWorker(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, `permissions = "ask"`, "")
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": {{Ask: &script.Permission{Kind: "execute", Command: "make"}, Shell: "echo 1 > a"}}})
	s.Accept("Accept and run", step("S1", "a", "test -s a"))
	asked := func(times int) {
		gatetest.Until(t, "the question", func() bool {
			return s.Step("S1").RunID != "" && strings.Count(s.Run("S1").Transcript, "It is asked at") == times
		})
	}
	asked(1)
	s.restartHome(func() {})
	asked(2)
	s.Human().Press(s.Run("S1").ReviewURL, "Allow", "")
	s.Reach("S1", timeline.Approved)
}

func TestEachObstacleIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	temporal := newServer(t)
	s := newTeam(t, temporal.address, "", "")
	s.Script(script.Script{"S1": shell("echo 1 > a")})
	if err := os.Rename(s.url, s.url+".away"); err != nil {
		t.Fatal(err)
	}
	plan := s.Accept("Accept and run", step("S1", "a", "test -s a"))
	named := func(reason string) {
		t.Helper()
		s.says("S1", reason)
		contains(t, s.Human().Read(plan.ReviewURL), reason)
		report, _, _ := s.Try("doctor", "--json")
		contains(t, report, reason)
	}
	named("cannot be used")
	if err := os.Rename(s.url+".away", s.url); err != nil {
		t.Fatal(err)
	}
	named("Temporal at " + temporal.address + " cannot be reached")
	temporal.up()
	named("no runner takes steps from the queue")

	bare := s.machine("bare", "")
	bare.Configure(fmt.Sprintf("[temporal]\naddress = %q", temporal.address))
	bare.serve(1)
	named("the runner bare lacks the agent scripted")
	bare.kill()

	// A server that has lost its data is sent the step again.
	temporal.KillAll()
	temporal.Home = t.TempDir()
	temporal.up()
	s.machine("one", "").serve(1)
	r := s.Reach("S1", timeline.Approved)
	if contains(t, r.Transcript, "sent again"); r.ParentID != "" || s.refs() != "" {
		t.Errorf("refs: %s\nrun: %+v", s.refs(), r)
	}
	report, _, _ := s.Try("doctor", "--json")
	contains(t, report, "where one can take them")
}

func TestARunnerRefusesWrongFlags(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, nil)
	for want, flags := range map[string][]string{
		"give --queue":   {"--remote", u.Repo},
		"give --remote":  {"--queue", "team"},
		"give --slots":   {"--queue", "team", "--remote", u.Repo, "--slots", "0"},
		"cannot be used": {"--queue", "team", "--remote", filepath.Join(u.Folder, "absent")},
	} {
		if _, stderr, code := u.Try(append([]string{"runner", "--name", "one"}, flags...)...); code != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%v exited with %d: %s", flags, code, stderr)
		}
	}
}

func TestAStopReachesARunnerOnceTemporalIsBack(t *testing.T) {
	t.Parallel()
	temporal := newServer(t).up()
	s := newTeam(t, temporal.address, "", "")
	s.Script(script.Script{"S1": shell("echo $WHERE >> a")})
	s.Accept("Accept and run", step("S1", "a", "test -s a"))
	s.says("S1", "no runner takes steps from the queue")
	temporal.KillAll()
	s.Client.Do("step_cancel", gatetest.Args{"runId": s.Step("S1").RunID})
	unheard := func() bool { return strings.Contains(strings.Join(s.Run("S1").Notices, " "), "has not yet heard") }
	gatetest.Until(t, "the notice", unheard)

	temporal.up()
	gatetest.Until(t, "the withdrawal", func() bool { return !unheard() && s.refs() == "" })
	gatetest.Until(t, "the workflow's end", func() bool { return strings.Contains(temporal.histories(s.queue), "WorkflowExecutionTerminated") })
	s.machine("one", "").serve(1)
	s.Client.Do("step_start", gatetest.Args{"stepId": "S1"})
	if got := s.Git("show", s.Reach("S1", timeline.Approved).Commit+":a"); got != "one" {
		t.Errorf("a is %q", got)
	}
}

func theProjectsChecksRunThere(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "")
	s.Commit(gatetest.Files{"gate.toml": "[[checks]]\nname = 'lint'\ncommand = '! grep -Hn FIXME *.txt'\n", "old.txt": "FIXME old\n"})
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell("echo FIXME new > a.txt", "echo fine > a.txt")})
	s.Human().LeavesTicks = true
	s.Accept("Accept and run", step("S1", "a.txt", "true"))
	s.Reach("S1", timeline.Approved)
	contains(t, s.Prompt("S1", 1), "These findings are new:\n\n- a.txt:1:FIXME new\n")
}
