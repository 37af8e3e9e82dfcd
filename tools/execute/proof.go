package execute

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/domain/verdict"
	"gate/tools/proof"
	"gate/tools/proof/review"
)

// passed is work whose blocking checks have passed, and what has been learnt of it since.
type passed struct {
	Outcome
	Proof    run.Proof
	criteria []run.Criterion
	// reviewFailure is the doubt that a reviewer leaves who could not judge it.
	reviewFailure []string

	changed []string
	setup   proof.Setup
	seen    []proof.Seen
}

// sentBack is what has gone back to the agent from work whose checks passed.
type sentBack struct {
	doubts, lines bool   // each goes back once
	work          passed // stands if the agent leaves its commit as it is
}

// addProof adds proof, criteria and the reviewer's findings to the outcome of checks that have passed.
func (x *execution) addProof(
	ctx context.Context, outcome Outcome, judged proof.Outcome, setup proof.Setup,
) (_ Outcome, err error) {
	w := passed{Outcome: outcome, Proof: judged.Proof, setup: setup, seen: judged.Seen}
	p := &w.Proof
	w.Doubts = slices.Concat(w.Doubts, p.Doubts, x.settled.Doubts)
	if len(p.Flaky) > 0 {
		err := x.notice(ctx, "Flaky, having both passed and failed on the same files: %s.", text.List(p.Flaky, 10))
		if err != nil {
			return outcome, err
		}
	}
	if x.Task == Merge { // the proof of the work before the merge stands
		return w.Outcome, nil
	} else if !x.proves() {
		x.Reviewing.Review.Unreviewed = "the step also merges other work"
		return x.conclude(ctx, w)
	}
	x.Log.Note("The work is %s: %s.", p.Level, p.Level.Meaning())
	if w.changed, err = x.tree.ChangedFiles(ctx, x.Target.Base, x.Commit); err != nil {
		return outcome, err
	}
	var tested []verdict.Tested
	for _, seen := range judged.Seen {
		tested = append(tested, seen.Tested)
	}
	w.criteria, p.Untouched = verdict.Criteria(&x.Step, w.changed, tested), x.untouched(w.changed)
	for i, c := range w.criteria {
		w.criteria[i].Reason = x.Log.Mask(c.Reason)
	}

	// These cost less than a review, so they go back before it.
	problem := prompt.Problem{Criteria: x.newlyUnmet(w.criteria)}
	if p.Mendable() && x.maySendBack() && !x.sentBack.doubts {
		x.sentBack.doubts = true
		problem.Doubts, problem.Failures = p.Details, judged.Failures
	}
	if gaps := p.Gaps(); len(gaps) > 0 && x.Step.Expect == timeline.ExpectChange && x.maySendBack() && !x.sentBack.lines {
		x.sentBack.lines, problem.Lines, problem.Untested = true, p.Lines, gaps
	}
	if problem.Exists() && x.mayAnswer() {
		return x.sendBack(ctx, w, problem)
	}
	return x.addReview(ctx, w)
}

// untouched lists the files that the step names one by one, and has not changed.
func (x *execution) untouched(changed []string) []string {
	if x.Step.Finishing || x.Step.Requested {
		return nil // it has the files of the whole plan
	}
	return slices.DeleteFunc(x.Step.Files.Unmatched(changed), func(name string) bool {
		info, absent := os.Stat(filepath.Join(x.tree.Dir, name))
		return absent == nil && info.IsDir() || absent != nil && strings.ContainsAny(name, "*?[{")
	})
}

// newlyUnmet returns the criteria that are not met, and of which the author has not been told.
func (x *execution) newlyUnmet(criteria []run.Criterion) []run.Criterion {
	return slices.DeleteFunc(slices.Clone(criteria), func(c run.Criterion) bool {
		return c.State != run.Unmet || run.Find(x.Reviewing.Criteria, c.Criterion).Sent
	})
}

// addReview has the work reviewed unless it has been, and sends back what the author may still mend.
func (x *execution) addReview(ctx context.Context, w passed) (Outcome, error) {
	w.Proof.Review, w.criteria, w.reviewFailure = x.Reviewing.Review, slices.Clone(w.criteria), nil
	unchanged, asked := x.unchangedSinceReview(ctx, w.changed), true
	for i, c := range w.criteria {
		if last := run.Find(x.Reviewing.Criteria, c.Criterion); c.NeedsReviewer() && unchanged {
			w.criteria[i].State, w.criteria[i].Reason, asked = last.State, last.Reason, asked && last.State != run.Unjudged
		}
	}
	if unchanged {
		w.Proof.Review = w.Proof.Disputed(x.Reviewing.Summary)
	}
	if (!unchanged || !asked) && x.wantsReview(w.changed, w.criteria) {
		if err := x.review(ctx, &w); err != nil {
			return w.Outcome, err
		}
	}
	x.Reviewing.Review = w.Proof.Review
	problem := prompt.Problem{Criteria: x.newlyUnmet(w.criteria), Findings: w.Proof.ForAuthor()}
	if w.Limited != nil || !problem.Exists() || !x.mayAnswer() {
		return x.conclude(ctx, w)
	}
	x.Reviewing.Review = x.Reviewing.Review.Sending(problem.Findings)
	if _, err := review.Place(x.tree.Dir, problem.Findings); err != nil {
		return w.Outcome, err
	}
	return x.sendBack(ctx, w, problem)
}

// conclude reports all that is known of the work, and adds to its doubts what is left for the human.
func (x *execution) conclude(ctx context.Context, w passed) (Outcome, error) {
	w.Proof.Review = x.Reviewing.Review
	for i, c := range w.criteria {
		w.criteria[i].Sent = c.Sent || run.Find(x.Reviewing.Criteria, c.Criterion).Sent
	}
	x.Reviewing.Criteria = w.criteria
	w.Doubts = slices.Concat(
		w.Doubts, w.reviewFailure, w.Proof.Objections(), w.Proof.Losses(), run.Shortfalls(&x.Step, w.criteria))
	return w.Outcome, x.coordinator.Report(ctx, Report{Proof: &w.Proof, Criteria: w.criteria})
}

// maySendBack reports whether the agent can have another turn.
// If not, work that has passed goes to the human rather than failing.
func (x *execution) maySendBack() bool {
	return x.Task == Work && x.Repairs < x.Limits.Repairs && x.overspent == nil && x.mayPrompt()
}

// mayPrompt reports whether the run's budget has room for a prompt.
func (x *execution) mayPrompt() bool {
	spent := x.spent()
	return budgetOf(x.Limits).AllowsPrompt(spent.Usage, spent.Prompts) == nil
}

// mayAnswer is maySendBack for findings and criteria, of which a caller hears too.
func (x *execution) mayAnswer() bool {
	return x.maySendBack() || x.Task == Check && x.Reviewing.ToCaller
}

// sendBack sends the work back to its author.
func (x *execution) sendBack(ctx context.Context, w passed, problem prompt.Problem) (Outcome, error) {
	for i, c := range w.criteria {
		w.criteria[i].Sent = slices.Contains(problem.Criteria, c)
	}
	x.sentBack.work = w
	outcome, err := x.conclude(ctx, w)
	x.Log.Note("%s", strings.Join(outcome.Doubts, "\n"))
	if len(problem.Untested) > 0 {
		x.Log.Note("%s, so the others go back to the agent.", problem.Lines)
	}
	outcome.Problem = problem
	return outcome, err
}
