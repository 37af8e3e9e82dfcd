package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/tools/project"
)

// maxToolTextBytes bounds what the transcript keeps of one tool call or result.
const maxToolTextBytes = 2000

// A transcript is a job's log: plain text, capped, with secrets masked.
type transcript struct {
	text.Masker

	mu       sync.Mutex
	file     *os.File
	room     int
	speech   text.Lines  // masked by the line, since a chunk may end inside a secret
	overflow *run.Output // keeps the end of what did not fit
}

func openTranscript(p *project.Project, jobID string) (*transcript, error) {
	path := p.Host.Home.Log(jobID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	t := &transcript{Masker: text.NewMasker(knownSecrets(p)), file: file, room: p.Config.Limits.TranscriptBytes}
	if info, err := file.Stat(); err == nil {
		t.room -= int(info.Size())
	}
	t.speech.Take = t.writeLine
	return t, nil
}

// knownSecrets lists "NAME=value" entries that the agent can see.
func knownSecrets(p *project.Project) []string {
	entries := os.Environ()
	for _, provider := range p.Config.Providers {
		for name, value := range provider.Env {
			entries = append(entries, name+"="+value)
		}
	}
	for _, name := range p.Settings().Copy {
		if info, err := os.Stat(filepath.Join(p.Root, name)); err == nil && info.Size() < 1<<20 {
			content, _ := os.ReadFile(filepath.Join(p.Root, name)) // a folder has no entries
			entries = append(entries, strings.Split(string(text.Decode(content)), "\n")...)
		}
	}
	return entries
}

func (t *transcript) writeLine(line string) {
	line = t.Mask(line)
	if t.room -= len(line) + 1; t.room < 0 && t.overflow == nil {
		t.overflow = &run.Output{}
		fmt.Fprintln(t.file, "[gate] The transcript is full; a little of the rest follows when the job ends.")
	}
	if t.overflow != nil {
		t.overflow.Add(line)
		return
	}
	fmt.Fprintln(t.file, line) // a full disk fails the job elsewhere, with a better message
}

func (t *transcript) line(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.speech.Flush()
	t.writeLine(line)
}

// note adds a remark of Gate's own.
func (t *transcript) note(format string, args ...any) {
	t.line("[gate] " + fmt.Sprintf(format, args...))
}

func (t *transcript) event(e agent.Event) {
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
		t.note("%s", e.Text)
	case agent.End:
		t.note("The agent's turn has ended.")
	}
}

// excerpt masks before its final cut, which could otherwise split a secret.
func (t *transcript) excerpt(s string) string {
	return text.Head(t.Mask(text.Head(s, 4*maxToolTextBytes)), maxToolTextBytes)
}

// maskFault keeps secrets out of an error that quotes an agent or a command.
func (t *transcript) maskFault(err error) error {
	known := fault.From(err)
	return fault.New(known.Code, "%s", t.Mask(known.Message()))
}

func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.speech.Flush(); t.overflow != nil {
		fmt.Fprint(t.file, text.Tail(t.overflow.String(), 4<<10))
	}
	_ = t.file.Close()
}
