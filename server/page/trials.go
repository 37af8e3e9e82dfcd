package page

import (
	"slices"

	"gate/domain/run"
	"gate/domain/timeline"
)

// A trialView is a further run of a check, shown by what it means. Each is listed once.
type trialView struct {
	display
	Check string // its title, if the step has several
}

func trialsOf(proof run.Proof, checks []timeline.Check) (views []trialView) {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c timeline.Check) bool { return c.Command == "" })
	for _, trial := range proof.Runs {
		view := trialView{display: meaningOf(trial, proof)}
		i := slices.IndexFunc(checks, func(c timeline.Check) bool { return c.ID == trial.GateID })
		if i >= 0 && len(checks) > 1 {
			view.Check = checks[i].Title
		}
		if !slices.Contains(views, view) {
			views = append(views, view)
		}
	}
	return views
}

// meaningOf judges a further run. A failure is the best result of one, and the worst of another.
func meaningOf(trial run.Trial, proof run.Proof) display {
	const expected, alarming, neutral = "as it should", "a bad sign", "for comparison"
	failed := trial.Verdict == run.CheckFailed
	hasNewTests := slices.ContainsFunc(proof.Runs, func(other run.Trial) bool {
		return other.GateID == trial.GateID && other.On == run.OnOldCode
	})
	switch trial.On {
	case run.OnOldTests:
		if !failed {
			return display{expected, good, "The old tests pass on the new code."}
		} else if doubted(proof, trial.GateID, run.TestChanged) {
			return display{alarming, bad, "The old tests fail on the new code."}
		}
		return display{neutral, quiet, "The old tests fail on the new code, in ways that are not held against it."}
	case run.OnOldCode:
		if failed && len(proof.Details) > 0 {
			return display{neutral, quiet, "The new tests fail on the old code."}
		} else if failed {
			return display{expected, good, "The new tests fail on the old code."}
		}
		return display{"shows nothing", warn, "The new tests pass on the old code too."}
	case run.OnBase:
		if failed && proof.Level == run.Proven && !hasNewTests && len(proof.Details) == 0 {
			return display{expected, good, "It fails before the change."}
		}
		return display{neutral, quiet, "It " + string(trial.Verdict) + " before the change."}
	case run.OnCommit:
		if failed {
			return display{alarming, bad, "It failed in a fresh copy of the change."}
		}
		return display{expected, good, "It passed in a fresh copy of the change."}
	case run.OnUnsilenced:
		if failed && doubted(proof, trial.GateID, run.Silenced) {
			return display{alarming, bad, "It fails without the new suppressions and settings."}
		}
	case run.OnPlanted:
		if doubted(proof, trial.GateID, run.RunnerTampered) {
			return display{alarming, bad, "Tests that Gate planted to fail did not."}
		}
		return display{expected, good, "Tests that Gate planted to fail did fail."}
	}
	return display{neutral, quiet, "It " + string(trial.Verdict) + " " + trial.On.Meaning() + "."}
}
