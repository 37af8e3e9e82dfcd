package faults

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"gate/store/proc"
)

// A warm runner is a unit that has loaded its tests, and runs them on request: pytest and unittest in a fork for each,
// jest and vitest with their transforms at hand. It reads lines of JSON from descriptor 3, and answers on 4.
type warm struct {
	unit
	folder Folder
	memory uint64
	// modules, if set, are the only ones that it need load.
	modules []string

	// Of the process, while there is one.
	stop    func()
	orders  *os.File
	answers chan answer
}

const serveVariable = "GATE_SERVE"

// OnlyVariable lists, with spaces between, the modules to which pytest may keep.
const OnlyVariable = "GATE_ONLY"

// An answer is first the list of tests, and then how each request ended. Which tests failed is in the journal.
type answer struct {
	Tests    []listed `json:"tests"`
	Narrowed bool     `json:"narrowed"` // it has loaded only the modules that were asked for
	Passed   bool     `json:"passed"`
	Stopped  bool     `json:"stopped"`
	Busy     float64  `json:"busy"` // seconds of CPU time, if it knows them
}

type listed struct {
	Name string `json:"name"`
	File string `json:"file"`
}

type request struct {
	Tests   []string `json:"tests"`
	Bail    bool     `json:"bail"`
	Seconds float64  `json:"seconds"`
	Busy    float64  `json:"busy"`
}

// start returns the first answer. A runner that ends without one has no tests, and has passed if it ended well.
func (w *warm) start(ctx context.Context, fault int, limit time.Duration) (answer, error) {
	if err := w.folder.begin(fault); err != nil {
		return answer{}, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return answer{}, err
	}
	answers, theirAnswers, err := os.Pipe()
	if err != nil {
		return answer{}, err
	}
	cmd := w.command(w.Argv, serveVariable+"="+string(w.folder), OnlyVariable+"="+strings.Join(w.modules, " "))
	cmd.ExtraFiles = []*os.File{theirOrders, theirAnswers}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx)) // it outlasts the order that has started it
	read, ended := make(chan answer), make(chan struct{})
	var last answer
	go func() {
		exit, err := proc.Run(running, cmd, proc.Limits{Memory: w.memory})
		last.Passed = err == nil && exit.Code == 0
		close(ended)
		_ = errors.Join(theirOrders.Close(), theirAnswers.Close())
	}()
	go func() {
		defer close(read)
		for decoder := json.NewDecoder(answers); ; {
			var a answer
			if decoder.Decode(&a) != nil {
				return
			}
			read <- a
		}
	}()
	w.orders, w.answers = orders, read
	w.stop = func() {
		cancel()
		<-ended
		_ = errors.Join(orders.Close(), answers.Close())
		for range read { // lets the reader end
		}
		w.stop = nil
	}
	first, err := w.await(ctx, limit)
	if w.stop == nil && !first.Stopped {
		first = last
	}
	return first, err
}

// await returns the next answer. If none comes in time, or before ctx ends, the process is ended.
func (w *warm) await(ctx context.Context, limit time.Duration) (answer, error) {
	var late <-chan time.Time
	if limit > 0 {
		late = time.After(limit)
	}
	select {
	case a, alive := <-w.answers:
		if !alive {
			w.close()
		}
		return a, context.Cause(ctx)
	case <-late:
		w.close()
		return answer{Stopped: true}, context.Cause(ctx)
	case <-ctx.Done():
		w.close()
		return answer{}, context.Cause(ctx)
	}
}

func (w *warm) close() {
	if w.stop != nil {
		w.stop()
	}
}

// startLimit is what loading the tests may take with a fault on, beyond the limit of the tests themselves.
const startLimit = 20 * time.Second

func (w *warm) run(ctx context.Context, o order) (r result, err error) {
	r.journal = newJournal()
	first := answer{Passed: true}
	switch {
	case o.atStart:
		w = &warm{unit: w.unit, folder: w.folder, memory: w.memory, modules: w.modules}
		defer w.close()
		first, err = w.start(ctx, o.fault, o.limit+startLimit)
		r.active = true
	case w.stop == nil:
		first, err = w.start(ctx, 0, 0)
	}
	if err != nil || w.stop == nil || o.atStart && !first.Passed {
		return r, err
	}
	if err := w.folder.begin(o.fault); err != nil {
		return r, err
	}
	began, limit := time.Now(), o.wallLimit()
	if limit > 0 {
		limit += time.Second // a fork is stopped by its own parent, which then need not load everything again
	}
	// If it has died, no answer comes.
	_ = json.NewEncoder(w.orders).Encode(request{
		Tests: o.tests, Bail: o.fault != 0, Seconds: o.wallLimit().Seconds(), Busy: o.busy.Seconds(),
	})
	a, err := w.await(ctx, limit)
	r.passed, r.stopped = a.Passed, a.Stopped
	r.took, r.busy = time.Since(began), time.Duration(a.Busy*float64(time.Second))
	r.stalled = r.stopped && r.busy > 0 && 2*r.busy < o.busy
	err = errors.Join(err, r.read(w.folder))
	r.crashed = len(r.running) > 0
	return r, err
}
