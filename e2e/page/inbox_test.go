package page_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

func TestTheInboxActsThroughTheTools(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "[limits]\nrepairs = 0")
	s.Script(script.Script{
		"A":          {{Fail: "no luck"}},
		script.Draft: {{Say: `{"milestones": [{"key": "M2", "title": "Again", "steps": [{"key": "C", "title": "Step C"}]}]}`}},
	})
	human, old := s.Human(), s.Accept("Accept", gatetest.Step("A", "cart.py", "true"), gatetest.Step("B", "cart.py", "true", "A"))
	s.Commit(gatetest.Files{"cart.py": "total = sum\n"})
	s.Client.Do("step_start", nil)
	gatetest.Contains(t, human.Read(s.Reach("A", timeline.Failed).ReviewURL), "The plan was stale when this run began")
	inbox := at(t, old.ReviewURL, "/")
	gatetest.Contains(t, human.Read(inbox), "<title>Inbox (2)", "failed run", "stale plan")

	convert := human.Submission(inbox, "Convert to issue", "")
	refused(human, http.StatusConflict, withField(convert, "tool", "step_start").Request())
	gatetest.Lacks(t, human.Press(inbox, "Convert to issue", ""), "failed run")
	refused(human, http.StatusConflict, withField(convert, "from", "another tab").Request())
	gatetest.Contains(t, string(s.Client.Do("issue_list", nil)), "A: Step A")

	gatetest.Lacks(t, human.Press(inbox, "Re-ground", ""), "<h1>Inbox")
	await(s, inbox, "proposed plan")
	successor := follow(s, inbox, "change the cart total")
	gatetest.Contains(t, human.Press(inbox, "Dismiss", ""), "Nothing waits for you")

	gatetest.Contains(t, human.Read(successor), "It re-grounds", "<li>B: Step B</li>")
	gatetest.Contains(t, human.Press(old.ReviewURL, "Lock B", ""), "Unlock B")
	gatetest.Lacks(t, human.Read(successor), "<li>B: Step B</li>")
	human.Press(old.ReviewURL, "Unlock B", "")
	human.Press(successor, "Accept", "")
	gatetest.Contains(t, human.Read(old.ReviewURL), "It was replaced by")
}

func TestTheInboxLosesNothing(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, `permissions = "ask"`)
	wait, give := signal(s, "go")
	s.Script(script.Script{script.Draft: gatetest.Shell(wait), "B": {{Ask: &script.Permission{Kind: "execute", Command: "make"}}}})
	human, plan := s.Human(), s.Propose(gatetest.Step("A", "cart.py", "true"))
	inbox := at(t, plan.ReviewURL, "/")

	gatetest.Contains(t, human.Press(inbox, "Dismiss", ""), "You dismissed", "Nothing waits for you")
	gatetest.Lacks(t, human.Press(inbox+"?dismissed=proposed:"+plan.ID, "Undo", ""), "Nothing waits for you", "Restore")
	human.Press(inbox, "Dismiss", "")
	gatetest.Contains(t, human.Press(inbox, "Restore", ""), "<title>Inbox (1)")

	s.Commit(gatetest.Files{"cart.py": "total = sum\n"})
	gatetest.Contains(t, human.Read(inbox), ">stale<", "Changed since it was grounded: cart.py.")

	again := human.Submission(inbox, "Re-ground", "")
	human.Press(inbox, "Re-ground", "")
	draft := follow(s, inbox, "An agent is drafting it again")
	gatetest.Contains(t, human.Read(inbox), ">drafting<")
	gatetest.Lacks(t, human.Read(inbox), ">Re-ground<")
	human.Send(withField(again, "from", "another tab").Request())
	gatetest.Contains(t, human.Read(draft), "is drafting this plan")
	give()
	await(s, inbox, "failed draft")
	gatetest.Contains(t, human.Read(draft), "No plan was made", ">Re-ground<")

	s.Accept("Accept and run", gatetest.Step("B", "", ""))
	await(s, inbox, "unless you answer")
	if page := human.Read(inbox); strings.Index(page, ">permission<") > strings.Index(page, ">proposed plan<") {
		t.Errorf("the permission is not first:\n%s", page)
	}
	human.Press(s.Run("B").ReviewURL, "Allow", "")
	await(s, s.Run("B").ReviewURL, "Allowed &#34;make&#34; on the page.")
	s.Reach("B", timeline.Review)

	check(t, os.Rename(s.Repo, s.Repo+" gone"))
	gatetest.Contains(t, human.Read(inbox), "repository gone", "<title>Inbox (1)")
	gatetest.Contains(t, human.Press(inbox, "Dismiss", ""), "<title>Inbox ·", "Restore")
}
