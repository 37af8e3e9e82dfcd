// Package agent defines how Gate and a coding agent talk, whatever the vendor
// or the transport.
package agent

import (
	"context"
	"encoding/json"
)

// Variables that every agent finds in its environment.
const (
	RunVariable  = "GATE_RUN"  // the job that it works for
	StepVariable = "GATE_STEP" // the step's key; absent in a draft
	RoleVariable = "GATE_ROLE" // absent for an author and for a draft
	// ChannelVariable is the socket through which a step's agent reaches Gate's tools.
	ChannelVariable = "GATE_CHANNEL"
)

// A Role is a part other than that of a step's author.
type Role string

// Reviewer is the role of an agent that tries to break another's work.
const Reviewer Role = "reviewer"

// A Transport is the way that Gate drives an agent.
type Transport string

// The transports.
const (
	ACP      Transport = "acp"
	Headless Transport = "headless"
)

// A Profile is the agent as the human accepts it with a plan. It is stored, so
// it holds no credential.
type Profile struct {
	Name        string      `json:"name"`
	ACP         []string    `json:"acp,omitempty"`       // the user's own ACP command
	Transport   Transport   `json:"transport,omitempty"` // empty: ACP, else headless
	Model       string      `json:"model,omitempty"`
	Effort      string      `json:"effort,omitempty"`
	Home        string      `json:"home,omitempty"` // the agent's folder for another account
	Permissions Permissions `json:"permissions"`
}

// A Request opens a session with an agent.
type Request struct {
	Profile
	Dir  string            // the step's worktree, or a draft's throwaway folder
	Job  string            // the value of RunVariable
	Step string            // the value of StepVariable; empty for a draft, which must not write
	Role Role              // the value of RoleVariable
	Env  map[string]string // from config.toml

	Schema    json.RawMessage // the shape of a draft's answer, for agents that can enforce one
	Resume    string          // an earlier session to continue, where that is known to work
	BudgetUSD float64         // for agents that can enforce a budget themselves
	Gate      []string        // the command of an MCP server that a step's agent may use

	// Observe receives each event, one at a time. It must not block for long.
	Observe func(Event)
	// Permit answers the agent's request for permission. It may wait for a human.
	Permit func(context.Context, Permission) bool
}

// IsDraft reports whether the agent is asked for an answer rather than for work.
func (r Request) IsDraft() bool { return r.Step == "" && r.Role == "" }

// A Session is a conversation with one agent.
type Session interface {
	// Resumed reports whether the agent remembers the session named by Request.Resume.
	Resumed() bool
	// Prompt runs one turn and returns the agent's answer. Each turn emits
	// exactly one End event. Cancelling ctx ends the turn and returns its cause.
	// A session whose transport has no memory is sent its history again.
	Prompt(ctx context.Context, prompt string) (string, error)
	// Close ends the agent and every process that it started.
	Close() error
}
