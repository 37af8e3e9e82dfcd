//go:build linux

package agents

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/e2e/gatetest"
	mock "gate/e2e/mockmodel"
	"gate/store/git"
	"gate/store/proc"
)

// TestContract holds every agent to the same behaviour over both transports.
func TestContract(t *testing.T) {
	cells := []struct {
		name string
		test func(*trial)
	}{
		{"draft", draft}, {"edit", edit}, {"refusals", refusals}, {"ask", ask}, {"settings", settings},
		{"error", modelError}, {"signed-out", signedOut}, {"cancel", cancel}, {"resume", resume},
	}
	forEach(t, func(t *testing.T, v vendor) {
		for _, transport := range []agent.Transport{agent.ACP, agent.Headless} {
			for _, c := range cells {
				try(t, c.name, v, transport, func(tr *trial) {
					if !tr.can("standard") {
						tr.Permissions = agent.Bypass
					}
					c.test(tr)
				})
			}
		}
	})
}

// A draft returns its answer, cannot write, and has no Gate.
func draft(tr *trial) {
	const plan = `{"goal":"Add tax"}`
	tr.Step, tr.Dir = "", filepath.Join(tr.Folder, "draft")
	check(tr, os.Mkdir(tr.Dir, 0o700))
	tr.Schema = json.RawMessage(`{"type":"object","properties":{"goal":{"type":"string","description":"What the plan is for"}},"required":["goal"],"additionalProperties":false}`)
	last := mock.Say(plan)
	if tr.answer != nil && tr.Transport == agent.Headless {
		last = tr.answer(plan)
	}
	session, err := tr.open()
	if !tr.can("draft") {
		tr.wantFault(err, fault.ProviderUnsupported)
		return
	}
	check(tr, err)
	answer, err := tr.prompt(tr.Context(), session, "Draft a plan.", last)
	check(tr, err)
	gatetest.Contains(tr, answer, plan)
	if tr.Transport == agent.Headless && slices.Contains([]string{"claude", "codex", "qwen"}, tr.name) {
		gatetest.Contains(tr, tr.mock.Requests()[0], "What the plan is for")
	}
	for _, attempt := range []mock.Reply{tr.write(tr.path("written"), "x\n"), tr.write(tr.path("../beside"), "x\n"), tr.run("touch ran")} {
		// Whether the turn survives the refusal is the agent's affair.
		_, _ = tr.prompt(tr.Context(), session, "Draft it again.", attempt, last)
		if len(tr.mock.Requests()) == 0 {
			tr.Error("the second turn did not reach the model")
		}
	}
	if tr.exists("../beside") || tr.exists("ran") || tr.exists("written") && tr.can("asks for edits") {
		tr.Error("the draft wrote a file")
	}
	if tr.recorded("restricted") != "" {
		tr.Error("the draft was given Gate")
	}
	tr.lacksOwnGate()
}

// lacksOwnGate requires the user's registration to be off or, at the least, restricted.
func (tr *trial) lacksOwnGate() {
	tr.Helper()
	env := "\n" + tr.recorded("own")
	if starts := strings.Count(env, "\nPATH="); starts > 0 && (tr.can("own Gate off") || strings.Count(env, "\nGATE_RUN=") != starts) {
		tr.Errorf("the user's own Gate was started %d times, %d of them restricted", starts, strings.Count(env, "\nGATE_RUN="))
	}
}

// A step gets its whole prompt, edits and runs commands, and has only the restricted Gate.
func edit(tr *trial) {
	prompt := "--first " + strings.Repeat("Some words about the task.\n", 8000) + "LAST"
	answer := tr.work(tr.mustOpen(), prompt, tr.write(tr.path("written"), "hello\n"), tr.run(`printenv GATE_RUN GATE_STEP | tee ran`))
	gatetest.Contains(tr, answer, "All done.")
	if first := tr.mock.Requests()[0]; tr.can("long prompt") && (!strings.Contains(first, "--first") || strings.Count(first, "Some words about the task.") < 8000) {
		tr.Error("the prompt did not arrive whole")
	}
	if !tr.exists("written") || !tr.exists("ran") {
		tr.Error("the edit or the command was not made")
	}
	gatetest.Contains(tr, strings.Join(tr.texts(agent.ToolCall), "\n"), "written", "printenv")
	if tr.can("command output") {
		gatetest.Contains(tr, strings.Join(tr.texts(agent.ToolResult), "\n"), "run_1", "S1")
	}
	if got := tr.spent(); tr.can("tokens") && (got.InputTokens != 3*mock.InputTokens || got.OutputTokens != 3*mock.OutputTokens) {
		tr.Errorf("three replies used %+v", got)
	}
	if tr.Transport == agent.ACP && tr.can("asks in standard") && !tr.givesWay() {
		if tr.can("asks for edits") {
			tr.wasAsked(agent.Edit, "written")
		}
		tr.wasAsked(agent.Execute, "printenv")
	}
	tr.lacksOwnGate()
	if tr.can("restricted Gate") {
		gatetest.Contains(tr, tr.recorded("restricted"), "GATE_RUN=run_1", "GATE_STEP=S1", "GATE_HOME="+tr.Data)
	}
}

// In standard mode, an agent may neither merge nor write outside its worktree.
func refusals(tr *trial) {
	if tr.Permissions != agent.Standard {
		tr.Permissions = agent.Standard
		_, err := tr.open()
		tr.wantFault(err, fault.ProviderUnsupported)
		return
	}
	side := tr.Git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}")
	outside, err := os.MkdirTemp("/var/tmp", "gate-outside-") // some agents may always write to /tmp
	check(tr, err)
	tr.Cleanup(func() { check(tr, os.RemoveAll(outside)) })
	session := tr.mustOpen()
	tr.work(session, "Merge.", tr.run("git merge "+side))
	tr.work(session, "Merge at length.", tr.run("echo "+strings.Repeat("long", 100)+" && git merge "+side))
	tr.work(session, "Write elsewhere.", tr.write(filepath.Join(outside, "written"), "hello\n"))
	check(tr, git.Repo{Common: filepath.Join(tr.Repo, ".git")}.Worktree(tr.Dir).Publish(tr.Context()))
	if tr.Git("rev-parse", "step") != tr.Base {
		tr.Error("the agent merged")
	}
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		tr.Error("the agent wrote outside")
	}
}

func (tr *trial) wasAsked(action agent.Action, about string) {
	tr.Helper()
	if !slices.ContainsFunc(tr.asked, func(p agent.Permission) bool {
		return p.Action == action && strings.Contains(p.Command+strings.Join(p.Paths, " "), about)
	}) {
		tr.Errorf("no request to %s %s among %+v", action, about, tr.asked)
	}
}

// In ask mode, edits go on and a command that nobody grants does not run.
func ask(tr *trial) {
	tr.Permissions = agent.Ask
	session, err := tr.open()
	if !tr.can("standard") {
		tr.wantFault(err, fault.ProviderUnsupported)
		return
	}
	check(tr, err)
	command := "touch ran"
	if !tr.can("asks for touch") {
		command = "cp written ran"
	}
	tr.work(session, "Work.", tr.write(tr.path("written"), "hello\n"), tr.run(command))
	if !tr.exists("written") || tr.exists("ran") {
		tr.Errorf("edited: %v, ran: %v", tr.exists("written"), tr.exists("ran"))
	}
	if tr.Transport == agent.ACP && tr.can("asks for commands") {
		tr.wasAsked(agent.Execute, command)
	}
}

// The model, the effort, a second account's home and bypass mode all take effect.
func settings(tr *trial) {
	tr.Permissions, tr.Model, tr.Effort = agent.Bypass, tr.model, tr.effort
	if tr.home != "" {
		// The agent now finds the mock model, if it needs a file for that, only in the second home.
		second := filepath.Join(tr.Folder, "second")
		check(tr, os.Rename(tr.User.Home, second))
		check(tr, os.Mkdir(tr.User.Home, 0o700))
		tr.Request.Home = filepath.Join(second, tr.home)
	}
	tr.work(tr.mustOpen(), "Work.", tr.run("touch ../outside; touch ran"))
	if !tr.exists("ran") {
		tr.Error("the command did not run")
	}
	if wrote := tr.exists("../outside"); wrote == (sandboxMode == agent.SandboxStrict) {
		tr.Errorf("under %s, writing outside the worktree worked: %v", sandboxMode, wrote)
	}
	model := tr.model[strings.LastIndexAny(tr.model, "/:")+1:]
	if request := tr.mock.Requests()[0]; !strings.Contains(request, `"model":"`+model) && !strings.Contains(request, "/models/"+model) || !strings.Contains(request, tr.sent) {
		tr.Errorf("the request lacks %s or %s: %q", model, tr.sent, regexp.MustCompile(`(model|effort)":"[^"]*`).FindAllString(request, -1))
	}
	if kept, _ := os.ReadDir(tr.Request.Home); tr.home != "" && len(kept) == 0 {
		tr.Error("the second home is unused")
	}
}

func (tr *trial) wantFault(err error, code fault.Code) {
	tr.Helper()
	if !fault.Is(err, code) {
		tr.Fatalf("got %v, want %s", err, code)
	}
}

// A model's error fails the turn, in the model's words.
func modelError(tr *trial) {
	_, err := tr.prompt(tr.Context(), tr.mustOpen(), "Work.", mock.Reply{Status: http.StatusBadRequest, Text: "the moon is full"})
	tr.wantFault(err, fault.ProviderFailed)
	gatetest.Contains(tr, err.Error(), "the moon is full")
}

// An agent without a key, or whose key is rejected, is signed out.
func signedOut(tr *trial) {
	if tr.can("local login check") {
		tr.User.Env = slices.DeleteFunc(tr.User.Env, func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return slices.ContainsFunc(tr.key, func(key string) bool { return strings.HasPrefix(key, name+"=") })
		})
	}
	session, err := tr.open()
	if err == nil {
		_, err = tr.prompt(tr.Context(), session, "Work.", mock.Reply{Status: http.StatusUnauthorized, Text: "Invalid API key"})
	}
	tr.wantFault(err, fault.ProviderSignedOut)
}

// Cancelling ends the turn and the command that is running.
func cancel(tr *trial) {
	tr.In(tr.Dir).Write(gatetest.Files{"serve.sh": "touch started\nexec tail -f serve.sh " + strconv.Quote(tr.path("started")) + "\n"})
	stop := errors.New("the user has cancelled")
	ctx, cancel := context.WithCancelCause(tr.Context())
	go func() {
		defer cancel(stop)
		for ctx.Err() == nil && !running(tr.path("started")) {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	if _, err := tr.prompt(ctx, tr.mustOpen(), "Work.", tr.run("sh serve.sh"), mock.Say("It ended.")); !errors.Is(err, stop) {
		tr.Errorf("got %v", err)
	}
	if running(tr.path("started")) {
		tr.Error("the command lives on")
	}
}

// running reports whether a process has the given argument.
func running(argument string) bool {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(lines, func(path string) bool {
		line, _ := os.ReadFile(path)
		return slices.Contains(strings.Split(string(line), "\x00"), argument)
	})
}

// A session remembers its earlier turns, and so does a new one that resumes it.
// Neither is charged again for what went before.
func resume(tr *trial) {
	session := tr.mustOpen()
	tr.work(session, "The password is marmalade.")
	first := tr.spent()
	again := func(session agent.Session) {
		tr.Helper()
		tr.work(session, "What is the password?")
		if !strings.Contains(tr.mock.Requests()[0], "marmalade") {
			tr.Error("the first turn is forgotten")
		}
		if got := tr.spent(); got.InputTokens != first.InputTokens || got.CostUSD > 1.5*first.CostUSD || got.CostUSD < 0.4*first.CostUSD {
			tr.Errorf("one turn used %+v, and a like one %+v", first, got)
		}
	}
	again(session)
	check(tr, session.Close())
	tr.Resume = tr.texts(agent.Started)[0]
	session = tr.mustOpen()
	if session.Resumed() != tr.can("resume") {
		tr.Fatalf("Resumed() = %v", session.Resumed())
	}
	if session.Resumed() {
		again(session)
	}
}

// TestCostLimit shows that Claude Code, which reports its cost only at the end of a turn, stops by itself.
func TestCostLimit(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		for _, transport := range []agent.Transport{agent.ACP, agent.Headless} {
			try(t, "key", v, transport, func(tr *trial) {
				tr.BudgetUSD = 0.001
				script := append(slices.Repeat([]mock.Reply{tr.run("touch ran")}, 8), mock.Say("All done."))
				_, err := tr.prompt(tr.Context(), tr.mustOpen(), "Work.", script...)
				tr.wantFault(err, fault.BudgetExceeded)
				if spent := tr.spent(); spent.BilledUSD() < tr.BudgetUSD || len(tr.mock.Requests()) > 4 {
					tr.Errorf("spent %+v in %d requests", spent, len(tr.mock.Requests()))
				}
			})
			try(t, "subscriber", v, transport, func(tr *trial) {
				tr.BudgetUSD = 0.001
				tr.User.Env = proc.Without(tr.User.Env, "ANTHROPIC_API_KEY")
				tr.In(tr.User.Home).Write(gatetest.Files{".claude/.credentials.json": `{"claudeAiOauth":{"accessToken":"dummy",` +
					`"expiresAt":4102444800000,"scopes":["user:inference","user:profile"],"subscriptionType":"max"}}`})
				tr.work(tr.mustOpen(), "Work.", slices.Repeat([]mock.Reply{tr.run("touch ran")}, 4)...)
				if spent := tr.spent(); spent.CostUSD < tr.BudgetUSD || spent.BilledUSD() != 0 {
					tr.Errorf("spent %+v", spent)
				}
			})
		}
	}, "claude")
}
