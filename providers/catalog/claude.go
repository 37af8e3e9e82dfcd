package catalog

import (
	"encoding/json"
	"slices"
	"strings"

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
		Efforts:    []string{"low", "medium", "high", "xhigh", "max"},
		Status:     []string{"auth", "status"},
		Subscribes: claudeSubscribes,
		Models:     Models{Known: []string{"opus", "sonnet", "haiku", "fable"}},
		ACP: &ACP{
			Adapter: "claude-agent-acp", Drives: "CLAUDE_CODE_EXECUTABLE", Resumes: true, Meta: stream.ClaudeMeta,
			// It reports its cost only when a turn ends, which is too late to stop it.
			Budget: Options{Meta: `{"claudeCode":{"options":{"maxBudgetUsd":{budget}}}}`},
			Command: Command{
				// After each turn it would send the whole conversation once more, to guess what a person might type next.
				Base: env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false"),
				Modes: map[Mode]Options{
					Draft:          {Mode: "default", Meta: `{"claudeCode":{"options":{"tools":["Read","Glob","Grep"]}}}`},
					agent.Standard: asking,
					agent.Ask:      asking,
					agent.Bypass:   {Mode: "default"},
				},
				// The session's own list has only aliases.
				Model:      env("ANTHROPIC_MODEL={model}"),
				NoGate:     Options{Meta: `{"claudeCode":{"options":{"strictMcpConfig":true}}}`},
				SandboxOff: Options{Meta: `{"claudeCode":{"options":{"settings":{"sandbox":{"enabled":false}}}}}`},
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
				Model:      args("--model", "{model}"),
				Effort:     args("--effort", "{effort}"),
				Gate:       args("--mcp-config", mcpServers),
				NoGate:     args("--strict-mcp-config"),
				SandboxOff: args("--settings", `{"sandbox":{"enabled":false}}`),
			},
			Resume: args("--resume", "{session}"),
			Schema: args("--json-schema", "{schema}"),
			Budget: args("--max-budget-usd", "{budget}"),
		},
	}
}

// claudeSubscribes reads `claude auth status`. An enterprise plan may be billed by the token, so it does not count.
func claudeSubscribes(printed string, getenv func(string) string) bool {
	var status struct{ AuthMethod, SubscriptionType, APIKeySource string }
	if json.NewDecoder(strings.NewReader(printed)).Decode(&status) != nil || status.APIKeySource != "" {
		return false
	}
	if status.AuthMethod == "oauth_token" { // that of `claude setup-token`, or a gateway's
		return getenv("CLAUDE_CODE_OAUTH_TOKEN") != "" && getenv("ANTHROPIC_AUTH_TOKEN") == ""
	}
	return status.AuthMethod == "claude.ai" && slices.Contains([]string{"pro", "max", "team"}, status.SubscriptionType)
}
