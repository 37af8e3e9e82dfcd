package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"gate/domain/pull"
)

// github uses the REST API, and GraphQL for threads, since only that says which are resolved.
type github struct {
	client
	owner, name string
}

func (g github) path(format string, args ...any) string {
	return "repos/" + url.PathEscape(g.owner) + "/" + url.PathEscape(g.name) + "/" + fmt.Sprintf(format, args...)
}

type githubRequest struct {
	Number             int
	Title, Body, State string
	URL                string `json:"html_url"`
	MergedAt           string `json:"merged_at"`
	Mergeable          string `json:"mergeable_state"`
	Head, Base         struct{ Ref, SHA string }
}

func (r githubRequest) request() pull.Request {
	request := pull.Request{
		Number: r.Number, URL: r.URL, State: pull.Open, Head: r.Head.SHA,
		Text: pull.Text{Title: r.Title, Body: r.Body, Base: r.Base.Ref},
	}
	if r.MergedAt != "" {
		request.State = pull.Merged
	} else if r.State == "closed" {
		request.State = pull.Closed
	}
	request.Conflicts = request.State == pull.Open && r.Mergeable == "dirty"
	return request
}

func (g github) Find(ctx context.Context, branch Branch) (pull.Request, error) {
	query := url.Values{"head": {branch.head()}, "state": {"all"}}
	if branch.Fork == "" {
		query.Set("head", g.owner+":"+branch.Name)
	}
	found, err := get[[]githubRequest](ctx, g.client, g.path("pulls?%s", query.Encode()))
	var requests []pull.Request
	for _, r := range found {
		if r.Head.Ref == branch.Name { // GitHub ignores a filter whose owner it does not know, as after a transfer
			requests = append(requests, r.request())
		}
	}
	return latest(requests), err
}

func (g github) Create(ctx context.Context, branch Branch, text pull.Text) (pull.Request, error) {
	created, err := send[githubRequest](ctx, g.client, "POST", g.path("pulls"), struct {
		pull.Text
		Head string `json:"head"`
	}{text, branch.head()})
	return created.request(), err
}

func (g github) Edit(ctx context.Context, number int, text pull.Text) error {
	_, err := send[ignored](ctx, g.client, "PATCH", g.path("pulls/%d", number), text)
	return err
}

func (g github) Read(ctx context.Context, number int) (pull.Request, error) {
	found, err := get[githubRequest](ctx, g.client, g.path("pulls/%d", number))
	request := found.request()
	if err != nil || request.State != pull.Open {
		return request, err
	}
	r := &reading{client: g.client}
	request.Checks = append(g.checkRuns(ctx, r, request.Head), g.statuses(ctx, r, request.Head)...)
	threads, login := g.threads(ctx, r, number)
	request.Threads = slices.Concat(threads, g.remarks(ctx, r, number))
	request.MarkOwn(login)
	request.Truncated = r.truncated
	return request, r.err
}

// githubStates has the conclusions of check runs and the states of statuses. A run that has not ended has none.
var githubStates = map[string]pull.CheckState{
	"": pull.Pending, "pending": pull.Pending, "action_required": pull.Pending, "success": pull.Passed,
	"failure": pull.Failed, "error": pull.Failed, "timed_out": pull.Failed, "startup_failure": pull.Failed,
}

func (g github) checkRuns(ctx context.Context, r *reading, commit string) (checks []pull.Check) {
	type run struct {
		ID               int64
		Name, Conclusion string
		URL              string `json:"html_url"`
		App              struct{ Slug string }
		Output           struct{ Title, Summary, Text string }
	}
	type page struct {
		Runs []run `json:"check_runs"`
	}
	for _, run := range list(ctx, r, g.path("commits/%s/check-runs", commit), func(p page) []run { return p.Runs }) {
		check := pull.Check{
			ID: fmt.Sprint("run-", run.ID), Name: run.Name, URL: run.URL,
			State: cmp.Or(githubStates[run.Conclusion], pull.Skipped),
		}
		if check.State == pull.Failed {
			check.Log = strings.Join([]string{run.Output.Title, run.Output.Summary, run.Output.Text}, "\n")
		}
		if check.State == pull.Failed && run.App.Slug == "github-actions" {
			check.LogAt = g.path("actions/jobs/%d/logs", run.ID) // a job has the id of its check run
		}
		checks = append(checks, check)
	}
	return checks
}

// statuses are how services other than GitHub's own apps report.
func (g github) statuses(ctx context.Context, r *reading, commit string) (checks []pull.Check) {
	type status struct {
		ID                          int64
		Context, State, Description string
		URL                         string `json:"target_url"`
	}
	type page struct{ Statuses []status }
	for _, s := range list(ctx, r, g.path("commits/%s/status", commit), func(p page) []status { return p.Statuses }) {
		checks = append(checks, pull.Check{
			ID: fmt.Sprint("status-", s.ID), Name: s.Context, URL: s.URL, Log: s.Description,
			State: cmp.Or(githubStates[s.State], pull.Skipped),
		})
	}
	return checks
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved isOutdated path line originalLine
        comments(first: 100) { nodes { id url body diffHunk state author { login } } } }
} } } }`

const replyMutation = `mutation($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { comment { id } }
}`

type graphQL struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner,omitempty"`
		Name   string `json:"name,omitempty"`
		Number int    `json:"number,omitempty"`
		After  string `json:"after,omitempty"`
		Thread string `json:"thread,omitempty"`
		Body   string `json:"body,omitempty"`
	} `json:"variables"`
}

type githubThread struct {
	ID, Path               string
	IsResolved, IsOutdated bool
	Line, OriginalLine     int
	Comments               struct {
		Nodes []struct {
			ID, URL, Body, DiffHunk, State string
			Author                         struct{ Login string }
		}
	}
}

type githubThreads struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []githubThread
}

// threads also returns the user's login, which comes with them.
func (g github) threads(ctx context.Context, r *reading, number int) (threads []pull.Thread, login string) {
	type answer struct {
		Data struct {
			Viewer     struct{ Login string }
			Repository struct {
				PullRequest struct{ ReviewThreads githubThreads }
			}
		}
	}
	query := graphQL{Query: threadsQuery}
	query.Variables.Owner, query.Variables.Name, query.Variables.Number = g.owner, g.name, number
	for pages := 1; r.err == nil; pages++ {
		var got answer
		got, r.err = send[answer](ctx, g.client, "POST", "graphql", query)
		page := got.Data.Repository.PullRequest.ReviewThreads
		login = got.Data.Viewer.Login
		for _, node := range page.Nodes {
			if thread := node.thread(); !node.IsResolved && len(thread.Comments) > 0 {
				threads = append(threads, thread)
			}
		}
		if !page.PageInfo.HasNextPage || pages == maxPages {
			r.truncated = r.truncated || page.PageInfo.HasNextPage
			break
		}
		query.Variables.After = page.PageInfo.EndCursor
	}
	return threads, login
}

func (t githubThread) thread() pull.Thread {
	thread := pull.Thread{ID: t.ID, Path: t.Path, Line: cmp.Or(t.Line, t.OriginalLine), Outdated: t.IsOutdated}
	for _, c := range t.Comments.Nodes {
		if c.State == "PENDING" {
			continue // part of a review that the user is still writing
		}
		thread.URL, thread.Code = cmp.Or(thread.URL, c.URL), cmp.Or(thread.Code, c.DiffHunk)
		thread.Comments = append(thread.Comments, pull.Comment{ID: c.ID, Author: c.Author.Login, Body: c.Body})
	}
	return thread
}

// remarks are the words of reviews whose authors have not approved since, and the comments on the request as a whole.
func (g github) remarks(ctx context.Context, r *reading, number int) (threads []pull.Thread) {
	type remark struct {
		ID          string `json:"node_id"`
		URL         string `json:"html_url"`
		Body, State string
		User        struct{ Login, Type string }
	}
	reviews := list(ctx, r, g.path("pulls/%d/reviews", number), itself[remark])
	var standing []remark
	for _, review := range reviews {
		switch review.State {
		case "CHANGES_REQUESTED", "COMMENTED":
			standing = append(standing, review)
		case "APPROVED":
			standing = slices.DeleteFunc(standing, func(earlier remark) bool { return earlier.User == review.User })
		}
	}
	for _, c := range append(standing, list(ctx, r, g.path("issues/%d/comments", number), itself[remark])...) {
		if strings.TrimSpace(c.Body) != "" {
			threads = append(threads, pull.Thread{
				ID: c.ID, URL: c.URL, Single: true, Bot: c.User.Type == "Bot",
				Comments: []pull.Comment{{ID: c.ID, Author: c.User.Login, Body: c.Body}},
			})
		}
	}
	return threads
}

func (g github) Reply(ctx context.Context, number int, thread *pull.Thread, words string) (err error) {
	if thread.Single {
		_, err = send[ignored](ctx, g.client, "POST", g.path("issues/%d/comments", number), comment{words})
		return err
	}
	mutation := graphQL{Query: replyMutation}
	mutation.Variables.Thread, mutation.Variables.Body = thread.ID, words
	_, err = send[ignored](ctx, g.client, "POST", "graphql", mutation)
	return err
}
