package runs_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/store/state"
	"gate/tools/planning"
)

var (
	kills = flag.Int("kills", 15, "how many processes the crash test kills")
	seed  = flag.Uint64("seed", 1, "the seed of the crash test")
)

const crashSteps = 20

// A crashScene is played against a server that may be killed at any moment.
type crashScene struct {
	scene
	random       *rand.Rand
	acknowledged []string // ids of notes and runs
	killed       map[string]int
}

func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	c := &crashScene{scene: newScene(t, "[limits]\nattempts = 1"), random: rand.New(rand.NewPCG(*seed, 0)), killed: map[string]int{}}
	c.Git("branch", "mine")
	var plans []planning.Result
	for c.kills() < *kills {
		plans = append(plans, c.Accept("Accept and run", c.plan(len(plans))...))
		for deadline := time.Now().Add(10 * time.Minute); !c.drive(); {
			if time.Now().After(deadline) {
				t.Fatalf("the plan does not end:\n%s", c.Gate("status"))
			}
			if c.kills() < *kills {
				c.strike()
			}
		}
	}
	t.Logf("killed %v in %d plans of %d steps", c.killed, len(plans), crashSteps)

	gatetest.Until(t, "the last worker", func() bool { return len(c.ours("worker")) == 0 })
	c.audit(plans)
	if overlaps, err := os.ReadFile(c.flag("overlaps")); err == nil {
		t.Errorf("these ran twice at once: %s", overlaps)
	}
	if c.RequireUntouched(); c.Git("rev-parse", "mine") != c.Base {
		t.Error("the user's branch moved")
	}
	c.Git("fsck", "--no-dangling")
}

func (c *crashScene) kills() (n int) {
	for _, count := range c.killed {
		n += count
	}
	return n
}

// plan returns steps in a random order of dependence. Each agent notes whether
// the one before it at that step is still alive.
func (c *crashScene) plan(round int) (steps []timeline.Step) {
	script := turns{}
	for i := range crashSteps {
		key := fmt.Sprintf("P%dS%d", round, i)
		var after []string
		for range min(i, c.random.IntN(3)) {
			after = append(after, steps[c.random.IntN(i)].Key)
		}
		steps = append(steps, step(key, key, "sleep 0.02; test -s "+strings.Join(append(after, key), " -a -s "), after...))
		script[key] = shell(fmt.Sprintf(`old=$(cat '%[1]s' 2>/dev/null) && grep -qs '^State:.[RS]' /proc/$old/status && echo %[2]s >> '%[3]s'
			echo $$ > '%[1]s.new' && mv '%[1]s.new' '%[1]s'; sleep 0.1; echo done > %[2]s`, c.flag(key), key, c.flag("overlaps")))
	}
	c.Script(script)
	return steps
}

// drive starts again what was interrupted, and reports whether every step is approved.
func (c *crashScene) drive() bool {
	result, err := c.Client.Try("timeline_get", args{"limit": 5000})
	var line planning.Timeline
	if err != nil || json.Unmarshal(result, &line) != nil {
		c.Client = c.Connect()
		return false
	}
	for _, step := range line.Steps {
		if step.Status == timeline.Failed || step.Status == timeline.Review {
			if r := c.Run(step.Key); r.Status != run.Interrupted {
				c.TB.Fatalf("%s is %s: %s %q\n%s", step.Key, step.Status, r.Error, r.Review, r.Transcript)
			}
			started := gatetest.Call[struct{ Runs []struct{ ID string } }](c.Client, "step_start", args{"stepId": step.ID})
			c.acknowledged = append(c.acknowledged, started.Runs[0].ID)
		}
	}
	time.Sleep(20 * time.Millisecond)
	return !slices.ContainsFunc(line.Steps, func(s planning.Step) bool { return s.Status != timeline.Approved })
}

// strike kills one worker or server, or everything, while commands are being sent.
func (c *crashScene) strike() {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			var note struct{ ID string }
			if result, err := c.Client.Try("note_create", args{"body": "Still here."}); err == nil && json.Unmarshal(result, &note) == nil {
				c.acknowledged = append(c.acknowledged, note.ID)
			}
			select {
			case <-stop:
				return
			case <-time.After(30 * time.Millisecond):
			}
		}
	}()
	time.Sleep(time.Duration(c.random.IntN(400)) * time.Millisecond)
	target := []string{"worker", "worker", "worker", "worker", "mcp", "page", "all"}[c.random.IntN(7)]
	if victims := c.ours(target); target == "all" {
		c.KillAll()
		c.killed[target]++
	} else if len(victims) > 0 && victims[c.random.IntN(len(victims))].Kill() == nil {
		c.killed[target]++
	}
	close(stop)
	<-stopped
}

func (c *crashScene) audit(plans []planning.Result) {
	ctx := context.Background()
	store, err := state.Open(ctx, filepath.Join(c.Data, "state.db"))
	if err != nil {
		c.TB.Fatal(err)
	}
	defer store.Close()
	if err := store.Check(ctx); err != nil {
		c.TB.Error(err)
	}
	err = store.Read(ctx, func(tx *state.Tx) error {
		for _, id := range c.acknowledged {
			_, noNote := state.Notes.Get(tx, id)
			if _, noRun := state.Runs.Get(tx, id); noNote != nil && noRun != nil {
				c.TB.Errorf("%s was acknowledged, and is lost", id)
			}
		}
		for _, plan := range plans {
			if err := c.auditPlan(tx, plan); err != nil {
				return err
			}
		}
		return c.auditEnds(tx)
	})
	if err != nil {
		c.TB.Fatal(err)
	}
}

func (c *crashScene) auditPlan(tx *state.Tx, plan planning.Result) error {
	steps, err := tx.ApprovedOn(plan.Branch)
	if len(steps) != crashSteps {
		c.TB.Errorf("%s has %d approved steps", plan.Branch, len(steps))
	}
	history := c.Git("rev-list", plan.Branch)
	for _, step := range steps {
		evidence, err := tx.EvidenceOfStep(step.ID)
		if err != nil {
			return err
		}
		proven := slices.ContainsFunc(evidence, func(e run.Evidence) bool { return e.Passed && e.Source == run.ByGate && e.Commit == step.Commit })
		if !proven || !strings.Contains(history, step.Commit) {
			c.TB.Errorf("%s is approved at %s; proven: %v", step.Key, step.Commit, proven)
		}
	}
	return err
}

// auditEnds requires every run to have ended exactly once.
func (c *crashScene) auditEnds(tx *state.Tx) error {
	all, err := state.Runs.All(tx)
	if err != nil {
		return err
	}
	events, err := tx.Events(all[0].ProjectID, 0, 1<<30)
	ends := map[string]int{}
	for _, event := range events {
		if status, ok := strings.CutPrefix(event.Type, "run."); ok && run.Status(status).Ended() {
			ends[event.Subject]++
		}
	}
	for _, r := range all {
		if ends[r.ID] != 1 {
			c.TB.Errorf("%s is %s, and ended %d times", r.ID, r.Status, ends[r.ID])
		}
	}
	c.TB.Logf("%d runs, %d acknowledged commands", len(all), len(c.acknowledged))
	return err
}
