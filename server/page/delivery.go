package page

import (
	"time"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/jobs"
)

// Working reports whether the plan is accepted, and has work left.
func (v planView) Working() bool { return v.Delivery.State == run.DeliveryWorking }

// Held reports whether the plan's drafting waits for a usage limit to end.
func (v planView) Held() bool { return v.Request.HeldAt(time.Now()) }

// CanReground reports whether a new draft could take the plan's place.
func (v planView) CanReground() bool {
	r := &v.Request
	unfinished := r.Status != timeline.Accepted || v.Working() || v.Delivery.State == run.DeliveryFailing
	return unfinished && v.Successor == nil && r.Amends == "" && r.ReplacedBy == "" && r.Status != timeline.Drafting &&
		(r.Status != timeline.Rejected || r.Error == "")
}

// Waived lists the checks of the plan that the human did without.
func (v planView) Waived() (checks []timeline.Check) {
	for _, step := range v.Summary.Steps {
		checks = append(checks, step.Waived()...)
	}
	return checks
}

// Final displays the last final check.
func (v planView) Final() display { return ofFinal(v.Summary.Final, v.Delivery) }

// FinalRan reports whether the final check has a transcript. It runs nothing that the last step has passed on the same commit.
func (v planView) FinalRan() bool {
	return jobs.ReadTranscript(v.Project.Host.Home, v.Summary.Final.ID, 0, 0).Size > 0
}
