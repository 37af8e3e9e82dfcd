package worker

import (
	"context"
	"sync"
	"time"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/providers"
	"gate/tools/project"
)

// A conversation is a session with an agent, held to the limits on silence and cost.
type conversation struct {
	session agent.Session
	log     *transcript
	limits  config.Limits

	mu      sync.Mutex
	tally   tally
	stop    context.CancelCauseFunc // of the turn under way
	silence *time.Timer
	held    int // permissions that wait for the human, and stop the clock
}

// A tally is what a conversation has come to so far.
type tally struct {
	SessionID string
	Usage     agent.Usage
	Prompts   int
	Notices   []string
}

func (c *conversation) budget() agent.Budget {
	return agent.Budget{CostUSD: c.limits.CostUSD, Prompts: c.limits.Prompts}
}

// converse starts the agent. Spent is what the same run has used already.
func converse(ctx context.Context, p *project.Project, log *transcript, request agent.Request, spent tally) (*conversation, error) {
	c := &conversation{log: log, limits: p.Config.Limits, tally: spent}
	request.Env, request.BudgetUSD = p.Config.Providers[request.Name].Env, c.limits.CostUSD-spent.Usage.CostUSD
	permit := request.Permit
	request.Observe = c.observe
	request.Permit = func(ctx context.Context, permission agent.Permission) bool {
		c.hold(1)
		defer c.hold(-1)
		return permit(ctx, permission)
	}
	var err error
	c.session, err = providers.NewRoster(p.Host.Home.CacheDir(), p.Config).Open(ctx, request)
	return c, err
}

// say runs one turn.
func (c *conversation) say(ctx context.Context, prompt string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.limits.Turn.Duration(), fault.New(fault.BudgetExceeded,
		"the agent's turn took more than %d seconds; start a new attempt, or raise limits.turn_seconds", c.limits.Turn))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := c.begin(stop); err != nil {
		return "", err
	}
	defer c.end()
	answer, err := c.session.Prompt(ctx, prompt)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

func (c *conversation) begin(stop context.CancelCauseFunc) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.budget().AllowsPrompt(c.tally.Usage, c.tally.Prompts); err != nil {
		return err
	}
	c.tally.Prompts++
	c.stop = stop
	c.silence = time.AfterFunc(c.limits.Silence.Duration(), func() {
		stop(fault.New(fault.ProviderSilent, "the agent was silent for %d seconds of its turn; start it again, or raise limits.silence_seconds", c.limits.Silence))
	})
	return nil
}

func (c *conversation) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.silence.Stop()
	c.stop = nil
}

func (c *conversation) hold(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held += delta
	c.windClock()
}

func (c *conversation) windClock() {
	switch {
	case c.stop == nil:
	case c.held > 0:
		c.silence.Stop()
	default:
		c.silence.Reset(c.limits.Silence.Duration())
	}
}

func (c *conversation) observe(e agent.Event) {
	c.log.event(e)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.windClock()
	switch e.Kind {
	case agent.Started:
		c.tally.SessionID = e.Text
	case agent.Notice:
		c.tally.Notices = addNotice(c.tally.Notices, c.log.excerpt(e.Text))
	case agent.Used:
		c.tally.Usage = c.tally.Usage.Plus(e.Usage)
		if err := c.budget().Exceeded(c.tally.Usage); err != nil && c.stop != nil {
			c.stop(err)
		}
	}
}

func (c *conversation) total() tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tally
}

// close ends the agent. Whatever survives that is killed with the job.
func (c *conversation) close() { _ = c.session.Close() }
