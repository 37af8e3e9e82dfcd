package git

import (
	"bufio"
	"context"
	"io"
	"slices"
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
		changes[i] = changeOf(row)
	}
	return changes, err
}

// changeOf reads a row of --numstat.
func changeOf(row string) FileChange {
	added, rest, _ := strings.Cut(row, "\t")
	removed, path, _ := strings.Cut(rest, "\t")
	change := FileChange{Path: path, Binary: added == "-"}
	change.Added, _ = strconv.Atoi(added) // zero for a binary file
	change.Removed, _ = strconv.Atoi(removed)
	return change
}

// Patch streams the unified diff of one file to read, which may stop early.
func (r Repo) Patch(ctx context.Context, from, to, path string, read func(*bufio.Reader) error) error {
	return r.streamPatch(ctx, read, "--no-renames", from, to, "--", path)
}

// An Edit is a change to one file, which may have moved.
type Edit struct {
	FileChange
	From     string // the path that it had, if it was renamed
	Old, New Blob
}

// editOptions make Edits and Patches agree on the files and their order.
var editOptions = []string{"--find-renames", "--ignore-submodules=none"}

// Edits lists what differs between two commits or trees, as a person would tell it.
func (r Repo) Edits(ctx context.Context, from, to string) (edits []Edit, err error) {
	fields, err := r.names(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--numstat"}, editOptions, []string{from, to})...)
	if err != nil {
		return nil, err
	}
	// First each is ":<old mode> <new mode> <old hash> <new hash> <status>", and then its path, or both paths of a rename.
	for len(fields) > 0 && fields[0][0] == ':' {
		raw := strings.Fields(fields[0][1:])
		edit := Edit{Old: blobOf(raw[0], raw[2]), New: blobOf(raw[1], raw[3])}
		if raw[4][0] == 'R' {
			edit.From, fields = fields[1], fields[1:]
		}
		edit.Path, fields = fields[1], fields[2:]
		edits = append(edits, edit)
	}
	// Then each has its counts. The paths of a rename follow as fields of their own.
	for i := range edits {
		edit := &edits[i]
		change := changeOf(fields[0])
		change.Path = edit.Path
		edit.FileChange, fields = change, fields[1:]
		if edit.From != "" {
			fields = fields[2:]
		}
	}
	return edits, nil
}

// Patches streams the unified diffs of Edits, in their order, to read, which may stop early.
// They have all of a file as context.
// Each begins with a line "diff --git". A file that changes its type has two, which begin with the same line.
func (r Repo) Patches(ctx context.Context, from, to string, read func(*bufio.Reader) error) error {
	return r.streamPatch(ctx, read, slices.Concat(editOptions, []string{"--unified=100000000", from, to})...)
}

func (r Repo) streamPatch(ctx context.Context, read func(*bufio.Reader) error, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.command(ctx, append([]string{"diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv"}, args...)...)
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
