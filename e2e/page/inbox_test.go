package page_test

import (
	"net/http"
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
	refused(human, http.StatusConflict, convert.Request())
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
	gatetest.Contains(t, human.Read(old.ReviewURL), "A later plan has replaced")
}
