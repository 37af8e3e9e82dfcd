package providers

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/providers/catalog"
	"gate/store/home"
	"gate/store/sandbox"
)

// A launch turns a request into processes of its agent.
type launch struct {
	agent.Request
	entry    catalog.Agent
	mode     catalog.Mode
	cache    cache
	patience time.Duration
	policy   *sandbox.Policy
	enter    func(*exec.Cmd)
	scratch  string // made when an option first needs it
	covered  bool   // a subscription pays for the cost that the agent reports
}

func (r *Roster) launch(request agent.Request, mode catalog.Mode) (*launch, error) {
	entry, err := r.entry(request.Profile)
	if mode == catalog.Draft {
		request.Gate = nil
	}
	if r.policy != nil && !r.policy.Tool.Nests() {
		entry = entry.WithoutSandbox()
	}
	return &launch{
		Request: request, entry: entry, mode: cmp.Or(mode, agent.Standard),
		cache: r.cache, patience: r.patience, policy: r.policy, enter: r.enter,
	}, err
}

// program returns the name or path of the agent's own program.
func (l *launch) program() string {
	if l.entry.ProgramVariable == "" {
		return l.entry.Program
	}
	return cmp.Or(l.environment().get(l.entry.ProgramVariable), l.entry.Program)
}

func (l *launch) cleanUp() error { return os.RemoveAll(l.scratch) }

// options returns the parts of an invocation that both transports have.
func (l *launch) options(r route) []catalog.Options {
	parts := []catalog.Options{r.Base, r.Modes[l.mode]}
	if l.Model != "" {
		parts = append(parts, r.Model)
	}
	if l.Effort != "" {
		parts = append(parts, r.Effort)
	}
	if len(l.Gate) == 0 || r.transport == agent.Headless && r.Gate.IsZero() {
		return append(parts, r.NoGate)
	}
	return append(parts, r.Gate)
}

// command assembles a process. The extra placeholders come as pairs of name and value.
func (l *launch) command(p program, parts []catalog.Options, extra ...string) (*exec.Cmd, error) {
	if l.scratch == "" && slices.ContainsFunc(parts, needsScratch) {
		var err error
		if l.scratch, err = os.MkdirTemp("", "gate-agent-"); err != nil {
			return nil, err
		}
	}
	// One pass, so that a placeholder inside a value stays text.
	fill := strings.NewReplacer(append(l.placeholders(), extra...)...).Replace
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Dir = l.Dir
	env := l.environment()
	for _, part := range parts {
		for _, arg := range part.Args {
			cmd.Args = append(cmd.Args, fill(arg))
		}
		for _, entry := range part.Env {
			env.merge(fill(entry))
		}
		for name, content := range part.Files {
			if err := os.WriteFile(filepath.Join(l.scratch, name), []byte(fill(content)), 0o600); err != nil {
				return nil, err
			}
		}
	}
	cmd.Env = env
	return cmd, nil
}

func needsScratch(part catalog.Options) bool {
	return len(part.Files) > 0 || slices.ContainsFunc(part.Args, func(arg string) bool { return strings.Contains(arg, "{scratch}") })
}

func (l *launch) placeholders() []string {
	pairs := []string{
		"{dir}", l.Dir, "{scratch}", l.scratch, "{model}", l.Model, "{effort}", nearestEffort(l.Effort, l.entry.Efforts),
		"{schema}", string(l.Schema),
	}
	if len(l.Gate) == 0 {
		return pairs
	}
	return append(pairs, "{gate.command}", asJSON(l.Gate[0]), "{gate.args}", asJSON(l.Gate[1:]),
		"{gate.argv}", asJSON(l.Gate), "{gate.env}", asJSON(l.gateVariables()))
}

func asJSON[T string | []string | map[string]string | map[string]json.RawMessage](value T) string {
	encoded, _ := json.Marshal(value) // these types always encode
	return string(encoded)
}

// gateVariables are what restricts a `gate mcp` to this job.
func (l *launch) gateVariables() map[string]string {
	variables := map[string]string{agent.RunVariable: l.Job}
	if l.Step != "" {
		variables[agent.StepVariable] = l.Step
	}
	if l.Role != "" {
		variables[agent.RoleVariable] = string(l.Role)
	}
	if dir, err := home.Locate(); err == nil {
		variables[home.Variable] = string(dir)
	}
	return variables
}

// start starts a process of the agent.
func (l *launch) start(cmd *exec.Cmd) (*child, error) {
	if l.confine(cmd); l.enter != nil {
		l.enter(cmd)
	}
	c, err := startChild(cmd)
	if err != nil {
		return nil, fault.New(fault.ProviderUnavailable, "%s cannot be started (%w); %s", l.Name, err, l.entry.Install)
	}
	return c, nil
}

func (l *launch) notice(text string) { l.Observe(agent.Event{Kind: agent.Notice, Text: text}) }

func dollars(amount float64) string { return strconv.FormatFloat(max(amount, 0.0001), 'f', 4, 64) }
