package project

import (
	"context"

	"gate/store/proc"
)

// A Launcher starts Gate's own background processes. It is the one place that
// an executor on another machine would take.
type Launcher interface {
	// StartWorker starts the worker of a job, and hands it the job's lock.
	StartWorker(jobID string, lock *proc.Lock) error
	// PageURL returns the page's address, starting its server if none runs.
	PageURL(ctx context.Context) (string, error)
}
