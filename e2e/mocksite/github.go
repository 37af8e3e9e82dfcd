package mocksite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/e2e/gatetest"
)

// GitHub gives a user an origin there, and signs gh in. Without gh it skips the test.
func GitHub(u *gatetest.User) *Site {
	need(u, "gh")
	short, err := os.MkdirTemp("", "gh") // a socket's path has room for about 100 bytes
	if err != nil {
		u.TB.Fatal(err)
	}
	socket, err := net.Listen("unix", filepath.Join(short, "api"))
	if err != nil {
		u.TB.Fatal(err)
	}
	s := Bare(u, "http://github.localhost/me/shop.git")
	s.url = "http://github.localhost/me/shop/pull/%d"
	server := &http.Server{Handler: s.serve(s.github())}
	go func() { _ = server.Serve(socket) }()
	u.TB.Cleanup(func() {
		_ = server.Close()
		_ = os.RemoveAll(short)
	})
	u.In(u.Home).Write(gatetest.Files{
		".config/gh/config.yml": fmt.Sprintf("version: \"1\"\ntelemetry: disabled\nhttp_unix_socket: %s\n", socket.Addr()),
		".config/gh/hosts.yml":  "github.localhost:\n  user: me\n  oauth_token: dummy\n",
	})
	return s
}

func (s *Site) github() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+" /repos/me/shop/"+path, handler)
	}
	branchOf := func(head string) string {
		_, owner := s.source()
		if !strings.Contains(head, ":") {
			head = "me:" + head
		}
		return strings.TrimPrefix(head, owner+":")
	}
	route("GET", "pulls", func(w http.ResponseWriter, call *http.Request) {
		answer(w, page(call, s.of(branchOf(call.FormValue("head"))), s.pullRequest))
	})
	route("POST", "pulls", func(w http.ResponseWriter, call *http.Request) {
		in := input(call)
		if r := (&Request{Title: in["title"], Body: in["body"], Branch: branchOf(in["head"]), Base: in["base"]}); in != nil && s.open(w, r) {
			answer(w, s.pullRequest(r))
		}
	})
	route("", "pulls/{n}", func(w http.ResponseWriter, call *http.Request) {
		r, in := s.named(call), input(call)
		r.Title, r.Body, r.Base = cmp.Or(in["title"], r.Title), cmp.Or(in["body"], r.Body), cmp.Or(in["base"], r.Base)
		answer(w, s.pullRequest(r))
	})
	route("GET", "commits/{sha}/check-runs", func(w http.ResponseWriter, call *http.Request) {
		checks := s.checks(func(c Check) bool { return c.Commit == call.PathValue("sha") })
		answer(w, object{"total_count": len(checks), "check_runs": page(call, checks, func(c Check) object {
			return object{
				"id": c.ID, "name": c.Name, "status": "completed", "app": object{"slug": "github-actions"},
				"conclusion": map[bool]string{true: "success", false: "failure"}[c.Log == ""],
				"output":     object{"title": nil, "summary": nil, "text": nil},
			}
		})})
	})
	route("GET", "commits/{sha}/status", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, object{"state": "pending", "statuses": []object{}})
	})
	route("GET", "actions/jobs/{id}/logs", func(w http.ResponseWriter, call *http.Request) {
		http.Redirect(w, call, "/stored/"+call.PathValue("id"), http.StatusFound)
	})
	mux.HandleFunc("GET /stored/{id}", func(w http.ResponseWriter, call *http.Request) {
		log := s.checks(func(c Check) bool { return c.ID == number(call.PathValue("id")) })[0].Log
		for line := range strings.Lines(log + "\n##[error]Process completed with exit code 1.\nPost job cleanup.\n") {
			fmt.Fprint(w, "2025-01-02T03:04:05.6789012Z ", line)
		}
	})
	route("GET", "pulls/{n}/reviews", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, []object{
			{"node_id": "R1", "state": "CHANGES_REQUESTED", "body": "Not yet.", "user": object{"login": "other"}},
			{"node_id": "R2", "state": "APPROVED", "body": "Fine by me.", "user": object{"login": "other"}},
		})
	})
	route("", "issues/{n}/comments", s.issueComments)
	mux.HandleFunc("POST /graphql", s.graphQL)
	return mux
}

func (s *Site) pullRequest(r *Request) object {
	form := object{
		"number": r.Number, "html_url": fmt.Sprintf(s.url, r.Number), "title": r.Title, "body": r.Body, "state": r.State,
		"merged_at": nil, "head": object{"ref": r.Branch, "sha": s.head(r)}, "base": object{"ref": r.Base},
	}
	if r.Conflicts {
		form["mergeable_state"] = "dirty"
	}
	if r.State == "merged" {
		form["state"], form["merged_at"] = "closed", "2025-01-02T03:04:05Z"
	}
	return form
}

func (s *Site) issueComments(w http.ResponseWriter, call *http.Request) {
	r := s.named(call)
	if body := input(call)["body"]; body != "" {
		r.Threads = append(r.Threads, &Thread{ID: s.id(), Comments: []Comment{{s.id(), "me", body}}})
		answer(w, object{})
		return
	}
	general := slices.DeleteFunc(slices.Clone(r.Threads), func(t *Thread) bool { return t.Path != "" })
	answer(w, page(call, general, func(t *Thread) object {
		return object{
			"node_id": fmt.Sprint(t.ID), "html_url": fmt.Sprintf(s.url+"#issuecomment-%d", r.Number, t.ID),
			"body": t.Comments[0].Body, "user": object{"login": t.Comments[0].Author, "type": "User"},
		}
	}))
}

func (s *Site) graphQL(w http.ResponseWriter, call *http.Request) {
	var in struct {
		Query     string
		Variables struct {
			Number              int
			After, Thread, Body string
		}
	}
	if json.NewDecoder(call.Body).Decode(&in) != nil {
		return
	}
	if strings.Contains(in.Query, "addPullRequestReviewThreadReply") {
		s.reply(in.Variables.Thread, in.Variables.Body)
		answer(w, object{"data": object{}})
		return
	}
	r := s.requests[in.Variables.Number-1]
	threads := slices.DeleteFunc(slices.Clone(r.Threads), func(t *Thread) bool { return t.Path == "" })
	first := number(in.Variables.After)
	end := min(first+100, len(threads))
	nodes := []object{}
	for _, t := range threads[first:end] {
		var comments []object
		for _, c := range t.Comments {
			comments = append(comments, object{
				"id": fmt.Sprint(c.ID), "url": fmt.Sprintf(s.url+"#discussion_r%d", r.Number, c.ID), "body": c.Body,
				"state": "SUBMITTED", "author": object{"login": c.Author}, "diffHunk": s.hunk(t),
			})
		}
		nodes = append(nodes, object{
			"id": fmt.Sprint(t.ID), "isResolved": t.Resolved, "path": t.Path, "line": t.Line, "comments": object{"nodes": comments},
		})
	}
	data := object{"repository": object{"pullRequest": object{"reviewThreads": object{
		"pageInfo": object{"hasNextPage": end < len(threads), "endCursor": fmt.Sprint(end)}, "nodes": nodes,
	}}}}
	if strings.Contains(in.Query, "viewer { login }") {
		data["viewer"] = object{"login": "me"}
	}
	answer(w, object{"data": data})
}

func (s *Site) hunk(t *Thread) string {
	if t.Resolved {
		return ""
	}
	lines := strings.Split(s.Remote.Git("show", t.Commit+":"+t.Path), "\n")[:t.Line]
	return fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s", t.Line, strings.Join(lines, "\n+"))
}
