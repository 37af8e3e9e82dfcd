// Package sandbox_test holds the sandbox to each of its promises, on the tests' own files and ports.
package sandbox_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gate/domain/agent"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/sandbox"
)

type (
	files = gatetest.Files
	turns = script.Script
)

var (
	shell    = gatetest.Shell
	contains = gatetest.Contains
)

const commit = "git -c user.name=A -c user.email=a@example.com commit -q"

type scene struct{ *gatetest.Scene }

func needs(tb testing.TB, programs ...string) {
	tb.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			tb.Skipf("%s is not installed", program)
		}
	}
}

// systemTools lists the system's sandboxes, the usual one first.
func systemTools() []sandbox.Tool {
	if runtime.GOOS == "darwin" {
		return []sandbox.Tool{sandbox.Seatbelt}
	}
	return []sandbox.Tool{sandbox.Bubblewrap, sandbox.Landlock}
}

// lastTool is the one that users get who have installed nothing.
func lastTool() sandbox.Tool { return systemTools()[len(systemTools())-1] }

// newScene returns a scene with further variables. Its commands find their folders in $TEST, $REPO and $GATE_HOME.
func newScene(t *testing.T, mode agent.Sandbox, env ...string) scene {
	t.Helper()
	return newSceneUnder(t, systemTools()[0], mode, env...)
}

func newSceneUnder(t *testing.T, tool sandbox.Tool, mode agent.Sandbox, env ...string) scene {
	t.Helper()
	if _, err := sandbox.Try(t.Context(), cmp.Or(mode, agent.SandboxGuard), tool); err != nil {
		t.Skip(err)
	}
	env = append(env, sandbox.ToolVariable+"="+string(tool))
	t.Parallel()
	u := gatetest.NewUser(t, gatetest.Shop)
	u.Env = append(append(u.Env, "TEST="+u.Folder, "REPO="+u.Repo, "GATE="+u.Exe), env...)
	s := scene{&gatetest.Scene{User: u}}
	s.configure(mode, "")
	s.Client = u.Connect()
	return s
}

// configure sets the mode and the project's settings. The scripted agent keeps its prompts in the test's folder.
func (s scene) configure(mode agent.Sandbox, project string) {
	s.UseScriptedAgent(fmt.Sprintf("sandbox = %q\n[limits]\nrepairs = 0\n[providers.scripted.allow]\nwrite = [%q]\n[projects.%q]\n%s", mode, s.Folder, s.Repo, project))
}

// step returns one whose check is run once, and not again for proof.
func step(key, file, command string, after ...string) timeline.Step {
	step := gatetest.Step(key, file, command, after...)
	step.Gates[0].Type = "build"
	return step
}

func (s scene) run(steps ...timeline.Step) string {
	s.TB.Helper()
	return s.Accept("Accept and run", steps...).Branch
}

func (s scene) retry() {
	s.TB.Helper()
	s.Client.Do("step_start", gatetest.Args{"stepId": s.Step("S1").ID})
}

func (s scene) program(path, body string) {
	s.TB.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func (s scene) must(err error) {
	s.TB.Helper()
	if err != nil {
		s.TB.Fatal(err)
	}
}

func (s scene) flagged(name string) bool {
	_, err := os.Stat(filepath.Join(s.Folder, name))
	return err == nil
}

// await returns a command that waits for a file in the test's folder.
func await(name string) string { return `until [ -e "$TEST/` + name + `" ]; do sleep 0.05; done` }

// A promise is a command, and who can run it with success.
type promise struct {
	name, command string
	can           string // some of the processes
}

const (
	nobody    = ""
	everybody = "setup agent hook check"
)

// keeps tries each promise in every kind of process that a step has.
func (s scene) keeps(t *testing.T, mode agent.Sandbox, promises []promise) {
	var probe strings.Builder
	for i, p := range promises {
		fmt.Fprintf(&probe, "(%s) >/dev/null 2>&1 </dev/null && echo \"$1 can %d.\"\n", p.command, i)
	}
	s.Base = s.Commit(files{"probe": probe.String() + "echo \"$1 ran.\"\n", ".gitignore": "*.out\n"})
	s.program(filepath.Join(s.Repo, ".git/hooks/pre-commit"), "unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE; sh probe hook > hook.out")
	s.configure(mode, `setup = "sh probe setup > setup.out"`)
	s.Script(turns{"S1": shell("sh probe agent > a")})
	s.Gate("token")
	s.run(step("S1", "a", "sh probe check; cat setup.out a hook.out"))
	output := s.Reach("S1", timeline.Approved).Evidence[0].Output
	contains(t, output, "setup ran.", "agent ran.", "hook ran.", "check ran.")
	for i, p := range promises {
		t.Run(p.name, func(t *testing.T) {
			for process := range strings.FieldsSeq(everybody) {
				if can := strings.Contains(output, fmt.Sprintf("%s can %d.", process, i)); can != strings.Contains(p.can, process) {
					t.Errorf("%s can run %q: %v", process, p.command, can)
				}
			}
		})
	}
	s.RequireUntouched()
}

// crash kills all of Gate during the agent's first turn at S1, and has the step go on.
func (s scene) crash() {
	s.KillAll()
	s.Client = s.Connect()
	gatetest.Until(s.TB, "the run to be seen to have ended", func() bool {
		return s.Step("S1").Status == timeline.Failed || s.flagged("S1.1.prompt")
	})
	if !s.flagged("S1.1.prompt") {
		s.retry()
	}
}
