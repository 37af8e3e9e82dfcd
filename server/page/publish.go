package page

import (
	"net/http"

	"gate/tools/decide"
)

// mountDelivery adds the decisions that take a finished branch to its merge.
func (p *Page) mountDelivery(mux pairedRoutes) {
	mux.Handle("POST /plans/{id}/update", p.decides(p.onPlan(update)))
	mux.Handle("POST /plans/{id}/finish", p.decides(p.onPlan(startFinish)))
	mux.Handle("POST /plans/{id}/publish", p.decides(p.onPlan(openPullRequest)))
}

func update(r *http.Request, review *decide.PlanReview) error {
	return review.Update(r.Context(), r.PostForm.Get("base"))
}

func startFinish(r *http.Request, review *decide.PlanReview) error {
	return review.StartFinish(r.Context())
}

func openPullRequest(r *http.Request, review *decide.PlanReview) error {
	return review.OpenPullRequest(r.Context(), r.PostForm.Get("digest"))
}
