// Package providers finds the coding agents on this machine and holds sessions with them.
package providers

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"gate/acp"
	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/text"
)

// A Roster is the agents that a user can choose from.
type Roster struct {
	cacheDir string
	settings config.Config
}

// Status is what is known about one agent.
type Status struct {
	Name         string          `json:"name"`
	Availability string          `json:"availability"`
	Transport    agent.Transport `json:"transport,omitempty"`
}

// NewRoster returns the roster under the user's settings.
func NewRoster(cacheDir string, settings config.Config) *Roster {
	return &Roster{cacheDir, settings}
}

// Choose settles the agent for a plan.
func (r *Roster) Choose(_ context.Context, project config.Project, name, model string) (agent.Profile, error) {
	profile := r.settings.Profile(cmp.Or(name, project.Provider, r.settings.Provider, "claude"), project)
	profile.Model = cmp.Or(model, profile.Model)
	if len(profile.ACP) == 0 {
		return agent.Profile{}, fault.New(fault.ProviderUnavailable, "no agent is named %q%s; define it in config.toml",
			profile.Name, text.Suggest(profile.Name, slices.Sorted(maps.Keys(r.settings.Providers))))
	}
	if _, err := exec.LookPath(profile.ACP[0]); err != nil {
		return agent.Profile{}, fault.New(fault.ProviderUnavailable, "%w; install it, or correct config.toml", err)
	}
	return profile, nil
}

// List reports on every agent.
func (r *Roster) List(context.Context) []Status {
	list := []Status{}
	for _, name := range slices.Sorted(maps.Keys(r.settings.Providers)) {
		list = append(list, Status{name, "unknown", agent.ACP})
	}
	return list
}

// Open starts a session.
func (r *Roster) Open(ctx context.Context, request agent.Request) (agent.Session, error) {
	cmd := exec.Command(request.ACP[0], request.ACP[1:]...)
	cmd.Dir = request.Dir
	cmd.Env = append(os.Environ(), agent.RunVariable+"="+request.Job, agent.StepVariable+"="+request.Step, "PWD="+request.Dir)
	for name, value := range request.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	c, err := startChild(cmd)
	if err != nil {
		return nil, fault.New(fault.ProviderUnavailable, "%w; install it, or correct config.toml", err)
	}
	s := &session{child: c, observe: request.Observe}
	s.client = acp.Connect(c.input, c.output, acp.Options{Patience: 20 * time.Second, Permit: request.Permit, Observe: func(e agent.Event) {
		if e.Kind == agent.Said {
			s.answer.WriteString(e.Text)
		}
		request.Observe(e)
	}})
	if err = s.client.Initialize(ctx); err == nil {
		err = s.client.Start(ctx, request.Dir, nil)
	}
	if err != nil {
		c.stop(0)
		return nil, fault.New(fault.ProviderFailed, "%w: %s", err, c.stderr.String())
	}
	return s, nil
}

type session struct {
	child   *child
	client  *acp.Client
	observe func(agent.Event)
	answer  strings.Builder
}

func (s *session) Resumed() bool { return false }

func (s *session) Prompt(ctx context.Context, prompt string) (string, error) {
	s.answer.Reset()
	_, err := s.client.Prompt(ctx, prompt)
	if err != nil && ctx.Err() == nil {
		err = fault.New(fault.ProviderFailed, "%w: %s", err, s.child.stderr.String())
	}
	end := agent.Event{Kind: agent.End}
	if err != nil {
		end.Failed, end.Text = true, err.Error()
	}
	s.observe(end)
	return s.answer.String(), err
}

func (s *session) Close() error {
	s.child.stop(exitGrace)
	return nil
}
