package page

import (
	"net/http"
	"slices"

	"gate/domain/config"
	"gate/domain/timeline"
	"gate/tools/attempt"
	"gate/tools/decide"
	"gate/tools/jobs"
)

type planView struct {
	frame
	*decide.PlanReview
	Settings   config.Project
	Milestones []milestoneView
	Steps      int
	Approved   int
	Picture    picture
}

// Finished reports whether the plan's branch is ready to merge.
func (v planView) Finished() bool { return v.Steps > 0 && v.Approved == v.Steps }

type milestoneView struct {
	nodeView
	Steps []nodeView
}

type nodeView struct {
	*timeline.Node
	Shown   timeline.Status // empty in a plan that is not accepted
	After   []string        // keys
	Blocker string
}

func (p *Page) plan(v visit) error {
	if err := jobs.Reconcile(v.Context(), p.host); err != nil {
		return err
	}
	review, err := decide.ReviewPlan(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return err
	}
	view := planView{frame: frame{Title: review.Request.Title(), CSRF: v.csrf}, PlanReview: review, Settings: review.Project.Settings()}
	view.arrange()
	if status := review.Request.Status; status == timeline.Drafting || status == timeline.Accepted && !view.Finished() {
		view.Live = string(status)
	}
	return render(v.w, http.StatusOK, "plan.html", view)
}

// arrange groups the plan's steps under their milestones, as they are on the timeline or would be.
func (v *planView) arrange() {
	line, accepted := v.Timeline, v.Request.Status == timeline.Accepted
	if !accepted {
		line = v.Timeline.With(v.Request.Nodes)
	}
	describe := func(n *timeline.Node) nodeView {
		node := nodeView{Node: n}
		for _, id := range n.DependsOn {
			node.After = append(node.After, line.Node(id).Key)
		}
		if accepted {
			node.Shown = line.Status(n)
		}
		if n.IsStep() && slices.Contains([]timeline.Status{timeline.Planned, timeline.Failed, timeline.Cancelled}, node.Shown) {
			node.Blocker = attempt.Blocker(line, n, v.Project.Config.Limits.Attempts)
		}
		return node
	}
	var steps []nodeView
	for i := range line.Nodes {
		n := &line.Nodes[i]
		if n.IsStep() {
			continue
		}
		milestone := milestoneView{nodeView: describe(n)}
		for _, step := range line.StepsOf(n.ID) {
			if step.PlanID != v.Request.ID {
				continue
			}
			if milestone.Steps = append(milestone.Steps, describe(step)); step.Status == timeline.Approved {
				v.Approved++
			}
		}
		if n.PlanID == v.Request.ID || len(milestone.Steps) > 0 {
			v.Milestones, steps = append(v.Milestones, milestone), append(steps, milestone.Steps...)
		}
	}
	v.Steps, v.Picture = len(steps), draw(line, steps)
}

func (p *Page) onPlan(r *http.Request, act func(*decide.PlanReview) error) error {
	review, err := decide.ReviewPlan(r.Context(), p.host, r.PathValue("id"))
	if err != nil {
		return err
	}
	return act(review)
}

func (p *Page) accept(r *http.Request) error {
	return p.onPlan(r, func(review *decide.PlanReview) error {
		return review.Accept(r.Context(), r.PostForm.Get("digest"), r.PostForm.Has("run"))
	})
}

func (p *Page) reject(r *http.Request) error {
	return p.onPlan(r, func(review *decide.PlanReview) error {
		return review.Reject(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("reason"))
	})
}

func (p *Page) lock(r *http.Request) error {
	return p.onPlan(r, func(review *decide.PlanReview) error {
		if r.PostForm.Has("lock") {
			return review.Lock(r.Context(), r.PostForm.Get("lock"), true)
		}
		return review.Lock(r.Context(), r.PostForm.Get("unlock"), false)
	})
}
