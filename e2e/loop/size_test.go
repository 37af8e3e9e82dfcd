package loop_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/planning"
	"gate/tools/runs"
)

func TestOneLargeStepOutgrowsNoResult(t *testing.T) {
	s := newScene(t, "")
	large := step("BIG", "", "")
	for i := range 1000 {
		large.Files = append(large.Files, fmt.Sprintf("some/long/folder/name/file%d.py", i))
	}
	for range 50 {
		large.Gates = append(large.Gates, timeline.Gate{Type: "build", Command: "true #" + strings.Repeat("c", 9990)})
	}
	plan, _ := json.Marshal(s.Accept("Accept", large))
	claim := s.Client.Do("step_claim", args{"stepId": "BIG"})
	for name, result := range map[string][]byte{
		"timeline_draft": plan, "timeline_get": s.Client.Do("timeline_get", nil), "step_claim": claim,
		"step_submit": s.Client.Do("step_submit", args{"runId": s.Step("BIG").RunID}),
	} {
		if len(result) > 50<<10 {
			t.Errorf("%s gave %d bytes", name, len(result))
		}
	}
	if whole := gatetest.Call[planning.Timeline](s.Client, "timeline_get", args{"limit": 1}); !s.Timeline().Truncated || len(whole.Steps[0].Files) != 1000 {
		t.Errorf("a limit gave %d files", len(whole.Steps[0].Files))
	}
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

func TestDoingAStepYourselfIsCheap(t *testing.T) {
	s := newScene(t, "[limits]\nattempts = 1")
	plan := s.Accept("Accept", step("A", "cart.py", "grep -q tax cart.py"), step("B", "b", "true", "A"))
	if brief := s.Client.Do("planning_get", args{"planningId": plan.ID, "brief": true}); len(brief) > 2<<10 || strings.Contains(string(brief), "grep") {
		t.Errorf("%d bytes to hear that it is accepted: %s", len(brief), brief)
	}
	claim := gatetest.Call[runs.Result](s.Client, "step_claim", args{"stepId": "A"})
	if gatetest.Lacks(t, claim.Brief, "forecast", "@@ lines"); len(claim.Brief) > 8<<10 {
		t.Errorf("the brief has %d bytes", len(claim.Brief))
	}
	for _, attempt := range []string{"one", "two"} {
		s.In(claim.Worktree).Write(files{"cart.py": attempt})
		var result runs.Result
		failure := s.Client.Do("step_submit", args{"runId": claim.ID})
		if err := json.Unmarshal(failure, &result); err != nil || result.Status != run.Failed || len(failure) > 3<<10 {
			t.Fatalf("%d bytes: %s", len(failure), failure)
		}
	}
	s.In(claim.Worktree).Write(files{"cart.py": gatetest.Shop["cart.py"] + "# tax\n"})
	s.Client.Do("step_submit", args{"runId": claim.ID, "summary": "Tax is a zebrafish."})
	s.Reach("A", timeline.Approved)
	contains(t, gatetest.Call[runs.Result](s.Client, "step_claim", args{"stepId": "B"}).Brief, "Tax is a zebrafish.")
	if log := s.Git("log", "--format=%s", "main.."+plan.Branch); log != "Step A" {
		t.Errorf("the branch has:\n%s", log)
	}
}
