package page_test

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

func numbered(prefix string, lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "%s %d\n", prefix, i+1)
	}
	return b.String()
}

// visual gives a step a gate that is the human's.
func visual(step timeline.Step) timeline.Step {
	step.Gates = append(step.Gates, timeline.Gate{Type: "visual", Title: "It looks right"})
	return step
}

// signal returns a command that waits until the function is called.
func signal(s *gatetest.Scene, name string) (wait string, give func()) {
	return "until [ -e '" + filepath.Join(s.Folder, name) + "' ]; do sleep 0.1; done; ", func() { s.In(s.Folder).Write(gatetest.Files{name: ""}) }
}

func TestADiffShowsWhatChanged(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	long, picture := strings.Repeat("word ", 1200), screenshot(t)
	s.Commit(gatetest.Files{
		"long.txt": long + "before\n", "dos.txt": numbered("dos", 600), "old.txt": numbered("moved", 600), "logo.png": picture,
		"link": "a file\n", "test_kept.py": numbered("# kept", 20),
	})
	s.Script(script.Script{"A": gatetest.Shell(`sed -i s/before/after/ long.txt; sed -i 's/$/\r/' dos.txt; echo more >> logo.png
		sed 's/^moved 300$/moved on/' old.txt > new.txt; rm old.txt link; ln -s cart.py link; mv test_kept.py kept.py
		mkdir many; for i in $(seq 200); do echo "small $i" > many/$i.txt; done`)})
	s.Accept("Accept and run", gatetest.Step("A", "**", ""))
	link := s.Reach("A", timeline.Review).ReviewURL
	page := s.Human().Read(link)
	gatetest.Contains(t, page,
		"<mark>before</mark>", "<mark>after</mark>", "5760 unchanged bytes", `<mark class="ending">LF</mark>`,
		`<code>old.txt</code> → <code>new.txt</code> <span class="badge">renamed</span> <span class="count"><span class="plus">+1</span> <span class="minus">−1</span>`,
		"moved <mark>on</mark>", "test_kept.py → kept.py", "new file mode 120000", ">small 1<", ">small 200<", ">small 99<")
	gatetest.Lacks(t, page, "Show this diff", "moved 1<")

	sides := regexp.MustCompile(`<img class="shot" src="([^"]*)"`).FindAllStringSubmatch(page, -1)
	if len(sides) != 2 {
		t.Fatalf("the image has %d sides", len(sides))
	}
	for i, want := range []string{picture, picture + "more\n"} {
		if s.Human().Read(at(t, link, html.UnescapeString(sides[i][1]))) != want {
			t.Errorf("side %d is another image", i)
		}
	}
	refused(s.Human(), http.StatusNotFound, get(t, link+"/diff?file=logo.png&blob="+s.Git("rev-parse", "HEAD:cart.py")))
	gatetest.Contains(t, s.Human().Read(follow(s, link, "5760 unchanged bytes")), long+"before")

	rest := follow(s, link, "The diff goes on")
	readBounded(s, rest, `dos 600<mark class="ending">CRLF</mark>`, "Previous file: kept.py")
	readBounded(s, follow(s, rest, "Next file: link"), "a file", "cart.py")
}

func TestASecondReviewLeavesOutWhatOthersLanded(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	wait, give := signal(s, "go")
	s.Script(script.Script{
		"A": gatetest.Shell("seq -f 'row %.0f' 61 > a.txt", "sed -i 's/row 30/row thirty/' a.txt"),
		"B": gatetest.Shell(wait + "echo neighbour > b.txt"),
	})
	s.Accept("Accept and run", gatetest.Step("A", "a.txt", ""), gatetest.Step("B", "b.txt", "test -s b.txt"))
	first := s.Reach("A", timeline.Review).ReviewURL
	give()
	s.Reach("B", timeline.Approved)
	gatetest.Contains(t, s.Human().Press(first, "Request changes", "Spell it out."), "Spell it out.", "an earlier attempt")
	second := s.Reach("A", timeline.Review).ReviewURL

	page := s.Human().Read(second)
	gatetest.Contains(t, page, "Changes since your review", "<mark>thirty</mark>")
	gatetest.Lacks(t, page, "row 61", "neighbour")
	gatetest.Contains(t, s.Human().Read(follow(s, second, "Show the whole diff")), "row 61")
	gatetest.Contains(t, s.Human().Read(first), ">sent back<", "This step has a later run")
	gatetest.Lacks(t, s.Human().Read(first), "succeeded")

	s.In(s.Run("A").Worktree).Write(gatetest.Files{"a.txt": "by hand\n"})
	gatetest.Contains(t, s.Human().Read(second), "worktree has changed")
}

func TestAnApprovalDoesNotCoverRewrittenWork(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{"A": gatetest.Shell("echo apples > fruit.txt"), "B": gatetest.Shell("echo pears > fruit.txt", "echo quinces > fruit.txt")})
	s.Accept("Accept and run", visual(gatetest.Step("A", "fruit.txt", "")), visual(gatetest.Step("B", "fruit.txt", "")))
	a, b := s.Reach("A", timeline.Review), s.Reach("B", timeline.Review)
	s.Human().Press(a.ReviewURL, "Approve", "")
	s.Human().Press(b.ReviewURL, "Approve", "")
	page := s.Human().Read(s.Reach("B", timeline.Review).ReviewURL)
	gatetest.Contains(t, page, `It looks right <span class="badge ">pending<`, "the agent has had it again", "Changes since your review", "pears", "quinces")
	gatetest.Lacks(t, page, ">approved<")
}

func TestADeletedScreenshotIsStillEvidence(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	wait, give := signal(s, "go")
	s.Script(script.Script{"A": gatetest.Shell("echo a > a.txt; " + wait + "rm one.png two.png")})
	s.Accept("Accept and run", visual(gatetest.Step("A", "**", "")))
	gatetest.Until(t, "the work", func() bool { return exists(filepath.Join(s.Run("A").Worktree, "a.txt")) })
	submit(s, "A", "one.png", screenshot(t))
	submit(s, "A", "two.png", screenshot(t))
	give()
	page := s.Human().Read(s.Reach("A", timeline.Review).ReviewURL)
	gatetest.Contains(t, page, "submitted as one.png", "submitted as two.png")
	gatetest.Lacks(t, page, ">stale<")
}

func TestANewScreenshotIsNotStaleWhileItsAgentWorks(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{"A": gatetest.Shell("echo 1 > a.txt", "echo 2 > a.txt; touch begun; sleep 900")})
	s.Accept("Accept and run", visual(gatetest.Step("A", "**", "")))
	s.Human().Press(s.Reach("A", timeline.Review).ReviewURL, "Request changes", "Make it 2.")
	gatetest.Until(t, "the work", func() bool { return exists(filepath.Join(s.Run("A").Worktree, "begun")) })
	submit(s, "A", "two.png", screenshot(t))
	gatetest.Lacks(t, s.Human().Read(s.Run("A").ReviewURL), ">stale<")
}

func TestAFailedRunShowsTheWorkThatIsKept(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "[limits]\nrepairs = 0\nattempts = 1")
	s.Script(script.Script{"A": {{Shell: "echo halfway > a.txt", Fail: "no luck"}}, "B": gatetest.Shell("echo b > b.txt")})
	plan := gatetest.Plan(gatetest.Step("A", "a.txt", "true"), gatetest.Step("B", "b.txt", "false"))
	plan.Milestones = append(plan.Milestones, timeline.Milestone{
		Key: "M2", Title: "Later", DependsOn: []string{"M1"}, Steps: []timeline.Step{gatetest.Step("C", "c.txt", "true")},
	})
	s.Human().Press(propose(s, "timeline_draft", gatetest.Args{"goal": "Tax", "plan": plan}).ReviewURL, "Accept and run", "")
	gatetest.Contains(t, s.Human().Read(s.Reach("A", timeline.Failed).ReviewURL), ">halfway<", "never committed", ">not run<")
	checked := s.Reach("B", timeline.Failed).ReviewURL
	gatetest.Lacks(t, s.Human().Read(checked)+s.Human().Read(at(t, checked, "/")), "step_start", "never committed")
	s.Human().Press(s.Run("A").ReviewURL, "Drop step", "")
	gatetest.Contains(t, s.Human().Read(checked), "will go on without it", "C: Step C")
}

func TestACheckIsSeenWhileItRuns(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	wait, give := signal(s, "go")
	s.Script(script.Script{"A": {{Shell: "echo a > a.txt", Say: "\x1b[1;32mAll\x1b(B\x1b[m green."}}})
	step := gatetest.Step("A", "", "")
	step.Gates = []timeline.Gate{{Type: "build", Command: `printf '\033[31m%s\033[0m of 9\n' 3; seq 200000; ` + wait + "echo $((6 * 7)) built"}}
	s.Accept("Accept and run", step)
	link := s.Run("A").ReviewURL
	await(s, link, "199999\n200000\n")
	gatetest.Contains(t, s.Human().Read(link+"/log"), "\n3 of 9\n", "All green.", "more bytes of output end in")
	give()
	s.Reach("A", timeline.Review)
	log := s.Human().Read(link + "/log")
	gatetest.Contains(t, log, "42 built\n[gate] Exit code 0.")
	gatetest.Lacks(t, log, "U+001B", "\n100000\n")
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
