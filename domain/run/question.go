package run

import "time"

// A Question is held for the human. It asks for permission or, if InWords, for an answer.
type Question struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId"`
	RunID     string    `json:"runId"`
	Title     string    `json:"title"`
	Command   string    `json:"command,omitempty"`
	Vague     bool      `json:"vague,omitempty"` // the agent has only described what it would do
	InWords   bool      `json:"inWords,omitempty"`
	Options   []string  `json:"options,omitempty"` // the answers that the agent suggests
	ExpiresAt time.Time `json:"expiresAt"`
	Reply
}

// Event names what has happened to the question, for the log.
func (q Question) Event(what string) string {
	if q.InWords {
		return "question." + what
	}
	return "permission." + what
}

// A Reply settles a Question.
type Reply struct {
	Answer Answer `json:"answer,omitempty"`
	Words  string `json:"words,omitempty"` // the human's, if Answered
}

// An Answer says how a Question was settled.
type Answer string

// The answers.
const (
	Allowed  Answer = "allowed"
	Answered Answer = "answered"
	Denied   Answer = "denied" // a question in words is then left to the agent
	Expired  Answer = "expired"
)
