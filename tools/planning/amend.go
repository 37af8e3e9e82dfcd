package planning

import (
	"context"
	"fmt"
	"strings"

	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/grounding"
	"gate/tools/jobs"
	"gate/tools/tool"
)

type amendInput struct {
	PlanningID string `json:"planningId"`
	timeline.Amendment
	tool.Keyed
}

// amendResult is a proposal without the plan, which its caller has just written.
type amendResult struct {
	ID        string                 `json:"id"`
	Status    timeline.RequestStatus `json:"status"`
	ReviewURL string                 `json:"reviewUrl"`
	Next      string                 `json:"next"`
	Amends    string                 `json:"amends"`
	Branch    string                 `json:"branch"`
	Lint      []timeline.Finding     `json:"lint"`
}

func planAmend(ctx context.Context, c *tool.Command, in amendInput) (amendResult, error) {
	plan, err := state.Get(ctx, c.State, func(tx *state.Tx) (timeline.Request, error) {
		return runningPlan(tx, c.ID, in.PlanningID)
	})
	if err != nil {
		return amendResult{}, err
	}
	// The source is the branch, so that a later amendment replaces one that still waits.
	r := timeline.Request{
		ID: state.NewID("pln"), ProjectID: c.ID, SourceType: timeline.FromPlan,
		SourceID: plan.Branch, FeatureID: plan.FeatureID,
		Amends: plan.ID, Branch: plan.Branch, Provider: plan.Provider,
		Model: plan.Model, Goal: amendmentGoal(&plan, in.Amendment),
	}
	if err := ground(ctx, c, &r, proposing{Refresh: true}); err != nil {
		return amendResult{}, err
	}
	if err := grounding.Amendment(ctx, c.Project, &r, in.Amendment); err != nil {
		return amendResult{}, err
	}
	if err := requireAgents(ctx, c.Project, &r); err != nil {
		return amendResult{}, err
	}
	page := c.Host.Page(ctx)
	c.Host.ShareEnv(ctx, plan.ID)
	return jobs.Commit(ctx, c, func(tx *state.Tx) (amendResult, error) {
		r.CreatedAt = tx.Now
		next := nextFor(&r, timeline.Staleness{})
		return amendResult{
			r.ID, r.Status, page.Plan(r.ID), next, plan.ID, r.Branch, tool.Fit(r.Lint, maxLintBytes),
		}, engine.Propose(tx, r)
	})
}

// firstPlan returns the plan that made the branch of an accepted request.
func firstPlan(tx *state.Tx, projectID, id string) (timeline.Request, error) {
	r, err := state.Requests.In(tx, projectID, id)
	if err != nil {
		return r, err
	} else if r.Status != timeline.Accepted && r.Amends == "" {
		return r, fault.New(fault.Conflict,
			"the plan is %s, and has not been accepted; planning_get says what to do next", r.Status)
	}
	branch, err := state.Branches.Get(tx, r.Branch)
	if err != nil {
		return r, err
	}
	return tx.Outline(branch.PlanID)
}

// runningPlan is firstPlan for a branch that can still take work.
func runningPlan(tx *state.Tx, projectID, id string) (timeline.Request, error) {
	plan, err := firstPlan(tx, projectID, id)
	if err != nil {
		return plan, err
	}
	return plan, engine.RequireOpen(tx, plan.Branch)
}

func amendmentGoal(plan *timeline.Request, a timeline.Amendment) string {
	lines := []string{"Amend: " + plan.Title()}
	for _, step := range a.Add[:min(len(a.Add), 10)] {
		lines = append(lines, fmt.Sprintf("Add %.64s: %.200s", step.Key, step.Title))
	}
	return strings.Join(lines, "\n")
}
