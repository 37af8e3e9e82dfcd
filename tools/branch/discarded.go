package branch

import (
	"context"
	"slices"

	"gate/store/git"
)

// discarder returns a merge that has put commits of the branch in a base's history without their changes, or "".
// The first steps may have gone there by another merge than the tip.
func (s *Status) discarder(ctx context.Context, base, tip string) (string, error) {
	commits, err := s.p.Repo.Existing(ctx, append(commitsOf(s.Steps), tip))
	if err != nil || base == tip || !slices.Contains(commits, tip) {
		return "", err
	}
	seen := map[git.Merge]bool{}
	for _, commit := range commits {
		merges, err := s.p.Repo.MergesOf(ctx, commit, base)
		if err != nil {
			return "", err
		}
		for _, merge := range merges {
			if seen[merge] {
				continue
			}
			seen[merge] = true
			if lost, err := lostBy(ctx, s.p.Repo, merge, base, tip); lost || err != nil {
				return merge.ID, err
			}
		}
	}
	return "", nil
}

// lostBy reports whether a merge has left out part of tip's work, which the base has not come by in another way.
func lostBy(ctx context.Context, repo git.Repo, merge git.Merge, base, tip string) (bool, error) {
	// The branch has passed its checks with its own merges.
	if own, err := repo.Contains(ctx, tip, merge.ID); own || err != nil {
		return false, err
	}
	if discards, err := repo.Discards(ctx, merge); !discards || err != nil {
		return false, err
	}
	work, err := repo.ForkPoint(ctx, tip, merge.Side)
	if err != nil {
		return false, err
	}
	fork, err := repo.ForkPoint(ctx, merge.Into, work)
	if err != nil {
		return false, err
	}
	unmerged, err := repo.Unmerged(ctx, work, fork)
	if err != nil {
		return false, err
	}
	took, err := tookChanges(ctx, repo, base, fork, work, unmerged)
	return !took, err
}
