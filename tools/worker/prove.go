package worker

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/store/state"
	"gate/tools/attempt"
)

// prove commits the work, merges the plan's branch into it and checks the
// result. It ends the run, unless it returns a problem or an error.
func (j *stepJob) prove(ctx context.Context) (prompt.Problem, error) {
	if problem, err := j.commitWork(ctx); err != nil || problem.Exists() {
		return problem, err
	}
	// Each new round means that another step has landed, so this ends.
	for {
		tip, err := attempt.Tip(ctx, j.p, &j.plan)
		if err != nil {
			return prompt.Problem{}, err
		}
		if problem, err := j.mergeIn(ctx, tip); err != nil || problem.Exists() {
			return problem, err
		}
		if err := j.beginChecking(ctx, tip); err != nil {
			return prompt.Problem{}, err
		}
		problem, reasons, err := j.check(ctx)
		if err != nil || problem.Exists() {
			return problem, err
		}
		if ended, err := j.conclude(ctx, reasons); ended || err != nil {
			return problem, err
		}
		j.log.note("The plan's branch has moved, so the work is merged and checked again.")
	}
}

func (j *stepJob) beginChecking(ctx context.Context, tip string) error {
	head, err := j.tree.Head(ctx)
	if err != nil {
		return err
	}
	changed, err := j.tree.ChangedFiles(ctx, tip, head)
	if err != nil {
		return err
	}
	return j.update(ctx, run.Checking, func(_ *state.Tx, r *run.Run) error {
		r.Base, r.Commit, r.Changed, r.Landing = tip, head, changed, false
		return nil
	})
}

// check runs every command on the run's commit. If the blocking ones pass, it says why a human must look all the same.
func (j *stepJob) check(ctx context.Context) (problem prompt.Problem, reasons []string, err error) {
	var checks []run.Evidence
	for _, gate := range j.step.Gates {
		if gate.Command == "" {
			continue
		}
		result, err := j.shell(ctx, gate.Command, j.p.Config.Limits.Check)
		if err != nil {
			return problem, nil, err
		}
		evidence := run.Evidence{
			ID: state.NewID("evd"), ProjectID: j.p.ID, StepID: j.step.ID, RunID: j.run.ID, GateID: gate.ID, Source: run.ByGate,
			Commit: j.run.Commit, Files: j.step.Files, Command: gate.Command, ExitCode: result.exitCode,
			Passed: result.exitCode == 0, RanNoTest: result.output.RanNoTest(), Output: result.output.String(),
		}
		if err := j.update(ctx, "", func(tx *state.Tx, _ *run.Run) error { return attempt.Testify(tx, &evidence) }); err != nil {
			return problem, nil, err
		}
		if checks = append(checks, evidence); gate.Blocking && !evidence.Passed {
			problem.Checks = append(problem.Checks, evidence)
		}
	}
	disturbed, err := j.tidy(ctx)
	if err != nil || problem.Exists() || j.endorsed {
		return problem, nil, err
	}
	reasons = run.ReviewReasons(j.step, j.run.Changed, checks)
	if disturbed {
		reasons = append(reasons, "Tracked files changed while the checks ran, so they may not have judged this commit.")
	}
	if j.run.Endorsed != "" && len(reasons) == 0 {
		reasons = append(reasons, "The work has changed since you approved it.")
	}
	if len(j.tree.Foreign) > 0 {
		leaked, err := j.tree.Touches(ctx, j.run.Base, j.run.Commit, j.tree.Foreign)
		if err != nil {
			return problem, nil, err
		}
		if leaked {
			reasons = append(reasons, "The agent's own commits hold a file that was copied in or made by setup, which may be a secret.")
		}
	}
	return problem, reasons, nil
}

// tidy removes what the checks left, so that it never passes for the step's
// work, which was committed before they ran. It reports whether they changed tracked files.
func (j *stepJob) tidy(ctx context.Context) (disturbed bool, err error) {
	checkout, err := j.tree.Checkout(ctx)
	if err != nil {
		return false, err
	}
	for _, path := range j.tree.Own(checkout) {
		if err := os.RemoveAll(filepath.Join(j.tree.Dir, path)); err != nil {
			return false, err
		}
	}
	if err := j.returnToBranch(ctx, checkout); err != nil || !checkout.Modified && checkout.Commit == j.run.Commit {
		return false, err
	}
	return true, j.tree.Restore(ctx, j.run.Commit)
}

// conclude sends the step to review, or puts it on the plan's branch. It
// reports false if that branch has moved since the checks began.
func (j *stepJob) conclude(ctx context.Context, reasons []string) (ended bool, err error) {
	if len(reasons) == 0 {
		if ended, err = j.land(ctx); !fault.Is(err, fault.Conflict) {
			return ended, err
		}
		reasons = []string{"It passed, but " + fault.From(err).Message() + "."}
	}
	j.log.note("The step waits for review.")
	return true, j.update(ctx, run.Succeeded, func(_ *state.Tx, r *run.Run) error {
		r.Review, r.Landing = slices.Clone(reasons), false
		return nil
	})
}

// land moves the branch inside the transaction that approves the step, so that
// a cancellation comes wholly before or wholly after. Landing is stored first,
// for the case that this process dies between the two.
func (j *stepJob) land(ctx context.Context) (landed bool, err error) {
	ctx = context.WithoutCancel(ctx)
	if err := j.update(ctx, "", func(_ *state.Tx, r *run.Run) error { r.Landing = true; return nil }); err != nil {
		return false, err
	}
	err = j.p.State.Write(ctx, func(tx *state.Tx) error {
		r, err := attempt.Active(tx, j.run.ID)
		if err != nil {
			return err
		}
		if landed, err = attempt.Advance(ctx, j.p, j.plan.Branch, r.Base, r.Commit); !landed {
			return err
		}
		j.log.note("Approved, and on %s.", j.plan.Branch)
		return attempt.Move(tx, &r, run.Succeeded)
	})
	return landed, err
}
