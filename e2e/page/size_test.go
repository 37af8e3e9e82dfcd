package page_test

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/home"
)

const maxPageBytes = 1500 << 10

// readBounded reads a page that must be small and have the parts.
func readBounded(s *gatetest.Scene, link string, parts ...string) string {
	s.TB.Helper()
	page := s.Human().Read(link)
	if s.TB.Logf("%s has %d bytes", link, len(page)); len(page) > maxPageBytes {
		s.TB.Fatal("that is too much")
	}
	for _, part := range parts {
		if !strings.Contains(page, part) {
			s.TB.Errorf("%q is missing from %s", part, link)
		}
	}
	return page
}

// follow returns the target of the first link on a page that has the words.
func follow(s *gatetest.Scene, link, words string) string {
	s.TB.Helper()
	found := regexp.MustCompile(`href="([^"]*)">[^<]*` + words).FindStringSubmatch(readBounded(s, link))
	if found == nil {
		s.TB.Fatalf("%s has no link %q", link, words)
	}
	base, err := url.Parse(link)
	check(s.TB, err)
	target, err := base.Parse(html.UnescapeString(found[1]))
	check(s.TB, err)
	return target.String()
}

func TestAHugeRunComesInPieces(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	s.Script(script.Script{"A": gatetest.Shell(`
		seq -f 'row%.0f' 500000 > a.txt
		head -c 5000000 /dev/zero | tr '\0' x > b.js
		mkdir many && cd many && seq -f 'f%04.0f' 4998 | xargs touch`)})
	s.Accept("Accept and run", gatetest.BuildStep("A", "", "true"))
	r := s.Reach("A", timeline.Review)
	log := "first words\n" + strings.Repeat(strings.Repeat("é", 49)+"!\n", 500_000) + "last words\n"
	check(t, os.WriteFile(home.Dir(s.Data).Log(r.ID), []byte(log), 0o600))
	s.Client.Do("gate_submit_evidence", gatetest.Args{"gateId": s.Step("A").Gates[0].ID, "commit": r.Commit, "output": "first line" + strings.Repeat("\nok", 30_000)})

	readBounded(s, r.ReviewURL, "5000 files", "371 of 5000 files", "and 4990 more", "4998000 more bytes", "last words")
	readBounded(s, follow(s, r.ReviewURL, "show all that was kept"), "first line")
	readBounded(s, follow(s, r.ReviewURL, "show the next ones"), "<code>many/f0370</code>", "746 of 5000 files")
	readBounded(s, r.ReviewURL+"?files=4999", "<code>many/f4998</code>")

	readBounded(s, r.ReviewURL, ">row25<")
	second := follow(s, r.ReviewURL, "The diff goes on")
	readBounded(s, second, ">row26<", ">row2025<")
	readBounded(s, follow(s, second, "The diff goes on"), ">row2026<")

	start := follow(s, r.ReviewURL, "Read it from the start")
	readBounded(s, start, "first words")
	readBounded(s, follow(s, start, "Show the next piece"), ">"+strings.Repeat("é", 49)+"!\n")
	readBounded(s, at(t, r.ReviewURL, "/"), "Step A")
}

// A plan is never cut, since accepting it covers every command. The limit on plans bounds its page.
func TestTheLargestPlanIsShownWhole(t *testing.T) {
	t.Parallel()
	s := gatetest.NewScene(t, "")
	steps := []timeline.Step{gatetest.Step("S0", "cart.py", "check 0")}
	for i := 1; i < timeline.MaxNodes-1; i++ {
		steps = append(steps, gatetest.Step(fmt.Sprint("S", i), "cart.py", fmt.Sprint("check ", i), steps[i/2].Key))
	}
	link := s.Propose(steps...).ReviewURL
	if commands := strings.Count(readBounded(s, link, "too many steps for a picture"), "<code>check "); commands != len(steps)+1 {
		t.Errorf("the page has %d commands, want %d, and one for the program that they all lack", commands, len(steps))
	}
	s.Human().Press(link, "Accept", "")
	readBounded(s, link, "0 of 1999 steps")
	readBounded(s, at(t, link, "/"), "0 of 1999 steps")
}
