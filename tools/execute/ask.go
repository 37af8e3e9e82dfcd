package execute

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"gate/domain/agent"
	"gate/domain/prompt"
	"gate/domain/text"
	"gate/store/proc"
)

const (
	maxSummaryBytes = 4000
	tallyInterval   = time.Second
	saveInterval    = 15 * time.Second
)

// ask gives the agent a turn: the brief at first, and then only what is wrong.
// If that leaves a question open, the answer gets another.
func (x *execution) ask(ctx context.Context, problem prompt.Problem) error {
	question := problem.String()
	if x.agent == nil {
		if err := x.startAgent(ctx); err != nil {
			return err
		}
		brief := x.Brief
		brief.Problem, brief.Resumed = problem, x.agent.session.Resumed()
		question = brief.String()
	}
	for {
		if err := x.say(ctx, question); err != nil || x.overspent != nil {
			return err
		}
		untold := x.questions.untold()
		if len(untold) == 0 || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !x.mayPrompt() {
			const doubt = "The run's budget ended before its agent could be told how its question was settled."
			return x.coordinator.Report(ctx, Report{Doubts: []string{doubt}})
		}
		question = prompt.Answers(untold)
	}
}

// say runs one turn, and reports what it has cost.
func (x *execution) say(ctx context.Context, question string) error {
	turn, endTurn := context.WithCancel(ctx)
	var saving sync.WaitGroup
	saving.Go(func() {
		for x.Save != nil && proc.Sleep(turn, saveInterval) {
			x.Save(turn)
		}
	})
	prompts := x.agent.Total().Prompts
	answer, err := x.agent.sayCounting(ctx, question, func(now Tally) error {
		return x.coordinator.Report(ctx, Report{Tally: &now})
	})
	endTurn()
	saving.Wait()
	summary := text.Tail(x.Log.Mask(text.Tail(strings.TrimSpace(answer), 2*maxSummaryBytes)), maxSummaryBytes)
	x.Reviewing.Summary = summary
	report := Report{Tally: new(x.agent.Total()), Summary: summary}
	if err == nil && x.Repairs == 0 && summary != "" {
		x.Account, report.Account = summary, summary
	}
	// What was paid for is checked.
	if report.Tally.Prompts > prompts && x.agent.stoppedAtCost(err) {
		x.Log.Note("%v", err)
		x.overspent, err = err, nil
		report.Doubts = []string{"The agent was stopped at the cost limit, so its work may be unfinished."}
	}
	return cmp.Or(err, x.coordinator.Report(context.WithoutCancel(ctx), report))
}

func (x *execution) startAgent(ctx context.Context) error {
	gate, err := os.Executable()
	if err != nil {
		return err
	}
	if x.tools, err = openChannel(ctx, x.Pool.Home.Scratch(x.JobID), x.call); err != nil {
		return err
	}
	request := agent.Request{
		Profile: x.Agent, Dir: x.tree.Dir, Job: x.JobID, Step: x.Step.Key, Resume: x.Resume,
		Permit: func(ctx context.Context, asked agent.Permission) bool {
			return x.permit(ctx, asked, x.Agent.Permissions, x.tree.Dir, x.hold)
		},
		// An agent may start its servers with an environment of its own making.
		Gate: []string{gate, "mcp", "--channel", x.tools.path},
		Env:  map[string]string{agent.ChannelVariable: x.tools.path, portVariable: x.port},
	}
	x.Log.Note("Starting %s in %s.", request.Name, request.Dir)
	c, err := x.Converse(ctx, request, x.Limits, x.Spent)
	if err == nil {
		x.agent = c
		x.speaker.Store(c)
	}
	return err
}

func (x *execution) stopAgent() {
	if x.agent != nil {
		x.agent.Close()
	}
	if x.tools != nil {
		x.tools.close()
	}
}
