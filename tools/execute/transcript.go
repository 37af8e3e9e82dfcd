package execute

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/tools/leak"
)

// maxToolTextBytes bounds what the transcript keeps of one tool call or result.
const maxToolTextBytes = 2000

// A Transcript is a job's log: plain text, capped, with secrets masked.
type Transcript struct {
	secret.Masker

	mu       sync.Mutex
	file     io.WriteCloser
	room     int
	speech   text.Lines  // masked by the line, since a chunk may end inside a secret
	overflow *run.Output // keeps the end of what did not fit
}

// OpenTranscript gives the machine its Log, which adds to the job's file.
func (m *Machine) OpenTranscript(jobID string) error {
	path := m.Pool.Home.Log(jobID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	m.LogTo(file)
	if info, err := file.Stat(); err == nil {
		m.Log.room -= int(info.Size())
	}
	return nil
}

// LogTo gives the machine a Log that is written to w, and closes it.
func (m *Machine) LogTo(w io.WriteCloser) {
	masker := leak.Masker(os.Environ(), m.Config, m.Settings, m.Pool.Checkout)
	m.Log = &Transcript{Masker: masker, file: w, room: m.Config.Limits.TranscriptBytes}
	m.Log.speech.Take = m.Log.writeLine
}

func (t *Transcript) writeLine(line string) {
	line = t.Mask(text.Plain(line))
	t.room -= len(line) + 1
	if t.room < 0 && t.overflow == nil {
		t.overflow = &run.Output{}
		fmt.Fprintln(t.file, "[gate] The transcript is full; a little of the rest follows when the job ends.")
	}
	if t.overflow != nil {
		t.overflow.Add(line)
		return
	}
	fmt.Fprintln(t.file, line) // a full disk fails the job elsewhere, with a better message
}

func (t *Transcript) line(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.speech.Flush()
	t.writeLine(line)
}

// Note adds a remark of Gate's own.
func (t *Transcript) Note(format string, args ...any) {
	t.line("[gate] " + fmt.Sprintf(format, args...))
}

// Append adds lines of a transcript that was written elsewhere.
func (t *Transcript) Append(lines string) {
	for line := range strings.Lines(lines) {
		t.line(strings.TrimSuffix(line, "\n"))
	}
}

func (t *Transcript) event(e agent.Event) {
	switch e.Kind {
	case agent.Said:
		t.mu.Lock()
		defer t.mu.Unlock()
		fmt.Fprint(&t.speech, e.Text)
	case agent.ToolCall:
		t.line("[tool] " + t.excerpt(e.Text))
	case agent.ToolResult:
		if e.Failed {
			t.line("[failed] " + t.excerpt(e.Text))
		} else if e.Text != "" {
			t.line("[result] " + t.excerpt(e.Text))
		}
	case agent.Notice:
		t.Note("%s", e.Text)
	case agent.End:
		t.Note("The agent's turn has ended.")
	}
}

// excerpt masks before its final cut, which could otherwise split a secret.
func (t *Transcript) excerpt(s string) string {
	return text.Head(t.Mask(text.Plain(text.Head(s, 4*maxToolTextBytes))), maxToolTextBytes)
}

// MaskFault keeps secrets out of an error that quotes an agent or a command.
func (t *Transcript) MaskFault(err error) error {
	known := fault.From(err)
	return fault.New(known.Code, "%s", t.Mask(known.Message()))
}

// Close ends the transcript.
func (t *Transcript) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.speech.Flush()
	if t.overflow != nil {
		fmt.Fprint(t.file, text.Tail(t.overflow.String(), 4<<10))
	}
	_ = t.file.Close()
}
