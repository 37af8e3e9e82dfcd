package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/tools/proof"
	"gate/tools/worktree"
)

// check runs every command on the commit. If the blocking ones pass, it says why a human must look all the same.
func (x *execution) check(ctx context.Context) (outcome Outcome, err error) {
	if x.Commit == x.sentBack.work.Proof.Commit {
		x.Log.Note("The agent has changed nothing.")
		return x.addReview(ctx, x.sentBack.work)
	}
	setup, failure, err := x.rebuild(ctx)
	if failure != nil {
		outcome.Checks, outcome.Problem.Checks = []run.Evidence{*failure}, []run.Evidence{*failure}
		err = x.coordinator.Report(ctx, Report{Evidence: failure})
	}
	if failure != nil || err != nil {
		return outcome, err
	}
	judged, err := x.judge(ctx, setup)
	if err != nil {
		return outcome, err
	}
	outcome.Checks, outcome.Problem.Checks = judged.Checks, judged.Failed
	after, err := x.undoChecks(ctx)
	if err != nil || outcome.Problem.Exists() {
		return outcome, err
	}
	if x.Task == Verify && x.Whole.Since != "" {
		change := x.change(setup)
		change.Base = x.Whole.Since
		outcome.Coverage, err = proof.Lines(ctx, change, x.Whole.Checks, x.host())
	}
	if x.Task == Verify {
		return outcome, err
	}
	if outcome.Doubts, err = x.doubts(ctx, after); err != nil {
		return outcome, err
	}
	return x.addProof(ctx, outcome, judged, setup)
}

// proves reports whether the commit is the step's own work, and new. A merge
// with work from elsewhere would have that work's changes to tests held against it.
func (x *execution) proves() bool {
	return (x.Task == Work || x.Task == Check) && len(x.Target.Merge) == 0
}

func (x *execution) change(setup proof.Setup) proof.Change {
	return proof.Change{
		Repo: x.tree.Repo, Status: x.committed.status, Base: x.Target.Base, Commit: x.Commit, Setup: setup,
		Expect: x.Step.Expect, ChangesTests: x.Step.ChangesTests, Judged: !x.proves(), HiddenFails: x.hiddenFails,
		FaultTime: x.Limits.Faults.Duration(),
	}
}

func (x *execution) judge(ctx context.Context, setup proof.Setup) (proof.Outcome, error) {
	change, host := x.change(setup), x.host()
	host.Checked = func(ctx context.Context, evidence run.Evidence) error {
		evidence.Files = x.Step.Files
		return x.coordinator.Report(ctx, Report{Evidence: &evidence})
	}
	outcome, err := proof.Judge(ctx, change, x.commands(), host)
	// What the plan's own steps broke is no excuse for the step that is to finish it, and what
	// came in with other work is not held against the step that merges it.
	if err != nil || x.Start == "" || x.Start == change.Base || !x.Step.Finishing && len(x.Target.Merge) == 0 {
		return outcome, err
	}
	change.Base, change.Judged = x.Start, true
	return x.judgeAgain(ctx, outcome, change, host)
}

// judgeAgain replaces the evidence of the project's checks whose excuse depends on the base.
func (x *execution) judgeAgain(
	ctx context.Context, outcome proof.Outcome, change proof.Change, host proof.Host,
) (proof.Outcome, error) {
	outcome.Failed = nil
	for i, gate := range x.commands() {
		evidence := &outcome.Checks[i]
		mayDiffer := x.Step.Finishing && evidence.Excused != "" || len(x.Target.Merge) > 0 && !evidence.Passed
		if gate.Origin == timeline.OfProject && mayDiffer {
			again, err := proof.Judge(ctx, change, []timeline.Check{gate}, host)
			if err != nil {
				return outcome, err
			}
			*evidence = again.Checks[0]
		}
		if gate.Blocking && !evidence.Passed {
			outcome.Failed = append(outcome.Failed, *evidence)
		}
	}
	return outcome, nil
}

// commands lists the step's checks that Gate runs.
func (x *execution) commands() []timeline.Check {
	return slices.DeleteFunc(x.Step.Checks(), func(gate timeline.Check) bool {
		return gate.Command == "" || gate.Waived != ""
	})
}

func (x *execution) host() proof.Host {
	env := proof.Environment(git.Environ())
	return proof.Host{
		Run: x.runShared, Mask: x.Log.Mask,
		Temp: x.Pool.Home.Scratch(x.JobID), Mirrors: x.Pool.Home.MirrorDir(), Cache: proof.CacheFolder(x.Pool.Home),
		Conditions: fmt.Sprint(x.Sandbox, x.shellPolicy(true).Offline, x.Settings.Allow, x.setupDigest(), env),
	}
}

// hiddenFails reports whether a failure behind a check's pipe fails it, rather than being a doubt.
// A final check has no step to send to review, and a merge has been judged already.
func (x *execution) hiddenFails(gateID string) bool {
	accepted := slices.ContainsFunc(x.Accepted, func(doubt run.Doubt) bool {
		return doubt.Kind == run.HiddenFailure && (doubt.GateID == gateID || doubt.GateID == "")
	})
	return x.Task == Verify || x.Task == Merge && !accepted
}

// doubts says why the checks may have judged something other than the commit.
func (x *execution) doubts(ctx context.Context, after git.Changes) (doubts []string, err error) {
	edited := x.extras.edited
	if x.changedByChecks(after) {
		doubts = append(doubts, "Tracked files changed while the checks ran, so they may not have judged this commit.")
	}
	_, submodules, err := x.Pool.Repo.ChangedEntries(ctx, x.Target.Base, x.Commit)
	if err != nil {
		return nil, err
	}
	named := x.tree.Named(slices.Concat(edited, x.extras.added), x.Step.Files)
	if lacking := slices.Concat(x.tree.Uncommittable(after, x.Step.Files), submodules, named); len(lacking) > 0 {
		doubts = append(doubts,
			"The commit lacks the files of "+text.List(lacking, 10)+", which git ignores or keeps in "+
				"another repository.")
		return doubts, x.keep(named)
	}
	if len(edited) == 0 || x.Task == Merge {
		return doubts, nil
	}
	// Builds rewrite what setup made all the time, so only the checks can say whether it matters.
	x.Log.Note("%s changed after setup, so the checks also run in a worktree without that.", text.List(edited, 3))
	apart := &execution{Spec: x.Spec, Machine: x.Machine, coordinator: unrecorded{x.coordinator}, port: x.port}
	apart.Task = Verify
	outcome, err := apart.verify(ctx)
	if err != nil || !outcome.Problem.Exists() {
		return doubts, err
	}
	doubts = append(doubts,
		"The checks pass only with changes to "+text.List(edited, 10)+", which setup or copy made and no commit holds.")
	return doubts, x.keep(edited)
}

// keep stops the worktree from being used again or collected, since it has the only copy of those files.
func (x *execution) keep(files []string) error {
	if len(files) == 0 {
		return nil
	}
	record := x.tree.Setup()
	record.Needed = files
	return x.tree.Record(record)
}

// An unrecorded coordinator is told nothing, since only what happens in a step's own worktree is its evidence.
type unrecorded struct{ Coordinator }

func (unrecorded) Report(context.Context, Report) error { return nil }

// verify checks the commit in a worktree that has nothing of anybody's doing.
func (x *execution) verify(ctx context.Context) (outcome Outcome, err error) {
	done, err := x.lockWorktree(ctx, worktree.OfChecks(x.JobID))
	if err != nil {
		return outcome, err
	}
	defer done()
	x.Target.Base = x.Commit
	if err = x.create(ctx, "", x.Commit); err == nil && x.Task == Try {
		outcome.Checks, err = x.try(ctx, x.Commit, x.Step.ProjectChecks, 0)
	} else if err == nil {
		x.Target.Base = cmp.Or(x.Start, x.Commit)
		outcome, err = x.check(ctx)
	}
	if err != nil {
		return outcome, errors.Join(err, x.tree.Discard(context.WithoutCancel(ctx)))
	}
	record := x.tree.Setup()
	record.Copied = nil // only a check can have edited them
	return outcome, errors.Join(x.tree.Record(record), x.tree.Release("", x.Commit, nil))
}

func (x *execution) changedByChecks(after git.Changes) bool {
	return after.Modified() || after.Head != x.Commit
}

// undoChecks undoes what happened in the worktree during the checks, so that it never
// passes for the step's work. It returns the worktree as the checks left it.
func (x *execution) undoChecks(ctx context.Context) (git.Changes, error) {
	after, err := x.checkout(ctx)
	if err != nil {
		return after, err
	}
	leftovers := x.tree.Own(after)
	if x.Task != Verify && (x.changedByChecks(after) || slices.ContainsFunc(leftovers, x.Step.Files.Covers)) {
		if err := x.setAside(ctx, "during the checks"); err != nil {
			return after, err
		}
	}
	if err := x.tree.Delete(leftovers); err != nil || !x.changedByChecks(after) {
		return after, err
	}
	return after, x.tree.Restore(ctx, x.Commit)
}
