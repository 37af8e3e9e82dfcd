// Package attempt keeps the records, branches and worktrees of runs. Every
// change of a run's status goes through [Move].
package attempt

import (
	"cmp"
	"fmt"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/proposal"
)

// New returns the next attempt at a step, for Move to queue. Provider is empty
// when the caller does the work.
func New(tx *state.Tx, plan *timeline.Request, step *timeline.Node, provider string) run.Run {
	return run.Run{
		ID: state.NewID("run"), ProjectID: step.ProjectID, PlanID: plan.ID, FeatureID: plan.FeatureID, StepID: step.ID,
		ParentID: step.RunID, Branch: BranchOf(step), Provider: provider, CreatedAt: tx.Now,
	}
}

// BranchOf returns the branch that holds a step's work until it is approved.
func BranchOf(step *timeline.Node) string { return timeline.BranchName("step "+step.Key, step.ID) }

// Move gives a run a status, and carries the change to its step, its feature and the log.
func Move(tx *state.Tx, r *run.Run, status run.Status) error {
	step, err := state.Nodes.Get(tx, r.StepID)
	if err != nil {
		return err
	}
	r.Status = status
	if status.Ended() {
		r.EndedAt = tx.Now
		if err := expireQuestions(tx, r.ID); err != nil {
			return err
		}
	}
	if err := state.Runs.Put(tx, *r); err != nil {
		return err
	}
	if err := tx.Record(r.ProjectID, "run."+string(status), r.ID, step.Key+": "+cmp.Or(r.Error, step.Title)); err != nil {
		return err
	}
	if status == run.Failed {
		step.Failures++
	}
	return MoveStep(tx, &step, r, r.StepStatus())
}

// MoveStep gives a step a status, with r as its latest run.
func MoveStep(tx *state.Tx, step *timeline.Node, r *run.Run, status timeline.Status) error {
	if step.Status == status && step.RunID == r.ID {
		return nil
	}
	step.Status, step.RunID = status, r.ID
	if status == timeline.Approved {
		step.Commit = r.Commit
	}
	if err := state.Nodes.Put(tx, *step); err != nil {
		return err
	}
	if err := tx.Record(step.ProjectID, "step."+string(status), step.ID, step.Key+": "+step.Title); err != nil {
		return err
	}
	return proposal.FollowWork(tx, r.FeatureID)
}

// End ends a run that has not ended yet, with the fault that explains why.
func End(tx *state.Tx, r *run.Run, status run.Status, cause error) error {
	if r.Status.Ended() {
		return nil
	}
	r.Error = fault.From(cause).Error()
	return Move(tx, r, status)
}

// Active returns a run that has not ended. It is how a late write is refused.
func Active(tx *state.Tx, id string) (run.Run, error) {
	r, err := state.Runs.Get(tx, id)
	if err == nil && r.Status.Ended() {
		err = fault.New(fault.Conflict, "the run has ended as %s; run_get says what to do next", r.Status)
	}
	return r, err
}

// Blocker extends the timeline's rule of readiness by the cap on attempts.
func Blocker(line *timeline.Timeline, step *timeline.Node, maxAttempts int) string {
	reason := line.Blocker(step)
	if reason == "" && step.Failures >= maxAttempts {
		return fmt.Sprintf("%d attempts have failed (raise limits.attempts in config.toml, or re-ground its plan)", step.Failures)
	}
	return reason
}

func expireQuestions(tx *state.Tx, runID string) error {
	open, err := tx.OpenQuestions()
	for _, question := range open {
		if question.RunID == runID {
			if err := Answer(tx, question, run.Expired); err != nil {
				return err
			}
		}
	}
	return err
}

// Answer settles a held permission.
func Answer(tx *state.Tx, question run.Question, answer run.Answer) error {
	question.Answer = answer
	if err := state.Questions.Put(tx, question); err != nil {
		return err
	}
	return tx.Record(question.ProjectID, "permission."+string(answer), question.RunID, question.Title)
}

// Testify stores evidence.
func Testify(tx *state.Tx, e *run.Evidence) error {
	e.At = tx.Now
	if err := state.Evidence.Put(tx, *e); err != nil {
		return err
	}
	verdict := "failed"
	if e.Source == run.ByAgent {
		verdict = "submitted"
	} else if e.Passed {
		verdict = "passed"
	}
	return tx.Record(e.ProjectID, "evidence."+verdict, e.ID, cmp.Or(e.Command, "by the "+string(e.Source)))
}
