package decide

import (
	"context"
	"slices"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/store/sandbox"
)

// Sandbox is what will confine a plan's steps. Once accepted, its mode is the least that they get.
type Sandbox struct {
	Mode    agent.Sandbox
	Allow   config.Allow // what the settings open, for any of its agents or the whole project
	Problem string       // why the default is off, or why the mode cannot be had
	// Missing says that the default cannot be had. The mode is then off only if the human chooses to run so.
	Missing bool
}

// accepted returns the mode that a plan is accepted with. With none, its steps wait for a sandbox.
func (s Sandbox) accepted(run bool) agent.Sandbox {
	if s.Missing && !run {
		return ""
	}
	return s.Mode
}

func (r *PlanReview) findSandbox(ctx context.Context) {
	settings, project := r.Project.Config, r.Project.Settings()
	policy, lack, err := sandbox.Choose(ctx, settings.SandboxOf(r.Agent.Name, project).AtLeast(r.Request.Sandbox))
	var problem string
	if err != nil {
		problem = "No step can run: " + fault.From(err).Message() + "."
	} else if lack != nil {
		problem = "There is no sandbox, since " + lack.Message() + "."
	}
	allow := project.Allow
	for _, name := range r.agentNames() {
		own := settings.Providers[name].Allow
		allow.Write, allow.Read = slices.Concat(allow.Write, own.Write), slices.Concat(allow.Read, own.Read)
		allow.Network = allow.Network || own.Network
	}
	r.Sandbox = Sandbox{Mode: policy.Mode, Problem: problem, Missing: lack != nil, Allow: allow}
}
