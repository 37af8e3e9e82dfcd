// Package jobs starts, runs and reaps the work that outlives a client.
//
// A job is a row, and a detached worker that holds a file lock while it lives. The lock is taken before
// the row commits and is handed to the worker alone, so a row whose lock is free is a job that was interrupted.
// [Reconcile] starts and reaps workers, and [Work] is what each of them does.
package jobs

import (
	"context"
	"os"
	"time"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/store/home"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/project"
)

// A kind is what sets one sort of job apart from the others.
type kind struct {
	// Run does the work, in the job's own process.
	Run func(context.Context, *worker) (conclusion, error)
	// Wanted reports false once somebody else has ended or replaced the work.
	Wanted func(*state.Tx, state.Job) (bool, error)
	// Abandon records that the work came to no conclusion. The verb is [run.Fail] or [run.Interrupt].
	Abandon func(tx *state.Tx, job state.Job, verb run.Verb, cause error) error
	// CleanUp, if there is one, removes the job's worktrees that hold no work.
	CleanUp func(context.Context, *project.Project, state.Job)
	// Died is the message for a job whose worker has died.
	Died string
	// Resumable says that the work goes on without its worker, so another takes that one's place.
	Resumable bool
}

var kinds = map[state.JobKind]kind{
	state.DraftJob: {
		Run: runDraft, Wanted: draftWanted, Abandon: abandonDraft,
		Died: "the worker died while drafting; ask for the plan again",
	},
	state.StepJob: {
		Run: runStep, Wanted: stepWanted, Abandon: abandonStep, CleanUp: cleanUpStep,
		Died: "the worker died, and the work is kept; call step_start to continue from it",
	},
	state.RemoteStepJob: {
		Run: runRemoteStep, Wanted: stepWanted, Abandon: abandonStep, CleanUp: cleanUpStep,
		Resumable: true,
	},
	state.FinalCheckJob: {
		Run: runFinal, Wanted: finalWanted, Abandon: abandonFinal, CleanUp: cleanUpChecks,
		Died: "its worker keeps dying",
	},
	state.PullRequestJob: {Run: runLook, Wanted: lookWanted, Abandon: abandonLook, Died: "its worker died"},
	state.TrialJob: {
		Run: runTrial, Wanted: trialWanted, Abandon: abandonTrial, CleanUp: cleanUpChecks,
		Died: "the worker died; try the checks again",
	},
}

// A conclusion stores the result of a job. It runs in the transaction that ends the job.
type conclusion func(*state.Tx) error

// abandoned is the conclusion of a job that came to none of its own.
func abandoned(job state.Job, verb run.Verb, cause error) conclusion {
	return func(tx *state.Tx) error { return kinds[job.Kind].Abandon(tx, job, verb, cause) }
}

// finish ends a job whose processes are gone.
func finish(ctx context.Context, store *state.Store, job state.Job, conclude conclusion) error {
	return store.Write(ctx, func(tx *state.Tx) error {
		if err := state.Jobs.Delete(tx, job.ID); err != nil {
			return err
		}
		return conclude(tx)
	})
}

// cleanUp ends what a job has started, and removes what holds no work. What stays is left for `gate gc`.
func cleanUp(ctx context.Context, p *project.Project, job state.Job) {
	proc.KillMarked(agent.RunVariable + "=" + job.ID)
	proc.KillRecorded(p.Host.Home.Lock(job.ID))
	_ = os.RemoveAll(p.Host.Home.Scratch(job.ID))
	if more := kinds[job.Kind].CleanUp; more != nil {
		more(ctx, p, job)
	}
}

// stopGrace is how long a worker gets to end its agent in good order.
const stopGrace = 3 * time.Second

// Stop waits for the worker of a job that has been cancelled. If that lingers, it ends all of the job's processes.
func Stop(dir home.Dir, jobID string) {
	deadline := time.Now().Add(stopGrace)
	// A worker that has let go of its lock has cleaned up, and may be launching other jobs.
	for proc.Held(dir.Lock(jobID)) {
		if time.Now().After(deadline) {
			proc.KillMarked(project.WorkerVariable + "=" + jobID)
			proc.KillMarked(agent.RunVariable + "=" + jobID)
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
