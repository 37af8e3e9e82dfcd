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
	return Agent{
		Name: "cline", Program: "cline", Version: "3.0.76",
		Install: "npm install -g cline", Login: "cline auth", Home: "CLINE_DIR",
		Efforts: []string{"none", "low", "medium", "high", "xhigh"},
		ACP: &ACP{
			Resumes: true, Classify: classifyPatch,
			Command: Command{Base: args("--acp"), Help: help(), Modes: modes},
		},
		Headless: &Headless{
			Stream: stream.Cline,
			Prompt: args("{prompt}"),
			Command: Command{
				Base: args("--json"),
				Help: help(),
				// It approves every tool or none.
				Modes:  map[Mode]Options{Draft: args("--plan", "--auto-approve", "false"), agent.Bypass: args("--auto-approve", "true")},
				Model:  args("--model", "{model}"),
				Effort: args("--thinking", "{effort}"),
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
