package branch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/text"
	"gate/domain/timeline"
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
	byHand := fmt.Sprintf("`git rebase --onto %.12s %.12s %s`", base.Tip, removed[0], script.Quote(s.Record.Name))
	return s.rebase(ctx, rebase{work: s.Commit, since: removed, onto: base, byHand: byHand})
}

// Squash makes one commit of all that the branch has beyond from.
func (s *Status) Squash(ctx context.Context, from string) error {
	return s.replaceByOne(ctx, s.Commit+"^{tree}", rebase{work: s.Commit, onto: run.BranchTip{Tip: from}})
}

// A rebase puts on a tip the commits that work has beyond that and beyond since.
type rebase struct {
	work   string
	since  []string
	onto   run.BranchTip
	byHand string // how the user does it, if it conflicts
}

// rebase moves the branch to the result of one.
func (s *Status) rebase(ctx context.Context, r rebase) error {
	repo := s.p.Repo
	tree, conflicts, err := repo.Transplant(ctx, r.work, append(slices.Clip(r.since), r.onto.Tip), r.onto.Tip)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return fault.New(fault.Conflict, "the plan's work conflicts with %s in %s; resolve that with %s",
			r.onto.Name, text.List(conflicts, 5), r.byHand)
	}
	tip, copies, err := repo.Replay(ctx, r.work, r.since, r.onto.Tip)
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
		return s.replaceByOne(ctx, tree, r)
	}
	made, err := s.copiesOfOwn(ctx, r.onto.Tip, copies)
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

// replaceByOne is rebase with one commit for all, which has a tree.
func (s *Status) replaceByOne(ctx context.Context, tree string, r rebase) error {
	var beyond []string
	for _, commit := range r.since {
		beyond = append(beyond, "^"+commit)
	}
	repo := s.p.Repo
	commits, commitsErr := repo.Between(ctx, r.onto.Tip, r.work, maxRewritten, beyond...)
	merges, mergesErr := repo.Between(ctx, r.onto.Tip, r.work, maxRewritten, append(beyond, "--merges")...)
	coauthors, authorsErr := repo.OtherAuthors(ctx, append(beyond, r.work, "^"+r.onto.Tip)...)
	if err := errors.Join(commitsErr, mergesErr, authorsErr); err != nil {
		return err
	}
	// What only made the whole pass its checks is no change of its own.
	finishing := func(message string) bool {
		return slices.ContainsFunc(s.Steps, func(step timeline.Node) bool {
			return step.Finishing && strings.Contains(message, run.StepTrailer+step.Key+"\n")
		})
	}
	var told, all []string
	for _, commit := range slices.Backward(commits) {
		if all = append(all, commit.Message); !slices.Contains(merges, commit) && !finishing(commit.Message) {
			told = append(told, commit.Message)
		}
	}
	one, err := repo.NewCommit(ctx, tree, prompt.Squash(s.subject(), told, all, coauthors), r.onto.Tip)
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
