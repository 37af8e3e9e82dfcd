package timeline

import (
	"slices"
	"strings"
	"unicode"

	"gate/domain/agent"
	"gate/domain/text"
)

// A Choice is the agent and the model that a step asks for. What it leaves out is the plan's.
type Choice struct {
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}

// Within fills in what a step's choice leaves to its plan's. A model goes only with its own agent.
func (c Choice) Within(plan Choice) Choice {
	if c.Provider == "" {
		c.Provider = plan.Provider
	}
	if c.Model == "" && strings.EqualFold(c.Provider, plan.Provider) {
		c.Model = plan.Model
	}
	return c
}

// Choice returns what the caller asked for the plan.
func (r *Request) Choice() Choice { return Choice{r.Provider, r.Model} }

// OwnSteps returns the steps that the request adds or edits.
func (r *Request) OwnSteps() (steps []*Node) {
	for i := range r.Nodes {
		steps = append(steps, &r.Nodes[i])
	}
	for _, change := range r.Changes {
		steps = append(steps, change.After)
	}
	return slices.DeleteFunc(steps, func(n *Node) bool { return n == nil || !n.IsStep() })
}

// AgentOf returns the agent that the human accepted for a step. It has no name if the plan has no agent.
func (r *Request) AgentOf(step *Node) agent.Profile {
	if step.Agent.Name == "" || r.Agent.Name == "" {
		return r.Agent
	}
	return step.Agent
}

// AgentsOf returns all that may work on a step: its own, and then those that take over at a usage limit.
func (r *Request) AgentsOf(step *Node) []agent.Profile {
	own := r.AgentOf(step)
	others := slices.DeleteFunc(slices.Clone(r.Fallback), func(p agent.Profile) bool { return p.Name == own.Name })
	return append([]agent.Profile{own}, others...)
}

const maxChoiceLength = 200

// choice refuses what is no name, since it becomes an argument of the agent's program.
func (d *drafter) choice(key string, c Choice) Choice {
	c = Choice{strings.TrimSpace(c.Provider), strings.TrimSpace(c.Model)}
	for _, name := range []string{c.Provider, c.Model} {
		unprintable := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
		if len(name) > maxChoiceLength || strings.HasPrefix(name, "-") || unprintable {
			d.fail("%s asks for %q, which is no name of an agent or a model", key, text.Head(name, maxChoiceLength))
		}
	}
	return c
}
