package execute

import (
	"context"
	"maps"
	"sync"
	"time"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/providers"
	"gate/store/proc"
)

// costGrace is how long a turn may go on past the cost limit. Some agents
// report their cost only as they finish, and such a turn is not to be cut short.
const costGrace = 3 * time.Second

// A Conversation is a session with an agent, held to the limits on silence and cost.
type Conversation struct {
	session agent.Session
	log     *Transcript
	limits  config.Limits
	explain func(output string) (denial string)

	mu      sync.Mutex
	tally   Tally
	stop    context.CancelCauseFunc // of the turn under way
	silence *proc.Timer
	held    int // permissions that wait for the human, and stop the clock
}

// A Tally is what a conversation has come to so far.
type Tally struct {
	SessionID string
	Usage     agent.Usage
	Prompts   int
	Notices   []string
}

func budgetOf(limits config.Limits) agent.Budget {
	return agent.Budget{CostUSD: limits.CostUSD, Prompts: limits.Prompts}
}

// Converse starts an agent. Spent is what the same run has used already.
func (m Machine) Converse(
	ctx context.Context, request agent.Request, limits config.Limits, spent Tally,
) (*Conversation, error) {
	c := &Conversation{log: m.Log, limits: limits, tally: spent}
	env := map[string]string{}
	maps.Copy(env, m.Config.Providers[request.Name].Env)
	maps.Copy(env, request.Env)
	request.Env, request.BudgetUSD = env, limits.CostUSD-spent.Usage.BilledUSD()
	permit := request.Permit
	request.Observe = c.observe
	request.Permit = func(ctx context.Context, permission agent.Permission) bool {
		c.hold(1)
		defer c.hold(-1)
		return permit(ctx, permission)
	}
	policy, err := m.agentPolicy(ctx, request)
	if err != nil {
		return c, err
	}
	c.explain = func(output string) string { return policy.Explain(output, "providers."+request.Name) }
	roster := providers.NewRoster(m.Pool.Home.CacheDir(), m.Config).Under(policy)
	if m.workspace != nil {
		roster = roster.Within(m.workspace.Enter)
	}
	c.session, err = roster.Open(ctx, request)
	return c, err
}

// Say runs one turn.
func (c *Conversation) Say(ctx context.Context, prompt string) (string, error) {
	ctx, cancel := proc.WithTimeout(ctx, c.limits.Turn.Duration(), fault.New(fault.BudgetExceeded,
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

// sayCounting is Say, and has the tally kept as it grows, so that a run which is killed or cancelled shows its cost.
func (c *Conversation) sayCounting(ctx context.Context, prompt string, keep func(Tally) error) (string, error) {
	turn, endTurn := context.WithCancel(ctx)
	var counting sync.WaitGroup
	defer counting.Wait()
	defer endTurn()
	last := c.Total()
	counting.Go(func() {
		for proc.Sleep(turn, tallyInterval) {
			if now := c.Total(); (now.Usage != last.Usage || now.SessionID != last.SessionID) && keep(now) == nil {
				last = now
			}
		}
	})
	return c.Say(ctx, prompt)
}

func (c *Conversation) begin(stop context.CancelCauseFunc) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := budgetOf(c.limits).AllowsPrompt(c.tally.Usage, c.tally.Prompts); err != nil {
		return err
	}
	c.tally.Prompts++
	c.stop = stop
	c.silence = proc.AfterFunc(c.limits.Silence.Duration(), func() {
		stop(fault.New(fault.ProviderSilent, "the agent was silent for %d seconds of its turn; "+
			"start it again, or raise limits.silence_seconds", c.limits.Silence))
	})
	return nil
}

func (c *Conversation) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.silence.Stop()
	c.stop = nil
}

func (c *Conversation) hold(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held += delta
	c.resetSilence()
}

func (c *Conversation) resetSilence() {
	switch {
	case c.stop == nil:
	case c.held > 0:
		c.silence.Stop()
	default:
		c.silence.Reset(c.limits.Silence.Duration())
	}
}

func (c *Conversation) observe(e agent.Event) {
	c.log.event(e)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resetSilence()
	switch e.Kind {
	case agent.Started:
		c.tally.SessionID = e.Text
	case agent.Notice:
		c.tally.Notices = run.Remark(c.tally.Notices, c.log.excerpt(e.Text))
	case agent.ToolResult:
		if denial := c.explain(e.Text); denial != "" {
			c.tally.Notices = run.Remark(c.tally.Notices, c.log.excerpt(denial))
		}
	case agent.Used:
		c.tally.Usage = c.tally.Usage.Plus(e.Usage)
		if err := budgetOf(c.limits).Exceeded(c.tally.Usage); err != nil && c.stop != nil {
			stop := c.stop
			proc.AfterFunc(costGrace, func() { stop(err) })
		}
	}
}

// stoppedAtCost reports whether a turn failed for the cost limit, whoever enforced that.
func (c *Conversation) stoppedAtCost(err error) bool {
	const rounding = 0.0001 // of the limit that an agent is given
	return fault.Is(err, fault.BudgetExceeded) && c.Total().Usage.BilledUSD()+rounding >= c.limits.CostUSD
}

// Total returns the tally so far.
func (c *Conversation) Total() Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tally
}

// Close ends the agent. Whatever survives that is killed with the job.
func (c *Conversation) Close() { _ = c.session.Close() }
