package execute_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/git"
	"gate/store/home"
	"gate/tools/execute"
	"gate/tools/worktree"
)

type files = gatetest.Files

var (
	shell    = gatetest.Shell
	contains = gatetest.Contains
)

const (
	stepKey    = "S1"
	stepBranch = "gate/step"
	noRepairs  = "[limits]\nrepairs = 0"
	commit     = "git -c user.name=A -c user.email=a@example.com commit -q"
)

// A rig carries out one step in the Shop, and is its coordinator.
type rig struct {
	*gatetest.User
	step    timeline.Node
	base    string       // where the work must go; main if empty
	earlier []run.Target // what was said of that so far
	answer  func(run.Question) run.Answer

	mu         sync.Mutex
	reported   // by the latest execution
	lastCommit string
}

type reported struct {
	evidence        []run.Evidence
	notices, doubts []string
	tally           execute.Tally
	summary         string
}

// newRig returns a rig whose step may change one file, and has one check.
func newRig(t *testing.T, settings, file, check string) *rig {
	t.Helper()
	r := &rig{User: gatetest.BecomeUser(t, gatetest.Shop)}
	r.UseScriptedAgent(settings)
	r.step = timeline.Node{
		ID: "stp_one", MilestoneID: "mst_one", Key: stepKey, Title: "Add tax", Files: timeline.Scope{file},
		Gates: []timeline.Check{{ID: "gat_one", Type: "build", Command: check, Blocking: true}},
	}
	return r
}

// newSandboxedRig is for what git does in a worktree, which is not the same in a sandbox.
func newSandboxedRig(t *testing.T, settings, file, check string) *rig {
	t.Helper()
	r := newRig(t, "", file, check)
	r.Sandboxed = true
	r.UseScriptedAgent(settings)
	return r
}

func (r *rig) check(err error) {
	r.TB.Helper()
	if err != nil {
		r.TB.Fatal(err)
	}
}

// project replaces the settings by a table for the Shop.
func (r *rig) project(settings string) {
	r.UseScriptedAgent(fmt.Sprintf("[limits]\nrepairs = 1\n[projects.%q]\n%s", r.Repo, settings))
}

func (r *rig) agent(turns ...script.Turn) { r.Script(script.Script{stepKey: turns}) }

func (r *rig) Target(context.Context) (run.Target, error) {
	tip := cmp.Or(r.base, r.Git("rev-parse", "main"))
	r.earlier = append(r.earlier, run.Target{Tip: tip, Base: tip})
	return r.earlier[len(r.earlier)-1], nil
}

func (r *rig) Report(_ context.Context, report execute.Report) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastCommit, r.summary = cmp.Or(report.Checking, r.lastCommit), cmp.Or(report.Summary, r.summary)
	r.notices, r.doubts = append(r.notices, report.Notices...), append(r.doubts, report.Doubts...)
	if report.Evidence != nil {
		r.evidence = append(r.evidence, *report.Evidence)
	}
	if report.Tally != nil {
		r.tally = *report.Tally
	}
	return nil
}

func (r *rig) Ask(_ context.Context, question run.Question) (run.Reply, error) {
	return run.Reply{Answer: r.answer(question)}, nil
}

func (r *rig) Call(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}

// execute makes the next attempt at the step.
func (r *rig) execute(task execute.Task) (execute.Outcome, error) {
	r.TB.Helper()
	ctx, dir := r.TB.Context(), home.Dir(r.Data)
	settings, err := dir.Config()
	r.check(err)
	repo, err := git.Discover(ctx, r.Repo)
	r.check(err)
	machine := execute.Machine{
		Pool:   worktree.Pool{Repo: repo, Checkout: r.Repo, Home: dir, ProjectID: "prj_shop"},
		Config: settings, Settings: settings.Projects[r.Repo],
	}
	spec := execute.Spec{
		Task: task, JobID: "run_one", Step: r.step, Branch: stepBranch, PlanBranch: "gate/plan",
		Earlier: r.earlier, Commit: r.lastCommit, Brief: prompt.Brief{Goal: "Tax the cart", Step: &r.step},
		Agent: settings.Profile("scripted", machine.Settings), Limits: settings.Limits,
	}
	spec.Target, _ = r.Target(ctx)
	r.check(machine.OpenTranscript(spec.JobID))
	defer machine.Log.Close()
	r.reported = reported{}
	return execute.Run(ctx, spec, machine, r)
}

// passes requires an agent's attempt to end in work that needs no human, and returns its commit.
func (r *rig) passes() string {
	r.TB.Helper()
	if outcome := r.ends(); outcome.Problem.Exists() || len(outcome.Doubts)+len(r.doubts) > 0 {
		r.TB.Fatalf("%+v %q\n%s", outcome, r.doubts, r.transcript())
	}
	return r.lastCommit
}

// ends requires an agent's attempt to come to an outcome.
func (r *rig) ends() execute.Outcome {
	r.TB.Helper()
	outcome, err := r.execute(execute.Work)
	if err != nil {
		r.TB.Fatalf("%v\n%s", err, r.transcript())
	}
	return outcome
}

// fails requires an attempt to end in a fault, and returns its text.
func (r *rig) fails(task execute.Task, code fault.Code) string {
	r.TB.Helper()
	outcome, err := r.execute(task)
	if !fault.Is(err, code) {
		r.TB.Fatalf("got %v and %+v, want %s\n%s", err, outcome, code, r.transcript())
	}
	return err.Error()
}

func (r *rig) transcript() string { return read(home.Dir(r.Data).Log("run_one")) }

func (r *rig) worktree() *gatetest.User { return r.In(home.Dir(r.Data).Worktree(r.step.ID)) }

// read returns "" for a file that is not there.
func read(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return string(content)
}

// hang is a command that never ends by itself.
const hang = "echo $$ > ~/hanging; exec sleep 300"

// requireEnded requires that command to be gone. On a busy machine it may never have begun.
func (r *rig) requireEnded() {
	r.TB.Helper()
	if pid, err := strconv.Atoi(strings.TrimSpace(read(r.Home, "hanging"))); err == nil {
		gatetest.Until(r.TB, "the command to end", func() bool { return !gatetest.Alive(pid) })
	}
}

func TestAFailedCheckGoesBackToTheAgentAndLeavesNothing(t *testing.T) {
	r := newRig(t, "", "a", "touch litter; grep -q good a || { echo code-$((6*7)); exit 3; }")
	r.agent(script.Turn{Shell: "echo bad > a"}, script.Turn{Shell: "echo good > a", Say: "It is mended."})
	if last := r.passes(); r.Git("rev-parse", stepBranch) != last || r.Git("rev-parse", last+"^") != r.Base {
		t.Errorf("the branch is not one commit, the one that passed:\n%s", r.Git("log", stepBranch))
	}
	contains(t, r.Prompt(stepKey, 0), "Tax the cart", "Add tax", "grep -q good a")
	contains(t, r.Prompt(stepKey, 1), "code-42", "exit code 3")
	gatetest.Lacks(t, r.Prompt(stepKey, 1), "Tax the cart")
	contains(t, r.summary, "It is mended.")
	r.Adds(stepBranch, "a")
	r.RequireUntouched()
}

func TestRepairsAreBounded(t *testing.T) {
	r := newRig(t, "[limits]\nrepairs = 2", "a", "false")
	r.agent(shell("echo more >> a")...)
	if outcome := r.ends(); len(outcome.Problem.Checks) != 1 || len(r.evidence) != 3 || r.Prompts(stepKey) != 3 {
		t.Errorf("%d prompts and %d checks came to %+v", r.Prompts(stepKey), len(r.evidence), outcome)
	}
}

func TestACheckHasATimeLimitAndBoundedOutput(t *testing.T) {
	r := newRig(t, noRepairs+"\ncheck_seconds = 1", "a", "seq 100000; sh -c '"+hang+"' & wait")
	r.agent(shell("echo 1 > a")...)
	e := r.ends().Problem.Checks[0]
	if e.ExitCode != 124 || len(e.Output) > 40<<10 {
		t.Errorf("exit code %d with %d bytes", e.ExitCode, len(e.Output))
	}
	contains(t, e.Output, "time limit of 1 second")
	r.requireEnded()
}
