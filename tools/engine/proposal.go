package engine

import (
	"cmp"
	"time"

	"gate/domain/agent"
	"gate/domain/board"
	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
)

// Propose stores a request that is drafting or proposed, in place of any earlier
// one for its source. A proposal stands until its replacement is one too.
func Propose(tx *state.Tx, r timeline.Request) error {
	if err := startPlanning(tx, r.FeatureID); err != nil {
		return err
	}
	rivals, err := tx.RequestsFor(r.SourceID)
	if err != nil {
		return err
	}
	for _, rival := range rivals {
		replaced := rival.Status == timeline.Drafting || rival.Status == r.Status
		if rival.ID == r.ID || !replaced {
			continue
		}
		rival.Status, rival.ReplacedBy = timeline.Rejected, r.ID
		if err := saveRequest(tx, &rival, "planning.replaced"); err != nil {
			return err
		}
	}
	if r.Status == timeline.Drafting {
		return saveRequest(tx, &r, "planning.requested")
	}
	events := []string{"planning.proposed"}
	if r.SourceType == timeline.FromMilestone {
		events = append(events, "milestone.expansion.proposed")
	}
	if r.SupersedesID() != "" {
		events = append(events, "planning.regrounded")
	}
	return saveRequest(tx, &r, events...)
}

// ifDrafting does nothing for a request that has been replaced since its agent began.
func ifDrafting(tx *state.Tx, id string, f func(*timeline.Request) error) error {
	r, err := state.Requests.Get(tx, id)
	if err != nil || r.Status != timeline.Drafting {
		return err
	}
	return f(&r)
}

// FinishDraft proposes the plan that an agent has written.
func FinishDraft(tx *state.Tx, drafted timeline.Request) error {
	return ifDrafting(tx, drafted.ID, func(*timeline.Request) error { return Propose(tx, drafted) })
}

// HoldDraft leaves a request to be drafted again once its agent's usage limit has reset, or after the usual wait.
func HoldDraft(tx *state.Tx, id string, spent agent.Usage, reset time.Time, usual time.Duration) error {
	return ifDrafting(tx, id, func(r *timeline.Request) error {
		r.HeldUntil = run.HoldUntil(tx.Now, reset, usual, r.Holds)
		r.Holds++
		r.Provenance.Usage = spent
		return saveRequest(tx, r)
	})
}

// FailDraft ends a request for which no plan came.
func FailDraft(tx *state.Tx, id string, cause error) error {
	return ifDrafting(tx, id, func(r *timeline.Request) error {
		r.Status, r.Error = timeline.DraftFailed, fault.From(cause).Error()
		return saveRequest(tx, r, "planning.failed")
	})
}

// Reject turns a proposal down. The human's reason reaches its author as feedback.
func Reject(tx *state.Tx, id, reason string) error {
	r, err := state.Requests.Get(tx, id)
	if err != nil {
		return err
	}
	r.Status, r.Feedback = timeline.Rejected, reason
	return saveRequest(tx, &r, "planning.rejected")
}

// Outlook says what accepting a proposal would remove from the timeline, or else why it can no longer be accepted.
func Outlook(
	tx *state.Tx, line *timeline.Timeline, r *timeline.Request,
) (replaced []*timeline.Node, obstacle, err error) {
	if r.Amends != "" {
		return nil, cmp.Or(RequireOpen(tx, r.Branch), line.Overtakes(r.Changes)), nil
	}
	related, err := tx.RequestsFor(r.SourceID)
	replaced, obstacle = line.Replaced(r.Nodes, r.Target())
	return replaced, cmp.Or(obstacle, r.Overtaken(related)), err
}

// ObstacleTo says why a proposal can no longer be accepted, if that is so.
func ObstacleTo(tx *state.Tx, r *timeline.Request) (obstacle, err error) {
	if r.Status != timeline.Proposed {
		return nil, nil
	}
	line, err := tx.Timeline(r.ProjectID)
	if err != nil {
		return nil, err
	}
	_, obstacle, err = Outlook(tx, line, r)
	return obstacle, err
}

// Terms are what the human was shown beside a plan's steps, and accepts with them.
type Terms struct {
	Agent agent.Profile // no name if there is none
	// StepAgents are for the steps that ask for their own.
	StepAgents map[timeline.Choice]agent.Profile
	Fallback   []agent.Profile

	Sandbox agent.Sandbox
	Runners timeline.Runners
	AutoRun bool // the steps start by themselves
	// Unreviewed says that the human does without a reviewer.
	Unreviewed bool
	// Checks are the project's. A plan that joins a branch keeps that one's, and can add only a setup.
	Checks checks.Set
	Branch string // the name for the plan's branch, unless it joins one
}

// Accept puts a proposal into effect, and returns it as it then is.
func Accept(tx *state.Tx, id string, terms Terms) (timeline.Request, error) {
	r, err := state.Requests.Get(tx, id)
	if err != nil {
		return r, err
	}
	r.Status, r.AutoRun, r.Unreviewed = timeline.Accepted, terms.AutoRun, terms.Unreviewed
	r.Agent, r.Fallback, r.Sandbox, r.Runners = terms.Agent, terms.Fallback, terms.Sandbox, terms.Runners
	for _, step := range r.OwnSteps() {
		step.Agent = terms.StepAgents[step.Choice]
	}
	record, joins, err := state.Branches.Find(tx, r.Branch)
	if err != nil {
		return r, err
	}
	if !joins {
		r.Branch = cmp.Or(terms.Branch, r.Branch)
		record = run.Branch{Name: r.Branch, ProjectID: r.ProjectID, PlanID: r.ID}
		record.Checks, record.CommitMessage = terms.Checks.Checks, terms.Checks.CommitMessage
	}
	record.Setup, r.Trial = cmp.Or(terms.Checks.Setup, record.Setup), timeline.Trial{}
	giveChecks(&r, record.Checks)
	if err := state.Branches.Put(tx, record); err != nil {
		return r, err
	}
	if err := saveRequest(tx, &r, "planning.accepted"); err != nil {
		return r, err
	}
	if r.Amends != "" {
		return r, amend(tx, &r)
	}
	return r, addToTimeline(tx, &r)
}

// giveChecks gives a plan's steps the project's checks. A step that is edited keeps its own, with their waivers.
func giveChecks(r *timeline.Request, list []checks.Check) {
	give := func(n *timeline.Node) {
		if n != nil && n.IsStep() && n.ProjectChecks == nil {
			n.ProjectChecks = timeline.ChecksOfStep(list, r.Reached[n.ID])
		}
	}
	for i := range r.Nodes {
		give(&r.Nodes[i])
	}
	for _, change := range r.Changes {
		give(change.After)
	}
}

// addToTimeline stores a plan's nodes in place of those that it replaces.
func addToTimeline(tx *state.Tx, plan *timeline.Request) error {
	line, err := tx.Timeline(plan.ProjectID)
	if err != nil {
		return err
	}
	replaced, err := line.Replaced(plan.Nodes, plan.Target())
	if err != nil {
		return err
	}
	if err := withdraw(tx, line.Abandoned(plan.Nodes, plan.Target()), "a later plan has taken its place"); err != nil {
		return err
	}
	for _, node := range replaced {
		if err := state.Nodes.Delete(tx, node.ID); err != nil {
			return err
		}
	}
	for _, node := range plan.Nodes {
		if err := state.Nodes.Put(tx, node); err != nil {
			return err
		}
	}
	if plan.RunsByItself() {
		if err := startAutoRun(tx, plan); err != nil {
			return err
		}
	}
	if err := updateFeature(tx, plan.FeatureID); err != nil {
		return err
	}
	return startIssue(tx, plan)
}

// startIssue marks the issue that a plan is for, if there is one, as in progress.
func startIssue(tx *state.Tx, plan *timeline.Request) error {
	if plan.SourceType != timeline.FromIssue {
		return nil
	}
	issue, err := state.Issues.Get(tx, plan.SourceID)
	if err != nil || issue.Status != board.IssueOpen {
		return err
	}
	issue.Status, issue.UpdatedAt = board.IssueInProgress, tx.Now
	if err := state.Issues.Put(tx, issue); err != nil {
		return err
	}
	return tx.Record(issue.ProjectID, "issue.updated", issue.ID, string(issue.Status)+": "+issue.Title)
}
