package loop_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/mocksite"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/planning"
	"gate/tools/runs"
)

var (
	kills = flag.Int("kills", 8, "how many processes the crash test kills")
	seed  = flag.Uint64("seed", 1, "the seed of the crash test")
	guard = flag.Bool("guard", false, "run the crash test in the default sandbox")
)

const (
	crashSteps  = 6
	landedSteps = crashSteps + 2 // with the one that is amended, and the one that is added
)

// A crashScene is played against a server that may be killed at any moment.
type crashScene struct {
	scene
	site         *mocksite.Site
	random       *rand.Rand
	acknowledged []string // ids of notes and runs
	killed       map[string]int
	within       time.Duration // the next kill comes at any moment of this

	prefix    string // of the present plan's keys
	amendment string // the latest that was acknowledged
	story     story  // of its pull request
}

// Each plan is also amended, has a step dropped, and is finished on a base that has moved.
// Half of the kills then fall on the way from its push to its merge.
func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	u := gatetest.NewUser(t, gatetest.Shop)
	u.Sandboxed = *guard
	u.UseScriptedAgent(noRepairs + "\nattempts = 1")
	c := &crashScene{site: mocksite.Any(u), random: rand.New(rand.NewPCG(*seed, 0)), killed: map[string]int{}}
	c.scene = scene{&gatetest.Scene{User: u, Client: u.Connect()}}
	c.Git("branch", "mine")
	first := c.Base
	var plans []planning.Result
	defer func() { t.Logf("killed %v in %d plans of %d steps", c.killed, len(plans), landedSteps) }()
	for working, delivering := *kills/2, *kills-*kills/2; working+delivering > 0; {
		c.prefix, c.amendment, c.story = fmt.Sprint("P", len(plans)), "", story{}
		plan := c.Accept("Accept and run", c.plan()...)
		c.Base = c.Commit(files{c.prefix + "MAIN": "1\n"})
		working = c.play(plan, c.work, working)
		c.auditBranch(plan)
		delivering = c.play(plan, c.deliver, delivering)
		plans = append(plans, plan)
	}

	gatetest.Until(t, "the last worker", func() bool { return len(c.ours("worker")) == 0 })
	c.audit(plans)
	if overlaps, err := os.ReadFile(c.flag("overlaps")); err == nil {
		t.Errorf("these ran twice at once: %s", overlaps)
	}
	if c.RequireUntouched(); c.Git("rev-parse", "mine") != first {
		t.Error("the user's branch moved")
	}
	c.Git("fsck", "--no-dangling")
}

// play takes a plan through one part of its life, with a number of kills. It returns how many of those are left.
func (c *crashScene) play(plan planning.Result, next func(planning.Result) (func(), bool), allowed int) (left int) {
	enough := c.kills() + allowed
	for deadline := time.Now().Add(10 * time.Minute); ; {
		switch command, done := next(plan); {
		case done:
			return max(enough-c.kills(), 0)
		case time.Now().After(deadline):
			c.TB.Fatalf("the plan does not end:\n%s", c.Gate("status"))
		case c.kills() < enough, command != nil && c.kills() < enough+min(allowed, 4):
			c.strike(command)
		case command != nil:
			command()
		default:
			time.Sleep(200 * time.Millisecond) // what is left goes on undisturbed
		}
	}
}

func (c *crashScene) kills() (n int) {
	for _, count := range c.killed {
		n += count
	}
	return n
}

// plan returns steps in a random order of dependence. Each agent notes whether
// the one before it at that step is still alive.
func (c *crashScene) plan() (steps []timeline.Step) {
	script := turns{}
	for i := range crashSteps {
		key := fmt.Sprint(c.prefix, "S", i)
		var after []string
		for range min(i, c.random.IntN(3)) {
			after = append(after, steps[c.random.IntN(i)].Key)
		}
		steps = append(steps, step(key, key, "sleep 0.02; test -s "+strings.Join(append(after, key), " -a -s "), after...))
		script[key] = shell(fmt.Sprintf(`old=$(cat '%[1]s' 2>/dev/null) && grep -qs '^State:.[RS]' /proc/$old/status && echo %[2]s >> '%[3]s'
			echo $$ > '%[1]s.new' && mv '%[1]s.new' '%[1]s'; sleep 0.1; echo done > %[2]s`, c.flag(key), key, c.flag("overlaps")))
	}
	wrong, hopeless := c.prefix+"WRONG", c.prefix+"HOPELESS"
	for _, key := range []string{wrong, hopeless, c.prefix + "ADDED"} {
		script[key] = shell("echo done > " + key)
	}
	script["address"] = shell("echo addressed > " + steps[0].Key)
	c.Script(script)
	return append([]timeline.Step{step(wrong, wrong, "false"), step(hopeless, hopeless, "false"), step(c.prefix+"UNWANTED", "", "true", wrong)}, steps...)
}

// work returns a command that the plan waits for, which may fail, or reports that the plan is ready.
func (c *crashScene) work(plan planning.Result) (command func(), done bool) {
	command, state := c.drive(plan)
	c.within = 400 * time.Millisecond
	if command != nil {
		c.within = 120 * time.Millisecond
	}
	return command, state == run.DeliveryReady
}

// drive starts again what was interrupted, and returns a command that the plan's steps wait for.
func (c *crashScene) drive(plan planning.Result) (command func(), state run.DeliveryState) {
	result, err := c.Client.Try("timeline_get", args{"limit": 5000})
	var line planning.Timeline
	if err != nil || json.Unmarshal(result, &line) != nil {
		c.Client = c.Connect()
		return nil, ""
	}
	for _, step := range line.Steps {
		if step.Status != timeline.Failed && step.Status != timeline.Review {
			continue
		}
		switch r := gatetest.Call[runs.Result](c.Client, "run_get", args{"runId": step.RunID, "waitSeconds": 0}); {
		case r.Status == run.Interrupted:
			started := gatetest.Call[struct{ Runs []struct{ ID string } }](c.Client, "step_start", args{"stepId": step.ID})
			c.acknowledged = append(c.acknowledged, started.Runs[0].ID)
		case step.Key == c.prefix+"HOPELESS":
			command = c.press(r.ReviewURL, "Drop step")
		case step.Key == c.prefix+"WRONG" && step.Gates[0].Command == "false":
			command = c.nextOfAmendment(plan)
		default:
			c.TB.Fatalf("%s is %s: %s %q\n%s", step.Key, step.Status, r.Error, r.Review, r.Transcript)
		}
	}
	delivery := c.Request(plan.ID).Delivery
	state = delivery.State
	// A final check whose worker keeps dying gives up, and waits to be asked again.
	if state == run.DeliveryBehind || state == run.DeliveryFailing && strings.Contains(delivery.Reason, string(fault.Interrupted)) {
		command = func() { _, _ = c.Client.Try("plan_finish", args{"planningId": plan.ID, "waitSeconds": 0}) }
	}
	return command, state
}

func (c *crashScene) nextOfAmendment(plan planning.Result) func() {
	if c.amendment != "" {
		if amendment := c.Request(c.amendment); amendment.Status == timeline.Proposed {
			return c.press(amendment.ReviewURL, "Accept and run")
		}
	}
	wrong, added := c.prefix+"WRONG", c.prefix+"ADDED"
	return func() {
		var amendment planning.Result
		result, err := c.Client.Try("plan_amend", args{
			"planningId": plan.ID, "edit": newCheck(wrong, "test -s "+wrong), "drop": []string{c.prefix + "UNWANTED"},
			"add": []timeline.Step{step(added, added, "test -s "+added+" -a -s "+wrong, wrong)},
		})
		if err == nil && json.Unmarshal(result, &amendment) == nil {
			c.amendment = amendment.ID
		}
	}
}

func (c *crashScene) press(link, label string) func() {
	return c.send(c.Human().Submission(link, label, "").Request())
}

func (c *crashScene) send(request *http.Request) func() {
	return func() {
		if reply, err := c.Human().Do(request); err == nil {
			_ = reply.Body.Close()
		}
	}
}

// strike kills one worker or server, or everything, while notes are being written and any command is under way.
func (c *crashScene) strike(command func()) {
	var senders sync.WaitGroup
	stop := make(chan struct{})
	senders.Go(func() {
		for {
			var note struct{ ID string }
			if result, err := c.Client.Try("note_create", args{"body": "Still here."}); err == nil && json.Unmarshal(result, &note) == nil {
				c.acknowledged = append(c.acknowledged, note.ID)
			}
			select {
			case <-stop:
				return
			case <-time.After(60 * time.Millisecond):
			}
		}
	})
	targets := []string{"worker", "worker", "worker", "worker", "mcp", "page", "all"}
	if command != nil {
		targets = targets[3:]
		senders.Go(command)
	}
	time.Sleep(time.Duration(c.random.Int64N(int64(c.within))))
	target := targets[c.random.IntN(len(targets))]
	if victims := c.ours(target); target == "all" {
		c.KillAll()
		c.killed[target]++
	} else if len(victims) > 0 {
		victim := victims[c.random.IntN(len(victims))]
		if argv, _ := victim.CmdlineSlice(); slices.ContainsFunc(argv, engine.IsLookID) {
			target = "look"
		}
		if victim.Kill() == nil {
			c.killed[target]++
			gatetest.Until(c.TB, "a process to die", func() bool { return !alive(int(victim.Pid)) })
		}
	}
	close(stop)
	senders.Wait()
}

// auditBranch requires a branch that is ready to hold its base, each wanted step once, and nothing else.
func (c *crashScene) auditBranch(plan planning.Result) {
	c.Git("merge-base", "--is-ancestor", c.Base, plan.Branch)
	changed, commits := c.Git("diff", "--name-only", c.Base, plan.Branch), c.Git("rev-list", "--no-merges", c.Base+".."+plan.Branch)
	if len(strings.Fields(changed)) != landedSteps || len(strings.Fields(commits)) != landedSteps || strings.Contains(changed, "HOPELESS") {
		c.TB.Errorf("%s has:\n%s", plan.Branch, c.Git("log", "--stat", c.Base+".."+plan.Branch))
	}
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
	planned := slices.DeleteFunc(slices.Clone(steps), func(step timeline.Node) bool { return step.Requested })
	if len(planned) != landedSteps || len(steps) > landedSteps+1 {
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
