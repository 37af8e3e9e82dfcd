package page

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"gate/domain/fault"
	"gate/store/state"
	"gate/tools/board"
	"gate/tools/jobs"
	"gate/tools/planning"
	"gate/tools/tool"
)

type inboxView struct {
	frame
	Projects []projectView
	Waiting  int // items, in all projects
}

type projectView struct {
	state.Project
	Problem string
	Items   []board.Item
	More    int
	Plans   []planning.Progress
}

const (
	maxInboxItems = 200
	maxInboxPlans = 20
)

func (p *Page) inbox(v visit) error {
	if err := jobs.Reconcile(v.Context(), p.host); err != nil {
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
	view := inboxView{frame: frame{Title: "Inbox", CSRF: v.csrf, Live: "inbox"}}
	for _, record := range records {
		shown := projectView{Project: record}
		if err := p.fill(v.Context(), &shown); err != nil {
			shown.Problem = fmt.Sprint(err)
		}
		view.Projects, view.Waiting = append(view.Projects, shown), view.Waiting+len(shown.Items)+shown.More
	}
	if view.Waiting > 0 {
		view.Title = fmt.Sprintf("Inbox (%d)", view.Waiting)
	}
	slices.SortStableFunc(view.Projects, func(a, b projectView) int { return min(len(b.Items), 1) - min(len(a.Items), 1) })
	return render(v.w, http.StatusOK, "inbox.html", view)
}

func (p *Page) fill(ctx context.Context, view *projectView) error {
	project, err := p.host.Open(ctx, view.ID)
	if err != nil {
		return err
	}
	items, err := board.Inbox(ctx, project)
	if err != nil {
		return err
	}
	view.Items, view.More = items[:min(len(items), maxInboxItems)], max(0, len(items)-maxInboxItems)
	view.Plans, err = planning.Recent(ctx, project, maxInboxPlans)
	return err
}

// act makes one of the calls that an item offers. An agent could make the same, so it decides nothing.
func (p *Page) act(r *http.Request) (next string, err error) {
	project, err := p.host.Open(r.Context(), r.PostForm.Get("project"))
	if err != nil {
		return "/", err
	}
	items, err := board.Inbox(r.Context(), project)
	if err != nil {
		return "/", err
	}
	for _, item := range items {
		for _, action := range item.Actions {
			if item.Key == r.PostForm.Get("item") && action.Tool == r.PostForm.Get("tool") {
				return p.call(r.Context(), action)
			}
		}
	}
	return "/", fault.New(fault.Conflict, "that item has left the inbox, so nothing was done; look at it again")
}

func (p *Page) call(ctx context.Context, action board.Action) (next string, err error) {
	tools := slices.Concat(board.Set.Tools, planning.Set.Tools)
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == action.Tool })
	if i < 0 {
		return "/", fault.New(fault.InvalidArgument, "the page does not call %s; ask your agent to", action.Tool)
	}
	arguments, _ := json.Marshal(action.Arguments) // it has only strings and a flag
	arguments = tool.WithDefault(arguments, "idempotencyKey", rand.Text())
	if !tools[i].RunsAgent {
		_, err := tools[i].Call(ctx, p.host, arguments)
		return "/", err
	}
	// The new plan's page shows the drafting, so there is no need to wait for it here.
	result, err := tools[i].Call(ctx, p.host, tool.WithDefault(arguments, "waitSeconds", "0"))
	if err != nil {
		return "/", err
	}
	var draft planning.Result
	err = json.Unmarshal(result, &draft)
	return "/plans/" + draft.ID, err
}
