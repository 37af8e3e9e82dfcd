//go:build linux

package agents

import (
	"fmt"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	mock "gate/e2e/mockmodel"
)

// TestReviewer has a real agent run a scripted author's work and spoil it, object with a test, and let the repair pass.
func TestReviewer(t *testing.T) {
	const finding = `{"findings": [{"path": "half.sh", "line": 1, "message": "It rounds a zebrafish up.", "blocking": true,
		"test": {"path": "tests/odd_test.sh", "content": "test $(sh half.sh 5) = 2\n"}}]}`
	forEach(t, func(t *testing.T, v vendor) {
		r := newRig(t, v)
		r.Sandboxed = true
		r.UseScriptedAgent(fmt.Sprintf("reviewer = %q", v.name))
		r.Commit(gatetest.Files{"half.sh": "echo $(($1 / 2))\n", "tests/even_test.sh": "test $(sh half.sh 4) = 2\n"})
		r.Script(script.Script{"S1": gatetest.Shell(
			`echo 'echo $((($1 + 1) / 2))' > half.sh`, `echo 'echo $(($1 >> 1))' > half.sh`)})
		s := &gatetest.Scene{User: r.User, Client: r.Connect()}
		s.Accept("Accept", gatetest.Step("S1", "half.sh", `for f in tests/*_test.sh; do sh "$f" || exit 1; done`))
		r.mock.Play(v.run(`echo "$GATE_ROLE saw $(sh half.sh 83)" | tee litter; rm half.sh`),
			mock.Say(finding), mock.Say(`{"findings": []}`))
		s.Client.Do("step_start", nil)

		landed := s.Reach("S1", timeline.Approved)
		gatetest.Contains(t, r.Prompt("S1", 1), "zebrafish", "tests/odd_test.sh")
		gatetest.Contains(t, r.mock.Requests()[1], "reviewer saw 42")
		gatetest.Lacks(t, fmt.Sprint(landed.Notices), "changed files")
		got := r.Git("diff", "--name-only", "main", landed.PlanBranch)
		if got != "half.sh\ntests/odd_test.sh" || landed.Proof.Findings[0].State != run.Fixed {
			t.Errorf("the branch has %q, with %+v", got, landed.Proof.Findings)
		}
		if landed.Reviewing.Usage.OutputTokens == 0 {
			t.Errorf("the reviewer spent %+v", landed.Reviewing)
		}
	}, "claude", "codex", "opencode")
}
