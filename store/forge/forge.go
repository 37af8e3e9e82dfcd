// Package forge opens and follows pull requests, through the program of the site that has the repository.
//
// It uses only the api command of gh and glab, which has the user's logins and is alike in all their versions.
package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"gate/domain/pull"
	"gate/store/proc"
)

// A Site has a repository's pull requests.
type Site interface {
	// Find returns the latest request of a branch, preferably an open one. It has no Number if there is none.
	Find(ctx context.Context, branch Branch) (pull.Request, error)
	Create(ctx context.Context, branch Branch, text pull.Text) (pull.Request, error)
	// Edit replaces the parts of a request's text that are not empty.
	Edit(ctx context.Context, number int, text pull.Text) error
	// Read returns a request, with its checks and threads while it is open.
	Read(ctx context.Context, number int) (pull.Request, error)
	// Log returns the telling end of the log at a check's LogAt.
	Log(ctx context.Context, at string) (string, error)
	Reply(ctx context.Context, number int, thread *pull.Thread, words string) error
	// Affordable returns when the rate limit has room for more calls that nobody has asked for, by the answers so far.
	Affordable() time.Time
}

// gitlabRequests is part of the address of each request at GitLab.
const gitlabRequests = "/merge_requests/"

// An Address is that of a git remote.
type Address string

// A Branch is what a request asks to merge.
type Branch struct {
	Name string
	Fork Address // the repository that has it, if that is not the request's own
}

// scpLike is git's short form of an SSH address, user@host:path.
var scpLike = regexp.MustCompile(`^(?:[^@/]+@)?([^:/]{2,}):([^/].*)$`)

// publicHost matches the names under which the public sites take SSH.
var publicHost = regexp.MustCompile(`^(?:ssh\.|altssh\.)?(github\.com|gitlab\.com|bitbucket\.org)$`)

// Locate returns the address of a remote. Where its host is one of the user's SSH aliases for a public site,
// as people with two accounts have, it names that site.
func Locate(ctx context.Context, remote string) Address {
	address, err := url.Parse(scpLike.ReplaceAllString(remote, "ssh://$1/$2"))
	if err != nil || address.Scheme != "ssh" {
		return Address(remote)
	}
	host := address.Hostname()
	if !publicHost.MatchString(host) {
		settings, _ := exec.CommandContext(ctx, "ssh", "-G", "--", host).Output() // without ssh there are no aliases
		for line := range strings.Lines(string(settings)) {
			if name, found := strings.CutPrefix(line, "hostname "); found {
				host = strings.TrimSpace(name)
			}
		}
	}
	if site := publicHost.FindStringSubmatch(host); site != nil {
		return Address("ssh://" + site[1] + address.Path)
	}
	return Address(remote)
}

// web returns the repository's web address, without any credential, or nil for one that is on a disk.
func (a Address) web() *url.URL {
	address, err := url.Parse(scpLike.ReplaceAllString(string(a), "ssh://$1/$2"))
	if err != nil || address.Host == "" {
		return nil
	}
	web := &url.URL{
		Scheme: address.Scheme, Host: address.Host,
		Path: strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), ".git"),
	}
	if web.Scheme != "http" && web.Scheme != "https" {
		web.Scheme, web.Host = "https", address.Hostname()
	}
	return web
}

// MayBeForkOf reports whether two repositories differ, and are on one site or both on a disk.
func (a Address) MayBeForkOf(b Address) bool {
	if a.web() == nil {
		return b.web() == nil && a != b
	}
	return strings.EqualFold(a.host(), b.host()) && !strings.EqualFold(a.path(), b.path())
}

func (a Address) host() string { return cmp.Or(a.web(), &url.URL{}).Hostname() }

// path reads "me/shop".
func (a Address) path() string { return strings.Trim(cmp.Or(a.web(), &url.URL{}).Path, "/") }

// head names a branch as GitHub does.
func (b Branch) head() string {
	if owner, _, _ := strings.Cut(b.Fork.path(), "/"); owner != "" {
		return owner + ":" + b.Name
	}
	return b.Name
}

func (a Address) hostHas(word string) bool { return strings.Contains(strings.ToLower(a.host()), word) }

// Link returns the page on which a person opens a branch's request, or "" if the remote has none.
func (a Address) Link(branch Branch, text pull.Text) string {
	web := cmp.Or(branch.Fork, a).web()
	switch {
	case web == nil || a.web() == nil:
		return ""
	case a.hostHas("gitlab"):
		web = web.JoinPath("-", "merge_requests", "new")
		web.RawQuery = url.Values{
			"merge_request[source_branch]": {branch.Name},
			"merge_request[target_branch]": {text.Base}, "merge_request[title]": {text.Title},
		}.Encode()
	case a.hostHas("bitbucket"):
		web = web.JoinPath("pull-requests", "new")
		web.RawQuery = url.Values{"source": {branch.Name}, "dest": {text.Base}}.Encode()
	default: // GitHub, Gitea and Forgejo
		web = a.web().JoinPath("compare", text.Base+"..."+branch.head())
		web.RawQuery = url.Values{"expand": {"1"}, "title": {text.Title}}.Encode()
	}
	return web.String()
}

// Programs lists the installed programs that may know the site. One under a name of its own may be either's,
// until the address of a request there tells.
func (a Address) Programs(request string) (installed []string) {
	candidates := []string{"gh", "glab"}
	switch {
	case a.web() == nil || a.hostHas("bitbucket"):
		candidates = nil
	case a.hostHas("gitlab") || strings.Contains(request, gitlabRequests):
		candidates = []string{"glab"}
	case a.hostHas("github") || strings.Contains(request, "/pull/"):
		candidates = []string{"gh"}
	}
	for _, program := range candidates {
		if _, err := exec.LookPath(program); err == nil {
			installed = append(installed, program)
		}
	}
	return installed
}

// Site returns the site as one of its Programs reaches it, in an environment that has the user's logins.
func (a Address) Site(program, dir string, env []string) Site {
	// Both programs send these to any host that they are given, which may be a stranger's site of another kind.
	if a.Unnamed() && !slices.ContainsFunc(env, a.isSetBy) {
		env = proc.Without(env, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
			"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")
	}
	c := client{program, a.host(), dir, env, new(time.Time)}
	if program == "glab" {
		return gitlab{c, gitlabProject(a)}
	}
	owner, name, _ := strings.Cut(a.path(), "/")
	return github{c, owner, name}
}

// Unnamed reports whether the host's name does not tell that it is GitHub's or GitLab's.
func (a Address) Unnamed() bool { return !a.hostHas("github") && !a.hostHas("gitlab") }

// isSetBy reports whether a variable of the environment tells gh or glab to use this host.
func (a Address) isSetBy(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	if !strings.Contains(value, "://") {
		value = "https://" + value
	}
	return slices.Contains([]string{"GH_HOST", "GITLAB_HOST", "GITLAB_URI", "GL_HOST"}, name) &&
		strings.EqualFold(Address(value).host(), a.host())
}

// HeadRef names the ref that keeps a request's last commit when its branch is deleted.
func HeadRef(request pull.Request) string {
	if strings.Contains(request.URL, gitlabRequests) {
		return fmt.Sprintf("refs/merge-requests/%d/head", request.Number)
	}
	return fmt.Sprintf("refs/pull/%d/head", request.Number)
}

// latest picks a branch's request from a list that has the newest first.
func latest(requests []pull.Request) pull.Request {
	for _, r := range requests {
		if r.State == pull.Open {
			return r
		}
	}
	return append(requests, pull.Request{})[0]
}
