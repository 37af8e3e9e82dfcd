package git

import (
	"context"
	"slices"
	"strings"
)

// A Merge is a commit that has brought one line of history into another.
type Merge struct {
	ID         string
	Into, Side string // its first parent, and the one that was brought in
}

// MergesOf lists the merges by which a commit came into tip's own line, the latest first.
func (r Repo) MergesOf(ctx context.Context, commit, tip string) (merges []Merge, err error) {
	out, err := r.run(ctx, "rev-list", "--ancestry-path", "--parents", tip, "^"+commit, "--")
	parents := map[string][]string{} // of the commit's descendants
	for line := range strings.Lines(string(out)) {
		ids := strings.Fields(line)
		parents[ids[0]] = ids[1:]
	}
	for at := tip; parents[at] != nil; {
		of := parents[at]
		i := slices.IndexFunc(of, func(parent string) bool { return parent == commit || parents[parent] != nil })
		if i < 0 {
			break
		} else if i > 0 {
			merges = append(merges, Merge{ID: at, Into: of[0], Side: of[i]})
		}
		at = of[i]
	}
	return merges, err
}

// Discards reports whether a merge has taken none of the changes of its side, as with `git merge -s ours`.
func (r Repo) Discards(ctx context.Context, m Merge) (bool, error) {
	taken, err := r.ChangedFiles(ctx, m.Into, m.ID)
	if err != nil {
		return false, err
	}
	tree, conflicts, err := r.TryMerge(ctx, m.Into, m.Side)
	if len(conflicts) > 0 || exitCode(err) != 0 { // git refuses histories that have nothing in common
		return len(taken) == 0, nil // what was merged by hand may be in any file
	} else if err != nil {
		return false, err
	}
	offered, err := r.ChangedFiles(ctx, m.Into, tree)
	isTaken := func(file string) bool { return slices.Contains(taken, file) }
	return len(offered) > 0 && !slices.ContainsFunc(offered, isTaken), err
}

// Unmerged returns a commit on parent with the files of another, and which is in no branch's history.
// The same two always give the same commit, so asking again stores nothing.
func (r Repo) Unmerged(ctx context.Context, commit, parent string) (string, error) {
	cmd := r.command(ctx, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Unmerged", commit+"^{tree}")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=Gate", role+"_EMAIL=gate@localhost", role+"_DATE=2000-01-01T00:00:00Z")
	}
	return trimmed(output(ctx, cmd))
}
