package branch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

// maxBases bounds the branches that are offered as a base.
const maxBases = 200

// findBase finds the branch that the plan is for: the one that was named, or else the one that it was grounded on.
func (s *Status) findBase(ctx context.Context) error {
	s.Base = cmp.Or(s.Record.Base, s.Plan.Provenance.Branch)
	base, err := s.p.Repo.FindBranch(ctx, s.Base)
	if err == nil && s.isOwn(base) {
		s.Base = "" // an earlier Gate let that be named
		return nil
	}
	s.BaseTip = base.Tip
	return err
}

// isOwn reports whether a branch is the plan's or one of its steps', here or on a remote, or tracks one of those.
func (s *Status) isOwn(other git.Branch) bool {
	is := func(own string) bool {
		return strings.HasSuffix("/"+other.Name, "/"+own) || strings.HasSuffix("/"+other.Upstream, "/"+own)
	}
	return is(s.Record.Name) || slices.ContainsFunc(s.Steps, func(step timeline.Node) bool {
		return is(s.Plan.StepBranch(&step))
	})
}

// BaseNamed returns a branch for the plan's to take in. With no name, it is the one that the plan is for,
// unless that is gone or rewritten: then somebody must name it.
func (s *Status) BaseNamed(ctx context.Context, name string) (run.BranchTip, error) {
	if name == "" && s.State == run.DeliveryNeedsBase {
		return run.BranchTip{}, nil
	}
	if name == "" {
		return run.BranchTip{Name: s.Base, Tip: s.BaseTip}, nil
	}
	base, err := s.p.Repo.FindBranch(ctx, name)
	if err != nil {
		return run.BranchTip{}, err
	}
	copied, err := s.isCopy(ctx, base)
	switch {
	case err != nil:
		return run.BranchTip{}, err
	case base.Tip == "":
		return run.BranchTip{}, fault.New(fault.NotFound,
			"the repository has no branch %q; name one such as main or origin/main", name)
	case copied || s.isOwn(base):
		return run.BranchTip{}, fault.New(fault.InvalidArgument,
			"%s is the plan's own branch, or a copy of it; name the one that it is to be merged into", name)
	}
	return run.BranchTip{Name: base.Name, Tip: base.Tip}, nil
}

// isCopy reports whether a branch was made from the plan's work, which the plan's present base lacks.
func (s *Status) isCopy(ctx context.Context, other git.Branch) (bool, error) {
	isBase := strings.HasSuffix("/"+other.Name, "/"+s.Base) // here, or on a remote that was first fetched after the merge
	if isBase || s.BaseTip == "" || other.Tip == "" || s.State == run.DeliveryMerged {
		return false, nil
	}
	return s.followsAStep(ctx, s.p.Repo.FirstTip(ctx, other))
}

// followsAStep reports whether a commit's history has one of the plan's steps.
func (s *Status) followsAStep(ctx context.Context, commit string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	lacking, err := s.p.Repo.Lacking(ctx, commit, commitsOf(s.Steps))
	return len(lacking) < len(s.Steps), err
}

// Bases lists the branches from which the human may choose, if the plan has no base or that is rewritten.
func (s *Status) Bases(ctx context.Context) ([]string, error) {
	if s.State != run.DeliveryNeedsBase && (s.BaseTip != "" || !s.Checked()) {
		return nil, nil
	}
	names, err := s.p.Repo.BranchNames(ctx)
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == s.Base || strings.Contains("/"+name, "/gate/") || s.isOwn(git.Branch{Name: name})
	})
	if s.BaseTip != "" {
		names = slices.Insert(names, 0, s.Base)
	}
	return names[:min(len(names), maxBases)], err
}

// questionBase settles the state of a plan whose base is gone or rewritten, and reports whether it is one.
func (s *Status) questionBase(ctx context.Context) (bool, error) {
	if s.Base == "" {
		return false, nil
	}
	if s.BaseTip == "" {
		s.set(run.DeliveryNeedsBase, "Its base, %s, was renamed or deleted.", s.Base)
		return true, nil
	}
	removed, err := s.removedUnder(ctx, s.BaseTip)
	if err != nil || len(removed) == 0 {
		return false, err
	}
	s.set(run.DeliveryNeedsBase,
		"The history under the plan was rewritten. Its branch would bring %.10s back to %s.", removed[0], s.Base)
	return true, nil
}

// removedUnder returns the latest commits that the plan's branch has from a branch of the user's,
// and that neither that branch nor a base has now.
func (s *Status) removedUnder(ctx context.Context, base string) ([]string, error) {
	commits, err := s.p.Repo.Between(ctx, base, s.Commit, maxRewritten)
	if err != nil {
		return nil, err
	}
	sources, err := state.Get(ctx, s.p.State, func(tx *state.Tx) ([]run.BranchTip, error) { return s.sources(tx, commits) })
	if err != nil {
		return nil, err
	}
	byHand, err := s.takenByHand(ctx, commits)
	if err != nil {
		return nil, err
	}
	var removed []string
	for _, source := range append(sources, byHand) {
		isIt := func(commit git.Commit) bool { return commit.ID == source.Tip }
		own := source.Tip == s.Commit || slices.Contains(commitsOf(s.Steps), source.Tip) // a merge that was undone
		if source.Name == "" || own || !slices.ContainsFunc(commits, isIt) {
			continue
		}
		kept, err := stillHas(ctx, s.p, source)
		if err != nil {
			return nil, err
		}
		if !kept {
			removed = append(removed, source.Tip)
		}
	}
	return s.p.Repo.Beyond(ctx, base, removed)
}

// takenByHand returns where the base was when somebody else than Gate merged it in, or rebased the branch onto it.
func (s *Status) takenByHand(ctx context.Context, commits []git.Commit) (run.BranchTip, error) {
	ofAStep := func(c git.Commit) bool { return len(run.RunsNamedIn(c.Message)) > 0 }
	others := slices.DeleteFunc(slices.Clone(commits), ofAStep)
	if len(others) == 0 {
		return run.BranchTip{}, nil
	}
	once, err := s.p.Repo.LastShared(ctx, s.Base, s.Commit)
	if err != nil || !slices.ContainsFunc(others, func(c git.Commit) bool { return c.ID == once }) {
		return run.BranchTip{}, err
	}
	// That is a merge of the plan which was undone.
	if follows, err := s.followsAStep(ctx, once); follows || err != nil {
		return run.BranchTip{}, err
	}
	return run.BranchTip{Name: s.Base, Tip: once}, nil
}

// sources lists where the user's branches were when the work in some commits started from them, or took them in.
// That work may be of other plans.
func (s *Status) sources(tx *state.Tx, commits []git.Commit) (sources []run.BranchTip, err error) {
	runs, err := s.runsNamedIn(tx, commits)
	if err != nil {
		return nil, err
	}
	names := []string{s.Record.Name}
	for _, r := range runs {
		name, err := tx.BranchOf(r.PlanID)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		family, err := engine.FamilyOf(tx, name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, family.Branch.AllUpdates()...)
		for _, plan := range family.Plans {
			// An amendment brings nothing, and may have been proposed on any branch.
			if from := plan.Provenance; plan.Amends == "" && !slices.Contains(names, from.Branch) {
				sources = append(sources, run.BranchTip{Name: from.Branch, Tip: cmp.Or(from.Uncommitted.Head, from.Commit)})
			}
		}
	}
	return sources, nil
}

// stillHas reports whether a branch exists, and has the commit at which it once was.
func stillHas(ctx context.Context, p *project.Project, once run.BranchTip) (bool, error) {
	now, err := p.Repo.FindBranch(ctx, once.Name)
	if err != nil || now.Tip == "" || now.Tip == once.Tip {
		return now.Tip != "", err
	}
	lacking, err := p.Repo.Lacking(ctx, now.Tip, []string{once.Tip})
	return len(lacking) == 0, err
}
