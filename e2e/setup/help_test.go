package setup

import (
	"strings"
	"testing"

	"gate/e2e/gatetest"
)

// offered returns what a shell's completion script is told to offer.
func (u user) offered(words ...string) (names []string) {
	for line := range strings.Lines(u.Gate(append([]string{"__completeNoDesc"}, words...)...)) {
		if !strings.HasPrefix(line, ":") {
			names = append(names, strings.TrimSpace(line))
		}
	}
	return names
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	u := newUser(t)
	commands := u.offered("")
	gatetest.Contains(t, strings.Join(commands, " "), "install", "doctor", "completion", "index")
	for _, name := range commands {
		_, examples, _ := strings.Cut(u.Gate("help", name), "Examples:")
		if examples, _, _ = strings.Cut(examples, "Flags:"); !strings.Contains(examples, "gate "+name) {
			t.Errorf("gate %s has no example", name)
		}
	}
	gatetest.Contains(t, u.Gate("install", "--help"), strings.Join(u.offered("install", ""), ", "))
}

func TestCompletion(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"uninstall claude ": "codex gemini", "call ": "memory_search", "mcp --toolsets ": "memory planning runs board", "gc --d": "--dry-run", "help ": "backup",
	} {
		gatetest.Contains(t, strings.Join(u.offered(strings.Split(line, " ")...), " "), want)
	}
	for _, shell := range u.offered("completion", "") {
		gatetest.Contains(t, u.Gate("completion", shell), "__complete")
	}
}

func TestExitCodes(t *testing.T) {
	u := newUser(t)
	for _, line := range []string{"instal", "help instal", "doctor --fix", "backup a b", "completion", "completion csh", "gc --log-days many"} {
		gatetest.Contains(t, u.fails(2, strings.Fields(line)...), "INVALID_ARGUMENT: ", "--help")
	}
	gatetest.Contains(t, u.fails(1, "logs"), "NOT_FOUND: ")

	u.Env = []string{}
	version := decoded[struct{ Version string }](u, "version").Version
	for _, spelling := range []string{"version", "--version"} {
		if got := u.Gate(spelling); version == "" || got != "gate "+version+"\n" {
			t.Errorf("gate %s printed %q", spelling, got)
		}
	}
	gatetest.Contains(t, u.Gate(), "Exit codes")
	u.Gate("completion", "bash")
}
