package page

import (
	"cmp"
	"net/http"
	"net/url"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/decide"
)

// onPlan goes on to the plan, which for an accepted amendment is the one that it has changed.
func (p *Page) onPlan(act func(*http.Request, *decide.PlanReview) error) decision {
	return func(r *http.Request) (string, error) {
		review, err := decide.ReviewPlan(r.Context(), p.host, r.PathValue("id"))
		if err != nil {
			return "/", err
		}
		if err := act(r, review); err != nil || review.Request.Status != timeline.Accepted {
			return "/plans/" + review.Request.ID, err
		}
		return "/plans/" + cmp.Or(review.Request.Amends, review.Request.ID), nil
	}
}

func accept(r *http.Request, review *decide.PlanReview) error {
	if readChoices(r, review); r.PostForm.Has("try") {
		return review.Try(r.Context(), r.PostForm.Get("digest"))
	}
	return review.Accept(r.Context(), r.PostForm.Get("digest"), r.PostForm.Has("run"))
}

func reject(r *http.Request, review *decide.PlanReview) error {
	return review.Reject(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("reason"))
}

func stopPlan(r *http.Request, review *decide.PlanReview) error { return review.StopPlan(r.Context()) }

func (p *Page) regroundPlan(r *http.Request) (string, error) {
	review, err := decide.ReviewPlan(r.Context(), p.host, r.PathValue("id"))
	if err != nil {
		return "/", err
	}
	return p.reground(r.Context(), review.Project, review.Request.ID)
}

// lock returns to the node, which may be far down the page.
func (p *Page) lock(r *http.Request) (string, error) {
	node := cmp.Or(r.PostForm.Get("lock"), r.PostForm.Get("unlock"))
	next, err := p.onPlan(func(r *http.Request, review *decide.PlanReview) error {
		return review.Lock(r.Context(), node, r.PostForm.Has("lock"))
	})(r)
	return next + "#" + url.PathEscape(node), err
}

// onRun goes on to where the work is after the decision: the step's latest run, or else its plan.
func (p *Page) onRun(act func(*http.Request, *decide.RunReview) error) decision {
	return func(r *http.Request) (string, error) {
		review, err := decide.ReviewRun(r.Context(), p.host, r.PathValue("id"))
		if err != nil {
			return "/", err
		}
		if err := act(r, review); err != nil {
			return "/runs/" + review.Run.ID, err
		}
		step, err := state.Get(r.Context(), review.Project.State, func(tx *state.Tx) (timeline.Node, error) { return state.Nodes.Get(tx, review.Step.ID) })
		if err != nil || !step.Awaited() {
			return "/plans/" + review.Plan.ID, nil // the decision stands
		}
		return "/runs/" + step.RunID, nil
	}
}

func approve(r *http.Request, review *decide.RunReview) error {
	return review.Approve(r.Context(), r.PostForm.Get("digest"))
}

func answer(r *http.Request, review *decide.RunReview) error {
	form, reply := r.PostForm, run.Reply{Answer: run.Denied}
	if form.Has("allow") {
		reply.Answer = run.Allowed
	} else if form.Has("answer") { // whose value is the option that was pressed, if one was
		reply = run.Reply{Answer: run.Answered, Words: form.Get("answer") + "\n" + form.Get("words")}
	}
	return review.Answer(r.Context(), form.Get("question"), reply)
}

func tryAgain(r *http.Request, review *decide.RunReview) error {
	return review.TryAgain(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("words"))
}

func checkAgain(r *http.Request, review *decide.RunReview) error {
	return review.CheckAgain(r.Context(), r.PostForm.Get("digest"))
}

func waive(r *http.Request, review *decide.RunReview) error {
	return review.Waive(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("gate"), r.PostForm.Get("reason"))
}

func drop(r *http.Request, review *decide.RunReview) error {
	return review.Drop(r.Context(), r.PostForm.Get("digest"))
}

func stopRun(r *http.Request, review *decide.RunReview) error { return review.Stop(r.Context()) }
