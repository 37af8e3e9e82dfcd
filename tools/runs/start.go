package runs

import (
	"context"
	"fmt"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/jobs"
	"gate/tools/tool"
)

type startInput struct {
	StepID string `json:"stepId,omitempty"`
	tool.Keyed
}

type startResult struct {
	Runs []startedRun `json:"runs"`
	tool.Cut
}

type startedRun struct {
	ID        string     `json:"id"`
	StepID    string     `json:"stepId"`
	Key       string     `json:"key"`
	Status    run.Status `json:"status"`
	ReviewURL string     `json:"reviewUrl"`
}

func stepStart(ctx context.Context, c *tool.Command, in startInput) (startResult, error) {
	// A dead worker's step looks as if it were running until it is reaped.
	if err := jobs.Reconcile(ctx, c.Project); err != nil {
		return startResult{}, err
	}
	page := c.Host.Page(ctx)
	var started []string
	result, err := tool.Commit(ctx, c, func(tx *state.Tx) (result startResult, err error) {
		steps, err := stepsToStart(tx, c, in.StepID, c.Config.Limits.Attempts)
		if err != nil {
			return result, err
		}
		var agentless []string
		plans := map[string]*timeline.Request{}
		for _, step := range steps {
			if plans[step.PlanID] == nil {
				plan, err := tx.Outline(step.PlanID)
				if err != nil {
					return result, err
				}
				plans[step.PlanID] = &plan
			}
			plan := plans[step.PlanID]
			if plan.Agent.Name == "" {
				agentless = append(agentless, step.Key)
				continue
			}
			r, err := engine.Queue(tx, step, plan.AgentOf(step).Name)
			if err != nil {
				return result, err
			}
			started = append(started, step.ID)
			result.Runs = append(result.Runs, startedRun{r.ID, step.ID, step.Key, r.Status, page.Run(r.ID)})
		}
		return summarise(result.Runs, agentless)
	})
	if err == nil {
		launch(ctx, c, started...)
	}
	return result, err
}

// launch follows a command that has started steps, which run in its caller's environment.
func launch(ctx context.Context, c *tool.Command, stepIDs ...string) {
	c.Host.ShareEnv(ctx, stepIDs...)
	jobs.Settle(ctx, c.Project)
}

func summarise(started []startedRun, agentless []string) (result startResult, err error) {
	result.Runs, result.Cut = tool.Page(started, tool.Paging{})
	result.Next = fmt.Sprintf("Queued %d. Follow with run_get or timeline_get.", len(started))
	advice := "no agent was installed when the plan of " + text.List(agentless, 5) + " was accepted; " +
		"use step_claim, or install one and call planning_reground"
	switch {
	case len(started) == 0 && len(agentless) > 0:
		return result, fault.New(fault.ProviderUnavailable, "%s", advice)
	case len(started) == 0:
		result.Next = "No step is ready. timeline_get says what each waits for; a failed one needs its stepId."
	case len(agentless) > 0:
		result.Next += " But " + advice + "."
	}
	return result, nil
}

// stepsToStart returns the named step if it may start, or without a name every ready one.
func stepsToStart(tx *state.Tx, c *tool.Command, stepID string, maxAttempts int) (steps []*timeline.Node, err error) {
	line, err := tx.Unfinished(c.ID)
	if err != nil {
		return nil, err
	}
	if stepID == "" {
		for step := range line.Steps() {
			if line.Status(step) == timeline.Ready {
				steps = append(steps, step)
			}
		}
		return steps, nil
	}
	step, err := engine.FindStep(tx, line, c.ID, stepID)
	if err != nil {
		return nil, err
	}
	if reason := engine.Blocker(line, step, maxAttempts); reason != "" {
		return nil, fault.New(fault.StepBlocked,
			"%s may not start, because %s; timeline_get shows what may", step.Key, reason)
	}
	return []*timeline.Node{step}, nil
}
