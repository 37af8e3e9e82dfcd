//go:build linux

package agents

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gate/e2e/gatetest"
	"gate/server/install"
)

// A client is an agent's settings before Gate is installed, and what its `mcp list` says afterwards.
type client struct {
	file, settings string
	comment        string // empty if the agent allows none
	listed         string
	moved          string // a variable that moves its folder, and its value in the user's home
	more           gatetest.Files
}

const otherServer = `"mcpServers":{"other":{"command":"true","args":["keep-me"]}}`

// Claude and Gemini start no server in a folder that the user has not trusted.
// The lists of Codex and Copilot start none at all.
var clients = map[string]client{
	"claude": {
		file: "moved/.claude.json", moved: "CLAUDE_CONFIG_DIR", listed: `gate: .*Connected`,
		settings: `{"projects":{"$REPO":{"hasTrustDialogAccepted":true}},"mine":"keep-me-too",` + otherServer + "}",
	},
	"codex": {
		file: "moved/config.toml", moved: "CODEX_HOME", comment: "# mine\n", listed: `gate .*enabled`,
		settings: "model = \"keep-me-too\"\n\n[mcp_servers.other]\ncommand = \"true\"\nargs = [\"keep-me\"]\n",
	},
	"opencode": {
		file: "moved/opencode/opencode.jsonc", moved: "XDG_CONFIG_HOME", comment: "// mine\n", listed: `gate .*connected`,
		settings: `{"$schema":"https://opencode.ai/config.json","username":"keep-me-too","mcp":{"other":{"type":"local","command":["true","keep-me"]}}}`,
	},
	"gemini": {
		file: "moved/.gemini/settings.json", moved: "GEMINI_CLI_HOME", comment: "// mine\n", listed: `gate: .*- Connected`,
		settings: `{"model":{"name":"keep-me-too"},` + otherServer + "}",
		more:     gatetest.Files{"moved/.gemini/trustedFolders.json": `{"$REPO":"TRUST_FOLDER"}`},
	},
	"qwen": {
		file: "moved/settings.json", moved: "QWEN_HOME", comment: "// mine\n", listed: `gate: .*- Connected`,
		settings: `{"$version":4,"model":{"name":"keep-me-too"},` + otherServer + "}",
	},
	"copilot": {
		file: "moved/mcp-config.json", moved: "COPILOT_HOME", comment: "// mine\n", listed: `gate \(local\)`,
		settings: `{"mine":"keep-me-too",` + otherServer + "}",
	},
}

func TestInstall(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		c := clients[v.name]
		v.files, v.registration = nil, nil
		r := newRig(t, v)
		r.Env = append(r.Env, c.moved+"="+filepath.Join(r.Home, "moved"))
		write := func(name, content string) string {
			content = strings.ReplaceAll(content, "$REPO", r.Repo)
			r.In(r.Home).Write(gatetest.Files{name: content})
			return content
		}
		for name, content := range c.more {
			write(name, content)
		}

		write(c.file, c.settings)
		if added := r.setUp("install"); added.Command == nil || added.Edited {
			t.Errorf("the agent's own command did not do it: %+v", added)
		}
		r.requireListed(c)
		if removed := r.setUp("uninstall"); removed.Edited && removed.Command != nil {
			t.Errorf("the agent's own command did not do it: %+v", removed)
		}
		gatetest.Contains(t, r.settings(c), `"keep-me"`, `"keep-me-too"`)
		gatetest.Lacks(t, r.settings(c), r.Exe, r.Data)

		// A comment, or a byte order mark, has Gate edit the file itself.
		before := write(c.file, c.comment+c.settings)
		if c.comment == "" {
			write(c.file, "\ufeff"+c.settings)
		}
		if added := r.setUp("install"); added.Command != nil {
			t.Errorf("the agent's own command was run: %+v", added)
		}
		r.requireListed(c)
		r.setUp("uninstall")
		if after := r.settings(c); c.comment != "" && after != before {
			t.Errorf("the settings were\n%s\nand are\n%s", before, after)
		}
	}, "claude", "codex", "opencode", "gemini", "qwen", "copilot")
}

func (r *rig) setUp(command string) install.Result {
	r.TB.Helper()
	stdout, stderr, code := r.Try(command, r.name, "--json")
	if code != 0 {
		r.TB.Fatal(stdout, stderr)
	}
	var report struct{ Clients []install.Result }
	check(r.TB, json.Unmarshal([]byte(stdout), &report))
	return report.Clients[0]
}

func (r *rig) settings(c client) string {
	content, err := os.ReadFile(filepath.Join(r.Home, c.file))
	check(r.TB, err)
	return string(content)
}

func (r *rig) requireListed(c client) {
	r.TB.Helper()
	list := exec.Command("env", r.name, "mcp", "list") // env looks on the user's PATH
	list.Dir, list.Env = r.Repo, r.Env
	out, err := list.CombinedOutput()
	if err != nil || !regexp.MustCompile(c.listed).Match(out) || !strings.Contains(string(out), "other") {
		r.TB.Errorf("want %s and the other server, got %v:\n%s", c.listed, err, out)
	}
	r.TB.Logf("%s", regexp.MustCompile(c.listed).Find(out))
}
