package runs

import (
	"context"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/jobs"
	"gate/tools/tool"
)

type claimInput struct {
	StepID string `json:"stepId"`
	jobs.Waiting
	tool.Keyed
}

// stepClaim has a worker prepare the worktree, since its setup may outlast this call.
func stepClaim(ctx context.Context, c *tool.Command, in claimInput) (Result, error) {
	if err := jobs.Reconcile(ctx, c.Host); err != nil {
		return Result{}, err
	}
	queued, err := jobs.Commit(ctx, c, func(tx *state.Tx) (Result, error) {
		steps, err := stepsToStart(tx, c, in.StepID)
		if err != nil {
			return Result{}, err
		}
		plan, err := state.Requests.Get(tx, steps[0].PlanID)
		if err != nil {
			return Result{}, err
		}
		r := attempt.New(tx, &plan, steps[0], "")
		err = attempt.Move(tx, &r, run.Queued)
		return receipt(&r), err
	})
	if err != nil {
		return queued, err
	}
	return await(ctx, c.Project, queued.ID, in.WaitSeconds)
}

type submitInput struct {
	RunID string `json:"runId"`
	jobs.Waiting
	tool.Keyed
}

func stepSubmit(ctx context.Context, c *tool.Command, in submitInput) (Result, error) {
	if err := jobs.Reconcile(ctx, c.Host); err != nil {
		return Result{}, err
	}
	submitted, err := jobs.Commit(ctx, c, func(tx *state.Tx) (Result, error) {
		r, err := state.Runs.In(tx, c.ID, in.RunID)
		if err != nil {
			return Result{}, err
		}
		if r.Status != run.Claimed {
			return Result{}, fault.New(fault.Conflict, "the run is %s, and only a claimed one can be submitted; run_get says what to do next", r.Status)
		}
		r.Brief = ""
		err = attempt.Move(tx, &r, run.Checking)
		return receipt(&r), err
	})
	if err != nil {
		return submitted, err
	}
	return await(ctx, c.Project, in.RunID, in.WaitSeconds)
}
