package jobs

import (
	"errors"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/attempt"
)

// An agenda is what is due at one moment.
type agenda struct {
	runs      []run.Run // to launch; those of steps that start by themselves are not stored yet
	drafts    []timeline.Request
	expired   []run.Run // claims
	exhausted []string  // plans that have no step left to start

	free  int // places for runs
	holds map[string]state.Hold
}

func (a *agenda) empty() bool {
	return len(a.runs)+len(a.drafts)+len(a.expired)+len(a.exhausted) == 0
}

func (r *reconciler) survey(tx *state.Tx) (*agenda, error) {
	jobs, jobsErr := state.Jobs.All(tx)
	runs, runsErr := tx.ActiveRuns()
	drafts, draftsErr := tx.RequestsWith(timeline.Drafting)
	holds, holdsErr := tx.HoldsInForce()
	if err := errors.Join(jobsErr, runsErr, draftsErr, holdsErr); err != nil {
		return nil, err
	}
	a := &agenda{free: r.settings.MaxParallel, holds: holds}
	freeForDrafts, busy := r.settings.MaxParallel, map[string]bool{}
	for _, job := range jobs {
		if job.StepID == "" {
			busy[job.ID], freeForDrafts = true, freeForDrafts-1
		} else {
			busy[job.StepID], a.free = true, a.free-1
		}
	}
	for _, draft := range drafts {
		if !busy[draft.ID] && len(a.drafts) < freeForDrafts {
			a.drafts = append(a.drafts, draft)
		}
	}
	for _, waiting := range runs {
		switch {
		case waiting.Status == run.Claimed && tx.Now.After(waiting.ExpiresAt):
			a.expired = append(a.expired, waiting)
		case waiting.Status == run.Claimed || busy[waiting.StepID]:
		case waiting.Attended() || waiting.Endorsed != "" && a.free > 0 || a.admits(waiting.Provider):
			// A caller who does the work itself is waiting, and a merge needs no agent unless it fails.
			a.add(waiting)
		}
	}
	return a, a.addReadySteps(tx)
}

func (a *agenda) admits(provider string) bool {
	_, held := a.holds[provider]
	return a.free > 0 && !held
}

func (a *agenda) add(r run.Run) {
	a.runs = append(a.runs, r)
	a.free--
}

// addReadySteps fills the free places with steps of the plans that run by themselves.
func (a *agenda) addReadySteps(tx *state.Tx) error {
	marks, err := state.AutoRuns.All(tx)
	timelines := map[string]*timeline.Timeline{}
	for _, mark := range marks {
		if a.free <= 0 {
			break
		}
		if timelines[mark.ProjectID] == nil {
			if timelines[mark.ProjectID], err = tx.Timeline(mark.ProjectID); err != nil {
				return err
			}
		}
		if err := a.addStepsOf(tx, timelines[mark.ProjectID], mark.ID); err != nil {
			return err
		}
	}
	return err
}

func (a *agenda) addStepsOf(tx *state.Tx, line *timeline.Timeline, planID string) error {
	var ready []*timeline.Node
	exhausted := true
	for step := range line.Steps() {
		if step.PlanID == planID && step.Status == timeline.Planned {
			exhausted = false
			if len(ready) < a.free && line.Blocker(step) == "" {
				ready = append(ready, step)
			}
		}
	}
	if exhausted {
		a.exhausted = append(a.exhausted, planID)
	}
	if len(ready) == 0 {
		return nil
	}
	plan, err := state.Requests.Get(tx, planID)
	for _, step := range ready {
		if err == nil && a.admits(plan.Agent.Name) {
			a.add(attempt.New(tx, &plan, step, plan.Agent.Name))
		}
	}
	return err
}
