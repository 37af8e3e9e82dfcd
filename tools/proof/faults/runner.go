package faults

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"gate/domain/mutation"
	"gate/domain/text"
	"gate/store/proc"
)

// An order is one run of some tests.
type order struct {
	tests []string // all if nil
	fault int      // with one, the run ends at the first failure
	// atStart has the fault on while the code is loaded.
	atStart bool
	// limit bounds its time, and busy its CPU time where a runner can do that. There is no bound if they are zero.
	limit, busy time.Duration
}

// wallLimit leaves room for a busy machine.
func (o order) wallLimit() time.Duration {
	if o.limit == 0 {
		return 0
	}
	return o.limit + grace
}

// A result is how an order ended.
type result struct {
	*journal
	passed  bool
	crashed bool  // it has not run all its tests
	stopped bool  // at the limit of time
	stalled bool  // and was seen to spend that waiting, as it would on a busy machine
	outgrew int64 // the bytes that it was allowed to write, if it was stopped for more
	took    time.Duration
	busy    time.Duration // its CPU time, where that is what was bounded
}

// isClose reports whether a run took so much of an order's limits that it may pass them by chance.
func (r result) isClose(o order) bool { return 2*r.took > o.wallLimit() || 2*r.busy > o.busy }

// A runner runs the tests of a unit.
type runner interface {
	run(context.Context, order) (result, error)
}

// A process is a unit that is started anew for each order.
type process struct {
	unit
	folder Folder
	memory uint64
}

// maxNames keeps a command line below what systems allow.
const maxNames = 500

// command returns the unit's own, but for what must be the sandbox's.
func (u unit) command(argv []string, env ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = u.Dir, append(proc.Without(u.Env, unitsVariable, "TMPDIR"), env...)
	cmd.Env = append(cmd.Env, "TMPDIR="+os.TempDir())
	return cmd
}

func (p process) run(ctx context.Context, o order) (r result, err error) {
	if err := p.folder.begin(o.fault); err != nil {
		return r, err
	}
	if len(o.tests) > maxNames {
		o.tests = nil
	}
	cmd := p.command(p.Argv)
	switch p.Kind {
	case goTest:
		cmd = p.command(goArguments(p.Argv, o))
	case rustTest:
		cmd = p.command(rustArguments(p.Argv, o), "RUST_TEST_THREADS=1")
	case program, server:
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	r.journal = newJournal()
	switch {
	case p.Kind == program:
	case o.fault == 0:
		journal, err := os.OpenFile(p.folder.path(mutation.JournalFile), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return r, err
		}
		defer journal.Close()
		cmd.Stdout = journal
	default: // faulty code may print without end, so that goes to no file
		cmd.Stdout = &text.Lines{Take: func(line string) {
			if r.add(line); len(r.failed) > 0 {
				stop()
			}
		}}
	}
	exit, err := proc.Run(running, cmd, proc.Limits{Time: o.wallLimit(), Memory: p.memory})
	if ctx.Err() != nil {
		return r, context.Cause(ctx)
	}
	// A program that cannot be started has not passed, and a run with no fault then tells why.
	r.passed, r.stopped, r.took = err == nil && exit.Code == 0, exit.Stopped == proc.ErrTime, exit.Took //nolint:errorlint // never wrapped
	r.stalled = r.stopped && 2*(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()) < o.limit
	r.crashed = p.Kind == goTest && exit.Code > 1 || exit.Stopped != nil
	return r, r.read(p.folder)
}

// goArguments drops the flags that name files of go's own, which are gone.
func goArguments(argv []string, o order) []string {
	subtests := ""
	argv = slices.DeleteFunc(slices.Clone(argv), func(argument string) bool {
		flag, value, _ := strings.Cut(argument, "=")
		if _, below, has := strings.Cut(value, "/"); has && flag == "-test.run" {
			subtests = "/" + below
		}
		name, isOwn := strings.CutPrefix(flag, "-test.")
		return isOwn && (strings.HasSuffix(name, "profile") || strings.HasSuffix(name, "dir") ||
			slices.Contains([]string{"v", "count", "testlogfile", "trace", "shuffle"}, name) || name == "run" && o.tests != nil)
	})
	own := []string{"-test.v"}
	if o.tests != nil {
		quoted := make([]string, len(o.tests))
		for i, test := range o.tests {
			quoted[i] = regexp.QuoteMeta(test)
		}
		own = append(own, "-test.run=^("+strings.Join(quoted, "|")+")$"+subtests)
	}
	return slices.Insert(argv, 1, own...)
}

func rustArguments(argv []string, o order) []string {
	if o.tests != nil {
		return slices.Concat(argv[:1], []string{"--include-ignored", "--exact"}, o.tests)
	}
	return slices.DeleteFunc(slices.Clone(argv), func(argument string) bool {
		return argument == "-q" || argument == "--quiet" || strings.HasPrefix(argument, "--test-threads=")
	})
}
