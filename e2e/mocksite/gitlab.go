package mocksite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	"gate/e2e/gatetest"
)

// GitLab gives a user an origin there, and signs glab in. Without glab it skips the test.
func GitLab(u *gatetest.User) *Site {
	need(u, "glab")
	s := Bare(u, "http://gitlab.localhost/me/shop.git")
	s.url = "http://gitlab.localhost/me/shop/-/merge_requests/%d"
	server := httptest.NewServer(s.serve(s.gitlab()))
	u.TB.Cleanup(server.Close)
	u.In(u.Home).Write(gatetest.Files{".config/glab-cli/config.yml": fmt.Sprintf(
		"host: gitlab.localhost\ncheck_update: false\ntelemetry: false\n"+
			"hosts:\n  gitlab.localhost:\n    token: dummy\n    api_protocol: http\n    api_host: %s\n", server.Listener.Addr())})
	u.Env = append(u.Env, "NO_PROMPT=1") // of which it warns, among its output
	return s
}

func (s *Site) gitlab() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+" /api/v4/projects/me%2Fshop/"+path, handler)
	}
	route("GET", "merge_requests", func(w http.ResponseWriter, call *http.Request) {
		answer(w, page(call, s.of(call.FormValue("source_branch")), s.mergeRequest))
	})
	mux.HandleFunc("GET /api/v4/projects/{path}", func(w http.ResponseWriter, call *http.Request) {
		answer(w, object{"id": projectIDs[call.PathValue("path")]})
	})
	mux.HandleFunc("GET /api/v4/user", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, object{"username": "me"})
	})
	mux.HandleFunc("POST /api/v4/projects/{path}/merge_requests", s.createMergeRequest)
	route("", "merge_requests/{n}", func(w http.ResponseWriter, call *http.Request) {
		r, in := s.named(call), input(call)
		r.Title, r.Body = cmp.Or(in["title"], r.Title), cmp.Or(in["description"], r.Body)
		answer(w, s.mergeRequest(r))
	})
	// A pipeline has the number of its request.
	route("GET", "pipelines/{n}/jobs", func(w http.ResponseWriter, call *http.Request) {
		answer(w, page(call, s.jobs(s.named(call)), func(c Check) object {
			return object{"id": c.ID, "name": c.Name, "status": status(c), "allow_failure": false}
		}))
	})
	route("GET", "jobs/{id}/trace", func(w http.ResponseWriter, call *http.Request) {
		log := s.checks(func(c Check) bool { return c.ID == number(call.PathValue("id")) })[0].Log
		fmt.Fprintf(w, "section_start:1:step_script\r\x1b[0K%s\nsection_end:2:step_script\r\x1b[0K"+
			"section_start:2:cleanup_file_variables\r\x1b[0KPost job cleanup\n", log)
	})
	route("GET", "merge_requests/{n}/discussions", func(w http.ResponseWriter, call *http.Request) {
		answer(w, page(call, s.named(call).Threads, discussion))
	})
	route("POST", "merge_requests/{n}/discussions/{id}/notes", func(w http.ResponseWriter, call *http.Request) {
		s.reply(call.PathValue("id"), input(call)["body"])
		answer(w, object{})
	})
	return mux
}

var projectIDs = map[string]int{"me/shop": 1, "fork/shop": 2}

func (s *Site) createMergeRequest(w http.ResponseWriter, call *http.Request) {
	var in struct {
		Title, Description string
		Branch             string `json:"source_branch"`
		Base               string `json:"target_branch"`
		Target             int    `json:"target_project_id"`
	}
	_, owner := s.source()
	from := call.PathValue("path")
	if json.NewDecoder(call.Body).Decode(&in) != nil || from != owner+"/shop" || cmp.Or(in.Target, projectIDs[from]) != 1 {
		http.NotFound(w, call)
	} else if r := (&Request{Title: in.Title, Body: in.Description, Branch: in.Branch, Base: in.Base}); s.open(w, r) {
		answer(w, s.mergeRequest(r))
	}
}

func (s *Site) jobs(r *Request) []Check {
	head := s.head(r)
	return s.checks(func(c Check) bool { return c.Commit == head })
}

func status(checks ...Check) string {
	if slices.ContainsFunc(checks, func(c Check) bool { return c.Log != "" }) {
		return "failed"
	}
	return "success"
}

func (s *Site) mergeRequest(r *Request) object {
	_, owner := s.source()
	form := object{
		"iid": r.Number, "web_url": fmt.Sprintf(s.url, r.Number), "title": r.Title, "description": r.Body, "sha": s.head(r),
		"state": r.State, "target_branch": r.Base, "project_id": 1, "source_project_id": projectIDs[owner+"/shop"],
		"head_pipeline": nil, "has_conflicts": r.Conflicts,
	}
	if r.State == "open" {
		form["state"] = "opened"
	}
	if jobs := s.jobs(r); len(jobs) > 0 {
		form["head_pipeline"] = object{"id": r.Number, "status": status(jobs...)}
	}
	return form
}

func discussion(t *Thread) object {
	var notes []object
	for _, c := range t.Comments {
		note := object{"id": c.ID, "body": c.Body, "system": false, "resolved": t.Resolved, "author": object{"username": c.Author}}
		if t.Path != "" {
			note["position"] = object{"head_sha": t.Commit, "new_path": t.Path, "new_line": t.Line, "old_line": nil}
		}
		notes = append(notes, note)
	}
	return object{"id": fmt.Sprint(t.ID), "notes": notes}
}
