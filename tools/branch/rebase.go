package branch

import (
	"context"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/text"
	"gate/store/state"
	"gate/tools/engine"
)

// MoveOnto puts the plan's own work on a base, without the commits that were taken out from under it.
// It does nothing for a branch that has none, or that still has a step to do.
func (s *Status) MoveOnto(ctx context.Context, base run.BranchTip) error {
	if s.State != run.DeliveryNeedsBase {
		return nil
	}
	removed, err := s.removedUnder(ctx, base.Tip)
	if err != nil || len(removed) == 0 {
		return err
	}
	return s.rebase(ctx, removed, base)
}

// rebase puts on another branch's tip what the plan's has beyond that and beyond some commits.
func (s *Status) rebase(ctx context.Context, since []string, onto run.BranchTip) error {
	repo := s.p.Repo
	tree, conflicts, err := repo.Transplant(ctx, s.Commit, append(slices.Clip(since), onto.Tip), onto.Tip)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return fault.New(fault.Conflict, "the plan's work conflicts with %s in %s; resolve that with "+
			"`git rebase --onto %.12s %.12s %s`, after which Gate checks it again",
			onto.Name, text.List(conflicts, 5), onto.Tip, since[0], script.Quote(s.Record.Name))
	}
	tip, copies, err := repo.Replay(ctx, s.Commit, since, onto.Tip)
	if err != nil {
		return err
	}
	var replayed string
	if tip != "" {
		if replayed, err = repo.TreeID(ctx, tip); err != nil {
			return err
		}
	}
	if replayed != tree {
		// Part of the work is in a merge, as its resolved conflicts are. One commit can hold that too.
		return s.replaceByOne(ctx, tree, onto.Tip, since)
	}
	made, err := s.copiesOfOwn(ctx, onto.Tip, copies)
	if err != nil {
		return err
	}
	return s.replace(ctx, tip, made)
}

// copiesOfOwn returns the copies of those commits that Gate had made.
func (s *Status) copiesOfOwn(ctx context.Context, floor string, copies map[string]string) (own []string, err error) {
	commits, err := s.p.Repo.Between(ctx, floor, s.Commit, maxRewritten)
	if err != nil {
		return nil, err
	}
	made, err := s.madeByGate(ctx, commits)
	for _, commit := range commits {
		if made[commit.ID] && copies[commit.ID] != "" {
			own = append(own, copies[commit.ID])
		}
	}
	return own, err
}

// replaceByOne replaces the branch's commits beyond parent and since by one that has a tree.
func (s *Status) replaceByOne(ctx context.Context, tree, parent string, since []string) error {
	var beyond []string
	for _, commit := range since {
		beyond = append(beyond, "^"+commit)
	}
	commits, err := s.p.Repo.Between(ctx, parent, s.Commit, maxRewritten, beyond...)
	if err != nil {
		return err
	}
	var messages []string
	for _, commit := range slices.Backward(commits) {
		messages = append(messages, commit.Message)
	}
	one, err := s.p.Repo.NewCommit(ctx, tree, strings.Join(messages, "\n"), parent)
	if err != nil {
		return err
	}
	return s.replace(ctx, one, []string{one})
}

// replace moves the branch to a rewriting of its history, in which made are Gate's own commits.
// Its steps are then found again, and it is checked again, as if the user had done that.
func (s *Status) replace(ctx context.Context, tip string, made []string) error {
	return withLock(ctx, s.p, s.Record.Name, func(b *locked) error {
		if err := s.p.Repo.Keep(ctx, s.Commit); err != nil {
			return err
		}
		lacking, err := s.p.Repo.Lacking(ctx, s.Commit, s.needs.commits())
		if err != nil {
			return err
		}
		held := slices.DeleteFunc(s.needs.commits(), func(commit string) bool { return slices.Contains(lacking, commit) })
		// This is as true of the old history, so it goes first.
		err = b.write(ctx, func(tx *state.Tx) error { return engine.NoteRewrite(tx, b.Name, held, made) })
		if err != nil {
			return err
		}
		moved, err := b.move(ctx, s.Commit, tip)
		if err == nil && !moved {
			err = fault.New(fault.Conflict, "%s has moved meanwhile; look at it again", b.Name)
		}
		return err
	})
}
