package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gate/domain/agent"
	"gate/domain/capsule"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/execute"
	"gate/tools/grounding"
)

const (
	maxListed       = 100 // of steps in a prompt, and of files in a run's record
	maxStepsBefore  = 20
	maxFailedChecks = 3
	recentAttempts  = 3

	leastCapsuleTokens   = 1000
	capsuleTokensPerFile = 300
)

// spec gathers all that an execution needs to know for a task.
func (j *stepJob) spec(ctx context.Context, task execute.Task) (execute.Spec, error) {
	target, err := j.Target(ctx)
	if err != nil {
		return execute.Spec{}, err
	}
	r := &j.run
	spec := execute.Spec{
		Task: task, JobID: r.ID, Step: j.step, Branch: r.Branch, PlanBranch: j.plan.Branch, Target: target,
		Brief: prompt.Brief{Goal: j.plan.Goal, Answers: j.answers}, Reviewing: j.reviewing(), Setup: j.record.Setup,
		CommitMessage: j.record.CommitMessage,
		Spent:         execute.Tally{Usage: r.Usage, Prompts: r.Prompts}, Repairs: r.Repairs, Limits: j.p.Config.Limits,
	}
	if !r.ByCaller() {
		spec.Agent = j.agent()
	}
	j.addHistory(&spec)
	if spec.Start, err = startOf(ctx, j.p, j.record, spec.Target.Base); err != nil {
		return spec, err
	}
	if task == execute.Merge {
		return spec, nil
	}
	if err := j.warnOfDrift(ctx); err != nil || task == execute.Check {
		return spec, err
	}
	spec.Brief, err = j.brief(ctx, target.Base, spec.Commit)
	return spec, err
}

// agent returns the one that has the run: the step's own, or a fallback.
func (j *stepJob) agent() agent.Profile {
	agents := j.plan.AgentsOf(&j.step)
	return agents[max(0, slices.IndexFunc(agents, func(p agent.Profile) bool { return p.Name == j.run.Provider }))]
}

// reviewing says who reviews the step, and where its attempts have left that.
func (j *stepJob) reviewing() execute.Reviewing {
	r, setting := &j.run, j.p.Config.ReviewerOf(j.p.Settings())
	reviewing := execute.Reviewing{
		Default: j.plan.AgentOf(&j.step), Off: j.plan.Unreviewed || setting == config.NoReviewer,
		Effort: r.Reviewing, Held: r.HeldReviewer != "", ToCaller: r.AnswersCaller(), Summary: r.Summary,
	}
	if !reviewing.Off {
		reviewing.Named = setting
	}
	for _, attempt := range j.attempts {
		if attempt.Proof.Reviewer != "" {
			reviewing.Review, reviewing.Refused = attempt.Proof.Review, false
		} else if attempt.Phase == run.GaveUp {
			reviewing.Refused = true
		}
		if attempt.Criteria != nil {
			reviewing.Criteria = attempt.Criteria
		}
		if attempt.Endorsed != "" || attempt.Phase == run.Lost {
			reviewing.Review = reviewing.Review.Overruled()
		} else if attempt.Phase == run.SentBack {
			reviewing.Review = reviewing.Review.Reopened()
		}
	}
	return reviewing
}

// addHistory adds what the step's attempts have left.
func (j *stepJob) addHistory(spec *execute.Spec) {
	r := &j.run
	spec.Account = run.AccountOf(j.attempts)
	for _, attempt := range j.attempts {
		spec.Earlier = append(spec.Earlier, attempt.Targets...)
		if len(attempt.Targets) == 0 && attempt.Base != "" {
			spec.Earlier = append(spec.Earlier, run.Target{Tip: attempt.Onto, Base: attempt.Base})
		}
		spec.Commit = cmp.Or(attempt.Commit, spec.Commit)
		if attempt.Provider == r.Provider {
			spec.Resume = cmp.Or(attempt.SessionID, spec.Resume)
		} else if attempt.SessionID != "" {
			spec.Resume = "" // what it remembers is no longer what the worktree has
		}
		if attempt.ID != r.ParentID {
			continue
		}
		if r.Endorsed != "" && spec.Task == execute.Merge {
			spec.Accepted = attempt.Proof.Details
		}
		if len(r.Targets) == 0 && spec.Task != execute.Check {
			spec.StoppedInChecks = attempt.StoppedIn.RunsChecks()
		}
	}
}

// warnOfDrift notes, once for a run, that the files which its plan rests on have changed.
func (j *stepJob) warnOfDrift(ctx context.Context) error {
	if j.run.Staleness.State != "" {
		return nil
	}
	staleness, err := grounding.Staleness(ctx, j.p, &j.plan)
	if err != nil || staleness.State == timeline.Current {
		return err
	}
	staleness.Files = staleness.Files[:min(len(staleness.Files), maxListed)]
	return j.p.State.Write(ctx, func(tx *state.Tx) error {
		if err := engine.Annotate(tx, j.run.ID, func(r *run.Run) { r.Staleness = staleness }); err != nil {
			return err
		}
		summary := j.step.Key + " runs although its plan is " + string(staleness.State)
		return tx.Record(j.p.ID, "plan.staleness.warned", j.plan.ID, summary)
	})
}

// brief is for whoever does the step on base. Kept is the last commit of its work, if there is one.
func (j *stepJob) brief(ctx context.Context, base, kept string) (prompt.Brief, error) {
	brief := prompt.Brief{Goal: j.plan.Goal, Step: &j.step, ByCaller: j.run.ByCaller(), Answers: j.answers}
	brief.TakesOver = j.run.TakenFrom != ""
	earlier := slices.DeleteFunc(slices.Clone(j.attempts), func(r run.Run) bool { return r.ID == j.run.ID })
	for i, r := range earlier {
		// The human's words always stand; other history only while it is recent.
		if r.Feedback != "" || i >= len(earlier)-recentAttempts {
			brief.Attempts = append(brief.Attempts, r)
		}
	}
	err := j.p.State.Read(ctx, func(tx *state.Tx) (err error) {
		if brief.Before, err = stepsBefore(tx, &j.step); err != nil {
			return err
		}
		brief.Problem.Checks, err = failedChecks(tx, &j.step, kept)
		return err
	})
	if err != nil {
		return brief, err
	}
	compiled, err := j.capsule(ctx, base)
	if err == nil {
		brief.Notes, err = grounding.NotesForStep(ctx, j.p, base, j.plan.Notes, &j.step)
	}
	if err != nil {
		// The agent can read the worktree itself.
		return brief, j.Report(ctx, execute.Report{Notices: []string{fmt.Sprintf("The brief has no capsule: %v", err)}})
	}
	brief.Capsule = compiled.Text
	return brief, nil
}

// capsule grows with the step, and beyond that only as far as the repository's rules need.
func (j *stepJob) capsule(ctx context.Context, commit string) (capsule.Capsule, error) {
	request := grounding.Request{
		Goal: text.Head(j.step.Title+"\n"+j.step.Description, 1500),
		Kind: capsule.Execution, Commit: commit, Files: j.step.Files, NoExcerpts: j.run.ByCaller(),
		TokenBudget: min(leastCapsuleTokens+capsuleTokensPerFile*len(j.step.Files), capsule.DefaultBudget),
	}
	for {
		compiled, err := grounding.Compile(ctx, j.p, request)
		if !fault.Is(err, fault.BudgetTooSmall) || request.TokenBudget == capsule.MaxBudget {
			return compiled, err
		}
		request.TokenBudget = min(2*request.TokenBudget, capsule.MaxBudget)
	}
}

// stepsBefore returns the latest of the approved steps that a step builds on.
func stepsBefore(tx *state.Tx, step *timeline.Node) ([]prompt.Done, error) {
	before, err := tx.Prerequisites(step)
	if err != nil {
		return nil, err
	}
	before = slices.DeleteFunc(before, func(n timeline.Node) bool { return n.Status != timeline.Approved })
	var done []prompt.Done
	for _, other := range before[max(0, len(before)-maxStepsBefore):] {
		r, err := state.Runs.Get(tx, other.RunID)
		if err != nil {
			return nil, err
		}
		done = append(done, prompt.Done{Step: &other, Run: r})
	}
	return done, nil
}

// failedChecks returns the evidence of the step's required checks that failed the last time they ran on a commit.
func failedChecks(tx *state.Tx, step *timeline.Node, commit string) ([]run.Evidence, error) {
	evidence, err := tx.EvidenceOfStep(step.ID)
	if err != nil {
		return nil, err
	}
	latest := map[string]run.Evidence{} // by command
	for _, e := range evidence {
		if e.Source == run.ByGate && e.Commit == commit {
			latest[e.Command] = e
		}
	}
	var failed []run.Evidence
	for _, gate := range step.RequiredChecks() {
		if e, ran := latest[gate.Command]; ran && !e.Passed {
			failed = append(failed, e)
		}
	}
	return failed[:min(len(failed), maxFailedChecks)], nil
}
