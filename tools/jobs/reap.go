package jobs

import (
	"context"
	"errors"
	"os"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/project"
	"gate/tools/proposal"
)

func (r *reconciler) reap(ctx context.Context) error {
	jobs, err := state.Get(ctx, r.store, state.Jobs.All)
	for _, job := range jobs {
		// Holding the lock keeps the job from being launched again, or reaped twice.
		lock, lockErr := proc.TryLock(r.host.Home.Lock(job.ID))
		if errors.Is(lockErr, proc.ErrLocked) {
			continue
		}
		if lockErr == nil {
			lockErr = r.bury(ctx, job)
			lock.Release()
		}
		err = errors.Join(err, lockErr)
	}
	return err
}

func (r *reconciler) bury(ctx context.Context, job state.Job) error {
	_, err := state.Get(ctx, r.store, func(tx *state.Tx) (state.Job, error) { return state.Jobs.Get(tx, job.ID) })
	if fault.Is(err, fault.NotFound) {
		return nil // it ended in good order since it was listed
	}
	p, err := r.host.Stored(ctx, job.ProjectID)
	if err != nil {
		return err
	}
	r.changed = append(r.changed, p.ID)
	CleanUp(ctx, p, job)
	return r.store.Write(ctx, func(tx *state.Tx) error {
		if err := completeLanding(ctx, tx, p, job); err != nil {
			return err
		}
		cause := fault.New(fault.Interrupted, "the worker died, and the work is kept; call step_start to continue from it")
		if job.StepID == "" {
			cause = fault.New(fault.Interrupted, "the worker died while drafting; ask for the plan again")
		}
		return Abandon(tx, job, run.Interrupted, cause)
	})
}

// completeLanding approves a run whose worker died between moving the plan's branch and saying so.
func completeLanding(ctx context.Context, tx *state.Tx, p *project.Project, job state.Job) error {
	r, err := attempt.Active(tx, job.ID)
	if err != nil || !r.Landing {
		return nil // it is a draft, it has ended, or it never came that far
	}
	plan, err := state.Requests.Get(tx, r.PlanID)
	if err != nil {
		return err
	}
	if landed, _ := attempt.OnBranch(ctx, p, plan.Branch, r.Commit); !landed {
		return nil
	}
	return attempt.Move(tx, &r, run.Succeeded)
}

// Kill ends every process of a job but the calling one.
func Kill(jobID string) { proc.KillMarked(agent.RunVariable + "=" + jobID) }

// CleanUp ends a job's other processes, and removes what holds no work.
func CleanUp(ctx context.Context, p *project.Project, job state.Job) {
	Kill(job.ID)
	// What cannot be removed now is left for `gate gc`.
	_ = os.RemoveAll(p.Host.Home.Scratch(job.ID))
	if job.StepID == "" {
		return
	}
	if worktree := attempt.WorktreeOf(p, job.StepID); !worktree.Ready {
		_ = worktree.Discard(ctx, p)
	}
}

// Abandon ends a job whose processes are gone. If its work was still under
// way, that ends too, with the given status and cause.
func Abandon(tx *state.Tx, job state.Job, status run.Status, cause error) error {
	if err := state.Jobs.Delete(tx, job.ID); err != nil || cause == nil {
		return err
	}
	if job.StepID == "" {
		return proposal.Fail(tx, job.ID, fault.From(cause).Error())
	}
	r, err := state.Runs.Get(tx, job.ID)
	if err != nil || r.Status != run.Running && r.Status != run.Checking {
		return err
	}
	return attempt.End(tx, &r, status, cause)
}
