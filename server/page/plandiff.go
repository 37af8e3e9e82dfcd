package page

import (
	"errors"
	"slices"

	"gate/domain/run"
	"gate/tools/decide"
	"gate/tools/project"
)

func (p *Page) addWhole(v visit, view *planView) error {
	if view.Working() || view.Summary.Tip == "" {
		return nil
	}
	whole, notes, err := p.wholeDiff(v, view.PlanReview)
	view.Verdict = verdictOnPlan(view, notes)
	if view.Shown.Tone = view.Verdict.Tone; err != nil {
		return err
	}
	view.Changes, err = whole.page(v)
	view.await(view.Changes)
	return err
}

// wholeDiff compares the plan's branch with where it left its base, and returns the notes of all its steps.
func (p *Page) wholeDiff(v visit, review *decide.PlanReview) (*comparison, []*note, error) {
	ctx, summary := v.Context(), &review.Summary
	sides := decide.Comparison{From: summary.From, To: summary.Tip}
	whole, err := compare(ctx, review.Project.Repo, sides, "/plans/"+review.Request.ID, nil)
	if err != nil || whole.To == "" {
		return whole, nil, err
	}
	whole.analysis = p.analyses.ask(ctx, review.Project, "", whole)
	whole.lines = coverageOf(summary)
	if review.CanRequestChanges() {
		whole.Draft = review.Draft()
	}
	var first, last []*note
	for i := range summary.Steps {
		held, asides, err := stepNotes(v, review.Project, &summary.Steps[i], whole.Comparison)
		if err != nil {
			return nil, nil, err
		}
		first, last = append(first, held...), append(last, asides...)
	}
	notes := slices.Concat(first, untestedNotes(whole.lines), last)
	return whole, notes, whole.attach(ctx, notes)
}

// coverageOf returns the tested lines of a whole branch, unless they were measured on another commit.
func coverageOf(summary *run.Summary) run.Coverage {
	if summary.Final.Commit != summary.Tip {
		return run.Coverage{}
	}
	return summary.Final.Coverage
}

// stepNotes returns the notes of a step that has landed, at the lines of the whole diff.
func stepNotes(
	v visit, p *project.Project, step *run.StepSummary, whole decide.Comparison,
) (first, last []*note, err error) {
	first, last = proofNotes(&step.Judged, &step.Node)
	first = slices.DeleteFunc(first, func(n *note) bool { return n.asksHuman })
	var onOld, onNew []*note
	for _, n := range slices.Concat(first, last) {
		if n.Step = &step.Node; n.Old {
			onOld = append(onOld, n)
		} else {
			onNew = append(onNew, n)
		}
	}
	return first, last, errors.Join(
		offerIssues(v, p, &step.Judged, onNew),
		moveNotes(v.Context(), p.Repo, step.Judged.Base, whole.From, onOld),
		moveNotes(v.Context(), p.Repo, step.Judged.Proof.Commit, whole.To, onNew),
	)
}

func (p *Page) planDiff(v visit) error {
	review, err := decide.ReviewPlan(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return err
	}
	whole, _, err := p.wholeDiff(v, review)
	if err != nil {
		return err
	}
	frame, err := p.frameIn(v, review.Project.Project, review.Request.Title())
	if err != nil {
		return err
	}
	return whole.showFile(v, frame)
}
