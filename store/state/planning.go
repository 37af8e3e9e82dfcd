package state

import (
	"gate/domain/board"
	"gate/domain/timeline"
)

// The tables of planning and of the board.
var (
	Requests   = Table[timeline.Request]{"requests", "planning request", "inbox_list and timeline_get show their ids"}
	Nodes      = Table[timeline.Node]{"nodes", "step or milestone", "timeline_get shows their ids"}
	Features   = Table[board.Feature]{"features", "feature", "feature_list shows their ids"}
	Issues     = Table[board.Issue]{"issues", "issue", "issue_list shows their ids"}
	Notes      = Table[board.Note]{name: "notes", noun: "note"}
	Dismissals = Table[Mark]{name: "dismissals", noun: "dismissal"}
	// AutoRuns marks the plans whose ready steps start by themselves.
	AutoRuns = Table[Mark]{name: "autoruns", noun: "running plan"}
)

// A Mark says only that something applies to its id.
type Mark struct {
	ID        string `json:"id"`
	ProjectID string `json:"projectId"`
}

// Timeline returns a project's accepted nodes.
func (t *Tx) Timeline(projectID string) (*timeline.Timeline, error) {
	nodes, err := Nodes.Of(t, projectID)
	return timeline.New(nodes), err
}

// RequestsWith lists the requests of every project that have a status.
func (t *Tx) RequestsWith(status timeline.RequestStatus) ([]timeline.Request, error) {
	return Requests.where(t, "status = ?", string(status))
}

// RequestsFor lists the requests of one source.
func (t *Tx) RequestsFor(sourceID string) ([]timeline.Request, error) {
	return Requests.where(t, "source = ?", sourceID)
}

// RequestsOfFeature lists a feature's requests, with the expansions of its milestones.
func (t *Tx) RequestsOfFeature(featureID string) ([]timeline.Request, error) {
	return Requests.where(t, "feature = ?", featureID)
}

// UnfinishedPlans lists a project's accepted requests that have a step left to approve.
func (t *Tx) UnfinishedPlans(projectID string) ([]timeline.Request, error) {
	return Requests.where(t, `status = 'accepted' AND project = ? AND EXISTS (
		SELECT 1 FROM nodes WHERE plan = requests.id AND status != 'approved' 
			AND nodes.body ->> 'milestoneId' IS NOT NULL AND nodes.body ->> 'withdrawn' IS NULL)`, projectID)
}

// ApprovedOn lists the approved steps of the plans that collect on a branch.
func (t *Tx) ApprovedOn(branch string) ([]timeline.Node, error) {
	return Nodes.where(t, "status = 'approved' AND plan IN (SELECT id FROM requests WHERE branch = ?)", branch)
}

// SuccessorsOf lists the accepted plans that re-ground one which collects on a branch.
func (t *Tx) SuccessorsOf(branch string) ([]timeline.Request, error) {
	return Requests.where(t, `status = 'accepted' AND branch != ?1 AND EXISTS (
		SELECT 1 FROM json_each(requests.earlier) AS link JOIN requests AS old ON old.id = link.value WHERE old.branch = ?1)`, branch)
}
