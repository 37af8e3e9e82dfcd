package jobs

import (
	"context"
	"time"

	"gate/domain/run"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
)

// runLook looks at a pull request once. That records what it sees as it goes, and when to look next.
func runLook(ctx context.Context, w *worker) (conclusion, error) {
	return func(*state.Tx) error { return nil }, branch.Follow(ctx, w.p, w.job.Branch)
}

func lookWanted(*state.Tx, state.Job) (bool, error) { return true, nil }

func abandonLook(tx *state.Tx, job state.Job, _ run.Verb, cause error) error {
	return engine.EndLook(tx, job.Branch, false, time.Time{}, cause)
}
