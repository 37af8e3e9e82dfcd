// Package config defines the user's settings, which live in config.toml, and reads a repository's gate.toml.
package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gate/domain/agent"
	"gate/domain/checks"
)

// Config is the whole of config.toml.
type Config struct {
	Provider    string              `toml:"provider"`
	Fallback    []string            `toml:"fallback"`
	Reviewer    string              `toml:"reviewer"`
	Permissions agent.Permissions   `toml:"permissions"`
	Sandbox     agent.Sandbox       `toml:"sandbox"`
	MaxParallel int                 `toml:"max_parallel"`
	Limits      Limits              `toml:"limits"`
	Temporal    Temporal            `toml:"temporal"`
	Providers   map[string]Provider `toml:"providers"`
	Projects    map[string]Project  `toml:"projects"` // by the repository's path or, on a runner, its URL
	// Notify is a program with its arguments. Unset, it is the desktop's notifier; an empty list is silence.
	Notify []string `toml:"notify"`
}

// A Provider adjusts a built-in agent or, with ACP, defines a new one.
type Provider struct {
	ACP         []string          `toml:"acp"`
	Transport   agent.Transport   `toml:"transport"`
	Model       string            `toml:"model"`
	Effort      string            `toml:"effort"`
	Home        string            `toml:"home"`
	Env         map[string]string `toml:"env"`
	Permissions agent.Permissions `toml:"permissions"`
	Sandbox     agent.Sandbox     `toml:"sandbox"`
	Allow       Allow             `toml:"allow"`
}

// A Project overrides settings for one repository.
type Project struct {
	Provider    string            `toml:"provider"`
	Fallback    []string          `toml:"fallback"`
	Reviewer    string            `toml:"reviewer"`
	Permissions agent.Permissions `toml:"permissions"`
	Sandbox     agent.Sandbox     `toml:"sandbox"`
	Allow       Allow             `toml:"allow"`
	Setup       string            `toml:"setup"` // runs in each new worktree
	Copy        []string          `toml:"copy"`  // ignored files that a worktree needs
	Env         map[string]string `toml:"env"`   // for its setup, agents and checks
	// CommitMessage is the message of a step's commit, in which {title} and {key} are the step's.
	CommitMessage string `toml:"commit_message"`
	// Checks, if given, replace those of the repository. An empty list leaves none.
	Checks []checks.Check `toml:"checks"`

	Queue    string `toml:"queue"`    // of the runners that take its steps; without one they run here
	Remote   string `toml:"remote"`   // the git remote through which their commits travel
	Checkout string `toml:"checkout"` // on a runner: the folder that has the files to copy, and the submodules
}

// Temporal is the server that hands steps to runners.
type Temporal struct {
	Address  string `toml:"address"`
	MaxSteps int    `toml:"max_steps"` // that are with runners or wait for one
}

// Limits bound what a run may spend.
type Limits struct {
	Silence         Seconds `toml:"silence_seconds"`
	Turn            Seconds `toml:"turn_seconds"`
	Check           Seconds `toml:"check_seconds"`
	Faults          Seconds `toml:"fault_seconds"`
	Setup           Seconds `toml:"setup_seconds"`
	Permission      Seconds `toml:"permission_seconds"`
	Claim           Seconds `toml:"claim_seconds"`
	UsageHold       Seconds `toml:"usage_hold_seconds"`
	CostUSD         float64 `toml:"cost_usd"`
	Prompts         int     `toml:"prompts"`
	Repairs         int     `toml:"repairs"`
	Attempts        int     `toml:"attempts"`
	TranscriptBytes int     `toml:"transcript_bytes"`
}

// Seconds is a span of time as config.toml writes it.
type Seconds int

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

// Default returns the settings of a user who has no config.toml.
func Default() Config {
	return Config{
		Permissions: agent.Standard,
		MaxParallel: 3,
		Temporal:    Temporal{MaxSteps: 64},
		Limits: Limits{
			Silence: 240, Turn: 14400, Check: 1800, Setup: 1800, Permission: 900, Claim: 7200, UsageHold: 900,
			Faults: 120, CostUSD: 5, Prompts: 12, Repairs: 3, Attempts: 5, TranscriptBytes: 8 << 20,
		},
	}
}

// FallbackOf returns the agents that take over a project's steps at a usage limit. Its own list, even if empty, wins.
func (c Config) FallbackOf(project Project) []string {
	names := project.Fallback
	if names == nil {
		names = c.Fallback
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
}

// NoReviewer is the value of reviewer that has nobody review.
const NoReviewer = "none"

// ReviewerOf returns the agent that is named to review a project's steps, NoReviewer, or "" for each step's own.
func (c Config) ReviewerOf(project Project) string {
	name := cmp.Or(project.Reviewer, c.Reviewer)
	if strings.EqualFold(name, NoReviewer) {
		return NoReviewer
	}
	return name
}

// NamedReviewer is ReviewerOf, but is "" where that names no agent.
func (c Config) NamedReviewer(project Project) string {
	if name := c.ReviewerOf(project); name != NoReviewer {
		return name
	}
	return ""
}

// Profile returns the settings under which the named agent works in a project.
func (c Config) Profile(name string, project Project) agent.Profile {
	p := c.Providers[name]
	return agent.Profile{
		Name: name, ACP: p.ACP, Transport: p.Transport, Model: p.Model, Effort: p.Effort, Home: p.Home,
		Permissions: cmp.Or(project.Permissions, p.Permissions, c.Permissions),
	}
}
