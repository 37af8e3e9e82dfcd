package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"gate/domain/run"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/execute"
	"gate/tools/project"
)

// The exported methods of a stepJob are those that an execution calls. Each fails once the run has ended.

// Target says where the work must go now.
func (j *stepJob) Target(ctx context.Context) (run.Target, error) {
	return branch.TargetFor(ctx, j.p, j.run.ID)
}

// Report stores news of the execution.
func (j *stepJob) Report(ctx context.Context, report execute.Report) error {
	store, err := j.prepareReport(ctx, report)
	if err != nil {
		return err
	}
	return j.p.State.Write(ctx, store)
}

// prepareReport asks git what a report needs, and returns the function that stores it.
func (j *stepJob) prepareReport(ctx context.Context, report execute.Report) (func(*state.Tx) error, error) {
	var candidate engine.Candidate
	if report.Checking != "" {
		r, err := j.current(ctx)
		if err != nil {
			return nil, err
		}
		if candidate, err = branch.Inspect(ctx, j.p, &r, report.Checking, report.On); err != nil {
			return nil, err
		}
		candidate.Pristine = report.Pristine
	}
	return func(tx *state.Tx) error {
		if err := engine.Annotate(tx, j.run.ID, func(r *run.Run) { annotate(r, report) }); err != nil {
			return err
		}
		switch {
		case report.Evidence != nil:
			e := *report.Evidence
			e.ID, e.Source = engine.NewEvidenceID(), run.ByGate // whatever a runner says
			return engine.AddEvidence(tx, &j.run, e)
		case report.Checking != "":
			return engine.BeginChecks(tx, j.run.ID, candidate)
		case report.Repairing:
			return j.apply(tx, run.Event{Verb: run.Repair})
		}
		return nil
	}, nil
}

// annotate copies the part of a report that changes no phase.
func annotate(r *run.Run, report execute.Report) {
	if tally := report.Tally; tally != nil {
		r.SessionID = cmp.Or(tally.SessionID, r.SessionID)
		r.Usage, r.Prompts = tally.Usage, tally.Prompts
		r.Notices = run.Remark(r.Notices, tally.Notices...)
	}
	if report.Proof != nil {
		r.Proof, r.Criteria = *report.Proof, report.Criteria
	}
	if report.Reviewing != nil {
		r.Reviewing = *report.Reviewing
	}
	r.Summary, r.Account = cmp.Or(report.Summary, r.Summary), cmp.Or(report.Account, r.Account)
	r.Notices = run.Remark(r.Notices, report.Notices...)
	r.Doubts = run.Remark(r.Doubts, report.Doubts...)
}

// Ask holds a question for the human until it is answered or expires.
func (j *stepJob) Ask(ctx context.Context, question run.Question) (run.Reply, error) {
	held, err := state.Change(ctx, j.p.State, func(tx *state.Tx) (run.Question, error) {
		return engine.Ask(tx, j.run.ID, question, j.p.Config.Limits.Permission.Duration())
	})
	if err != nil {
		return run.Reply{}, err
	}
	if address, err := j.p.Host.Launcher.PageURL(ctx); err == nil {
		j.log.Note("It is asked at %s", project.Page(address).Run(j.run.ID))
	}
	for time.Now().Before(held.ExpiresAt) && proc.Sleep(ctx, pollInterval) {
		// A read that fails is tried again.
		if now, err := state.Questions.Load(ctx, j.p.State, held.ID); err == nil && now.Answer != "" {
			return now.Reply, nil
		}
	}
	return state.Change(context.WithoutCancel(ctx), j.p.State, func(tx *state.Tx) (run.Reply, error) {
		return engine.Answer(tx, held.ID, run.Reply{Answer: run.Expired})
	})
}

// Call runs one of Gate's tools for the step's agent.
func (j *stepJob) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	return j.p.Host.CallTool(ctx, j.agentsHost(), tool, arguments)
}
