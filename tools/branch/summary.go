package branch

import (
	"context"
	"slices"
	"strings"

	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/state"
)

// maxOtherCommits bounds the list of commits that Gate did not make.
const maxOtherCommits = 50

// CostOf adds up what the agents of a branch's plans have reported, drafts included.
func CostOf(tx *state.Tx, name string) (cost run.Cost, err error) {
	plans, err := tx.OutlinesOn(name)
	if err != nil {
		return cost, err
	}
	for _, plan := range plans {
		if plan.Provenance.Drafter.Name != "" {
			cost.Add(plan.Provenance.Usage)
		}
		runs, err := tx.RunsOfPlan(plan.ID)
		if err != nil {
			return cost, err
		}
		for _, r := range runs {
			cost.AddRun(&r)
		}
	}
	return cost, nil
}

// Summary says what the branch holds, and how each part got there.
func (s *Status) Summary(ctx context.Context) (run.Summary, error) {
	summary := run.Summary{
		Tip: s.Commit, Final: s.Record.Final, Checks: s.gates, Dropped: s.dropped, Lines: s.Lines,
	}
	if len(s.Untested) > 0 { // of which the delivery has only the first
		summary.Untested = s.Record.Final.Untested
	}
	err := s.p.State.Read(ctx, func(tx *state.Tx) (err error) {
		if summary.Steps, err = s.stepSummaries(tx); err != nil {
			return err
		}
		summary.Cost, err = CostOf(tx, s.Record.Name)
		return err
	})
	for i, step := range summary.Steps {
		summary.Steps[i].Account = prompt.Account(step.Account, s.p.Host.Home.Worktree(step.ID))
	}
	if err != nil || s.Commit == "" {
		return summary, err
	}
	if summary.From, err = s.start(ctx); err != nil {
		return summary, err
	}
	commits, err := s.p.Repo.Between(ctx, summary.From, s.Commit, len(s.Steps)+maxRewritten)
	if err != nil {
		return summary, err
	}
	summary.Commits = len(commits)
	summary.Others, err = s.otherCommits(ctx, commits)
	return summary, err
}

// Judgement says what the criteria and the reviews of the approved steps have come to.
func (s *Status) Judgement(ctx context.Context) (run.Judgement, error) {
	steps, err := state.Get(ctx, s.p.State, s.stepSummaries)
	return run.JudgementOf(steps), err
}

func (s *Status) stepSummaries(tx *state.Tx) (steps []run.StepSummary, err error) {
	for _, step := range s.Steps {
		attempts, err := tx.RunsOfStep(step.ID)
		if err != nil {
			return nil, err
		}
		steps = append(steps, run.SummariseStep(step, attempts))
	}
	return steps, nil
}

// start returns the commit after which the branch's own work begins.
func (s *Status) start(ctx context.Context) (string, error) {
	switch {
	case s.BaseTip != "" && s.State != run.DeliveryMerged: // once it is merged, the two share everything
		return s.forkPoint(ctx)
	case s.Record.Update != "":
		return s.p.Repo.ForkPoint(ctx, s.Record.Update, s.Commit)
	}
	return s.Plan.Provenance.Commit, nil
}

// forkPoint returns the last commit that the branch shares with its base: here, or on the remote if others have
// merged more of it in.
func (s *Status) forkPoint(ctx context.Context) (string, error) {
	fork, err := s.p.Repo.ForkPoint(ctx, s.BaseTip, s.Commit)
	if err != nil || s.Pull.Tips.Base == "" {
		return fork, err
	}
	there, gone := s.p.Repo.ForkPoint(ctx, s.Pull.Tips.Base, s.Commit)
	if gone != nil || there == s.Commit {
		return fork, nil //nolint:nilerr // the repository was cloned afresh
	}
	if newer, err := s.p.Repo.Contains(ctx, there, fork); !newer {
		return fork, err
	}
	return there, nil
}

// otherCommits lists those of the branch's commits that Gate did not make, or that somebody has rewritten.
func (s *Status) otherCommits(ctx context.Context, commits []git.Commit) ([]run.OtherCommit, error) {
	made, err := s.madeByGate(ctx, commits)
	if err != nil {
		return nil, err
	}
	var others []run.OtherCommit
	for _, commit := range slices.Backward(commits) {
		if made[commit.ID] || len(others) == maxOtherCommits {
			continue
		}
		// Gate's own merges bring nothing but their parents' work. What cannot be told is listed.
		if plain, _ := s.p.Repo.IsPlainMerge(ctx, commit.ID); !plain {
			subject, _, _ := strings.Cut(commit.Message, "\n")
			others = append(others, run.OtherCommit{ID: commit.ID, Subject: text.Head(subject, 200)})
		}
	}
	return others, nil
}

// madeByGate returns the commits of the steps' attempts and of any other run that one of commits names,
// and those that Gate has made of them.
func (s *Status) madeByGate(ctx context.Context, commits []git.Commit) (map[string]bool, error) {
	made := map[string]bool{}
	for _, commit := range s.Record.Made {
		made[commit] = true
	}
	return made, s.p.State.Read(ctx, func(tx *state.Tx) error {
		runs, err := s.runsNamedIn(tx, commits)
		if err != nil {
			return err
		}
		for _, step := range s.Steps {
			attempts, err := tx.RunsOfStep(step.ID)
			if err != nil {
				return err
			}
			runs = append(runs, attempts...)
		}
		for _, r := range runs {
			made[r.Commit] = true
		}
		return nil
	})
}

// runsNamedIn returns the project's runs that the messages of some commits name.
func (s *Status) runsNamedIn(tx *state.Tx, commits []git.Commit) (runs []run.Run, err error) {
	for _, commit := range commits {
		for _, id := range run.RunsNamedIn(commit.Message) {
			r, found, err := state.Runs.Find(tx, id)
			if err != nil {
				return nil, err
			}
			if found && r.ProjectID == s.p.ID {
				runs = append(runs, r)
			}
		}
	}
	return runs, nil
}
