package faults

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
)

const (
	// spareBytes is what a run with a fault may write beyond twice what one without has.
	spareBytes = 256 << 20
	// maxLeftBytes is what trials may leave behind before their tree is thrown away.
	maxLeftBytes = 1 << 30
	// A fast disk takes some 100 MB between two looks.
	roomInterval = 50 * time.Millisecond
	// inodeBytes is what a file counts for, however empty it is.
	inodeBytes = 4096
)

var (
	errFull     = errors.New("the tests have no more room to write in")
	errOverflow = errors.New("a fault writes too much")
)

// A room bounds what runs write. It looks at whole file systems, and so also sees a file that is open and deleted, and
// what lies in memory. A resource limit would be for one file, and a quota takes root.
type room struct {
	// places have a folder on each file system that a run can write to. With none there is no bound.
	places []string
	look   func(place string) space

	usual int64            // the most that a run with no fault has held
	left  map[string]int64 // by trials, in each place
	full  bool             // they have left too much
}

// A space is that of a file system, in bytes.
type space struct{ used, free int64 }

func spaceOf(place string) space {
	usage, err := disk.Usage(place)
	if err != nil { // this system has no such folder
		return space{}
	}
	return space{int64(usage.Used + usage.InodesUsed*inodeBytes), int64(usage.Free)}
}

// run stops a runner whose fault writes too much, which is a failure. One that takes half of what is free is stopped
// with errFull, fault or not.
func (m *room) run(ctx context.Context, runner runner, o order) (result, error) {
	before := map[string]space{}
	for _, place := range m.places {
		before[place] = m.look(place)
	}
	running, stop := context.WithCancelCause(ctx)
	allowed, wrote := spareBytes+2*m.usual, int64(0)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for tick := time.Tick(roomInterval); ; {
			select {
			case <-running.Done():
				return
			case <-tick:
			}
			for place, was := range before {
				taken := m.look(place).used - was.used
				if wrote = max(wrote, taken); o.fault != 0 && taken > allowed {
					stop(errOverflow)
				} else if taken > was.free/2 {
					stop(errFull)
				}
			}
		}
	})
	r, err := runner.run(running, o)
	stop(nil)
	watcher.Wait()
	for place, was := range before {
		now := m.look(place)
		if wrote = max(wrote, now.used-was.used); o.limit > 0 { // what a survey leaves, it would in any tree
			m.left[place] += now.used - was.used
			m.full = m.full || m.left[place] > min(maxLeftBytes, now.free)
		}
	}
	if o.fault == 0 {
		m.usual = max(m.usual, wrote)
	}
	if errors.Is(err, errOverflow) {
		r.passed, r.outgrew, err = false, allowed, nil
	}
	return r, err
}
