// Package jobs starts and reaps the work that outlives a client.
//
// A job is a row, and a detached worker that holds a file lock while it lives.
// The lock is taken before the row commits and is handed to the worker alone,
// so a row whose lock is free is a job that was interrupted.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/project"
	"gate/tools/tool"
)

// Reconcile reaps interrupted jobs and starts those that may start, in every
// project. It also mirrors the projects that changed, which callers may add to.
func Reconcile(ctx context.Context, host *project.Host, changed ...string) error {
	if host.InRun != "" {
		return nil
	}
	// Once a job is claimed it must be launched, even if the caller has left.
	ctx = context.WithoutCancel(ctx)
	settings, err := host.Home.Config()
	if err != nil {
		return err
	}
	store, err := host.State(ctx)
	if err != nil {
		return err
	}
	r := &reconciler{host: host, store: store, settings: settings, changed: changed}
	err = errors.Join(r.reap(ctx), r.launch(ctx))
	slices.Sort(r.changed)
	for _, id := range slices.Compact(r.changed) {
		if p, err := host.Open(ctx, id); err == nil {
			if err := p.Mirror(ctx); err != nil {
				slog.Warn("the mirror is out of date", "cause", err)
			}
		}
	}
	return err
}

// Settle follows a change to a project. That change has taken effect whatever
// happens here, and the next Reconcile tries again.
func Settle(ctx context.Context, p *project.Project) {
	if err := Reconcile(ctx, p.Host, p.ID); err != nil {
		slog.Warn("jobs were not reconciled", "cause", err)
	}
}

// Commit is [tool.Commit] followed by [Settle].
func Commit[Out any](ctx context.Context, c *tool.Command, f func(*state.Tx) (Out, error)) (Out, error) {
	out, err := tool.Commit(ctx, c, f)
	if err == nil {
		Settle(ctx, c.Project)
	}
	return out, err
}

type reconciler struct {
	host     *project.Host
	store    *state.Store
	settings config.Config
	changed  []string
	claimed  []claim
}

type claim struct {
	state.Job
	lock *proc.Lock
}

func (r *reconciler) launch(ctx context.Context) error {
	// Most calls find nothing to do, and need not queue for the right to write.
	if due, err := state.Get(ctx, r.store, r.survey); err != nil || due.empty() {
		return err
	}
	err := r.store.Write(ctx, r.claimAll)
	var failures []error
	for _, c := range r.claimed {
		if err == nil {
			if cause := r.host.Launcher.StartWorker(c.ID, c.lock); cause != nil {
				cause = fault.New(fault.Internal, "the worker did not start (%w); run `gate doctor`", cause)
				failures = append(failures, r.store.Write(ctx, func(tx *state.Tx) error { return Abandon(tx, c.Job, run.Failed, cause) }))
			}
		}
		c.lock.Release()
	}
	return errors.Join(append(failures, err)...)
}

// claimAll surveys again, now that nobody else can write, and acts on what is due.
func (r *reconciler) claimAll(tx *state.Tx) error {
	due, err := r.survey(tx)
	if err != nil {
		return err
	}
	for _, expired := range due.expired {
		r.changed = append(r.changed, expired.ProjectID)
		cause := fault.New(fault.Interrupted, "the claim expired, and its work is kept; call step_claim or step_start")
		if err := attempt.End(tx, &expired, run.Interrupted, cause); err != nil {
			return err
		}
	}
	for _, planID := range due.exhausted {
		if err := state.AutoRuns.Delete(tx, planID); err != nil {
			return err
		}
	}
	for _, draft := range due.drafts {
		if _, err := r.claim(tx, state.Job{ID: draft.ID, ProjectID: draft.ProjectID}); err != nil {
			return err
		}
	}
	for _, next := range due.runs {
		claimed, err := r.claim(tx, state.Job{ID: next.ID, ProjectID: next.ProjectID, StepID: next.StepID})
		if claimed && next.Status != run.Checking {
			r.changed = append(r.changed, next.ProjectID)
			err = attempt.Move(tx, &next, run.Running)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) claim(tx *state.Tx, job state.Job) (bool, error) {
	lock, err := proc.TryLock(r.host.Home.Lock(job.ID))
	if errors.Is(err, proc.ErrLocked) {
		return false, nil // its last worker is just leaving, and reconciles when it has
	} else if err != nil {
		return false, err
	}
	r.claimed = append(r.claimed, claim{job, lock})
	return true, state.Jobs.Put(tx, job)
}
