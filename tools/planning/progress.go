package planning

import (
	"context"
	"slices"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/project"
)

// Progress is how far an accepted plan has come.
type Progress struct {
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Branch   string          `json:"branch"`
	Status   timeline.Status `json:"status"`
	Approved int             `json:"approved"`
	Dropped  int             `json:"dropped,omitempty"` // steps that will not be done
	Steps    []Step          `json:"steps"`
	Delivery run.Delivery    `json:"delivery"`
	// Proofs holds, by step id, those of the steps that are approved or in review.
	Proofs map[string]run.Proof `json:"proofs,omitempty"`
}

// Recent returns the progress of up to limit plans: the unfinished ones first, and then the latest.
func Recent(ctx context.Context, p *project.Project, limit int) ([]Progress, error) {
	plans, err := recent(ctx, p, limit)
	for i := 0; i < len(plans) && err == nil; i++ {
		var status *branch.Status
		if status, err = awaitDelivery(ctx, p, plans[i].Branch, 0); err == nil {
			plans[i].Delivery = status.Delivery
		}
	}
	if err != nil {
		return nil, err
	}
	// Looking at a branch may have shown that it has lost a step.
	again, err := recent(ctx, p, limit)
	for i := range again {
		if j := slices.IndexFunc(plans, func(plan Progress) bool { return plan.ID == again[i].ID }); j >= 0 {
			again[i].Delivery = plans[j].Delivery
		}
	}
	return again, err
}

func recent(ctx context.Context, p *project.Project, limit int) ([]Progress, error) {
	return state.Get(ctx, p.State, func(tx *state.Tx) ([]Progress, error) {
		line, err := tx.Timeline(p.ID)
		if err != nil {
			return nil, err
		}
		var plans []Progress
		steps := map[string][]*timeline.Node{}
		for step := range line.Steps() {
			if steps[step.PlanID] == nil {
				plans = append(plans, Progress{ID: step.PlanID})
			}
			steps[step.PlanID] = append(steps[step.PlanID], step)
		}
		for i := range plans {
			plans[i].Status = line.Summary(steps[plans[i].ID])
		}
		slices.Reverse(plans)
		plans = unfinishedFirst(plans, func(plan Progress) timeline.Status { return plan.Status })
		plans = plans[:min(len(plans), limit)]
		for i := range plans {
			plan := &plans[i]
			request, err := tx.Outline(plan.ID)
			if err != nil {
				return nil, err
			}
			plan.Title, plan.Branch = request.Title(), request.Branch
			if plan.Proofs, err = tx.ProofsOf(steps[plan.ID]); err != nil {
				return nil, err
			}
			for _, step := range steps[plan.ID] {
				plan.Steps = append(plan.Steps, stepOf(line, step, p.Config.Limits.Attempts))
				if step.Status == timeline.Approved {
					plan.Approved++
				} else if step.Withdrawn != "" {
					plan.Dropped++
				}
			}
		}
		return plans, nil
	})
}

func unfinishedFirst[T any](items []T, status func(T) timeline.Status) []T {
	var unfinished, finished []T
	for _, item := range items {
		if status(item) == timeline.Approved {
			finished = append(finished, item)
		} else {
			unfinished = append(unfinished, item)
		}
	}
	return append(unfinished, finished...)
}
