package catalog

import (
	"encoding/json"
	"strings"

	"gate/domain/agent"
	"gate/providers/stream"
)

func cline() Agent {
	modes := always(Options{Mode: "act"})
	modes[Draft] = Options{Mode: "plan"}
	// It ignores the servers of an ACP session, and can only be given another list in place of the user's.
	servers := func(json string) Options {
		return Options{Env: []string{"CLINE_MCP_SETTINGS_PATH={scratch}/mcp.json"}, Files: map[string]string{"mcp.json": json}}
	}
	gate, noGate := servers(mcpServers), servers(`{"mcpServers":{}}`)
	// Otherwise it may hand the work to a daemon, outside Gate's process tree.
	local := func(flag string) Options {
		return Options{Args: []string{flag}, Env: []string{"CLINE_SESSION_BACKEND_MODE=local"}}
	}
	return Agent{
		Name: "cline", Program: "cline", Version: "3.0.76",
		Install: "npm install -g cline", Login: "cline auth", Home: "CLINE_DIR",
		Efforts: []string{"none", "low", "medium", "high", "xhigh"},
		ACP: &ACP{
			Resumes: true, Classify: classifyPatch,
			Command: Command{Base: local("--acp"), Help: help(), Modes: modes, Gate: gate, NoGate: noGate},
		},
		Headless: &Headless{
			Stream: stream.Cline,
			Prompt: args("{prompt}"),
			Command: Command{
				Base: local("--json"),
				Help: help(),
				// It approves every tool or none.
				Modes:  map[Mode]Options{Draft: args("--plan", "--auto-approve", "false"), agent.Bypass: args("--auto-approve", "true")},
				Model:  args("--model", "{model}"),
				Effort: args("--thinking", "{effort}"),
				Gate:   gate, NoGate: noGate,
			},
		},
	}
}

// classifyPatch recognises Cline's apply_patch, which it does not call an edit.
func classifyPatch(p agent.Permission) agent.Permission {
	var patch struct{ Input string }
	if !strings.HasPrefix(p.Title, "apply_patch") || json.Unmarshal([]byte(p.Input), &patch) != nil {
		return p
	}
	for line := range strings.Lines(patch.Input) {
		switch header, path, _ := strings.Cut(strings.TrimSpace(line), ":"); header {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			p.Action, p.Paths = agent.Edit, append(p.Paths, strings.TrimSpace(path))
		}
	}
	return p
}
