package runs

import (
	"context"
	"math"
	"os"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/store/state"
	"gate/tools/engine"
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
	if err := jobs.Reconcile(ctx, c.Project); err != nil {
		return Result{}, err
	}
	queued, err := tool.Commit(ctx, c, func(tx *state.Tx) (Result, error) {
		steps, err := stepsToStart(tx, c, in.StepID, c.Config.Limits.Attempts)
		if err != nil {
			return Result{}, err
		}
		r, err := engine.Claim(tx, steps[0])
		return resultOf(&r), err
	})
	if err != nil {
		return queued, err
	}
	launch(ctx, c, queued.StepID)
	return await(ctx, c.Project, queued.ID, in.WaitSeconds)
}

type submitInput struct {
	RunID   string `json:"runId"`
	Summary string `json:"summary,omitempty" jsonschema:"maxLength=4000" jsonschema_description:"For later steps."`
	jobs.Waiting
	tool.Keyed
}

func stepSubmit(ctx context.Context, c *tool.Command, in submitInput) (Result, error) {
	if err := jobs.Reconcile(ctx, c.Project); err != nil {
		return Result{}, err
	}
	summary := c.Scanner(os.Environ()).Masker.Mask(in.Summary)
	submitted, err := tool.Commit(ctx, c, func(tx *state.Tx) (Result, error) {
		r, err := submit(tx, c, in.RunID, summary)
		return resultOf(&r), err
	})
	if err != nil {
		return submitted, err
	}
	launch(ctx, c, submitted.StepID)
	result, err := await(ctx, c.Project, submitted.ID, in.WaitSeconds)
	return result.brief(), err
}

// submit hands in the claimed run or, if the caller's work has failed since, the attempt that follows.
func submit(tx *state.Tx, c *tool.Command, id, summary string) (run.Run, error) {
	named, err := state.Runs.In(tx, c.ID, id)
	if err != nil {
		return named, err
	}
	if named.Phase == run.WithCaller {
		return engine.Submit(tx, id, summary)
	}
	step, err := state.Nodes.Get(tx, named.StepID)
	if err != nil {
		return named, err
	}
	latest, err := state.Runs.Get(tx, step.RunID)
	switch {
	case err != nil:
		return named, err
	case !callerFailed(&named) || !callerFailed(&latest):
		return named, fault.New(fault.Conflict, "the run is %s, and only a claimed one, or one that then failed, "+
			"can be submitted; run_get says what to do next", named.Status)
	case !c.Worktrees().Of(step.ID).Ready:
		return named, fault.New(fault.Conflict, "the step has no worktree any more; call step_claim")
	}
	// The cap on attempts is there to stop an agent that nobody watches.
	if _, err := stepsToStart(tx, c, step.ID, math.MaxInt); err != nil {
		return named, err
	}
	return engine.Resubmit(tx, &step, summary)
}

func callerFailed(r *run.Run) bool { return r.Phase == run.GaveUp && r.ByCaller() }

// brief leaves out what a caller who did the work knows already. Of the checks that passed, it keeps no output.
func (r Result) brief() Result {
	r.Transcript = ""
	for i := range r.Evidence {
		e := &r.Evidence[i]
		e.ProjectID, e.StepID, e.RunID = "", "", ""
		if e.Source == run.ByGate && e.Passed {
			r.Truncated, e.Output = r.Truncated || e.Output != "", ""
		}
	}
	return r
}
