package branch_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/mocksite"
	"gate/store/state"
	"gate/tools/jobs/jobstest"
)

func keepsTheServer(r *jobstest.Rig) bool {
	pending, err := state.Get(r.TB.Context(), r.Project().State, (*state.Tx).Pending)
	r.Check(err)
	return pending
}

func TestAQuietRequestIsLookedAtEachMinuteAndKeepsNoServerAlive(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := withoutAPI(r), oneStep(r)
	r.Check(push(r, plan))
	later(r, plan, func(tx *state.Tx) error {
		record, err := state.Pulls.Get(tx, plan.Branch)
		r.Check(err)
		record.LastNews = tx.Now.Add(-pull.QuietAfter - time.Hour)
		return state.Pulls.Put(tx, record)
	})
	r.WorkAll()
	if next := r.Status(plan).Pull.NextLook; next.IsZero() || time.Until(next) > time.Minute || keepsTheServer(r) {
		t.Errorf("the next look is at %v, or the server stays for it", next)
	}
	site.Push(plan.Branch, files{"suggested": "1\n"})
	if look(r, plan); !keepsTheServer(r) {
		t.Error("the server does not stay after news")
	}
}

func TestLooksAreSpacedOutWhenTheAllowanceRunsLow(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := mocksite.GitHub(r.User), oneStep(r)
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	site.Header(http.Header{
		"X-Ratelimit-Limit": {"5000"}, "X-Ratelimit-Remaining": {"250"}, "X-Ratelimit-Reset": {fmt.Sprint(reset.Unix())},
	})
	r.Check(push(r, plan))
	if next := r.Status(plan).Pull.NextLook; !next.Equal(reset.Add(-6 * time.Minute)) {
		t.Errorf("the allowance is renewed at %v, and the next look is at %v", reset, next)
	}
	site.Comment(plan.Branch, "a", 1, "Why?")
	if shown := look(r, plan).PullRequest; len(shown.Waiting) != 1 {
		t.Errorf("a look that the human asked for gives %+v", shown)
	}
}

// told lists the events about pull requests, of which notify tells.
func told(r *jobstest.Rig) string {
	events, err := state.Get(r.TB.Context(), r.Project().State, func(tx *state.Tx) ([]state.Event, error) {
		return tx.EventsSince(r.Project().ID, 0, time.Time{})
	})
	r.Check(err)
	var kinds []string
	for _, event := range events {
		if kind, is := strings.CutPrefix(event.Type, "pull."); is {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " ")
}

func TestARequestIsFollowedAfterItsPlanHasEnded(t *testing.T) {
	r := jobstest.New(t, "")
	site, plan := mocksite.GitHub(r.User), oneStep(r)
	r.Check(push(r, plan))
	r.Accept(r.Amend(plan.ID, timeline.Amendment{Add: []timeline.Step{step("B", "b", "true")}}))
	r.Check(r.ReviewPlan(plan.ID).StopPlan(t.Context()))
	site.Push(plan.Branch, files{"suggested": "1\n"})
	site.Check(plan.Branch, "unit", "FAIL")
	site.Comment(plan.Branch, "a", 1, "Why?")
	later(r, plan, nothing)
	r.WorkAll()
	waits(r)

	site.Squash(plan.Branch)
	later(r, plan, nothing)
	r.WorkAll()
	request := r.Delivers(plan, run.DeliveryEnded).Pull
	if request.View().State != pull.Merged || !request.NextLook.IsZero() || told(r) != "opened merged" {
		t.Errorf("the human was told %q of %+v", told(r), request)
	}
}

func TestTheUsersOwnCommentsAreNoNews(t *testing.T) {
	for name, at := range sites {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, "")
			site, plan := at(r.User), oneStep(r)
			r.Check(push(r, plan))
			site.Comment(plan.Branch, "a", 1, "Make this 2.")
			site.Comment(plan.Branch, "", 0, "Please review.")
			site.Change(plan.Branch, func(request *mocksite.Request) {
				for _, thread := range request.Threads {
					thread.Comments[0].Author = "me"
				}
			})
			if shown := look(r, plan).PullRequest; len(shown.Waiting) != 2 || shown.News != "" || told(r) != "opened" {
				t.Errorf("the human was told %q of %+v", told(r), shown)
			}
		})
	}
}

func TestAnEndedPlansRequestIsGivenUpIfNoProgramCanReadIt(t *testing.T) {
	r := jobstest.New(t, "")
	withoutAPI(r)
	plan := oneStep(r)
	r.Check(push(r, plan))
	r.Accept(r.Amend(plan.ID, timeline.Amendment{Add: []timeline.Step{step("B", "b", "true")}}))
	r.Check(r.ReviewPlan(plan.ID).StopPlan(t.Context()))
	later(r, plan, func(tx *state.Tx) error {
		record, err := state.Pulls.Get(tx, plan.Branch)
		r.Check(err)
		record.Request = pull.Request{URL: "https://bitbucket.example/me/shop/pull/1", State: pull.Open}
		return state.Pulls.Put(tx, record)
	})
	r.WorkAll()
	if next := r.Status(plan).Pull.NextLook; !next.IsZero() {
		t.Errorf("git is asked again at %v", next)
	}
}
