package grounding

import (
	"cmp"
	"context"
	"slices"

	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/project"
)

// Staleness compares what a plan rests on with the present HEAD of the worktree
// that it was grounded in. Trees are compared, so a rebase hides nothing.
func Staleness(ctx context.Context, p *project.Project, r *timeline.Request) (timeline.Staleness, error) {
	head, err := p.Repo.At(r.Provenance.Worktree).Head(ctx)
	if err != nil {
		head, err = p.Main().Head(ctx) // that worktree is gone
	}
	before := cmp.Or(r.Provenance.Uncommitted.Head, r.Provenance.Commit)
	if head == before {
		return timeline.Staleness{State: timeline.Current}, nil
	}
	if err == nil {
		_, err = p.Repo.Resolve(ctx, r.Provenance.Commit)
	}
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.NoCommit) {
		return timeline.Staleness{
			State:  timeline.PossiblyStale,
			Reason: "the commit that the plan rests on can no longer be compared with HEAD",
		}, nil
	} else if err != nil {
		return timeline.Staleness{}, err
	}
	changed, err := p.Repo.ChangedFiles(ctx, r.Provenance.Commit, head)
	if err != nil {
		return timeline.Staleness{}, err
	}
	slices.Sort(changed)
	taken, err := takenIn(ctx, p, r)
	if taken == head || err != nil {
		return timeline.Staleness{State: timeline.Current}, err
	}
	// Work that is still uncommitted differs from HEAD too, and is no drift. Nor is what the plan has caught up with.
	for _, seen := range []string{before, taken} {
		if seen == "" || seen == r.Provenance.Commit {
			continue
		}
		since, err := p.Repo.ChangedFiles(ctx, seen, head)
		if err != nil {
			return timeline.Staleness{}, err
		}
		slices.Sort(since)
		changed = slices.DeleteFunc(changed, func(file string) bool {
			_, found := slices.BinarySearch(since, file)
			return !found
		})
	}
	return r.StalenessAfter(changed), nil
}

// takenIn returns the commit of its base that an accepted plan was last asked to merge, or "".
func takenIn(ctx context.Context, p *project.Project, r *timeline.Request) (string, error) {
	if r.Status != timeline.Accepted {
		return "", nil
	}
	record, err := state.Branches.Load(ctx, p.State, r.Branch)
	if record.Update == "" || err != nil {
		return "", err
	}
	existing, err := p.Repo.Existing(ctx, []string{record.Update})
	if len(existing) == 0 {
		return "", err
	}
	return record.Update, nil
}
