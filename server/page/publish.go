package page

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/tools/decide"
)

// mountDelivery adds the decisions that take a finished branch to its merge.
func (p *Page) mountDelivery(mux pairedRoutes) {
	mux.Handle("POST /plans/{id}/update", p.decides(p.onPlan(update)))
	mux.Handle("POST /plans/{id}/finish", p.decides(p.onPlan(startFinish)))
	mux.Handle("POST /plans/{id}/publish", p.decides(p.onPlan(openPullRequest)))
	mux.Handle("POST /plans/{id}/squash", p.decides(p.onPlan(squash)))
	mux.Handle("POST /plans/{id}/look", p.decides(p.onPlan(look)))
	mux.Handle("POST /plans/{id}/take", p.decides(p.onPlan(takeTheirCommits)))
	mux.Handle("POST /plans/{id}/address", p.decides(p.onPlan(address)))
	mux.Handle("POST /plans/{id}/answer", p.decides(p.onPlan(answerThreads)))
}

func update(r *http.Request, review *decide.PlanReview) error {
	return review.Update(r.Context(), r.PostForm.Get("base"))
}

func startFinish(r *http.Request, review *decide.PlanReview) error {
	return review.StartFinish(r.Context())
}

func openPullRequest(r *http.Request, review *decide.PlanReview) error {
	return review.OpenPullRequest(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("title"))
}

func squash(r *http.Request, review *decide.PlanReview) error {
	return review.Squash(r.Context(), r.PostForm.Get("digest"))
}

func look(r *http.Request, review *decide.PlanReview) error { return review.Look(r.Context()) }

func takeTheirCommits(r *http.Request, review *decide.PlanReview) error {
	return review.TakeTheirCommits(r.Context(), r.PostForm.Get("digest"))
}

func address(r *http.Request, review *decide.PlanReview) error {
	return review.Address(r.Context(), r.PostForm["item"])
}

func answerThreads(r *http.Request, review *decide.PlanReview) error {
	return review.Answer(r.Context(), r.PostForm["reply"])
}

// HasRedCommits reports whether the branch has a commit that did not pass the final check, and a step that mended it.
func (v planView) HasRedCommits() bool {
	return slices.ContainsFunc(v.Summary.Steps, func(step run.StepSummary) bool {
		return step.Finishing && len(step.Run.LastTarget().Merge) == 0
	})
}

// HasNews reports whether the pull request of a branch that has passed waits for the human.
func (v planView) HasNews() bool { return v.Delivery.Checked() && v.PullRequest.News != "" }

// MergedElsewhere reports whether the site has merged the request, and the plan is not merged for all that.
func (v planView) MergedElsewhere() bool {
	return v.PullRequest.Request.State == pull.Merged && v.Delivery.Checked()
}

// RequestState displays how the request stands on its site.
func (v planView) RequestState() display {
	state := v.PullRequest.Request.State
	return display{Label: string(state), Tone: map[pull.State]tone{pull.Open: busy, pull.Merged: good, pull.Closed: bad}[state]}
}

// CheckTally reads "1 failed, 2 pending, 14 passed".
func (v planView) CheckTally() string {
	counts := map[pull.CheckState]int{}
	for _, check := range v.PullRequest.Request.Checks {
		counts[check.State]++
	}
	var parts []string
	for _, state := range pull.CheckStates {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	return strings.Join(parts, ", ")
}
