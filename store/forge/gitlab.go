package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"gate/domain/pull"
)

// gitlab uses the REST API.
type gitlab struct {
	client
	project string // its path in the API
}

func gitlabProject(a Address) string { return "projects/" + url.PathEscape(a.path()) }

func (g gitlab) idOf(ctx context.Context, project string) (int64, error) {
	found, err := get[struct{ ID int64 }](ctx, g.client, project)
	return found.ID, err
}

func (g gitlab) path(number int) string {
	return fmt.Sprintf("%s/merge_requests/%d", g.project, number)
}

type gitlabText struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"description,omitempty"`
	Base  string `json:"target_branch,omitempty"`
}

type gitlabRequest struct {
	gitlabText
	IID        int
	State, SHA string
	URL        string    `json:"web_url"`
	Project    int64     `json:"project_id"`
	Source     int64     `json:"source_project_id"`
	Conflicts  bool      `json:"has_conflicts"`
	Pipeline   gitlabJob `json:"head_pipeline"`
}

// A gitlabJob is a job, or a whole pipeline.
type gitlabJob struct {
	ID           int64
	Name, Status string
	URL          string `json:"web_url"`
	Project      int64  `json:"project_id"` // of a pipeline
	MayFail      bool   `json:"allow_failure"`
}

func (r gitlabRequest) request() pull.Request {
	states := map[string]pull.State{"merged": pull.Merged, "closed": pull.Closed}
	state := cmp.Or(states[r.State], pull.Open)
	return pull.Request{
		Number: r.IID, URL: r.URL, State: state, Head: r.SHA, Text: pull.Text(r.gitlabText),
		Conflicts: state == pull.Open && r.Conflicts,
	}
}

func (g gitlab) Find(ctx context.Context, branch Branch) (_ pull.Request, err error) {
	var fork int64
	if branch.Fork != "" {
		if fork, err = g.idOf(ctx, gitlabProject(branch.Fork)); err != nil {
			return pull.Request{}, err
		}
	}
	query := url.Values{"source_branch": {branch.Name}, "state": {"all"}}
	found, err := get[[]gitlabRequest](ctx, g.client, g.project+"/merge_requests?"+query.Encode())
	var requests []pull.Request
	for _, r := range found {
		if r.Source == cmp.Or(fork, r.Project) { // anybody's fork may have a branch of that name
			requests = append(requests, r.request())
		}
	}
	return latest(requests), err
}

func (g gitlab) Create(ctx context.Context, branch Branch, text pull.Text) (_ pull.Request, err error) {
	source, target := g.project, int64(0)
	if branch.Fork != "" {
		source = gitlabProject(branch.Fork)
		if target, err = g.idOf(ctx, g.project); err != nil {
			return pull.Request{}, err
		}
	}
	created, err := send[gitlabRequest](ctx, g.client, "POST", source+"/merge_requests", struct {
		gitlabText
		Source string `json:"source_branch"`
		Target int64  `json:"target_project_id,omitempty"`
	}{gitlabText(text), branch.Name, target})
	return created.request(), err
}

func (g gitlab) Edit(ctx context.Context, number int, text pull.Text) error {
	_, err := send[ignored](ctx, g.client, "PUT", g.path(number), gitlabText(text))
	return err
}

func (g gitlab) Read(ctx context.Context, number int) (pull.Request, error) {
	found, err := get[gitlabRequest](ctx, g.client, g.path(number))
	request := found.request()
	if err != nil || request.State != pull.Open {
		return request, err
	}
	r := &reading{client: g.client}
	if request.Threads = g.threads(ctx, r, &request); len(request.Threads) > 0 {
		user, _ := get[struct{ Username string }](ctx, g.client, "user") // a public project is read without a login
		request.MarkOwn(user.Username)
	}
	if at := found.Pipeline.Project; at != 0 && at != found.Project {
		g.project = fmt.Sprint("projects/", at) // a fork runs its own pipelines
	}
	request.Checks = g.checks(ctx, r, found.Pipeline)
	request.Truncated = r.truncated
	return request, r.err
}

// gitlabStates has the statuses in which a job rests.
var gitlabStates = map[string]pull.CheckState{
	"success": pull.Passed, "failed": pull.Failed, "canceled": pull.Skipped, "skipped": pull.Skipped, "manual": pull.Skipped,
}

func (j gitlabJob) check(kind string) pull.Check {
	check := pull.Check{
		ID: fmt.Sprint(kind, "-", j.ID), Name: cmp.Or(j.Name, kind), URL: j.URL,
		State: cmp.Or(gitlabStates[j.Status], pull.Pending),
	}
	if j.MayFail && check.State == pull.Failed {
		check.State = pull.Skipped
	}
	return check
}

func (g gitlab) checks(ctx context.Context, r *reading, pipeline gitlabJob) (checks []pull.Check) {
	if pipeline.ID == 0 {
		return nil
	}
	for _, job := range list(ctx, r, fmt.Sprintf("%s/pipelines/%d/jobs", g.project, pipeline.ID), itself[gitlabJob]) {
		check := job.check("job")
		if check.State == pull.Failed {
			check.LogAt = fmt.Sprintf("%s/jobs/%d/trace", g.project, job.ID)
		}
		checks = append(checks, check)
	}
	// A pipeline also fails for its own settings, an outside service or a pipeline that it has started.
	whole := pipeline.check("pipeline")
	if !slices.ContainsFunc(checks, func(c pull.Check) bool { return c.State == whole.State }) {
		checks = append(checks, whole)
	}
	return checks
}

type gitlabNote struct {
	ID               int64
	Body             string
	System, Resolved bool
	Author           struct{ Username string }
	Position         struct {
		Base    string `json:"base_sha"`
		Head    string `json:"head_sha"`
		OldPath string `json:"old_path"`
		NewPath string `json:"new_path"`
		OldLine int    `json:"old_line"`
		NewLine int    `json:"new_line"`
	}
}

func (g gitlab) threads(ctx context.Context, r *reading, request *pull.Request) (threads []pull.Thread) {
	type discussion struct {
		ID    string
		Notes []gitlabNote
	}
	for _, d := range list(ctx, r, g.path(request.Number)+"/discussions", itself[discussion]) {
		notes := slices.DeleteFunc(d.Notes, func(note gitlabNote) bool { return note.System })
		if !slices.ContainsFunc(notes, func(note gitlabNote) bool { return !note.Resolved }) {
			continue
		}
		at := notes[0].Position
		thread := pull.Thread{
			ID: d.ID, URL: fmt.Sprintf("%s#note_%d", request.URL, notes[0].ID),
			Path: at.NewPath, Line: at.NewLine, Commit: at.Head,
			// GitLab carries a thread along for as long as its line is unchanged.
			Outdated: at.Head != "" && at.Head != request.Head,
		}
		if at.NewLine == 0 && at.OldLine > 0 {
			thread.Path, thread.Line, thread.Commit = at.OldPath, at.OldLine, at.Base
		}
		for _, note := range notes {
			thread.Comments = append(thread.Comments,
				pull.Comment{ID: fmt.Sprint(note.ID), Author: note.Author.Username, Body: note.Body})
		}
		threads = append(threads, thread)
	}
	return threads
}

func (g gitlab) Reply(ctx context.Context, number int, thread *pull.Thread, words string) error {
	path := g.path(number) + "/discussions/" + url.PathEscape(thread.ID) + "/notes"
	_, err := send[ignored](ctx, g.client, "POST", path, comment{words})
	return err
}
