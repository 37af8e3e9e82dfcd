package execute

import (
	"cmp"
	"context"
	"slices"

	"gate/domain/text"
	"gate/store/git"
	"gate/tools/proof/review"
)

// No step fails for a test of the reviewer's. If the author disputes it, or has had their last turn, the work is
// checked without it, and the human decides.

// blamed lists the files whose tests of the reviewer's are to be left out of work that has been refused.
func (x *execution) blamed(outcome Outcome, except []string) []review.Holder {
	switch {
	case !outcome.Problem.Refuses():
		return nil
	case x.hadLastTurn():
		return x.settled.Suspects(outcome.Problem.String(), except)
	}
	return x.settled.Disputed(except)
}

// hadLastTurn reports whether the author gets no other. A caller, who could submit for ever, hears of a refusal once.
func (x *execution) hadLastTurn() bool {
	return !x.mayAnswer() || x.Task == Check && x.Reviewing.Refused
}

// leaveOutTests returns the outcome of the work without the reviewer's tests, if they may be why it was refused.
func (x *execution) leaveOutTests(ctx context.Context, outcome Outcome) (Outcome, error) {
	holders := x.blamed(outcome, nil)
	if len(holders) == 0 {
		return outcome, nil
	}
	head, err := x.tree.Head(ctx)
	if err != nil {
		return outcome, err
	}
	asLeft, err := x.tree.Pack(ctx, head, x.tree.Foreign, nil)
	if err != nil {
		return outcome, err
	}
	ref, err := x.tree.SetAsideExcept(ctx, x.tree.Foreign)
	if err != nil {
		return outcome, err
	}
	var files []string
	kept := &x.Reviewing.Review
	earlier := kept.TakenBack
	for ; len(holders) > 0; holders = x.blamed(outcome, files) {
		for _, holder := range holders {
			if err := x.putBack(ctx, x.without(ctx, holder), holder.Path); err != nil {
				return outcome, err
			}
			files = append(files, holder.Path)
			if !holder.Intact && !slices.Contains(kept.TakenBack, holder.Path) {
				kept.TakenBack = append(kept.TakenBack, holder.Path)
			}
		}
		x.Log.Note("Checking the work without the reviewer's tests in %s.", text.List(files, 10))
		if outcome, err = x.commitAndCheck(ctx, files); err != nil {
			break
		}
	}
	if err == nil && outcome.Problem.Refuses() && x.hadLastTurn() { // the fault is the work's own
		kept.TakenBack = earlier
		return outcome, x.putBack(ctx, asLeft, slices.Concat(files, x.Reviewing.Review.TestFiles())...)
	}
	const says = "The work did not pass with the reviewer's tests, so %s went back to before the repair. " +
		"The work as its author left it is kept at %s."
	return outcome, cmp.Or(err, x.notice(context.WithoutCancel(ctx), says, text.List(files, 10), ref))
}

// without returns a commit that has a file without the reviewer's test, and with all that other steps have landed in it.
func (x *execution) without(ctx context.Context, holder review.Holder) string {
	landed, lacking := x.tree.ChangedFiles(ctx, holder.Before+"^", x.Target.Base)
	if lacking != nil || slices.Contains(landed, holder.Path) {
		return x.Target.Base
	}
	return holder.Before
}

// putBack makes some files of the worktree what a commit has, which may be nothing.
func (x *execution) putBack(ctx context.Context, commit string, files ...string) error {
	entries, err := x.tree.Tree(ctx, commit)
	if err != nil {
		return err
	}
	if err := x.tree.Delete(files); err != nil {
		return err
	}
	return x.tree.Revert(ctx, commit, slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Path == file })
	}))
}
