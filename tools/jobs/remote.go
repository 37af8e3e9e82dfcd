package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/execute"
	"gate/tools/leak"
	"gate/tools/project"
	"gate/tools/remote"
	"gate/tools/worktree"
)

// A remoteJob is a stepJob whose execution is on a runner. All that it knows is in the
// job's row and the workflow's history, so another worker can take it up at any point.
type remoteJob struct {
	*stepJob
	row      state.Job // as last stored
	need     remote.Need
	workflow remote.Workflow
	refs     remote.Refs

	mirroring sync.Mutex // guards the copy of the runner's worktree
	mirrored  snapshot
	fetching  sync.Mutex
	pushing   sync.Mutex
	pushed    run.Target // the last that this worker pushed

	waitsMu sync.Mutex
	waits   [waitPlaces]string
}

// newWorkflowID returns the id in Temporal for one job of a run.
func newWorkflowID(runID string) string { return state.NewID(runID) }

// Workflows lists the ids of those that a project's jobs have.
func Workflows(ctx context.Context, p *project.Project) (ids []string, err error) {
	jobs, err := state.Get(ctx, p.State, func(tx *state.Tx) ([]state.Job, error) { return state.Jobs.Of(tx, p.ID) })
	for _, job := range jobs {
		if job.Kind == state.RemoteStepJob {
			ids = append(ids, job.Workflow)
		}
	}
	return ids, err
}

// runRemoteStep sends a step to the plan's queue, or takes up one that was sent, and follows it to its end.
func runRemoteStep(ctx context.Context, w *worker) (conclusion, error) {
	lasting := context.WithoutCancel(ctx) // the workflow of a run that has ended must still be withdrawn
	local, err := newStepJob(lasting, w)
	if err != nil {
		return nil, err
	}
	j := &remoteJob{stepJob: local, row: w.job}
	j.need = remote.NewNeed(j.p.Host.Version, j.run.Repository, j.agent().Name, j.reviewing().Named)
	defer j.disconnect()

	result, err := j.await(ctx)
	if err == nil {
		err = j.collect(ctx, result)
	}
	if err != nil {
		if _, ended := j.current(lasting); ctx.Err() != nil && ended == nil {
			return nil, fault.New(fault.Interrupted,
				"this worker was told to stop; the step goes on, and the next call to Gate takes it up")
		}
		if !j.withdraw(lasting, err) {
			return nil, errUnfinished
		}
		return nil, err
	}
	if result.Fault != nil {
		return j.holdOrFail(result.Fault)
	}
	if err := j.verify(ctx, result); err != nil {
		return nil, err
	}
	return j.decide(ctx, result.Outcome)
}

// await returns the result of the job's workflow, which it starts if need be.
func (j *remoteJob) await(ctx context.Context) (remote.Result, error) {
	if err := j.retry(ctx, func() error { return j.connect(ctx) }); err != nil {
		return remote.Result{}, err
	}
	// Whoever waited for these has died. Those that the runner still waits for are asked again.
	err := j.p.State.Write(ctx, func(tx *state.Tx) error {
		if err := engine.Annotate(tx, j.run.ID, func(r *run.Run) { r.Waiting = "" }); err != nil {
			return err
		}
		return engine.ExpireQuestions(tx, j.run.ID)
	})
	if err != nil {
		return remote.Result{}, err
	}
	for {
		if !j.row.Sent {
			if err := j.dispatch(ctx); err != nil {
				return remote.Result{}, err
			}
		}
		result, err := j.follow(ctx, false)
		if !errors.Is(err, remote.ErrGone) {
			return result, err
		}
		j.log.Note("Temporal no longer knows the step, so it is sent again with its last pushed work.")
		if err := j.restart(ctx); err != nil {
			return result, err
		}
	}
}

func (j *remoteJob) connect(ctx context.Context) (err error) {
	j.workflow.ID = j.row.Workflow
	if j.workflow.Client == nil {
		if j.workflow.Client, err = remote.NewClient(j.p.Config.Temporal, slog.DiscardHandler); err != nil {
			return err
		}
	}
	accepted := j.run.Runners
	url, err := j.p.Repo.RemoteURL(ctx, accepted.Remote)
	if err != nil {
		return err
	}
	if config.Repository(url) != accepted.Repository {
		return fault.New(fault.ConfigInvalid,
			"the plan was accepted to run through %s, and the remote %q now leads to %s; "+
				"set it back, or stop the step and re-ground the plan",
			accepted.Repository, accepted.Remote, config.Repository(url))
	}
	j.refs = remote.Refs{Repo: j.p.Repo, URL: url, Prefix: remote.PrefixOf(j.p.ID, j.row.Workflow)}
	return nil
}

func (j *remoteJob) disconnect() {
	if j.workflow.Client != nil {
		j.workflow.Close()
	}
}

// inWorktree gives f the step's worktree on this machine, which may not exist.
func (j *remoteJob) inWorktree(ctx context.Context, f func(*worktree.Tree) error) error {
	worktrees := j.p.Worktrees()
	unlock, err := proc.WaitLock(ctx, worktrees.Lock(j.step.ID))
	if err != nil {
		return err
	}
	defer unlock()
	return f(worktrees.Of(j.step.ID))
}

// dispatch pushes the base and the kept work, and queues the order.
func (j *remoteJob) dispatch(ctx context.Context) error {
	spec, err := j.spec(ctx, execute.Work)
	if err != nil {
		return err
	}
	commitAndRemove := func(t *worktree.Tree) error {
		return t.CommitAndRemove(ctx, spec.Branch, j.step.Files, spec.StoppedInChecks)
	}
	if err := j.inWorktree(ctx, commitAndRemove); err != nil {
		return err
	}
	spec.StoppedInChecks = false
	if err := j.scanner().RequirePushable(ctx, spec.Target.Commits()...); err != nil {
		return err
	}
	work, err := j.maskedWork(ctx, spec)
	if err != nil {
		return err
	}
	// A command line may hold a key, and the runner has its own.
	spec.Agent.ACP, spec.Agent.Home, spec.Agent.Transport = nil, "", ""
	order := remote.Order{Need: j.need, Refs: j.refs.Prefix, CommitMessage: j.p.Settings().CommitMessage}
	if order.Spec, err = json.Marshal(spec); err != nil {
		return err
	}
	if err := j.retry(ctx, func() error { return j.refs.Push(ctx, 0, work, spec.Target.Commits()...) }); err != nil {
		return err
	}
	if err := j.retry(ctx, func() error { return j.workflow.Start(ctx, j.run.Queue, order) }); err != nil {
		return err
	}
	j.log.Note("Sent to the queue %q.", j.run.Queue)
	j.row.Sent, j.pushed = true, spec.Target
	return j.save(context.WithoutCancel(ctx))
}

func (j *remoteJob) scanner() leak.Scanner {
	return leak.Scanner{Repo: j.p.Repo, Masker: j.log.Masker}
}

// maskedWork returns the work that earlier attempts have left on the step's branch, if any, once it has no secret.
func (j *remoteJob) maskedWork(ctx context.Context, spec execute.Spec) (string, error) {
	work, err := j.p.Repo.Tip(ctx, spec.Branch)
	if err != nil || work == "" {
		return "", err
	}
	masked, leaks, err := j.scanner().Masked(ctx, work, spec.Given()...)
	if err != nil || masked == work {
		return masked, err
	}
	if err := j.p.Repo.Keep(ctx, work); err != nil {
		return "", err
	}
	j.log.Note("The work goes to the runner with its secrets masked, since %s. It is kept as it was in the commit %.12s.",
		text.List(leak.Describe(leaks), 3), work)
	return masked, j.adopt(ctx, masked)
}

func (j *remoteJob) save(ctx context.Context) error {
	return j.p.State.Write(ctx, func(tx *state.Tx) error { return state.Jobs.Put(tx, j.row) })
}

// restart gives the job a new workflow, which goes on from the old one's work.
func (j *remoteJob) restart(ctx context.Context) error {
	if err := j.retry(ctx, func() error { return j.salvage(ctx) }); err != nil {
		return err
	}
	j.removeRefs(ctx)
	j.row.Workflow, j.row.Sent, j.row.Heard = newWorkflowID(j.row.ID), false, 0
	j.workflow.ID, j.refs.Prefix = j.row.Workflow, remote.PrefixOf(j.p.ID, j.row.Workflow)
	if err := j.save(ctx); err != nil {
		return err
	}
	return j.p.State.Read(ctx, j.load)
}

// fetch brings commits that the runner has pushed.
func (j *remoteJob) fetch(ctx context.Context, commits ...string) error {
	j.fetching.Lock()
	defer j.fetching.Unlock()
	return j.retry(ctx, func() error { return j.refs.Obtain(ctx, commits...) })
}

// verify requires work that is said to have passed to be the commit that was inspected here, with all of its checks.
func (j *remoteJob) verify(ctx context.Context, result remote.Result) error {
	r, err := j.current(ctx)
	if err != nil || result.Outcome.Problem.Exists() {
		return err
	}
	notPassed := func(gate timeline.Check) bool {
		return !slices.ContainsFunc(result.Outcome.Checks, func(e run.Evidence) bool {
			return e.GateID == gate.ID && e.Commit == r.Commit && e.Passed
		})
	}
	if r.Commit == "" || r.Commit != result.Work || slices.ContainsFunc(j.step.RequiredChecks(), notPassed) {
		return fault.New(fault.Conflict,
			"the runner %s returned work that did not pass the step's checks as it is; start the step again", r.Runner)
	}
	return nil
}
