package jobs

import (
	"context"
	"time"

	"gate/store/state"
	"gate/tools/progress"
	"gate/tools/project"
)

// Waiting is embedded in the input of a tool that waits by default.
type Waiting struct {
	WaitSeconds int `json:"waitSeconds,omitempty" jsonschema:"minimum=0,maximum=600,default=45"`
}

// DefaultWaitSeconds is below the shortest time-out of a known client, which is a minute.
const DefaultWaitSeconds = 45

// Await returns once waitingFor names nothing, or the time is up. Meanwhile it
// reports what it waits for, and keeps the jobs moving.
func Await(ctx context.Context, p *project.Project, seconds int, waitingFor func(*state.Tx) (string, error)) error {
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	var reconciled time.Time
	for pause := 5 * time.Millisecond; ; pause = min(pause*5/4, 200*time.Millisecond) {
		due := time.Since(reconciled) >= time.Second
		if due {
			if err := Reconcile(ctx, p.Host); err != nil {
				return err
			}
			reconciled = time.Now()
		}
		subject, err := state.Get(ctx, p.State, waitingFor)
		if err != nil || subject == "" || !time.Now().Before(deadline) {
			return err
		}
		if due {
			progress.Report(ctx, progress.Update{Message: subject})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
