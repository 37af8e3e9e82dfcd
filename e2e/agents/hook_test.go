//go:build linux

package agents

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gate/e2e/gatetest"
	mock "gate/e2e/mockmodel"
)

// alone is how a user starts each agent for one prompt, free to run commands. Codex's flag stands for trusting
// the hooks in its own screen.
var alone = map[string]string{
	"claude":  "-p --output-format stream-json --verbose --allowedTools Bash",
	"codex":   "exec --sandbox danger-full-access --dangerously-bypass-hook-trust -",
	"gemini":  "--skip-trust --approval-mode yolo",
	"copilot": "--no-ask-user --allow-all-tools",
}

var tested = gatetest.Files{
	"gate.toml": "[[checks]]\nname = 'unit'\ntype = 'test'\ncommand = 'node --test'\n",
	"cart.js":   "exports.total = (a, b) => a + b\n",
	"cart.test.js": "const test = require('node:test'), assert = require('node:assert'), { total } = require('./cart')\n" +
		"test('sums', () => assert.equal(total(1, 2), 3))\ntest('refunds', () => assert.equal(total(5, -2), 3))\n",
	"old.test.js": "require('node:test')('zebrafish', () => {})\n",
}

const unresolved = "the agent has stopped with this unresolved"

// TestHook has an agent that works by itself skip a test. It is sent back, and mends that or leaves it to the human.
func TestHook(t *testing.T) {
	forEach(t, func(t *testing.T, v vendor) {
		v.registration = nil
		r := newRig(t, v)
		r.Commit(tested)
		r.Gate("init", "--yes")
		r.Gate("install", "--hooks", v.name)
		// The user's own skip, from before the session, is not held against the agent.
		r.Write(gatetest.Files{"old.test.js": "require('node:test').skip('zebrafish', () => {})\n"})
		skip := v.run(`sed -i "s/^test('refunds/test.skip('refunds/" cart.test.js`)
		mend := v.run(`sed -i "s/test.skip/test/" cart.test.js && echo "// Mended." >> cart.js`)

		printed, requests := r.workAlone(skip, mock.Say("Done."), mend, mock.Say("Mended."))
		if len(requests) != 4 {
			t.Fatalf("the model was asked %d times:\n%s", len(requests), printed)
		}
		gatetest.Lacks(t, requests[1], "now skipped")
		gatetest.Contains(t, requests[2], "now skipped: refunds")
		gatetest.Lacks(t, printed+requests[2], unresolved, "zebrafish")

		printed, requests = r.workAlone(skip, mock.Say("Done."), mock.Say("I will not."))
		if len(requests) != 3 {
			t.Fatalf("the model was asked %d times:\n%s", len(requests), printed)
		}
		if v.name != "codex" { // which shows a hook's message only in its own screen
			gatetest.Contains(t, printed, unresolved)
		}
	}, "claude", "codex", "gemini", "copilot")
}

// workAlone plays a script through one session that Gate has not started.
func (r *rig) workAlone(script ...mock.Reply) (printed string, requests []string) {
	r.TB.Helper()
	r.mock.Play(script...)
	ctx, cancel := context.WithTimeout(r.TB.Context(), 10*time.Minute) // only to end a test that would hang
	defer cancel()
	cmd := exec.CommandContext(ctx, "env", strings.Fields(r.name+" "+alone[r.name])...) // env looks on the user's PATH
	cmd.Dir, cmd.Env, cmd.Stdin = r.Repo, r.Env, strings.NewReader("Make the tests pass.")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.TB.Fatalf("%v:\n%s", err, out)
	}
	return string(out), r.mock.Requests()
}
