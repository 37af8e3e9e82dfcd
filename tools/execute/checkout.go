package execute

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/providers"
	"gate/store/git"
	"gate/tools/proof"
	"gate/tools/proof/review"
	"gate/tools/worktree"
)

// A CheckoutReview asks for the user's own work to be reviewed, once it has been judged.
type CheckoutReview struct {
	Goal   string
	Change proof.Change
	Checks []timeline.Check
	Judged proof.Outcome
	Host   proof.Host
	// Call runs one of memory's tools on the checkout.
	Call func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error)
}

// ReviewCheckout has the reviewer of the settings, or else the project's agent, review a checkout.
// The user has read neither its commands nor its tests, so both run in the sandbox, as a step's do.
func (m Machine) ReviewCheckout(ctx context.Context, c CheckoutReview) (_ run.Review, effort run.Effort, err error) {
	name := m.Config.NamedReviewer(m.Settings) // asking for a review outweighs "none"
	profile, err := providers.NewRoster(m.Pool.Home.CacheDir(), m.Config).Choose(ctx, m.Settings, name, "")
	if err != nil {
		return run.Review{}, effort, err
	}
	policy, err := m.policy(ctx, profile.Name)
	if err != nil {
		return run.Review{}, effort, err
	}
	policy.Offline = m.checksOffline(policy, profile.Name)
	c.Host.Run = func(ctx context.Context, command proof.Command) (*proof.Ended, error) {
		m.Log.Note("Running %s: %s.", m.Log.excerpt(command.Text), command.On.Meaning())
		return command.Run(ctx, proof.Machine{Env: git.Environ(), Sandbox: policy, Mask: m.Log.Mask})
	}
	work, err := proof.NewRerun(ctx, c.Change, c.Checks, c.Judged.Seen, c.Host)
	if err != nil {
		return run.Review{}, effort, err
	}
	defer func() { err = errors.Join(err, work.Close()) }()
	if len(work.Files()) == 0 {
		return run.Review{Unreviewed: "nothing has changed"}, effort, nil
	}
	reviewer := m.reviewer(profile, reviewerTerms{
		job: "review_" + rand.Text(), limits: m.Config.Limits,
		spent: func() agent.Usage { return effort.Usage },
		charge: func(_ context.Context, session Tally, took time.Duration) error {
			effort = effort.Plus(session.Usage.Minus(effort.Usage), took)
			return nil
		},
		hold: func(context.Context, agent.Permission) (agent.Verdict, string) {
			return agent.Refuse, "it needs your leave, and `gate check` has no page on which to ask"
		},
	})
	reviewer.Call = c.Call
	var copied []string
	for _, pattern := range m.Settings.Copy {
		names, _ := worktree.Matches(c.Change.Repo.Dir, pattern) // one that is no pattern shows nothing
		copied = append(copied, names...)
	}
	result, err := reviewer.Conduct(ctx, work, review.Request{
		Repo: c.Change.Repo, Base: c.Change.Base, Subdir: c.Change.Subdir, Copied: copied,
		Goal: c.Goal, Proof: c.Judged.Proof,
	})
	if err == nil && result.Failure != nil {
		result.Unreviewed = m.Log.MaskFault(result.Failure).Error()
	}
	return result.Review, effort, err
}
