package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/store/proc"
)

// transferLimit ends a transfer that hangs. It has room for the first one of a large repository.
const transferLimit = 30 * time.Minute

// Init makes an empty repository at dir, unless there is one, whose origin is url.
// Like is any commit of that remote, and tells its kind of hash.
func Init(ctx context.Context, dir, url, like string) (Repo, error) {
	r := Repo{Dir: dir, Common: filepath.Join(dir, ".git")}
	if origin, _ := r.line(ctx, "config", "--file", filepath.Join(r.Common, "config"), "remote.origin.url"); origin == url { // a new one has none
		return r, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return r, err
	}
	format := "sha1"
	if len(like) == 64 {
		format = "sha256"
	}
	if _, err := r.run(ctx, "init", "--quiet", "--object-format="+format); err != nil {
		return r, err
	}
	_, err := r.run(ctx, "config", "--", "remote.origin.url", url)
	return r, err
}

// RemoteURL returns where pushes to a named remote go.
func (r Repo) RemoteURL(ctx context.Context, name string) (string, error) {
	url, err := r.line(ctx, "remote", "get-url", "--push", "--", name)
	if exitCode(err) == 2 {
		return "", fault.New(fault.ConfigInvalid, "the repository has no remote named %q; add it with `git remote add`, or set remote in config.toml", name)
	}
	if err == nil && !config.IsURL(url) && !filepath.IsAbs(url) {
		url = filepath.Join(r.Dir, url)
	}
	return url, err
}

func (r Repo) transfer(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := proc.WithTimeout(ctx, transferLimit, fault.New(fault.GitFailed, "git %s did not finish in %v; see that the remote answers", args[0], transferLimit))
	defer cancel()
	cmd := configure(durably(withoutHooks(r.command(ctx, args...))), "http.lowSpeedLimit=1", "http.lowSpeedTime=120", "push.negotiate=false")
	return output(ctx, cmd)
}

// Push sets refs of Gate's own on a remote, each to a commit or, for "", to nothing.
func (r Repo) Push(ctx context.Context, url string, refs map[string]string) error {
	args := []string{"push", "--quiet", "--force", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", url}
	for ref, commit := range refs {
		args = append(args, commit+":"+ref)
	}
	_, err := r.transfer(ctx, args...)
	return err
}

// Fetch copies refs of Gate's own from a remote. Each may end in *.
func (r Repo) Fetch(ctx context.Context, url, from, to string) error {
	_, err := r.transfer(ctx, fetchArgs(url, from+":"+to)...)
	return err
}

// fetchArgs are those of a fetch that changes nothing but the refs which it names.
func fetchArgs(url string, refspecs ...string) []string {
	return append([]string{
		"fetch", "--quiet", "--force", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
		"--no-write-commit-graph", "--no-recurse-submodules", "--", url,
	}, refspecs...)
}

// RemoteRefs returns the commit of each of a remote's refs under a prefix that ends in a slash.
func (r Repo) RemoteRefs(ctx context.Context, url, prefix string) (map[string]string, error) {
	out, err := r.transfer(ctx, "ls-remote", "--refs", "--", url, prefix+"*")
	return parseRefs(out, prefix), err
}

// Refs is RemoteRefs for this repository.
func (r Repo) Refs(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", prefix)
	return parseRefs(out, prefix), err
}

func parseRefs(out []byte, prefix string) map[string]string {
	refs := map[string]string{}
	for pair := range slices.Chunk(strings.Fields(string(out)), 2) {
		if ref := pair[len(pair)-1]; strings.HasPrefix(ref, prefix) {
			refs[ref] = pair[0]
		}
	}
	return refs
}

// SetRefs is Push for this repository.
func (r Repo) SetRefs(ctx context.Context, refs map[string]string) error {
	if len(refs) == 0 {
		return nil
	}
	var orders strings.Builder
	for ref, commit := range refs {
		if commit == "" {
			orders.WriteString("delete " + ref + "\n")
		} else {
			orders.WriteString("update " + ref + " " + commit + "\n")
		}
	}
	cmd := configure(withoutHooks(r.command(ctx, "update-ref", "--stdin")), "core.filesRefLockTimeout=5000", "core.packedRefsTimeout=5000")
	cmd.Stdin = strings.NewReader(orders.String())
	_, err := output(ctx, cmd)
	return err
}

// FetchAside keeps a remote's ref, which is at commit, among the work that was set aside.
func (r Repo) FetchAside(ctx context.Context, url, ref, commit string) error {
	return r.Fetch(ctx, url, ref, asideRefs+commit[:12])
}

// Pack returns a commit, on no branch, that follows head and has the worktree's present files, but for the
// paths in except. Those in also are taken even if git ignores them. The same files give the same commit.
func (w Worktree) Pack(ctx context.Context, head string, except, also []string) (string, error) {
	tree, err := w.snapshot(ctx, except, also)
	if err != nil {
		return "", err
	}
	return w.commitWorkInProgress(ctx, tree, head, head)
}

// Unpack puts the worktree at head, with the files of another commit and no others.
func (w Worktree) Unpack(ctx context.Context, head, files string) error {
	if err := w.Restore(ctx, files); err != nil {
		return err
	}
	if err := w.CleanExcept(ctx, nil); err != nil {
		return err
	}
	_, err := output(ctx, withoutHooks(w.command(ctx, "reset", "--quiet", "--mixed", head, "--")))
	return err
}
