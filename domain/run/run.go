// Package run holds the rules of running a step: what a run is, how it moves
// from phase to phase, when it may start, and when a human must look.
package run

import (
	"cmp"
	"slices"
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

// A Run is one attempt at a step. All attempts share the step's worktree and
// branch. Only [Next] changes its Phase and Status.
type Run struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId"`
	PlanID    string    `json:"planId"`
	FeatureID string    `json:"featureId,omitempty"`
	StepID    string    `json:"stepId"`
	ParentID  string    `json:"parentId,omitempty"` // the attempt before
	Phase     Phase     `json:"phase"`
	Status    Status    `json:"status"` // what tools show of the phase
	Branch    string    `json:"branch"`
	CreatedAt time.Time `json:"createdAt"`
	PassedAt  time.Time `json:"passedAt,omitzero"` // its place in the landing queue
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// StoppedIn is the phase that a cancellation or a dead worker cut short.
	StoppedIn Phase `json:"stoppedIn,omitempty"`

	// Provider is the agent that does the work; empty when the caller does.
	Provider  string      `json:"provider,omitempty"`
	SessionID string      `json:"sessionId,omitempty"`
	Usage     agent.Usage `json:"usage"`
	Prompts   int         `json:"prompts,omitempty"`
	Repairs   int         `json:"repairs,omitempty"`
	Holds     int         `json:"holds,omitempty"` // times that a usage limit sent it back to the queue
	// TakenFrom is the agent that had begun the run, until it met its usage limit.
	TakenFrom string `json:"takenFrom,omitempty"`
	// HeldReviewer is the agent whose usage limit it waits for, if that is its reviewer and not its author.
	HeldReviewer string `json:"heldReviewer,omitempty"`

	// Runners are where its agent works, if not here. An amendment may give the plan others meanwhile.
	timeline.Runners `json:"runners,omitzero"`

	Runner  string `json:"runner,omitempty"`  // the one that took it last
	Waiting string `json:"waiting,omitempty"` // why it stands still on its way there or back

	// Recheck says that the human asked for its checks, so no caller waits for them.
	Recheck bool `json:"recheck,omitempty"`

	Brief     string    `json:"brief,omitempty"`    // of a claim
	ExpiresAt time.Time `json:"expiresAt,omitzero"` // of a claim

	// Targets are the places where the work was told to go, the latest last.
	Targets []Target `json:"targets,omitempty"`
	// Onto is the tip of the plan's branch that Commit would follow.
	Onto    string   `json:"onto,omitempty"`
	Base    string   `json:"base,omitempty"`    // the parent of Commit: Onto, with any work of other plans
	Commit  string   `json:"commit,omitempty"`  // the work, as last checked
	Changed []string `json:"changed,omitempty"` // between the two
	Summary string   `json:"summary,omitempty"` // the agent's last words
	// Account is what it said of the work as a whole, before any repair.
	Account string `json:"account,omitempty"`
	// Pristine says that Commit was checked with no setup, and nothing beside it but copied files,
	// so the final check need not repeat that.
	Pristine bool `json:"pristine,omitempty"`
	// Proof is of Commit, or of the same work before the landing queue merged it.
	Proof Proof `json:"proof,omitzero"`
	// Criteria are the step's, as they stood for that proof.
	Criteria []Criterion `json:"criteria,omitempty"`
	// Reviewing is the reviewer's time, and its part of Usage.
	Reviewing Effort `json:"reviewing,omitzero"`
	// Endorsed is the commit that the human approved in the attempt before.
	Endorsed string `json:"endorsed,omitempty"`

	// Doubts are reasons for review that arose on the way. They pass to the next attempt until a human has seen them.
	Doubts []string `json:"doubts,omitempty"`

	Review    []string           `json:"review,omitempty"`   // why a human must look
	Feedback  string             `json:"feedback,omitempty"` // what the human then told the next attempt
	Draft     Draft              `json:"draft,omitzero"`     // what they have written towards that
	Notices   []string           `json:"notices,omitempty"`
	Staleness timeline.Staleness `json:"staleness,omitzero"` // of a plan that had drifted when the run began
	Error     string             `json:"error,omitempty"`
}

// A Target says where a step's work must go.
type Target struct {
	Tip string `json:"tip"` // of the plan's branch
	// Base is Tip, with the work from elsewhere that the step needs and that merges by itself.
	Base string `json:"base"`
	// Merge is the rest of that work, whose conflicts the step must resolve.
	Merge []string `json:"merge,omitempty"`
}

// Same reports whether two targets ask for the same commit.
func (t Target) Same(other Target) bool {
	return t.Base == other.Base && slices.Equal(t.Merge, other.Merge)
}

// Commits lists those that the work must follow.
func (t Target) Commits() []string { return append([]string{t.Base}, t.Merge...) }

// LastTarget returns where the work was last told to go, or the zero Target.
func (r *Run) LastTarget() Target {
	if len(r.Targets) == 0 {
		return Target{}
	}
	return r.Targets[len(r.Targets)-1]
}

// ByCaller reports whether the calling agent does the work itself.
func (r *Run) ByCaller() bool { return r.Provider == "" }

// CommitsNext reports whether the run is under way, and its work is yet to be committed.
func (r *Run) CommitsNext() bool {
	return !r.Status.Ended() && (r.Commit == "" || r.Phase == Working)
}

// AwaitedAgent names the agent whose usage limit keeps the run from starting.
func (r *Run) AwaitedAgent() string { return cmp.Or(r.HeldReviewer, r.Provider) }

// AnswersCaller reports whether the run's failure is the result of a call to step_submit.
func (r *Run) AnswersCaller() bool {
	return r.ByCaller() && !r.Recheck && r.Phase != Died && r.PassedAt.IsZero()
}

// StepStatus returns the status that the run gives its step.
func (r *Run) StepStatus() timeline.Status { return phases[r.Phase].step }

// MaxRemarks bounds the notices of a run, and its doubts.
const MaxRemarks = 20

// Remark adds to a list of notices or doubts those that it lacks, as far as there is room.
func Remark(remarks []string, more ...string) []string {
	for _, remark := range more {
		if len(remarks) < MaxRemarks && !slices.Contains(remarks, remark) {
			remarks = append(slices.Clip(remarks), remark)
		}
	}
	return remarks
}
