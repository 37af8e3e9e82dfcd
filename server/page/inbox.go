package page

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"gate/store/state"
	"gate/tools/board"
	"gate/tools/jobs"
	"gate/tools/planning"
)

type inboxView struct {
	frame
	Projects []projectView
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
	view := inboxView{frame: frame{Title: "Inbox", Live: "inbox"}}
	for _, record := range records {
		shown := projectView{Project: record}
		if err := p.fill(v.Context(), &shown); err != nil {
			shown.Problem = fmt.Sprint(err)
		}
		view.Projects = append(view.Projects, shown)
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
