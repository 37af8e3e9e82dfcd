package loop_test

import (
	"slices"
	"strings"
	"time"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/tools/planning"
)

// A story is what others have done to a plan's pull request.
type story struct {
	first, theirs string // the commits that Gate and then a colleague have pushed
	merged        bool
}

// deliver is work for the way from a branch that is ready to one that is merged. A colleague pushes to it.
// Where the site has an API, its check also fails and a thread is opened, which are addressed and answered.
func (c *crashScene) deliver(plan planning.Result) (command func(), done bool) {
	// A push or a look is many calls long, and must sometimes come to its end.
	c.within = 100 * time.Millisecond << c.random.IntN(6)
	command, state := c.drive(plan)
	if state != run.DeliveryReady {
		return command, state == run.DeliveryMerged
	}
	// Another test's Gate may take the port of a page that was killed.
	link, branch, api := c.Request(plan.ID).ReviewURL, plan.Branch, c.site.HasAPI()
	record, tip := c.aMinutePasses(branch), c.Git("rev-parse", branch)
	if record.Problem != "" && !strings.Contains(record.Problem, "killed") {
		c.TB.Fatalf("the request of %s has a problem: %s", branch, record.Problem)
	}
	thread := append(record.Addressed, pull.Addressed{})[max(len(record.Addressed)-1, 0)]
	switch {
	case record.Order != nil || c.story.merged:
	case record.Pushed == "" || api && record.Request.URL == "":
		command = c.press(link, "Open pull request")
	case c.story.theirs == "":
		c.story.first, c.story.theirs = tip, c.site.Push(branch, files{c.prefix + "THEIRS": "1\n"})
		if api {
			c.site.Check(branch, "unit", "It fails.")
			c.site.Comment(branch, c.prefix+"S0", 1, "Mend it.")
		}
	case tip == c.story.first:
		if record.Tips.Head == c.story.theirs {
			command = c.press(link, "Take their commits")
		}
	case api && len(record.Addressed) == 0:
		if len(record.Waiting(nil)) == 2 {
			command = c.send(c.ticking(link, "Address", "item", "nothing is left out"))
		}
	case record.Pushed != tip:
		command = c.press(link, map[bool]string{true: "Update pull request", false: "Open pull request"}[api])
	case api && thread.Reply == "":
		command = c.send(c.ticking(link, "Answer", "reply", "nothing is left out"))
	case !api || thread.Answered:
		c.auditSite(branch, tip)
		c.site.Squash(branch)
		c.story.merged = true
	}
	return command, false
}

// auditSite requires the site to have got each push, the request and the answer once, and to have kept the colleague's work.
func (c *crashScene) auditSite(branch, tip string) {
	moves := strings.Fields(c.site.Remote.Git("log", "-g", "--format=%H", branch))
	if want := slices.Compact([]string{tip, c.story.theirs, c.story.first}); !slices.Equal(moves, want) {
		c.TB.Errorf("%s was at %v on the site, want %v", branch, moves, want)
	}
	c.site.Remote.Git("merge-base", "--is-ancestor", c.story.theirs, branch)
	if !c.site.HasAPI() {
		return
	}
	c.site.Remote.Holds(branch+":"+c.prefix+"S0", "addressed")
	if requests := c.site.Requests(branch); len(requests) != 1 || len(requests[0].Threads[0].Comments) != 2 {
		c.TB.Errorf("%s has the requests %+v", branch, requests)
	}
}
