// Package runs holds the tools that start, follow and end the runs of accepted steps.
package runs

import (
	"context"

	"gate/domain/fault"
	"gate/providers"
	"gate/tools/execute"
	"gate/tools/project"
	"gate/tools/tool"
)

// Set is the runs toolset.
var Set = tool.Set{Name: "runs", Tools: []tool.Tool{
	tool.Write("step_start", "Have the accepted agent do a step in a worktree, or every ready step. "+
		"On a failed or cancelled step, a new attempt continues its work.", stepStart).StartsAgents(),
	tool.Write("step_claim",
		"Do a ready step yourself: get its worktree and brief. Edit there, then call step_submit.", stepClaim),
	tool.Write("step_submit",
		"Hand in a claimed step. Gate commits the worktree and runs the step's checks.", stepSubmit),
	tool.Read("run_get", "Read a run: status, checks, cost, transcript tail. Waits while it is under way.", runGet),
	tool.Write("step_cancel", "End a run and all its processes. Its work is kept.", stepCancel).Destroys(),
	tool.Write("gate_submit_evidence",
		"Show the human output or a screenshot for a gate. It decides nothing.", submitEvidence),
	tool.Write(execute.AskTool, "Ask the human, when the step can be read in ways that differ in what they get, "+
		"or would do something that cannot be undone. Decide all else yourself.", ask),
	tool.Global("provider_list", "List the coding agents, whether each is ready here, and their models.", providerList),
}}

type askInput struct {
	execute.AskInput
	tool.OptionallyKeyed
}

// ask is reached only by an agent without a channel to a step's execution, which answers the others.
func ask(context.Context, *tool.Command, askInput) (execute.AskResult, error) {
	return execute.AskResult{}, fault.New(fault.Forbidden,
		"only the agent of a step can ask the human; decide yourself, and say what you assumed")
}

type providerListInput struct {
	tool.InProject
	Provider string `json:"provider,omitempty" jsonschema_description:"Only this one, with all its models."`
}

type providerListResult struct {
	Providers []providers.Status `json:"providers"`
}

func providerList(ctx context.Context, host *project.Host, in providerListInput) (providerListResult, error) {
	settings, err := host.Home.Config()
	if err == nil {
		err = host.Home.Create()
	}
	if err != nil {
		return providerListResult{}, err
	}
	roster := providers.NewRoster(host.Home.CacheDir(), settings)
	if in.Provider == "" {
		return providerListResult{roster.List(ctx)}, nil
	}
	status, err := roster.Describe(ctx, in.Provider)
	return providerListResult{[]providers.Status{status}}, err
}
