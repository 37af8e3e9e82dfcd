// Package mocksite stands in for GitHub and GitLab, for the real gh and glab. A bare repository has its branches.
package mocksite

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gate/e2e/gatetest"
)

// A Site has the repository me/shop, which is a user's origin.
type Site struct {
	Remote *gatetest.User // at work in the bare repository
	Fork   *gatetest.User // likewise in fork/shop, if the user has one
	url    string         // of a request, with %d for its number

	mu       sync.Mutex
	requests []*Request
	serial   int
	calls    int
	trouble  http.HandlerFunc
	header   http.Header
}

// A Request is a pull request.
type Request struct {
	Number                    int
	Title, Body, Branch, Base string
	State                     string // open, closed or merged
	Checks                    []Check
	Threads                   []*Thread
	Conflicts                 bool

	last string // its commit, once its branch is deleted
}

// A Check has run on a commit. One with a log has failed.
type Check struct {
	ID                int
	Name, Commit, Log string
}

// A Thread is on a line, or else on the whole request.
type Thread struct {
	ID, Line     int
	Path, Commit string
	Resolved     bool
	Comments     []Comment
}

// A Comment is part of a thread.
type Comment struct {
	ID           int
	Author, Body string
}

// Bare gives a user an origin at an address, whose pushes go to a bare repository, and which has no API.
func Bare(u *gatetest.User, address string) *Site {
	bare := filepath.Join(u.Folder, "remote.git")
	u.Git("clone", "-q", "--bare", "--config", "core.logAllRefUpdates=true", ".", bare)
	u.Git("remote", "add", "origin", address)
	u.Git("config", "url."+bare+".pushInsteadOf", address)
	// A site does not die with the user's processes.
	u.Git("config", "remote.origin.receivepack", "env -u GATE_HOME git-receive-pack")
	u.Git("update-ref", "refs/remotes/origin/main", "main")
	return &Site{Remote: u.In(bare)}
}

// AddFork gives the user a fork, from which all requests must then come, and takes away their right to push to origin.
func (s *Site) AddFork(u *gatetest.User) {
	s.Fork = u.In(filepath.Join(u.Folder, "fork.git"))
	origin := u.Git("config", "remote.origin.url")
	fork := strings.Replace(origin, "/me/", "/fork/", 1)
	u.Git("clone", "-q", "--bare", s.Remote.Repo, s.Fork.Repo)
	u.Git("remote", "add", "mine", fork)
	u.Git("config", "remote.pushDefault", "mine")
	u.Git("config", "url."+s.Fork.Repo+".insteadOf", fork)
	u.Git("config", "url."+s.Remote.Repo+".insteadOf", origin)
	u.Git("config", "remote.origin.pushurl", "DISABLED")
}

// source returns the repository that has the requests' branches, and its owner.
func (s *Site) source() (*gatetest.User, string) {
	if s.Fork != nil {
		return s.Fork, "fork"
	}
	return s.Remote, "me"
}

// Any is GitHub where gh is installed, and else a site without an API.
func Any(u *gatetest.User) *Site {
	if _, err := exec.LookPath("gh"); err != nil {
		return Bare(u, "https://bitbucket.example/me/shop.git")
	}
	return GitHub(u)
}

// HasAPI reports whether the site has requests, and not only branches.
func (s *Site) HasAPI() bool { return s.url != "" }

func need(u *gatetest.User, program string) {
	if _, err := exec.LookPath(program); err != nil {
		u.TB.Skip(program + " is not installed")
	}
	u.Env = append(u.Env, "GH_NO_UPDATE_NOTIFIER=1", "GLAB_CHECK_UPDATE=false")
}

// serve answers one call at a time.
func (s *Site) serve(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.Copy(w.Header(), s.header)
		if s.calls++; s.trouble != nil {
			s.trouble(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	})
}

// Trouble has every call answered by a handler, until that is nil again. It returns the number of calls so far.
func (s *Site) Trouble(handler http.HandlerFunc) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trouble = handler
	return s.calls
}

// Header has every answer carry some fields.
func (s *Site) Header(fields http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.header = fields
}

// Requests returns copies of those that a branch has had.
func (s *Site) Requests(branch string) (requests []Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	encoded, _ := json.Marshal(s.of(branch)) // they have only strings and numbers
	_ = json.Unmarshal(encoded, &requests)
	return requests
}

func (s *Site) of(branch string) []*Request {
	requests := slices.DeleteFunc(slices.Clone(s.requests), func(r *Request) bool { return r.Branch != branch })
	slices.Reverse(requests)
	return requests
}

// Change changes the latest request of a branch.
func (s *Site) Change(branch string, change func(*Request)) {
	s.Remote.TB.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.of(branch)) == 0 {
		s.Remote.TB.Fatalf("%s has no request", branch)
	}
	change(s.of(branch)[0])
}

// Check reports on a branch's tip. With a log, it has failed.
func (s *Site) Check(branch, name, log string) {
	s.Change(branch, func(r *Request) { r.Checks = append(r.Checks, Check{s.id(), name, s.head(r), log}) })
}

// Comment begins a thread.
func (s *Site) Comment(branch, path string, line int, body string) {
	s.Change(branch, func(r *Request) {
		thread := &Thread{ID: s.id(), Path: path, Line: line, Comments: []Comment{{s.id(), "reviewer", body}}}
		if path != "" {
			thread.Commit = s.head(r)
		}
		r.Threads = append(r.Threads, thread)
	})
}

// Push has a colleague push a commit of some files.
func (s *Site) Push(branch string, files gatetest.Files) string {
	colleague := s.Remote.In(s.Remote.TB.TempDir())
	colleague.Git("clone", "-q", "--shared", "-b", branch, s.Remote.Repo, ".")
	colleague.Git("config", "author.name", "Colleague")
	commit := colleague.Commit(files)
	colleague.Git("push", "-q")
	return commit
}

// Squash merges a branch into main as one commit, and deletes it.
func (s *Site) Squash(branch string) {
	git := s.Remote.Git
	last, tree := git("rev-parse", branch), git("merge-tree", "--write-tree", "main", branch)
	s.mu.Lock()
	defer s.mu.Unlock()
	git("update-ref", "refs/heads/main", git("commit-tree", "-p", "main", "-m", "Squashed", tree))
	for _, r := range s.of(branch) {
		r.State, r.last = "merged", last
		git("update-ref", fmt.Sprintf("refs/pull/%d/head", r.Number), last)
		git("update-ref", fmt.Sprintf("refs/merge-requests/%d/head", r.Number), last)
	}
	git("branch", "-D", branch)
}

func (s *Site) id() int { s.serial++; return s.serial }

func (s *Site) head(r *Request) string {
	if r.last != "" {
		return r.last
	}
	source, _ := s.source()
	return source.Git("rev-parse", r.Branch)
}

// open makes a request, unless its branch has one that is open.
func (s *Site) open(w http.ResponseWriter, r *Request) bool {
	if others := s.of(r.Branch); len(others) > 0 && others[0].State == "open" {
		http.Error(w, `{"message": "A request exists already"}`, http.StatusUnprocessableEntity)
		return false
	}
	r.Number, r.State = len(s.requests)+1, "open"
	s.requests = append(s.requests, r)
	return true
}

// named returns the request whose number is in a call's path.
func (s *Site) named(call *http.Request) *Request { return s.requests[number(call.PathValue("n"))-1] }

// checks lists those of every request that match.
func (s *Site) checks(match func(Check) bool) (checks []Check) {
	for _, r := range s.requests {
		checks = append(checks, slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return !match(c) })...)
	}
	return checks
}

func (s *Site) reply(threadID, body string) {
	for _, r := range s.requests {
		for _, t := range r.Threads {
			if t.ID == number(threadID) {
				t.Comments = append(t.Comments, Comment{s.id(), "me", body})
			}
		}
	}
}

type object = map[string]any

func number(s string) int {
	n, _ := strconv.Atoi(s) // none is 0
	return n
}

func answer(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the caller may have been killed
}

func input(call *http.Request) (fields map[string]string) {
	_ = json.NewDecoder(call.Body).Decode(&fields) // likewise
	return fields
}

// page returns the part of a list that a call asks for, each item in the site's form.
func page[T any](call *http.Request, items []T, form func(T) object) []object {
	size, skipped := 20, max(number(call.FormValue("page"))-1, 0)
	if asked := number(call.FormValue("per_page")); asked > 0 {
		size = min(asked, 100)
	}
	formed := []object{}
	for _, item := range items[min(len(items), skipped*size):min(len(items), (skipped+1)*size)] {
		formed = append(formed, form(item))
	}
	return formed
}
