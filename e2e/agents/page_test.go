//go:build linux

package agents

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gate/domain/agent"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	mock "gate/e2e/mockmodel"
)

func awaitPage(s *gatetest.Scene, link, words string) (page string) {
	s.TB.Helper()
	defer func() {
		if s.TB.Failed() {
			s.TB.Log(page)
		}
	}()
	gatetest.Until(s.TB, words, func() bool {
		time.Sleep(200 * time.Millisecond) // an agent needs the processor more
		page = s.Human().Read(link)
		return strings.Contains(page, words)
	})
	return page
}

func inboxOf(link string) string {
	address, _, _ := strings.Cut(link, "/plans/")
	return address + "/"
}

// TestPagePermission has the human allow a real agent's command.
func TestPagePermission(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, agent.ACP)
		r.Configure(fmt.Sprintf("provider = %q\npermissions = \"ask\"\n[providers.%[1]s]\ntransport = \"acp\"\n", v.name))
		r.mock.Play(v.run("echo 20 | tee tax.txt"), mock.Say("Done."))
		plan := s.Accept("Accept and run", gatetest.Step("S1", "tax.txt", "grep -x 20 tax.txt"))
		link := s.Run("S1").ReviewURL
		gatetest.Contains(t, awaitPage(s, link, "asks for permission"), "<code>echo 20 | tee tax.txt</code>")
		gatetest.Contains(t, s.Human().Read(inboxOf(plan.ReviewURL)), ">permission<", "echo 20 | tee tax.txt")
		s.Human().Press(link, "Allow", "")
		s.Reach("S1", timeline.Approved)
		gatetest.Contains(t, s.Human().Read(link), "[gate] Allowed ")
	}, "claude", "opencode")
}

// TestPageReground has a real agent draft again what the human rejected, knowing why.
func TestPageReground(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, transports[v.name])
		old := s.Propose(gatetest.Step("OLD", "cart.py", "true"))
		s.Human().Press(old.ReviewURL, "Reject", "Think of the zebrafish.")
		const plan = `{"milestones":[{"key":"M1","title":"Tax","description":null,"dependsOn":null,"steps":[{"key":"NEW","title":"Spare the fish",` +
			`"description":null,"files":["cart.py"],"dependsOn":null,"expect":null,"changesTests":null,"gates":null}]}]}`
		answer := mock.Say
		if v.answer != nil {
			answer = v.answer
		}
		r.mock.Play(answer(plan))
		again := s.Human().Submission(old.ReviewURL, "Re-ground", "")
		again.Fields.Set("from", "another tab")
		gatetest.Contains(t, s.Human().Press(old.ReviewURL, "Re-ground", ""), v.name+" is drafting this plan")
		awaitPage(s, old.ReviewURL, "is proposed in its place")
		gatetest.Contains(t, r.mock.Requests()[0], "Think of the zebrafish.")
		_, page := s.Human().Send(again.Request())
		gatetest.Contains(t, page, "Spare the fish", "It re-grounds")
	}, "claude", "codex", "opencode")
}

// TestPageRejection has a real agent, as Gate's client, read what the human decided.
func TestPageRejection(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, "")
		var script []mock.Reply
		for _, reason := range []string{"Think of the zebrafish.", ""} {
			plan := s.Propose(gatetest.Step("S1", "cart.py", "true"))
			s.Human().Press(plan.ReviewURL, "Reject", reason)
			script = append(script, v.use("planning_get", fmt.Sprintf(`{"planningId":%q}`, plan.ID))...)
		}
		r.mock.Play(append(script, mock.Say("What would you like instead?"))...)

		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, "env", clientCommands[v.name]...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = r.Repo, r.Env, strings.NewReader("What did I decide?"), time.Second
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		gatetest.Contains(t, r.last(), "Think of the zebrafish.", "with no reason given")
	}, "claude", "codex", "opencode")
}

// TestPageUsageHold has a real agent meet its model's usage limit.
func TestPageUsageHold(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, agent.Headless)
		r.mock.Play(mock.Reply{Status: http.StatusTooManyRequests, Text: "You have hit your usage limit"})
		plan := s.Accept("Accept and run", gatetest.Step("S1", "cart.py", "true"))
		for _, link := range []string{s.Run("S1").ReviewURL, plan.ReviewURL, inboxOf(plan.ReviewURL)} {
			gatetest.Lacks(t, awaitPage(s, link, v.name+" has met a usage limit, so it is held until"), ">running<", ">failed<")
		}
	}, "codex")
}
