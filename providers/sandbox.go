package providers

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gate/domain/agent"
	"gate/providers/catalog"
	"gate/store/home"
	"gate/store/sandbox"
)

// folders says where each agent keeps its login and sessions, unless its Home variable moves them.
var folders = map[string][]string{
	"aider":    {"~/.aider"},
	"amp":      {"$CONFIG/amp", "$DATA/amp"},
	"auggie":   {"~/.augment"},
	"claude":   {"~/.claude", "~/.claude.json"},
	"cline":    {"~/.cline"},
	"codex":    {"~/.codex"},
	"copilot":  {"~/.copilot"},
	"cursor":   {"~/.cursor", "$CONFIG/cursor"},
	"droid":    {"~/.factory"},
	"gemini":   {"~/.gemini"},
	"goose":    {"$CONFIG/goose", "$DATA/goose", "$STATE/goose"},
	"grok":     {"~/.grok"},
	"hermes":   {"~/.hermes"},
	"kilo":     {"$CONFIG/kilo", "$DATA/kilo", "$STATE/kilo", "$STATE/kilo-sandbox-policy"},
	"kimi":     {"~/.kimi-code"},
	"kiro":     {"~/.kiro", "$DATA/kiro-cli"},
	"opencode": {"$CONFIG/opencode", "$DATA/opencode", "$STATE/opencode"},
	"qwen":     {"~/.qwen"},
	"reasonix": {"~/.reasonix"},
	"vibe":     {"~/.vibe"},
}

func foldersOf(name string) (paths []string) {
	defaults := map[string]string{"CONFIG": "~/.config", "DATA": "~/.local/share", "STATE": "~/.local/state"}
	for _, folder := range folders[name] {
		paths = append(paths, home.Expand(os.Expand(folder, func(kind string) string {
			return cmp.Or(os.Getenv("XDG_"+kind+"_HOME"), defaults[kind])
		})))
	}
	return paths
}

// Logins lists the folders of every known agent and account, which a strict sandbox hides from all but their owner.
func (r *Roster) Logins() (paths []string) {
	for name := range folders {
		paths = append(paths, foldersOf(name)...)
	}
	for _, provider := range r.settings.Providers {
		paths = append(paths, provider.Home)
	}
	slices.Sort(paths)
	return paths
}

// Under returns the roster with the agents that it opens held to a policy.
func (r *Roster) Under(policy sandbox.Policy) *Roster {
	confined := *r
	confined.policy = &policy
	return &confined
}

// Within returns the roster with each process of its agents passed to enter, which puts it in a scratch tree.
func (r *Roster) Within(enter func(*exec.Cmd)) *Roster {
	moved := *r
	moved.enter = enter
	return &moved
}

// confine holds a process to the policy, with what is the agent's own left open.
func (l *launch) confine(cmd *exec.Cmd) {
	if l.policy == nil {
		return
	}
	policy, own := *l.policy, []string{l.scratch}
	replaces := !policy.Tool.Nests() && l.entry.RestsOnSandbox(l.mode)
	if replaces {
		policy = l.narrow(policy, cmd)
	}
	if replaces || policy.Mode == agent.SandboxStrict {
		own = append(own, l.ownFolders()...)
	}
	policy.With(sandbox.Rules(sandbox.Writable, own...)...).Wrap(cmd)
}

// narrow has Gate's sandbox do the work of the agent's own, which asks for nothing that stays inside it:
// a step writes only its worktree and can neither merge nor push, and a draft writes nothing.
func (l *launch) narrow(policy sandbox.Policy, cmd *exec.Cmd) sandbox.Policy {
	if l.mode == catalog.Draft {
		return policy.Narrowed(os.TempDir()).With(sandbox.Rules(sandbox.ReadOnly, l.Dir)...)
	}
	// The agent's own sandbox has no network. Gate's must leave it one, for its model.
	given, _ := strconv.Atoi(environment(cmd.Env).get("GIT_CONFIG_COUNT")) // usually there is none
	remotes := []string{"https://", "http://", "ssh://", "git://", "git@"}
	for i, prefix := range remotes {
		cmd.Env = append(cmd.Env,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=url.left-to-the-human://.pushInsteadOf",
				given+i), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", given+i, prefix))
	}
	cmd.Env = append(cmd.Env, fmt.Sprint("GIT_CONFIG_COUNT=", given+len(remotes)))
	link, _ := os.ReadFile(filepath.Join(l.Dir, ".git")) // without it, the agent's git finds nothing to write
	gitDir := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	return policy.Narrowed(os.TempDir(), "/tmp").With(sandbox.Rules(sandbox.ReadOnly, gitDir)...)
}

func (l *launch) ownFolders() []string {
	own := foldersOf(l.entry.Name)
	if moved := l.environment().get(l.entry.Home); l.entry.Home != "" && filepath.IsAbs(moved) {
		own = []string{moved}
	}
	for _, folder := range own {
		if filepath.Ext(folder) != ".json" {
			_ = os.MkdirAll(folder, 0o700) // the agent could not make it, and will say so if it is still absent
		}
	}
	return own
}
