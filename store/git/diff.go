package git

import (
	"bufio"
	"context"
	"io"
	"strconv"
	"strings"
)

// A FileChange is the size of a change to one file.
type FileChange struct {
	Path           string
	Added, Removed int
	Binary         bool
}

// FileChanges lists what differs between two commits.
func (r Repo) FileChanges(ctx context.Context, from, to string) ([]FileChange, error) {
	rows, err := r.names(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", from, to)
	changes := make([]FileChange, len(rows))
	for i, row := range rows {
		added, rest, _ := strings.Cut(row, "\t")
		removed, path, _ := strings.Cut(rest, "\t")
		changes[i] = FileChange{Path: path, Binary: added == "-"}
		changes[i].Added, _ = strconv.Atoi(added) // zero for a binary file
		changes[i].Removed, _ = strconv.Atoi(removed)
	}
	return changes, err
}

// Patch streams the unified diff of one file to read, which may stop early.
func (r Repo) Patch(ctx context.Context, from, to, path string, read func(*bufio.Reader) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.command(ctx, "diff-tree", "-r", "-p", "--no-renames", "--no-ext-diff", "--no-textconv", from, to, "--", path)
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return failure(ctx, cmd, err, "")
	}
	patch := bufio.NewReader(out)
	readErr := read(patch)
	if _, err := patch.Peek(1); err != io.EOF || readErr != nil {
		stop()
		_ = cmd.Wait() // it was killed, since nobody wants the rest
		return readErr
	}
	err = cmd.Wait()
	return failure(ctx, cmd, err, stderr.String())
}

// ChangedEntries is ChangedFiles, and also names the submodules that are new or have moved.
func (r Repo) ChangedEntries(ctx context.Context, from, to string) (files, submodules []string, err error) {
	fields, err := r.names(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to)
	// Each change is ":<old mode> <new mode> <old hash> <new hash> <status>", and then its path.
	for i := 0; i+1 < len(fields); i += 2 {
		files = append(files, fields[i+1])
		if strings.Fields(fields[i])[1] == "160000" {
			submodules = append(submodules, fields[i+1])
		}
	}
	return files, submodules, err
}
