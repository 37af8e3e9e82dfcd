package engine

import (
	"fmt"
	"strings"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
)

const (
	// FinishKey is the key of the step that Gate adds when the final check does not pass.
	FinishKey = "finish"
	// maxDeaths is how often a final check starts again by itself after its worker has died.
	maxDeaths = 10
	// maxFailures bounds the evidence that a final check keeps.
	maxFailures = 5
	// maxProblemBytes bounds what the finishing step says of them.
	maxProblemBytes = 24 << 10

	finalPrefix = "fin"
)

// NewFinalID returns the id for a final check, and so for its job and its transcript.
func NewFinalID() string { return state.NewID(finalPrefix) }

// IsFinalID reports whether [NewFinalID] could have returned an id.
func IsFinalID(id string) bool { return strings.HasPrefix(id, finalPrefix+"_") }

// MarkDue notes that a branch may need its final check.
func MarkDue(tx *state.Tx, name string) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.MarkDue()
		return nil
	})
}

// ClearDue notes that all has been done for a branch that was due when seen was read. A later mark stays.
func ClearDue(tx *state.Tx, seen *run.Branch) error {
	return editBranch(tx, seen.Name, func(record *run.Branch) error {
		if record.DueMarks == seen.DueMarks {
			record.Due = false
		}
		return nil
	})
}

// markDueIfDone marks a plan's branch, and those that take over its work, if they have no step left.
func markDueIfDone(tx *state.Tx, planID string) error {
	plan, err := tx.Outline(planID)
	if err != nil {
		return err
	}
	successors, err := tx.SuccessorsOf(plan.Branch)
	if err != nil {
		return err
	}
	for _, plan := range append(successors, plan) {
		left, err := tx.StepsLeftOn(plan.ProjectID, plan.Branch)
		if err == nil && !left {
			err = MarkDue(tx, plan.Branch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SetFinal replaces a branch's final check by one that is queued or has passed, or by none.
func SetFinal(tx *state.Tx, name string, final run.FinalCheck) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.Final = final
		switch final.State {
		case run.FinalQueued:
			return announce(tx, record, "plan.checking")
		case run.FinalPassed:
			record.Tip = final.Commit
			return announce(tx, record, "plan.ready")
		}
		return nil
	})
}

// editFinal does nothing if another final check has taken that one's place, or it has ended.
func editFinal(tx *state.Tx, name, id string, edit func(*run.Branch) error) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		if record.Final.ID != id || !record.Final.Pending() {
			return nil
		}
		return edit(record)
	})
}

// StartFinal notes that a final check has a worker.
func StartFinal(tx *state.Tx, name, id string) error {
	return editFinal(tx, name, id, func(record *run.Branch) error {
		record.Final.State = run.FinalRunning
		return nil
	})
}

// A FinalResult is what a final check found.
type FinalResult struct {
	Commit    string         // that was checked
	Conflicts []string       // the files in which work from elsewhere did not merge
	Failed    []run.Evidence // of its commands
	Caveats   []string       // of those that were excused
	Coverage  run.Coverage
	Steps     []timeline.Node // that are approved on the branch
	Base      string          // what conflicts with it: mostly the branch that it is for
}

// problem says what is wrong, or returns "".
func (r *FinalResult) problem() string {
	switch {
	case len(r.Conflicts) > 0:
		return "The work that the plan must take in conflicts with it in " + text.List(r.Conflicts, 10) + "."
	case len(r.Failed) > 0:
		first := r.Failed[0]
		return fmt.Sprintf("The final check failed: %q exited with %d.", text.Head(first.Command, 200), first.ExitCode)
	}
	return ""
}

// FinishFinal stores the result of a final check. If it did not pass, the plan gets a step to put that right.
func FinishFinal(tx *state.Tx, name, id string, result FinalResult) error {
	return editFinal(tx, name, id, func(record *run.Branch) error {
		final := &record.Final
		final.State, final.Commit, final.Error = run.FinalPassed, result.Commit, result.problem()
		final.Caveats, final.Coverage = result.Caveats, result.Coverage
		switch {
		case final.Error != "":
			final.State, final.Evidence = run.FinalFailed, result.Failed[:min(len(result.Failed), maxFailures)]
			return addFinishStep(tx, record, &result)
		case final.Commit == final.Onto:
			return announce(tx, record, "plan.ready")
		}
		record.MarkDue() // it has yet to move to the merge that passed
		return nil
	})
}

// AbandonFinal ends a final check that came to no result. With no cause, it was no longer wanted.
func AbandonFinal(tx *state.Tx, name, id string, cause error) error {
	return editFinal(tx, name, id, func(record *run.Branch) error {
		final := &record.Final
		switch {
		case cause == nil:
			record.Final = run.FinalCheck{}
			record.MarkDue()
		case fault.Is(cause, fault.Interrupted) && final.Deaths < maxDeaths:
			final.State = run.FinalQueued
			final.Deaths++
		default:
			final.State = run.FinalFailed
			final.Error = "The final check could not be run: " + fault.From(cause).Error() +
				". plan_finish tries again."
			return tx.Record(record.ProjectID, "plan.failing", record.PlanID, final.Error)
		}
		return nil
	})
}

func addFinishStep(tx *state.Tx, record *run.Branch, result *FinalResult) error {
	left, err := tx.StepsLeftOn(record.ProjectID, record.Name)
	if left || err != nil {
		return err // an amendment came first
	}
	plan, err := tx.Outline(record.PlanID)
	if err != nil {
		return err
	}
	milestone, err := addMilestone(tx, &plan, "finishing", "Finishing")
	if err != nil {
		return err
	}
	step := finishStep(&milestone, record, result)
	if err := saveNode(tx, &step, "step.added", record.Final.Error); err != nil {
		return err
	}
	if plan.RunsByItself() {
		err = startAutoRun(tx, &plan)
	} else {
		err = tx.Record(plan.ProjectID, "plan.failing", plan.ID, record.Final.Error) // somebody has to start it
	}
	if err != nil {
		return err
	}
	return updateFeature(tx, plan.FeatureID)
}

func finishStep(milestone *timeline.Node, record *run.Branch, result *FinalResult) timeline.Node {
	final := &record.Final
	step := stepOverAll(milestone, record, result.Steps)
	step.Key, step.Title, step.Finishing = FinishKey, "Make the whole plan pass its checks", true
	step.Description = "The plan has no other step left. " + final.Error +
		" Put that right, and keep what each step achieved."
	if len(result.Conflicts) > 0 {
		step.Title = "Merge " + result.Base + " into the plan"
	}
	if len(final.Evidence) > 0 {
		step.Description += "\n\n" + text.Head(prompt.Problem{Checks: final.Evidence}.String(), maxProblemBytes)
	}
	return step
}
