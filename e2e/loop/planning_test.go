package loop_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/planning"
)

// propose calls a tool that proposes a plan for one source. With no steps, the agent drafts it.
func (s scene) propose(tool, argument, value string, steps ...timeline.Step) planning.Result {
	s.TB.Helper()
	arguments := args{argument: value, "refresh": true}
	if len(steps) > 0 {
		arguments["plan"] = plan(steps...)
	}
	return gatetest.Call[planning.Result](s.Client, tool, arguments)
}

func (s scene) create(tool string, arguments args) string {
	s.TB.Helper()
	return gatetest.Call[struct{ ID string }](s.Client, tool, arguments).ID
}

func (s scene) requireSteps(want ...string) {
	s.TB.Helper()
	var got []string
	for _, step := range s.Timeline().Steps {
		got = append(got, step.Key+" "+string(step.Status))
	}
	if !slices.Equal(got, want) {
		s.TB.Errorf("the timeline has %q, want %q", got, want)
	}
}

func answer(steps ...timeline.Step) script.Turn {
	encoded, _ := json.Marshal(plan(steps...))
	return script.Turn{Say: "Here it is {as asked}:\n```json\n" + string(encoded) + "\n```"}
}

func TestEveryFaultOfAPlanIsNamedAtOnce(t *testing.T) {
	s := newScene(t, noRepairs)
	message := s.Client.Refuses("PLAN_INVALID", "timeline_draft", args{"goal": "x", "refresh": true, "plan": json.RawMessage(`{"milestones": [
		{"key": "M1", "title": "One", "dependsOn": ["C"], "steps": [
			{"key": "A", "title": "a", "files": ["../out", "/etc/passwd", ".git/hooks/x"], "dependsOn": ["nope"]},
			{"key": "A", "gates": [{"type": "vibes"}], "file": []}]},
		{"key": "M2", "title": "Two", "steps": [{"key": "C", "title": "c", "dependsOn": ["M1"]}]}]}`)})
	contains(t, message, "steps[1].title is required", "vibes", `did you mean "files"`, `"A" is repeated`, `unknown key "nope"`,
		`"../out"`, `"/etc/passwd"`, `".git/hooks/x"`, "cycle: M1 → A → M1 → C → M1")

	many := make([]timeline.Step, timeline.MaxNodes)
	for i := range many {
		many[i] = step(fmt.Sprint("S", i), "", "", "a", "b", "c")
	}
	contains(t, s.Client.Refuses("PLAN_INVALID", "timeline_draft", args{"goal": "x", "refresh": true, "plan": plan(many...)}), "may have 2000", "may have 5000")
}

func TestAPlanNeedsCurrentMemory(t *testing.T) {
	s := newScene(t, noRepairs)
	capsule := s.create("memory_context", args{"goal": "cart total", "refresh": true})
	arguments := args{"goal": "cart total", "plan": plan(step("S1", "cart.py", "true"))}
	s.Write(files{"cart.py": "unsaved = 1\n"})
	if r := gatetest.Call[planning.Result](s.Client, "timeline_draft", arguments); r.Provenance.Commit != s.Base || !slices.Equal(r.Provenance.DirtyFiles, []string{"cart.py"}) {
		t.Errorf("provenance: %+v", r.Provenance)
	}
	s.Commit(nil)
	s.Client.Refuses("MEMORY_STALE", "timeline_draft", arguments)
	arguments["capsuleId"], arguments["refresh"] = capsule, true
	s.Client.Refuses("MEMORY_STALE", "timeline_draft", arguments)
}

func TestLintAndImpactReachTheAgentAndTheHuman(t *testing.T) {
	s := newScene(t, noRepairs)
	request := s.Propose(step("A", "cart.py", "true"), step("B", "cart*", ""), step("C", "wether.py", "true"))
	for _, shown := range []string{fmt.Sprint(request.Lint), s.Human().Read(request.ReviewURL)} {
		contains(t, shown, "is weather.py meant", "A and B may run together, and both change cart.py", "B has no blocking check",
			"users of the changed files: checkout.py", "affected tests: test_checkout.py")
	}
	if request.Plan != nil || request.Impact != nil {
		t.Errorf("the proposal is echoed: %+v", request)
	}
	if whole := s.Request(request.ID); whole.Plan == nil || whole.Impact.Dependents[0].Path != "checkout.py" {
		t.Errorf("impact: %+v", whole.Impact)
	}
	s.Human().Press(request.ReviewURL, "Accept", "")
	waited := gatetest.Args{"planningId": request.ID, "waitSeconds": 1}
	gatetest.Lacks(t, string(s.Client.Do("planning_get", waited)), `"plan"`)
	waited["brief"] = false
	contains(t, string(s.Client.Do("planning_get", waited)), `"plan"`)
}

func TestADraftIsRetriedOnceWithTheReason(t *testing.T) {
	for code, bad := range map[string]script.Turn{
		"PROVIDER_OUTPUT_INVALID":    {Say: "Let me think."},
		"PROVIDER_OUTPUT_INCOMPLETE": {Say: `{"milestones": [{"key": "M1", "steps": [{"key": "S1"}`},
		"PLAN_INVALID":               answer(step("A", "", "", "A")),
	} {
		t.Run(code, func(t *testing.T) {
			s := newScene(t, noRepairs)
			s.Script(script.Script{script.Draft: {bad, answer(step("S1", "a", "true")), bad}})
			if r := s.propose("timeline_draft", "goal", "round the total"); r.Status != timeline.Proposed || r.Provenance.Drafter.Name != "scripted" {
				t.Fatalf("after one bad answer: %+v", r)
			}
			contains(t, s.Prompt(script.Draft, 1), code)
			r := s.propose("timeline_draft", "goal", "round the total")
			prompts, _ := filepath.Glob(filepath.Join(s.Folder, "draft.*"))
			if r.Status != timeline.DraftFailed || !strings.HasPrefix(r.Error, code) || len(prompts) != 4 {
				t.Errorf("after two bad answers and %d prompts: %+v", len(prompts), r)
			}
			contains(t, r.Error, "scripted failed twice", "another agent or model")
			gatetest.Lacks(t, r.Error, "send")
		})
	}
}

func TestAnAgentsOwnFailureIsNotRetried(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Script(script.Script{script.Draft: {{Fail: "the model is away"}, answer(step("S1", "a", "true"))}})
	r := s.propose("timeline_draft", "goal", "round the total")
	if contains(t, r.Error, "PROVIDER_FAILED", "the model is away"); r.Status != timeline.DraftFailed {
		t.Errorf("the request is %s", r.Status)
	}
}

func TestADraftOutlivesItsClientAndCannotTouchTheCheckout(t *testing.T) {
	s := newScene(t, noRepairs)
	turn := answer(step("S1", "a", "true"))
	turn.Shell = fmt.Sprintf("echo oops > cart.py; until [ -e '%s/go' ]; do sleep 0.05; done", s.Folder)
	s.Script(script.Script{script.Draft: {turn}})
	var r planning.Result
	if err := json.Unmarshal([]byte(s.Gate("call", "timeline_draft", `{"goal": "tax", "refresh": true, "waitSeconds": 0}`)), &r); err != nil || r.Status != timeline.Drafting {
		t.Fatalf("%+v: %v", r, err)
	}
	s.In(s.Folder).Write(files{"go": ""})
	if r = gatetest.Call[planning.Result](s.Client, "planning_get", args{"planningId": r.ID}); r.Status != timeline.Proposed {
		t.Errorf("the request is %s: %s", r.Status, r.Error)
	}
	s.RequireUntouched()
}

func TestARejectionReachesTheAgent(t *testing.T) {
	s := newScene(t, noRepairs)
	request := s.Propose(step("S1", "a", "true"))
	s.Human().Press(request.ReviewURL, "Reject", "Use cents.")
	if r := s.Request(request.ID); r.Status != timeline.Rejected || r.Feedback != "Use cents." {
		t.Errorf("%s, with %q", r.Status, r.Feedback)
	}
	s.Script(script.Script{script.Draft: {answer(step("S1", "a", "true"))}})
	s.propose("planning_reground", "planningId", request.ID)
	contains(t, s.Prompt(script.Draft, 0), "Use cents.")
	s.requireSteps()
}

func TestStalenessIsLive(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Commit(files{"notes.txt": "one\n"})
	s.Script(script.Script{"S1": shell("mkdir lib; echo 1 > lib/new.py")})
	request := s.Accept("Accept", built("S1", "lib/*.py", "true"))
	require := func(state timeline.Drift, changed ...string) {
		t.Helper()
		if got := s.Request(request.ID).Staleness; got.State != state || !slices.Equal(got.Files, changed) {
			t.Errorf("got %+v, want %s %v", got, state, changed)
		}
	}
	s.Write(files{"notes.txt": "two\n"})
	require(timeline.Current)
	s.Git("commit", "-qam", "Rewritten", "--amend")
	require(timeline.PossiblyStale)
	s.Commit(files{"cart.py": "def total(prices):\n    return 0\n", "lib/other.py": ""})
	require(timeline.Stale, "cart.py", "lib/other.py")

	s.Client.Do("step_start", nil)
	run := s.Reach("S1", timeline.Approved)
	contains(t, s.Human().Read(run.ReviewURL), "stale", "lib/other.py")
	contains(t, string(s.Client.Do("activity_feed", nil)), "plan.staleness.warned")
}

func TestAPlanWhoseCommitIsLostSaysSo(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Commit(files{"notes.txt": "one\n"})
	request := s.Propose(step("S1", "a", "true"))
	s.Git("reset", "-q", "--hard", s.Base)
	s.Git("reflog", "expire", "--expire=now", "--all")
	s.Git("prune", "--expire=now")
	if got := s.Request(request.ID).Staleness; got.State != timeline.PossiblyStale {
		t.Errorf("got %+v", got)
	}
	s.Human().Press(request.ReviewURL, "Accept and run", "")
	contains(t, s.Reach("S1", timeline.Failed).Error, "planning_reground")
}

func TestRegroundingKeepsFinishedAndLockedWork(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Script(script.Script{"DONE": shell("echo 1 > done"), "NEW": shell("cat done moved > new")})
	old := s.Accept("Accept", built("DONE", "done", "true"), built("NEEDED", "b", "true"), built("LOCKED", "c", "true", "NEEDED"), built("OLD", "d", "true"))
	s.Client.Do("step_start", args{"stepId": s.Step("DONE").ID})
	s.Reach("DONE", timeline.Approved)
	s.Human().Press(old.ReviewURL, "Lock LOCKED", "")
	s.Commit(files{"moved": "2\n"})

	fresh := s.propose("planning_reground", "planningId", old.ID, built("NEW", "new", "true"))
	s.requireSteps("DONE approved", "NEEDED ready", "LOCKED planned", "OLD ready")
	contains(t, s.Human().Read(fresh.ReviewURL), "OLD: Step OLD")
	s.Human().Press(fresh.ReviewURL, "Accept and run", "")
	s.Reach("NEW", timeline.Approved)
	s.requireSteps("DONE approved", "NEEDED ready", "LOCKED planned", "NEW approved")
	if got, before := s.Git("show", fresh.Branch+":new"), s.Request(old.ID); got != "1\n2" || fresh.SupersedesID != old.ID || before.Status != timeline.Accepted {
		t.Errorf("the new branch has %q, and the old plan is %s", got, before.Status)
	}
	contains(t, s.Client.Refuses("CONFLICT", "planning_reground", args{"planningId": old.ID}), fresh.ID)
}

func TestAcceptanceValidatesAgain(t *testing.T) {
	s := newScene(t, noRepairs)
	old := s.Accept("Accept", step("A", "a", "true"))
	dependent := s.Propose(step("B", "b", "true", "A"))
	fresh := s.propose("planning_reground", "planningId", old.ID, step("C", "c", "true"))
	late := s.Human().Submission(dependent.ReviewURL, "Accept", "")
	s.Human().Press(fresh.ReviewURL, "Accept", "")
	_, page := s.Human().Send(late.Request())
	contains(t, page, "another plan has replaced")
	s.requireSteps("C ready")
	s.Human().Press(dependent.ReviewURL, "Reject", "")
}

func TestExpansion(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Script(script.Script{"A": shell("echo 1 > a"), "B": shell("cp a b"), script.Draft: {answer(built("A", "b", "true")), answer(built("B", "b", "test -s b", "A"))}})
	first := s.Accept("Accept", built("A", "a", "true"))
	milestone := s.Step("A").MilestoneID
	s.Client.Refuses("EXPANSION_CONFLICT", "milestone_expand", args{"milestoneId": milestone, "plan": plan(built("A", "x", "true"))})
	s.Client.Refuses("PLAN_INVALID", "milestone_expand", args{"milestoneId": milestone, "plan": plan(built("X", "x", "true", milestone))})
	s.Client.Refuses("NOT_FOUND", "milestone_expand", args{"milestoneId": s.Step("A").ID})
	s.Human().Press(first.ReviewURL, "Lock M1", "")
	s.Client.Refuses("EXPANSION_CONFLICT", "milestone_expand", args{"milestoneId": milestone})
	s.Human().Press(first.ReviewURL, "Unlock M1", "")

	expansion := s.propose("milestone_expand", "milestoneId", milestone)
	contains(t, s.Prompt(script.Draft, 1), "EXPANSION_CONFLICT")
	s.requireSteps("A ready")
	s.Human().Press(expansion.ReviewURL, "Accept and run", "")
	s.Client.Do("step_start", nil)
	s.Reach("B", timeline.Approved)
	if s.Step("B").MilestoneID != milestone || len(s.Timeline().Milestones) != 1 || s.Git("show", first.Branch+":b") != "1" {
		t.Errorf("the timeline: %+v", s.Timeline())
	}
	contains(t, s.Client.Refuses("EXPANSION_CONFLICT", "milestone_expand", args{"milestoneId": milestone}), "finished")
}

func TestTheMirrorIsAnExportThatLeavesTheCheckoutClean(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Gate("index")
	if _, err := os.Stat(filepath.Join(s.Repo, ".gate")); err == nil {
		t.Error("indexing made the mirror")
	}
	feature := s.create("feature_create", args{"title": "Tax"})
	request := s.propose("feature_plan", "featureId", feature, step("S1", "a", "true"))
	s.Human().Press(request.ReviewURL, "Accept", "")
	s.Write(files{".gate/issues.json": `[{"id": "iss_forged"}]`})
	gatetest.Lacks(t, string(s.Client.Do("issue_list", nil)), "forged")
	s.create("issue_create", args{"title": "Rounding"})
	s.create("note_create", args{"body": "Cents!"})
	for name, want := range map[string]string{"project": "my shop", "timeline": `"ready"`, "issues": "Rounding", "notes": "Cents!", "features": request.ID} {
		content, _ := os.ReadFile(filepath.Join(s.Repo, ".gate", name+".json"))
		contains(t, string(content), want)
	}
	s.RequireUntouched()
}

func TestTheMirrorLeavesAForeignFolderAlone(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Base = s.Commit(files{".gate/notes.json": "mine\n"})
	s.create("note_create", args{"body": "Cents!"})
	s.RequireUntouched()
}

func TestWorkThatFinishesAfterRegroundingReachesTheNewBranch(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Script(script.Script{"LATE": shell("echo 1 > late"), "BAD": shell("echo 1 > bad"), "NEW": shell("echo 1 > new")})
	old := s.Accept("Accept and run", built("LATE", "late", ""), built("BAD", "bad", "false"))
	late := s.Reach("LATE", timeline.Review)
	s.Reach("BAD", timeline.Failed)
	rejected := s.propose("planning_reground", "planningId", old.ID, built("X", "x", "true"))
	s.Human().Press(rejected.ReviewURL, "Reject", "")
	fresh := s.propose("planning_reground", "planningId", old.ID, built("NEW", "new", "true"))
	s.Human().Press(fresh.ReviewURL, "Accept and run", "")
	s.Reach("NEW", timeline.Approved)
	s.Delivers(fresh.ID, "working")
	s.Human().Press(late.ReviewURL, "Approve", "")

	s.Delivers(fresh.ID, "ready")
	s.Delivers(old.ID, "ended")
	if got := s.Git("diff", "--name-only", "main", fresh.Branch); got != "late\nnew" {
		t.Errorf("the new branch adds %q", got)
	}
	s.inbox()
	contains(t, s.Timeline().Next, "is approved")
	contains(t, s.Client.Refuses("STEP_BLOCKED", "step_start", args{"stepId": s.Step("BAD").ID}), "later plan")
	contains(t, s.Client.Refuses("CONFLICT", "planning_reground", args{"planningId": rejected.ID}), fresh.ID)
}

func TestAnExpansionRunsOnWhatItWasGroundedOn(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Script(script.Script{"B": shell("cp later b")})
	s.Accept("Accept", built("A", "a", "true"))
	s.Commit(files{"later": "1\n"})
	s.Human().Press(s.propose("milestone_expand", "milestoneId", s.Step("A").MilestoneID, built("B", "b", "test -s b")).ReviewURL, "Accept and run", "")
	s.Reach("B", timeline.Approved)
}

func TestAPlanThatWaitsForAnotherSaysSo(t *testing.T) {
	s := newScene(t, noRepairs)
	s.Accept("Accept", step("A", "a", "true"))
	second := s.Accept("Accept", step("B", "b", "true", "A"))
	contains(t, fmt.Sprint(second.Lint), "of an earlier plan")
	contains(t, gatetest.Call[planning.Timeline](s.Client, "timeline_get", args{"planningId": second.ID}).Next, "waits for A")
}
