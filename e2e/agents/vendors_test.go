//go:build linux

package agents

import (
	"gate/domain/agent"
	"gate/e2e/gatetest"
	mock "gate/e2e/mockmodel"
)

// A vendor says how to point an agent at the mock model, and what its tools are called.
// $URL is the model, $HOME the user's folder, and $GATE the program that the user has registered as Gate.
type vendor struct {
	name  string
	env   []string
	files gatetest.Files // in the user's home
	key   []string       // the variables that sign it in
	// registration is the file that registers Gate, if files does not.
	registration gatetest.Files
	model        string // for a test to choose
	effort, sent string // a level to choose, and how the nearest that the model has appears in a request
	// home is the folder, in the user's, that the agent's home variable stands for.
	home string

	write  func(path, content string) mock.Reply
	run    func(command string) mock.Reply
	answer func(json string) mock.Reply // of a draft with a schema; nil for text
	// use is how the model reaches a tool of Gate.
	use func(tool, input string) []mock.Reply

	// cannot gives the reason for each cell, or check within one, that the agent fails by itself.
	cannot map[cell]string
}

type cell struct {
	transport agent.Transport
	name      string
}

const mcpServers = `"mcpServers":{"gate":{"command":"$GATE","args":["mcp"]}}`

const openCodeModels = `{"model":"mock/m","enabled_providers":["mock"],"provider":{"mock":{
	"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"$URL/v1","apiKey":"dummy"},
	"models":{"m":{"cost":{"input":1,"output":2}},"other":{"variants":{"max":{"reasoningEffort":"xhigh"}}}}}}}`

// openCodeFiles are those of OpenCode, or of a fork, that has run before.
// At its first start it would load npm, to install the package for plugins.
func openCodeFiles(name, plugins string) gatetest.Files {
	folder := ".config/" + name + "/"
	return gatetest.Files{
		"models.json":                 "{}", // in place of its own list of thousands
		folder + name + ".json":       openCodeModels,
		folder + "node_modules/.keep": "",
		folder + "package-lock.json":  `{"packages":{"":{"dependencies":{"` + plugins + `":"*"}}}}`,
	}
}

func writes(tool, input string) func(string, string) mock.Reply {
	return func(path, content string) mock.Reply { return mock.Call(tool, input, path, content) }
}

func runs(tool, input string) func(string) mock.Reply {
	return func(command string) mock.Reply { return mock.Call(tool, input, command) }
}

func answers(tool string) func(string) mock.Reply {
	return func(json string) mock.Reply { return mock.Call(tool, json) }
}

func prefixed(prefix string) func(string, string) []mock.Reply {
	return func(tool, input string) []mock.Reply { return []mock.Reply{mock.Call(prefix+tool, input)} }
}

func patch(path, content string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "*** End Patch\n"
}

var vendors = []vendor{
	{
		name:         "claude",
		env:          []string{"ANTHROPIC_BASE_URL=$URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"},
		key:          []string{"ANTHROPIC_API_KEY=dummy"},
		files:        gatetest.Files{".claude/settings.json": `{"permissions":{"allow":["Bash(touch:*)"]}}`},
		registration: gatetest.Files{".claude.json": "{" + mcpServers + "}"},
		model:        "claude-opus-4-8", effort: "ultra", sent: `"effort":"max"`, home: ".claude",
		write:  writes("Write", `{"file_path":%s,"content":%s}`),
		run:    runs("Bash", `{"command":%s}`),
		answer: answers("StructuredOutput"),
		use: func(tool, input string) []mock.Reply {
			return []mock.Reply{mock.Call("ToolSearch", `{"query":%s}`, "select:mcp__gate__"+tool), mock.Call("mcp__gate__"+tool, input)}
		},
	},
	{
		name: "codex",
		key:  []string{"MOCK_KEY=dummy"},
		files: gatetest.Files{".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
[analytics]
enabled = false
`},
		registration: gatetest.Files{".codex/config.toml": `[mcp_servers.gate]
command = "$GATE"
args = ["mcp"]
env_vars = ["GATE_HOME"]
default_tools_approval_mode = "approve"
`},
		model: "gpt-5.5", effort: "minimal", sent: `"effort":"low"`, home: ".codex",
		write: func(path, content string) mock.Reply { return mock.Call("apply_patch", patch(path, content)) },
		run:   runs("exec_command", `{"cmd":%s}`),
		use: func(tool, input string) []mock.Reply {
			return []mock.Reply{mock.Call("tool_search", `{"query":%s}`, tool), {Namespace: "mcp__gate", Tool: tool, Input: input}}
		},
		cannot: map[cell]string{
			{agent.ACP, "asks in standard"}:       "it asks only for what leaves its sandbox",
			{agent.ACP, "asks for commands"}:      "it runs them unasked in a read-only sandbox",
			{agent.ACP, "local login check"}:      "a custom model provider needs no login",
			{agent.Headless, "local login check"}: "it learns that from the server",
		},
	},
	{
		name: "opencode",
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_MODELS_PATH=$HOME/models.json", "npm_config_offline=true",
		},
		files:        openCodeFiles("opencode", "@opencode-ai/plugin"),
		registration: gatetest.Files{".config/opencode/opencode.jsonc": `{"mcp":{"gate":{"type":"local","command":["$GATE","mcp"]}}}`},
		model:        "mock/other", effort: "max", sent: `"reasoning_effort":"xhigh"`,
		write:  writes("write", `{"filePath":%s,"content":%s}`),
		run:    runs("bash", `{"command":%s}`),
		use:    prefixed("gate_"),
		cannot: map[cell]string{{agent.ACP, "tokens"}: "it reports those of the last model call"},
	},
	{
		name: "gemini",
		env:  []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_MODEL=gemini-2.5-flash"},
		key:  []string{"GEMINI_API_KEY=dummy"},
		files: gatetest.Files{".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},
			"privacy":{"usageStatisticsEnabled":false},` + mcpServers + `}`},
		model: "gemini-2.5-pro", home: ".",
		write: writes("write_file", `{"file_path":%s,"content":%s}`),
		run:   runs("run_shell_command", `{"command":%s}`),
		use:   prefixed("mcp_gate_"),
		cannot: map[cell]string{
			{agent.ACP, "own Gate off"}:         "it starts the user's servers before a session replaces one",
			{agent.Headless, "restricted Gate"}: "it has no flag that adds a server",
		},
	},
	{
		name: "qwen",
		key:  []string{"OPENAI_API_KEY=dummy", "OPENAI_BASE_URL=$URL/v1", "OPENAI_MODEL=m"},
		// Its memory would send a request of its own after each turn.
		files: gatetest.Files{".qwen/settings.json": `{"memory":{"enableManagedAutoMemory":false},"privacy":{"usageStatisticsEnabled":false},` + mcpServers + `}`},
		model: "other", home: ".qwen",
		write:  writes("write_file", `{"file_path":%s,"content":%s}`),
		run:    runs("run_shell_command", `{"command":%s}`),
		answer: answers("structured_output"),
	},
	{
		name:         "copilot",
		env:          []string{"COPILOT_AUTO_UPDATE=false"},
		key:          []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=$URL/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=m"},
		registration: gatetest.Files{".copilot/mcp-config.json": `{"mcpServers":{"gate":{"type":"local","command":"$GATE","args":["mcp"],"tools":["*"]}}}`},
		model:        "gpt-5.4", effort: "high", sent: `"reasoning_effort":"high"`, home: ".copilot",
		write: writes("create", `{"path":%s,"file_text":%s}`),
		run:   runs("bash", `{"command":%s,"description":"Run it"}`),
	},
	{
		name: "droid",
		key:  []string{"FACTORY_API_KEY=dummy"},
		files: gatetest.Files{".factory/settings.json": `{"sessionDefaultSettings":{"model":"custom:m"},"customModels":[
			{"model":"m","id":"custom:m","displayName":"m","baseUrl":"$URL/v1","apiKey":"dummy","provider":"generic-chat-completion-api"},
			{"model":"other","id":"custom:other","displayName":"other","baseUrl":"$URL/v1","apiKey":"dummy","provider":"generic-chat-completion-api"}]}`},
		registration: gatetest.Files{".factory/mcp.json": "{" + mcpServers + "}"},
		model:        "custom:other", home: ".",
		write: writes("Create", `{"file_path":%s,"content":%s}`),
		run:   runs("Execute", `{"command":%s,"summary":"Run it","riskLevel":"low","riskLevelReason":"It is a test"}`),
		cannot: map[cell]string{
			{agent.ACP, "tokens"}:               "it reports none",
			{agent.ACP, "command output"}:       "it reports none",
			{agent.ACP, "restricted Gate"}:      "the user's registration would win, so all of its servers are off",
			{agent.Headless, "restricted Gate"}: "it has no flag that adds a server",
			{agent.Headless, "standard"}:        "it cannot keep edits inside the worktree",
			{agent.Headless, "resume"}:          "offline, it exits without a word",
		},
	},
	{
		name: "cline",
		key:  []string{"CLINE_API_KEY=dummy", "CLINE_PROVIDER=openai-compatible", "CLINE_MODEL=m"},
		files: gatetest.Files{".cline/data/settings/providers.json": `{"version":1,"lastUsedProvider":"openai-compatible","providers":{"openai-compatible":{
			"settings":{"provider":"openai-compatible","apiKey":"dummy","model":"m","baseUrl":"$URL/v1"},"updatedAt":"2026-01-01T00:00:00.000Z","tokenSource":"manual"}}}`},
		registration: gatetest.Files{".cline/data/settings/cline_mcp_settings.json": "{" + mcpServers + "}"},
		model:        "other", home: ".cline",
		write: writes("editor", `{"path":%s,"new_text":%s}`),
		run:   runs("run_commands", `{"commands":[%s]}`),
		cannot: map[cell]string{
			{agent.ACP, "tokens"}:           "it reports none",
			{agent.Headless, "standard"}:    "it approves every tool or none",
			{agent.Headless, "long prompt"}: "it takes its prompt as an argument, so a long one is left in a file for it to read",
			{agent.Headless, "resume"}:      "its flag for that works only in a terminal",
		},
	},
	{
		name: "grok",
		files: gatetest.Files{
			".grok/config.toml": `[models]
default = "mock"
[model.mock]
model = "m"
base_url = "$URL/v1"
api_key = "dummy"
[model.other]
model = "other"
base_url = "$URL/v1"
api_key = "dummy"
reasoning_efforts = [{ id = "low", value = "low", label = "Low", default = true }, { id = "high", value = "high", label = "High" }]
[ui]
permission_mode = "always-approve"
`,
			".claude/settings.json": `{"permissions":{"defaultMode":"bypassPermissions"}}`,
		},
		registration: gatetest.Files{".grok/config.toml": "[mcp_servers.gate]\ncommand = \"$GATE\"\nargs = [\"mcp\"]\n"},
		model:        "other", effort: "high", sent: `"reasoning_effort":"high"`, home: ".grok",
		write: writes("write", `{"file_path":%s,"content":%s}`),
		run:   runs("run_terminal_command", `{"command":%s,"description":"Run it"}`),
		cannot: map[cell]string{
			{agent.ACP, "own Gate off"}:         "it has no switch for one server",
			{agent.Headless, "own Gate off"}:    "it has no switch for one server",
			{agent.ACP, "draft"}:                "it runs touch and mkdir unasked",
			{agent.ACP, "asks for touch"}:       "it runs touch and mkdir unasked, on any path",
			{agent.Headless, "standard"}:        "its allow rules miss ordinary commands, and a refusal ends the turn",
			{agent.Headless, "restricted Gate"}: "it has no flag that adds a server",
		},
	},
	{
		name: "kimi",
		key:  []string{"KIMI_MODEL_NAME=m", "KIMI_MODEL_BASE_URL=$URL/v1", "KIMI_MODEL_API_KEY=dummy", "KIMI_MODEL_PROVIDER_TYPE=openai"},
		env:  []string{"KIMI_CODE_NO_AUTO_UPDATE=1", "KIMI_DISABLE_TELEMETRY=1"},
		files: gatetest.Files{".kimi-code/config.toml": `[providers.mock]
type = "openai"
base_url = "$URL/v1"
api_key = "dummy"
[models.other]
provider = "mock"
model = "other"
max_context_size = 262144
`},
		registration: gatetest.Files{".kimi-code/mcp.json": "{" + mcpServers + "}"},
		model:        "other", home: ".kimi-code",
		write: writes("Write", `{"path":%s,"content":%s}`),
		run:   runs("Bash", `{"command":%s}`),
		cannot: map[cell]string{
			{agent.ACP, "own Gate off"}:         "it has no switch for one server",
			{agent.Headless, "own Gate off"}:    "it has no switch for one server",
			{agent.ACP, "asks for edits"}:       "it asks only for those outside the worktree",
			{agent.Headless, "standard"}:        "it approves every tool",
			{agent.Headless, "draft"}:           "it approves every tool",
			{agent.Headless, "tokens"}:          "it reports none",
			{agent.Headless, "restricted Gate"}: "it has no flag that adds a server",
			{agent.Headless, "long prompt"}:     "it takes its prompt as an argument, so a long one is left in a file for it to read",
		},
	},
	{
		name: "kilo",
		env: []string{
			"KILO_DISABLE_AUTOUPDATE=1", "KILO_DISABLE_MODELS_FETCH=1", "KILO_DISABLE_LSP_DOWNLOAD=1",
			"KILO_DISABLE_DEFAULT_PLUGINS=1", "KILO_MODELS_PATH=$HOME/models.json", "npm_config_offline=true",
		},
		files:        openCodeFiles("kilo", "@kilocode/plugin"),
		registration: gatetest.Files{".config/kilo/kilo.jsonc": `{"mcp":{"gate":{"type":"local","command":["$GATE","mcp"]}}}`},
		model:        "mock/other", effort: "max", sent: `"reasoning_effort":"xhigh"`,
		write:  writes("write", `{"filePath":%s,"content":%s}`),
		run:    runs("bash", `{"command":%s}`),
		cannot: map[cell]string{{agent.ACP, "tokens"}: "it reports those of the last model call"},
	},
	{
		name: "reasonix",
		files: gatetest.Files{
			".reasonix/config.toml": `default_model = "mock"
[[providers]]
name = "mock"
kind = "openai"
base_url = "$URL/v1"
models = ["m", "other"]
api_key_env = "MOCK_KEY"
`,
			".reasonix/.env": "MOCK_KEY=dummy\n",
		},
		registration: gatetest.Files{".reasonix/config.toml": "[[plugins]]\nname = \"gate\"\ncommand = \"$GATE\"\nargs = [\"mcp\"]\n"},
		model:        "mock/other", home: ".reasonix",
		write: writes("write_file", `{"path":%s,"content":%s}`),
		run:   runs("bash", `{"command":%s}`),
		cannot: map[cell]string{
			{agent.ACP, "tokens"}:               "it reports none",
			{agent.ACP, "own Gate off"}:         "it has no switch for one server",
			{agent.Headless, "own Gate off"}:    "it has no switch for one server",
			{agent.Headless, "standard"}:        "it has no flag that denies a command",
			{agent.Headless, "restricted Gate"}: "it has no flag that adds a server",
		},
	},
}
