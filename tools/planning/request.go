package planning

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/grounding"
	"gate/tools/jobs"
	"gate/tools/project"
	"gate/tools/tool"
)

// A Result is a planning request as tools show it.
type Result struct {
	ID           string                 `json:"id"`
	Status       timeline.RequestStatus `json:"status"`
	ReviewURL    string                 `json:"reviewUrl"`
	Next         string                 `json:"next"`
	SourceType   timeline.SourceType    `json:"sourceType"`
	SourceID     string                 `json:"sourceId"`
	Goal         string                 `json:"goal"`
	Branch       string                 `json:"branch"`
	SupersedesID string                 `json:"supersedesId,omitempty"`
	ReplacedBy   string                 `json:"replacedBy,omitempty"`
	Staleness    timeline.Staleness     `json:"staleness"`
	Feedback     string                 `json:"feedback,omitempty"`
	Error        string                 `json:"error,omitempty"`
	Lint         []timeline.Finding     `json:"lint"`
	Checks       []checks.Check         `json:"checks"` // the project's
	Plan         *timeline.Plan         `json:"plan,omitempty"`
	Impact       *graph.Impact          `json:"impact,omitempty"`
	Provenance   timeline.Provenance    `json:"provenance"`
	Delivery     *Delivery              `json:"delivery,omitempty"`    // once it is accepted
	PullRequest  *pull.View             `json:"pullRequest,omitempty"` // once it is pushed
	Cost         *run.Cost              `json:"cost,omitempty"`
	Amends       string                 `json:"amends,omitempty"`
	Truncated    bool                   `json:"truncated"` // the page has the whole
}

const (
	maxStaleFiles  = 200
	maxChecksBytes = 4 << 10
	maxLintBytes   = 8 << 10
)

func resultOf(r *timeline.Request, set checks.Set, page project.Page, staleness timeline.Staleness) Result {
	result := Result{
		ID: r.ID, Status: r.Status, ReviewURL: page.Plan(r.ID),
		Next: nextFor(r, staleness), SourceType: r.SourceType, SourceID: r.SourceID,
		Goal: text.Head(r.Goal, 2000), Branch: r.Branch, SupersedesID: r.SupersedesID(), ReplacedBy: r.ReplacedBy,
		Staleness: staleness, Feedback: r.Feedback, Error: r.Error,
		Lint: tool.Fit(r.Lint, maxLintBytes), Provenance: r.Provenance, Amends: r.Amends,
		Checks: tool.Fit(set.Checks, maxChecksBytes),
	}
	if len(r.Nodes) > 0 {
		result.Impact = &r.Impact
	}
	if len(r.Plan.Milestones) > 0 {
		result.Plan, result.Truncated = fitPlan(r.Plan)
	}
	result.Provenance.DirtyFiles = r.Provenance.DirtyFiles[:min(len(r.Provenance.DirtyFiles), maxStaleFiles)]
	cut := len(result.Lint) < len(r.Lint) || len(result.Checks) < len(set.Checks)
	if cut || len(r.Provenance.DirtyFiles) > maxStaleFiles {
		result.Truncated = true
	}
	if files := r.Provenance.Uncommitted.Files; len(files) > maxStaleFiles {
		result.Provenance.Uncommitted.Files, result.Truncated = files[:maxStaleFiles], true
	}
	if len(staleness.Files) > maxStaleFiles {
		result.Staleness.Files, result.Truncated = staleness.Files[:maxStaleFiles], true
	}
	return result
}

// brief leaves out the plan, which its author knows, and what the page is for.
func (r Result) brief() Result {
	r.Plan, r.Impact, r.Goal, r.Provenance.Files, r.Truncated = nil, nil, text.Head(r.Goal, 200), nil, true
	if r.Status != timeline.Proposed {
		r.Lint = nil
	}
	return r
}

func fitPlan(plan timeline.Plan) (_ *timeline.Plan, cut bool) {
	room, fitted := tool.MaxListBytes/2, &timeline.Plan{}
	for _, milestone := range plan.Milestones {
		if room <= 0 {
			return fitted, true
		}
		steps := tool.Fit(milestone.Steps, room)
		if len(steps) == 1 && !tool.Fits(steps, tool.MaxListBytes/2) {
			steps, cut = []timeline.Step{{Key: steps[0].Key, Title: steps[0].Title}}, true
		}
		cut, milestone.Steps = cut || len(steps) < len(milestone.Steps), steps
		encoded, _ := json.Marshal(milestone) // it came from JSON
		room -= len(encoded)
		fitted.Milestones = append(fitted.Milestones, milestone)
	}
	return fitted, cut
}

func nextFor(r *timeline.Request, staleness timeline.Staleness) string {
	switch {
	case r.HeldAt(time.Now()):
		return "The agent has met a usage limit, and drafts again at " + r.HeldUntil.Format(time.RFC3339) +
			". Wait, or call timeline_draft or planning_reground with another provider or a plan of your own."
	case r.Status == timeline.Drafting:
		return "An agent is drafting. Call planning_get to wait for it."
	case r.Status == timeline.DraftFailed:
		return "Drafting failed; " +
			"see error. Call timeline_draft or planning_reground, with a plan of your own if you like."
	case r.ReplacedBy != "":
		return "A later request replaced this one. Call planning_get with replacedBy."
	case r.Status == timeline.Rejected && r.Error != "":
		return r.Error + " So this can no longer be accepted. Ask the human what they want."
	case r.Status == timeline.Rejected && r.Amends != "":
		return "Rejected, and the plan goes on as it was. Call plan_amend again if a change is still wanted."
	case r.Status == timeline.Rejected && r.Feedback == "":
		return "Rejected, with no reason given. Ask the human what they want before you propose another plan."
	case r.Status == timeline.Rejected:
		return "Rejected. Read feedback, and if a better plan is wanted, call timeline_draft or planning_reground."
	case r.Status == timeline.Proposed:
		return "Show the human reviewUrl (they pair a browser once with `gate open`). Only they can accept; " +
			"planning_get with waitSeconds waits for that."
	case staleness.State == timeline.Stale:
		return "Accepted, but files that it rests on have changed. " +
			"plan_amend changes its steps, and plan_finish merges the changes in."
	}
	return "Accepted. Follow it with timeline_get; " +
		"start ready steps with step_start, or do one yourself with step_claim."
}

type getInput struct {
	PlanningID  string `json:"planningId"`
	WaitSeconds *int   `json:"waitSeconds,omitempty" jsonschema:"minimum=0,maximum=600"`
	Brief       *bool  `json:"brief,omitempty" jsonschema_description:"Leave out the plan, as waiting does."`
	tool.InProject
}

// planningGet waits for a draft unasked, and for the human only when told to.
// Whoever waits for the human has seen the plan.
func planningGet(ctx context.Context, p *project.Project, in getInput) (result Result, err error) {
	if err := noticeMerge(ctx, p, in.PlanningID); err != nil {
		return result, err
	}
	if in.Brief == nil && in.WaitSeconds != nil && *in.WaitSeconds > 0 {
		err = p.State.Read(ctx, func(tx *state.Tx) error {
			r, err := state.Requests.In(tx, p.ID, in.PlanningID)
			in.Brief = new(r.Status != timeline.Drafting)
			return err
		})
		if err != nil {
			return result, err
		}
	}
	if in.WaitSeconds == nil {
		result, err = await(ctx, p, in.PlanningID, jobs.DefaultWaitSeconds, timeline.Drafting)
	} else {
		result, err = await(ctx, p, in.PlanningID, *in.WaitSeconds, timeline.Drafting, timeline.Proposed)
	}
	if in.Brief != nil && *in.Brief {
		result = result.brief()
	}
	return result, err
}

// await returns the request once it has left its present status, if that is among those to wait in.
func await(
	ctx context.Context, p *project.Project, id string, seconds int, waitIn ...timeline.RequestStatus,
) (Result, error) {
	var r timeline.Request
	var set checks.Set
	var obstacle error // to accepting it
	lastEvent := int64(-1)
	err := jobs.Await(ctx, p, seconds, func(tx *state.Tx) (subject string, err error) {
		// A proposal's timeline may be long, and is read again only after a change.
		seen := lastEvent
		if lastEvent, err = tx.LastEvent(); err != nil {
			return "", err
		}
		before := r.Status
		if r, err = state.Requests.In(tx, p.ID, id); err != nil {
			return "", err
		}
		if set, _, err = engine.ChecksOf(tx, &r, p.Settings()); err != nil {
			return "", err
		}
		if lastEvent != seen {
			if obstacle, err = engine.ObstacleTo(tx, &r); err != nil {
				return "", err
			}
		}
		moved := before != "" && before != r.Status
		if moved || obstacle != nil || !slices.Contains(waitIn, r.Status) {
			return "", nil
		}
		return "The plan is " + string(r.Status), nil
	})
	if err != nil {
		return Result{}, err
	}
	staleness, err := grounding.Staleness(ctx, p, &r)
	result := resultOf(&r, set, p.Host.Page(ctx), staleness)
	if obstacle != nil {
		result.Error = obstacle.Error()
		result.Next = "Do not wait: it can no longer be accepted, because " + fault.From(obstacle).Message() + "."
	}
	if err != nil || r.Status != timeline.Accepted {
		return result, err
	}
	status, err := awaitDelivery(ctx, p, r.Branch, 0)
	if err != nil {
		return result, err
	}
	delivery, err := deliveryOf(ctx, status)
	if result.Delivery = &delivery; err != nil {
		return result, err
	}
	if status.State != run.DeliveryWorking {
		result.Next = nextForDelivery(status)
	}
	if status.Pull.Pushed != "" {
		result.PullRequest = fitPullRequest(status.Pull.View())
	}
	if news := status.News(); news != "" {
		result.Next += " " + news + " Only the human can act on that, at reviewUrl."
	}
	cost, err := state.Get(ctx, p.State, func(tx *state.Tx) (run.Cost, error) { return branch.CostOf(tx, r.Branch) })
	result.Cost = &cost
	return result, err
}

// noticeMerge looks at the branch for which an amendment waits, since nothing tells Gate that it has been merged.
func noticeMerge(ctx context.Context, p *project.Project, id string) error {
	r, err := state.Get(ctx, p.State, func(tx *state.Tx) (timeline.Request, error) { return tx.Outline(id) })
	if err == nil && r.ProjectID == p.ID && r.Amends != "" && r.Status == timeline.Proposed {
		_, err = branch.StatusOf(ctx, p, r.Branch)
	}
	return err
}
