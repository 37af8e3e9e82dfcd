package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Existing returns those of the commits that the repository still has.
func (r Repo) Existing(ctx context.Context, commits []string) ([]string, error) {
	return r.revList(ctx, commits, "--no-walk")
}

// Lacking returns those of the commits that are not in tip's history, whether or not they exist.
func (r Repo) Lacking(ctx context.Context, tip string, commits []string) ([]string, error) {
	existing, err := r.Existing(ctx, commits)
	if err != nil {
		return nil, err
	}
	beyond, err := r.revList(ctx, append(slices.Clone(existing), "^"+tip))
	return slices.DeleteFunc(slices.Clone(commits), func(c string) bool {
		return slices.Contains(existing, c) && !slices.Contains(beyond, c)
	}), err
}

func (r Repo) revList(ctx context.Context, revisions []string, options ...string) ([]string, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	cmd := r.command(ctx, slices.Concat([]string{"rev-list", "--ignore-missing"}, options, []string{"--stdin"})...)
	cmd.Stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	out, err := output(ctx, cmd)
	return strings.Fields(string(out)), err
}

// A Commit is a commit with its message.
type Commit struct {
	ID      string
	Message string
}

// Between lists up to limit commits that tip has and floor lacks, newest first. Floor need not exist.
func (r Repo) Between(ctx context.Context, floor, tip string, limit int, options ...string) ([]Commit, error) {
	args := []string{
		"log", "-z", "--ignore-missing", "--no-show-signature",
		"--encoding=UTF-8", "--format=%H %B", "--max-count=" + strconv.Itoa(limit),
	}
	entries, err := r.names(ctx, slices.Concat(args, options, []string{tip, "^" + floor, "--"})...)
	commits := make([]Commit, len(entries))
	for i, entry := range entries {
		commits[i].ID, commits[i].Message, _ = strings.Cut(entry, " ")
	}
	return commits, err
}

// FirstToChange lists the first commits, up to limit, that change a file on the way from floor to tip.
func (r Repo) FirstToChange(ctx context.Context, floor, tip, path string, limit int) ([]string, error) {
	out, err := r.run(ctx, "rev-list", "--reverse", "--first-parent", tip, "^"+floor, "--", ":(literal)"+path)
	commits := strings.Fields(string(out))
	return commits[:min(len(commits), limit)], err
}

// LastChanged lists the files of the latest commit on the way from floor to tip that is no merge.
func (r Repo) LastChanged(ctx context.Context, floor, tip string) ([]string, error) {
	last, err := r.revList(ctx, []string{tip, "^" + floor}, "--no-merges", "--topo-order", "--max-count=1")
	if err != nil || len(last) == 0 {
		return nil, err
	}
	return r.OwnChanges(ctx, last[0])
}

// LastSubject returns that of the latest commit on the way from floor to tip that changes a file and is no merge.
func (r Repo) LastSubject(ctx context.Context, floor, tip, path string) (string, error) {
	return r.line(ctx,
		"log", "-1", "--no-merges", "--no-show-signature", "--format=%s", tip, "^"+floor, "--", ":(literal)"+path)
}

// OwnChanges lists the files in which a commit differs from every one of its parents.
func (r Repo) OwnChanges(ctx context.Context, commit string) ([]string, error) {
	return r.names(ctx, "diff-tree",
		"-r", "-z", "-c", "--no-commit-id", "--name-only", "--no-renames", "--ignore-submodules=none", commit)
}

// IsPlainMerge reports whether a commit is the merge of two others, and has nothing of its own.
func (r Repo) IsPlainMerge(ctx context.Context, commit string) (bool, error) {
	out, err := r.line(ctx, "rev-parse", commit+"^{tree}", commit+"^@")
	ids := strings.Fields(out)
	if err != nil || len(ids) != 3 {
		return false, err
	}
	tree, conflicts, err := r.TryMerge(ctx, ids[1], ids[2])
	return tree == ids[0] && len(conflicts) == 0, err
}

// LastBefore returns the newest commit on tip's own line that was made before the second of a time, or "".
func (r Repo) LastBefore(ctx context.Context, tip string, limit time.Time) (string, error) {
	return r.line(ctx, "rev-list",
		"--max-count=1", "--first-parent", fmt.Sprint("--min-age=", limit.Unix()-1), tip, "--")
}
