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

// PushRemote returns the remote to which the user has set pushes from base to go, as to a fork, or "".
func (r Repo) PushRemote(ctx context.Context, base string) (string, error) {
	names, err := r.line(ctx, "remote")
	for _, setting := range []string{"branch." + base + ".pushRemote", "remote.pushDefault"} {
		if name, _ := r.line(ctx, "config", setting); slices.Contains(strings.Fields(names), name) { // it may be unset
			return name, err
		}
	}
	return "", err
}

// RemoteAddress returns the address that names a remote's site. That is the one which the user wrote, since
// insteadOf may lead to a mirror, unless they wrote a shorthand such as gh:me/shop.
func (r Repo) RemoteAddress(ctx context.Context, remote string) (string, error) {
	addresses, err := r.names(ctx, "config", "-z", "--get-all", "remote."+remote+".url")
	if len(addresses) == 0 && (err == nil || exitCode(err) == 1) {
		return "", fault.New(fault.NotFound, "the repository no longer has the remote %q; add it with `git remote add`", remote)
	} else if err != nil {
		return "", err
	}
	host, path, _ := strings.Cut(addresses[0], ":")
	if !strings.ContainsAny(host, ".@") && !strings.HasPrefix(path, "//") {
		return r.line(ctx, "remote", "get-url", "--", remote)
	}
	return addresses[0], nil
}

// A Remote is one of the user's, which is reached in an environment that has their logins.
type Remote struct {
	Repo Repo
	Name string
	Env  []string
	// Upstream marks one that takes no pushes, and whose address for them may be made up.
	Upstream bool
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

// source is the name under which a Remote is read.
const source = "gate-source"

// url returns where pushes go, unless the remote takes none.
func (r Remote) url(ctx context.Context) (string, error) {
	if r.Upstream {
		return r.Repo.line(ctx, "remote", "get-url", "--", r.Name)
	}
	return r.Repo.RemoteURL(ctx, r.Name)
}

// read runs a command that reads source.
func (r Remote) read(ctx context.Context, args ...string) ([]byte, error) {
	url, err := r.url(ctx)
	if err != nil {
		return nil, err
	}
	// The address may have a password, so it stays out of the command line.
	r.Env = append(slices.Clip(r.Env), "GATE_SOURCE_URL="+url)
	cmd := durably(withoutHooks(r.Repo.command(ctx, args...)))
	cmd.Args = slices.Insert(cmd.Args, 1, "--config-env=remote."+source+".url=GATE_SOURCE_URL")
	return r.run(ctx, cmd)
}

// Tips lists the commits of the remote's branches, which need not exist here.
func (r Remote) Tips(ctx context.Context) ([]string, error) {
	out, err := r.read(ctx, "ls-remote", "--heads", "--", source)
	return slices.Collect(maps.Values(parseRefs(out, heads))), err
}

// Copy fetches refs, each into the ref of Gate's own that copies gives for it.
// It returns the commit of each that exists there. The user's remote-tracking branches stay as they are.
func (r Remote) Copy(ctx context.Context, copies map[string]string) (map[string]string, error) {
	wanted := slices.Sorted(maps.Keys(copies))
	out, err := r.read(ctx, append([]string{"ls-remote", "--refs", "--", source}, wanted...)...)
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
		if _, err := r.read(ctx, fetchArgs(source, changed...)...); err != nil {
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
