package providers

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"gate/domain/text"
	"gate/store/proc"
)

const (
	// exitGrace is how long an agent has to save its session and leave by itself.
	exitGrace = 2 * time.Second
	// stderrBytes is how much of an agent's complaints a message may quote.
	stderrBytes = 2000
)

// A child is a running agent, with all that it starts.
type child struct {
	input  io.WriteCloser
	output *os.File
	tree   *proc.Tree
	stderr tail

	gone chan struct{} // closed once the whole tree has ended
	exit error         // of the root; valid once gone
}

func startChild(cmd *exec.Cmd) (*child, error) {
	// These pipes are not exec's own, so that Wait neither closes one that is
	// still being read nor waits for a descendant that holds one open.
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	complaints, stderr, err := os.Pipe()
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	defer stderr.Close()
	c := &child{output: output, gone: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if c.input, err = cmd.StdinPipe(); err == nil {
		c.tree, err = proc.Start(cmd)
	}
	if err != nil {
		_, _ = output.Close(), complaints.Close()
		return nil, err
	}
	go c.watch(cmd, complaints)
	return c, nil
}

func (c *child) watch(cmd *exec.Cmd, complaints *os.File) {
	defer close(c.gone)
	defer complaints.Close()
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&c.stderr, complaints) })
	c.exit = cmd.Wait()
	c.tree.Kill()
	// A process that escaped from the tree must not keep the readers waiting.
	deadline := time.Now().Add(exitGrace)
	_, _ = c.output.SetReadDeadline(deadline), complaints.SetReadDeadline(deadline)
	copying.Wait()
}

// stop closes the child's input, and ends its tree unless it leaves within grace.
func (c *child) stop(grace time.Duration) {
	_ = c.input.Close()
	select {
	case <-c.gone:
	case <-time.After(grace):
		c.tree.Kill()
		<-c.gone
	}
	_ = c.output.Close()
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept string
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = text.Tail(t.kept+string(p), stderrBytes)
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(t.kept)
}
