// Package worker does one job in a process of its own: it drafts a plan, or
// takes a step from its brief to the plan's branch.
package worker

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/jobs"
	"gate/tools/project"
)

// pollInterval is how soon a worker notices a cancellation or an answer.
const pollInterval = 200 * time.Millisecond

// Work does the job whose lock this process holds, and ends it exactly once.
func Work(ctx context.Context, host *project.Host, jobID string, lock *proc.Lock) error {
	store, err := host.State(ctx)
	if err != nil {
		return err
	}
	job, err := state.Get(ctx, store, func(tx *state.Tx) (state.Job, error) { return state.Jobs.Get(tx, jobID) })
	if err != nil {
		return err
	}
	p, err := host.Stored(ctx, job.ProjectID)
	if err != nil {
		return err
	}
	cause, status := perform(ctx, p, job), run.Failed
	if ctx.Err() != nil && cause != nil {
		cause, status = fault.New(fault.Interrupted, "the worker was told to stop, and the work is kept; start it again"), run.Interrupted
	}

	ctx = context.WithoutCancel(ctx)
	jobs.CleanUp(ctx, p, job)
	if err := store.Write(ctx, func(tx *state.Tx) error { return jobs.Abandon(tx, job, status, cause) }); err != nil {
		return errors.Join(cause, err)
	}
	lock.Release()
	jobs.Settle(ctx, p)
	return nil
}

func perform(ctx context.Context, p *project.Project, job state.Job) (err error) {
	if _, err := p.Host.Open(ctx, p.ID); err != nil {
		return err
	}
	// This process serves one project, so all that it starts may inherit that project's variables.
	for name, value := range p.Settings().Env {
		if err := os.Setenv(name, value); err != nil {
			return fault.New(fault.ConfigInvalid, "the project's env has the unusable name %q; correct it in config.toml", name)
		}
	}
	log, err := openTranscript(p, job.ID)
	if err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			log.note("%s", debug.Stack())
			err = fault.New(fault.Internal, "the worker hit a bug in Gate (%v); please report it", cause)
		}
		if err != nil {
			err = log.maskFault(err)
			log.note("%v", err)
		}
		log.close()
	}()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go watch(ctx, p, job, cancel)
	if job.StepID == "" {
		return draft(ctx, p, job.ID, log)
	}
	return runStep(ctx, p, job.ID, log)
}

// watch cancels the work once somebody else has ended it.
func watch(ctx context.Context, p *project.Project, job state.Job, cancel context.CancelCauseFunc) {
	for sleep(ctx, pollInterval) {
		over, _ := state.Get(ctx, p.State, func(tx *state.Tx) (bool, error) {
			if job.StepID == "" {
				request, err := state.Requests.Get(tx, job.ID)
				return err == nil && request.Status != timeline.Drafting, err
			}
			r, err := state.Runs.Get(tx, job.ID)
			return r.Status.Ended(), err
		})
		if over {
			cancel(fault.New(fault.Cancelled, "the job was ended from outside; its work is kept"))
		}
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
