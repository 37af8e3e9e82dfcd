package decide

import (
	"context"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
)

// readDelivery fills in what only an accepted plan has.
func (r *PlanReview) readDelivery(ctx context.Context) (err error) {
	if r.status, err = branch.StatusOf(ctx, r.Project, r.Request.Branch); err != nil {
		return err
	}
	r.Delivery = r.status.Delivery
	if r.Summary, err = r.status.Summary(ctx); err != nil {
		return err
	}
	if r.Bases, err = r.status.Bases(ctx); err != nil {
		return err
	}
	if r.Publication, err = r.status.Publication(ctx, r.Summary); err != nil {
		return err
	}
	return r.readPullRequest(ctx)
}

// isOpen reports whether the plan's branch can still change.
func (r *PlanReview) isOpen() bool {
	return r.status != nil && !r.Delivery.Over()
}

// CanStop reports whether the plan has a step left to stop. Stopping a finished one would only hide its delivery.
func (r *PlanReview) CanStop() bool {
	return r.isOpen() && (r.Delivery.State == run.DeliveryWorking || r.status.Finishing != nil)
}

// StopPlan ends the plan's runs and drops its unfinished steps. What has landed stays on its branch.
func (r *PlanReview) StopPlan(ctx context.Context) error {
	if r.Delivery.State == run.DeliveryEnded {
		return nil
	}
	if !r.isOpen() {
		return errChanged
	}
	return record(ctx, r.Project, func(tx *state.Tx) error { return engine.StopPlan(tx, r.Request.Branch) })
}

// CanUpdate reports whether the base has moved since the plan's checks, or those have failed.
func (r *PlanReview) CanUpdate() bool {
	if r.Delivery.State != run.DeliveryFailing {
		return r.Delivery.State == run.DeliveryBehind || r.Delivery.State == run.DeliveryConflicts
	}
	return r.status.BaseTip != "" && !r.FinishWaits()
}

// FinishWaits reports whether the step that is to put the final check right has yet to start.
func (r *PlanReview) FinishWaits() bool {
	return r.status != nil && r.status.Finishing != nil && r.status.Finishing.Status == timeline.Planned
}

// StartFinish has the plan's agent do that step.
func (r *PlanReview) StartFinish(ctx context.Context) error {
	if !r.FinishWaits() || r.Agent.Name == "" {
		return errChanged
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		step, err := state.Nodes.Get(tx, r.status.Finishing.ID)
		if err == nil && step.Status == timeline.Planned {
			_, err = engine.Queue(tx, &step, r.Agent.Name)
		}
		return err
	})
}

// Update has the plan's branch take in its base, or the one that is named in its place, and be checked again.
func (r *PlanReview) Update(ctx context.Context, name string) error {
	if !r.isOpen() || name == "" && r.Delivery.State == run.DeliveryNeedsBase {
		return errChanged
	}
	base, err := r.status.BaseNamed(ctx, name)
	if err != nil {
		return err
	}
	if err := r.status.MoveOnto(ctx, base); err != nil {
		return err
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := engine.RequestUpdate(tx, r.Request.Branch, base); err != nil || r.status.Finishing == nil {
			return err
		}
		// That step stands for the final check now.
		step, err := state.Nodes.Get(tx, r.status.Finishing.ID)
		if err != nil || !step.Stuck() {
			return err
		}
		return engine.Recheck(tx, &step)
	})
}
