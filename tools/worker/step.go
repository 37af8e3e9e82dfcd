package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/project"
)

// A stepJob is one attempt at a step.
type stepJob struct {
	p      *project.Project
	log    *transcript
	run    run.Run
	parent run.Run // zero for a first attempt
	plan   timeline.Request
	line   *timeline.Timeline
	step   *timeline.Node

	tree     attempt.Worktree
	base     string   // the tip of the plan's branch when the attempt began
	needs    []string // approved work of other plans that is not on that branch
	endorsed bool     // the human approved the work, and no agent has touched it since
	agent    *conversation
}

func runStep(ctx context.Context, p *project.Project, runID string, log *transcript) error {
	j := &stepJob{p: p, log: log}
	if err := p.State.Read(ctx, func(tx *state.Tx) error { return j.load(tx, runID) }); err != nil {
		return err
	}
	done, err := proc.TakeTurn(ctx, attempt.WorktreeLock(p, j.step.ID))
	if err != nil {
		return err
	}
	defer done()
	err = j.work(ctx)
	if j.agent != nil {
		j.agent.close()
	}
	if fault.Is(err, fault.ProviderUsageLimit) && j.run.Holds < maxHolds {
		return j.requeue(ctx, err)
	}
	return err
}

func (j *stepJob) load(tx *state.Tx, runID string) (err error) {
	if j.run, err = attempt.Active(tx, runID); err != nil {
		return err
	}
	if j.plan, err = state.Requests.Get(tx, j.run.PlanID); err != nil {
		return err
	}
	if j.run.ParentID != "" {
		if j.parent, err = state.Runs.Get(tx, j.run.ParentID); err != nil {
			return err
		}
	}
	j.line, err = tx.Timeline(j.p.ID)
	j.step = j.line.Node(j.run.StepID)
	return err
}

func (j *stepJob) work(ctx context.Context) error {
	submitted := j.run.Status == run.Checking
	if err := j.prepare(ctx); err != nil {
		return err
	}
	if !submitted && j.run.Endorsed == "" {
		problem, err := j.catchUp(ctx)
		if err != nil {
			return err
		}
		if j.run.Attended() {
			return j.handOver(ctx, problem)
		}
		if err := j.ask(ctx, problem); err != nil {
			return err
		}
	}
	for repairs := 0; ; repairs++ {
		problem, err := j.prove(ctx)
		if err != nil || !problem.Exists() {
			return err
		}
		if j.run.Attended() || repairs == j.p.Config.Limits.Repairs {
			return j.giveUp(ctx, problem)
		}
		j.log.note("Repair %d of %d.", repairs+1, j.p.Config.Limits.Repairs)
		if err := j.ask(ctx, problem); err != nil {
			return err
		}
	}
}

// update changes the run, and gives it a status if one is named. It fails once the run has ended.
func (j *stepJob) update(ctx context.Context, status run.Status, change func(*state.Tx, *run.Run) error) error {
	return j.p.State.Write(ctx, func(tx *state.Tx) error {
		r, err := attempt.Active(tx, j.run.ID)
		if err == nil && change != nil {
			err = change(tx, &r)
		}
		if err != nil {
			return err
		}
		if status != "" && status != r.Status {
			err = attempt.Move(tx, &r, status)
		} else {
			err = state.Runs.Put(tx, r)
		}
		j.run = r
		return err
	})
}

const (
	maxListed  = 100 // of steps in a prompt, and of files in a run's record
	maxNotices = 20
)

func addNotice(notices []string, notice string) []string {
	if len(notices) >= maxNotices || slices.Contains(notices, notice) {
		return notices
	}
	return append(notices, notice)
}

// notice tells of something that the reviewer should know, and that stops nothing.
func (j *stepJob) notice(ctx context.Context, format string, args ...any) error {
	notice := fmt.Sprintf(format, args...)
	j.log.note("%s", notice)
	return j.update(ctx, "", func(_ *state.Tx, r *run.Run) error {
		r.Notices = addNotice(r.Notices, notice)
		return nil
	})
}

// doubt records something that a human must look at before the step is approved.
func (j *stepJob) doubt(ctx context.Context, doubts ...string) error {
	if len(doubts) == 0 {
		return nil
	}
	return j.update(ctx, "", func(_ *state.Tx, r *run.Run) error {
		for _, doubt := range doubts {
			r.Doubts = addNotice(r.Doubts, doubt)
		}
		return nil
	})
}

// within bounds a phase in which git may wait for a filter or a lock.
func (j *stepJob) within(ctx context.Context, phase string) (context.Context, context.CancelFunc) {
	limit := j.p.Config.Limits.Setup
	return context.WithTimeoutCause(ctx, limit.Duration(), fault.New(fault.SetupFailed,
		"%s took more than %d seconds; see whether a git filter is waiting, or raise limits.setup_seconds", phase, limit))
}

// handOver leaves the prepared worktree to the caller who claimed the step.
func (j *stepJob) handOver(ctx context.Context, problem prompt.Problem) error {
	brief, err := j.brief(ctx, problem)
	if err != nil {
		return err
	}
	return j.update(ctx, run.Claimed, func(tx *state.Tx, r *run.Run) error {
		r.Brief, r.ExpiresAt = brief.String(), tx.Now.Add(j.p.Config.Limits.Claim.Duration())
		return nil
	})
}

// maxHolds bounds how often a usage limit sends one run back to the queue.
const maxHolds = 24

// requeue holds the agent's whole queue, so that its limit costs no step an attempt.
func (j *stepJob) requeue(ctx context.Context, cause error) error {
	reason := j.log.maskFault(cause).Error()
	j.log.note("Back in the queue: %s", reason)
	return j.update(ctx, run.Queued, func(tx *state.Tx, r *run.Run) error {
		r.Holds++
		r.Prompts = max(0, r.Prompts-1)
		return state.Holds.Put(tx, state.Hold{Provider: r.Provider, Until: tx.Now.Add(j.p.Config.Limits.UsageHold.Duration()), Reason: reason})
	})
}

func (j *stepJob) giveUp(ctx context.Context, problem prompt.Problem) error {
	next := "the work is kept; call step_start for a new attempt"
	if j.run.Attended() {
		next = "the work is kept; call step_claim to continue"
	}
	switch {
	case len(problem.Conflicts) > 0:
		err := fault.New(fault.MergeConflict, "the work conflicts with other approved work in %s; %s", text.List(problem.Conflicts, 10), next)
		if j.tree.Merging() && !j.run.Attended() {
			err = errors.Join(err, j.tree.AbortMerge(ctx))
		}
		return err
	case problem.Rejection != "":
		return fault.New(fault.CommitFailed, "a hook refused the commit (%s); if it is the message, set commit_message in config.toml; %s",
			text.Tail(text.Line(problem.Rejection), 1000), next)
	}
	var failed []string
	for _, check := range problem.Checks {
		failed = append(failed, fmt.Sprintf("%q exited with %d", text.Head(check.Command, 200), check.ExitCode))
	}
	return fault.New(fault.CheckFailed, "%s; %s", strings.Join(failed, ", "), next)
}
