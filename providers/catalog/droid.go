package catalog

import (
	"gate/domain/agent"
	"gate/providers/stream"
)

func droid() Agent {
	// The user's registration wins over a session's, and cannot be switched off alone.
	noServers := Options{
		Env:   []string{"FACTORY_RUNTIME_SETTINGS_PATH={scratch}/settings.json"},
		Files: map[string]string{"settings.json": `{"mcpPolicy":{"enabled":true,"allowlist":[]}}`},
	}
	return Agent{
		Name: "droid", Program: "droid", Version: "0.215.0",
		Install: "npm install -g droid", Login: "droid", Home: "FACTORY_HOME_OVERRIDE",
		// Each model has some of these.
		Efforts: []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"},
		ACP: &ACP{
			Resumes: true,
			Command: Command{Base: args("exec", "--output-format", "acp"), Help: help("exec"), Modes: always(Options{Mode: "normal"}), Gate: noServers, NoGate: noServers},
		},
		Headless: &Headless{
			Stream: stream.Droid,
			Command: Command{
				Base: args("exec", "--output-format", "stream-json"),
				Help: help("exec"),
				Modes: map[Mode]Options{
					// Its "read-only" default runs any command that the model calls harmless.
					Draft: args("--only-tools", "Read,LS,Grep,Glob"),
					// Every level that may edit may do so anywhere.
					agent.Bypass: args("--skip-permissions-unsafe"),
				},
				Model:  args("--model", "{model}"),
				Effort: args("--reasoning-effort", "{effort}"),
				NoGate: noServers,
			},
		},
	}
}
