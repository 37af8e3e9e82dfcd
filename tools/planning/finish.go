package planning

import (
	"context"
	"fmt"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/jobs"
	"gate/tools/project"
	"gate/tools/tool"
)

type finishInput struct {
	PlanningID string `json:"planningId"`
	Base       string `json:"base,omitempty" jsonschema:"maxLength=500" jsonschema_description:"Default: the branch it was grounded on."`
	jobs.Waiting
	tool.Keyed
}

type finishResult struct {
	Delivery  Delivery `json:"delivery"`
	Next      string   `json:"next"`
	Branch    string   `json:"branch"`
	ReviewURL string   `json:"reviewUrl"`
	Title     string   `json:"title"` // of a pull request
	Body      string   `json:"body"`
}

func planFinish(ctx context.Context, c *tool.Command, in finishInput) (finishResult, error) {
	plan, err := state.Get(ctx, c.State, func(tx *state.Tx) (timeline.Request, error) {
		return firstPlan(tx, c.ID, in.PlanningID)
	})
	if err != nil {
		return finishResult{}, err
	}
	status, err := branch.StatusOf(ctx, c.Project, plan.Branch)
	if err != nil {
		return finishResult{}, err
	}
	base, err := status.BaseNamed(ctx, in.Base)
	if err != nil {
		return finishResult{}, err
	}
	if in.Base != "" {
		if err := status.MoveOnto(ctx, base); err != nil {
			return finishResult{}, err
		}
	}
	page := c.Host.Page(ctx)
	result, err := jobs.Commit(ctx, c, func(tx *state.Tx) (finishResult, error) {
		receipt := finishResult{
			Delivery: Delivery{Delivery: status.Delivery},
			Next:     "Call planning_get.", Branch: plan.Branch, ReviewURL: page.Plan(plan.ID),
		}
		if status.BaseTip == "" && base.Tip != "" { // what its last base held says nothing of this one
			if err := engine.ForgetMerged(tx, plan.Branch); err != nil {
				return receipt, err
			}
		}
		err := engine.RequireOpen(tx, plan.Branch)
		if fault.Is(err, fault.Conflict) {
			return receipt, nil // its delivery says why there is nothing to do
		}
		if err != nil {
			return receipt, err
		}
		return receipt, engine.RequestUpdate(tx, plan.Branch, base)
	})
	if err != nil {
		return result, err
	}
	if status, err = awaitDelivery(ctx, c.Project, plan.Branch, in.WaitSeconds); err != nil {
		return result, err
	}
	if result.Delivery, err = deliveryOf(ctx, status); err != nil {
		return result, err
	}
	summary, err := status.Summary(ctx)
	result.Next = nextForDelivery(status)
	text := status.RequestText(ctx, summary)
	result.Title, result.Body = text.Title, text.Body
	return result, err
}

// awaitDelivery returns how a branch stands once its final check is over, or the time is up.
func awaitDelivery(ctx context.Context, p *project.Project, name string, seconds int) (*branch.Status, error) {
	status, err := branch.StatusOf(ctx, p, name)
	if err != nil || status.State != run.DeliveryChecking {
		return status, err
	}
	// Reconciling would do this too, but tell no caller why it fails.
	if seconds > 0 && p.Host.InRun == "" {
		if err := branch.Advance(ctx, p, name); err != nil {
			return nil, err
		}
	}
	err = jobs.Await(ctx, p, seconds, func(tx *state.Tx) (string, error) {
		record, err := state.Branches.Get(tx, name)
		if record.Due || record.Final.Pending() {
			return "The whole plan is being checked", err
		}
		return "", err
	})
	if err != nil {
		return nil, err
	}
	return branch.StatusOf(ctx, p, name)
}

func nextForDelivery(d *branch.Status) string {
	switch d.State {
	case run.DeliveryChecking:
		if d.Held {
			return d.Reason + " Do not wait: ask the human to switch away from it."
		}
		return "Its branch is being checked as a whole. plan_finish waits for that."
	case run.DeliveryFailing:
		return d.Reason + " timeline_get shows what may start."
	case run.DeliveryReady:
		return fmt.Sprintf("It is ready. The human takes %s with the command in delivery.take, "+
			"or opens a pull request at reviewUrl.", d.Record.Name)
	case run.DeliveryBehind, run.DeliveryConflicts:
		return d.Reason + " plan_finish merges it in, and checks again."
	case run.DeliveryNeedsBase:
		return d.Reason + " Ask the human which branch the plan is for, and call plan_finish with that base."
	case run.DeliveryWorking:
		return d.Reason + " Follow it with timeline_get."
	}
	return d.Reason
}
