package engine

import (
	"gate/domain/board"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/store/state"
)

// SetTip records where a plan's branch was seen.
func SetTip(tx *state.Tx, name, tip string) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.Tip = tip
		return nil
	})
}

// Land approves a run's step, now that its branch has moved to tip, and keeps the notes that its agent left.
func Land(tx *state.Tx, runID, name, tip string, notes []board.Note) error {
	for _, note := range notes {
		note.ID, note.CreatedAt = state.NewID("not"), tx.Now
		if err := state.Notes.Put(tx, note); err != nil {
			return err
		}
		if err := tx.Record(note.ProjectID, "note.created", note.ID, note.Body); err != nil {
			return err
		}
	}
	if err := SetTip(tx, name, tip); err != nil {
		return err
	}
	_, err := Apply(tx, runID, run.Event{Verb: run.Land})
	return err
}

// Relocate records which commit holds an approved step since somebody rewrote its branch.
// With no commit the step is lost, and must be done again.
func Relocate(tx *state.Tx, stepID, name, commit string) error {
	step, err := state.Nodes.Get(tx, stepID)
	if err != nil {
		return err
	}
	if commit != "" {
		step.Commit = commit
		return saveNode(tx, &step, "step.rewritten", commit)
	}
	cause := fault.New(fault.Conflict,
		"the step was approved, but %s no longer has its commit %.12s; start it again, or drop it", name, step.Commit)
	_, err = Apply(tx, step.RunID, run.Event{Verb: run.Lose, Text: cause.Error()})
	return err
}

// SetMerged records that a plan's base was seen to hold the work of its branch at tip.
func SetMerged(tx *state.Tx, name, tip string, into run.BranchTip) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.Merged, record.MergedInto = tip, into
		return announce(tx, record, "plan.merged")
	})
}

// ForgetMerged undoes [SetMerged], since the base was rewound or replaced.
func ForgetMerged(tx *state.Tx, name string) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.Merged, record.MergedInto = "", run.BranchTip{}
		return nil
	})
}

// RequestUpdate asks a plan's branch to take in its base. The branch's next step
// or its final check makes the merge, and it lands once that has passed.
// With no base, a final check that has failed is only tried again.
func RequestUpdate(tx *state.Tx, name string, base run.BranchTip) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		if base.Tip != "" {
			record.Updates = record.AllUpdates()
			record.Base, record.Update = base.Name, base.Tip
		}
		record.MarkDue()
		if record.Final.State == run.FinalFailed {
			left, err := tx.StepsLeftOn(record.ProjectID, name)
			if left || err != nil {
				return err
			}
			record.Final = run.FinalCheck{}
		}
		return tx.Record(record.ProjectID, "plan.update.asked", record.PlanID, base.Name)
	})
}

// NoteRewrite precedes Gate's rewriting of a branch's history, which will hold the work of absorbed without
// those commits. Made are the new commits that are Gate's own.
func NoteRewrite(tx *state.Tx, name string, absorbed, made []string) error {
	return editBranch(tx, name, func(record *run.Branch) error {
		record.Absorbed, record.Made = append(record.Absorbed, absorbed...), append(record.Made, made...)
		record.MarkDue()
		return announce(tx, record, "plan.rewritten")
	})
}

// announce logs an event about the plan that made a branch.
func announce(tx *state.Tx, record *run.Branch, event string) error {
	plan, err := tx.Outline(record.PlanID)
	if err != nil {
		return err
	}
	return tx.Record(record.ProjectID, event, plan.ID, plan.Title())
}
