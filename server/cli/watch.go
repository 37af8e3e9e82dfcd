package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"gate/domain/run"
	"gate/domain/text"
	"gate/tools/proof"
)

// A statusLine is the last line of a terminal. It says what runs, and for how long it has.
type statusLine struct {
	mu       sync.Mutex
	terminal *os.File
	words    string // empty if nothing runs
	since    time.Time
}

// update changes the status, which is drawn again below whatever change prints.
func (s *statusLine) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.words != "" {
		fmt.Fprint(s.terminal, clearLine)
	}
	if change(); s.words == "" {
		return
	}
	width, _, _ := term.GetSize(int(s.terminal.Fd())) // a line that wraps cannot be cleared
	line := fmt.Sprintf("[gate] %s %s", time.Since(s.since).Truncate(time.Second), s.words)
	fmt.Fprint(s.terminal, text.Head(line, max(width, 60)-4))
}

// watchRuns returns this machine as a place for checks, whose runs are shown on standard error until done is called.
// Note shows other work there.
func (a *app) watchRuns(withOutput bool) (local proof.Local, note func(string), done func()) {
	status, live := &statusLine{terminal: a.stderr}, canRedraw(a.stderr)
	local.Data = a.host.Home
	local.Starting = func(c proof.Command) {
		status.update(func() {
			command, first := text.Line(c.Text), c.On == run.AsWritten && !c.Again
			switch {
			case first && withOutput:
				fmt.Fprintf(a.stderr, "[gate] Running %s\n", command)
			case c.Again && !live:
				fmt.Fprintln(a.stderr, "[gate] Running that again, to be sure.")
			case !live:
				fmt.Fprintf(a.stderr, "[gate] Running %s: %s.\n", text.Head(command, 80), c.On.Meaning())
			}
			if live {
				status.words, status.since = c.On.Meaning()+": "+command, time.Now()
			}
		})
	}
	if withOutput {
		local.Show = func(line string) { status.update(func() { fmt.Fprintln(a.stderr, text.Visible(line)) }) }
	}
	note = func(words string) {
		status.update(func() {
			if fmt.Fprintf(a.stderr, "[gate] %s\n", text.Line(words)); live {
				status.words, status.since = text.Line(words), time.Now()
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				status.update(func() {})
			case <-finished:
				return
			}
		}
	}()
	return local, note, sync.OnceFunc(func() {
		close(finished)
		status.update(func() { status.words = "" })
	})
}
