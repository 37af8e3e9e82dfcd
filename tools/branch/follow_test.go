package branch_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"gate/domain/pull"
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
	site, plan := sites["GitHub"](r.User), oneStep(r)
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
