package setup

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gate/e2e/gatetest"
	"gate/server/install"
)

type results struct{ Clients []install.Result }

func TestInstallFindsClientsAndFollowsAMovedProgram(t *testing.T) {
	u := newUser(t)
	gatetest.Contains(t, u.fails(1, "install"), "NOT_FOUND: no MCP client is installed")
	u.In(u.Home).Write(gatetest.Files{".cursor/argv.json": "{}", ".codex/config.toml": "# mine\n"})

	gatetest.Contains(t, u.Gate("install", "--print"), "[mcp_servers.gate]", `"command": "`+u.Exe, filepath.Join(u.Home, ".cursor", "mcp.json"))
	if u.read(".codex/config.toml") != "# mine\n" {
		t.Error("--print changed a file")
	}

	expect := func(u user, command string, want install.Outcome) {
		t.Helper()
		got := decoded[results](u, command).Clients
		if len(got) != 2 || got[0].Client != "codex" || got[1].Client != "cursor" || got[0].Outcome != want || got[1].Outcome != want {
			t.Fatalf("%s: got %+v, want %s", command, got, want)
		}
	}
	old := u.copied(`it's "old"/gate`)
	expect(old, "install", install.Added)
	expect(old, "install", install.Unchanged)
	gatetest.Contains(t, u.Gate("doctor"), "another copy of Gate")
	u.check(os.Remove(old.Exe))
	gatetest.Contains(t, u.fails(1, "doctor"), "which is missing", "run `gate install cursor`", "broken: clients")
	expect(u, "install", install.Updated)
	gatetest.Contains(t, u.Gate("doctor"), "codex starts this Gate", "cursor starts this Gate")
	expect(u, "uninstall", install.Removed)
	expect(u, "uninstall", install.Absent)
	if got := u.read(".codex/config.toml"); got != "# mine\n" {
		t.Errorf("left %q", got)
	}
	u.RequireUntouched()
}

func TestTheEntryWorksInAStrippedEnvironment(t *testing.T) {
	u := newUser(t)
	u.check(os.Symlink(u.Exe, filepath.Join(u.bin, "gate")))
	sample := decoded[struct{ Clients []install.Sample }](u, "install", "--print", "vscode").Clients[0]
	u.Gate("install", "VSCode")
	written, err := os.ReadFile(sample.File)
	if u.check(err); string(written) != sample.Text {
		t.Fatalf("wrote %s, but printed %s", written, sample.Text)
	}
	var settings struct {
		Servers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	u.check(json.Unmarshal(written, &settings))
	entry := settings.Servers["gate"]
	if entry.Command != filepath.Join(u.bin, "gate") {
		t.Errorf("registered %s, not the link on the PATH", entry.Command)
	}
	server := exec.Command(entry.Command, entry.Args...)
	server.Dir, server.Env = u.Repo, []string{"PATH=" + u.bin, "HOME=" + u.Home, "GATE_HOME=" + entry.Env["GATE_HOME"]}
	gatetest.Dial(t, &mcp.CommandTransport{Command: server}, nil).Do("note_create", gatetest.Args{"body": "Seen by both"})
	gatetest.Contains(t, u.Gate("call", "activity_feed"), "note")

	u.Env = slices.DeleteFunc(u.Env, func(entry string) bool { return strings.HasPrefix(entry, "GATE_HOME=") })
	gatetest.Lacks(t, u.Gate("install", "--print", "vscode"), "GATE_HOME")
}

func TestAClientsOwnCommandIsUsedButNotBelieved(t *testing.T) {
	u := newUser(t)
	const file = ".copilot/mcp-config.json"
	u.In(u.Home).Write(gatetest.Files{file: "{}", ".cursor/mcp.json": "{}"})

	u.program("copilot", "echo 'not allowed here' >&2; exit 3")
	gatetest.Contains(t, u.fails(1, "install"), "SETUP_FAILED: `copilot mcp add` failed", "not allowed here")
	gatetest.Lacks(t, u.read(file), "gate")
	gatetest.Contains(t, u.read(".cursor/mcp.json"), u.Exe)

	u.program("copilot", `printf '%s|' "$@" >>"$HOME/calls"`)
	u.Gate("install", "copilot")
	gatetest.Contains(t, u.read(file), u.Exe)
	u.Gate("uninstall", "copilot")
	gatetest.Lacks(t, u.read(file), u.Exe)

	u.In(u.Home).Write(gatetest.Files{file: "// The command would drop this.\n{}"})
	u.Gate("install", "copilot")
	gatetest.Contains(t, u.read(file), "// The command would drop this.", u.Exe)
	if got, want := u.read("calls"), "mcp|add|gate|--env|GATE_HOME="+u.Data+"|--|"+u.Exe+"|mcp|mcp|remove|gate|"; got != want {
		t.Errorf("copilot was given %s, want %s", got, want)
	}
}

func TestWhatAClientsCommandLeavesRunning(t *testing.T) {
	u := newUser(t)
	u.program("copilot", "/bin/sleep 3600 &")
	gatetest.Contains(t, u.Gate("install", "copilot"), "added")

	// The pipe ends only once the sleeper has gone.
	pipe := filepath.Join(u.Home, "pipe")
	u.check(exec.Command("mkfifo", pipe).Run())
	u.program("copilot", `/bin/sleep 3600 >"$HOME/pipe" & wait`)
	cmd := u.Command("uninstall", "copilot")
	u.check(cmd.Start())
	sleeper, err := os.Open(pipe)
	u.check(err)
	defer sleeper.Close()
	u.check(cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()                                           // it was interrupted
	_ = sleeper.SetReadDeadline(time.Now().Add(time.Minute)) // not every system has one for a named pipe
	_, err = io.ReadAll(sleeper)
	u.check(err)
}

func TestInstallRefuses(t *testing.T) {
	u := newUser(t)
	gatetest.Contains(t, u.fails(1, "install", "cursor", "cluade"), `INVALID_ARGUMENT: no client is named "cluade" (did you mean "claude"?)`)
	gatetest.Contains(t, u.copied("go-build123/b001/exe/gate").fails(1, "install", "cursor"), "`go run`", "go install")
	if entries, _ := os.ReadDir(u.Home); len(entries) > 0 {
		t.Errorf("a refusal left %v", entries)
	}
}
