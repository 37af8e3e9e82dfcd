package engine_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
)

func TestARunEndsOnceAndThenRefusesItsWorker(t *testing.T) {
	inTransaction(t, func(f fixture) {
		f.accept(byHand, step("A"))
		id := f.start("A").ID
		err := engine.Annotate(f.tx, id, func(r *run.Run) { r.Phase = run.Landed })
		f.fails(err, fault.Internal, "without an event")
		question := must(engine.Ask(f.tx, id, run.Question{Title: "make"}, time.Minute))

		must(engine.End(f.tx, id, run.Cancel, errors.New("stopped")))
		equal(f, "the run", must(engine.End(f.tx, id, run.Fail, errors.New("late"))).Status, run.Cancelled)
		equal(f, "the ends in the log", f.logged("run.cancelled")+f.logged("run.failed"), 1)
		equal(f, "the answer", must(engine.Answer(f.tx, question.ID, run.Reply{Answer: run.Allowed})).Answer, run.Expired)
		f.fails(engine.Annotate(f.tx, id, func(*run.Run) {}), fault.Conflict, "has ended")
		f.fails(engine.BeginChecks(f.tx, id, engine.Candidate{}), fault.Conflict, "has ended")
		f.steps("A cancelled")
	})
}

func TestOnlyFailuresCountAsAttemptsUntilTheHumanTriesAgain(t *testing.T) {
	inTransaction(t, func(f fixture) {
		plan := f.accept(byHand, step("A"))
		for _, end := range []run.Verb{run.Fail, run.Cancel, run.Interrupt, run.Fail} {
			equal(f, "the blocker before "+string(end), engine.Blocker(f.timeline(), f.step("A"), 2), "")
			f.start("A")
			f.apply("A", end)
		}
		if blocker := engine.Blocker(f.timeline(), f.step("A"), 2); !strings.Contains(blocker, "limits.attempts") {
			f.Errorf("the blocker is %q", blocker)
		}

		last := f.run("A")
		f.check(engine.Retry(f.tx, last.ID, agent.Profile{Name: "another"}, "Think again."))
		equal(f, "the failures", f.step("A").Failures, 0)
		equal(f, "the parent", f.run("A").ParentID, last.ID)
		equal(f, "the run's agent", f.run("A").Provider, "another")
		equal(f, "the plan's agent", f.request(plan.ID).Agent.Name, "another")
	})
}

func TestAWaiverChecksAgainWithoutAnAgent(t *testing.T) {
	inTransaction(t, func(f fixture) {
		f.accept(byHand, step("A"))
		f.checking("A")
		f.apply("A", run.Fail)
		a := f.step("A")
		f.fails(engine.Waive(f.tx, a.ID, "gat_absent", "Why not."), fault.NotFound, "no check")
		f.check(engine.Waive(f.tx, a.ID, a.Gates[0].ID, "It is flaky."))
		equal(f, "the required checks", len(f.step("A").RequiredChecks()), 0)
		equal(f, "the phase", f.run("A").Phase, run.Submitted)
		equal(f, "the agent", f.run("A").Provider, "")
	})
}

func TestWhatTheHumanApprovedKeepsItsPlaceWhenItIsOvertaken(t *testing.T) {
	inTransaction(t, func(f fixture) {
		judged := step("A")
		judged.Gates = append(judged.Gates, timeline.Gate{Type: "visual"}, timeline.Gate{Type: "approval"})
		f.accept(byHand, judged)
		f.checking("A")
		reviewed := f.apply("A", run.NeedReview)
		f.check(engine.Approve(f.tx, reviewed.ID))
		equal(f, "the evidence for the human's gates", len(must(f.tx.EvidenceOfStep(reviewed.StepID))), 2)

		approved := f.apply("A", run.Overtake)
		next := f.run("A")
		equal(f, "the next run's phase", next.Phase, run.Behind)
		equal(f, "what it endorses", next.Endorsed, reviewed.Commit)
		equal(f, "its place in the queue", next.PassedAt.Equal(approved.PassedAt), true)

		_, cause := engine.Expiry(&next, &timeline.Node{Withdrawn: "its feature is cancelled"}, f.tx.Now)
		equal(f, "its expiry", cause, nil)
	})
}

func TestAStepThatIsSentBackGoesToItsAgentIfItHasOne(t *testing.T) {
	inTransaction(t, func(f fixture) {
		f.accept(byHand, step("AGENT"))
		f.accept(engine.Terms{}, step("CALLER"))
		for _, key := range []string{"AGENT", "CALLER"} {
			f.checking(key)
			f.check(engine.SendBack(f.tx, f.apply(key, run.NeedReview).ID, "Add blue."))
		}
		f.steps("AGENT running, CALLER planned")
		equal(f, "the feedback", f.run("CALLER").Feedback, "Add blue.")
	})
}

func TestAUsageLimitHoldsTheAgentUntilTheRunIsCancelled(t *testing.T) {
	inTransaction(t, func(f fixture) {
		f.accept(byHand, step("A"))
		must(engine.Apply(f.tx, f.start("A").ID, run.Event{Verb: run.Hold, Until: f.tx.Now.Add(time.Hour)}))
		equal(f, "the holds", len(must(f.tx.HoldsInForce())), 1)
		f.apply("A", run.Cancel)
		equal(f, "the holds left", len(must(state.Holds.All(f.tx))), 0)
	})
}

func TestAStepFollowsItsCommitOrIsLost(t *testing.T) {
	inTransaction(t, func(f fixture) {
		plan := f.accept(byHand, step("A"), step("B"))
		f.land(plan, "A")
		f.land(plan, "B")
		f.check(engine.Relocate(f.tx, f.step("A").ID, plan.Branch, "rebased"))
		f.check(engine.Relocate(f.tx, f.step("B").ID, plan.Branch, ""))
		f.steps("A approved, B failed")
		equal(f, "the commit of A", f.step("A").Commit, "rebased")
		equal(f, "the commit of B", f.step("B").Commit, "")
	})
}
