package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// CommitChanges makes a commit of some of the checkout's changes, which no ref names yet.
// The checkout, its index and its branch stay as they are. It returns HEAD if those changes amount to nothing.
func (r Repo) CommitChanges(ctx context.Context, now Changes, paths []string, message string) (string, error) {
	scratch, err := r.tempDir()
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var present, absent strings.Builder
	for _, path := range paths {
		if now.Paths[path] {
			present.WriteString(path + "\x00")
		} else {
			absent.WriteString(path + "\x00")
		}
	}
	r.index = filepath.Join(scratch, "index")
	var out []byte
	for _, step := range []struct{ command, input string }{
		{"read-tree --no-sparse-checkout " + now.Head, ""},
		{"update-index --force-remove -z --stdin", absent.String()},
		{"update-index --add --remove --replace -z --stdin", present.String()},
		{"write-tree", ""},
	} {
		cmd := withoutHooks(durably(r.command(ctx, strings.Fields(step.command)...)))
		configure(cmd, "core.safecrlf=false")
		cmd.Stdin = strings.NewReader(step.input)
		if out, err = output(ctx, cmd); err != nil {
			return "", err
		}
	}
	tree := strings.TrimSpace(string(out))
	if before, err := r.line(ctx, "rev-parse", now.Head+"^{tree}"); err != nil || before == tree {
		return now.Head, err
	}
	return trimmed(output(ctx, r.asAuthor(ctx, "commit-tree", "-p", now.Head, "-m", message, tree)))
}

// Keep saves a commit from git's own clean-up for as long as work that was set aside is kept.
func (r Repo) Keep(ctx context.Context, commit string) error {
	_, err := output(ctx, withoutHooks(durably(r.command(ctx, "update-ref", asideRefs+commit[:12], commit))))
	return err
}

// Unfinished returns the operation, such as a merge, that the checkout is in the middle of, or "".
func (r Repo) Unfinished(ctx context.Context) (string, error) {
	gitDir, err := r.line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	for file, operation := range map[string]string{"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"} {
		if _, err := os.Stat(filepath.Join(gitDir, file)); err == nil {
			return operation, nil
		}
	}
	return "", nil
}
