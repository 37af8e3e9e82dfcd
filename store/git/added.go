package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A Range is the commits that a tip has and some others lack.
type Range struct {
	// Floor has the commits outside the range that are parents of one inside.
	Floor   []string
	commits []rangeCommit
}

type rangeCommit struct {
	ids     []string // its own, and then its parents'
	message string
}

// RangeOf returns the commits that tip has and the known ones lack. Those need not exist.
func (r Repo) RangeOf(ctx context.Context, tip string, known []string) (Range, error) {
	revisions := []string{tip}
	for _, commit := range known {
		if commit != "" {
			revisions = append(revisions, "^"+commit)
		}
	}
	cmd := r.command(ctx, "rev-list", "--ignore-missing", "--boundary", "--no-commit-header", "--encoding=UTF-8",
		"--format=%x00%m %H %P%n%B", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	out, err := output(ctx, cmd)
	var all Range
	for _, entry := range splitNUL(out) {
		header, message, _ := strings.Cut(entry, "\n")
		if mark, ids, _ := strings.Cut(header, " "); mark == "-" {
			all.Floor = append(all.Floor, strings.Fields(ids)[0])
		} else {
			all.commits = append(all.commits, rangeCommit{strings.Fields(ids), message})
		}
	}
	return all, err
}

// An Addition is a run of lines that a change adds to a file.
type Addition struct {
	Path string
	Line int // of the first
	Text string
}

// maxAdditionBytes bounds memory: a longer run comes in parts.
const maxAdditionBytes = 1 << 20

// Additions gives take all that each commit of a range adds to its first parent, in binary files too, whatever
// .gitattributes says. Messages and the names of new files come as additions with no path.
func (r Repo) Additions(ctx context.Context, commits Range, take func(Addition)) error {
	if len(commits.commits) == 0 {
		return nil
	}
	var pairs strings.Builder
	for _, c := range commits.commits {
		take(Addition{Text: c.message})
		fmt.Fprintln(&pairs, strings.Join(c.ids[:min(len(c.ids), 2)], " "))
	}
	cmd := r.command(ctx, "diff-tree", "--stdin", "--root", "--no-commit-id",
		"-r", "-p", "-U0", "-M", "--text", "--no-prefix", "--no-ext-diff", "--no-textconv")
	cmd.Stdin = strings.NewReader(pairs.String())
	var stderr strings.Builder
	cmd.Stderr = &stderr
	patch, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		err = errors.Join(readAdditions(bufio.NewReader(patch), take), cmd.Wait())
	}
	return failure(ctx, cmd, err, stderr.String())
}

func readAdditions(patch *bufio.Reader, take func(Addition)) error {
	var next Addition
	var added strings.Builder
	var names string
	flush := func() {
		next.Text = added.String()
		if next.Text != "" {
			take(next)
			next.Line += strings.Count(next.Text, "\n")
		}
		added.Reset()
	}
	for inHunk := false; ; {
		line, err := patch.ReadString('\n')
		switch {
		case err != nil:
			if flush(); err == io.EOF {
				return nil
			}
			return err
		case inHunk && line[0] == '+':
			if added.WriteString(line[1:]); added.Len() > maxAdditionBytes {
				flush()
			}
		case strings.HasPrefix(line, "@@ "):
			flush()
			_, after, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(after, "%d", &next.Line) // git always prints it
			inHunk = true
		case strings.HasPrefix(line, "diff "):
			flush()
			inHunk, names = false, line
		case strings.HasPrefix(line, "new file "):
			take(Addition{Text: names})
		case strings.HasPrefix(line, "rename to "):
			take(Addition{Text: line})
		case strings.HasPrefix(line, "+++ "):
			next.Path = strings.TrimRight(line[len("+++ "):], "\t\n")
			if plain, err := strconv.Unquote(next.Path); err == nil {
				next.Path = plain
			}
		}
	}
}

// Held reports of each text whether all of its lines are in the files of the commits. The texts stay off the
// command line.
func (r Repo) Held(ctx context.Context, commits, texts []string) (map[string]bool, error) {
	if len(commits) == 0 || len(texts) == 0 {
		return nil, nil
	}
	grep := []string{
		"grep", "--only-matching", "-h", "--text", "--no-color", "--fixed-strings", "--no-recurse-submodules", "-f", "-",
	}
	cmd := r.command(ctx, slices.Concat(grep, commits, []string{"--"})...)
	cmd.Stdin = strings.NewReader(strings.Join(filledLines(strings.Join(texts, "\n")), "\n") + "\n")
	out, err := output(ctx, cmd)
	if err != nil && exitCode(err) != 1 {
		return nil, err
	}
	found, held := string(out), map[string]bool{}
	for _, text := range texts {
		held[text] = !slices.ContainsFunc(filledLines(text), func(line string) bool {
			return !strings.Contains(found, line)
		})
	}
	return held, nil
}

// filledLines leaves out the empty ones, which as patterns would match everywhere.
func filledLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// Uncommit takes back the commit at head, which has these parents. Its changes stay in the files and the index.
func (w Worktree) Uncommit(ctx context.Context, head string, parents []string) error {
	return w.setParents(ctx, head, parents)
}
