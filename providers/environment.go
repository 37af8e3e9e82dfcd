package providers

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"gate/domain/agent"
	"gate/store/home"
	"gate/store/proc"
)

// An environment holds NAME=value entries, of which the last of a name counts.
type environment []string

// environment is the user's, whose logins and tools the agent needs, without
// what describes the agent or the repository that started Gate.
func (l *launch) environment() environment {
	env := environment(proc.Without(os.Environ(),
		"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT", "CLAUDE_PROJECT_DIR",
		"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID",
		"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "QWEN_CODE", "QWEN_CODE_NO_RELAUNCH", "OPENCODE", "OPENCODE_PID", "CURSOR_AGENT",
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "OLDPWD", agent.StepVariable, agent.RoleVariable))
	for _, variables := range []map[string]string{l.Env, l.gateVariables(), {"PWD": l.Dir}} {
		for name, value := range variables {
			env = append(env, name+"="+value)
		}
	}
	if l.Home != "" {
		env = append(env, l.entry.Home+"="+home.Expand(l.Home))
	}
	return env
}

func (e environment) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// merge sets a variable. Settings in JSON are added to those that it already holds.
func (e *environment) merge(entry string) {
	name, value, _ := strings.Cut(entry, "=")
	*e = append(*e, name+"="+mergeJSON(e.get(name), value))
}

// mergeJSON lays one object over another. Of any other two values, it returns the upper.
func mergeJSON(lower, upper string) string {
	var merged, added map[string]json.RawMessage
	if json.Unmarshal([]byte(lower), &merged) != nil || json.Unmarshal([]byte(upper), &added) != nil || merged == nil {
		return upper
	}
	for key, value := range added {
		merged[key] = json.RawMessage(mergeJSON(string(merged[key]), string(value)))
	}
	return asJSON(merged)
}

// keyWarning says so if the agent will bill an API account rather than a subscription.
func (l *launch) keyWarning() string {
	if l.entry.Key == "" || l.environment().get(l.entry.Key) == "" {
		return ""
	}
	return fmt.Sprintf("%s is set, so %s bills that key and not a subscription", l.entry.Key, l.Name)
}
