package runs_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/planning"
)

func TestADiamondRunsInParallelWithNoClient(t *testing.T) {
	s := newScene(t, "")
	s.Script(turns{
		"A": {{Shell: s.signal("a") + ";" + s.pause("b") + "; echo 1 > a", Say: "I wrote the first half."}},
		"B": shell(s.signal("b") + ";" + s.pause("a") + "; echo 2 > b"),
		"C": shell("cat a b > c;" + s.signal("c")),
	})
	s.Write(files{"cart.py": "unsaved = True\n"})
	request := s.Propose(step("A", "a", "test -s a"), step("B", "b", "test -s b"), step("C", "c", "test -s c", "A", "B"))
	human := s.Human()
	if err := s.Client.Close(); err != nil {
		t.Fatal(err)
	}
	human.Press(request.ReviewURL, "Accept and run", "")
	s.await("c")

	s.Client = s.Connect()
	s.Reach("C", timeline.Approved)
	s.holds(request.Branch+":c", "1\n2")
	contains(t, s.Prompt("C", 0), "Step C", "test -s c", "A: Step A. It changed a.", "I wrote the first half.", "whole cents")
	if status := s.Git("status", "--porcelain"); status != "M cart.py" {
		t.Errorf("the user's checkout has %q", status)
	}
}

func TestMaxParallelHoldsAcrossProcesses(t *testing.T) {
	s := newScene(t, "max_parallel = 2")
	var steps []timeline.Step
	script := turns{}
	for i := range 6 {
		key := fmt.Sprint("S", i)
		steps = append(steps, step(key, key, "test -s "+key))
		script[key] = shell(fmt.Sprintf("echo + >> '%[1]s'; sleep 0.2; echo - >> '%[1]s'; echo 1 > %s", s.flag("ledger"), key))
	}
	s.Script(script)
	s.Accept("Accept", steps...)
	if status := s.Step("S0").Status; status != timeline.Ready {
		t.Fatalf("after a plain Accept, S0 is %s", status)
	}
	var callers sync.WaitGroup
	var started atomic.Int32
	for _, planned := range s.Timeline().Steps {
		for range 2 {
			callers.Go(func() {
				out, err := s.Command("call", "step_start", fmt.Sprintf(`{"stepId": %q}`, planned.ID)).CombinedOutput()
				if err == nil {
					started.Add(1)
				} else if !strings.HasPrefix(string(out), "STEP_BLOCKED") {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
	}
	callers.Wait()
	for _, planned := range steps {
		s.Reach(planned.Key, timeline.Approved)
	}
	ledger, _ := os.ReadFile(s.flag("ledger"))
	var now, most int
	for entry := range strings.FieldsSeq(string(ledger)) {
		now += map[string]int{"+": 1, "-": -1}[entry]
		most = max(most, now)
	}
	if most > 2 || started.Load() != 6 || strings.Count(string(ledger), "+") != 6 {
		t.Errorf("%d ran at once; %d were started; ledger %q", most, started.Load(), ledger)
	}
}

func TestOneRuleSaysWhyAStepIsNotReady(t *testing.T) {
	s := newScene(t, "")
	request := s.Accept("Accept", step("A", "a", "true"), step("B", "b", "true", "A"))
	blocked := s.Step("B")
	if blocked.Status != timeline.Planned || blocked.BlockedBy != "it waits for A" {
		t.Fatalf("B is %s: %q", blocked.Status, blocked.BlockedBy)
	}
	for _, shown := range []string{
		s.Client.Refuses("STEP_BLOCKED", "step_start", args{"stepId": blocked.ID}),
		s.Client.Refuses("STEP_BLOCKED", "step_claim", args{"stepId": blocked.ID}),
		s.Human().Read(request.ReviewURL), s.Gate("status"),
	} {
		contains(t, shown, blocked.BlockedBy)
	}
}

func TestAStepStartsFromTheWorkOfAnotherPlan(t *testing.T) {
	s := newScene(t, "")
	s.Script(turns{"A": shell("echo 1 > a"), "B": shell("cat a later > b")})
	s.run(step("A", "a", "test -s a"))
	s.Reach("A", timeline.Approved)
	s.Commit(files{"later": "2\n"})
	branch := s.run(step("B", "b", "test -s b", s.Step("A").ID))
	s.Reach("B", timeline.Approved)
	s.holds(branch+":b", "1\n2")
}

func TestAUsageLimitHoldsTheQueue(t *testing.T) {
	s := newScene(t, "max_parallel = 1\n[limits]\nusage_hold_seconds = 3\nattempts = 1")
	s.Script(turns{"A": {{Fail: "You've hit your usage limit. Try again later."}, {Shell: "echo 1 > a"}}, "B": shell("echo 1 > b")})
	s.run(step("A", "a", "test -s a"), step("B", "b", "test -s b"))
	a := s.Reach("A", timeline.Approved)
	s.Reach("B", timeline.Approved)
	contains(t, a.Transcript, "Back in the queue: PROVIDER_USAGE_LIMIT")

	type event struct{ Type, Subject string }
	var order []string
	for _, e := range gatetest.Call[struct{ Events []event }](s.Client, "activity_feed", nil).Events {
		if e.Type == "run."+string(run.Running) {
			order = append(order, e.Subject)
		}
	}
	if a.ParentID != "" || len(order) != 3 || order[0] != a.ID || order[1] != a.ID {
		t.Errorf("A is %s after %q, and runs began in the order %v", a.ID, a.ParentID, order)
	}
}

func TestWhatWasAcceptedIsWhatRuns(t *testing.T) {
	s := newScene(t, "")
	s.Script(turns{"S1": shell("echo 1 > a")})
	request := s.Propose(step("S1", "a", "test -s a"))
	seen := s.Human().Submission(request.ReviewURL, "Accept", "")
	s.UseScriptedAgent(`permissions = "bypass"`)
	if status, _ := s.Human().Send(seen.Request()); status != 409 || s.Request(request.ID).Status != timeline.Proposed {
		t.Fatalf("accepting other permissions than were shown gave %d", status)
	}
	s.Human().Press(request.ReviewURL, "Accept", "")

	s.Configure("provider = \"scripted\"\n[providers.scripted]\nacp = [\"false\"]\n")
	s.Client.Do("step_start", nil)
	s.Reach("S1", timeline.Approved)
}

func TestALongTimelineSaysThatItIsCut(t *testing.T) {
	s := newScene(t, "")
	var steps []timeline.Step
	for i := range 1999 {
		steps = append(steps, step(fmt.Sprint("S", i), fmt.Sprint("f", i), "true"))
	}
	if request := s.Accept("Accept", steps...); !request.Truncated {
		t.Error("the plan in the result does not say that it is cut")
	}
	first := s.Timeline()
	rest := gatetest.Call[planning.Timeline](s.Client, "timeline_get", args{"offset": len(first.Steps), "limit": 5000})
	if !first.Truncated || first.Total != 1999 || rest.Truncated || len(first.Steps)+len(rest.Steps) != 1999 {
		t.Errorf("got %d steps (%+v), then %d", len(first.Steps), first.Cut, len(rest.Steps))
	}
}
