package branch

import (
	"cmp"
	"context"
	"errors"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/script"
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
	if pub.Target, err = s.target(ctx); err != nil || pub.Remote == "" {
		return pub, err
	}
	address, addressErr := s.addressOf(ctx, pub.Remote)
	base, baseErr := repo.FindBranch(ctx, pub.Remote+"/"+pub.Base)
	head, headErr := repo.FindBranch(ctx, pub.PushRemote()+"/"+s.Record.Name)
	if err := errors.Join(addressErr, baseErr, headErr); err != nil {
		return pub, err
	}
	pub.Address, pub.Squashable = address, pub.Squashable && head.Tip == ""
	pub.Programs = pub.Address.Programs(s.Pull.Request.URL)
	pub.Commit, pub.Since = s.Commit, base.Tip
	if tips := s.Pull.Tips; s.Pull.Target == pub.Target && tips != (pull.Tips{}) && tips.Tracking == base.Tip {
		pub.Since = tips.Base
	}
	pub.Text = s.RequestText(ctx, summary)
	pub.Text.Base = pub.Base
	if pub.Replaces, err = s.replaced(ctx); err != nil {
		return pub, err
	}
	pub.CommitList, err = s.listCommits(ctx, s.Commit, "--not", cmp.Or(pub.Since, "--remotes="+pub.Remote))
	return pub, err
}

// target says where the branch goes. A remote for pushes counts only if a request can come from it.
func (s *Status) target(ctx context.Context) (t pull.Target, err error) {
	if t.Remote, t.Base, err = s.p.Repo.RemoteFor(ctx, s.Base); err != nil || t.Remote == "" {
		return t, err
	}
	fork, err := s.p.Repo.PushRemote(ctx, s.Base)
	if err != nil || fork == "" {
		return t, err
	}
	into, intoErr := s.addressOf(ctx, t.Remote)
	from, fromErr := s.addressOf(ctx, fork)
	if from.MayBeForkOf(into) {
		t.Fork = fork
	}
	return t, errors.Join(intoErr, fromErr)
}

func (s *Status) addressOf(ctx context.Context, remote string) (forge.Address, error) {
	address, err := s.p.Repo.RemoteAddress(ctx, remote)
	return forge.Locate(ctx, address), err
}

// replaced returns the tip of the remote's branch if a push would take it away, or "".
func (s *Status) replaced(ctx context.Context) (string, error) {
	if s.Pull.Tips.Head == "" {
		return "", nil
	}
	lacking, err := s.p.Repo.Lacking(ctx, s.Commit, []string{s.Pull.Tips.Head})
	return append(lacking, "")[0], err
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
	arrived := head == order.Commit
	if !arrived && f.Theirs != "" {
		// Others may have gone on from it since it was pushed.
		lacking, err := f.p.Repo.Lacking(ctx, head, []string{order.Commit})
		if err != nil {
			return err
		}
		arrived = len(lacking) == 0
	}
	if !arrived {
		if err := f.requireAsShown(ctx, order); err != nil {
			return err
		}
		if err := f.p.Scanner(f.env).RequirePushable(ctx, order.Commit); err != nil {
			return err
		}
		if err := f.remote(f.Pull.PushRemote()).Push(ctx, f.Record.Name, order.Commit, head); err != nil {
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
		return engine.SetPushed(tx, f.Record.Name, f.address.Link(f.source, order.Text), taken)
	})
	if err != nil {
		return err
	}
	return f.atSite(func(site forge.Site) error { return f.open(ctx, site, order.Text) })
}

// requireAsShown fails with CONFLICT if a push would publish or replace a commit that the human was not shown.
func (f *follower) requireAsShown(ctx context.Context, order pull.Order) error {
	replaced, err := f.replaced(ctx)
	switch {
	case err != nil:
		return err
	case f.Commit != order.Commit:
		return fault.New(fault.Conflict, "the plan's branch has moved, so nothing was pushed; look at it again")
	case f.Theirs != "":
		return fault.New(fault.Conflict,
			"somebody has pushed to the branch on %s, so nothing was pushed; take their commits first",
			f.Pull.PushRemote())
	case replaced != "" && replaced != order.Replaces:
		return fault.New(fault.Conflict,
			"the branch on %s has commits that this would replace, so nothing was pushed; look at it again",
			f.Pull.PushRemote())
	case order.Since == "":
		return f.requireTracked(ctx)
	}
	shared, err := f.p.Repo.ForkPoint(ctx, order.Since, order.Commit)
	if err != nil {
		return err
	}
	kept := false
	if base := f.Pull.Tips.Base; base != "" {
		if kept, err = f.p.Repo.Contains(ctx, base, shared); err != nil {
			return err
		}
	}
	if !kept {
		return fault.New(fault.Conflict, "%s on %s lacks commits that were not listed, so nothing was pushed; "+
			"look at the list again", f.Pull.Base, f.Pull.Remote)
	}
	return nil
}

// requireTracked requires the remote still to have the commits that its tracking branches kept off the list.
func (f *follower) requireTracked(ctx context.Context) error {
	there, err := f.remote(f.Pull.Remote).Tips(ctx)
	if err != nil {
		return err
	}
	lacking := append([]string{f.Commit, "--not"}, there...)
	all, allErr := f.listCommits(ctx, lacking...)
	listed, listedErr := f.listCommits(ctx, append(lacking, "--remotes="+f.Pull.Remote)...)
	if err := errors.Join(allErr, listedErr); err != nil || all.Total == listed.Total {
		return err
	}
	return fault.New(fault.Conflict, "%s has changed, and may lack commits that were not listed, so nothing was pushed; "+
		"run `git fetch --prune %s`, and look at the list again", f.Pull.Remote, script.Quote(f.Pull.Remote))
}

// open opens the branch's request, or brings up to date the one that it has.
func (f *follower) open(ctx context.Context, site forge.Site, text pull.Text) error {
	request, err := site.Find(ctx, f.source)
	if err != nil {
		return err
	}
	if request.State != pull.Open {
		request, err = site.Create(ctx, f.source, text)
	} else if edit := request.Text.Edit(f.Pull.Written, text); edit != (pull.Text{}) {
		err = site.Edit(ctx, request.Number, edit)
	}
	if err != nil {
		return err
	}
	return f.write(ctx, func(tx *state.Tx) error { return engine.SetWritten(tx, f.Record.Name, request) })
}
