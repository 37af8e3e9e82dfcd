package run

import (
	"slices"
	"time"

	"gate/domain/agent"
)

// MaxHolds bounds how often a usage limit sends one run back to the queue.
const MaxHolds = 24

// HoldUntil returns when work that has met a usage limit, after so many earlier holds, tries again:
// at the reset that the agent stated, or else after the usual wait.
func HoldUntil(now, reset time.Time, usual time.Duration, holds int) time.Time {
	if reset.IsZero() {
		return now.Add(usual)
	}
	// A limit that keeps naming a time at hand must not use up the holds in seconds.
	backoff := min(time.Second<<min(holds, MaxHolds), usual)
	return now.Add(max(reset.Sub(now), backoff))
}

// A Capacity is what is left to give to the runs that wait, at one moment.
type Capacity struct {
	Local  int             // places among those that max_parallel allows
	Remote int             // places among those that temporal.max_steps allows
	Held   map[string]bool // agents that have met a usage limit
}

// Room returns the places for agents on a queue, or for "" on this machine.
func (c *Capacity) Room(queue string) int {
	if queue != "" {
		return c.Remote
	}
	return c.Local
}

// AgentFor chooses among the agents that may do a run's step. The one that has the run keeps it, unless it is held
// and another is not.
func (c *Capacity) AgentFor(r *Run, agents []agent.Profile) string {
	free := slices.DeleteFunc(slices.Clone(agents), func(p agent.Profile) bool { return c.Held[p.Name] || p.Name == "" })
	keeps := slices.ContainsFunc(free, func(p agent.Profile) bool { return p.Name == r.Provider })
	if keeps || len(free) == 0 || r.HeldReviewer != "" {
		return r.Provider
	}
	return free[0].Name
}

// Admit reports whether a run may have a worker now, and takes a place for it.
func (c *Capacity) Admit(r *Run) bool {
	switch r.Phase {
	case AwaitsAgent:
		if c.Room(r.Queue) <= 0 || c.Held[r.AwaitedAgent()] {
			return false
		}
		if r.Queue != "" {
			c.Remote--
			return true
		}
	case Requested, Submitted: // somebody is waiting
		if c.Held[r.HeldReviewer] {
			return false
		}
	case Behind:
		return true // a plan has one such run, which must not wait behind agents
	default:
		return false
	}
	c.Local--
	return true
}

// Occupy takes the place of a run that has a worker already.
func (c *Capacity) Occupy(r *Run) {
	if r.Phase != Merging {
		c.Local--
	}
}

// MayRepair reports whether work that is wanting goes back to an agent.
func (r *Run) MayRepair(limit int) bool { return !r.ByCaller() && r.Repairs < limit }
