package faults

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"gate/domain/mutation"
)

// A driver carries out a plan.
type driver struct {
	Plan
	folder  Folder
	env     []string
	events  *json.Encoder
	servers []*warm
	room    room
	// unloaded start the runners of further groups that are far from the change.
	unloaded []func() ([]*group, error)
	// hurry ends the work early enough for Gate to run the absent tests elsewhere.
	hurry func()

	newTests map[string]bool
	reached  map[int]bool
	outcomes map[int]mutation.Outcome
}

var errSpoiled = errors.New("a fault has damaged the tree")

func drive(folder Folder) error {
	// Seatbelt cannot give a process a /tmp of its own.
	if runtime.GOOS == "darwin" {
		if err := os.Setenv("TMPDIR", folder.path(tempFolder)); err != nil {
			return err
		}
	}
	d := &driver{
		folder: folder, env: os.Environ(), newTests: map[string]bool{},
		reached: map[int]bool{}, outcomes: map[int]mutation.Outcome{},
	}
	if err := readJSON(folder.path(planFile), &d.Plan); err != nil {
		return err
	}
	if len(d.Trials) > 0 {
		if err := folder.makeSwitchPrivate(); err != nil {
			return err
		}
		// The tree, this folder, and the two that the sandbox keeps in memory.
		places := []string{".", string(folder), os.TempDir(), "/dev/shm"}
		d.room = room{places: places, look: spaceOf, left: map[string]int64{}}
	}
	events, err := os.Create(folder.path(eventsFile))
	if err != nil {
		return err
	}
	defer events.Close()
	d.events = json.NewEncoder(events)
	ctx, cancel := context.WithDeadline(context.Background(), d.Deadline)
	defer cancel()
	early := time.Now().Add(time.Until(d.Deadline) * 3 / 4)
	d.hurry = func() { time.AfterFunc(time.Until(early), cancel) }
	err = d.work(ctx)
	for _, server := range d.servers {
		server.close()
	}
	switch {
	case errors.Is(err, errSpoiled):
		d.note(Event{Spoiled: true})
	case errors.Is(err, errFull):
		d.note(Event{Full: true})
	case ctx.Err() != nil:
		d.note(Event{Late: true})
	default:
		return err
	}
	return nil
}

// note tells Gate of an event. One that cannot be written leaves its lines untried.
func (d *driver) note(e Event) {
	for _, site := range e.Reached {
		d.reached[site] = true
	}
	if e.Outcome != "" {
		d.outcomes[e.Fault] = e.Outcome
	}
	if len(e.Absent) > 0 && d.Only == nil {
		d.hurry()
	}
	_ = d.events.Encode(e)
}

// work begins with the tests that are near the change. If those leave nothing open, no others need to run.
func (d *driver) work(ctx context.Context) error {
	near, far, err := d.groups(ctx)
	if err != nil {
		return err
	}
	if err := d.surveyAll(ctx, near); err != nil {
		return err
	}
	if len(far)+len(d.unloaded) > 0 {
		// Only the others can show that no test notices a fault, so they get their turn if there is time for them.
		until := d.Deadline
		if left := time.Until(until); 2*d.Suite < left {
			until = time.Now().Add(left / 3)
		}
		if err := d.tryAll(ctx, near, until, false); err != nil {
			return err
		}
	}
	if d.isDone() && d.Only == nil {
		far, d.unloaded = nil, nil
	}
	for _, load := range d.unloaded {
		groups, err := load()
		if err != nil {
			return err
		}
		far = append(groups, far...)
	}
	if err := d.surveyAll(ctx, far); err != nil {
		return err
	}
	d.note(Event{Complete: true})
	return d.tryAll(ctx, append(near, far...), d.Deadline, true)
}

func (d *driver) isDone() bool {
	return !slices.ContainsFunc(d.Sites, func(site int) bool { return !d.reached[site] }) &&
		!slices.ContainsFunc(d.Trials, func(t mutation.Trial) bool { return d.outcomes[t.Fault] != mutation.Noticed })
}

// tryAll tries each fault that is still open. If the groups are all that there are, one that none notices is missed.
func (d *driver) tryAll(ctx context.Context, groups []*group, until time.Time, all bool) error {
	for _, trial := range d.Trials {
		if d.room.full || !all && time.Now().After(until) {
			break
		}
		if earlier := d.Earlier[trial.Fault]; earlier != "" && (earlier != mutation.Open || !all) {
			continue
		}
		noticed := d.outcomes[trial.Fault] == mutation.Noticed
		for _, g := range groups {
			if noticed || g.tried[trial.Fault] {
				continue
			}
			var err error
			if noticed, err = d.try(ctx, g, trial); errors.Is(err, errFull) {
				d.note(Event{Fault: trial.Fault, Outcome: mutation.Unsure})
			}
			if err != nil {
				return err
			}
			g.tried[trial.Fault] = true
		}
		if all && !noticed && d.outcomes[trial.Fault] == mutation.Open {
			d.note(Event{Fault: trial.Fault, Outcome: mutation.Missed})
		}
	}
	for _, g := range groups {
		if len(g.unconfirmed) == 0 {
			continue
		}
		if r, err := d.confirm(ctx, g); err != nil {
			return err
		} else if !r.passed {
			return errSpoiled
		}
	}
	if d.room.full {
		return errFull
	}
	return nil
}

// try reports whether a group notices a fault.
func (d *driver) try(ctx context.Context, g *group, trial mutation.Trial) (noticed bool, err error) {
	if g.reach[trial.Site] == nil && g.loaded[trial.Site] == nil {
		return false, nil
	}
	tests := g.choose(trial.Site, d.isNew)
	if g.useless || tests == nil && g.passing != nil {
		d.note(Event{Fault: trial.Fault, Outcome: mutation.Unsure})
		return false, nil
	}
	o := g.trial(tests, trial.Fault)
	r, err := d.runTrial(ctx, g, o)
	if err == nil && r.passed && (g.loaded[trial.Site] != nil || !r.active && len(tests) < len(g.passing)) {
		// The site is reached as the code is loaded, or only after what other tests have done.
		o = g.trial(g.passing, trial.Fault)
		o.atStart = g.loaded[trial.Site] != nil
		r, err = d.runTrial(ctx, g, o)
	}
	switch {
	case err != nil:
		return false, err
	case !r.passed:
		return d.believe(ctx, g, trial, o, r)
	case !r.active:
		d.note(Event{Fault: trial.Fault, Outcome: mutation.Unsure})
	case d.outcomes[trial.Fault] == "":
		d.note(Event{Fault: trial.Fault, Outcome: mutation.Open})
	}
	return false, nil
}

// runTrial repeats a run that may have failed by chance, or been stopped for what other programs did.
func (d *driver) runTrial(ctx context.Context, g *group, o order) (result, error) {
	r, err := d.room.run(ctx, g, o)
	if err == nil && !r.passed && (r.stalled || !r.stopped && (g.flaky || d.Careful || r.outgrew > 0)) {
		return d.room.run(ctx, g, o)
	}
	return r, err
}

// controlShare is how many times as long as a run with no fault the trials between two such runs take.
const controlShare = 8

// believe asks whether a failure is the fault's doing: the same tests must pass without it. Where they have before,
// that is asked again only now and then.
func (d *driver) believe(ctx context.Context, g *group, trial mutation.Trial, o order, failure result) (bool, error) {
	event, witness := Event{Fault: trial.Fault, Outcome: mutation.Noticed}, o.tests
	if len(failure.failed) > 0 {
		if event.By = failure.failed[0]; !g.whole {
			witness = failure.failed[:1]
			g.sharp[event.By] = trial.Site
		}
	}
	earlier, trusted := g.witness, g.trusted[strings.Join(witness, "\n")]
	g.witness, g.sinceControl = witness, g.sinceControl+failure.took
	if trusted && !failure.stopped && failure.outgrew == 0 && !d.Careful && g.sinceControl < controlShare*g.control {
		g.unconfirmed = append(g.unconfirmed, event)
		return true, nil
	}
	r, err := d.confirm(ctx, g)
	switch {
	case err != nil:
		return false, err
	case r.passed && failure.stopped && r.isClose(o): // the machine is slower now, or these tests are by themselves
		g.overhead, g.busy = g.overhead+max(r.took, r.busy), g.busy+r.busy
		return d.try(ctx, g, trial)
	case r.passed && failure.outgrew > 0 && failure.outgrew < 2*d.room.usual: // they write about as much without it
		return d.try(ctx, g, trial)
	case r.passed:
		d.note(event)
		return true, nil
	case trusted && d.Careful:
		d.note(event)
		return true, errSpoiled
	case trusted:
		return false, errSpoiled
	}
	// Those tests pass only together with others, or else the group does not pass here at all.
	g.witness, g.useless, g.whole = earlier, g.whole || g.passing == nil, true
	return d.try(ctx, g, trial)
}

// confirm runs the tests that failed last with no fault. If they pass, the failures before count.
func (d *driver) confirm(ctx context.Context, g *group) (result, error) {
	limit := slowdown * (grace + g.trial(g.witness, 0).limit)
	r, err := d.room.run(ctx, g, order{tests: g.witness, limit: limit, busy: limit})
	if err != nil || !r.passed {
		return r, err
	}
	for _, event := range g.unconfirmed {
		d.note(event)
	}
	g.trusted[strings.Join(g.witness, "\n")] = true
	g.unconfirmed, g.sinceControl, g.control = nil, 0, r.took
	return r, nil
}
