package engine

import (
	"fmt"
	"slices"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
)

// A RequestedStep is further work that the human asks of a plan.
type RequestedStep struct {
	Key, Title, Description string
	Approval                string // the title of a gate that is the human's, if it is to have one
}

// AddRequestedStep adds a step with the files and checks of the whole plan, and queues it if the plan has an agent.
// Its key gets a number if the plan has that one.
func AddRequestedStep(tx *state.Tx, name string, asked RequestedStep) (step timeline.Node, err error) {
	if err := RequireOpen(tx, name); err != nil {
		return step, err
	}
	family, err := FamilyOf(tx, name)
	if err != nil {
		return step, err
	}
	nodes, err := family.Nodes(tx)
	if err != nil {
		return step, err
	}
	key := asked.Key
	for n := 2; slices.ContainsFunc(nodes, func(other timeline.Node) bool { return other.Key == key }); n++ {
		key = fmt.Sprint(asked.Key, "-", n)
	}
	plan, err := tx.Outline(family.Branch.PlanID)
	if err != nil {
		return step, err
	}
	done := slices.DeleteFunc(nodes, func(n timeline.Node) bool { return !n.IsStep() || n.Status != timeline.Approved })
	milestone, err := addMilestone(tx, &plan, "for-"+key, "Asked for later")
	if err != nil {
		return step, err
	}
	step = stepOverAll(&milestone, &family.Branch, done)
	step.Key, step.Title, step.Description, step.Requested = key, asked.Title, asked.Description, true
	if asked.Approval != "" {
		approval := timeline.Check{ID: state.NewID("gat"), Type: "approval", Title: asked.Approval, Blocking: true}
		step.Gates = append(step.Gates, approval)
	}
	if err := saveNode(tx, &step, "step.added", step.Title); err != nil {
		return step, err
	}
	if plan.Agent.Name != "" {
		if _, err := Queue(tx, &step, plan.Agent.Name); err != nil {
			return step, err
		}
	}
	if err := MarkDue(tx, name); err != nil { // which ends a final check that is under way
		return step, err
	}
	return step, updateFeature(tx, plan.FeatureID)
}

// addMilestone adds one for a step of Gate's own, so that the step waits for no other.
func addMilestone(tx *state.Tx, plan *timeline.Request, key, title string) (timeline.Node, error) {
	milestone := timeline.Node{
		ID: state.NewID("mst"), ProjectID: plan.ProjectID, PlanID: plan.ID, Key: key, Title: title, Status: timeline.Planned,
	}
	return milestone, state.Nodes.Put(tx, milestone)
}

// stepOverAll has the files and checks of the steps that are done, so it runs nothing that the human has not accepted.
func stepOverAll(milestone *timeline.Node, record *run.Branch, done []timeline.Node) timeline.Node {
	step := timeline.Node{
		ID: state.NewID("stp"), ProjectID: milestone.ProjectID, PlanID: milestone.PlanID, MilestoneID: milestone.ID,
		Status: timeline.Planned,
	}
	for _, other := range done {
		step.Files = append(step.Files, other.Files...)
		step.ChangesTests = append(step.ChangesTests, other.ChangesTests...)
	}
	slices.Sort(step.Files)
	step.Files = slices.Compact(step.Files)
	for _, gate := range run.FinalGates(done, record.Checks) {
		if gate.Origin == timeline.OfProject {
			step.ProjectChecks = append(step.ProjectChecks, gate)
			continue
		}
		gate.ID, gate.Origin = state.NewID("gat"), ""
		step.Gates = append(step.Gates, gate)
	}
	return step
}
