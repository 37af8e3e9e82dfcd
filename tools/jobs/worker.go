package jobs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"runtime/debug"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/execute"
	"gate/tools/project"
)

// pollInterval is how soon a worker notices a cancellation or an answer.
const pollInterval = 200 * time.Millisecond

// errUnfinished is how a resumable job says that it must stay, for another worker to take up.
var errUnfinished = errors.New("the job goes on")

// A worker is the process that does one job.
type worker struct {
	p       *project.Project
	job     state.Job
	machine execute.Machine
	log     *execute.Transcript
}

// Work does the job whose lock this process holds, and ends it exactly once.
func Work(ctx context.Context, host *project.Host, jobID string, lock *proc.Lock) error {
	store, err := host.State(ctx)
	if err != nil {
		return err
	}
	job, err := state.Jobs.Load(ctx, store, jobID)
	if err != nil {
		return err
	}
	p, err := host.Stored(ctx, job.ProjectID)
	if err != nil {
		return err
	}
	p.RegisterClient() // it was started in the environment of one of that project's clients

	conclude, cause := (&worker{p: p, job: job}).perform(ctx)
	stopped := cause != nil && ctx.Err() != nil
	if errors.Is(cause, errUnfinished) || stopped && kinds[job.Kind].Resumable {
		return nil
	}
	if stopped {
		cause = fault.New(fault.Interrupted, "the worker was told to stop, and the work is kept; start it again")
	}
	verb := run.Fail
	if stopped || fault.Is(cause, fault.Interrupted) && job.Kind != state.RemoteStepJob {
		verb = run.Interrupt
	}

	ctx = context.WithoutCancel(ctx)
	cleanUp(ctx, p, job)
	if cause == nil {
		cause = finish(ctx, store, job, conclude)
	}
	if cause != nil {
		if err := finish(ctx, store, job, abandoned(job, verb, cause)); err != nil {
			return errors.Join(cause, err)
		}
	}
	lock.Release()
	Settle(ctx, p)
	host.Page(ctx) // its server tells the human, and watches what is left
	if _, err := p.Worktrees().Trim(ctx, p.Config.MaxParallel); err != nil {
		slog.Warn("a spare worktree was not removed", "cause", err)
	}
	return nil
}

// perform gives the job its variables and its transcript, and runs it for as long as it is wanted.
func (w *worker) perform(ctx context.Context) (conclude conclusion, err error) {
	if _, err := w.p.Host.Open(ctx, w.p.ID); err != nil {
		return nil, err // its repository is gone
	}
	// All that the job starts inherits these. They go again, since this process then starts other jobs.
	restore, err := setVariables(w.variables())
	defer restore()
	if err != nil {
		return nil, err
	}

	w.machine = execute.Machine{Pool: w.p.Worktrees(), Config: w.p.Config, Settings: w.p.Settings()}
	if err := w.machine.OpenTranscript(w.job.ID); err != nil {
		return nil, err
	}
	w.log = w.machine.Log
	defer w.log.Close()
	defer func() {
		if cause := recover(); cause != nil {
			w.log.Note("%s", debug.Stack())
			err = fault.New(fault.Internal, "the worker hit a bug in Gate (%v); please report it", cause)
		}
		if err != nil && !errors.Is(err, errUnfinished) {
			err = w.log.MaskFault(err)
			w.log.Note("%v", err)
		}
	}()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go w.watch(ctx, cancel)
	return kinds[w.job.Kind].Run(ctx, w)
}

func (w *worker) variables() map[string]string {
	variables := map[string]string{}
	// A runner has its own, and these may name a Temporal that the project's tests use.
	if w.job.Kind != state.RemoteStepJob {
		maps.Copy(variables, w.p.Settings().Env)
	}
	variables[agent.RunVariable] = w.job.ID
	variables["GIT_CEILING_DIRECTORIES"] = w.p.Worktrees().Ceiling()
	return variables
}

func setVariables(variables map[string]string) (restore func(), err error) {
	var undo []func() error
	restore = func() {
		for _, f := range undo {
			_ = f() // the name was usable a moment ago
		}
	}
	for name, value := range variables {
		old, wasSet := os.LookupEnv(name)
		if err := os.Setenv(name, value); err != nil {
			return restore, fault.New(fault.ConfigInvalid,
				"the project's env has the unusable variable %q; correct it in config.toml", name)
		}
		if wasSet {
			undo = append(undo, func() error { return os.Setenv(name, old) })
		} else {
			undo = append(undo, func() error { return os.Unsetenv(name) })
		}
	}
	return restore, nil
}

// watch cancels the work once somebody else has ended it.
func (w *worker) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	read := func(tx *state.Tx) (bool, error) { return kinds[w.job.Kind].Wanted(tx, w.job) }
	for proc.Sleep(ctx, pollInterval) {
		// A read that fails is no reason to throw work away.
		if wanted, err := state.Get(ctx, w.p.State, read); err == nil && !wanted {
			cancel(fault.New(fault.Cancelled, "the job was ended from outside; its work is kept"))
		}
	}
}
