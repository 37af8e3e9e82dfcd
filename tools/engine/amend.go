package engine

import (
	"gate/domain/timeline"
	"gate/store/state"
)

// amend makes the changes of an amendment that the human has accepted.
func amend(tx *state.Tx, amendment *timeline.Request) error {
	if amendment.AutoRun {
		if err := releaseSteps(tx, amendment.Branch); err != nil {
			return err
		}
	}
	for _, change := range amendment.Changes {
		if change.After != nil && change.After.IsStep() {
			change.After.OnRequest = !amendment.AutoRun
		}
		var err error
		switch {
		case change.After == nil:
			err = Drop(tx, change.Before.ID, "an amendment dropped it")
		case change.Before == nil:
			err = saveNode(tx, change.After, "step.added", change.After.Title)
		default:
			err = editStep(tx, *change.After, amendment)
		}
		if err != nil {
			return err
		}
	}
	family, err := tx.OutlinesOn(amendment.Branch)
	if err != nil {
		return err
	}
	for _, plan := range family {
		if plan.Amends != "" {
			continue
		}
		if err := adoptTerms(tx, plan.ID, amendment); err != nil {
			return err
		}
	}
	return afterChange(tx, amendment.Amends)
}

// releaseSteps lets the steps of earlier amendments start by themselves too.
func releaseSteps(tx *state.Tx, branch string) error {
	nodes, err := tx.NodesOn(branch)
	for _, n := range nodes {
		if n.OnRequest && err == nil {
			n.OnRequest = false
			err = state.Nodes.Put(tx, n)
		}
	}
	return err
}

// editStep keeps the step's id and its work. If the amendment is to run, one that had begun or failed is done again.
func editStep(tx *state.Tx, edited timeline.Node, amendment *timeline.Request) error {
	// What is at work or in review was held to the step as it was.
	current, err := cancelRun(tx, edited.ID, "an amendment changed its step")
	if err != nil {
		return err
	}
	edited.Status, edited.RunID, edited.Failures = current.Status, current.RunID, 0
	if amendment.AutoRun {
		edited.Status = timeline.Planned
	}
	if err := saveNode(tx, &edited, "step.edited", edited.Title); err != nil {
		return err
	}
	// A step that was kept from an earlier plan still goes by that one.
	return adoptTerms(tx, edited.PlanID, amendment)
}

// adoptTerms has a plan go on with the agent, the sandbox and the runners that the human saw with an amendment.
func adoptTerms(tx *state.Tx, planID string, amendment *timeline.Request) error {
	plan, err := state.Requests.Get(tx, planID)
	if err != nil || amendment.Agent.Name == "" {
		return err
	}
	plan.Agent, plan.Fallback = amendment.Agent, amendment.Fallback
	plan.Sandbox, plan.Runners = amendment.Sandbox, amendment.Runners
	if amendment.AutoRun {
		plan.AutoRun = true
		if err := startAutoRun(tx, &plan); err != nil {
			return err
		}
	}
	return saveRequest(tx, &plan)
}
