package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const remotes = "refs/remotes/"

// A Branch is a local branch, or the last that was fetched of a remote's.
type Branch struct {
	Name     string // such as main or origin/main
	Tip      string
	Upstream string // the name of the one that it tracks
	ref      string
}

// FindBranch returns the local branch with exactly that name, or else a remote's. It has no Tip if there is neither.
func (r Repo) FindBranch(ctx context.Context, name string) (Branch, error) {
	if name == "" || strings.ContainsRune(name, 0) {
		return Branch{}, nil
	}
	out, err := r.run(ctx, "for-each-ref",
		"--format=%(refname) %(objectname) %(symref:lstrip=2) %(upstream:lstrip=2)", heads+name, remotes+name)
	for line := range strings.Lines(string(out)) {
		// The arguments are patterns, which also match what is under them.
		if f := strings.Split(strings.TrimSuffix(line, "\n"), " "); f[0] == heads+name || f[0] == remotes+name {
			return Branch{Name: cmp.Or(f[2], name), Tip: f[1], Upstream: f[3], ref: f[0]}, err
		}
	}
	return Branch{}, err
}

// LastShared returns the latest commit at which a branch has ever been and that another commit follows.
// It goes by the reflog, and is "" if that does not tell.
func (r Repo) LastShared(ctx context.Context, name, commit string) (string, error) {
	branch, err := r.FindBranch(ctx, name)
	if err != nil || branch.Tip == "" {
		return "", err
	}
	shared, err := r.line(ctx, "merge-base", "--fork-point", branch.ref, commit)
	if exitCode(err) == 1 {
		return "", nil
	}
	return shared, err
}

// FirstTip returns the earliest commit at which a branch is known to have been, or "".
func (r Repo) FirstTip(ctx context.Context, branch Branch) string {
	first, _ := r.line(ctx, "rev-parse", "--quiet", "--verify", branch.ref+"@{1980-01-01}") // it may have no reflog
	return first
}

// BranchNames lists the local branches and then the remotes', each with the latest first.
func (r Repo) BranchNames(ctx context.Context) (names []string, err error) {
	for _, prefix := range []string{heads, remotes} {
		out, err := r.run(ctx, "for-each-ref", "--sort=-committerdate",
			"--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)", prefix)
		if err != nil {
			return nil, err
		}
		names = append(names, strings.Fields(string(out))...)
	}
	return names, nil
}

// RemoteTips lists the commits of all remotes' branches, as they were last fetched or pushed.
func (r Repo) RemoteTips(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(objectname)", remotes, CopyRefs)
	return strings.Fields(string(out)), err
}

// CheckedOutAt returns the worktree that has a branch checked out, or "".
// As for git itself, so has one that is in the middle of rebasing or bisecting it.
func (r Repo) CheckedOutAt(ctx context.Context, branch string) (string, error) {
	dir, err := r.line(ctx, "for-each-ref", "--format=%(worktreepath)", heads+branch)
	if dir != "" || err != nil {
		return dir, err
	}
	if returnsTo(r.Common, branch) {
		return r.Root(), nil
	}
	records, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // most have none
	for _, record := range records {
		gitDir := filepath.Join(r.Common, "worktrees", record.Name())
		if link := filepath.Join(gitDir, "gitdir"); returnsTo(gitDir, branch) && leadsSomewhere(link) {
			dotGit, err := os.ReadFile(link)
			if dir = filepath.Dir(strings.TrimSpace(string(dotGit))); !filepath.IsAbs(dir) {
				dir = filepath.Join(gitDir, dir)
			}
			return dir, err
		}
	}
	return "", nil
}

// returnsTo reports whether an operation that has detached a worktree's HEAD ends by writing or checking out a branch.
func returnsTo(gitDir, branch string) bool {
	names := func(file, ref string) bool {
		content, _ := os.ReadFile(filepath.Join(gitDir, file)) // absent outside that operation
		return slices.Contains(strings.Fields(string(content)), ref)
	}
	return names("rebase-merge/head-name", heads+branch) || names("rebase-apply/head-name", heads+branch) ||
		names("rebase-merge/update-refs", heads+branch) || names("BISECT_START", branch)
}
