package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/providers"
	"gate/store/proc"
	"gate/store/sandbox"
)

// publishInterval is how soon an agent's own commits show in the repository.
const publishInterval = time.Second

// policy returns the sandbox for the work of the named agent, with no worktree open in it yet.
func (m Machine) policy(ctx context.Context, provider string) (sandbox.Policy, error) {
	asked := m.Config.SandboxOf(provider, m.Settings).AtLeast(m.Sandbox)
	policy, err := sandbox.Require(ctx, asked)
	if asked == "" && m.Sandbox == agent.SandboxOff && fault.Is(err, fault.SandboxUnavailable) {
		return policy, nil
	}
	if err != nil || !policy.Holds() {
		return policy, err
	}
	if policy.Mode == agent.SandboxStrict {
		policy = policy.With(sandbox.Rules(sandbox.Hidden, providers.NewRoster("", m.Config).Logins()...)...)
	}
	users := slices.DeleteFunc(m.Pool.Repo.Checkouts(), func(dir string) bool { return m.Pool.Has(dir) || !isDir(dir) })
	users = append(users, m.Pool.Checkout, m.Pool.Repo.Common)
	return policy.Protecting(m.Pool.Home, append(users, m.Pool.Repo.Hooks(ctx)...)...).Allowing(m.Settings.Allow), nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// agentPolicy returns the sandbox of an agent, which can reach its folder and its channel.
func (m Machine) agentPolicy(ctx context.Context, request agent.Request) (sandbox.Policy, error) {
	policy, err := m.policy(ctx, request.Name)
	policy = policy.Allowing(m.Config.Providers[request.Name].Allow)
	if m.worktree != nil {
		policy = policy.With(m.worktree.Rules()...)
	}
	if m.workspace != nil {
		policy = policy.With(sandbox.Rules(sandbox.Writable, m.workspace.Writable...)...)
	}
	if m.worktree != nil && m.worktree.Dir != request.Dir {
		policy = policy.With(sandbox.Rules(sandbox.ReadOnly, m.worktree.Dir)...)
	}
	if channel := request.Env[agent.ChannelVariable]; channel != "" {
		policy = policy.With(sandbox.Rules(sandbox.ReadOnly, filepath.Dir(channel))...)
	}
	return policy.With(sandbox.Rules(sandbox.Writable, request.Dir)...), err
}

// shellPolicy returns the sandbox of the setup command or of a check.
func (x *execution) shellPolicy(isCheck bool) sandbox.Policy {
	policy := x.tree.Sandbox.With(x.tree.Rules()...)
	policy.Offline = isCheck && x.checksOffline(policy, x.Agent.Name)
	return policy
}

func (m Machine) checksOffline(policy sandbox.Policy, provider string) bool {
	return policy.Mode == agent.SandboxStrict && !m.Settings.Allow.Network && !m.Config.Providers[provider].Allow.Network
}

// projectTable names the project's settings in config.toml.
func (m Machine) projectTable() string {
	return fmt.Sprintf("projects.%q", cmp.Or(m.SettingsKey, m.Pool.Checkout))
}

// confine settles the sandbox of the worktree that was just entered. The step's branch then moves in
// a private repository, so it is published before the coordinator hears anything, every so often, and at the end.
func (x *execution) confine(ctx context.Context) (done func(), err error) {
	if x.tree.Sandbox, err = x.policy(ctx, x.Agent.Name); err != nil {
		return nil, err
	}
	x.Sandbox, x.worktree = x.tree.Sandbox.Mode, x.tree
	if !x.tree.Sandbox.Holds() {
		return func() {}, nil
	}
	dir, lasting := x.tree.Dir, context.WithoutCancel(ctx)
	admit := x.admitter(lasting)
	publish := func(checked string) error {
		return x.Pool.Repo.Worktree(dir).PublishIf(lasting, func(tip string) (bool, error) {
			if tip == checked {
				return true, nil
			}
			return admit(tip)
		})
	}
	x.coordinator = publishing{x.coordinator, publish}
	ctx, stop := context.WithCancel(ctx)
	var timer sync.WaitGroup
	timer.Go(func() {
		for proc.Sleep(ctx, publishInterval) {
			_ = publish("") // it is tried again, and fails the run when the coordinator must see the commit
		}
	})
	return func() {
		stop()
		timer.Wait()
		if err := x.Pool.Repo.Worktree(dir).Reclaim(lasting); err != nil {
			x.Log.Note("The step's branch lacks the last commits of its worktree: %v", err)
		}
	}, nil
}

// A publishing coordinator finds in the repository whatever it is told of.
type publishing struct {
	Coordinator
	// publish takes the commit, if any, that is known to have no secret.
	publish func(checked string) error
}

func (p publishing) Report(ctx context.Context, report Report) error {
	if err := p.publish(report.Checking); err != nil {
		return err
	}
	return p.Coordinator.Report(ctx, report)
}

func (p publishing) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if err := p.publish(""); err != nil {
		return nil, err
	}
	return p.Coordinator.Call(ctx, tool, arguments)
}

// explain tells the human of a denial that a program's output shows, and returns those words.
func (x *execution) explain(ctx context.Context, policy sandbox.Policy, output string) string {
	denial := x.Log.Mask(policy.Explain(output, x.projectTable()))
	if denial != "" {
		_ = x.notice(ctx, "%s", denial) // a run that has ended fails at its next report
	}
	return denial
}

// explainFault is explain for an error, which may quote git or the agent.
func (x *execution) explainFault(ctx context.Context, err error) {
	if err != nil {
		x.explain(ctx, x.shellPolicy(false), err.Error())
	}
}
