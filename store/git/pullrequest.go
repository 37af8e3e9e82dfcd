package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// RemoteFor returns the remote that a branch for base goes to, with its address, and the name that base has there.
// The remote is "" if the repository has none, or several with nothing to choose by.
func (r Repo) RemoteFor(ctx context.Context, base string) (remote, address, baseThere string, err error) {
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
		return "", "", base, err
	}
	address, err = r.line(ctx, "config", "remote."+remote+".url")
	return remote, address, cmp.Or(baseThere, base), err
}

// PushBranch pushes one commit as one branch, and nothing else, in the given environment. It may replace the
// commit that it pushed before, and never one that somebody else has put there.
func (r Repo) PushBranch(ctx context.Context, env []string, remote, branch, commit, before string) error {
	args := []string{"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"}
	if follows, _ := r.Contains(ctx, commit, cmp.Or(before, commit)); !follows {
		args = append(args, "--force-with-lease="+heads+branch+":"+before)
	}
	cmd := configure(r.command(ctx, append(args, "--", remote, commit+":"+heads+branch)...), "remote."+remote+".mirror=false")
	cmd.Env = append(WithoutRepository(env), "GIT_TERMINAL_PROMPT=0", "LANGUAGE=en")
	_, err := output(ctx, cmd)
	return err
}
