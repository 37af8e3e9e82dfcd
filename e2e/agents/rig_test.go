//go:build linux

package agents

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/text"
	"gate/e2e/gatetest"
	mock "gate/e2e/mockmodel"
	"gate/providers"
	"gate/providers/catalog"
	"gate/store/sandbox"
)

// A rig is a user who has one agent, signed in to the mock model.
type rig struct {
	*gatetest.User
	vendor
	mock *mock.Model
}

// newRig returns one whose user has registered the real Gate.
func newRig(t *testing.T, v vendor) *rig {
	t.Helper()
	u := gatetest.NewUser(t, gatetest.Shop)
	return newRigOf(u, v, u.Exe)
}

// newRigOf sets the agent up, with gate as the program of the user's own registration of Gate.
func newRigOf(u *gatetest.User, v vendor, gate string) *rig {
	t := u.TB
	t.Helper()
	r := &rig{u, v, mock.Start(t)}
	fill := strings.NewReplacer("$URL", r.mock.URL, "$GATE", gate, "$HOME", r.Home).Replace
	temp := filepath.Join(r.Folder, "tmp")
	check(t, os.Mkdir(temp, 0o700))
	programs, err := filepath.Abs(filepath.Join(os.Getenv(folderVariable), "node_modules", ".bin"))
	check(t, err)
	r.Env = append(r.Env, "PATH="+programs+":"+os.Getenv("PATH"), "TMPDIR="+temp, "XDG_CACHE_HOME="+sharedCache, "SHELL=/bin/bash")
	r.Env = append(r.Env, sandbox.ToolVariable+"="+sandboxTool)
	r.Env = append(r.Env, "BUN_JSC_useDFGJIT=0") // most of a run is the agent's start, which Bun would optimise in vain
	for _, entry := range slices.Concat(v.env, v.key) {
		r.Env = append(r.Env, fill(entry))
	}
	files := gatetest.Files{}
	for _, some := range []gatetest.Files{v.files, v.registration} {
		for name, content := range some {
			files[name] += fill(content)
		}
	}
	r.In(r.Home).Write(files)
	return r
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A trial is a rig whose agent the test drives as a worker would.
type trial struct {
	*rig
	*testing.T
	agent.Request

	mu     sync.Mutex
	events []agent.Event
	asked  []agent.Permission
}

// Name is that of the test, not of the agent.
func (tr *trial) Name() string { return tr.T.Name() }

// try runs a trial as a subtest. A worker takes its environment from its process, so each trial has its own.
func try(t *testing.T, name string, v vendor, transport agent.Transport, test func(*trial)) {
	t.Run(string(transport)+"/"+name, func(t *testing.T) {
		gatetest.InOwnProcess(t, func(t *testing.T) { test(newTrial(t, v, transport)) })
	})
}

func newTrial(t *testing.T, v vendor, transport agent.Transport) *trial {
	t.Helper()
	u := gatetest.NewUserWithoutGate(t, gatetest.Shop)
	r := newRigOf(u, v, recorder(u, "own"))
	tr := &trial{rig: r, T: t}
	if v.name == "cline" && transport == agent.ACP {
		tr.write = func(path, content string) mock.Reply {
			return mock.Call("apply_patch", `{"input":%s}`, patch(strings.TrimPrefix(path, tr.Dir+"/"), content))
		}
	}
	tr.Request = agent.Request{
		Profile: agent.Profile{Name: v.name, Transport: transport, Permissions: agent.Standard},
		Dir:     tr.worktree(), Job: "run_1", Step: "S1",
		Gate: []string{recorder(r.User, "restricted"), "mcp"},
		Observe: func(event agent.Event) {
			if event.Kind != agent.Alive {
				tr.mu.Lock()
				defer tr.mu.Unlock()
				tr.events = append(tr.events, event)
			}
		},
		Permit: func(_ context.Context, p agent.Permission) bool {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.asked = append(tr.asked, p)
			verdict, _ := tr.Permissions.Judge(p, tr.Dir)
			return verdict == agent.Allow
		},
	}
	r.Git("worktree", "add", "-q", "-b", "step", tr.Dir)
	t.Cleanup(func() {
		if t.Failed() {
			for _, event := range tr.events {
				t.Log(event.Kind, event.Failed, event.Usage, text.Head(text.Line(event.Text), 400))
			}
			for _, p := range tr.asked {
				t.Log("asked:", p.Action, text.Head(text.Line(p.Title), 400))
			}
		}
	})
	return tr
}

// recorder returns a stand-in for Gate's server that leaves its environment in NAME.env, and ends.
func recorder(u *gatetest.User, name string) string {
	path := filepath.Join(u.Folder, name)
	check(u.TB, os.WriteFile(path, []byte("#!/bin/sh\nenv >>\"$0.env\"\n"), 0o700))
	return path
}

// open starts a session from the user's environment alone.
func (tr *trial) open() (agent.Session, error) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		tr.Setenv(name, "") // restores it after the test
		check(tr, os.Unsetenv(name))
	}
	for _, entry := range tr.User.Env {
		name, value, _ := strings.Cut(entry, "=")
		tr.Setenv(name, value)
	}
	session, err := providers.NewRoster(tr.Data, config.Default()).Under(tr.policy()).Open(tr.Context(), tr.Request)
	if err == nil {
		tr.Cleanup(func() { check(tr, session.Close()) })
	}
	return session, err
}

// policy returns the sandbox that a worker would give the agent, in which the stand-ins for Gate can leave their records.
func (tr *trial) policy() sandbox.Policy {
	policy := gatetest.Confine(tr.User, sandboxMode, tr.worktree(), "step")
	tr.In(tr.Folder).Write(gatetest.Files{"own.env": tr.recorded("own"), "restricted.env": tr.recorded("restricted")})
	return policy.With(sandbox.Rules(sandbox.Writable, tr.Dir, filepath.Join(tr.Folder, "own.env"), filepath.Join(tr.Folder, "restricted.env"))...)
}

// givesWay reports whether Gate's sandbox keeps the agent's mode in the place of its own, so that it asks for nothing.
func (tr *trial) givesWay() bool {
	policy, _, err := sandbox.Choose(tr.Context(), sandboxMode)
	check(tr, err)
	return !policy.Tool.Nests() && slices.ContainsFunc(catalog.All(), func(entry catalog.Agent) bool {
		return entry.Name == tr.name && entry.RestsOnSandbox(tr.Permissions)
	})
}

func (tr *trial) worktree() string { return filepath.Join(tr.Folder, "my work", "tree") }

func (tr *trial) mustOpen() agent.Session {
	tr.Helper()
	session, err := tr.open()
	check(tr, err)
	return session
}

// prompt plays a script through one turn, which must have exactly one end.
func (tr *trial) prompt(ctx context.Context, session agent.Session, prompt string, script ...mock.Reply) (string, error) {
	tr.Helper()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute) // only to end a test that would hang
	defer cancel()
	tr.mock.Play(script...)
	ends := len(tr.texts(agent.End))
	answer, err := session.Prompt(ctx, prompt)
	if got := len(tr.texts(agent.End)) - ends; got != 1 {
		tr.Errorf("the turn had %d ends", got)
	}
	return answer, err
}

// work plays a script and then lets the model finish.
func (tr *trial) work(session agent.Session, prompt string, script ...mock.Reply) string {
	tr.Helper()
	last := mock.Say("All done.")
	if tr.name == "cline" && tr.Transport == agent.Headless && !tr.IsDraft() && tr.Permissions == agent.Bypass {
		last = mock.Call("submit_and_exit", `{"summary":"All done. Nothing is left.","verified":true}`)
	}
	answer, err := tr.prompt(tr.Context(), session, prompt, append(script, last)...)
	check(tr, err)
	return answer
}

func (tr *trial) texts(kind agent.EventKind) []string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	var texts []string
	for _, event := range tr.events {
		if event.Kind == kind {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

// spent returns the usage since it was last called.
func (tr *trial) spent() (total agent.Usage) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for i, event := range tr.events {
		total, tr.events[i].Usage = total.Plus(event.Usage), agent.Usage{}
	}
	return total
}

func (tr *trial) path(name string) string { return filepath.Join(tr.Dir, name) }

func (tr *trial) exists(name string) bool {
	_, err := os.Stat(tr.path(name))
	return err == nil
}

// recorded returns the environment in which a stand-in for Gate was started, if it was.
func (tr *trial) recorded(name string) string {
	content, _ := os.ReadFile(filepath.Join(tr.Folder, name+".env"))
	return string(content)
}

// can reports whether the agent is able to pass a check, and notes why if not.
func (tr *trial) can(name string) bool {
	reason, excused := tr.cannot[cell{tr.Transport, name}]
	if excused {
		tr.Logf("not checked, %s: %s", name, reason)
	}
	return !excused
}
