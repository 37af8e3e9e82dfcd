package catalog

import (
	"gate/domain/agent"
	"gate/providers/stream"
)

func copilot() Agent {
	shared := Command{
		Help:   help(),
		Model:  args("--model", "{model}"),
		Effort: args("--reasoning-effort", "{effort}"),
		// It drops the servers that an ACP session names.
		Gate: args("--additional-mcp-config",
			`{"mcpServers":{"gate":{"type":"local","command":{gate.command},"args":{gate.args},"env":{gate.env},"tools":["*"]}}}`),
		NoGate: args("--disable-mcp-server", "gate"),
	}
	readOnly := args("--deny-tool=write", "--deny-tool=shell")

	acp := shared
	acp.Base, acp.Modes = args("--acp"), always(Options{})
	acp.Modes[Draft] = readOnly

	headless := shared
	headless.Base = args("--output-format", "json", "--no-ask-user", "--usage-output-file", "{scratch}/usage.json")
	headless.Modes = map[Mode]Options{
		Draft:          readOnly,
		agent.Standard: args("--allow-all-tools", "--deny-tool=shell(git push)", "--deny-tool=shell(git merge)"),
		agent.Ask:      args("--allow-all-tools", "--deny-tool=shell"),
		agent.Bypass:   args("--allow-all"),
	}
	return Agent{
		Name: "copilot", Program: "copilot", Version: "1.0.102",
		Install: "npm install -g @github/copilot", Login: "copilot login", Home: "COPILOT_HOME",
		Efforts:  []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
		ACP:      &ACP{Command: acp, Resumes: true, ErrorPrefix: "Error: ", RunningTokens: true},
		Headless: &Headless{Command: headless, Stream: stream.Copilot, Resume: args("--resume={session}"), Report: "usage.json"},
	}
}
