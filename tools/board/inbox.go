package board

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gate/domain/board"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/grounding"
	"gate/tools/jobs"
	"gate/tools/project"
	"gate/tools/tool"
)

// An Item is something that waits for a decision. Items are derived whenever
// they are read, so they cannot disagree with the records.
type Item struct {
	Key       string   `json:"key"`
	Kind      string   `json:"kind" jsonschema:"enum=held_permission,enum=held_question,enum=step_review,enum=proposed_plan,enum=failed_run,enum=stale_plan,enum=failing_plan,enum=blocked_plan,enum=pull_request"`
	SubjectID string   `json:"subjectId"` // a run or a planning request
	Title     string   `json:"title"`
	Detail    string   `json:"detail"`
	ReviewURL string   `json:"reviewUrl"`
	Actions   []Action `json:"actions"`
}

// AboutPlan tells an item about a planning request from one about a run.
func (i Item) AboutPlan() bool { return strings.HasSuffix(i.Kind, "_plan") || i.Kind == PullRequest }

// An Action is a call that acts on an item. The caller adds an idempotency key where the tool takes one.
type Action struct {
	Label     string    `json:"label"`
	Tool      string    `json:"tool"`
	Arguments Arguments `json:"arguments"`
}

// Arguments are those of an Action.
type Arguments struct {
	Project    string `json:"project"`
	PlanningID string `json:"planningId,omitempty"`
	RunID      string `json:"runId,omitempty"`
	Key        string `json:"key,omitempty"`
	Since      string `json:"since,omitempty"`
	Title      string `json:"title,omitempty"`
	Refresh    bool   `json:"refresh,omitempty"`
}

// An Entry is an item as the page shows it.
type Entry struct {
	Item
	Dismissed bool
	Plan      string    // the title of a run's plan
	Stale     bool      // its plan is
	Redraft   string    // the request that is drafting its plan again
	ExpiresAt time.Time // of a held permission
}

// The kinds of entry that are no items of inbox_list, since the agent has heard of them from its own calls.
const (
	CancelledRun   = "cancelled_run"
	FailedPlan     = "failed_plan"
	MissingProject = "missing_project"
)

type inbox struct {
	p       *project.Project
	entries []Entry
	titles  map[string]string // of plans, by id
}

// Inbox lists a project's items that are not dismissed, without their links.
func Inbox(ctx context.Context, p *project.Project) (items []Item, err error) {
	entries, err := Entries(ctx, p)
	for _, entry := range entries {
		if !entry.Dismissed && !slices.Contains([]string{CancelledRun, FailedPlan, MissingProject}, entry.Kind) {
			items = append(items, entry.Item)
		}
	}
	return items, err
}

// Entries lists all that waits for the human in a project, dismissed or not.
func Entries(ctx context.Context, p *project.Project) ([]Entry, error) {
	b := &inbox{p: p, titles: map[string]string{}}
	var err error
	if p.Missing() {
		b.add(Entry{Item: Item{Key: "missing:" + p.ID, Kind: MissingProject, Title: p.Root,
			Detail: "It was moved or deleted, and its plans and runs are kept. " +
				"If it has moved, run `gate index` in its new place."}})
	} else {
		err = b.derive(ctx)
	}
	marks, marksErr := state.Get(ctx, p.State, func(tx *state.Tx) ([]state.Mark, error) {
		return state.Dismissals.Of(tx, p.ID)
	})
	dismissed := map[string]bool{}
	for _, mark := range marks {
		dismissed[mark.ID] = true
	}
	for i, entry := range b.entries {
		b.entries[i].Dismissed = dismissed[entry.Key]
	}
	return b.entries, errors.Join(err, marksErr)
}

func (b *inbox) derive(ctx context.Context) error {
	var plans []candidate
	err := b.p.State.Read(ctx, func(tx *state.Tx) (err error) {
		if err := errors.Join(b.addQuestions(tx), b.addSteps(tx)); err != nil {
			return err
		}
		plans, err = candidates(tx, b.p.ID)
		return err
	})
	for i := range plans {
		err = errors.Join(err, b.addPlan(ctx, &plans[i]))
	}
	return errors.Join(err, b.addDeliveries(ctx))
}

func (b *inbox) add(entry Entry, actions ...Action) {
	actions = append(actions, Action{"Dismiss", "inbox_dismiss", Arguments{Key: entry.Key}})
	for i := range actions {
		if actions[i].Arguments.Project == "" {
			actions[i].Arguments.Project = b.p.ID
		}
	}
	entry.Actions, entry.Detail = actions, text.Head(entry.Detail, 500)
	b.entries = append(b.entries, entry)
}

// about begins the entry of a run.
func (b *inbox) about(tx *state.Tx, runID string) (Entry, run.Run, error) {
	r, err := state.Runs.Get(tx, runID)
	if _, known := b.titles[r.PlanID]; err == nil && !known {
		var plan timeline.Request
		plan, err = tx.Outline(r.PlanID)
		b.titles[r.PlanID] = plan.Title()
	}
	return Entry{Item: Item{SubjectID: r.ID}, Plan: b.titles[r.PlanID]}, r, err
}

// HeldQuestion is the kind of an item for which an agent has called gate_ask.
const HeldQuestion = "held_question"

func (b *inbox) addQuestions(tx *state.Tx) error {
	questions, err := tx.OpenQuestions()
	for _, q := range questions {
		if q.ProjectID != b.p.ID {
			continue
		}
		entry, _, err := b.about(tx, q.RunID)
		if err != nil {
			return err
		}
		entry.Key, entry.Kind = q.ID, "held_permission"
		entry.Title, entry.Detail, entry.ExpiresAt = q.Title, q.Command, q.ExpiresAt
		if q.InWords {
			entry.Kind, entry.Detail = HeldQuestion, strings.Join(q.Options, " · ")
		}
		b.add(entry, Action{"Analyze", "run_get", Arguments{RunID: q.RunID}})
	}
	return err
}

func (b *inbox) addSteps(tx *state.Tx) error {
	line, lineErr := tx.Unfinished(b.p.ID)
	issues, issuesErr := state.Issues.Of(tx, b.p.ID)
	for step := range line.Steps() {
		stuck := step.Stuck() && step.RunID != ""
		if step.Status != timeline.Review && !stuck {
			continue
		}
		entry, r, err := b.about(tx, step.RunID)
		if err != nil {
			return err
		}
		entry.Title, entry.Detail = step.Key+": "+step.Title, r.Error
		switch {
		case step.Status == timeline.Review:
			entry.Key, entry.Kind, entry.Detail = "review:"+r.ID, "step_review", strings.Join(r.Review, " ")
			b.add(entry, b.analyze(&r))
		case step.Status == timeline.Cancelled:
			entry.Key, entry.Kind = "cancelled:"+r.ID, CancelledRun
			b.add(entry)
		case !slices.ContainsFunc(issues, func(issue board.Issue) bool { return issue.Branch == r.Branch }):
			entry.Key, entry.Kind = "failed:"+r.ID, "failed_run"
			issue := Arguments{Title: text.Head(entry.Title, 400), RunID: r.ID}
			b.add(entry, b.analyze(&r), Action{"Convert to issue", "issue_create", issue})
		}
	}
	return errors.Join(lineErr, issuesErr)
}

// analyze returns the call that gives the impact of a run's work.
func (b *inbox) analyze(r *run.Run) Action {
	if worktree := b.p.Worktrees().Of(r.StepID); worktree.Ready && r.Base != "" {
		return Action{"Analyze", "memory_impact", Arguments{Project: worktree.Dir, Since: r.Base}}
	}
	return Action{"Analyze", "run_get", Arguments{RunID: r.ID}}
}

// A candidate is a plan that may wait for the human.
type candidate struct {
	timeline.Request
	redraft  string
	obstacle error // to accepting an amendment
}

// candidates lists the proposals, the drafts that failed and the unfinished plans,
// unless a successor has taken over their decision.
func candidates(tx *state.Tx, projectID string) (plans []candidate, err error) {
	proposed, proposedErr := tx.RequestsWith(timeline.Proposed)
	failed, failedErr := tx.RequestsWith(timeline.DraftFailed)
	unfinished, unfinishedErr := tx.UnfinishedPlans(projectID)
	for _, plan := range slices.Concat(proposed, failed, unfinished) {
		if plan.ProjectID != projectID {
			continue
		}
		related, err := tx.RequestsFor(plan.SourceID)
		if err != nil {
			return nil, err
		}
		var obstacle error
		if plan.Amends != "" {
			if obstacle, err = engine.ObstacleTo(tx, &plan); err != nil {
				return nil, err
			}
		}
		successor := successorAmong(related, plan.ID)
		switch {
		case plan.Status == timeline.DraftFailed && related[len(related)-1].ID != plan.ID:
		case successor == nil:
			plans = append(plans, candidate{plan, "", obstacle})
		case successor.Status == timeline.Drafting:
			plans = append(plans, candidate{plan, successor.ID, obstacle})
		}
	}
	return plans, errors.Join(proposedErr, failedErr, unfinishedErr)
}

// Successor returns the plan that re-grounds another and is being drafted, proposed or accepted, or nil.
func Successor(tx *state.Tx, planID string) (*timeline.Request, error) {
	plan, err := tx.Outline(planID)
	if err != nil {
		return nil, err
	}
	related, err := tx.RequestsFor(plan.SourceID)
	return successorAmong(related, planID), err
}

// successorAmong prefers the one that has come furthest.
func successorAmong(related []timeline.Request, planID string) *timeline.Request {
	for _, status := range []timeline.RequestStatus{timeline.Accepted, timeline.Proposed, timeline.Drafting} {
		for i, r := range slices.Backward(related) {
			if r.Status == status && r.Replaces(planID) {
				return &related[i]
			}
		}
	}
	return nil
}

func (b *inbox) addPlan(ctx context.Context, plan *candidate) error {
	entry := Entry{Item: Item{SubjectID: plan.ID, Title: plan.Title()}, Redraft: plan.redraft}
	var reground []Action
	// A second draft would throw the first away, and an amendment is made again by its author.
	if plan.redraft == "" && plan.Amends == "" {
		reground = []Action{{"Re-ground", "planning_reground", Arguments{PlanningID: plan.ID, Refresh: true}}}
	}
	if plan.Status == timeline.DraftFailed {
		entry.Key, entry.Kind, entry.Detail = "undrafted:"+plan.ID, FailedPlan, plan.Error
		b.add(entry, reground...)
		return nil
	}
	staleness, err := grounding.Staleness(ctx, b.p, &plan.Request)
	entry.Stale = staleness.State == timeline.Stale
	if entry.Stale {
		entry.Detail = "Changed since it was grounded: " + text.List(staleness.Files, 5) + "."
	}
	if plan.Status == timeline.Proposed {
		entry.Key, entry.Kind = "proposed:"+plan.ID, "proposed_plan"
		verdict := fmt.Sprintf("Risk: %s. Worth a look: %d.", plan.Impact.Risk, plan.FindingCount())
		if entry.Detail = strings.TrimSpace(verdict + " " + entry.Detail); plan.obstacle != nil {
			entry.Detail = "It can no longer be accepted, because " + fault.From(plan.obstacle).Problem + "."
		}
		analyze := Action{"Analyze", "planning_get", Arguments{PlanningID: plan.ID}}
		b.add(entry, slices.Insert(reground, 0, analyze)...)
	} else if entry.Stale {
		// The files are part of the key, so that a dismissed plan returns when more of them change.
		files := sha256.Sum256([]byte(strings.Join(staleness.Files, "\x00")))
		entry.Key, entry.Kind = fmt.Sprintf("stale:%s:%.4x", plan.ID, files), "stale_plan"
		analyze := Action{"Analyze", "memory_impact", Arguments{Since: plan.Provenance.Commit}}
		b.add(entry, slices.Insert(reground, 0, analyze)...)
	}
	return err
}

type inboxInput struct {
	tool.Paging
	tool.InProject
}

// InboxResult is the result of inbox_list.
type InboxResult struct {
	Items []Item `json:"items"`
	tool.Cut
}

func inboxList(ctx context.Context, p *project.Project, in inboxInput) (result InboxResult, err error) {
	if err := jobs.Reconcile(ctx, p); err != nil {
		return result, err
	}
	items, err := Inbox(ctx, p)
	if len(items) == 0 {
		return result, err
	}
	page := p.Host.Page(ctx)
	for i, item := range items {
		items[i].ReviewURL = page.Run(item.SubjectID)
		if item.AboutPlan() {
			items[i].ReviewURL = page.Plan(item.SubjectID)
		}
	}
	result.Items, result.Cut = tool.Page(items, in.Paging)
	return result, err
}

type dismissInput struct {
	Key string `json:"key"`
	tool.Keyed
}

type dismissResult struct {
	Key       string `json:"key"`
	Dismissed bool   `json:"dismissed"`
}

func inboxDismiss(ctx context.Context, c *tool.Command, in dismissInput) (dismissResult, error) {
	entries, err := Entries(ctx, c.Project)
	if err != nil {
		return dismissResult{}, err
	}
	return tool.Commit(ctx, c, func(tx *state.Tx) (dismissResult, error) {
		_, err := state.Dismissals.In(tx, c.ID, in.Key)
		listed := slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Key == in.Key })
		if fault.Is(err, fault.NotFound) && !listed {
			return dismissResult{}, fault.New(fault.NotFound,
				"the inbox has no item %q; inbox_list shows their keys", in.Key)
		}
		return dismissResult{in.Key, true}, setDismissed(tx, c.ID, in.Key, true)
	})
}

// SetDismissed hides an entry, or brings it back.
func SetDismissed(ctx context.Context, p *project.Project, key string, dismissed bool) error {
	return p.State.Write(ctx, func(tx *state.Tx) error { return setDismissed(tx, p.ID, key, dismissed) })
}

func setDismissed(tx *state.Tx, projectID, key string, dismissed bool) error {
	_, was, err := state.Dismissals.Find(tx, key)
	if err != nil || was == dismissed {
		return err
	}
	if !dismissed {
		return errors.Join(state.Dismissals.Delete(tx, key), tx.Record(projectID, "inbox.restored", key, ""))
	}
	mark := state.Mark{ID: key, ProjectID: projectID}
	return errors.Join(state.Dismissals.Put(tx, mark), tx.Record(projectID, "inbox.dismissed", key, ""))
}
