package page

import (
	"context"
	"slices"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/jobs"
)

func (p *Page) addChanges(v visit, view *runView, earlier *jobs.RunDetails) error {
	shown, err := p.compareRun(v, view, earlier)
	if err != nil || shown.To == "" {
		return err
	}
	if view.Changes, err = shown.page(v); err != nil {
		return err
	}
	view.await(view.Changes)
	if view.Changes.Analysis != nil {
		return view.Changes.Analysis.err
	}
	return nil
}

// compareRun gives the view all of a run's work, and its notes.
// It returns what to show: after an earlier review, only what is new.
func (p *Page) compareRun(v visit, view *runView, earlier *jobs.RunDetails) (*comparison, error) {
	ctx, r := v.Context(), &view.Run
	first, last := proofNotes(r, &view.Step)
	first = slices.Concat(failureNotes(view.Gates), first, reasonNotes(r, &view.Step))
	view.notes = slices.Concat(first, last) // in case git fails
	if err := offerIssues(v, view.Project, r, view.notes); err != nil {
		return nil, err
	}
	work, err := view.Work(ctx)
	if err != nil {
		return nil, err
	}
	view.Whole, err = compare(ctx, view.Project.Repo, work, "/runs/"+r.ID, view.scoped())
	if err != nil || work.To == "" {
		return view.Whole, err
	}
	var await func() *analysis
	if view.Whole.Changed > 0 && !work.Uncommitted {
		await = p.analyses.ask(ctx, view.Project, r.Base, view.Whole)
	}
	lines, err := view.followLines(ctx)
	if err != nil {
		return nil, err
	}
	view.notes = slices.Concat(first, untestedNotes(lines), last)
	view.notes = append(view.notes, unjudgedEdits(view.Whole, r, &view.Step, view.notes)...)

	shown, err := view.since(v, earlier)
	if err != nil {
		return nil, err
	}
	shown.lines, shown.analysis = lines, await
	if view.Decidable() {
		shown.Draft = &r.Draft
	}
	return shown, view.attachNotes(ctx, shown)
}

// followLines moves the notes to where their lines are now, and returns the tested and untested lines there.
// The proof may be of the work as it was before other work was merged in.
func (v *runView) followLines(ctx context.Context) (run.Coverage, error) {
	proof, whole := v.Run.Proof, v.Whole
	moved, err := mapLines(ctx, whole.repo, proof.Commit, whole.To, whole.paths())
	if err != nil {
		return run.Coverage{}, err
	}
	onNew := slices.DeleteFunc(slices.Clone(v.notes), func(n *note) bool { return n.Old })
	return moved.lines(proof.Coverage), moveNotes(ctx, whole.repo, proof.Commit, whole.To, onNew)
}

// attachNotes puts the notes in the diff that is shown. One on what the work removed leads to the whole diff.
func (v *runView) attachNotes(ctx context.Context, shown *comparison) error {
	if err := v.Whole.attach(ctx, v.notes); err != nil || shown == v.Whole {
		return err
	}
	return shown.attach(ctx, slices.DeleteFunc(slices.Clone(v.notes), func(n *note) bool { return n.Old || n.Pointer }))
}

// scoped returns the step with the reviewer's tests among its files.
func (v *runView) scoped() *timeline.Node {
	step := v.Step
	step.Files = slices.Concat(step.Files, v.Run.Proof.TestFiles())
	return &step
}

// since returns what has changed since an earlier review, or else the whole.
func (v *runView) since(request visit, earlier *jobs.RunDetails) (*comparison, error) {
	whole := v.Whole
	// What has landed is read as a whole, and not as the last of its corrections.
	if whole.whole = earlier != nil; earlier == nil || request.URL.Query().Has("whole") || v.Run.Phase == run.Landed {
		return whole, nil
	}
	since, err := v.Since(request.Context(), &earlier.Run, whole.Comparison)
	if err != nil || since.To == "" {
		return whole, err
	}
	return compare(request.Context(), whole.repo, since, whole.Page, v.scoped())
}

func (p *Page) diff(v visit) error {
	view, err := p.review(v)
	if err != nil {
		return err
	}
	earlier, err := view.RunReview.Earlier(v.Context())
	if err != nil {
		return err
	}
	shown, err := p.compareRun(v, view, earlier)
	if err != nil {
		return err
	}
	return shown.showFile(v, view.frame)
}
