package branch

import (
	"cmp"
	"context"
	"time"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/forge"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/engine"
)

// publishTimeout bounds a push and the opening of its pull request.
const publishTimeout = 3 * time.Minute

const maxListedCommits = 1000

// PullRequestText returns the title and the body of a pull request for a branch.
func PullRequestText(summary run.Summary) (title, body string) {
	return text.Head(text.Line(summary.Title), 200), prompt.PullRequest(summary)
}

// A Publication is what "Open pull request" would do, and what it has done.
type Publication struct {
	forge.Request
	RemoteName string // empty if there is none to push to
	run.PullRequest

	// Commits are the last of those that the remote's base lacks, and Total counts them all.
	Commits []git.Headline
	Total   int
	// Since is that base as it was last fetched. With none, the commits are those that the remote has on no branch.
	Since string
}

// Unlisted counts the commits for which the list has no room.
func (p Publication) Unlisted() int { return p.Total - len(p.Commits) }

// Publication says where the branch would be pushed, once it has passed its final check.
func (s *Status) Publication(ctx context.Context, summary run.Summary) (pub Publication, err error) {
	pub.PullRequest = s.Record.PullRequest
	if !s.Checked() || s.BaseTip == "" {
		return pub, nil
	}
	pub.Branch, pub.Dir = s.Record.Name, s.p.Root
	pub.Title, pub.Body = PullRequestText(summary)
	pub.RemoteName, pub.Remote, pub.Base, err = s.p.Repo.RemoteFor(ctx, s.Base)
	if err != nil || pub.RemoteName == "" {
		return pub, err
	}
	there, err := s.p.Repo.FindBranch(ctx, pub.RemoteName+"/"+pub.Base)
	if err != nil {
		return pub, err
	}
	pub.Since = there.Tip
	pub.Commits, pub.Total, err = s.p.Repo.Headlines(ctx, maxListedCommits,
		s.Commit, "--not", cmp.Or(pub.Since, "--remotes="+pub.RemoteName))
	return pub, err
}

// Publish pushes the checked commit as the plan's branch, and opens its pull request or brings that up to date.
func (s *Status) Publish(ctx context.Context, pub Publication) error {
	// A second press waits for the first, and then finds its request.
	unlock, err := s.p.Lock(ctx, "publish")
	if err != nil {
		return err
	}
	defer unlock()
	pub.Env = s.p.Environ(ctx, s.Plan.ID)
	ctx = context.WithoutCancel(ctx) // what was pushed must be recorded
	bounded, cancel := context.WithTimeoutCause(ctx, publishTimeout, fault.New(fault.GitFailed,
		"the push took more than %v, perhaps waiting for a passphrase; push %s yourself", publishTimeout, pub.Branch))
	defer cancel()
	if err := s.p.Scanner(pub.Env).RequirePushable(bounded, s.Commit); err != nil {
		return err
	}
	if err := s.p.Repo.PushBranch(bounded, pub.Env, pub.RemoteName, pub.Branch, s.Commit, pub.Pushed); err != nil {
		return err
	}
	result := run.PullRequest{Pushed: s.Commit, URL: pub.URL, Link: pub.Request.Link()}
	if pub.Program() != "" {
		if address, err := pub.Open(bounded); err != nil {
			result.Problem = fault.From(err).Message()
		} else {
			result.URL = address
		}
	}
	return s.p.State.Write(ctx, func(tx *state.Tx) error {
		return engine.SetPullRequest(tx, pub.Branch, pub.RemoteName, result)
	})
}
