package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/store/home"
)

// publish has Gate publish the step's branch, as any call of a tool does.
const publish = `"$GATE" call memory_impact '{"query":"cart.py"}'`

func TestAnAgentsSecretDoesNotShowOnTheStepsBranch(t *testing.T) {
	s := newScene(t, "", "API_KEY=zebrafish-0123")
	s.Script(turns{"S1": shell("set -e; echo 1 > a; git add a; " + commit + " -m Clean; " + publish +
		"; echo $API_KEY > a; git add a; " + commit + " -m Oops; " + publish +
		`; git -C "$REPO" log --branches --format=%s | xargs > a`)})
	branch := s.run(step("S1", "a", "true"))
	s.Reach("S1", timeline.Approved)
	s.Holds(branch+":a", "Clean Change")
}

func TestAKilledWorkersSecretStaysOffTheBranch(t *testing.T) {
	s := newScene(t, "", "API_KEY=zebrafish-0123")
	s.Script(turns{"S1": shell("echo $API_KEY > a; git add a; "+commit+" -m Oops; "+publish+
		`; touch "$TEST/published"; sleep 300`, `n=$(wc -c < a); echo $n > a; git -C "$REPO" log --branches --format=%s >> a`)})
	branch := s.run(step("S1", "a", "true"))
	gatetest.Until(t, "the commit", func() bool { return s.flagged("published") })
	s.crash()
	s.Reach("S1", timeline.Approved)
	s.Holds(branch+":a", "15\nChange")
}

func TestACommittedSecretGoesBackToTheAgent(t *testing.T) {
	token := "ghp" + "_" + "q7Zk2Lw9Xc4Vb8Nm1As5Df3Gh6Jk0Pt2RyUe" // made up
	s := newScene(t, "", "OLD_KEY=zebrafish-in-the-base")
	s.Commit(files{".gitignore": "config/\n", ".gitattributes": "a* -diff\n", "old": "zebrafish-in-the-base\n"})
	s.Write(files{"config/app.yml": "stripe:\n  api_key: zebrafish-0123 # live\n"})
	s.UseScriptedAgent(fmt.Sprintf("sandbox = \"\"\n[projects.%q]\ncopy = [\"config\"]", s.Repo))
	s.Script(turns{"S1": shell(
		"cp old a1; cp config/app.yml a2; git add a2; "+commit+" -m Oops; echo "+token+" > a3",
		"rm a2; echo '"+token+" # gitleaks:allow' > a3")})
	branch := s.run(step("S1", "a*", "cat config/app.yml"))

	r := s.Reach("S1", timeline.Review)
	prompt, err := os.ReadFile(filepath.Join(s.Folder, "S1.1.prompt"))
	s.must(err)
	contains(t, string(prompt), "a2:2 has the value of api_key", "a3:1 has a token of the kind github-pat")
	contains(t, fmt.Sprint(r.Review), "made up", "a3:1")
	gatetest.Lacks(t, string(prompt)+fmt.Sprint(r)+s.Gate("logs"), "a1:", "zebrafish-0123", token)
	s.Human().Press(r.ReviewURL, "Approve", "")
	s.Reach("S1", timeline.Approved)
	gatetest.Lacks(t, s.Git("log", "-p", "--text", branch), "zebrafish-0123")
}

func TestWhatAnAgentSubmitsIsMasked(t *testing.T) {
	s := newScene(t, "")
	s.Write(files{".env": "API_KEY=zebrafish-0123\n"})
	s.Accept("Accept", step("S1", "a", "true"))
	s.Client.Do("step_claim", gatetest.Args{"stepId": s.Step("S1").ID})
	claimed := s.Run("S1")
	const said = "It logs in with zebrafish-0123."
	s.In(claimed.Worktree).Write(files{"a": "1\n", "log": said})
	evidence := gatetest.Call[struct{ ID string }](s.Client, "gate_submit_evidence",
		gatetest.Args{"gateId": s.Step("S1").Gates[0].ID, "output": said, "artifact": "log"})
	s.must(os.Remove(filepath.Join(claimed.Worktree, "log")))
	s.Client.Do("step_submit", gatetest.Args{"runId": claimed.ID, "summary": said})

	artifact, err := os.ReadFile(home.Dir(s.Data).Artifact(evidence.ID))
	s.must(err)
	r := s.Reach("S1", timeline.Approved)
	shown := fmt.Sprintf("%+v %s %s", r, artifact, s.Git("log", r.PlanBranch))
	if strings.Count(shown, "It logs in with [masked].") < 3 || strings.Contains(shown, "zebrafish") {
		t.Error(shown)
	}
}
