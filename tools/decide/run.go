package decide

import (
	"context"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/jobs"
	"gate/tools/project"
)

// A RunReview is what a human is shown of a run.
type RunReview struct {
	*jobs.RunDetails
	Project *project.Project
	// Edited says that the worktree has changed since the commit under review.
	Edited  bool
	Actions Actions
}

// ReviewRun gathers the review of a run.
func ReviewRun(ctx context.Context, host *project.Host, id string) (*RunReview, error) {
	p, _, err := projectOf(ctx, host, state.Runs, id, func(r run.Run) string { return r.ProjectID })
	if err != nil {
		return nil, err
	}
	details, err := jobs.DescribeRun(ctx, p, id)
	if err != nil {
		return nil, err
	}
	review := &RunReview{RunDetails: details, Project: p}
	if review.Decidable() {
		tree := p.Worktrees().Of(details.Step.ID)
		now, err := tree.Checkout(ctx) // it fails for a worktree that is gone, which nobody has edited
		review.Edited = err == nil && (now.Head != details.Run.Commit || !tree.Clean(now))
	}
	return review, review.findActions(ctx)
}

// Decidable reports whether the step waits for a decision on this run.
func (r *RunReview) Decidable() bool {
	return r.Step.Status == timeline.Review && r.Step.RunID == r.Run.ID
}

// Digest covers what a decision on the run rests on.
func (r *RunReview) Digest() string {
	shown := []string{r.Run.ID, r.Run.Base, r.Run.Commit, digestOf(r.Step.Gates), digestOf(r.Actions.Agent)}
	for _, dependent := range r.Actions.Dependents {
		shown = append(shown, dependent.ID)
	}
	return digestOf(shown)
}

func (r *RunReview) reread(tx *state.Tx) (err error) {
	if r.Run, err = state.Runs.Get(tx, r.Run.ID); err == nil {
		r.Step, err = state.Nodes.Get(tx, r.Run.StepID)
	}
	return err
}

func (r *RunReview) confirm(tx *state.Tx, digest string) error {
	if err := r.reread(tx); err != nil {
		return err
	}
	if !r.Decidable() || r.Digest() != digest {
		return errChanged
	}
	return nil
}

// Approve puts the reviewed commit in the landing queue. If the plan's branch
// has moved, a new run puts the commit on its tip and checks it again first.
func (r *RunReview) Approve(ctx context.Context, digest string) error {
	if err := branch.RequireMovable(ctx, r.Project, r.Plan.Branch); err != nil && r.Run.Commit != r.Run.Onto {
		return err
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		return engine.Approve(tx, r.Run.ID)
	})
}

// Answer settles a held permission, or a question in words. A question never changes, so its id is its digest.
func (r *RunReview) Answer(ctx context.Context, questionID string, reply run.Reply) (err error) {
	if reply.Words, err = cleanWords(reply.Words); err != nil {
		return err
	}
	return r.Project.State.Write(ctx, func(tx *state.Tx) error {
		question, err := state.Questions.Get(tx, questionID)
		if err != nil {
			return err
		}
		if question.RunID != r.Run.ID || question.Answer != "" || tx.Now.After(question.ExpiresAt) {
			return errChanged
		}
		if reply.Answer != run.Denied && (reply.Answer == run.Answered) != question.InWords {
			return errChanged
		}
		if reply.Answer == run.Answered && reply.Words == "" {
			return fault.New(fault.InvalidArgument, "the answer is empty; go back and write one, or leave it to the agent")
		}
		_, err = engine.Answer(tx, question.ID, reply)
		return err
	})
}
