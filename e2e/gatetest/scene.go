package gatetest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest/script"
	"gate/tools/planning"
	"gate/tools/runs"
)

// A Scene is a user with a client and a paired browser.
type Scene struct {
	*User
	Client *Client
	human  *Browser
}

// NewScene returns a scene in the Shop whose agent is the scripted one.
// Settings are top-level keys and tables for config.toml.
func NewScene(tb testing.TB, settings string) *Scene {
	tb.Helper()
	s := &Scene{User: NewUser(tb, Shop)}
	s.UseScriptedAgent(settings)
	s.Client = s.Connect()
	return s
}

// NewSandboxedScene is NewScene under Gate's default sandbox, if this machine has one.
func NewSandboxedScene(tb testing.TB, settings string) *Scene {
	tb.Helper()
	s := NewScene(tb, "")
	s.Sandboxed = true
	s.UseScriptedAgent(settings)
	return s
}

// NoFaults is the setting with which no changed line is looked at, which spares each judgement several runs.
const NoFaults = "[limits]\nfault_seconds = 0"

// UseScriptedAgent writes a config.toml that has the settings and the scripted agent.
// Unless they name limits.fault_seconds, it has NoFaults too.
func (u *User) UseScriptedAgent(settings string) {
	agent := ScriptedAgent(u.TB)
	var top struct{ Sandbox, Reviewer *string }
	check(u.TB, toml.Unmarshal([]byte(settings), &top))
	if top.Sandbox == nil && (!u.Sandboxed || !hasSandbox()) {
		settings = "sandbox = \"off\"\n" + settings
	}
	if top.Reviewer == nil { // reviewer = "" is the default
		settings = "reviewer = \"none\"\n" + settings
	}
	if !strings.Contains(settings, "fault_seconds") {
		if strings.Contains(settings, "[limits]") {
			settings = strings.Replace(settings, "[limits]", NoFaults, 1)
		} else {
			settings += "\n" + NoFaults
		}
	}
	u.Configure(fmt.Sprintf(
		"provider = \"scripted\"\n%s\n[providers.scripted]\nacp = [%q, %q]\n", settings, agent, u.Folder))
}

// Human returns the paired browser.
func (s *Scene) Human() *Browser {
	if s.human == nil {
		s.human = s.Pair()
	}
	return s.human
}

// Script tells the scripted agent what to do.
func (u *User) Script(turns script.Script) {
	u.In(u.Folder).Write(Files{"script.json": string(must(json.Marshal(turns))(u.TB))})
}

// Shell returns turns that each run one command.
func Shell(commands ...string) []script.Turn {
	turns := make([]script.Turn, len(commands))
	for i, command := range commands {
		turns[i].Shell = command
	}
	return turns
}

// Prompt returns a prompt that the scripted agent was sent, counting from 0.
func (u *User) Prompt(key string, n int) string {
	u.TB.Helper()
	return string(must(os.ReadFile(filepath.Join(u.Folder, fmt.Sprintf("%s.%d.prompt", key, n))))(u.TB))
}

// Prompts counts the prompts that the scripted agent was sent under a key.
func (u *User) Prompts(key string) int {
	u.TB.Helper()
	return len(must(fs.Glob(os.DirFS(u.Folder), key+".*.prompt"))(u.TB))
}

// BuildStep is Step with a check that is no test, and so gets no further runs for proof.
func BuildStep(key, file, command string, after ...string) timeline.Step {
	step := Step(key, file, command, after...)
	for i := range step.Gates {
		step.Gates[i].Type = "build"
	}
	return step
}

// Step returns a step that may change one file, if one is named, and has one check, if a command is.
func Step(key, file, command string, after ...string) timeline.Step {
	step := timeline.Step{Key: key, Title: "Step " + key, DependsOn: after}
	if file != "" {
		step.Files = []string{file}
	}
	if command != "" {
		step.Gates = []timeline.Gate{{Type: "test", Title: "Check", Command: command}}
	}
	return step
}

// Plan returns a plan of one milestone.
func Plan(steps ...timeline.Step) timeline.Plan {
	return timeline.Plan{Milestones: []timeline.Milestone{{Key: "M1", Title: "Work", Steps: steps}}}
}

// Propose proposes a plan of the steps.
func (s *Scene) Propose(steps ...timeline.Step) planning.Result {
	s.TB.Helper()
	return Call[planning.Result](s.Client, "timeline_draft", Args{
		"goal": "change the cart total", "plan": Plan(steps...), "refresh": true,
	})
}

// Accept proposes the steps, and has the human press the button.
func (s *Scene) Accept(button string, steps ...timeline.Step) planning.Result {
	s.TB.Helper()
	request := s.Propose(steps...)
	s.Human().Press(request.ReviewURL, button, "")
	return request
}

// Request reads a planning request.
func (s *Scene) Request(id string) planning.Result {
	s.TB.Helper()
	return Call[planning.Result](s.Client, "planning_get", Args{"planningId": id, "waitSeconds": 0})
}

// Delivers waits until a plan's branch is in a state, and returns the plan.
func (s *Scene) Delivers(id string, state run.DeliveryState) (plan planning.Result) {
	s.TB.Helper()
	defer func() {
		if s.TB.Failed() {
			s.TB.Logf("the delivery is %+v\n%s", plan.Delivery, s.Gate("status"))
		}
	}()
	s.UntilRecorded("the delivery to be "+string(state), func() bool {
		plan = s.Request(id)
		return plan.Delivery.State == state
	})
	return plan
}

// Timeline reads the timeline.
func (s *Scene) Timeline() planning.Timeline {
	s.TB.Helper()
	return Call[planning.Timeline](s.Client, "timeline_get", nil)
}

// Step returns the last step with a key.
func (s *Scene) Step(key string) planning.Step {
	s.TB.Helper()
	for _, step := range slices.Backward(s.Timeline().Steps) {
		if step.Key == key {
			return step
		}
	}
	s.TB.Fatalf("no step %s", key)
	return planning.Step{}
}

// Run returns a step's latest run.
func (s *Scene) Run(key string) runs.Result {
	s.TB.Helper()
	return Call[runs.Result](s.Client, "run_get", Args{"runId": s.Step(key).RunID, "waitSeconds": 0})
}

// Reach waits until a step has a status, and returns its run. It fails at once if the step ends otherwise.
func (s *Scene) Reach(key string, status timeline.Status) runs.Result {
	s.TB.Helper()
	s.UntilRecorded(fmt.Sprint(key, " to be ", status), func() bool {
		s.TB.Helper()
		now := s.Step(key).Status
		if now != status && slices.Contains([]timeline.Status{timeline.Failed, timeline.Review, timeline.Approved}, now) {
			r := s.Run(key)
			s.TB.Fatalf("%s is %s, want %s: %s %q\n%s", key, now, status, r.Error, r.Review, r.Transcript)
		}
		return now == status
	})
	return s.Run(key)
}

// RequireUntouched requires the user's checkout and branch to be as they were at first.
func (u *User) RequireUntouched() {
	u.TB.Helper()
	if head, status := u.Git("rev-parse", "main"), u.Git("status", "--porcelain"); head != u.Base || status != "" {
		u.TB.Errorf("main is at %s, want %s; status:\n%s", head, u.Base, status)
	}
}
