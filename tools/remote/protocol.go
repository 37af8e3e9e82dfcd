// Package remote carries a step to a runner, and runs it there. It knows no database.
//
// The machine that has the plan is the coordinator. Each of its remote jobs is one Temporal workflow, whose single
// activity is the work: Temporal queues it, notices a lost runner, and gives it to another. The two sides send signals
// and read them from the workflow's history, so neither listens on a port, and what a runner says waits for a
// coordinator that is away. Commits and files go through [Refs] on a git remote.
//
// [Serve] is the runner, which has its own agents, logins and settings, and gives each step a process: [Step].
package remote

import (
	"encoding/json"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/tools/execute"
)

const (
	// LostAfter is how long a runner may be silent before its step goes to another.
	LostAfter = 20 * time.Second
	// StopGrace is how long a runner has to end its agent and push the work, once the step is stopped.
	StopGrace = 30 * time.Second
	// Longest is how long a job may take, and how long its result waits for the coordinator.
	Longest = 30 * 24 * time.Hour

	// maxPayloadBytes is below the 2 MB that Temporal allows by default.
	maxPayloadBytes = 1500 << 10
)

// An Order is what the coordinator asks of a runner. It holds no secret.
type Order struct {
	Need
	Refs          string // the prefix of its refs on the remote
	CommitMessage string // the project's rule for it
	// Spec is an [execute.Spec]. A runner of another version must be able to turn the order down without reading it.
	Spec json.RawMessage
}

// A Result ends a job.
type Result struct {
	Attempt int32
	Work    string // the commit that has all of the work, if there is any
	Outcome execute.Outcome
	Fault   *fault.Error
}

// A Message is one signal. Only what is set applies.
type Message struct {
	// Attempt is Temporal's count of the times that it has handed out the work.
	// It tells a lost runner from the current one.
	Attempt int32

	// From a runner:
	Runner  string          `json:",omitempty"` // its name, in the first message of an attempt
	Log     string          `json:",omitempty"` // further lines of the transcript
	Trouble *string         `json:",omitempty"` // why the runner cannot go on for now; empty once it can
	Report  *execute.Report `json:",omitempty"`
	Request *Request        `json:",omitempty"`
	GaveUp  int             `json:",omitempty"` // the request that it no longer waits for

	// From the coordinator:
	Reply *Reply `json:",omitempty"`
}

// A Request is a message that waits for a Reply. With neither Question nor Call, it asks for a target.
type Request struct {
	ID       int           // from 1 in each attempt
	Question *run.Question `json:",omitempty"`
	Call     *Call         `json:",omitempty"`
}

// A Call is an agent's use of a tool, with its worktree as it then is.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	Head      string
	Files     string // a commit that also has the uncommitted changes
}

// A Reply answers the Request with its ID.
type Reply struct {
	ID     int
	Target *run.Target     `json:",omitempty"`
	Answer run.Reply       `json:",omitzero"`
	Result json.RawMessage `json:",omitempty"`
	Fault  *fault.Error    `json:",omitempty"`
}

// An Entry is an event of the history that matters to either side.
type Entry struct {
	ID    int64 // it grows
	Bytes int
	Message
	Result   *Result
	Stopping bool // the coordinator has cancelled the work
	Closed   bool // nothing follows
}
