package page

import (
	"cmp"
	"net/http"
	"slices"

	"gate/domain/checks"
	"gate/domain/graph"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/tools/decide"
)

// A checkView is a command with what is known of it before any work.
type checkView struct {
	checks.Check
	Ticked bool
	State  display
	Output string
}

// ProjectChecks returns the project's checks. Their boxes are as the last trial had them.
func (v planView) ProjectChecks() (views []checkView) {
	for _, c := range v.Checks.Checks {
		view := v.viewCheck(c, "That is excused, and nothing new is.")
		view.Ticked = v.Request.Trial.ID == "" || slices.Contains(v.Request.Trial.Checks, timeline.ProjectCheck(c))
		views = append(views, view)
	}
	return views
}

// StepChecks returns the steps' own commands that are known not to pass. A missing program is named once.
func (v planView) StepChecks() (views []checkView) {
	seen := map[string]bool{}
	for _, c := range v.Checks.Checks {
		seen[cmp.Or(v.Checks.Missing[c.Command], c.Command)] = true
	}
	for _, n := range v.Request.Nodes {
		for _, gate := range n.Gates {
			view := v.viewCheck(checks.Check{Name: n.Key, Command: gate.Command}, "Its step must make it pass.")
			if cause := cmp.Or(v.Checks.Missing[gate.Command], gate.Command); view.State.Detail != "" && !seen[cause] {
				seen[cause], views = true, append(views, view)
			}
		}
	}
	return views
}

func (v planView) viewCheck(c checks.Check, ifItFails string) checkView {
	view, trial := checkView{Check: c}, v.Request.Trial
	if program := v.Checks.Missing[c.Command]; program != "" {
		view.State = display{"cannot run", bad, "It cannot run here: " + program + " is not installed."}
	}
	i := slices.IndexFunc(trial.Results, func(r timeline.TrialResult) bool { return r.Command == c.Command })
	if i < 0 {
		return view
	}
	switch result := trial.Results[i]; {
	case result.Passed:
		view.State = display{Label: "passes", Tone: good}
	case result.CannotRun != "":
		view.State, view.Output = display{"cannot run", bad, "It cannot run here: " + result.CannotRun}, result.Output
	default:
		failures := ""
		if len(result.Failures) > 0 {
			failures = ", in " + text.List(result.Failures, 5)
		}
		view.State, view.Output = display{
			"fails now", warn, "It fails already" + failures + ". " + ifItFails,
		}, result.Output
	}
	return view
}

// Passing counts the commands that passed in the last trial.
func (v planView) Passing() (count int) {
	for _, result := range v.Request.Trial.Results {
		if result.Passed {
			count++
		}
	}
	return count
}

// TakesSetup reports whether the last trial had the proposed setup.
func (v planView) TakesSetup() bool { return v.Request.Trial.Setup == v.Setup.Command }

// ShowsImpact reports whether the impact tells the reader anything. That it is unknown does
// not, if nothing was reached and the plan names no files or the project's tests run anyway.
func (v planView) ShowsImpact() bool {
	impact := v.Request.Impact
	isMoot := len(v.Request.Scope()) == 0 || checks.HasTests(v.Checks.Checks)
	return impact.Risk != graph.Unknown || len(impact.Dependents)+len(impact.Tests) > 0 || !isMoot
}

// readChoices takes the boxes of the decision's form. A form that had none for the checks unticks none.
func readChoices(r *http.Request, review *decide.PlanReview) {
	review.Setup.Take = r.PostForm.Has("setup")
	review.Reviewer.Unticked = r.PostForm.Has("reviewer-box") && !r.PostForm.Has("reviewer")
	for _, c := range review.Checks.Checks {
		if r.PostForm.Has("boxes") && !slices.Contains(r.PostForm["check"], c.Name) {
			review.Checks.Unticked = append(review.Checks.Unticked, c.Name)
		}
	}
}
