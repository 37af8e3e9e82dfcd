package decide

import (
	"context"
	"slices"

	"gate/domain/agent"
	"gate/domain/timeline"
	"gate/providers"
	"gate/tools/project"
)

// An OtherAgent is one beside the plan's own that may work on its steps.
type OtherAgent struct {
	Agent   agent.Profile
	Outlook providers.Outlook `json:"-"`
	Problem string            // why it cannot start
	Steps   []string          // the keys of those that ask for it; none for a fallback
	choice  timeline.Choice
}

// findOtherAgents goes by the settings of this moment for a proposal, and else by what was accepted.
func (r *PlanReview) findOtherAgents(ctx context.Context) {
	if r.Agent.Name == "" {
		return
	}
	proposed, queue := r.Request.Status == timeline.Proposed, r.Runners.Queue
	for _, step := range r.Request.OwnSteps() {
		if step.Choice == (timeline.Choice{}) {
			continue
		}
		i := slices.IndexFunc(r.StepAgents, func(other OtherAgent) bool { return other.choice == step.Choice })
		if i < 0 {
			other := OtherAgent{Agent: step.Agent, choice: step.Choice}
			if proposed {
				choice := step.Within(timeline.Choice{Provider: r.Agent.Name, Model: r.Request.Model})
				other.Agent, other.Problem = agentFor(ctx, r.Project, choice, queue)
			}
			i, r.StepAgents = len(r.StepAgents), append(r.StepAgents, other.withOutlook(ctx, r.Project, queue))
		}
		r.StepAgents[i].Steps = append(r.StepAgents[i].Steps, step.Key)
	}
	for _, accepted := range r.Request.Fallback {
		r.Fallback = append(r.Fallback, OtherAgent{Agent: accepted}.withOutlook(ctx, r.Project, queue))
	}
	if !proposed {
		return
	}
	for _, name := range r.Project.Config.FallbackOf(r.Project.Settings()) {
		var other OtherAgent
		other.Agent, other.Problem = agentFor(ctx, r.Project, timeline.Choice{Provider: name}, queue)
		listed := slices.ContainsFunc(r.Fallback, func(o OtherAgent) bool { return o.Agent.Name == other.Agent.Name })
		// The plan's own agent can take over only from a step's.
		if !listed && (other.Agent.Name != r.Agent.Name || len(r.StepAgents) > 0) {
			r.Fallback = append(r.Fallback, other.withOutlook(ctx, r.Project, queue))
		}
	}
}

func (o OtherAgent) withOutlook(ctx context.Context, p *project.Project, queue string) OtherAgent {
	if o.Problem == "" {
		o.Outlook, o.Problem = outlookOf(ctx, p, o.Agent, queue)
	}
	return o
}

// acceptedAgents leaves out a fallback that cannot start, so that a step waits for its own agent instead.
func (r *PlanReview) acceptedAgents() (ofSteps map[timeline.Choice]agent.Profile, fallback []agent.Profile) {
	ofSteps = map[timeline.Choice]agent.Profile{}
	for _, other := range r.StepAgents {
		ofSteps[other.choice] = other.Agent
	}
	for _, other := range r.Fallback {
		if other.Problem == "" {
			fallback = append(fallback, other.Agent)
		}
	}
	return ofSteps, fallback
}

// agentNames lists every agent that may work on the plan.
func (r *PlanReview) agentNames() []string {
	names := []string{r.Agent.Name}
	for _, other := range slices.Concat(r.StepAgents, r.Fallback) {
		if !slices.Contains(names, other.Agent.Name) {
			names = append(names, other.Agent.Name)
		}
	}
	return names
}
