// Package proc starts and ends processes, and holds the locks that show which
// of them are alive.
package proc

import (
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// treeVariable marks a tree's processes, so that one that left its process
// group and lost its parent is still found.
const treeVariable = "GATE_TREE"

// A Tree is a process together with all that it starts.
type Tree struct {
	root *os.Process
	mark string
}

// Start starts cmd as the root of a tree. The caller waits for cmd as usual,
// and calls Kill at the latest when the root has ended.
func Start(cmd *exec.Cmd) (*Tree, error) {
	mark := treeVariable + "=" + rand.Text()
	cmd.Env = append(cmd.Environ(), mark)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	ownGroup(cmd.SysProcAttr)
	if cmd.WaitDelay == 0 {
		// Otherwise Wait lasts as long as any descendant holds the output open.
		cmd.WaitDelay = time.Second
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	recordGroup(cmd.Process)
	return &Tree{cmd.Process, mark}, nil
}

// Kill ends every process of the tree. It may be called more than once.
func (t *Tree) Kill() {
	// Descendants go first: without their parent, unmarked ones cannot be found.
	KillMarked(t.mark)
	killGroup(t.root.Pid)
	_ = t.root.Kill() // where there are no groups
}

// KillMarked ends every other process that has the entry "NAME=value" in its
// environment, with its descendants.
func KillMarked(entry string) {
	isMarked := func(p *process.Process) bool { return hasEntry(p, entry) }
	// A process may fork between being found and being killed, so look again.
	for range 50 {
		if !kill(isMarked) {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// kill ends the chosen processes and their descendants, and reports whether there were any.
func kill(chosen func(*process.Process) bool) bool {
	doomed := withDescendants(chosen)
	parentsFirst(doomed)
	for _, p := range doomed {
		_ = p.Kill() // it may have ended by itself
	}
	return len(doomed) > 0
}

// parentsFirst sorts processes so that none lives to see its child die, and takes that for the child's failure.
// Their ids do not tell, since those wrap around.
func parentsFirst(processes []*process.Process) {
	parents := map[int32]int32{}
	for _, p := range processes {
		parents[p.Pid], _ = p.Ppid() // it may have ended
	}
	depth := func(pid int32) (n int) {
		for ; parents[pid] != 0 && n <= len(parents); pid = parents[pid] {
			n++
		}
		return n
	}
	slices.SortStableFunc(processes, func(a, b *process.Process) int { return depth(a.Pid) - depth(b.Pid) })
}

func withDescendants(chosen func(*process.Process) bool) []*process.Process {
	pids, _ := process.Pids()
	var doomed, others []*process.Process
	for _, pid := range pids {
		if int(pid) == os.Getpid() {
			continue
		}
		p := &process.Process{Pid: pid}
		if chosen(p) {
			doomed = append(doomed, p)
		} else {
			others = append(others, p)
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	children := make(map[int32][]*process.Process)
	for _, p := range others {
		if parent, err := p.Ppid(); err == nil && !hasEntry(p, detachedEntry) {
			children[parent] = append(children[parent], p)
		}
	}
	for i := 0; i < len(doomed); i++ {
		doomed = append(doomed, children[doomed[i].Pid]...)
	}
	return slices.Clip(doomed)
}
