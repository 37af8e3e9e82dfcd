package catalog

import (
	"gate/domain/agent"
	"gate/providers/stream"
)

func claude() Agent {
	// The adapter starts in a mode in which a model grants permissions, and an
	// "ask" rule is all that outranks what the user's settings allow.
	asking := Options{Mode: "default", Meta: `{"claudeCode":{"options":{"settings":{"permissions":{"allow":["mcp__gate"],"ask":["Bash","PowerShell","Edit","Write"]}}}}}`}
	return Agent{
		Name: "claude", Program: "claude", Version: "2.1.358",
		Install: "npm install -g @anthropic-ai/claude-code", Login: "claude auth login",
		Home: "CLAUDE_CONFIG_DIR", Key: "ANTHROPIC_API_KEY",
		Efforts: []string{"low", "medium", "high", "xhigh", "max"},
		Status:  []string{"auth", "status"},
		Models:  Models{Known: []string{"opus", "sonnet", "haiku", "fable"}},
		ACP: &ACP{
			Adapter: "claude-agent-acp", Drives: "CLAUDE_CODE_EXECUTABLE", Resumes: true,
			Command: Command{
				Modes: map[Mode]Options{
					Draft:          {Mode: "default", Meta: `{"claudeCode":{"options":{"tools":["Read","Glob","Grep"]}}}`},
					agent.Standard: asking,
					agent.Ask:      asking,
					agent.Bypass:   {Mode: "default"},
				},
				// The session's own list has only aliases.
				Model:  env("ANTHROPIC_MODEL={model}"),
				NoGate: Options{Meta: `{"claudeCode":{"options":{"strictMcpConfig":true}}}`},
			},
		},
		Headless: &Headless{
			Stream: stream.Claude,
			Command: Command{
				// Partial messages keep a long answer from looking like silence.
				Base: args("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
				Help: help(),
				Modes: map[Mode]Options{
					Draft: args("--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep"),
					agent.Standard: args("--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__gate",
						"--disallowedTools", "Bash(git push:*),Bash(git merge:*)"),
					agent.Ask:    args("--permission-mode", "acceptEdits", "--allowedTools", "mcp__gate", "--disallowedTools", "Bash,PowerShell,Monitor"),
					agent.Bypass: args("--dangerously-skip-permissions"),
				},
				Model:  args("--model", "{model}"),
				Effort: args("--effort", "{effort}"),
				Gate:   args("--mcp-config", mcpServers),
				NoGate: args("--strict-mcp-config"),
			},
			Resume: args("--resume", "{session}"),
			Schema: args("--json-schema", "{schema}"),
			Budget: args("--max-budget-usd", "{budget}"),
		},
	}
}
