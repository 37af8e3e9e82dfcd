package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gate/domain/fault"
)

// A Blob is a file as a tree holds it. The zero Blob is an absent file.
type Blob struct{ Mode, Hash string }

// Exists reports whether there is a file.
func (b Blob) Exists() bool { return b.Hash != "" }

// IsSubmodule reports whether the hash is that of another repository's commit.
func (b Blob) IsSubmodule() bool { return b.Mode == "160000" }

func blobOf(mode, hash string) Blob {
	if mode == "000000" {
		return Blob{}
	}
	return Blob{mode, hash}
}

// A Difference is a path at which two trees differ.
type Difference struct {
	Path     string
	Old, New Blob
}

// Differences compares two commits or trees.
func (r Repo) Differences(ctx context.Context, from, to string) ([]Difference, error) {
	return r.differences(ctx, "diff-tree", "-r", from, to)
}

// WorkingDifferences compares a commit with the tracked files as they are now. It reads none of them,
// so it also lists a file that was only touched, and leaves out the hashes of the new ones.
func (r Repo) WorkingDifferences(ctx context.Context, from string) ([]Difference, error) {
	return r.differences(ctx, "diff-index", from, "--")
}

func (r Repo) differences(ctx context.Context, command string, args ...string) ([]Difference, error) {
	fields, err := r.names(ctx, append([]string{
		command, "-z", "--raw", "--no-renames", "--ignore-submodules=none",
	}, args...)...)
	var differences []Difference
	// Each is ":<old mode> <new mode> <old hash> <new hash> <status>", and then its path.
	for i := 0; i+1 < len(fields); i += 2 {
		raw := strings.Fields(fields[i][1:])
		differences = append(differences, Difference{fields[i+1], blobOf(raw[0], raw[2]), blobOf(raw[1], raw[3])})
	}
	return differences, err
}

// TreeID returns the id of a commit's tree.
func (r Repo) TreeID(ctx context.Context, commit string) (string, error) {
	return r.line(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Export writes blobs into a folder as a checkout would, with its line ends and filters.
func (r Repo) Export(ctx context.Context, files map[string]Blob, dir string) error {
	if len(files) == 0 {
		return nil
	}
	scratch, err := os.MkdirTemp(dir, "index")
	if err != nil {
		return err
	}
	r.guard = r.guard.writing(dir)
	index := filepath.Join(scratch, "index")
	if err = r.setEntries(ctx, index, files); err == nil {
		_, err = r.withIndex(ctx, index, "",
			"checkout-index", "--all", "--force", "--prefix="+filepath.ToSlash(dir)+"/")
	}
	return errors.Join(err, os.RemoveAll(scratch))
}

// WriteIndex writes to a file the worktree's index, with other blobs or none at some paths.
func (r Repo) WriteIndex(ctx context.Context, gitDir string, files map[string]Blob, file string) error {
	if err := copyIndex(filepath.Join(gitDir, "index"), file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.guard = r.guard.writing(filepath.Dir(file))
	return r.setEntries(ctx, file, files)
}

func (r Repo) setEntries(ctx context.Context, index string, files map[string]Blob) error {
	var removals, additions []string
	for path, blob := range files {
		if blob.Exists() {
			additions = append(additions, fmt.Sprintf("%s %s\t%s\x00", blob.Mode, blob.Hash, path))
		} else {
			removals = append(removals, path+"\x00")
		}
	}
	if len(removals) > 0 {
		if _, err := r.withIndex(ctx, index, strings.Join(removals, ""), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if len(additions) == 0 {
		return nil
	}
	_, err := r.withIndex(ctx, index, strings.Join(additions, ""), "update-index", "-z", "--index-info")
	return err
}

// GitDir returns the worktree's own git folder, which has its HEAD and its index.
func (r Repo) GitDir(ctx context.Context) (string, error) {
	if r.pinned != "" {
		return r.pinned, nil
	}
	dir, err := r.line(ctx, "rev-parse", "--absolute-git-dir")
	return filepath.Clean(dir), err
}

// CommitTime returns when a commit was made.
func (r Repo) CommitTime(ctx context.Context, commit string) (time.Time, error) {
	out, err := r.line(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%cI", commit, "--")
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, out)
}

// Submodule returns the repository that is checked out at a path, if one is.
func (r Repo) Submodule(path string) (Repo, bool) {
	inner := Repo{Dir: filepath.Join(r.Dir, path), guard: r.guard.nested()}
	return inner, isCheckout(inner.Dir)
}

// Mentions lists, for each of some words, the text files of a commit that hold it.
func (r Repo) Mentions(ctx context.Context, commit string, words []string) (map[string][]string, error) {
	cmd := r.command(ctx, "grep",
		"-I", "-F", "-o", "-z", "--no-color", "--no-line-number", "--no-column", "--full-name", "-f", "-", commit)
	cmd.Stdin = strings.NewReader(strings.Join(words, "\n") + "\n")
	out, err := output(ctx, cmd)
	if exitCode(err) == 1 {
		return nil, nil
	}
	mentions := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		file, word, _ := strings.Cut(strings.TrimPrefix(strings.TrimSuffix(line, "\n"), commit+":"), "\x00")
		mentions[word] = slices.Compact(append(mentions[word], file))
	}
	return mentions, err
}

// SharedHistory returns the last commit that two commits share, and refuses if they share none.
func (r Repo) SharedHistory(ctx context.Context, from, to string) (string, error) {
	base, err := r.line(ctx, "merge-base", from, to)
	if exitCode(err) != 1 {
		return base, err
	}
	if shallow, _ := r.line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", fault.New(fault.NotFound, "this clone is shallow, and lacks the commit from which the work began; "+
			"run `git fetch --unshallow`, or in GitHub Actions set fetch-depth: 0")
	}
	return "", fault.New(fault.NotFound, "%.12s and HEAD share no history; name a ref from which the work began", from)
}

// copyIndex keeps the file's time, by which git knows whether an entry may hide an edit of the same moment.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// withIndex runs git on an index other than the worktree's own.
func (r Repo) withIndex(ctx context.Context, index, input string, args ...string) ([]byte, error) {
	r.index = index
	cmd := inParallel(withoutHooks(r.command(ctx, args...)))
	cmd.Stdin = strings.NewReader(input)
	return output(ctx, cmd)
}

// Checkouts lists the folders of the repository's worktrees, each before any that holds it.
// It reads git's records itself, since git trips over one that is half written.
func (r Repo) Checkouts() []string {
	folders := []string{r.Dir, r.Root()}
	records, _ := os.ReadDir(filepath.Join(r.Common, "worktrees")) // most have none
	for _, record := range records {
		if dotGit := linkTarget(filepath.Join(r.Common, "worktrees", record.Name(), "gitdir")); dotGit != "" {
			folders = append(folders, filepath.Dir(dotGit))
		}
	}
	slices.Sort(folders)
	slices.Reverse(folders)
	return slices.Compact(folders)
}
