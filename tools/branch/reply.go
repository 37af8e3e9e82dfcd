package branch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/store/forge"
	"gate/store/state"
	"gate/tools/engine"
)

// A Reply is an answer to a thread whose fix has been pushed.
type Reply struct {
	pull.Addressed
	Thread *pull.Thread
}

// Token names the answer together with its words.
func (r Reply) Token() string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.ID+r.StepID+r.Reply)))
}

// Replies lists the answers that the human may give.
func (s *Status) Replies(ctx context.Context, summary run.Summary) (replies []Reply, err error) {
	var commits []string
	for _, a := range s.Pull.Addressed {
		thread := s.Pull.Request.Thread(a.ID)
		i := slices.IndexFunc(summary.Steps, func(step run.StepSummary) bool { return step.ID == a.StepID })
		if a.Reply != "" || thread == nil || i < 0 || len(summary.Steps[i].Run.Changed) == 0 {
			continue
		}
		a.Reply, commits = thread.Reply(summary.Steps[i].Commit), append(commits, summary.Steps[i].Commit)
		replies = append(replies, Reply{a, thread})
	}
	if len(replies) == 0 || s.Pull.Tips.Head == "" {
		return nil, nil
	}
	unpushed, err := s.p.Repo.Lacking(ctx, s.Pull.Tips.Head, commits)
	return slices.DeleteFunc(replies, func(r Reply) bool {
		return slices.ContainsFunc(unpushed, func(commit string) bool { return r.Reply == r.Thread.Reply(commit) })
	}), err
}

// Answer posts some of those.
func (s *Status) Answer(ctx context.Context, replies []Reply) error {
	var ordered []pull.Addressed
	for _, reply := range replies {
		ordered = append(ordered, reply.Addressed)
	}
	return s.order(ctx, func(tx *state.Tx) error { return engine.OrderReplies(tx, s.Record.Name, ordered) })
}

// reply posts the answers that are ordered, and that the site does not have from before a crash.
func (f *follower) reply(ctx context.Context, site forge.Site) error {
	request := f.Pull.Request
	for _, a := range f.Pull.Addressed {
		if a.Reply == "" || a.Answered {
			continue
		}
		if thread := request.Thread(a.ID); thread != nil && !request.HasReply(thread, a.Reply) {
			if err := site.Reply(ctx, request.Number, thread, a.Reply); err != nil {
				return err
			}
		}
		if err := f.write(ctx, func(tx *state.Tx) error { return engine.SetAnswered(tx, f.Record.Name, a) }); err != nil {
			return err
		}
	}
	return nil
}

// Waiting lists the failed checks and open threads of the branch's request that no step was given.
func (s *Status) Waiting() []pull.Item {
	var dropped []string
	for _, step := range s.dropped {
		dropped = append(dropped, step.ID)
	}
	return s.Pull.Waiting(dropped)
}

// News says what of the branch's request waits for the human, in none of its strangers' words. It is "" if nothing does.
func (s *Status) News() string {
	if s.Over() {
		return ""
	}
	request := s.Pull.Request
	checks, threads := pull.Count(s.Waiting())
	var news []string
	say := func(is bool, format string, args ...any) {
		if is {
			news = append(news, fmt.Sprintf(format, args...))
		}
	}
	say(s.Pull.Problem != "", "Not all that was asked for its pull request was done.")
	say(request.State == pull.Closed, "Its pull request was closed without being merged.")
	say(request.State == pull.Merged && s.Checked(), "Its pull request is merged, but the base lacks some of its work.")
	say(s.Theirs != "", "Somebody has pushed to its branch.")
	say(request.Conflicts && !s.Unpushed(), "Its pull request conflicts with %s on %s.", s.Pull.Base, s.Pull.Remote)
	say(checks > 0, "Failed checks of its pull request: %d.", checks)
	say(threads > 0, "Open threads: %d.", threads)
	say(request.State == pull.Open && s.Checked() && s.Unpushed() && s.Theirs == "", "It has work that is not pushed.")
	return strings.Join(news, " ")
}
