package branch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/script"
	"gate/store/state"
	"gate/tools/engine"
)

// findTheirs finds whether others have pushed to the plan's branch what it neither has nor was asked to take in.
func (s *Status) findTheirs(ctx context.Context) error {
	s.Theirs = ""
	head := s.Pull.Tips.Head
	ordered := s.Pull.Order != nil && s.Pull.Order.Commit == head
	if head == "" || s.Commit == "" || ordered || head == s.Pull.Pushed || head == s.Record.Taken {
		return nil
	}
	beyond, err := s.p.Repo.Beyond(ctx, s.Commit, []string{head})
	if err != nil || len(beyond) == 0 {
		return err
	}
	// What the branch has once had, the user has pushed or pulled themselves, and rewritten since.
	shared, err := s.p.Repo.LastShared(ctx, s.Record.Name, head)
	if shared != head {
		s.Theirs = head
	}
	return err
}

// Unpushed reports whether the remote lacks the branch as it is now.
func (s *Status) Unpushed() bool {
	if s.Theirs != "" || s.Pull.Tips == (pull.Tips{}) {
		return s.Commit != "" && s.Commit != s.Pull.Pushed
	}
	return s.Commit != "" && s.Commit != s.Pull.Tips.Head
}

// lastShared returns the latest commit that both the branch and the remote's have been at, or "".
func (s *Status) lastShared(ctx context.Context) (string, error) {
	known := cmp.Or(s.Record.Taken, s.Pull.Pushed)
	byHand, err := s.p.Repo.LastShared(ctx, s.Record.Name, s.Theirs)
	if err != nil || byHand == "" || known == "" {
		return cmp.Or(byHand, known), err
	}
	if later, err := s.p.Repo.Contains(ctx, byHand, known); !later {
		return known, err
	}
	return byHand, nil
}

// TheirCommits lists what others have pushed, without any that they merged in from the base.
func (s *Status) TheirCommits(ctx context.Context) (CommitList, error) {
	if s.Theirs == "" {
		return CommitList{}, nil
	}
	known := []string{s.Commit, s.Pull.Pushed, s.Record.Taken, s.Pull.Tips.Base}
	return s.listCommits(ctx, append([]string{s.Theirs, "--not"}, slices.DeleteFunc(known, isEmpty)...)...)
}

func isEmpty(s string) bool { return s == "" }

// TakeTheirs has the branch take in what others have pushed, and be checked again.
//
// That is a merge, unless either side has rewritten what the two shared: a merge would bring back what was taken out.
// The other side's new commits are then put on top of the rewritten history.
func (s *Status) TakeTheirs(ctx context.Context) error {
	shared, err := s.lastShared(ctx)
	if err != nil {
		return err
	}
	ours, theirs := true, true // whether each still has that
	if shared != "" {
		if ours, err = s.p.Repo.Contains(ctx, s.Commit, shared); err != nil {
			return err
		}
		if theirs, err = s.p.Repo.Contains(ctx, s.Theirs, shared); err != nil {
			return err
		}
	}
	name := script.Quote(s.Record.Name)
	switch pending := !ours && slices.Contains(s.needs.commits(), shared); {
	case theirs && (ours || pending):
	case !s.Checked():
		return fault.New(fault.Conflict,
			"the branch's history was rewritten, so their commits cannot be merged; wait until it has passed its final check")
	case !theirs:
		err = s.rebase(ctx, rebase{
			work: s.Commit, since: []string{shared}, onto: run.BranchTip{Name: "their commits", Tip: s.Theirs},
			byHand: fmt.Sprintf("`git rebase --onto %.12s %.12s %s`", s.Theirs, shared, name),
		})
	default:
		err = s.rebase(ctx, rebase{
			work: s.Theirs, since: []string{shared}, onto: run.BranchTip{Name: "their commits", Tip: s.Commit},
			byHand: fmt.Sprintf("`git cherry-pick %.12s..%.12s` on %s, and push that yourself", shared, s.Theirs, name),
		})
	}
	if err != nil {
		return err
	}
	absorbed := theirs && !ours && !slices.Contains(s.needs.commits(), shared)
	return s.p.State.Write(ctx, func(tx *state.Tx) error { return engine.TakeCommits(tx, s.Record.Name, s.Theirs, absorbed) })
}
