package run

import (
	"slices"
	"strings"

	"gate/domain/checks"
)

// Trailer begins the line of a step's commit message that names its run. By that
// line a commit is known again after somebody has amended or rebased it.
const Trailer = "Gate-Run: "

// StepTrailer begins the line that names its step.
const StepTrailer = "Gate-Step: "

// RunsNamedIn lists the runs in a commit's message. A squash indents the messages that it quotes.
func RunsNamedIn(message string) (ids []string) {
	for line := range strings.Lines(message) {
		if id, named := strings.CutPrefix(strings.TrimSpace(line), Trailer); named {
			ids = append(ids, id)
		}
	}
	return ids
}

// A Branch is what Gate knows of a plan's branch. All else is asked of git.
type Branch struct {
	Name      string `json:"id"`
	ProjectID string `json:"projectId"`
	PlanID    string `json:"planId"` // of the plan that made it; expansions and amendments join that

	// Tip is where Gate last saw it, holding every step that is approved on it.
	Tip string `json:"tip,omitempty"`
	// Due says that something has changed which may call for the final check.
	Due bool `json:"due,omitempty"`
	// DueMarks counts how often it was set, so that it is not cleared for a change that nobody has seen.
	DueMarks int        `json:"dueMarks,omitempty"`
	Final    FinalCheck `json:"final,omitzero"`

	Base string `json:"base,omitempty"` // the branch that it is for, if plan_finish named one
	// Update is a commit of the base that it was asked to take in.
	Update string `json:"update,omitempty"`
	// Updates are those that it was asked to take in before, which their branches may lose too.
	Updates []BranchTip `json:"updates,omitempty"`
	// Absorbed are commits from elsewhere whose work it kept when Gate rewrote its history, and Made what Gate wrote then.
	Absorbed []string `json:"absorbed,omitempty"`
	Made     []string `json:"made,omitempty"`
	// Merged is a tip whose work the base was seen to hold, and MergedInto the base as it was then.
	Merged     string    `json:"merged,omitempty"`
	MergedInto BranchTip `json:"mergedInto,omitzero"`
	Stopped    bool      `json:"stopped,omitempty"`
	// Taken is the last commit that others pushed to it and that it was asked to take in, until it is pushed again.
	Taken string `json:"taken,omitempty"`

	// Draft is what the human has written on the whole of its work, and has not sent.
	Draft Draft `json:"draft,omitzero"`

	// What the human accepted with the plan. The project's settings win over Setup and CommitMessage.
	Setup         string         `json:"setup,omitempty"`
	CommitMessage string         `json:"commitMessage,omitempty"`
	Checks        []checks.Check `json:"checks,omitempty"`
}

// MarkDue notes a change that may call for the final check.
func (b *Branch) MarkDue() {
	b.Due = true
	b.DueMarks++
}

// AllUpdates lists what it was ever asked to take in of a base.
func (b *Branch) AllUpdates() []BranchTip {
	latest := BranchTip{Name: b.Base, Tip: b.Update}
	if latest.Tip == "" || slices.Contains(b.Updates, latest) {
		return b.Updates
	}
	return append(slices.Clip(b.Updates), latest)
}

// A BranchTip is where a branch was at some time.
type BranchTip struct {
	Name string `json:"name"`
	Tip  string `json:"tip"`
}

// A FinalCheck is a run of all of a plan's commands on one commit.
type FinalCheck struct {
	ID     string     `json:"id"` // of its job and its transcript
	State  FinalState `json:"state"`
	Onto   string     `json:"onto"`   // the tip when it began
	Commit string     `json:"commit"` // Onto, with the work that it lacked
	Digest string     `json:"digest"` // of the commands, and of that work

	Deaths   int        `json:"deaths,omitempty"`   // of its workers
	Evidence []Evidence `json:"evidence,omitempty"` // of the commands that failed
	Error    string     `json:"error,omitempty"`
	// Caveats say which of the project's checks were excused, or cannot run here.
	Caveats []string `json:"caveats,omitempty"`
	// Coverage is of all that the branch changes, once it has passed.
	Coverage
}

// A FinalState is how far a final check has come.
type FinalState string

// The states of a final check.
const (
	FinalQueued  FinalState = "queued"
	FinalRunning FinalState = "running"
	FinalPassed  FinalState = "passed"
	FinalFailed  FinalState = "failed"
)

// Pending reports whether the check has yet to end.
func (f FinalCheck) Pending() bool { return f.State == FinalQueued || f.State == FinalRunning }
