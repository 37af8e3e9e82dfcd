package sandbox_test

import (
	"os/exec"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
)

func newSceneWithReftable(t *testing.T) scene {
	t.Helper()
	if help, _ := exec.Command("git", "refs", "-h").CombinedOutput(); !strings.Contains(string(help), "migrate") {
		t.Skipf("this git is older than 2.48; set %s to the folder of a newer one", newGitVariable)
	}
	s := newScene(t, "")
	s.Git("refs", "migrate", "--ref-format=reftable")
	return s
}

func TestAnAgentUsesGitOnAReftable(t *testing.T) { agentUsesGit(t, newSceneWithReftable(t)) }

func TestAStepOnAReftableHasItsOwnStash(t *testing.T) {
	s := newSceneWithReftable(t)
	s.Write(files{"cart.py": "mine\n"})
	s.Git("stash")
	s.Script(turns{"S1": shell(
		"git stash list | wc -l | xargs > a; git add a; git -c user.name=A -c user.email=a@example.com stash -q; "+
			`touch "$TEST/stashed"; sleep 300`,
		"git stash pop")})
	branch := s.run(step("S1", "a", "true"))
	gatetest.Until(t, "the stash", func() bool { return s.flagged("stashed") })
	s.crash()
	s.Reach("S1", timeline.Approved)
	s.Holds(branch+":a", "0")
}

// Were HEAD left at the new commit, the check would fail on the old code for that alone, and so seem to prove the change.
func TestTheOldCodeOfAReftableIsAtItsOwnCommit(t *testing.T) {
	s := newSceneWithReftable(t)
	s.Git("switch", "-qc", "work")
	s.Commit(files{"cart.py": "def total(prices):\n    return 0 + sum(prices)\n"})
	before := s.Git("rev-parse", "--symbolic-full-name", "HEAD")
	contains(t, s.Gate("check", "--since", "main", "--", "git diff --exit-code HEAD"), "guarded")
	if now := s.Git("rev-parse", "--symbolic-full-name", "HEAD"); now != before {
		t.Errorf("the user's HEAD is now %s", now)
	}
}
