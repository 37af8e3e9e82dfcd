package attempt

import (
	"context"
	"errors"
	"log/slog"

	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/project"
)

// Tip returns the tip of a plan's branch, which it creates if need be.
func Tip(ctx context.Context, p *project.Project, plan *timeline.Request) (string, error) {
	tip, err := p.Repo.Tip(ctx, plan.Branch)
	if tip != "" || err != nil {
		return tip, err
	}
	if _, err := p.Repo.Resolve(ctx, plan.Provenance.Commit); fault.Is(err, fault.NotFound) {
		return "", fault.New(fault.Conflict, "the commit that the plan rests on is gone from the repository; call planning_reground")
	}
	if tip, err = Earned(ctx, p, plan.Branch, plan.Provenance.Commit); err != nil {
		return "", err
	}
	if _, err := p.Repo.Swap(ctx, plan.Branch, "", tip); err != nil {
		return "", err
	}
	return p.Repo.Tip(ctx, plan.Branch)
}

// Earned returns where a plan's branch belongs by Gate's own records: at its
// last approved step, or at floor if that is later.
func Earned(ctx context.Context, p *project.Project, branch, floor string) (string, error) {
	approved, err := state.Get(ctx, p.State, func(tx *state.Tx) ([]string, error) { return approvedOn(tx, branch) })
	if err != nil {
		return "", err
	}
	latest, err := p.Repo.Beyond(ctx, floor, approved)
	return append(latest, floor)[0], err
}

func approvedOn(tx *state.Tx, branch string) (commits []string, err error) {
	steps, err := tx.ApprovedOn(branch)
	for _, step := range steps {
		commits = append(commits, step.Commit)
	}
	return commits, err
}

// PassOn carries work that has just landed to the plans that have taken its
// plan's place. Their next step tries again, and has an agent for any conflict.
func PassOn(ctx context.Context, p *project.Project, branch string) {
	successors, err := state.Get(ctx, p.State, func(tx *state.Tx) ([]timeline.Request, error) { return tx.SuccessorsOf(branch) })
	for i := range successors {
		_, _, gatherErr := Gather(ctx, p, &successors[i], nil)
		err = errors.Join(err, gatherErr)
	}
	if err != nil {
		slog.Warn("approved work was not passed on", "cause", err)
	}
}

// Gather puts approved work from elsewhere on a plan's branch: the given
// commits, and what the plans that it supersedes have finished. It returns the
// tip, and the commits that only a worktree can merge.
func Gather(ctx context.Context, p *project.Project, plan *timeline.Request, commits []string) (tip string, left []string, err error) {
	inherited, err := supersededWork(ctx, p, plan)
	if err != nil {
		return "", nil, err
	}
	if tip, err = Tip(ctx, p, plan); err != nil {
		return "", nil, err
	}
	if plan.SourceType == timeline.FromMilestone {
		// An expansion joins a branch that may be older than what it was grounded on.
		inherited = append(inherited, plan.Provenance.Commit)
	}
	needed, err := p.Repo.Beyond(ctx, tip, append(inherited, commits...))
	for _, commit := range needed {
		merged, err := p.Repo.MergeCommits(ctx, tip, commit, "Merge the work that the plan builds on")
		moved := false
		if err == nil && merged != "" {
			moved, err = Advance(ctx, p, plan.Branch, tip, merged)
		}
		switch {
		case err != nil && !fault.Is(err, fault.Conflict):
			return "", nil, err
		case moved:
			tip = merged
		default:
			left = append(left, commit)
		}
	}
	return tip, left, err
}

func supersededWork(ctx context.Context, p *project.Project, plan *timeline.Request) ([]string, error) {
	return state.Get(ctx, p.State, func(tx *state.Tx) (commits []string, err error) {
		for _, id := range plan.Supersedes {
			old, err := state.Requests.Get(tx, id)
			if err != nil {
				return nil, err
			}
			approved, err := approvedOn(tx, old.Branch)
			if err != nil {
				return nil, err
			}
			commits = append(commits, approved...)
		}
		return commits, nil
	})
}

// Advance moves a plan's branch by compare-and-swap, and reports false if it
// had moved on. It fails with CONFLICT while the user has the branch checked
// out, since their files would no longer match it.
func Advance(ctx context.Context, p *project.Project, branch, from, to string) (bool, error) {
	dir, err := p.Repo.CheckedOutAt(ctx, branch)
	if err != nil {
		return false, err
	}
	if dir != "" && from != to {
		return false, fault.New(fault.Conflict, "the plan's branch %s is checked out at %s; switch away from it there, and then approve the step", branch, dir)
	}
	return p.Repo.Swap(ctx, branch, from, to)
}

// OnBranch reports whether a branch exists and contains a commit.
func OnBranch(ctx context.Context, p *project.Project, branch, commit string) (bool, error) {
	tip, err := p.Repo.Tip(ctx, branch)
	if tip == "" || err != nil {
		return false, err
	}
	return p.Repo.Contains(ctx, tip, commit)
}
