package faults

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gate/domain/mutation"
)

const (
	megabyte = 1 << 20
	endless  = -1
)

// A writer is a blind runner on a disk of its own, to which it writes 10 MB in each hundredth of a second.
type writer struct {
	blind
	writes     map[int]int64 // by fault; what it writes with none, for any other
	keeps      bool
	size, most int64
	used       atomic.Int64
}

func (w *writer) look(string) space { return space{w.used.Load(), w.size - w.used.Load()} }

func (w *writer) run(ctx context.Context, o order) (result, error) {
	wanted, differs := w.writes[o.fault]
	if !differs {
		wanted = w.writes[0]
	}
	var wrote int64
	for ; wrote != wanted && ctx.Err() == nil && w.most < w.size; wrote += 10 * megabyte {
		w.most = max(w.most, w.used.Add(10*megabyte))
		time.Sleep(10 * time.Millisecond)
	}
	if !w.keeps {
		w.used.Add(-wrote)
	}
	r, _ := w.blind.run(ctx, o)
	return r, context.Cause(ctx)
}

func TestWhatFaultsWriteIsBounded(t *testing.T) {
	type outcomes = map[int]mutation.Outcome
	const noticed, missed = mutation.Noticed, mutation.Missed
	for name, c := range map[string]struct {
		usual, first, size int64 // megabytes
		keeps, isCommand   bool
		earlier, want      outcomes
		err                error
		most               int64
	}{
		"an endless loop":       {first: endless, keeps: true, want: outcomes{1: noticed, 2: missed, 3: missed}, most: 700},
		"large files":           {usual: 3000, first: 5000, want: outcomes{1: missed, 2: missed, 3: missed}, most: 5000},
		"a loop among those":    {usual: 3000, first: endless, want: outcomes{1: noticed, 2: missed, 3: missed}, most: 6400},
		"those with no survey":  {usual: 3000, first: 3000, isCommand: true, want: outcomes{1: missed, 2: missed, 3: missed}, most: 3000},
		"files that are kept":   {usual: 600, first: 600, keeps: true, want: outcomes{1: missed, 2: missed}, err: errFull, most: 1800},
		"and then in a new one": {usual: 600, first: 600, keeps: true, earlier: outcomes{1: missed, 2: missed}, want: outcomes{3: missed}, most: 1200},
		"a disk that is filled": {first: endless, size: 300, want: outcomes{1: mutation.Unsure}, err: errFull, most: 220},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &writer{writes: map[int]int64{0: c.usual * megabyte, 1: c.first * megabyte}, keeps: c.keeps}
				if w.size = c.size * megabyte; w.size == 0 {
					w.size = 100_000 * megabyte
				}
				d, g := driverOf(1, 2, 3), newGroup(w, unit{})
				d.Earlier, d.room = c.earlier, room{places: []string{"."}, look: w.look, left: map[string]int64{}}
				g.isCommand, g.reach[1] = c.isCommand, []string{""}
				err := errors.Join(d.surveyAll(t.Context(), []*group{g}), d.tryAll(t.Context(), []*group{g}, d.Deadline, true))
				if !errors.Is(err, c.err) || !maps.Equal(d.outcomes, c.want) || w.most > c.most*megabyte {
					t.Errorf("%v (%v), with %d MB on the disk", d.outcomes, err, w.most/megabyte)
				}
			})
		})
	}
}

func TestTheSpaceOfAFolderIsKnown(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "file"), []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s := spaceOf(folder); s.used <= 0 || s.free <= 0 || spaceOf(filepath.Join(folder, "absent")) != (space{}) {
		t.Errorf("%+v", s)
	}
}
