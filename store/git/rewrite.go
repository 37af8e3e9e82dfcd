package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Headline is what a list shows of a commit.
type Headline struct{ ID, Author, Subject string }

// Headlines lists the latest commits of a range, up to limit and oldest first, and counts them all.
// The range is as for git rev-list, and a commit that it leaves out need not exist.
func (r Repo) Headlines(ctx context.Context, limit int, revisions ...string) (list []Headline, total int, err error) {
	args := []string{
		"log", "-z", "--ignore-missing", "--no-show-signature", "--encoding=UTF-8", "--topo-order", "--reverse",
		"--format=%H%n%an%n%s", "--max-count=" + strconv.Itoa(limit),
	}
	entries, err := r.names(ctx, slices.Concat(args, revisions, []string{"--"})...)
	for _, entry := range entries {
		f := strings.SplitN(entry, "\n", 3)
		list = append(list, Headline{f[0], f[1], f[2]})
	}
	if err != nil || len(list) < limit {
		return list, len(list), err
	}
	count, err := r.line(ctx, slices.Concat([]string{"rev-list", "--count", "--ignore-missing"}, revisions, []string{"--"})...)
	if err != nil {
		return nil, 0, err
	}
	total, err = strconv.Atoi(count)
	return list, total, err
}

// OtherAuthors lists, as "name <address>", who but the user has written the commits of a range.
func (r Repo) OtherAuthors(ctx context.Context, revisions ...string) ([]string, error) {
	user, err := trimmed(output(ctx, r.asAuthor(ctx, "var", "GIT_AUTHOR_IDENT")))
	if err != nil {
		return nil, err
	}
	args := []string{"log", "-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%an <%ae>"}
	authors, err := r.names(ctx, slices.Concat(args, revisions, []string{"--"})...)
	slices.Sort(authors)
	return slices.DeleteFunc(slices.Compact(authors), func(author string) bool { return strings.HasPrefix(user, author) }), err
}

// Transplant returns the tree that onto would have with what commit has changed since some of its ancestors,
// and the files in which that conflicts.
func (r Repo) Transplant(
	ctx context.Context, commit string, since []string, onto string,
) (tree string, conflicts []string, err error) {
	// Before git 2.40 a merge cannot be given its base. A commit with the files of onto and those parents has that effect.
	args := []string{"commit-tree", "-m", "A base for a merge", onto + "^{tree}"}
	for _, parent := range since {
		args = append(args, "-p", parent)
	}
	standIn, err := trimmed(output(ctx, r.asAuthor(ctx, args...)))
	if err != nil {
		return "", nil, err
	}
	return r.TryMerge(ctx, standIn, commit)
}

// Replay is git rebase without a checkout: it puts on onto the commits that tip has beyond it and beyond since.
// It leaves out merges, and what onto has already. It returns the copy of each commit and the new tip, which is ""
// if one conflicts.
func (r Repo) Replay(
	ctx context.Context, tip string, since []string, onto string,
) (newTip string, copies map[string]string, err error) {
	revisions := []string{tip, "^" + onto}
	for _, commit := range since {
		revisions = append(revisions, "^"+commit)
	}
	commits, err := r.revList(ctx, revisions, "--reverse", "--topo-order", "--no-merges", "--min-parents=1")
	if err != nil {
		return "", nil, err
	}
	copies = map[string]string{}
	for _, commit := range commits {
		tree, conflicts, err := r.Transplant(ctx, commit, []string{commit + "^"}, onto)
		if err != nil || len(conflicts) > 0 {
			return "", nil, err
		}
		before, err := r.TreeID(ctx, onto)
		if err != nil {
			return "", nil, err
		}
		if tree == before {
			continue
		}
		if onto, err = r.copyCommit(ctx, commit, tree, onto); err != nil {
			return "", nil, err
		}
		copies[commit] = onto
	}
	return onto, copies, nil
}

// copyCommit makes a commit with the author and the message of another.
func (r Repo) copyCommit(ctx context.Context, original, tree, parent string) (string, error) {
	out, err := r.line(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%an%n%ae%n%aI%n%B", original, "--")
	if err != nil {
		return "", err
	}
	f := strings.SplitN(out+"\n", "\n", 4)
	cmd := r.commitTree(ctx, tree, f[3], parent)
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME="+f[0], "GIT_AUTHOR_EMAIL="+f[1], "GIT_AUTHOR_DATE="+f[2])
	return trimmed(output(ctx, cmd))
}

// NewCommit makes a commit without a checkout, signed as the repository asks. No ref names it yet.
func (r Repo) NewCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return trimmed(output(ctx, r.commitTree(ctx, tree, message, parents...)))
}
