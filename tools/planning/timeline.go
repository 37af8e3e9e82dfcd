package planning

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/jobs"
	"gate/tools/project"
	"gate/tools/tool"
)

type timelineInput struct {
	PlanningID string `json:"planningId,omitempty" jsonschema_description:"Only this plan."`
	tool.Paging
	tool.InProject
}

// A Timeline is a project's accepted work.
type Timeline struct {
	Milestones []Milestone `json:"milestones"` // of the listed steps, and those that have none yet
	Steps      []Step      `json:"steps"`
	tool.Cut
}

// A Milestone is a milestone as tools show it.
type Milestone struct {
	ID         string          `json:"id"`
	Key        string          `json:"key"`
	Title      string          `json:"title"`
	Status     timeline.Status `json:"status"`
	PlanningID string          `json:"planningId"`
	Branch     string          `json:"branch"` // of its plan
	DependsOn  []string        `json:"dependsOn"`
	Locked     bool            `json:"locked,omitempty"`
}

// A Step is a step as tools show it.
type Step struct {
	ID          string           `json:"id"`
	Key         string           `json:"key"`
	Title       string           `json:"title"`
	Status      timeline.Status  `json:"status"`
	BlockedBy   string           `json:"blockedBy,omitempty"` // why it may not start
	MilestoneID string           `json:"milestoneId"`
	PlanningID  string           `json:"planningId"`
	RunID       string           `json:"runId"` // empty before the first
	DependsOn   []string         `json:"dependsOn"`
	Files       []string         `json:"files"`
	Gates       []timeline.Check `json:"gates"`

	Expect       timeline.Expect `json:"expect,omitempty"`
	ChangesTests []string        `json:"changesTests,omitempty"`

	Criteria []timeline.Criterion `json:"criteria,omitempty"`

	Locked    bool `json:"locked,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"` // nobody waits for it any more
}

// maxStepBytes is the most that one step takes of a result, unless the caller names a limit.
const maxStepBytes = 16 << 10

func timelineGet(ctx context.Context, p *project.Project, in timelineInput) (Timeline, error) {
	if err := jobs.Reconcile(ctx, p); err != nil {
		return Timeline{}, err
	}
	return state.Get(ctx, p.State, func(tx *state.Tx) (result Timeline, err error) {
		if in.PlanningID != "" {
			r, err := state.Requests.In(tx, p.ID, in.PlanningID)
			if err != nil {
				return result, err
			}
			in.PlanningID = cmp.Or(r.Amends, r.ID)
		}
		load := tx.Timeline
		if in.PlanningID != "" {
			load = func(projectID string) (*timeline.Timeline, error) { return tx.Unfinished(projectID, in.PlanningID) }
		}
		line, err := load(p.ID)
		if err != nil {
			return result, err
		}
		wanted := func(n *timeline.Node) bool { return in.PlanningID == "" || n.PlanID == in.PlanningID }
		var steps []Step
		var clipped bool
		for n := range line.Steps() {
			if !wanted(n) {
				continue
			}
			step := stepOf(line, n, p.Config.Limits.Attempts)
			if in.Limit == 0 && !tool.Fits(step, maxStepBytes) {
				step.Files, step.Gates = n.Clipped()
				step.DependsOn, clipped = step.DependsOn[:min(len(step.DependsOn), 200)], true
			}
			steps = append(steps, step)
		}
		if len(tool.Fit(steps, tool.MaxListBytes)) < len(steps) {
			steps = unfinishedFirst(steps, func(s Step) timeline.Status { return s.Status })
		}
		result.Steps, result.Cut = tool.Page(steps, in.Paging)
		result.Next = cmp.Or(result.Next, nextForSteps(steps))
		if clipped {
			result.Truncated, result.Next = true, result.Next+" A large step is cut; a limit gives the whole."
		}
		shown := map[string]bool{}
		for _, step := range result.Steps {
			shown[step.MilestoneID] = true
		}
		result.Milestones, err = milestonesOf(tx, line, func(m *timeline.Node) bool {
			return shown[m.ID] || wanted(m) && len(line.StepsOf(m.ID)) == 0
		})
		return result, err
	})
}

func stepOf(line *timeline.Timeline, n *timeline.Node, maxAttempts int) Step {
	step := Step{
		ID: n.ID, Key: n.Key, Title: n.Title, Status: line.Status(n), MilestoneID: n.MilestoneID, PlanningID: n.PlanID,
		RunID: n.RunID, DependsOn: n.DependsOn, Files: n.Files,
		Gates: n.Gates, Locked: line.IsLocked(n), Withdrawn: n.Withdrawn != "",
		Expect: n.Expect, ChangesTests: n.ChangesTests, Criteria: n.Criteria,
	}
	if step.Status == timeline.Planned || step.Status == timeline.Failed || step.Status == timeline.Cancelled {
		step.BlockedBy = engine.Blocker(line, n, maxAttempts)
	}
	return step
}

func milestonesOf(tx *state.Tx, line *timeline.Timeline, wanted func(*timeline.Node) bool) ([]Milestone, error) {
	var milestones []Milestone
	branches := map[string]string{}
	for i := range line.Nodes {
		n := &line.Nodes[i]
		if n.IsStep() || !wanted(n) {
			continue
		}
		if branches[n.PlanID] == "" {
			plan, err := state.Requests.Get(tx, n.PlanID)
			if err != nil {
				return nil, err
			}
			branches[n.PlanID] = plan.Branch
		}
		milestones = append(milestones, Milestone{
			n.ID, n.Key, n.Title, line.Status(n), n.PlanID, branches[n.PlanID], n.DependsOn, n.Locked,
		})
	}
	return milestones, nil
}

func nextForSteps(steps []Step) string {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Withdrawn })
	for _, advice := range []struct {
		status timeline.Status
		words  string
	}{
		{timeline.Review, "waits for the human: run_get gives its reviewUrl."},
		{timeline.Failed, "failed: run_get says why, and step_start tries again."},
		{timeline.Running, "is running: run_get waits for it."},
		{timeline.Ready, "is ready: call step_start, or step_claim to do it yourself."},
		{timeline.Cancelled, "was cancelled: step_start continues it."},
		{timeline.Planned, "is planned."},
	} {
		i := slices.IndexFunc(steps, func(s Step) bool { return s.Status == advice.status })
		if i >= 0 && steps[i].BlockedBy != "" {
			return fmt.Sprintf("%s may not start, because %s.", steps[i].Key, steps[i].BlockedBy)
		} else if i >= 0 {
			return steps[i].Key + " " + advice.words
		}
	}
	if len(steps) == 0 {
		return "There is no step to do. Propose a plan with timeline_draft."
	}
	return "Every step that is still wanted is approved. plan_finish says whether the plan's branch is ready to merge."
}
