package worker

import (
	"context"
	"slices"

	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/state"
	"gate/tools/attempt"
)

// check runs every command on the run's commit. If the blocking ones pass, it says why a human must look all the same.
func (j *stepJob) check(ctx context.Context, submodules []string) (problem prompt.Problem, reasons []string, err error) {
	var checks []run.Evidence
	for _, gate := range j.step.Gates {
		if gate.Command == "" {
			continue
		}
		evidence, err := j.witness(ctx, gate.ID, gate.Command)
		if err != nil {
			return problem, nil, err
		}
		checks = append(checks, evidence)
		if gate.Blocking && !evidence.Passed {
			problem.Checks = append(problem.Checks, evidence)
		}
	}
	after, err := j.tidy(ctx)
	switch {
	case err != nil:
		return problem, nil, err
	case problem.Exists():
		return problem, nil, j.update(ctx, "", func(_ *state.Tx, r *run.Run) error {
			r.Littered = false
			return nil
		})
	case j.endorsed:
		return problem, nil, nil
	}
	doubts, err := j.doubts(ctx, after, submodules)
	reasons = append(run.ReviewReasons(j.step, j.run.Changed, checks), doubts...)
	if j.run.Endorsed != "" && len(reasons) == 0 {
		reasons = []string{"The work has changed since you approved it."}
	}
	return problem, reasons, err
}

// witness runs one check and stores its evidence.
func (j *stepJob) witness(ctx context.Context, gateID, command string) (run.Evidence, error) {
	result, err := j.shell(ctx, command, j.p.Config.Limits.Check)
	if err != nil {
		return run.Evidence{}, err
	}
	evidence := run.Evidence{
		ID: state.NewID("evd"), ProjectID: j.p.ID, StepID: j.step.ID, RunID: j.run.ID, GateID: gateID, Source: run.ByGate,
		Commit: j.run.Commit, Files: j.step.Files, Command: command, ExitCode: result.exitCode,
		Passed: result.exitCode == 0, RanNoTest: result.output.RanNoTest(), Output: result.output.String(),
	}
	err = j.update(ctx, "", func(tx *state.Tx, _ *run.Run) error { return attempt.Testify(tx, &evidence) })
	return evidence, err
}

// doubts says why the checks may have judged something other than the commit, or why it may not be what it seems.
func (j *stepJob) doubts(ctx context.Context, after git.Changes, submodules []string) ([]string, error) {
	doubts := slices.Clone(j.run.Doubts)
	if j.disturbed(after) {
		doubts = append(doubts, "Tracked files changed while the checks ran, so they may not have judged this commit.")
	}
	if stranded := slices.Concat(j.tree.Stranded(after, j.step.Files), submodules); len(stranded) > 0 {
		doubts = append(doubts, "The commit lacks the files of "+text.List(stranded, 10)+", which git ignores or keeps in another repository.")
	}
	if j.parent.Feedback != "" && j.parent.Commit == j.run.Commit {
		doubts = append(doubts, "This is the commit that you sent back.")
	}
	if len(j.tree.Foreign) == 0 {
		return doubts, nil
	}
	touched, err := j.tree.Touched(ctx, j.run.Base, j.run.Commit)
	if slices.ContainsFunc(touched, j.tree.IsForeign) {
		doubts = append(doubts, "The agent's own commits hold a file that was copied in or made by setup, which may be a secret.")
	}
	return doubts, err
}

func (j *stepJob) disturbed(after git.Changes) bool {
	return after.Modified() || after.Head != j.run.Commit
}

// tidy undoes what happened in the worktree during the checks, so that it never
// passes for the step's work. It returns the worktree as the checks left it.
func (j *stepJob) tidy(ctx context.Context) (git.Changes, error) {
	after, err := j.checkout(ctx)
	if err != nil {
		return after, err
	}
	leavings := j.tree.Own(after)
	if j.disturbed(after) || slices.ContainsFunc(leavings, j.step.Files.Covers) {
		if err := j.setAside(ctx); err != nil {
			return after, err
		}
	}
	if err := j.tree.Delete(leavings); err != nil || !j.disturbed(after) {
		return after, err
	}
	return after, j.tree.Restore(ctx, j.run.Commit)
}

// setAside keeps what is about to be undone, in case it was somebody's work.
func (j *stepJob) setAside(ctx context.Context) error {
	ref, err := j.tree.SetAside(ctx)
	if err != nil {
		return err
	}
	return j.notice(ctx, "What changed in the worktree during the checks is no part of the step. It is kept at %s.", ref)
}
