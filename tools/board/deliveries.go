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

// The kinds of item about a plan's branch.
const (
	FailingPlan = "failing_plan"
	BlockedPlan = "blocked_plan" // by a base that conflicts, is gone or is rewritten, or by a checkout of its branch
	PullRequest = "pull_request"
)

// maxDeliveries bounds the plans that git is asked about: the latest whose branches exist and are not merged.
const maxDeliveries = 20

func (b *inbox) addDeliveries(ctx context.Context) error {
	names, err := b.deliveries(ctx)
	for _, name := range names {
		status, statusErr := branch.StatusOf(ctx, b.p, name)
		if err = errors.Join(err, statusErr); statusErr == nil {
			b.addDelivery(status)
			b.addPullRequest(status)
		}
	}
	return err
}

// deliveries names the branches that may wait for the human.
func (b *inbox) deliveries(ctx context.Context) (names []string, err error) {
	var records []run.Branch
	err = b.p.State.Read(ctx, func(tx *state.Tx) error {
		followed, err := tx.Followed(b.p.ID)
		for _, request := range followed {
			names = append(names, request.Branch)
		}
		if err == nil {
			records, err = tx.Undelivered(b.p.ID)
		}
		return err
	})
	if err != nil || len(records) == 0 {
		return names, err
	}
	tips, err := b.p.Repo.Branches(ctx)
	records = slices.DeleteFunc(records, func(record run.Branch) bool {
		return tips[record.Name] == "" || slices.Contains(names, record.Name)
	})
	for i, record := range records {
		if i >= len(records)-maxDeliveries || record.Final.State == run.FinalFailed {
			names = append(names, record.Name)
		}
	}
	return names, err
}

func (b *inbox) addPullRequest(s *branch.Status) {
	news := s.News()
	if news == "" {
		return
	}
	// A dismissed request returns with its next news.
	key := fmt.Sprintf("pull:%s:%.4x", s.Plan.ID, sha256.Sum256([]byte(news+s.Pull.LastNews.String())))
	b.add(Entry{Item: Item{Key: key, Kind: PullRequest, SubjectID: s.Plan.ID, Title: s.Plan.Title(), Detail: news}},
		Action{"Analyze", "planning_get", Arguments{PlanningID: s.Plan.ID}})
}

func (b *inbox) addDelivery(s *branch.Status) {
	entry := Entry{Item: Item{SubjectID: s.Plan.ID, Title: s.Plan.Title(), Detail: s.Reason}}
	switch {
	case s.State == run.DeliveryFailing && !finishIsSeenTo(s):
		entry.Kind = FailingPlan
	case s.State == run.DeliveryConflicts || s.State == run.DeliveryNeedsBase || s.Held:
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
