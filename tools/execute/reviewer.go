package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/providers"
	"gate/tools/proof"
	"gate/tools/proof/review"
)

// Reviewing says who reviews a step, and what its earlier attempts have left of that.
type Reviewing struct {
	// Named is the agent of the settings, which reviews every step.
	// Without one, the step's own agent reviews what changes source, or else Default does.
	Named   string
	Default agent.Profile
	Off     bool

	Review   run.Review
	Criteria []run.Criterion // as they were last judged
	Effort   run.Effort      // of this run so far
	// Held says that the run has waited for the reviewer's usage limit, so that its author has nothing to do.
	Held bool
	// ToCaller says that the work is a caller's, who is waiting to hear what is wrong with it.
	ToCaller bool
	// Refused says that an attempt has failed since the last review.
	Refused bool
	Summary string // the author's last words
}

// wantsReview reports whether a change is of the kind that is reviewed.
func (x *execution) wantsReview(changed []string, criteria []run.Criterion) bool {
	return x.Reviewing.Named != "" || slices.ContainsFunc(changed, proof.IsProgram) ||
		slices.ContainsFunc(criteria, run.Criterion.NeedsReviewer)
}

// review has the commit reviewed. A reviewer that cannot do so holds the work back, unless it is only at a usage limit.
func (x *execution) review(ctx context.Context, w *passed) (err error) {
	profile, err := x.reviewerProfile(ctx)
	switch {
	case x.Reviewing.Off:
		w.Proof.Unreviewed = "the reviewer is switched off"
		return nil
	case x.Reviewing.Named == "" && fault.Is(err, fault.ProviderUnavailable):
		w.Proof.Unreviewed = "no agent is installed"
		return nil
	case err != nil:
		w.failReview(x.Reviewing.Named, x.Log.MaskFault(err))
		return nil
	}
	work, err := proof.NewRerun(ctx, x.change(w.setup), x.commands(), w.seen, x.host())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, work.Close()) }()
	reviewer := x.reviewer(profile, reviewerTerms{
		job: x.JobID, step: x.Step.Key, limits: x.Limits,
		spent: func() agent.Usage { return x.spent().Usage }, charge: x.charge, hold: x.hold,
	})
	reviewer.Call = x.coordinator.Call
	result, err := reviewer.Conduct(ctx, work, review.Request{
		Repo: x.tree.Repo, Base: x.Target.Base, Commit: x.Commit,
		Goal: x.Brief.Goal, Step: &x.Step, Proof: w.Proof, Criteria: w.criteria, Judged: x.Reviewing.Criteria,
		Answers: slices.Concat(x.Brief.Answers, x.questions.answered()),
	})
	if err != nil {
		return err
	}
	w.Proof.Review, w.criteria = result.Review, result.Criteria
	if fault.Is(result.Failure, fault.ProviderUsageLimit) {
		masked := fault.From(x.Log.MaskFault(result.Failure))
		masked.RetryAt = fault.From(result.Failure).RetryAt
		w.Limited = &Limited{Reviewer: profile.Name, Fault: masked}
	}
	if result.Failure != nil {
		w.failReview(profile.Name, x.Log.MaskFault(result.Failure))
	}
	// With no sandbox, nothing but its folder keeps an agent from the worktree.
	after, err := x.undoChecks(ctx)
	if err == nil && x.changedByChecks(after) {
		err = x.notice(ctx, "The reviewer changed files outside its own folder, which were restored.")
	}
	return err
}

func (w *passed) failReview(reviewer string, cause error) {
	w.Proof.Reviewer, w.Proof.Unreviewed = reviewer, "the reviewer failed"
	w.reviewFailure = []string{fmt.Sprintf("The reviewer %s could not judge the work: %v.", reviewer, cause)}
}

func (x *execution) reviewerProfile(ctx context.Context) (agent.Profile, error) {
	roster := providers.NewRoster(x.Pool.Home.CacheDir(), x.Config)
	switch r := x.Reviewing; {
	case r.Off:
		return agent.Profile{}, nil
	case r.Named != "":
		return roster.Choose(ctx, x.Settings, r.Named, "")
	case x.Agent.Name != "":
		return x.Agent, nil
	case r.Default.Name == "":
		return r.Default, fault.New(fault.ProviderUnavailable, "the plan has no agent")
	default:
		// A plan for runners names its agent, and does not say how this machine starts it.
		own, err := roster.Choose(ctx, x.Settings, r.Default.Name, r.Default.Model)
		own.Permissions = r.Default.Permissions
		return own, err
	}
}

// spent returns what the run has used so far.
func (x *execution) spent() Tally {
	if x.agent != nil {
		return x.agent.Total()
	}
	return x.Spent
}

// charge adds a reviewer's session to the run's tally, so that one budget bounds both agents.
func (x *execution) charge(ctx context.Context, session Tally, took time.Duration) error {
	x.Reviewing.Effort = x.Reviewing.Effort.Plus(session.Usage.Minus(x.spent().Usage), took)
	x.Spent.Usage = session.Usage
	if x.agent != nil {
		x.agent.mu.Lock()
		x.agent.tally.Usage = session.Usage
		x.agent.mu.Unlock()
	}
	return x.coordinator.Report(ctx,
		Report{Tally: new(x.spent()), Reviewing: new(x.Reviewing.Effort), Notices: session.Notices})
}

// reviewerTerms are those on which a reviewer works, for a step or for the user's checkout.
type reviewerTerms struct {
	job, step string
	limits    config.Limits
	spent     func() agent.Usage
	charge    func(ctx context.Context, session Tally, took time.Duration) error
	hold      holder
}

// reviewer returns an agent that works as an author does, but in a scratch tree and with none of Gate's tools.
func (m Machine) reviewer(profile agent.Profile, terms reviewerTerms) review.Reviewer {
	start := func(ctx context.Context, workspace proof.Workspace) (review.Session, error) {
		m.workspace = &workspace
		request := agent.Request{
			Profile: profile, Dir: workspace.Dir, Job: terms.job, Step: terms.step, Role: agent.Reviewer,
			Env: maps.Clone(workspace.Env),
			Permit: func(ctx context.Context, asked agent.Permission) bool {
				return m.permit(ctx, asked, profile.Permissions, workspace.Dir, terms.hold)
			},
		}
		counted := time.Now() // the time is charged up to here
		c, err := m.Converse(ctx, request, terms.limits, Tally{Usage: terms.spent()})
		return reviewerSession{c, func(now Tally) error {
			took := max(0, time.Since(counted)+time.Second-1).Truncate(time.Second)
			counted = counted.Add(took)
			return terms.charge(context.WithoutCancel(ctx), now, took)
		}}, err
	}
	return review.Reviewer{Name: profile.Name, Start: start, Masker: m.Log.Masker, Note: m.Log.Note}
}

type reviewerSession struct {
	*Conversation
	charge func(Tally) error
}

func (s reviewerSession) Say(ctx context.Context, prompt string) (string, error) {
	said, err := s.sayCounting(ctx, prompt, s.charge)
	return said, cmp.Or(err, s.charge(s.Total()))
}

func (s reviewerSession) Close() error {
	s.Conversation.Close()
	return s.charge(s.Total())
}
