package decide

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/jobs"
)

const (
	maxTitleBytes = 250
	// maxFeedbackBytes keeps the brief of a step that addresses a request within what a tool may return.
	maxFeedbackBytes = 24 << 10
)

// A PullRequest is what the human is shown of a plan's, once its branch has been pushed.
type PullRequest struct {
	pull.Record
	Theirs  branch.CommitList // that others have pushed
	Waiting []pull.Item
	Replies []branch.Reply
	// Unpushed says that the remote lacks the branch as it is now.
	Unpushed bool
	News     string // what of all that waits for the human
}

func (r *PlanReview) readPullRequest(ctx context.Context) error {
	s, shown := r.status, &r.PullRequest
	if shown.Record, shown.Unpushed = s.Pull, s.Unpushed(); !r.isOpen() {
		return nil
	}
	var theirsErr, repliesErr error
	shown.Waiting, shown.News = s.Waiting(), s.News()
	shown.Theirs, theirsErr = s.TheirCommits(ctx)
	shown.Replies, repliesErr = s.Replies(ctx, r.Summary)
	return errors.Join(theirsErr, repliesErr)
}

func (r *PlanReview) mergeable() bool {
	return r.Delivery.State == run.DeliveryReady || r.Delivery.State == run.DeliveryBehind
}

// CanSquash reports whether the plan's commits may become one.
func (r *PlanReview) CanSquash() bool { return r.mergeable() && r.Publication.Squashable }

// Squash makes one commit of the branch, as it was shown at a commit. That is then checked.
func (r *PlanReview) Squash(ctx context.Context, commit string) error {
	if !r.CanSquash() || r.Delivery.Commit != commit {
		return errChanged
	}
	defer jobs.Settle(ctx, r.Project)
	return r.status.Squash(ctx, r.Summary.From)
}

// CanPublish reports whether a push is on offer.
func (r *PlanReview) CanPublish() bool {
	return r.mergeable() && r.Publication.Remote != "" && r.status.Theirs == ""
}

// PublicationDigest covers what a push sends, and where.
func (r *PlanReview) PublicationDigest() string { return digestOf(r.Publication) }

// OpenPullRequest pushes the checked commit as the plan's branch, and opens its request or brings that up to date.
// A title takes the place of Gate's.
func (r *PlanReview) OpenPullRequest(ctx context.Context, digest, title string) error {
	if !r.CanPublish() || r.PublicationDigest() != digest {
		return errChanged
	}
	if title = text.Line(title); len(title) > maxTitleBytes {
		return fault.New(fault.TooLarge, "a title may have %d bytes; go back and shorten it", maxTitleBytes)
	}
	pub := r.Publication
	pub.Text.Title = cmp.Or(title, r.PullRequest.Written.Title, pub.Text.Title)
	return r.status.Publish(ctx, pub)
}

// Look looks at the request now.
func (r *PlanReview) Look(ctx context.Context) error {
	if r.status == nil {
		return errChanged
	}
	return branch.Follow(ctx, r.Project, r.Request.Branch)
}

// TheirTip returns the last commit that others have pushed and that waits to be taken, or "".
func (r *PlanReview) TheirTip() string {
	if !r.isOpen() {
		return ""
	}
	return r.status.Theirs
}

// TakeTheirCommits has the branch take in what others have pushed, up to the tip that was shown.
func (r *PlanReview) TakeTheirCommits(ctx context.Context, tip string) error {
	if tip == "" || r.TheirTip() != tip {
		return errChanged
	}
	defer jobs.Settle(ctx, r.Project)
	return r.status.TakeTheirs(ctx)
}

// pick returns the choices whose tokens were ticked. It fails if one is no longer as it was shown.
func pick[T any](choices []T, token func(T) string, ticked []string) ([]T, error) {
	if len(ticked) == 0 {
		return nil, fault.New(fault.InvalidArgument, "nothing is ticked; go back and tick at least one")
	}
	picked := slices.DeleteFunc(slices.Clone(choices), func(choice T) bool { return !slices.Contains(ticked, token(choice)) })
	if len(picked) != len(ticked) {
		return nil, errChanged
	}
	return picked, nil
}

// Address adds a step that is given the ticked checks and threads, and nothing else of the request.
func (r *PlanReview) Address(ctx context.Context, ticked []string) error {
	items, err := pick(r.PullRequest.Waiting, pull.Item.Token, ticked)
	if err != nil {
		return err
	}
	asked := engine.RequestedStep{Key: "address", Title: "Address the review", Description: prompt.Feedback(items)}
	if len(asked.Description) > maxFeedbackBytes {
		return fault.New(fault.TooLarge, "what is ticked is %d KB, and one step takes %d; go back and tick some of it",
			len(asked.Description)>>10+1, maxFeedbackBytes>>10)
	}
	if checks, _ := pull.Count(items); checks == len(items) {
		asked.Title = "Fix the failed checks"
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		now, err := state.Pulls.Get(tx, r.Request.Branch)
		if err == nil && len(now.Addressed) != len(r.PullRequest.Addressed) {
			err = errChanged
		}
		if err != nil {
			return err
		}
		return engine.Address(tx, r.Request.Branch, items, asked)
	})
}

// Answer answers each ticked thread with the commit that addressed it.
func (r *PlanReview) Answer(ctx context.Context, ticked []string) error {
	replies, err := pick(r.PullRequest.Replies, branch.Reply.Token, ticked)
	if err != nil {
		return err
	}
	return r.status.Answer(ctx, replies)
}
