package proc

import (
	"context"
	"errors"
	"os/exec"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

// ExitStopped is the exit code of a command that went past a limit, as timeout(1) has it.
const ExitStopped = 124

// Limits bound a command together with all that it starts.
type Limits struct {
	Time   time.Duration // none if zero
	Memory uint64        // in bytes; never more than nine tenths of the machine's
}

// The limits at which a command can be stopped.
var (
	ErrTime   = errors.New("time limit")
	ErrMemory = errors.New("memory limit")
)

// An Exit is how a command ended.
type Exit struct {
	Code    int
	Stopped error // ErrTime or ErrMemory, if it went past that limit
	Took    time.Duration
	Peak    uint64 // the most memory that its processes were seen to hold at once
}

// Run runs cmd to its end, and ends whatever it has started. An error means that there is no result.
func Run(ctx context.Context, cmd *exec.Cmd, limits Limits) (Exit, error) {
	older, _ := process.Pids() // if they are not known, each is looked at
	start := time.Now()
	tree, err := Start(cmd)
	if err != nil {
		return Exit{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	if limits.Time > 0 {
		defer AfterFunc(limits.Time, func() { stop(ErrTime) }).Stop()
	}
	var exit Exit
	var watcher sync.WaitGroup
	watcher.Go(func() {
		exit.Peak = tree.watchMemory(running, older, limits.Memory, stop)
		tree.Kill()
	})
	_ = cmd.Wait() // the exit code says it all
	stop(nil)
	exit.Code, exit.Took = cmd.ProcessState.ExitCode(), time.Since(start)
	watcher.Wait()
	if cause := context.Cause(running); errors.Is(cause, ErrTime) || errors.Is(cause, ErrMemory) {
		exit.Code, exit.Stopped = ExitStopped, cause
	}
	return exit, context.Cause(ctx)
}

const (
	// A loop that only allocates gains some 100 MB between two looks.
	memoryInterval = 50 * time.Millisecond
	// Searching all of the machine's processes for new members costs ten times as much as a look at the known ones.
	looksPerSearch = 4
)

var machineLimit = sync.OnceValue(func() uint64 {
	machine, err := mem.VirtualMemory()
	if err != nil {
		return 1 << 62
	}
	return machine.Total / 10 * 9
})

// watchMemory returns the tree's peak once ctx has ended. A resource limit would not do: it is for
// one process, macOS ignores it, and it counts the address space that Node and the JVM only reserve.
func (t *Tree) watchMemory(ctx context.Context, older []int32, limit uint64, stop func(error)) (peak uint64) {
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	members := map[int32]bool{}
	for _, pid := range older {
		members[pid] = false
	}
	members[int32(t.root.Pid)] = true
	for look := 0; ; look++ {
		select {
		case <-ctx.Done():
			return peak
		case <-ticker.C:
		}
		if look%looksPerSearch == 0 {
			members = t.members(members)
		}
		var held uint64
		for pid, member := range members {
			if !member {
				continue
			}
			if info, err := (&process.Process{Pid: pid}).MemoryInfo(); err == nil {
				held += info.RSS
			}
		}
		peak = max(peak, held)
		if held > machineLimit() || limit > 0 && held > limit {
			stop(ErrMemory)
		}
	}
}

// members says of each living process whether it is in the tree. It looks only at those that are not known.
func (t *Tree) members(known map[int32]bool) map[int32]bool {
	pids, _ := process.Pids() // sorted, so a parent comes first unless the ids have wrapped
	now := make(map[int32]bool, len(pids))
	for _, pid := range pids {
		member, seen := known[pid]
		if !seen {
			p := &process.Process{Pid: pid}
			parent, _ := p.Ppid() // one that has ended holds no memory
			member = now[parent] || known[parent] || hasEntry(p, t.mark)
		}
		now[pid] = member
	}
	return now
}
