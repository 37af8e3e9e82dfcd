package board

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
)

// The kinds of item about a plan that has no step left.
const (
	FailingPlan = "failing_plan"
	BlockedPlan = "blocked_plan" // by its base, which conflicts with it, is gone or is rewritten
)

// maxDeliveries bounds the plans that git is asked about: the latest whose branches exist and are not merged.
const maxDeliveries = 20

func (b *inbox) addDeliveries(ctx context.Context) error {
	records, err := state.Get(ctx, b.p.State, func(tx *state.Tx) ([]run.Branch, error) { return tx.Undelivered(b.p.ID) })
	if err != nil || len(records) == 0 {
		return err
	}
	tips, err := b.p.Repo.Branches(ctx)
	records = slices.DeleteFunc(records, func(record run.Branch) bool { return tips[record.Name] == "" })
	for i, record := range records {
		if i < len(records)-maxDeliveries && record.Final.State != run.FinalFailed {
			continue
		}
		status, statusErr := branch.StatusOf(ctx, b.p, record.Name)
		if err = errors.Join(err, statusErr); statusErr == nil {
			b.addDelivery(status)
		}
	}
	return err
}

func (b *inbox) addDelivery(s *branch.Status) {
	entry := Entry{Item: Item{SubjectID: s.Plan.ID, Title: s.Plan.Title(), Detail: s.Reason}}
	switch {
	case s.State == run.DeliveryFailing && !finishIsSeenTo(s):
		entry.Kind = FailingPlan
	case s.State == run.DeliveryConflicts || s.State == run.DeliveryNeedsBase:
		entry.Kind = BlockedPlan
	default:
		return
	}
	// A dismissed plan returns when it is stuck anew.
	entry.Key = fmt.Sprintf("%s:%s:%.4x", s.State, s.Plan.ID, sha256.Sum256([]byte(s.Commit+s.Reason)))
	b.add(entry, Action{"Analyze", "planning_get", Arguments{PlanningID: s.Plan.ID}})
}

// finishIsSeenTo reports whether the step that is to put a plan right starts by itself, or is an item of its own.
func finishIsSeenTo(s *branch.Status) bool {
	step := s.Finishing
	return step != nil && (step.Status == timeline.Failed || step.Status == timeline.Planned && s.Plan.RunsByItself())
}
