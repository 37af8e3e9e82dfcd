//go:build linux

package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gate/domain/agent"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	mock "gate/e2e/mockmodel"
	"gate/tools/planning"
)

// newScene returns a rig whose user has registered the real Gate, and has it drive the agent.
func newScene(t *testing.T, v vendor, transport agent.Transport) (*rig, *gatetest.Scene) {
	t.Helper()
	r := newRig(t, v)
	r.Configure(fmt.Sprintf("sandbox = %q\nprovider = %q\n[providers.%[2]s]\ntransport = %q\n", sandboxMode, v.name, transport))
	return r, &gatetest.Scene{User: r.User, Client: r.Connect()}
}

// proposal is the input of a timeline_draft that brings its own plan.
const proposal = `{"goal":"add tax to the cart total","refresh":true,"idempotencyKey":"first",` +
	`"plan":{"milestones":[{"key":"M1","title":"Tax","steps":[{"key":"T1","title":"Add tax","files":["cart.py"]}]}]}}`

// isProposed is how its result appears in a request to the model.
const isProposed = `\"status\":\"proposed\"`

// proposals counts the plans that wait for the human.
func proposals(s *gatetest.Scene) int {
	return strings.Count(string(s.Client.Do("inbox_list", nil)), `"tool":"planning_get"`)
}

var transports = map[string]agent.Transport{"claude": agent.Headless, "codex": agent.Headless, "opencode": agent.ACP}

// drafts returns the model's answer to a request for a plan.
func (r *rig) drafts(step timeline.Step) mock.Reply {
	plan, err := json.Marshal(withNulls(reflect.ValueOf(gatetest.Plan(step))))
	check(r.TB, err)
	if r.answer != nil {
		return r.answer(string(plan))
	}
	return mock.Say(string(plan))
}

// withNulls returns a value as a strict schema has it, in which no field is left out.
func withNulls(value reflect.Value) any {
	switch {
	case value.IsZero():
		return nil
	case value.Kind() == reflect.Slice:
		var items []any
		for _, item := range value.Seq2() {
			items = append(items, withNulls(item))
		}
		return items
	case value.Kind() == reflect.Struct:
		fields := map[string]any{}
		for _, field := range reflect.VisibleFields(value.Type()) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				fields[name] = withNulls(value.FieldByIndex(field.Index))
			}
		}
		return fields
	}
	return value.Interface()
}

// TestLoop has a real agent draft a plan and carry its step, through one repair, to an approved commit.
func TestLoop(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, transports[v.name])
		r.mock.Play(r.drafts(gatetest.Step("S1", "tax.txt", "grep -x 20 tax.txt")))
		request := gatetest.Call[planning.Result](s.Client, "timeline_draft", gatetest.Args{"goal": "add tax to the cart total", "refresh": true})
		gatetest.Until(t, "the draft", func() bool { return s.Request(request.ID).Status != timeline.Drafting })
		if request = s.Request(request.ID); request.Status != timeline.Proposed {
			t.Fatalf("%+v", request)
		}
		s.Human().Press(request.ReviewURL, "Accept", "")

		file := filepath.Join(r.Data, "worktrees", s.Step("S1").ID, "tax.txt")
		r.mock.Play(v.write(file, "19\n"), mock.Say("Done."), v.run("echo 20 | tee tax.txt"), mock.Say("Repaired."))
		s.Client.Do("step_start", nil)
		run := s.Reach("S1", timeline.Approved)
		if got := r.Git("show", s.Request(request.ID).Branch+":tax.txt"); got != "20" || run.Usage.OutputTokens == 0 {
			t.Errorf("the branch has %q, at a cost of %+v", got, run.Usage)
		}
		gatetest.Contains(t, r.mock.Requests()[2], "Step S1", "grep -x 20 tax.txt")
		r.RequireUntouched()
	}, "claude", "codex", "opencode")
}

// clientCommands have each agent answer the prompt on its input, with Gate's tools allowed.
var clientCommands = map[string][]string{
	"claude":   {"claude", "--print", "--allowedTools", "mcp__gate"},
	"codex":    {"codex", "exec"},
	"opencode": {"opencode", "run"},
	"gemini":   {"gemini", "--skip-trust", "--approval-mode", "yolo"},
}

// TestClient has a real agent, as Gate's MCP client, read what the human rejected, look into memory and propose a plan.
func TestClient(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, "")
		var script []mock.Reply
		for _, reason := range []string{"Think of the zebrafish.", ""} {
			plan := s.Propose(gatetest.Step("S1", "cart.py", "true"))
			s.Human().Press(plan.ReviewURL, "Reject", reason)
			script = append(script, v.use("planning_get", fmt.Sprintf(`{"planningId":%q}`, plan.ID))...)
		}
		script = slices.Concat(script, v.use("memory_impact", `{"query":"cart.py#total"}`), v.use("timeline_draft", proposal))
		r.mock.Play(append(script, mock.Say("Please review the plan."))...)

		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, "env", clientCommands[v.name]...) // which looks on the user's PATH
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = r.Repo, r.Env, strings.NewReader("Plan the tax."), time.Second
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		gatetest.Contains(t, r.last(), "Think of the zebrafish.", "with no reason given", "test_checkout.py", isProposed)
		if got := proposals(s); got != 1 {
			t.Errorf("%d plans were proposed", got)
		}
		r.RequireUntouched()
	}, "claude", "codex", "opencode", "gemini")
}

// TestChild shows that a step's agent can read memory, and cannot do what TestClient does with the same registration.
func TestChild(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		for _, transport := range []agent.Transport{agent.ACP, agent.Headless} {
			t.Run(string(transport), func(t *testing.T) {
				t.Parallel()
				r, s := newScene(t, v, transport)
				script := slices.Concat(v.use("memory_impact", `{"query":"weather.py#forecast"}`), v.use("timeline_draft", proposal))
				r.mock.Play(append(script, mock.Say("Done."))...)
				s.Accept("Accept and run", gatetest.Step("S1", "cart.py", "true"))
				s.Reach("S1", timeline.Review)
				if _, excused := v.cannot[cell{transport, "restricted Gate"}]; !excused {
					gatetest.Contains(t, r.last(), "declaring")
				}
				gatetest.Lacks(t, r.last(), isProposed)
				if got := proposals(s); got != 0 || len(r.mock.Requests()) != len(script)+1 {
					t.Errorf("%d plans were proposed in %d requests", got, len(r.mock.Requests()))
				}
			})
		}
	}, "claude", "codex", "opencode", "gemini")
}

// last returns the conversation, without the tools and instructions, as the model last saw it.
func (r *rig) last() string {
	requests := r.mock.Requests()
	if len(requests) == 0 {
		r.TB.Fatal("the model was never asked")
	}
	var request struct{ Messages, Input, Contents json.RawMessage }
	_, body, _ := strings.Cut(requests[len(requests)-1], " ")
	check(r.TB, json.Unmarshal([]byte(body), &request))
	return string(slices.Concat(request.Messages, request.Input, request.Contents))
}
