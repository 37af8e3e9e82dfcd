//go:build linux

package runners

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/sandbox"
	"gate/tools/planning"
)

func proofAndTheReviewerWorkThere(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, `reviewer = "second"`, "")
	desk := *s.User
	desk.Folder = filepath.Join(s.Folder, "reviewer")
	desk.Script(script.Script{script.Reviewer("S1"): {
		{Say: `{"findings": [{"path": "a", "line": 1, "message": "It suits only zebrafish.", "blocking": true}]}`},
		{Say: `{"findings": []}`},
	}})
	s.machine("one", fmt.Sprintf("[providers.second]\nacp = [%q, %q]", gatetest.ScriptedAgent(t), desk.Folder)).serve(1)
	s.Script(script.Script{"S1": shell("echo narrow > a", "echo general > a")})
	changes := step("S1", "a", "test -s a")
	changes.Expect = timeline.ExpectChange
	s.Accept("Accept and run", changes)
	r := s.Reach("S1", timeline.Approved)
	contains(t, s.Prompt("S1", 1), "It suits only zebrafish.")
	if r.Proof == nil || r.Proof.Level != run.Proven || s.Git("show", r.Commit+":a") != "general" {
		t.Errorf("run: %+v", r)
	}
	// Home has no such reviewer, and needs none.
	s.Gate("doctor")
}

func theRunnersSandboxHolds(t *testing.T, temporal *server) {
	if _, _, err := sandbox.Choose(t.Context(), agent.SandboxStrict); err != nil {
		t.Skipf("bubblewrap is needed: %v", err)
	}
	s := newTeam(t, temporal.address, `sandbox = "off"`, "")
	m := s.machine("one", fmt.Sprintf("sandbox = 'strict'\n[providers.scripted.allow]\nwrite = [%q]", s.Folder))
	m.In(m.Home).Write(gatetest.Files{".config/temporalio/temporal.toml": "# the key\n", "kept/file": ""})
	m.serve(1)
	s.Script(script.Script{"S1": shell(`echo "seen: $(cat ~/.config/temporalio/temporal.toml "$GATE_HOME/config.toml")" > a`)})
	strays := step("S1", "a", "test -s a")
	strays.Gates = append(strays.Gates, timeline.Gate{Type: "build", Title: "Stray", Command: "touch ~/kept/file", Blocking: new(false)})
	s.Accept("Accept and run", strays)
	r := s.Reach("S1", timeline.Approved)
	if got := s.Git("show", r.Commit+":a"); got != "seen:" {
		t.Errorf("a is %q", got)
	}
	contains(t, strings.Join(r.Notices, "\n"), "The strict sandbox refused", fmt.Sprintf("[projects.%q.allow]", s.url))
}

func aRunnerWithoutASandboxSaysSo(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, `sandbox = ""`, "")
	programs := t.TempDir()
	for _, name := range []string{"git", "sh"} {
		must(0, os.Symlink(must(exec.LookPath(name)), filepath.Join(programs, name)))
	}
	strict := s.machine("strict", `sandbox = "strict"`)
	strict.Env = append(strict.Env, "PATH="+programs)
	refusal, _ := strict.command(1).CombinedOutput() // its words tell
	contains(t, string(refusal), "SANDBOX_UNAVAILABLE")

	bare := s.machine("bare", `sandbox = ""`)
	bare.Env = append(bare.Env, "PATH="+programs, sandbox.ToolVariable+"=bwrap")
	refusal, _ = bare.command(1).CombinedOutput()
	contains(t, string(refusal), "SANDBOX_UNAVAILABLE: there is no sandbox, since bwrap is not installed")
}

func aFailedStepIsAmendedAndThePlanFinished(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "[limits]\nrepairs = 0", "")
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell("echo $WHERE > weather.py", "true"), "finish": shell("echo both > weather.py")})
	plan := s.Accept("Accept and run", step("S1", "weather.py", "false"))
	s.Reach("S1", timeline.Failed)
	amendment := gatetest.Call[planning.Result](s.Client, "plan_amend", gatetest.Args{
		"planningId": plan.ID, "edit": []gatetest.Args{{"key": "S1", "gates": step("", "", "test -s weather.py").Gates}},
	})
	s.Human().Press(amendment.ReviewURL, "Accept and run", "")
	s.Reach("S1", timeline.Approved)
	s.Delivers(plan.ID, run.DeliveryReady)

	s.Commit(gatetest.Files{"weather.py": "the base\n"})
	s.Client.Do("plan_finish", gatetest.Args{"planningId": plan.ID})
	r := s.Reach("finish", timeline.Review)
	s.Human().Press(r.ReviewURL, "Approve", "")
	s.Delivers(plan.ID, run.DeliveryReady)
	s.Git("merge", "--ff-only", r.PlanBranch)
	if got := s.Git("show", "HEAD:weather.py"); got != "both" || r.Runner != "one" || s.refs() != "" {
		t.Errorf("the file has %q after %+v\nrefs: %s", got, r, s.refs())
	}
}

func aFailedStepIsCheckedAgainAtHome(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "[limits]\nrepairs = 0", "")
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell("echo $WHERE > a")})
	s.Accept("Accept and run", step("S1", "a", `test -s a && test -z "$WHERE"`))
	s.Human().Press(s.Reach("S1", timeline.Failed).ReviewURL, "Check again", "")
	if got := s.Git("show", s.Reach("S1", timeline.Approved).PlanBranch+":a"); got != "one" {
		t.Errorf("a is %q", got)
	}
}

func aStepKeepsItsRunnersWhenThePlanLeavesThem(t *testing.T, temporal *server) {
	s := newTeam(t, temporal.address, "", "")
	s.machine("one", "").serve(1)
	s.Script(script.Script{"S1": shell(s.signal("begun") + ";" + s.pause("amended") + "; echo $WHERE > a"), "S2": shell("echo here$WHERE > b")})
	plan := s.Accept("Accept and run", step("S1", "a", "test -s a"))
	s.await("begun")
	s.UseScriptedAgent(fmt.Sprintf("[temporal]\naddress = %q", temporal.address))
	amendment := gatetest.Call[planning.Result](s.Client, "plan_amend", gatetest.Args{"planningId": plan.ID, "add": []timeline.Step{step("S2", "b", "test -s b", "S1")}})
	s.Human().Press(amendment.ReviewURL, "Accept and run", "")
	s.restartHome(func() { s.release("amended") })
	branch := s.Reach("S2", timeline.Approved).PlanBranch
	if got := s.Git("show", branch+":a", branch+":b"); got != "one\nhere" {
		t.Errorf("a and b are %q", got)
	}
}

func TestAHomeWithNoAgentIsToldToNameOne(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, gatetest.Shop)
	programs := t.TempDir()
	must(0, os.Symlink(must(exec.LookPath("git")), filepath.Join(programs, "git")))
	u.Env = append(u.Env, "PATH="+programs)
	u.Configure(fmt.Sprintf("[projects.%q]\nqueue = 'team'", u.Repo))
	s := &gatetest.Scene{User: u, Client: u.Connect()}
	contains(t, s.Human().Read(s.Propose(step("S1", "a", "true")).ReviewURL), "No agent is chosen for the runners")
	report, _, _ := s.Try("doctor")
	contains(t, report, "no agent is chosen for the runners")
}
