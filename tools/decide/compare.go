package decide

import (
	"context"
	"slices"

	"gate/domain/run"
	"gate/store/state"
	"gate/tools/jobs"
)

// A Comparison names the commits or trees on the two sides of a diff. The zero Comparison has nothing to show.
type Comparison struct {
	From, To string
	// Uncommitted says that To is the worktree as a run left it.
	Uncommitted bool
	// Merged says that From is git's own merge, which has markers where it conflicted.
	Merged bool
}

// Work returns the whole of what the run has done.
func (r *RunReview) Work(ctx context.Context) (Comparison, error) {
	if kept, err := r.uncommitted(ctx); kept.Uncommitted || err != nil {
		return kept, err
	}
	work := Comparison{From: r.Run.Base, To: r.Run.Commit}
	if work.To == "" {
		return Comparison{}, nil
	}
	// The work that the step had to merge in is not its own, but how it resolved the conflicts is.
	for _, target := range slices.Backward(r.Run.Targets) {
		if target.Base != r.Run.Base || len(target.Merge) != 1 {
			continue
		}
		if merged, err := r.Project.Repo.Contains(ctx, work.To, target.Merge[0]); !merged {
			return work, err
		}
		tree, _, err := r.Project.Repo.TryMerge(ctx, target.Base, target.Merge[0])
		return Comparison{From: tree, To: work.To, Merged: true}, err
	}
	return work, nil
}

// uncommitted returns the work of a run that ended before it could commit all of it.
func (r *RunReview) uncommitted(ctx context.Context) (Comparison, error) {
	tree := r.Project.Worktrees().Of(r.Step.ID)
	cutShort := r.Run.Status.Ended() && r.Run.Status != run.Succeeded && r.Step.RunID == r.Run.ID
	if !cutShort || !tree.Ready || len(r.Run.Targets) == 0 {
		return Comparison{}, nil
	}
	now, err := tree.Checkout(ctx)
	if err != nil || now.Head == r.Run.Commit && tree.Clean(now) {
		return Comparison{}, err
	}
	kept := Comparison{From: r.Run.LastTarget().Base, Uncommitted: true}
	if !tree.Merging() {
		if kept.From, err = tree.ForkPoint(ctx, kept.From, now.Head); err != nil {
			return Comparison{}, err
		}
	}
	kept.To, err = tree.SnapshotExcept(ctx, tree.Foreign)
	return kept, err
}

// Attempts returns the step's attempts before this one, the oldest first.
func (r *RunReview) Attempts(ctx context.Context) ([]run.Run, error) {
	attempts, err := state.Get(ctx, r.Project.State, func(tx *state.Tx) ([]run.Run, error) {
		return tx.RunsOfStep(r.Step.ID)
	})
	if err != nil {
		return nil, err
	}
	return attempts[:slices.IndexFunc(attempts, func(other run.Run) bool { return other.ID == r.Run.ID })], nil
}

// Earlier returns the last attempt before this one that the human approved or sent back, or nil.
func (r *RunReview) Earlier(ctx context.Context) (*jobs.RunDetails, error) {
	attempts, err := r.Attempts(ctx)
	for _, earlier := range slices.Backward(attempts) {
		if earlier.Phase == run.SentBack || earlier.Phase == run.Followed {
			return jobs.DescribeRun(ctx, r.Project, earlier.ID)
		}
	}
	return nil, err
}

// Since returns what has changed of the work since an earlier attempt, without what other steps
// have landed meanwhile. It has nothing to show if the two can no longer be compared.
func (r *RunReview) Since(ctx context.Context, earlier *run.Run, work Comparison) (Comparison, error) {
	repo := r.Project.Repo
	if existing, err := repo.Existing(ctx, []string{earlier.Commit}); len(existing) == 0 || work.To == "" {
		return Comparison{}, err
	}
	since := Comparison{From: earlier.Commit, To: work.To, Uncommitted: work.Uncommitted}
	base := work.From
	if work.Merged {
		base = r.Run.Base
	}
	if base == earlier.Base {
		return since, nil
	}
	if follows, err := repo.Contains(ctx, base, earlier.Base); !follows {
		return Comparison{}, err
	}
	tree, conflicts, err := repo.TryMerge(ctx, base, earlier.Commit)
	since.From, since.Merged = tree, len(conflicts) > 0
	return since, err
}
