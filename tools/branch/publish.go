package branch

import (
	"cmp"
	"context"
	"errors"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/store/forge"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
)

const maxListedCommits = 1000

// A CommitList is the last of some commits, oldest first.
type CommitList struct {
	Commits []git.Headline
	Total   int
}

// Unlisted counts the commits for which the list has no room.
func (l CommitList) Unlisted() int { return l.Total - len(l.Commits) }

func (s *Status) listCommits(ctx context.Context, revisions ...string) (list CommitList, err error) {
	list.Commits, list.Total, err = s.p.Repo.Headlines(ctx, maxListedCommits, revisions...)
	return list, err
}

// A Publication is what "Open pull request" would do.
type Publication struct {
	pull.Target // it has no Remote if there is none to push to
	pull.Order
	Address  forge.Address
	Programs []string // that may open the request

	// CommitList is what the remote's base lacks. If that is not known, it is what the remote has on no branch.
	CommitList
	// Replaces says that the remote's branch has commits which the push takes away.
	Replaces bool
	// Squashable says that the branch has several commits, and has never been pushed.
	Squashable bool
}

// Publication says where the branch would be pushed, once it has passed its final check.
func (s *Status) Publication(ctx context.Context, summary run.Summary) (pub Publication, err error) {
	if !s.Checked() {
		return pub, nil
	}
	pub.Squashable = summary.Commits > 1 && s.Pull.Pushed == "" && s.Pull.Order == nil
	if s.BaseTip == "" {
		return pub, nil
	}
	repo := s.p.Repo
	if pub.Remote, pub.Base, err = repo.RemoteFor(ctx, s.Base); err != nil || pub.Remote == "" {
		return pub, err
	}
	address, addressErr := repo.RemoteAddress(ctx, pub.Remote)
	base, baseErr := repo.FindBranch(ctx, pub.Remote+"/"+pub.Base)
	head, headErr := repo.FindBranch(ctx, pub.Remote+"/"+s.Record.Name)
	if err := errors.Join(addressErr, baseErr, headErr); err != nil {
		return pub, err
	}
	pub.Address, pub.Squashable = forge.Locate(ctx, address), pub.Squashable && head.Tip == ""
	pub.Programs = pub.Address.Programs(s.Pull.Request.URL)
	pub.Commit, pub.Since = s.Commit, base.Tip
	if tips := s.Pull.Tips; s.Pull.Target == pub.Target && tips != (pull.Tips{}) && tips.Tracking == base.Tip {
		pub.Since = tips.Base
	}
	pub.Text = s.RequestText(ctx, summary)
	pub.Text.Base = pub.Base
	if there := s.Pull.Tips.Head; there != "" {
		lacking, err := repo.Lacking(ctx, s.Commit, []string{there})
		if err != nil {
			return pub, err
		}
		pub.Replaces = len(lacking) > 0
	}
	pub.CommitList, err = s.listCommits(ctx, s.Commit, "--not", cmp.Or(pub.Since, "--remotes="+pub.Remote))
	return pub, err
}

// Publish pushes the checked commit as the plan's branch, and opens its pull request or brings that up to date.
// It fails only if what the human was shown is no longer so. Any other problem is in the request's record.
func (s *Status) Publish(ctx context.Context, pub Publication) error {
	masker := s.p.Scanner(s.p.Environ(ctx, s.Plan.ID)).Masker // it also knows the secrets in the project's files
	pub.Text.Title, pub.Text.Body = masker.Mask(pub.Text.Title), masker.Mask(pub.Text.Body)
	return s.order(ctx, func(tx *state.Tx) error { return engine.OrderPush(tx, &s.Record, pub.Target, pub.Order) })
}

// push carries out an order. Each part of it can be done again after a crash, and does nothing then.
func (f *follower) push(ctx context.Context, order pull.Order) error {
	if err := f.fetch(ctx); err != nil {
		return err
	}
	head, taken := f.Pull.Tips.Head, f.Record.Taken
	known := head == "" || head == f.Pull.Pushed || head == taken
	arrived := head == order.Commit
	if !arrived && !known {
		// Others may have gone on from it since it was pushed.
		lacking, err := f.p.Repo.Lacking(ctx, head, []string{order.Commit})
		if err != nil {
			return err
		}
		arrived = len(lacking) == 0
	}
	if !arrived {
		if err := f.requireAsShown(ctx, order, known); err != nil {
			return err
		}
		if err := f.p.Scanner(f.env).RequirePushable(ctx, order.Commit); err != nil {
			return err
		}
		if err := f.remote().Push(ctx, f.Record.Name, order.Commit, head); err != nil {
			// The push of a process that has died may have come first.
			if f.fetch(ctx) != nil || f.Pull.Tips.Head != order.Commit {
				return err
			}
		}
	}
	err := f.write(ctx, func(tx *state.Tx) error {
		if tips := f.Pull.Tips; !arrived {
			tips.Head, tips.Last = order.Commit, order.Commit
			if err := engine.SetTips(tx, f.Record.Name, tips, false); err != nil {
				return err
			}
		}
		return engine.SetPushed(tx, f.Record.Name, f.address.Link(f.Record.Name, order.Text), taken)
	})
	if err != nil {
		return err
	}
	return f.atSite(func(site forge.Site) error { return f.open(ctx, site, order.Text) })
}

// requireAsShown fails with CONFLICT if a push would publish or replace a commit that the human was not shown.
// Known says that the remote's branch has nothing but what Gate has pushed or taken in.
func (f *follower) requireAsShown(ctx context.Context, order pull.Order, known bool) error {
	repo, tips := f.p.Repo, f.Pull.Tips
	switch {
	case f.Commit != order.Commit:
		return fault.New(fault.Conflict, "the plan's branch has moved, so nothing was pushed; look at it again")
	case !known && f.Theirs != "":
		return fault.New(fault.Conflict,
			"somebody has pushed to the branch on %s, so nothing was pushed; take their commits first", f.Pull.Remote)
	case order.Since == "":
		return nil
	}
	shared, err := repo.ForkPoint(ctx, order.Since, order.Commit)
	if err != nil {
		return err
	}
	kept := false
	if tips.Base != "" {
		if kept, err = repo.Contains(ctx, tips.Base, shared); err != nil {
			return err
		}
	}
	if !kept {
		return fault.New(fault.Conflict, "%s on %s lacks commits that were not listed, so nothing was pushed; "+
			"look at the list again", f.Pull.Base, f.Pull.Remote)
	}
	return nil
}

// open opens the branch's request, or brings up to date the one that it has.
func (f *follower) open(ctx context.Context, site forge.Site, text pull.Text) error {
	request, err := site.Find(ctx, f.Record.Name)
	if err != nil {
		return err
	}
	if request.State != pull.Open {
		request, err = site.Create(ctx, f.Record.Name, text)
	} else if edit := request.Text.Edit(f.Pull.Written, text); edit != (pull.Text{}) {
		err = site.Edit(ctx, request.Number, edit)
	}
	if err != nil {
		return err
	}
	return f.write(ctx, func(tx *state.Tx) error { return engine.SetWritten(tx, f.Record.Name, request) })
}
