// Package run holds the rules of running a step: what a run is, what counts as
// evidence, and when a human must look.
package run

import (
	"time"

	"gate/domain/agent"
	"gate/domain/timeline"
)

// A Status is how far a run has come.
type Status string

// The statuses of a run. The last four end it.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Claimed     Status = "claimed"
	Checking    Status = "checking"
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Interrupted Status = "interrupted"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool {
	return s == Succeeded || s == Failed || s == Cancelled || s == Interrupted
}

// A Run is one attempt at a step. All attempts share the step's worktree and branch.
type Run struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId"`
	PlanID    string    `json:"planId"`
	FeatureID string    `json:"featureId,omitempty"`
	StepID    string    `json:"stepId"`
	ParentID  string    `json:"parentId,omitempty"` // the attempt before
	Status    Status    `json:"status"`
	Branch    string    `json:"branch"`
	CreatedAt time.Time `json:"createdAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`

	// Provider is the agent that does the work; empty when the caller does.
	Provider  string      `json:"provider,omitempty"`
	SessionID string      `json:"sessionId,omitempty"`
	Usage     agent.Usage `json:"usage"`
	Prompts   int         `json:"prompts,omitempty"`
	Holds     int         `json:"holds,omitempty"` // times that a usage limit sent it back to the queue

	Brief     string    `json:"brief,omitempty"`    // of a claim
	ExpiresAt time.Time `json:"expiresAt,omitzero"` // of a claim

	Base    string   `json:"base,omitempty"`    // the tip of the plan's branch that Commit includes
	Commit  string   `json:"commit,omitempty"`  // the work, as last checked
	Changed []string `json:"changed,omitempty"` // between the two
	Summary string   `json:"summary,omitempty"` // the agent's last words
	// Landing is set once Commit has earned its place, just before the branch moves to it.
	Landing bool `json:"landing,omitempty"`
	// Endorsed is a commit that the human approved, and that this run only has to merge and check again.
	Endorsed string `json:"endorsed,omitempty"`

	// Doubts are reasons for review that arose on the way. They pass to the next attempt until a human has seen them.
	Doubts []string `json:"doubts,omitempty"`
	// Littered is set while the worktree may hold what a check left there.
	Littered bool `json:"littered,omitempty"`

	Review    []string           `json:"review,omitempty"`   // why a human must look
	Feedback  string             `json:"feedback,omitempty"` // the changes that the human then asked for
	Notices   []string           `json:"notices,omitempty"`
	Staleness timeline.Staleness `json:"staleness,omitzero"` // of a plan that had drifted when the run began
	Error     string             `json:"error,omitempty"`
}

// Attended reports whether the calling agent does the work itself.
func (r *Run) Attended() bool { return r.Provider == "" }

// StepStatus returns the status that the run gives its step.
func (r *Run) StepStatus() timeline.Status {
	switch {
	case r.Status == Succeeded && len(r.Review) > 0:
		return timeline.Review
	case r.Status == Succeeded:
		return timeline.Approved
	case r.Status == Cancelled:
		return timeline.Cancelled
	case r.Status.Ended():
		return timeline.Failed
	}
	return timeline.Running
}

// A Question is a request for permission that is held for the human.
type Question struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId"`
	RunID     string    `json:"runId"`
	Title     string    `json:"title"`
	Command   string    `json:"command,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
	Answer    Answer    `json:"answer,omitempty"`
}

// An Answer settles a Question.
type Answer string

// The answers.
const (
	Allowed Answer = "allowed"
	Denied  Answer = "denied"
	Expired Answer = "expired"
)
