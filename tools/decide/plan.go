package decide

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"gate/domain/agent"
	"gate/domain/checks"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/providers"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/grounding"
	"gate/tools/project"
)

// A PlanReview is what a human is shown of a plan.
type PlanReview struct {
	Project   *project.Project
	Request   timeline.Request
	Timeline  *timeline.Timeline // as it is now
	Staleness timeline.Staleness
	AutoRun   bool

	Agent        agent.Profile // that would run the steps; no name if there is none
	AgentProblem string
	Outlook      providers.Outlook
	StepAgents   []OtherAgent
	Fallback     []OtherAgent
	Sandbox      Sandbox
	Runners      timeline.Runners // where it would work
	unreachable  error            // why no step could get there

	Replaced []*timeline.Node // what accepting would remove
	Obstacle error            // why it cannot be accepted as the timeline now is
	Setup    Setup
	Checks   Checks
	Reviewer Reviewer

	// Of an accepted plan:
	Delivery    run.Delivery
	Summary     run.Summary
	Publication branch.Publication
	PullRequest PullRequest
	Bases       []string // to choose from, if it has none
	status      *branch.Status
}

// ReviewPlan gathers the review of a planning request.
func ReviewPlan(ctx context.Context, host *project.Host, id string) (*PlanReview, error) {
	p, request, err := projectOf(ctx, host, state.Requests, id, func(r timeline.Request) string { return r.ProjectID })
	if err != nil {
		return nil, err
	}
	review := &PlanReview{Project: p, Request: request, Agent: request.Agent, Runners: request.Runners}
	switch request.Status {
	case timeline.Proposed:
		review.Agent, review.AgentProblem = agentFor(ctx, p, request.Choice(), p.Settings().Queue)
		review.chooseRunners(ctx)
	case timeline.Accepted:
		err = review.readDelivery(ctx)
	}
	if err != nil {
		return nil, err
	}
	var problem string
	review.Outlook, problem = outlookOf(ctx, p, review.Agent, review.Runners.Queue)
	review.AgentProblem = cmp.Or(review.AgentProblem, problem)
	review.findOtherAgents(ctx)
	if err := review.findChecks(ctx); err != nil {
		return nil, err
	}
	if err := review.findReviewer(ctx); err != nil {
		return nil, err
	}
	review.findSetup(ctx)
	review.findSandbox(ctx)
	if review.Staleness, err = grounding.Staleness(ctx, p, &request); err != nil {
		return nil, err
	}
	return review, p.State.Read(ctx, review.read)
}

// agentFor goes by the settings of this moment, so that the human can change them and reload.
func agentFor(
	ctx context.Context, p *project.Project, choice timeline.Choice, queue string,
) (profile agent.Profile, problem string) {
	settings := p.Settings()
	profile, err := p.Agents().Choose(ctx, settings, choice.Provider, choice.Model)
	if err != nil {
		// An agent that is named can still be installed after the plan is accepted.
		profile = p.Config.Profile(cmp.Or(choice.Provider, settings.Provider, p.Config.Provider), settings)
		problem = err.Error()
		profile.Model = cmp.Or(choice.Model, profile.Model)
	}
	if queue == "" {
		return profile, problem
	}
	// Each runner has its own way to start the agent, so it need not be installed here.
	profile.ACP, profile.Transport, profile.Home = nil, "", ""
	switch {
	case profile.Name == "":
		return profile, "No agent is chosen for the runners. Name theirs as provider in config.toml, and reload."
	case fault.Is(err, fault.ProviderUnavailable):
		return profile, ""
	}
	return profile, problem
}

func outlookOf(
	ctx context.Context, p *project.Project, profile agent.Profile, queue string,
) (_ providers.Outlook, problem string) {
	if profile.Name == "" || queue != "" {
		return providers.OutlookElsewhere(profile), ""
	}
	outlook, err := p.Agents().Outlook(ctx, profile)
	if err != nil {
		return outlook, err.Error()
	}
	return outlook, ""
}

// chooseRunners also goes by the settings of this moment.
func (r *PlanReview) chooseRunners(ctx context.Context) {
	settings := r.Project.Settings()
	if settings.Queue == "" || r.Agent.Name == "" {
		return
	}
	r.Runners = timeline.Runners{Queue: settings.Queue, Remote: cmp.Or(settings.Remote, config.DefaultRemote)}
	url, err := r.Project.Repo.RemoteURL(ctx, r.Runners.Remote)
	if err != nil {
		r.unreachable = err
		return
	}
	r.Runners.Repository = config.Repository(url)
}

func (r *PlanReview) read(tx *state.Tx) (err error) {
	if r.Request, err = state.Requests.Get(tx, r.Request.ID); err != nil {
		return err
	}
	if r.Timeline, err = tx.Timeline(r.Project.ID); err != nil {
		return err
	}
	if _, r.AutoRun, err = state.AutoRuns.Find(tx, r.Request.ID); err != nil {
		return err
	}
	if r.Request.Status != timeline.Proposed {
		return nil
	}
	r.Replaced, r.Obstacle, err = engine.Outlook(tx, r.Timeline, &r.Request)
	r.Obstacle = cmp.Or(r.Obstacle, r.unreachable)
	return err
}

// Digest covers what a decision on the plan rests on.
func (r *PlanReview) Digest() string {
	request := r.Request
	request.Trial = timeline.Trial{} // it changes nothing that is accepted
	return digestOf(struct {
		Request  timeline.Request
		Agent    agent.Profile
		Others   []OtherAgent
		Sandbox  Sandbox
		Runners  timeline.Runners
		Replaced []*timeline.Node
		Setup    string
		Checks   checks.Set
		Reviewer string
		Stale    []string // a commit to other files changes nothing that the plan rests on
	}{
		request, r.Agent, slices.Concat(r.StepAgents, r.Fallback), r.Sandbox, r.Runners, r.Replaced,
		r.Setup.Command, r.Checks.Set, r.Reviewer.Name, r.Staleness.Files,
	})
}

func (r *PlanReview) confirm(tx *state.Tx, digest string) error {
	if err := r.read(tx); err != nil {
		return err
	}
	if r.Request.Status != timeline.Proposed {
		return fault.New(fault.Conflict, "the plan is %s, so nothing was decided; look at it again", r.Request.Status)
	}
	if r.Digest() != digest {
		return errChanged
	}
	return nil
}

// Accept puts the plan on the timeline. With autoRun, its steps start by themselves.
func (r *PlanReview) Accept(ctx context.Context, digest string, autoRun bool) (err error) {
	terms := engine.Terms{Agent: r.Agent, Sandbox: r.Sandbox.accepted(autoRun), Runners: r.Runners, AutoRun: autoRun}
	terms.Checks, terms.Unreviewed = r.chosen(), r.Reviewer.Unticked
	terms.StepAgents, terms.Fallback = r.acceptedAgents()
	if terms.Branch, err = branch.NameFor(ctx, r.Project, &r.Request); err != nil {
		return err
	}
	err = record(ctx, r.Project, func(tx *state.Tx) (err error) {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		if r.Obstacle != nil {
			return r.Obstacle
		}
		r.Request, err = engine.Accept(tx, r.Request.ID, terms)
		return err
	})
	if err != nil {
		return err
	}
	// The branch keeps the plan's commit from being lost. Each step sees to it again, and reports a failure.
	if _, err := branch.Tip(ctx, r.Project, r.Request.Branch); err != nil {
		slog.Warn("the plan's branch was not made", "cause", err)
	}
	return nil
}

// Reject turns the plan down. The reason reaches its author as feedback.
func (r *PlanReview) Reject(ctx context.Context, digest, reason string) error {
	reason, err := cleanWords(reason)
	if err != nil {
		return err
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		return engine.Reject(tx, r.Request.ID, reason)
	})
}

// Lock protects a node of the timeline from later plans, or lifts that.
func (r *PlanReview) Lock(ctx context.Context, nodeID string, locked bool) error {
	return record(ctx, r.Project, func(tx *state.Tx) error { return engine.Lock(tx, r.Project.ID, nodeID, locked) })
}
