package worker

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"gate/domain/agent"
	"gate/domain/capsule"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/state"
	"gate/tools/grounding"
)

const (
	maxStepsBefore  = 20
	maxSummaryBytes = 4000
)

// ask gives the agent a turn: the brief at first, and then only what is wrong.
func (j *stepJob) ask(ctx context.Context, problem prompt.Problem) error {
	if err := j.update(ctx, run.Running, nil); err != nil {
		return err
	}
	j.endorsed = false
	question := problem.String()
	if j.agent == nil {
		brief, err := j.brief(ctx, problem)
		if err != nil {
			return err
		}
		if err := j.startAgent(ctx, brief.Attempts); err != nil {
			return err
		}
		brief.Resumed = j.agent.session.Resumed()
		question = brief.String()
	}

	// The tally is kept as it grows, so that a run which is killed or cancelled still shows its cost.
	turn, endTurn := context.WithCancel(ctx)
	saved := make(chan struct{})
	go func() {
		defer close(saved)
		for last := j.agent.total(); sleep(turn, 5*pollInterval); {
			now := j.agent.total()
			if (now.Usage != last.Usage || now.SessionID != last.SessionID) && j.saveTally(ctx, "") == nil {
				last = now
			}
		}
	}()
	answer, err := j.agent.say(ctx, question)
	endTurn()
	<-saved
	return errors.Join(err, j.saveTally(context.WithoutCancel(ctx), answer))
}

func (j *stepJob) saveTally(ctx context.Context, answer string) error {
	total := j.agent.total()
	return j.update(ctx, "", func(_ *state.Tx, r *run.Run) error {
		r.SessionID, r.Usage, r.Prompts = total.SessionID, total.Usage, total.Prompts
		for _, notice := range total.Notices {
			r.Notices = addNotice(r.Notices, notice)
		}
		if answer = strings.TrimSpace(answer); answer != "" {
			r.Summary = text.Tail(j.log.Mask(text.Tail(answer, 2*maxSummaryBytes)), maxSummaryBytes)
		}
		return nil
	})
}

func (j *stepJob) startAgent(ctx context.Context, attempts []run.Run) error {
	gate, err := os.Executable()
	if err != nil {
		return err
	}
	keeper := doorkeeper{p: j.p, log: j.log, runID: j.run.ID, mode: j.plan.Agent.Permissions, worktree: j.tree.Dir}
	request := agent.Request{
		Profile: j.plan.Agent, Dir: j.tree.Dir, Job: j.run.ID, Step: j.step.Key, Gate: []string{gate, "mcp"}, Permit: keeper.permit,
	}
	for _, r := range append(slices.Clone(attempts), j.run) {
		if r.SessionID != "" {
			request.Resume = r.SessionID
		}
	}
	j.log.note("Starting %s in %s.", request.Name, request.Dir)
	c, err := converse(ctx, j.p, j.log, request, tally{Usage: j.run.Usage, Prompts: j.run.Prompts})
	if err == nil {
		j.agent = c
	}
	return err
}

func (j *stepJob) brief(ctx context.Context, problem prompt.Problem) (prompt.Brief, error) {
	brief := prompt.Brief{Goal: j.plan.Goal, Step: j.step, Problem: problem, Attended: j.run.Attended()}
	err := j.p.State.Read(ctx, func(tx *state.Tx) error {
		before := j.line.Prerequisites(j.step)
		for _, step := range before[max(0, len(before)-maxStepsBefore):] {
			r, err := state.Runs.Get(tx, step.RunID)
			if err != nil {
				return err
			}
			brief.Before = append(brief.Before, prompt.Done{Step: step, Run: r})
		}
		attempts, err := tx.RunsOfStep(j.step.ID)
		attempts = slices.DeleteFunc(attempts, func(r run.Run) bool { return r.ID == j.run.ID })
		// The human's words always stand; other history only while it is recent.
		for i, r := range attempts {
			if r.Feedback != "" || i >= len(attempts)-3 {
				brief.Attempts = append(brief.Attempts, r)
			}
		}
		return err
	})
	if err != nil {
		return brief, err
	}
	compiled, err := grounding.Compile(ctx, j.p, grounding.Request{
		Goal: text.Head(j.step.Title+"\n"+j.step.Description, 1500), Kind: capsule.Execution, Commit: j.base, Files: j.step.Files,
	})
	if err != nil {
		// The agent can read the worktree itself.
		return brief, j.notice(ctx, "The brief has no capsule: %v", err)
	}
	brief.Capsule = compiled.Text
	return brief, nil
}
