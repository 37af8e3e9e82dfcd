package proposal

import (
	"fmt"
	"slices"

	"gate/domain/board"
	"gate/domain/timeline"
	"gate/store/state"
)

// MoveFeature gives a feature a status. The end of its life also ends its open
// requests, and its steps no longer start by themselves.
func MoveFeature(tx *state.Tx, feature *board.Feature, status board.FeatureStatus) error {
	if feature.Status == status {
		return nil
	}
	summary := fmt.Sprintf("%s → %s: %s", feature.Status, status, feature.Title)
	feature.Status, feature.UpdatedAt = status, tx.Now
	if err := state.Features.Put(tx, *feature); err != nil {
		return err
	}
	if err := tx.Record(feature.ProjectID, "feature.status.updated", feature.ID, summary); err != nil || !feature.Final() {
		return err
	}
	requests, err := tx.RequestsOfFeature(feature.ID)
	for _, r := range requests {
		if err := state.AutoRuns.Delete(tx, r.ID); err != nil {
			return err
		}
		if r.Open() {
			r.Status, r.Error = timeline.Rejected, fmt.Sprintf("Its feature is %s.", status)
			if err := Save(tx, r, "planning.rejected"); err != nil {
				return err
			}
		}
	}
	return err
}

// FollowWork moves a feature, if one is named, to where its accepted steps are.
func FollowWork(tx *state.Tx, featureID string) error {
	if featureID == "" {
		return nil
	}
	feature, err := state.Features.Get(tx, featureID)
	if err != nil || feature.Final() {
		return err
	}
	requests, err := tx.RequestsOfFeature(featureID)
	if err != nil {
		return err
	}
	line, err := tx.Timeline(feature.ProjectID)
	if err != nil {
		return err
	}
	var plans, superseded []string
	for _, r := range requests {
		if r.Status == timeline.Accepted {
			plans, superseded = append(plans, r.ID), append(superseded, r.Supersedes...)
		}
	}
	var steps []*timeline.Node
	for step := range line.Steps() {
		// What a superseded plan gave up on holds nothing back.
		abandoned := slices.Contains(superseded, step.PlanID) && (step.Status == timeline.Failed || step.Status == timeline.Cancelled)
		if slices.Contains(plans, step.PlanID) && !abandoned {
			steps = append(steps, step)
		}
	}
	return MoveFeature(tx, &feature, board.StatusOfWork(line.Summary(steps)))
}
