package faults

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"testing"

	"gate/domain/mutation"
)

// A blind runner has one test, which reaches site 1 and sees no fault. It fails in some of its runs, counted from 1.
type blind struct {
	runs     int
	failures []int
	stalls   bool // that is how it fails
}

func (b *blind) run(_ context.Context, o order) (result, error) {
	b.runs++
	r := result{journal: newJournal(), passed: !slices.Contains(b.failures, b.runs)}
	r.tests, r.reach[1], r.active = []string{"TestA"}, []string{"TestA"}, o.fault != 0
	if !r.passed {
		r.failed, r.stopped, r.stalled = r.tests, b.stalls, b.stalls
	}
	return r, nil
}

// driverOf returns one that is to try some faults at site 1.
func driverOf(faults ...int) *driver {
	d := &driver{
		events: json.NewEncoder(io.Discard), hurry: func() {},
		newTests: map[string]bool{}, reached: map[int]bool{}, outcomes: map[int]mutation.Outcome{},
	}
	for _, fault := range faults {
		d.Trials = append(d.Trials, mutation.Trial{Fault: fault, Site: 1})
	}
	return d
}

func TestAFailureByChanceNeitherExcusesNorNoticesAFault(t *testing.T) {
	for name, c := range map[string]struct {
		runner blind
		want   mutation.Outcome
	}{
		"in the survey":           {blind{failures: []int{1}}, mutation.Missed},
		"and then with a fault":   {blind{failures: []int{1, 4}}, mutation.Missed},
		"each time, as for need":  {blind{failures: []int{1, 2}}, mutation.Unsure},
		"on a busy machine":       {blind{failures: []int{2}, stalls: true}, mutation.Missed},
		"twice, as in a deadlock": {blind{failures: []int{2, 3}, stalls: true}, mutation.Noticed},
	} {
		d := driverOf(1)
		groups := []*group{newGroup(&c.runner, unit{})}
		if err := d.surveyAll(t.Context(), groups); err != nil {
			t.Fatal(err)
		}
		if err := d.tryAll(t.Context(), groups, d.Deadline, true); err != nil || d.outcomes[1] != c.want {
			t.Errorf("%s: %q (%v), want %q", name, d.outcomes[1], err, c.want)
		}
	}
}
