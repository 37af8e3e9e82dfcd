package execute

import (
	"context"
	"slices"

	"gate/domain/prompt"
	"gate/domain/run"
	"gate/tools/proof"
	"gate/tools/proof/review"
)

// What the reviewer has found goes to the author, and is settled before their next commit.

// withFindings adds the open findings to what a new attempt begins with, and puts their tests in its worktree.
func (x *execution) withFindings(problem prompt.Problem) (prompt.Problem, error) {
	problem.Findings = x.Reviewing.Review.Open()
	_, err := review.Place(x.tree.Dir, problem.Findings)
	return problem, err
}

// settleFindings takes the author's answers, and runs the reviewer's tests on the worktree as the author left it.
func (x *execution) settleFindings(ctx context.Context, leftOut []string) (err error) {
	x.Reviewing.Review = x.Reviewing.Review.Answered(x.Reviewing.Summary)
	findings := x.Reviewing.Review.Findings
	if !slices.ContainsFunc(findings, run.Finding.JoinsWork) {
		return nil
	}
	if conflicts, err := x.tree.Unresolved(ctx); err != nil || len(conflicts) > 0 {
		return err // there will be no commit
	}
	repair := review.Repair{Dir: x.tree.Dir, Since: x.uncommittedSince, Last: !x.mayAnswer(), Mask: x.Log.Mask}
	repair.LeftOut = leftOut
	repair.SetAside = func(ctx context.Context) error {
		ref, err := x.tree.SetAsideExcept(ctx, x.tree.Foreign)
		if err != nil {
			return err
		}
		return x.notice(ctx, "The author's edits to a test of the reviewer's were undone. They are kept at %s.", ref)
	}
	if x.settled, err = repair.Settle(ctx, findings); err == nil {
		x.Reviewing.Review.Findings = x.settled.Findings
	}
	return err
}

// uncommittedSince opens the worktree's change from an earlier commit of the step, or else from its base.
func (x *execution) uncommittedSince(ctx context.Context, commit string) (work *proof.Rerun, known bool, err error) {
	now, err := x.checkout(ctx)
	if err != nil {
		return nil, false, err
	}
	change := x.change(proof.Setup{})
	if change.Commit, err = x.tree.Pack(ctx, now.Head, x.tree.Foreign, nil); err != nil {
		return nil, false, err
	}
	if _, lacking := x.tree.TreeID(ctx, commit); lacking == nil {
		change.Base, known = commit, true
	}
	record := x.tree.Setup()
	if x.setupCommand() != "" && !madeNothing(record) && x.builds(x.built(record)) {
		change.Setup = proof.Setup{Command: x.setupCommand(), Built: x.outputs(record), Stale: true}
	}
	work, err = proof.NewRerun(ctx, change, x.commands(), nil, x.host())
	return work, known, err
}

// unchangedSinceReview reports whether the reviewer has read the step's files as they are.
// Work that has landed beside it since does not count.
func (x *execution) unchangedSinceReview(ctx context.Context, changed []string) bool {
	reviewed := x.Reviewing.Review.Reviewed
	if reviewed == "" || reviewed == x.Commit {
		return reviewed != ""
	}
	since, lacking := x.tree.ChangedFiles(ctx, reviewed, x.Commit)
	then, unknown := x.tree.ChangedFiles(ctx, reviewed+"^", reviewed) // a repair may have put one of these back
	return lacking == nil && unknown == nil && !slices.ContainsFunc(since, func(file string) bool {
		return slices.Contains(changed, file) || slices.Contains(then, file)
	})
}
