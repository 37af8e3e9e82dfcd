package engine

import (
	"strings"

	"gate/domain/checks"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/store/state"
)

// ChecksOf returns the project's checks for a plan. They are fixed once a plan has been accepted on its branch.
func ChecksOf(tx *state.Tx, r *timeline.Request, settings config.Project) (set checks.Set, fixed bool, err error) {
	record, fixed, err := state.Branches.Find(tx, r.Branch)
	if fixed {
		return checks.Set{Setup: record.Setup, CommitMessage: record.CommitMessage, Checks: record.Checks}, true, err
	}
	// The other settings win when they are used, so that a later change to them still counts.
	return config.Project{Checks: settings.Checks}.Over(r.Checks), false, err
}

const trialPrefix = "try"

// IsTrialID reports whether an id is that of a trial.
func IsTrialID(id string) bool { return strings.HasPrefix(id, trialPrefix+"_") }

// RequestTrial has checks run on a proposal's commit, in place of any earlier trial.
func RequestTrial(tx *state.Tx, planID string, trial timeline.Trial) error {
	r, err := state.Requests.Get(tx, planID)
	if err != nil {
		return err
	}
	trial.ID, trial.Pending = state.NewID(trialPrefix), true
	r.Trial = trial
	return saveRequest(tx, &r, "planning.trial.asked")
}

// EndTrial stores the results of a trial or the cause of its failure, unless another has taken its place.
func EndTrial(tx *state.Tx, planID, id string, results []timeline.TrialResult, cause error) error {
	r, err := state.Requests.Get(tx, planID)
	if err != nil || r.Trial.ID != id {
		return err
	}
	r.Trial.Pending, r.Trial.Results = false, results
	if cause != nil {
		r.Trial.Error = fault.From(cause).Error()
	}
	return saveRequest(tx, &r)
}
