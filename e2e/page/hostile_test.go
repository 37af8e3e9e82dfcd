package page_test

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

// hostile marks a place with markup, a terminal escape, a change of direction and a space of no width.
func hostile(place string) string { return place + "\"><xss>\x1b\u202e\u200b" }

// shownAsText requires a page to hold nothing hostile, and to spell out what was put in each of the places.
func shownAsText(t *testing.T, page string, places ...string) {
	t.Helper()
	gatetest.Lacks(t, page, "<xss", "\x1b", "\u202e", "\u200b")
	for _, place := range places {
		gatetest.Contains(t, html.UnescapeString(page), place+`"><xss><U+001B><U+202E><U+200B>`)
	}
}

func TestHostileTextIsShownAsText(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "permissions = \"ask\"\n[limits]\nrepairs = 0")
	human := s.Human()
	s.Script(script.Script{
		"A": {{Shell: "echo '" + hostile("line") + "' > '" + hostile("name") + "'", Say: hostile("said")}},
		"B": {{Ask: &script.Permission{Kind: "execute", Command: hostile("asked")}}},
		"C": {{Fail: hostile("error")}},
	})
	plan := gatetest.Plan(timeline.Step{
		Key: "A", Title: hostile("step"), Description: hostile("task"), Files: []string{hostile("scope")},
		Gates: []timeline.Gate{{Type: "test", Title: hostile("gate"), Command: "echo '" + hostile("command") + "' | sed s/command/output/"}},
	}, gatetest.Step("B", "", ""), gatetest.Step("C", "", ""))
	plan.Milestones[0].Title, plan.Milestones[0].Description = hostile("milestone"), hostile("purpose")
	s.Write(gatetest.Files{hostile("dirty"): ""})
	draft := func() string {
		return propose(s, "timeline_draft", gatetest.Args{"goal": hostile("goal") + "\n" + hostile("more"), "plan": plan}).ReviewURL
	}
	shownAsText(t, human.Press(draft(), "Reject", hostile("reason")), "reason")

	link := draft()
	inPlan := []string{"goal", "more", "milestone", "purpose", "step", "task", "scope", "gate", "command", "dirty"}
	shownAsText(t, human.Read(link), inPlan...)
	shownAsText(t, human.Press(link, "Accept and run", ""), inPlan...)

	review, held := s.Reach("A", timeline.Review).ReviewURL, s.Run("B").ReviewURL
	await(s, held, "asks for permission")
	submit(s, "A", hostile("artifact"), "")
	shownAsText(t, human.Read(review), "goal", "step", "task", "scope", "gate", "command", "output", "name", "line", "said", "artifact")
	shownAsText(t, human.Read(review+"/diff?file="+url.QueryEscape(hostile("name"))), "name", "line")
	shownAsText(t, human.Read(review+"/log"), "said", "output")
	shownAsText(t, human.Read(held), "asked")
	shownAsText(t, human.Read(s.Reach("C", timeline.Failed).ReviewURL), "error")
	shownAsText(t, human.Read(at(t, link, "/")), "goal", "step", "name", "asked", "error")
	shownAsText(t, refused(human, http.StatusNotFound, get(t, at(t, link, "/runs/"+url.PathEscape(hostile("id"))))))

	changes := human.Submission(review, "Request changes", hostile("</textarea>words"))
	shownAsText(t, refused(human, http.StatusConflict, withField(changes, "digest", "").Request()), "words")
	shownAsText(t, human.Press(review, "Request changes", hostile("words")), "words")
}

func TestACommandLooksAsAShellReadsIt(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, `permissions = "ask"`)
	// On a screen these would be a continued line and a comment.
	s.Script(script.Script{"A": {{Ask: &script.Permission{Kind: "execute", Command: "echo \\\r\nfalse a\u00a0#; false"}}}})
	s.Accept("Accept and run", gatetest.Step("A", "", ""))
	held := s.Run("A").ReviewURL
	await(s, held, "asks for permission")
	gatetest.Contains(t, html.UnescapeString(s.Human().Read(held)), "echo \\<U+000D>\nfalse a<U+00A0>#; false")
}

func TestAnArtifactIsAPictureOrText(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{"A": gatetest.Shell("echo a > a.txt")})
	s.Accept("Accept and run", gatetest.Step("A", "", "true"))
	review := s.Reach("A", timeline.Review).ReviewURL
	for _, artifact := range []struct{ name, content, want string }{
		{"shot.png", screenshot(t), "image/png"},
		{"shot.svg", `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`, "text/plain"},
		{"index.html", "<!doctype html><script>alert(1)</script>", "text/plain"},
		{"page.png", "<html><script>alert(1)</script>", "text/plain"},
	} {
		reply, err := s.Human().Get(submit(s, "A", artifact.name, artifact.content))
		check(t, err)
		check(t, reply.Body.Close())
		if got := reply.Header.Get("Content-Type"); reply.StatusCode != http.StatusOK || !strings.HasPrefix(got, artifact.want) {
			t.Errorf("%s gave %d as %s, want %s", artifact.name, reply.StatusCode, got, artifact.want)
		}
	}
	if pictures := strings.Count(s.Human().Read(review), `class="shot"`); pictures != 1 {
		t.Errorf("the review has %d pictures, want 1", pictures)
	}
	refused(s.Human(), http.StatusNotFound, get(t, review+"/artifacts/..%2Fconfig.toml"))
	refused(s.Human(), http.StatusNotFound, get(t, review+"/diff?file=cart.py"))
}
