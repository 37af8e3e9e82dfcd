package branch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
)

// maxSquashCandidates bounds the search for the commit that squashed a branch.
const maxSquashCandidates = 20

// findMerge settles the state of a plan whose base has taken its branch, by merge, squash or rebase.
func (s *Status) findMerge(ctx context.Context, b *locked) error {
	tip := cmp.Or(s.Commit, b.Tip, s.Steps[len(s.Steps)-1].Commit)
	switch remembered, err := s.remembersMerge(ctx, b, tip); {
	case err != nil:
		return err
	case remembered:
		return s.setMerged(ctx, b)
	case s.BaseTip == "":
		return nil
	}
	if held, err := s.baseHolds(ctx, b, tip); err != nil || !held {
		return err
	}
	switch discarder, err := s.discarder(ctx, s.BaseTip, tip); {
	case err != nil:
		return err
	case discarder != "":
		// It cannot go on: merging it again would change nothing, and taking in the base would undo its work.
		s.set(run.DeliveryEnded, "%s has its commits, but the merge %.10s left out their changes.", s.Base, discarder)
		return nil
	}
	return s.noteMerged(ctx, b, tip, run.BranchTip{Name: s.Base, Tip: s.BaseTip})
}

// remembersMerge reports whether tip was seen to be merged. Later commits hide that, so it holds until the base is
// rewound.
func (s *Status) remembersMerge(ctx context.Context, b *locked, tip string) (bool, error) {
	if b.Merged != tip || s.BaseTip == "" || b.MergedInto.Name != s.Base {
		return b.Merged == tip, nil
	}
	rewound, err := s.p.Repo.Lacking(ctx, s.BaseTip, []string{b.MergedInto.Tip})
	if err != nil || len(rewound) == 0 {
		return err == nil, err
	}
	return false, b.write(ctx, func(tx *state.Tx) error { return engine.ForgetMerged(tx, b.Name) })
}

func (s *Status) noteMerged(ctx context.Context, b *locked, tip string, into run.BranchTip) error {
	if err := b.write(ctx, func(tx *state.Tx) error { return engine.SetMerged(tx, b.Name, tip, into) }); err != nil {
		return err
	}
	return s.setMerged(ctx, b)
}

// setMerged settles the state of a plan whose base was seen to hold its work.
func (s *Status) setMerged(ctx context.Context, b *locked) error {
	into := b.MergedInto.Name
	reverted, err := s.isReverted(ctx, b.Merged)
	switch {
	case reverted:
		s.set(run.DeliveryEnded, "It was merged, and %s has reverted its work.", s.Base)
	case into == s.Base && s.BaseTip == "":
		s.set(run.DeliveryMerged, "It was merged into %s, which has since been renamed or deleted.%s", into, s.omissions())
	default:
		s.set(run.DeliveryMerged, "%s has its work.%s", into, s.omissions())
	}
	return err
}

// isReverted reports whether a revert has put all the files of some work back as they were.
// Later work that happens to do so, as by renaming a new file, is none.
func (s *Status) isReverted(ctx context.Context, work string) (bool, error) {
	repo, from := s.p.Repo, cmp.Or(s.Record.Update, s.Plan.Provenance.Commit)
	if s.BaseTip == "" || s.BaseTip == work {
		return false, nil
	}
	changed, gone := repo.ChangedFiles(ctx, from, work)
	if gone != nil || len(changed) == 0 {
		return false, nil //nolint:nilerr // git has collected one of them
	}
	since, err := repo.ChangedFiles(ctx, from, s.BaseTip)
	if err != nil || slices.ContainsFunc(changed, func(file string) bool { return slices.Contains(since, file) }) {
		return false, err
	}
	last, err := repo.LastSubject(ctx, from, s.BaseTip, changed[0])
	return strings.HasPrefix(strings.ToLower(last), "revert"), err
}

// noteMergedThere is findMerge for the base as the remote has it, which the user may not have pulled yet.
// That may have the work together with what others pushed on top of it, and changed.
func (s *Status) noteMergedThere(ctx context.Context, b *locked) error {
	tips, tip := s.Pull.Tips, cmp.Or(s.Commit, b.Tip)
	unfinished := s.State == run.DeliveryWorking || s.Finishing != nil || len(s.Steps) == 0
	if unfinished || s.State == run.DeliveryMerged || b.Stopped || tips.Base == "" {
		return nil
	}
	if remote, base, err := s.p.Repo.RemoteFor(ctx, s.Base); err != nil || remote != s.Pull.Remote || base != s.Pull.Base {
		return err // it is for another base by now
	}
	works, err := s.p.Repo.Existing(ctx, []string{tip})
	if err != nil || len(works) == 0 {
		return err
	}
	if tips.Last != "" && tips.Last != tip {
		if follows, _ := s.p.Repo.Contains(ctx, tips.Last, tip); follows { // a commit that is gone follows nothing
			works = append(works, tips.Last)
		}
	}
	for _, work := range works {
		held, err := Holds(ctx, s.p.Repo, tips.Base, work)
		if err != nil {
			return err
		}
		if !held {
			continue
		}
		if discarder, err := s.discarder(ctx, tips.Base, tip); err != nil || discarder != "" {
			return err
		}
		return s.noteMerged(ctx, b, tip, run.BranchTip{Name: s.Pull.Base + " on " + s.Pull.Remote, Tip: tips.Base})
	}
	return nil
}

func (s *Status) baseHolds(ctx context.Context, b *locked, tip string) (bool, error) {
	existing, err := s.p.Repo.Existing(ctx, []string{tip})
	if err != nil {
		return false, err
	}
	if len(existing) == 0 {
		found, err := b.locate(ctx, s.BaseTip, s.Steps)
		lost := slices.ContainsFunc(found, func(at location) bool { return at.commit == "" })
		return !lost, err
	}
	lacking, err := s.p.Repo.Beyond(ctx, tip, commitsOf(s.needs.steps))
	if err != nil || len(lacking) > 0 {
		return false, err
	}
	return Holds(ctx, s.p.Repo, s.BaseTip, tip)
}

// Holds reports whether a commit has another in its history, or has or once had all of its changes.
func Holds(ctx context.Context, repo git.Repo, commit, work string) (bool, error) {
	fork, err := repo.ForkPoint(ctx, commit, work)
	if err != nil || fork == work || fork == commit {
		return fork == work, err
	}
	return tookChanges(ctx, repo, commit, fork, work, work)
}

// tookChanges reports whether commit has, or once had, the changes from fork to work.
// Unmerged has the files of work, and is not in commit's history.
func tookChanges(ctx context.Context, repo git.Repo, commit, fork, work, unmerged string) (bool, error) {
	changed, err := repo.ChangedFiles(ctx, fork, work)
	if err != nil || len(changed) == 0 {
		return false, err
	}
	last, err := repo.LastChanged(ctx, fork, work)
	if err != nil {
		return false, err
	}
	// A squash changes every one of those files, and the end of a rebase those that the work changed last.
	i := slices.IndexFunc(changed, func(file string) bool { return slices.Contains(last, file) })
	candidates, err := repo.FirstToChange(ctx, fork, commit, changed[max(0, i)], maxSquashCandidates)
	if err != nil || len(candidates) == 0 {
		return false, err
	}
	for _, candidate := range append([]string{commit}, candidates...) {
		if absorbed, err := repo.Absorbs(ctx, candidate, unmerged); absorbed || err != nil {
			return absorbed, err
		}
	}
	return false, nil
}
