//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/store/home"
	"gate/store/state"
	"gate/tools/jobs"
	"gate/tools/project"
)

// chain returns steps that each wait for the one before, and an agent that does them at once.
func chain(prefix string, length int) (steps []timeline.Step, agent script.Script) {
	agent = script.Script{}
	for i := range length {
		key := fmt.Sprint(prefix, i)
		step := gatetest.Step(key, key, "true")
		if i > 0 {
			step.DependsOn = []string{steps[i-1].Key}
		}
		steps, agent[key] = append(steps, step), gatetest.Shell("echo 1 > "+key)
	}
	return steps, agent
}

// BenchmarkStep compares a step, from the end of the one before to its own
// approval, with the git commands that the same work needs anyway. It runs in
// the repository that GATE_BENCH_REPO names, or else in a tiny one.
func BenchmarkStep(b *testing.B) {
	const length = 20
	u := gatetest.NewUser(b, gatetest.Shop)
	if os.Getenv("GATE_BENCH_REPO") != "" {
		u = cloned(b)
	}
	u.UseScriptedAgent("")
	u.Gate("index")
	s := &gatetest.Scene{User: u, Client: u.Connect()}
	var gate, bare time.Duration
	for round := 0; b.Loop(); round++ {
		steps, agent := chain(fmt.Sprintf("R%dS", round), length)
		u.Script(agent)
		accept := s.Human().Submission(s.Propose(steps...).ReviewURL, "Accept and run", "")
		start := time.Now()
		s.Human().Send(accept.Request())
		for _, step := range steps {
			gatetest.Until(b, step.Key, func() bool { return s.Step(step.Key).RunID != "" })
			s.Client.Do("run_get", gatetest.Args{"runId": s.Step(step.Key).RunID})
		}
		gate += time.Since(start)
		s.Reach(steps[length-1].Key, timeline.Approved)
		bare += byHand(u, steps)
	}
	perStep := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N*length) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perStep(gate), "gate-ms/step")
	b.ReportMetric(perStep(bare), "git-ms/step")
	b.ReportMetric(1.5*perStep(bare)+150, "allowed-ms/step")
}

func byHand(u *gatetest.User, steps []timeline.Step) time.Duration {
	branch := "by-hand-" + steps[0].Key
	u.Git("branch", branch)
	start := time.Now()
	for _, step := range steps {
		worktree := u.In(filepath.Join(u.Folder, step.Key))
		u.Git("worktree", "add", "-q", "-b", step.Key, worktree.Repo, branch)
		commit := worktree.Commit(gatetest.Files{step.Key: "1\n"})
		if err := exec.Command("sh", "-c", "true").Run(); err != nil {
			u.TB.Fatal(err)
		}
		u.Git("update-ref", "refs/heads/"+branch, commit)
	}
	return time.Since(start)
}

// BenchmarkScheduling measures one look for ready steps in a timeline that has none.
func BenchmarkScheduling(b *testing.B) {
	for _, nodes := range []int{250, 500, 1000, 2000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			s := gatetest.NewScene(b, "")
			steps, agent := chain("S", nodes-1)
			steps[0].Gates = nil
			s.Script(agent)
			s.Accept("Accept and run", steps...)
			s.Reach("S0", timeline.Review)
			s.Gate("logs", "-f")
			s.KillAll()

			host := &project.Host{Home: home.Dir(s.Data)}
			defer host.Close()
			store, err := host.State(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			if running, _ := state.Get(b.Context(), store, state.AutoRuns.All); len(running) != 1 {
				b.Fatal("the plan does not run by itself")
			}
			for b.Loop() {
				if err := jobs.Reconcile(b.Context(), host); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*nodes), "µs/node")
		})
	}
}
