package git

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/fault"
)

// CopyRefs is where Gate keeps what it fetches for a pull request.
const CopyRefs = "refs/gate/pulls/"

// RemoteFor returns the remote that a branch for base goes to, and the name that base has there.
// The remote is "" if the repository has none, or several with nothing to choose by.
func (r Repo) RemoteFor(ctx context.Context, base string) (remote, baseThere string, err error) {
	out, err := r.line(ctx, "remote")
	names := strings.Fields(out)
	tracked, _ := r.line(ctx, "config", "branch."+base+".remote") // it may be unset
	first, rest, _ := strings.Cut(base, "/")
	switch local, _ := r.Tip(ctx, base); {
	case local == "" && slices.Contains(names, first):
		remote, baseThere = first, rest
	case slices.Contains(names, tracked):
		merges, _ := r.line(ctx, "config", "branch."+base+".merge") // it may be unset
		remote, baseThere = tracked, strings.TrimPrefix(merges, heads)
	case slices.Contains(names, "origin"):
		remote = "origin"
	case len(names) == 1:
		remote = names[0]
	default:
		return "", base, err
	}
	return remote, cmp.Or(baseThere, base), err
}

// RemoteAddress returns a remote's address as the user wrote it, which names its site.
func (r Repo) RemoteAddress(ctx context.Context, remote string) (string, error) {
	address, err := r.line(ctx, "config", "remote."+remote+".url")
	if exitCode(err) == 1 {
		return "", fault.New(fault.NotFound, "the repository no longer has the remote %q; add it with `git remote add`", remote)
	}
	return address, err
}

// A Remote is one of the user's, which is reached in an environment that has their logins.
type Remote struct {
	Repo Repo
	Name string
	Env  []string
}

func (r Remote) run(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	cmd.Env = append(WithoutRepository(r.Env), "GIT_TERMINAL_PROMPT=0", "LANGUAGE=en")
	return output(ctx, cmd)
}

// Push pushes one commit as one branch, and nothing else, if that branch is still at before, or absent for "".
func (r Remote) Push(ctx context.Context, branch, commit, before string) error {
	push := r.Repo.command(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+heads+branch+":"+before, "--", r.Name, commit+":"+heads+branch)
	_, err := r.run(ctx, configure(push, "remote."+r.Name+".mirror=false"))
	return err
}

// Copy fetches refs from where pushes go, each into the ref of Gate's own that copies gives for it.
// It returns the commit of each that exists there. The user's remote-tracking branches stay as they are.
func (r Remote) Copy(ctx context.Context, copies map[string]string) (map[string]string, error) {
	url, err := r.Repo.RemoteURL(ctx, r.Name)
	if err != nil {
		return nil, err
	}
	// The address may have a password, so it stays out of the command line.
	const source = "gate-push-url"
	r.Env = append(slices.Clip(r.Env), "GATE_PUSH_URL="+url)
	transfer := func(args ...string) ([]byte, error) {
		cmd := durably(withoutHooks(r.Repo.command(ctx, args...)))
		cmd.Args = slices.Insert(cmd.Args, 1, "--config-env=remote."+source+".url=GATE_PUSH_URL")
		return r.run(ctx, cmd)
	}
	wanted := slices.Sorted(maps.Keys(copies))
	out, err := transfer(append([]string{"ls-remote", "--refs", "--", source}, wanted...)...)
	if err != nil {
		return nil, err
	}
	there := parseRefs(out, "refs/")
	here, err := r.Repo.Refs(ctx, CopyRefs)
	var changed []string
	for _, ref := range wanted {
		if there[ref] != "" && there[ref] != here[copies[ref]] {
			clearDeadLock(filepath.Join(r.Repo.Common, copies[ref]+".lock"))
			changed = append(changed, ref+":"+copies[ref])
		}
	}
	if err == nil && len(changed) > 0 {
		if _, err := transfer(fetchArgs(source, changed...)...); err != nil {
			return nil, err
		}
		here, err = r.Repo.Refs(ctx, CopyRefs) // one may have moved again meanwhile
	}
	tips := map[string]string{}
	for _, ref := range wanted {
		if there[ref] != "" {
			tips[ref] = here[copies[ref]]
		}
	}
	return tips, err
}
