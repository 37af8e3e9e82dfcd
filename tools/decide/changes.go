package decide

import (
	"context"
	"encoding/hex"
	"strings"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
)

const (
	maxQuotedBytes    = 300 // of a line that is commented on
	maxCommentedBytes = 20 << 20
)

// An Edit changes the draft of a request for changes.
type Edit struct {
	Words   *string     // nil where the form has no field for them
	Comment run.Comment // without its Code, which is read from git; it has no Path if there is none
	Remove  string      // the key of a comment
}

// quote gives the edit's comment its line of code.
func (e *Edit) quote(ctx context.Context, repo git.Repo) error {
	c := &e.Comment
	if c.Path == "" {
		return nil
	}
	errNoLine := fault.New(fault.InvalidArgument, "%s has no line %d; go back and choose it again", c.Path, c.Line)
	if _, err := hex.DecodeString(c.Blob); err != nil || c.Blob == "" {
		return errNoLine
	}
	return repo.Blobs(ctx, []string{c.Blob}, maxCommentedBytes, func(_, size int, content []byte) error {
		if size > maxCommentedBytes {
			return nil // its place alone must do
		}
		number := 0
		for line := range strings.Lines(string(content)) {
			if number++; number == c.Line {
				c.Code = text.Visible(text.Head(strings.TrimSpace(line), maxQuotedBytes))
				return nil
			}
		}
		return errNoLine
	})
}

// apply returns the draft as the edit leaves it. All of it together is bounded, since one prompt will carry it.
func (e *Edit) apply(draft run.Draft) (_ run.Draft, err error) {
	if e.Words != nil {
		if draft.Words, err = cleanWords(*e.Words); err != nil {
			return draft, err
		}
	}
	if e.Comment.Text, err = cleanWords(e.Comment.Text); err != nil {
		return draft, err
	}
	draft = draft.With(e.Comment).Without(e.Remove)
	_, err = cleanWords(draft.String())
	return draft, err
}

// feedbackOf returns what an agent is told, from a draft and the words that are sent with it.
func feedbackOf(draft run.Draft, words string) (string, error) {
	draft, err := (&Edit{Words: &words}).apply(draft)
	if err == nil && draft.String() == "" {
		err = fault.New(fault.InvalidArgument, "the agent needs to know what to change; go back and say it")
	}
	return draft.String(), err
}

// EditDraft keeps what the human has written so far. Nobody reads it until they request the changes.
func (r *RunReview) EditDraft(ctx context.Context, edit Edit) error {
	if err := edit.quote(ctx, r.Project.Repo); err != nil {
		return err
	}
	return r.Project.State.Write(ctx, func(tx *state.Tx) error {
		if err := r.reread(tx); err != nil {
			return err
		} else if !r.Decidable() {
			return errChanged
		}
		draft, err := edit.apply(r.Run.Draft)
		if err != nil {
			return err
		}
		return engine.SetRunDraft(tx, r.Run.ID, draft)
	})
}

// RequestChanges starts a new attempt on the kept work, with the human's words and comments in its brief.
func (r *RunReview) RequestChanges(ctx context.Context, digest, words string) error {
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		feedback, err := feedbackOf(r.Run.Draft, words)
		if err != nil {
			return err
		}
		return engine.SendBack(tx, r.Run.ID, feedback)
	})
}

// CanRequestChanges reports whether the plan has no step left, and can take one more.
func (r *PlanReview) CanRequestChanges() bool {
	return r.Delivery.Checked() || r.Delivery.State == run.DeliveryChecking
}

// Draft returns what the human has written on the whole of an accepted plan's work.
func (r *PlanReview) Draft() *run.Draft { return &r.status.Record.Draft }

// readDraft refuses a plan that has got a step since it was read.
func (r *PlanReview) readDraft(tx *state.Tx) (run.Draft, error) {
	left, err := tx.StepsLeftOn(r.Project.ID, r.Request.Branch)
	if err != nil {
		return run.Draft{}, err
	} else if left || !r.CanRequestChanges() {
		return run.Draft{}, errChanged
	}
	branch, err := state.Branches.Get(tx, r.Request.Branch)
	return branch.Draft, err
}

// EditDraft is [RunReview.EditDraft] for the whole of a plan's work.
func (r *PlanReview) EditDraft(ctx context.Context, edit Edit) error {
	if err := edit.quote(ctx, r.Project.Repo); err != nil {
		return err
	}
	return r.Project.State.Write(ctx, func(tx *state.Tx) error {
		draft, err := r.readDraft(tx)
		if err != nil {
			return err
		}
		if draft, err = edit.apply(draft); err != nil {
			return err
		}
		return engine.SetBranchDraft(tx, r.Request.Branch, draft)
	})
}

// RequestChanges adds a step for the human's words and comments, which are on the branch as it was at a commit.
func (r *PlanReview) RequestChanges(ctx context.Context, commit, words string) error {
	if r.Delivery.Commit != commit {
		return errChanged
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		draft, err := r.readDraft(tx)
		if err != nil {
			return err
		}
		feedback, err := feedbackOf(draft, words)
		if err != nil {
			return err
		}
		return engine.RequestChanges(tx, r.Request.Branch, feedback)
	})
}
