package jobs

import (
	"context"
	"encoding/json"
	"errors"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/execute"
	"gate/tools/project"
	"gate/tools/worktree"
)

// runFinal runs the commands of all of a plan's steps on its branch, with the work that this still lacks.
func runFinal(ctx context.Context, w *worker) (conclusion, error) {
	name, id := w.job.Branch, w.job.ID
	if err := branch.Follow(ctx, w.p, name); err != nil {
		return nil, err
	}
	final, err := branch.PrepareFinal(ctx, w.p, name, id)
	if err != nil {
		return nil, err
	}
	if final == nil {
		return func(tx *state.Tx) error { return engine.AbandonFinal(tx, name, id, nil) }, nil
	}
	status := final.Status
	result := engine.FinalResult{
		Commit: final.Commit, Conflicts: final.Conflicts, Steps: status.Steps, Base: final.With,
		Caveats: final.Caveats, Coverage: final.Coverage,
	}
	if len(final.Conflicts) == 0 && len(final.Gates)+len(final.Tests) > 0 {
		w.machine.Sandbox = status.Plan.Sandbox
		w.log.Note("Checking the whole plan at %.12s.", final.Commit)
		spec := execute.Spec{
			Task: execute.Verify, JobID: id, Step: timeline.Node{Key: engine.FinishKey},
			Commit: final.Commit, Limits: w.p.Config.Limits, Setup: status.Record.Setup,
		}
		for _, gate := range final.Gates {
			if gate.Origin == timeline.OfProject {
				spec.Step.ProjectChecks = append(spec.Step.ProjectChecks, gate)
			} else {
				spec.Step.Gates = append(spec.Step.Gates, gate)
			}
		}
		if spec.Start, err = startOf(ctx, w.p, status.Record, final.Commit); err != nil {
			return nil, err
		}
		if spec.Whole.Checks = final.Tests; len(final.Tests) > 0 {
			if spec.Whole.Since, err = branch.Start(ctx, w.p, status.Record, final.Commit); err != nil {
				return nil, err
			}
		}
		outcome, err := execute.Run(ctx, spec, w.machine, noCoordinator{})
		if err != nil {
			return nil, err
		}
		if result.Failed = outcome.Problem.Checks; len(final.Tests) > 0 {
			result.Coverage = outcome.Coverage
		}
		result.Caveats = run.Remark(result.Caveats, run.Caveats(outcome.Checks)...)
	}
	return func(tx *state.Tx) error { return engine.FinishFinal(tx, name, id, result) }, nil
}

// startOf returns the commit against which the project's checks judge a whole branch, or "" if it has none.
func startOf(ctx context.Context, p *project.Project, record run.Branch, tip string) (string, error) {
	if len(record.Checks) == 0 {
		return "", nil
	}
	return branch.Start(ctx, p, record, tip)
}

func finalWanted(tx *state.Tx, job state.Job) (bool, error) {
	record, err := state.Branches.Get(tx, job.Branch)
	return record.Final.ID == job.ID, err
}

func abandonFinal(tx *state.Tx, job state.Job, _ run.Verb, cause error) error {
	return engine.AbandonFinal(tx, job.Branch, job.ID, cause)
}

// cleanUpChecks removes the worktree in which only a job's checks ran.
func cleanUpChecks(ctx context.Context, p *project.Project, job state.Job) {
	_ = p.Worktrees().DiscardUnlessSpare(ctx, worktree.OfChecks(job.ID))
}

// noCoordinator is that of a final check, which has no run to report on and no agent to ask for anything.
type noCoordinator struct{}

func (noCoordinator) Report(context.Context, execute.Report) error { return nil }

func (noCoordinator) Target(context.Context) (run.Target, error) {
	return run.Target{}, errors.ErrUnsupported
}

func (noCoordinator) Ask(context.Context, run.Question) (run.Reply, error) {
	return run.Reply{Answer: run.Denied}, errors.ErrUnsupported
}

func (noCoordinator) Call(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}
