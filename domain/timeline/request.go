package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gate/domain/agent"
	"gate/domain/capsule"
	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/text"
)

// A RequestStatus is how far a planning request has come.
type RequestStatus string

// The statuses of a planning request.
const (
	Drafting    RequestStatus = "drafting"
	Proposed    RequestStatus = "proposed"
	Accepted    RequestStatus = "accepted"
	Rejected    RequestStatus = "rejected"
	DraftFailed RequestStatus = "failed"
)

// A SourceType says what a plan is for.
type SourceType string

// The sources of plans.
const (
	FromGoal      SourceType = "goal"
	FromFeature   SourceType = "feature"
	FromIssue     SourceType = "issue"
	FromMilestone SourceType = "milestone"
	FromPlan      SourceType = "plan" // an amendment, whose source is the plan's branch
)

// A Request is one plan, from its goal to the human's decision.
type Request struct {
	ID        string        `json:"id"`
	ProjectID string        `json:"projectId"`
	Status    RequestStatus `json:"status"`
	CreatedAt time.Time     `json:"createdAt"`

	SourceType SourceType `json:"sourceType"`
	SourceID   string     `json:"sourceId"` // of a goal: the id of its first request
	FeatureID  string     `json:"featureId,omitempty"`
	Goal       string     `json:"goal"`
	// Supersedes lists the requests that this one re-grounds, the latest last.
	Supersedes []string `json:"supersedes,omitempty"`
	Branch     string   `json:"branch"`
	// Amends is the accepted plan that this request changes. It then has Changes, and no Plan.
	Amends  string   `json:"amends,omitempty"`
	Changes []Change `json:"changes,omitempty"`

	Provenance Provenance `json:"provenance"`
	// Provider and Model are what the caller asked for, if anything.
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`

	Plan   Plan         `json:"plan"`
	Nodes  []Node       `json:"nodes,omitempty"` // as proposed; the timeline has their progress
	Impact graph.Impact `json:"impact"`
	Lint   []Finding    `json:"lint,omitempty"`
	// Checks are what its commit says of the project's checks. Its branch has those that were accepted.
	Checks checks.Set `json:"checks,omitzero"`
	// Reached has, by the id of a step, a command for the tests that its files reach.
	Reached map[string]string `json:"reached,omitempty"`
	Trial   Trial             `json:"trial,omitzero"`
	// Notes are those that the page shows with it, as they were then. Its steps' agents may be sent these.
	Notes []capsule.Note `json:"notes,omitempty"`

	// Holds counts the times that drafting has met a usage limit, and HeldUntil is the end of the last wait.
	Holds     int       `json:"holds,omitempty"`
	HeldUntil time.Time `json:"heldUntil,omitzero"`

	Error      string `json:"error,omitempty"`
	Feedback   string `json:"feedback,omitempty"` // the human's reason for rejecting it
	ReplacedBy string `json:"replacedBy,omitempty"`

	Agent agent.Profile `json:"agent"` // as the page showed it; no name if there was none
	// Fallback are the agents that take a step over at a usage limit, as the page showed them.
	Fallback []agent.Profile `json:"fallback,omitempty"`
	// Sandbox is the mode that was shown at acceptance, and the least that its steps get.
	Sandbox agent.Sandbox `json:"sandbox,omitempty"`
	// Unreviewed says that the human did without a reviewer for it.
	Unreviewed bool `json:"unreviewed,omitempty"`
	AutoRun    bool `json:"autoRun,omitempty"` // it was accepted to run by itself
	// Runners is where its agents work, as the page showed it.
	Runners Runners `json:"runners,omitzero"`
}

// Runners are other machines that take a plan's steps. With no Queue there are none.
type Runners struct {
	Queue      string `json:"queue"`
	Remote     string `json:"remote"`     // the name of the git remote that carries the commits
	Repository string `json:"repository"` // where that leads, without a credential
}

// Provenance is what a plan rests on, and who wrote it.
type Provenance struct {
	Commit      string        `json:"commit"`
	Worktree    string        `json:"worktree"`         // whose HEAD or whose files that was
	Branch      string        `json:"branch,omitempty"` // that it had checked out
	Revision    string        `json:"revision"`
	CapsuleID   string        `json:"capsuleId"`
	CapsuleHash string        `json:"capsuleHash"`
	Files       []string      `json:"files"`
	DirtyFiles  []string      `json:"dirtyFiles,omitempty"` // uncommitted, and so left out
	Drafter     agent.Profile `json:"drafter,omitzero"`     // absent when the caller wrote the plan
	Usage       agent.Usage   `json:"usage,omitzero"`
	Uncommitted Uncommitted   `json:"uncommitted,omitzero"`
}

// HeldAt reports whether its drafting waits for a usage limit to end.
func (r *Request) HeldAt(now time.Time) bool { return r.Status == Drafting && now.Before(r.HeldUntil) }

// RunsByItself reports whether an agent starts the plan's steps unasked.
func (r *Request) RunsByItself() bool { return r.AutoRun && r.Agent.Name != "" }

// Open reports whether the request still waits for its draft or its decision.
func (r *Request) Open() bool { return r.Status == Drafting || r.Status == Proposed }

// SupersedesID returns the request that this one re-grounds, or "".
func (r *Request) SupersedesID() string {
	if len(r.Supersedes) == 0 {
		return ""
	}
	return r.Supersedes[len(r.Supersedes)-1]
}

// Replaces reports whether the request re-grounds another, directly or not.
func (r *Request) Replaces(id string) bool { return slices.Contains(r.Supersedes, id) }

// Overtaken fails if one of the source's other requests was accepted in place
// of what this one re-grounds, since both would then be the replacement.
func (r *Request) Overtaken(related []Request) error {
	for _, other := range related {
		if other.Status == Accepted && !r.Replaces(other.ID) && slices.ContainsFunc(other.Supersedes, r.Replaces) {
			return fault.New(fault.Conflict,
				"the accepted plan %s has taken that one's place; re-ground it instead", other.ID)
		}
	}
	return nil
}

// Title returns the first line of the goal.
func (r *Request) Title() string {
	title, _, _ := strings.Cut(strings.TrimSpace(r.Goal), "\n")
	return text.Head(title, 200)
}

// Target says where the request's nodes go.
func (r *Request) Target() Target {
	target := Target{ProjectID: r.ProjectID, PlanID: cmp.Or(r.Amends, r.ID), Supersedes: r.Supersedes}
	if r.SourceType == FromMilestone {
		target.MilestoneID = r.SourceID
	}
	return target
}

// Scope returns everything that the plan's steps may change.
func (r *Request) Scope() Scope {
	var scope Scope
	for _, n := range r.Nodes {
		scope = append(scope, n.Files...)
	}
	slices.Sort(scope)
	return slices.Compact(scope)
}

// A Drift says how the repository has moved since a plan was grounded.
type Drift string

// The degrees of drift.
const (
	Current       Drift = "CURRENT"
	PossiblyStale Drift = "POSSIBLY_STALE"
	Stale         Drift = "STALE"
)

// Staleness is computed whenever it is asked for, and never stored.
type Staleness struct {
	State  Drift    `json:"state"`
	Files  []string `json:"files"` // the changed ones that the plan rests on
	Reason string   `json:"reason,omitempty"`
}

// StalenessAfter judges the plan once HEAD has moved, given the sorted files that differ.
func (r *Request) StalenessAfter(changed []string) Staleness {
	files := slices.Concat(r.Provenance.Files, r.Scope()).Among(changed)
	if len(files) == 0 {
		return Staleness{State: PossiblyStale, Reason: "HEAD has moved, but no file that the plan rests on has changed"}
	}
	return Staleness{State: Stale, Files: files, Reason: "files that the plan rests on have changed"}
}
