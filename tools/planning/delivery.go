package planning

import (
	"context"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/tools/branch"
	"gate/tools/tool"
)

// These bound the lists of a delivery and of a pull request, so that they fit beside the plan.
const maxDeliveryListBytes, maxCommentsBytes = 1500, 5000

// A Delivery is how a plan's branch stands, with what is left to read of its steps.
type Delivery struct {
	run.Delivery
	run.Judgement
	Truncated bool `json:"truncated,omitempty"` // run_get has all of each step
}

func deliveryOf(ctx context.Context, status *branch.Status) (Delivery, error) {
	j, err := status.Judgement(ctx)
	d := Delivery{Delivery: status.Delivery}
	d.Criteria, d.Findings = fitList(j.Criteria, &d.Truncated), fitList(j.Findings, &d.Truncated)
	d.Unreviewed, d.Untouched = fitList(j.Unreviewed, &d.Truncated), fitList(j.Untouched, &d.Truncated)
	if d.Untested = fitList(d.Untested, &d.Truncated); len(d.Untested) > 0 {
		d.Truncated = d.Truncated || len(d.Untested) < len(status.Record.Final.Untested)
	}
	return d, err
}

func fitPullRequest(view pull.View) *pull.View {
	comments := tool.Fit(view.Comments, maxCommentsBytes)
	view.Truncated = view.Truncated || len(comments) < len(view.Comments)
	view.Checks, view.Comments = fitList(view.Checks, &view.Truncated), comments
	return &view
}

// fitList notes in cut if it leaves something out.
func fitList[T any](items []T, cut *bool) []T {
	fitted := tool.Fit(items, maxDeliveryListBytes)
	*cut = *cut || len(fitted) < len(items)
	return fitted
}
