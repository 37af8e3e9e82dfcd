package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/execute"
	"gate/tools/project"
)

// A stepJob takes a run from the phase that its worker finds it in to the next at which it waits.
// It writes the spec of an execution, stores what that reports, and decides what its outcome means.
type stepJob struct {
	*worker
	// As the job found them:
	run      run.Run
	attempts []run.Run      // all of the step's, oldest first
	answers  []run.Question // that the human has given to any of them
	step     timeline.Node
	plan     timeline.Request
	record   run.Branch // of the plan

	agentsHost func() *project.Host // for the tools that its agent calls
}

var tasks = map[run.Phase]execute.Task{
	run.Working:    execute.Work,
	run.Preparing:  execute.Prepare,
	run.UnderCheck: execute.Check,
	run.Merging:    execute.Merge,
}

func runStep(ctx context.Context, w *worker) (conclusion, error) {
	j, err := newStepJob(ctx, w)
	if err != nil {
		return nil, err
	}
	spec, err := j.spec(ctx, tasks[j.run.Phase])
	if err != nil {
		return nil, err
	}
	j.machine.Sandbox = j.plan.Sandbox
	outcome, err := execute.Run(ctx, spec, j.machine, j)
	if err != nil {
		return j.holdOrFail(err)
	}
	if spec.Task == execute.Prepare {
		spec.Brief.Problem = outcome.Problem
		return j.handOver(spec.Brief), nil
	}
	return j.decide(ctx, outcome)
}

func newStepJob(ctx context.Context, w *worker) (*stepJob, error) {
	j := &stepJob{worker: w}
	j.agentsHost = sync.OnceValue(func() *project.Host {
		return w.p.Host.ForAgent(w.job.ID, w.p.Host.Home.Worktree(w.job.StepID))
	})
	return j, w.p.State.Read(ctx, j.load)
}

func (j *stepJob) load(tx *state.Tx) (err error) {
	if j.run, err = state.Runs.Get(tx, j.job.ID); err != nil {
		return err
	}
	if j.attempts, err = tx.RunsOfStep(j.run.StepID); err != nil {
		return err
	}
	for _, attempt := range j.attempts {
		answers, err := tx.AnswersOf(attempt.ID)
		if err != nil {
			return err
		}
		j.answers = append(j.answers, answers...)
	}
	if j.step, err = state.Nodes.Get(tx, j.run.StepID); err != nil {
		return err
	}
	if j.plan, err = state.Requests.Get(tx, j.run.PlanID); err != nil {
		return err
	}
	j.record, err = state.Branches.Get(tx, j.plan.Branch)
	return err
}

// current returns the run as it is now. It fails once the run has ended.
func (j *stepJob) current(ctx context.Context) (run.Run, error) {
	return state.Get(ctx, j.p.State, func(tx *state.Tx) (run.Run, error) { return engine.Active(tx, j.run.ID) })
}

// decide says what the outcome of its checks means for the run.
func (j *stepJob) decide(ctx context.Context, outcome execute.Outcome) (conclusion, error) {
	r, err := j.current(ctx)
	if err != nil {
		return nil, err
	}
	if outcome.Problem.Exists() {
		// Elsewhere the execution has had its agent repair the work already.
		if r.Phase != run.Merging || !r.MayRepair(j.p.Config.Limits.Repairs) {
			return nil, giveUp(&r, outcome.Problem)
		}
		j.log.Note("The work does not go with what has landed since, so it returns to its agent.")
		return j.conclude(run.Event{Verb: run.Repair}), nil
	}
	if limited := outcome.Limited; limited != nil && r.Holds < run.MaxHolds {
		event := j.holdFor(limited.Fault)
		if event.Reviewer = limited.Reviewer; r.ByCaller() {
			event.Verb = run.Postpone
		}
		return j.conclude(event), nil
	}
	if r.Commit == lastSentBack(j.attempts) {
		outcome.Doubts = append(outcome.Doubts, "This is the commit that you sent back.")
	}
	if reasons := r.Reasons(&j.step, outcome.Checks, outcome.Doubts); len(reasons) > 0 {
		j.log.Note("The step waits for review.")
		return j.conclude(run.Event{Verb: run.NeedReview, Reasons: reasons}), nil
	}
	passed := "The checks"
	if len(j.step.Waived()) > 0 {
		passed = "The checks that are not waived"
	}
	j.log.Note("%s have passed, and the step joins the queue for %s.", passed, j.plan.Branch)
	return j.conclude(run.Event{Verb: run.Pass}), nil
}

// lastSentBack returns the commit that the human asked to have changed, unless they have approved one since.
func lastSentBack(attempts []run.Run) (commit string) {
	for _, attempt := range attempts {
		switch attempt.Phase {
		case run.SentBack:
			commit = attempt.Commit
		case run.Followed:
			commit = ""
		}
	}
	return commit
}

// holdOrFail ends an execution that was cut short.
// A usage limit sends the run back to the queue, with all others of its agent.
func (j *stepJob) holdOrFail(cause error) (conclusion, error) {
	// A fallback that cannot work must not end a run that would have waited for its own agent.
	unable := []fault.Code{fault.ProviderSignedOut, fault.ProviderOutOfCredit, fault.ProviderUnavailable}
	isFallback := j.agent().Name != j.plan.AgentOf(&j.step).Name
	waits := fault.Is(cause, fault.ProviderUsageLimit) || isFallback && slices.Contains(unable, fault.From(cause).Code)
	if !waits || j.run.ByCaller() || j.run.Holds >= run.MaxHolds {
		return nil, cause
	}
	return j.conclude(j.holdFor(cause)), nil
}

func (j *stepJob) holdFor(cause error) run.Event {
	reason := j.log.MaskFault(cause).Error()
	j.log.Note("Back in the queue: %s", reason)
	until := run.HoldUntil(now(), fault.From(cause).RetryAt, j.p.Config.Limits.UsageHold.Duration(), j.run.Holds)
	return run.Event{Verb: run.Hold, Text: reason, Until: until}
}

// handOver gives a prepared worktree to the caller who claimed the step.
func (j *stepJob) handOver(brief prompt.Brief) conclusion {
	until := now().Add(j.p.Config.Limits.Claim.Duration())
	return j.conclude(run.Event{Verb: run.HandOver, Text: brief.String(), Until: until})
}

// now is the time as records have it.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (j *stepJob) conclude(event run.Event) conclusion {
	return func(tx *state.Tx) error { return j.apply(tx, event) }
}

// apply fails once the run has ended.
func (j *stepJob) apply(tx *state.Tx, event run.Event) error {
	if _, err := engine.Active(tx, j.run.ID); err != nil {
		return err
	}
	_, err := engine.Apply(tx, j.run.ID, event)
	return err
}

func giveUp(r *run.Run, problem prompt.Problem) error {
	next := "the work is kept; run_get says what may follow"
	if r.ByCaller() {
		next = "the work is kept; put it right in the worktree, and call step_submit again"
	}
	switch {
	case len(problem.Conflicts) > 0:
		return fault.New(fault.MergeConflict,
			"the work conflicts with other approved work in %s; %s", text.List(problem.Conflicts, 10), next)
	case problem.Rejection != "":
		return fault.New(fault.CommitFailed,
			"a hook refused the commit (%s); if it is the message, set commit_message in config.toml; %s",
			text.Tail(text.Line(problem.Rejection), 1000), next)
	case len(problem.Checks) == 0:
		return fault.New(fault.CheckFailed, "%s\n%s", text.Head(problem.String(), 8000), next)
	}
	var failed []string
	for _, check := range problem.Checks {
		failed = append(failed, fmt.Sprintf("%q exited with %d", text.Head(check.Command, 200), check.ExitCode))
	}
	return fault.New(fault.CheckFailed, "%s; %s", text.Head(strings.Join(failed, ", "), 2000), next)
}

func stepWanted(tx *state.Tx, job state.Job) (bool, error) {
	r, err := state.Runs.Get(tx, job.ID)
	return !r.Status.Ended(), err
}

func abandonStep(tx *state.Tx, job state.Job, verb run.Verb, cause error) error {
	r, err := state.Runs.Get(tx, job.ID)
	if err != nil || !r.Phase.HasWorker() {
		return err
	}
	if verb == run.Interrupt && r.Queue != "" && r.Phase == run.Merging {
		// What a runner has finished lands when this machine is back, so it keeps its place in the queue.
		_, err = engine.Apply(tx, r.ID, run.Event{Verb: run.Overtake})
		return err
	}
	_, err = engine.End(tx, r.ID, verb, cause)
	return err
}

func cleanUpStep(ctx context.Context, p *project.Project, job state.Job) {
	if tree := p.Worktrees().Of(job.StepID); tree.Ready {
		tree.ReclaimIfFree(ctx)
	} else {
		_ = tree.Discard(ctx)
	}
	cleanUpChecks(ctx, p, job)
}
