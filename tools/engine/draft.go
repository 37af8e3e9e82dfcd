package engine

import (
	"gate/domain/run"
	"gate/store/state"
)

// SetRunDraft keeps what the human has written on a run in review, and has not sent.
func SetRunDraft(tx *state.Tx, runID string, draft run.Draft) error {
	r, err := state.Runs.Get(tx, runID)
	if err != nil {
		return err
	}
	r.Draft = draft
	return state.Runs.Put(tx, r)
}

// SetBranchDraft is [SetRunDraft] for the whole of a plan's work.
func SetBranchDraft(tx *state.Tx, name string, draft run.Draft) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.Draft = draft
		return nil
	})
}

// RequestChanges adds a step that has the human's feedback on a whole plan, in place of their draft.
// Like work that was sent back, it waits for their review.
func RequestChanges(tx *state.Tx, name, feedback string) error {
	if err := SetBranchDraft(tx, name, run.Draft{}); err != nil {
		return err
	}
	_, err := AddRequestedStep(tx, name, RequestedStep{
		Key: "changes", Title: "Make the changes asked for in review", Approval: "The changes are as you asked",
		Description: "Every step of the plan has landed. A review of the whole asks for this:\n\n" + feedback,
	})
	return err
}
