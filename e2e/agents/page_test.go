//go:build linux

package agents

import (
	"fmt"
	"net/http"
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

// TestPageReground has a real agent draft again what the human rejected, knowing why. TestLoop has the others draft.
func TestPageReground(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, transports[v.name])
		old := s.Propose(gatetest.Step("OLD", "cart.py", "true"))
		s.Human().Press(old.ReviewURL, "Reject", "Think of the zebrafish.")
		r.mock.Play(r.drafts(timeline.Step{Key: "NEW", Title: "Spare the fish", Files: []string{"cart.py"}}))
		again := s.Human().Submission(old.ReviewURL, "Re-ground", "")
		again.Fields.Set("from", "another tab")
		gatetest.Contains(t, s.Human().Press(old.ReviewURL, "Re-ground", ""), v.name+" is drafting this plan")
		awaitPage(s, old.ReviewURL, "is proposed in its place")
		gatetest.Contains(t, r.mock.Requests()[0], "Think of the zebrafish.")
		_, page := s.Human().Send(again.Request())
		gatetest.Contains(t, page, "Spare the fish", "It re-grounds")
	}, "codex")
}

// TestPageUsageHold has a real agent meet its model's usage limit.
func TestPageUsageHold(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		r, s := newScene(t, v, agent.Headless)
		r.mock.Play(mock.Reply{Status: http.StatusTooManyRequests, Text: "You have hit your usage limit"})
		plan := s.Accept("Accept and run", gatetest.Step("S1", "cart.py", "true"))
		for _, link := range []string{s.Run("S1").ReviewURL, plan.ReviewURL, inboxOf(plan.ReviewURL)} {
			gatetest.Lacks(t, awaitPage(s, link, "has met a usage limit, so it is held until"), ">running<", ">failed<")
		}
	}, "codex")
}
