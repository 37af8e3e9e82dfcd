package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/board"
	"gate/tools/jobs"
	"gate/tools/planning"
	"gate/tools/project"
	"gate/tools/tool"
)

type inboxView struct {
	frame
	Items, Dismissed []itemView // of all projects
	More             int
	Undo             *itemView // what was dismissed just now
	Projects         []projectView
}

type itemView struct {
	board.Entry
	Project    state.Project
	Repository string // its label
	CSRF       string
}

// kinds are those of items, the most urgent first.
var kinds = []struct {
	name string
	display
}{
	{"held_permission", display{Label: "permission", Tone: warn}},
	{board.HeldQuestion, display{Label: "question", Tone: warn}},
	{"step_review", display{Label: "step to review", Tone: warn}},
	{"proposed_plan", display{Label: "proposed plan", Tone: busy}},
	{"failed_run", display{Label: "failed run", Tone: bad}},
	{board.CancelledRun, display{Label: "cancelled step", Tone: bad}},
	{board.FailedPlan, display{Label: "failed draft", Tone: bad}},
	{board.FailingPlan, display{Label: "failing plan", Tone: bad}},
	{board.PullRequest, display{Label: "pull request", Tone: warn}},
	{board.BlockedPlan, display{Label: "blocked plan", Tone: warn}},
	{"stale_plan", display{Label: "stale plan", Tone: warn}},
	{board.MissingProject, display{Label: "repository gone", Tone: bad}},
}

func (i itemView) urgency() (rank int) {
	for kinds[rank].name != i.Kind {
		rank++
	}
	return rank
}

// Shown returns the item's badge.
func (i itemView) Shown() display { return kinds[i.urgency()].display }

// Link returns the path of the item's review, if it has one.
func (i itemView) Link() string {
	switch {
	case i.SubjectID == "":
		return ""
	case i.AboutPlan():
		return "/plans/" + i.SubjectID
	}
	return "/runs/" + i.SubjectID
}

type projectView struct {
	state.Project
	Label   string
	Problem string
	Plans   []planRow
}

type planRow struct {
	planning.Progress
	Shown        display
	Ready, Stale bool
}

const (
	maxInboxItems = 200
	maxInboxPlans = 20
)

func (p *Page) inbox(v visit) error {
	if _, err := jobs.ReconcileAll(v.Context(), p.host); err != nil {
		return err
	}
	store, err := p.host.State(v.Context())
	if err != nil {
		return err
	}
	records, err := state.Get(v.Context(), store, state.Projects.All)
	if err != nil {
		return err
	}
	view := inboxView{frame: frame{Title: "Inbox", CSRF: v.csrf, Live: true}}
	for _, record := range records {
		project, err := p.host.Stored(v.Context(), record.ID)
		if err != nil {
			return err
		}
		view.add(v, project, labelOf(record, records))
	}
	slices.SortStableFunc(view.Items, func(a, b itemView) int { return cmp.Or(a.urgency()-b.urgency(), a.ExpiresAt.Compare(b.ExpiresAt)) })
	if waiting := len(view.Items); waiting > 0 {
		view.Title, view.More = fmt.Sprintf("Inbox (%d)", waiting), max(0, waiting-maxInboxItems)
	}
	view.Items, view.Dismissed = view.Items[:len(view.Items)-view.More], view.Dismissed[max(0, len(view.Dismissed)-maxInboxItems):]
	return render(v.w, http.StatusOK, "inbox.html", view)
}

func (view *inboxView) add(v visit, p *project.Project, label string) {
	entries, err := board.Entries(v.Context(), p)
	for _, entry := range entries {
		item := itemView{entry, p.Project, label, v.csrf}
		if !entry.Dismissed {
			view.Items = append(view.Items, item)
			continue
		}
		view.Dismissed = append(view.Dismissed, item)
		if entry.Key == v.URL.Query().Get("dismissed") {
			view.Undo = &item
		}
	}
	if p.Missing() {
		return
	}
	shown := projectView{Project: p.Project, Label: label}
	if err == nil {
		shown.Plans, err = planRows(v.Context(), p, entries)
	}
	if err != nil {
		shown.Problem = err.Error()
	}
	view.Projects = append(view.Projects, shown)
}

// planRows lists the drafts that are under way, and then the accepted plans.
func planRows(ctx context.Context, p *project.Project, entries []board.Entry) (rows []planRow, err error) {
	var line *timeline.Timeline
	if err := p.State.Read(ctx, func(tx *state.Tx) error {
		drafts, err := tx.RequestsWith(timeline.Drafting)
		if err != nil {
			return err
		}
		for _, draft := range drafts {
			if draft.ProjectID == p.ID {
				rows = append(rows, planRow{Progress: planning.Progress{ID: draft.ID, Title: draft.Title()}, Shown: ofRequest(&draft)})
			}
		}
		line, err = tx.Unfinished(p.ID)
		return err
	}); err != nil {
		return nil, err
	}
	now, err := situationOf(ctx, p, line)
	if err != nil {
		return nil, err
	}
	plans, err := planning.Recent(ctx, p, maxInboxPlans)
	for _, plan := range plans {
		var family []string
		var successor *timeline.Request
		if err := p.State.Read(ctx, func(tx *state.Tx) (err error) {
			if family, err = familyOf(tx, plan.Branch); err == nil {
				successor, err = board.Successor(tx, plan.ID)
			}
			return err
		}); err != nil {
			return nil, err
		}
		rows = append(rows, planRow{
			Progress: plan, Shown: now.ofPlan(line, family, plan.Delivery, successor), Ready: plan.Delivery.State == run.DeliveryReady,
			Stale: slices.ContainsFunc(entries, func(e board.Entry) bool { return e.Stale && e.SubjectID == plan.ID }),
		})
	}
	return rows, err
}

// act makes one of the calls that an item offers. An agent could make the same, so it decides nothing.
func (p *Page) act(r *http.Request) (next string, err error) {
	project, err := p.host.Stored(r.Context(), r.PostForm.Get("project"))
	if err != nil {
		return "/", err
	}
	entries, err := board.Entries(r.Context(), project)
	if err != nil {
		return "/", err
	}
	errLeft := fault.New(fault.Conflict, "that item has left the inbox, so nothing was done; look at it again")
	i := slices.IndexFunc(entries, func(entry board.Entry) bool { return entry.Key == r.PostForm.Get("item") })
	if i < 0 {
		return "/", errLeft
	}
	entry, name := entries[i], r.PostForm.Get("tool")
	switch {
	case r.PostForm.Has("restore"):
		return "/", board.SetDismissed(r.Context(), project, entry.Key, false)
	case name == "inbox_dismiss":
		return "/?dismissed=" + entry.Key, board.SetDismissed(r.Context(), project, entry.Key, true)
	case name == "planning_reground":
		return p.reground(r.Context(), project, entry.SubjectID)
	}
	for _, action := range entry.Actions {
		if action.Tool == name {
			_, err := p.call(r.Context(), action)
			return "/", err
		}
	}
	return "/", errLeft
}

// reground has an agent draft a plan again, and goes to the draft. If one is under way, it goes there.
func (p *Page) reground(ctx context.Context, project *project.Project, planID string) (next string, err error) {
	successor, err := state.Get(ctx, project.State, func(tx *state.Tx) (*timeline.Request, error) { return board.Successor(tx, planID) })
	if err != nil {
		return "/", err
	} else if successor != nil && successor.Open() {
		return "/plans/" + successor.ID, nil
	}
	result, err := p.call(ctx, board.Action{Tool: "planning_reground", Arguments: board.Arguments{Project: project.ID, PlanningID: planID, Refresh: true}})
	if err != nil {
		return "/plans/" + planID, err
	}
	var draft planning.Result
	err = json.Unmarshal(result, &draft)
	return "/plans/" + draft.ID, err
}

func (p *Page) call(ctx context.Context, action board.Action) (json.RawMessage, error) {
	tools := slices.Concat(board.Set.Tools, planning.Set.Tools)
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == action.Tool })
	if i < 0 {
		return nil, fault.New(fault.InvalidArgument, "the page does not call %s; ask your agent to", action.Tool)
	}
	arguments, _ := json.Marshal(action.Arguments) // it has only strings and a flag
	arguments = tool.WithDefault(arguments, "idempotencyKey", rand.Text())
	if tools[i].RunsAgent {
		arguments = tool.WithDefault(arguments, "waitSeconds", "0") // the new plan's page shows the drafting
	}
	return tools[i].Call(ctx, p.host, arguments)
}
