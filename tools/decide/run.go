package decide

import (
	"context"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/project"
)

// A RunReview is what a human is shown of a run.
type RunReview struct {
	*attempt.Dossier
	Project *project.Project
	// Edited says that the worktree has changed since the commit under review.
	Edited bool
}

// ReviewRun gathers the review of a run.
func ReviewRun(ctx context.Context, host *project.Host, id string) (*RunReview, error) {
	p, _, err := projectOf(ctx, host, state.Runs, id, func(r run.Run) string { return r.ProjectID })
	if err != nil {
		return nil, err
	}
	dossier, err := attempt.Load(ctx, p, id)
	review := &RunReview{Dossier: dossier, Project: p}
	if err == nil && review.Decidable() {
		worktree := attempt.WorktreeOf(p, dossier.Step.ID)
		now, gone := worktree.Checkout(ctx)
		review.Edited = gone == nil && (now.Head != dossier.Run.Commit || !worktree.Clean(now))
	}
	return review, err
}

// Decidable reports whether the step waits for a decision on this run.
func (r *RunReview) Decidable() bool {
	return r.Step.Status == timeline.Review && r.Step.RunID == r.Run.ID
}

// Digest covers what a decision on the run rests on.
func (r *RunReview) Digest() string {
	return digestOf([]string{r.Run.ID, r.Run.Base, r.Run.Commit})
}

func (r *RunReview) confirm(tx *state.Tx, digest string) (err error) {
	if r.Step, err = state.Nodes.Get(tx, r.Run.StepID); err != nil {
		return err
	}
	if !r.Decidable() || r.Digest() != digest {
		return errChanged
	}
	return nil
}

// Approve puts the reviewed commit on the plan's branch. If that branch has
// moved, a new run merges the two and checks them again first.
func (r *RunReview) Approve(ctx context.Context, digest string) error {
	defer attempt.PassOn(ctx, r.Project, r.Plan.Branch)
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		if err := r.testify(tx); err != nil {
			return err
		}
		landed, err := r.land(ctx)
		if err != nil {
			return err
		}
		if landed {
			return attempt.MoveStep(tx, &r.Step, &r.Run, timeline.Approved)
		}
		next := attempt.New(tx, &r.Plan, &r.Step, r.Run.Provider)
		next.Endorsed, next.Summary = r.Run.Commit, r.Run.Summary
		return attempt.Move(tx, &next, run.Queued)
	})
}

// testify records the decision on each gate that was the human's, or else on the step.
func (r *RunReview) testify(tx *state.Tx) error {
	var gates []string
	for _, gate := range r.Step.Gates {
		if gate.Command == "" {
			gates = append(gates, gate.ID)
		}
	}
	if len(gates) == 0 {
		gates = []string{""}
	}
	for _, gateID := range gates {
		err := attempt.Testify(tx, &run.Evidence{
			ID: state.NewID("evd"), ProjectID: r.Project.ID, StepID: r.Step.ID, RunID: r.Run.ID, GateID: gateID,
			Source: run.ByHuman, Commit: r.Run.Commit, Files: r.Step.Files, Passed: true,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *RunReview) land(ctx context.Context) (bool, error) {
	tip, err := attempt.Tip(ctx, r.Project, &r.Plan)
	if err != nil {
		return false, err
	}
	// The commit is the tip itself if an earlier approval died just after moving the branch.
	if tip != r.Run.Base && tip != r.Run.Commit {
		return false, nil
	}
	return attempt.Advance(ctx, r.Project, r.Plan.Branch, tip, r.Run.Commit)
}

// RequestChanges starts a new attempt on the kept work, with the human's words in its brief.
func (r *RunReview) RequestChanges(ctx context.Context, digest, words string) error {
	words, err := cleanWords(words)
	if err != nil {
		return err
	}
	if words == "" {
		return fault.New(fault.InvalidArgument, "the agent needs to know what to change; go back and say it")
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		r.Run.Feedback = words
		if err := state.Runs.Put(tx, r.Run); err != nil {
			return err
		}
		if err := tx.Record(r.Project.ID, "step.changes.requested", r.Step.ID, words); err != nil {
			return err
		}
		if r.Plan.Agent.Name == "" || r.Step.Withdrawn != "" {
			// Whoever claims it next is given the words.
			return attempt.MoveStep(tx, &r.Step, &r.Run, timeline.Planned)
		}
		next := attempt.New(tx, &r.Plan, &r.Step, r.Plan.Agent.Name)
		return attempt.Move(tx, &next, run.Queued)
	})
}

// Answer allows or denies a held permission. A question never changes, so its id is its digest.
func (r *RunReview) Answer(ctx context.Context, questionID string, answer run.Answer) error {
	return r.Project.State.Write(ctx, func(tx *state.Tx) error {
		question, err := state.Questions.Get(tx, questionID)
		if err != nil {
			return err
		}
		if question.RunID != r.Run.ID || question.Answer != "" || tx.Now.After(question.ExpiresAt) {
			return errChanged
		}
		return attempt.Answer(tx, question, answer)
	})
}
