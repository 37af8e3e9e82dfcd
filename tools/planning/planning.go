// Package planning holds the tools that propose plans and read them. None of them accepts one.
package planning

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/tool"
)

// Set is the planning toolset.
var Set = tool.Set{Name: "planning", Tools: []tool.Tool{
	tool.Write("timeline_draft", "Propose a plan for a goal, grounded in HEAD. "+
		"Pass your own plan, or an agent drafts one. Then show the human its reviewUrl.", timelineDraft).StartsAgents(),
	tool.Write("feature_plan", "Propose a plan for a feature, as timeline_draft does. It replaces an earlier proposal.",
		featurePlan).StartsAgents().Terse(),
	tool.Write("issue_plan", "Propose a plan for an issue, as timeline_draft does. It replaces an earlier proposal.",
		issuePlan).StartsAgents().Terse(),
	tool.Write("milestone_expand", "Propose more steps for a milestone, as timeline_draft does. "+
		"Every step of the plan goes under it.", milestoneExpand).StartsAgents().Terse(),
	tool.Write("planning_reground", "Propose a fresh plan in place of a stale, rejected or waiting one, "+
		"as timeline_draft does. Finished work is kept.", planningReground).StartsAgents().Terse(),
	tool.Write("plan_amend", "Propose to add, edit or drop steps of an accepted plan. "+
		"It keeps its branch and its work. Then show the human its reviewUrl.", planAmend),
	tool.Write("plan_finish", "Merge the base into a plan's branch, run all its checks, "+
		"and get a pull request's text. It pushes nothing.", planFinish).StartsAgents(),
	tool.Read("planning_get", "Read a plan with its status, staleness, lint and the human's feedback. "+
		"With waitSeconds, wait for their decision.", planningGet),
	tool.Read("timeline_get",
		"List the accepted milestones and steps, with each step's status and latest run.", timelineGet),
	tool.Write("feature_create", "Create a feature: an intent that keeps its plans and runs together.", featureCreate),
	tool.Write("feature_update",
		"Change a feature's text or status. Complete and cancelled are final.", featureUpdate).Destroys(),
	tool.Read("feature_get",
		"Read a feature with its plans, milestones, runs, evidence, reviews and notes.", featureGet),
	tool.Read("feature_list", "List features, newest first.", featureList),
}}

type goalInput struct {
	Goal string `json:"goal" jsonschema:"maxLength=20000"`
	proposing
}

func timelineDraft(ctx context.Context, c *tool.Command, in goalInput) (Result, error) {
	return propose(ctx, c, in.proposing, func(*state.Tx) (timeline.Request, error) {
		return timeline.Request{SourceType: timeline.FromGoal, Goal: in.Goal}, nil
	})
}

type featurePlanInput struct {
	FeatureID string `json:"featureId"`
	proposing
}

func featurePlan(ctx context.Context, c *tool.Command, in featurePlanInput) (Result, error) {
	return propose(ctx, c, in.proposing, func(tx *state.Tx) (timeline.Request, error) {
		feature, err := state.Features.In(tx, c.ID, in.FeatureID)
		if err == nil {
			err = feature.RequireActive()
		}
		return timeline.Request{
			SourceType: timeline.FromFeature, SourceID: feature.ID,
			FeatureID: feature.ID, Goal: goalOf(feature.Title, feature.Intent),
		}, err
	})
}

type issuePlanInput struct {
	IssueID string `json:"issueId"`
	proposing
}

func issuePlan(ctx context.Context, c *tool.Command, in issuePlanInput) (Result, error) {
	return propose(ctx, c, in.proposing, func(tx *state.Tx) (timeline.Request, error) {
		issue, err := state.Issues.In(tx, c.ID, in.IssueID)
		return timeline.Request{
			SourceType: timeline.FromIssue, SourceID: issue.ID, Goal: goalOf(issue.Title, issue.Body),
		}, err
	})
}

type expandInput struct {
	MilestoneID string `json:"milestoneId"`
	proposing
}

func milestoneExpand(ctx context.Context, c *tool.Command, in expandInput) (Result, error) {
	return propose(ctx, c, in.proposing, func(tx *state.Tx) (r timeline.Request, err error) {
		line, err := tx.Timeline(c.ID)
		if err == nil {
			err = line.CanExpand(in.MilestoneID)
		}
		if err != nil {
			return r, err
		}
		milestone := line.Node(in.MilestoneID)
		parent, err := state.Requests.Get(tx, milestone.PlanID)
		if err != nil {
			return r, err
		}
		record, err := state.Branches.Get(tx, parent.Branch)
		if record.Stopped {
			err = engine.RequireOpen(tx, parent.Branch)
		}
		return timeline.Request{
			SourceType: timeline.FromMilestone, SourceID: milestone.ID,
			FeatureID: parent.FeatureID, Branch: parent.Branch,
			Goal: goalOf(milestone.Title, milestone.Description, "It is part of: "+parent.Title()),
		}, err
	})
}

type regroundInput struct {
	PlanningID string `json:"planningId"`
	proposing
}

func planningReground(ctx context.Context, c *tool.Command, in regroundInput) (Result, error) {
	return propose(ctx, c, in.proposing, func(tx *state.Tx) (r timeline.Request, err error) {
		old, err := state.Requests.In(tx, c.ID, in.PlanningID)
		if err != nil {
			return r, err
		}
		if old.Amends != "" {
			return r, fault.New(fault.InvalidArgument,
				"that is an amendment; call plan_amend again, or re-ground its plan %s", old.Amends)
		}
		r = timeline.Request{
			SourceType: old.SourceType, SourceID: old.SourceID, FeatureID: old.FeatureID, Goal: old.Goal,
			Supersedes: append(old.Supersedes, old.ID),
			Provenance: timeline.Provenance{Uncommitted: old.Provenance.Uncommitted},
		}
		if old.SourceType == timeline.FromMilestone {
			r.Branch = old.Branch
		}
		related, err := tx.RequestsFor(old.SourceID)
		return r, cmp.Or(err, r.Overtaken(related))
	})
}

func goalOf(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
