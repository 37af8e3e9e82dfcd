package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"gate/domain/text"
)

// Lines are the lines of a file from Start to End, counted from 1. The zero value means all.
type Lines struct{ Start, End int }

// A Revision is a commit in the history of some code.
type Revision struct{ Commit, Date, Message string }

// History yields the commits that changed a path or some of its lines, newest
// first, back from commit and through renames of the file. With edited, the
// lines are those of the worktree's copy. Merges are left out.
//
// `git log -L` sorts all of history before it prints anything. This follows the
// lines through the patches of each commit, and so stops when the caller does.
func (r Repo) History(ctx context.Context, commit, path string, lines Lines, edited bool) iter.Seq2[Revision, error] {
	return func(yield func(Revision, error) bool) {
		w := &lineWalk{repo: r, whole: lines == Lines{}, yield: yield}
		if err := w.run(ctx, commit, path, lines, edited); err != nil && !errors.Is(err, errEnough) {
			yield(Revision{}, err)
		}
	}
}

var errEnough = errors.New("no more is wanted")

// A lineWalk follows lines back through the versions of a file.
type lineWalk struct {
	repo  Repo
	whole bool
	start Lines            // in the version that the walk meets first
	known map[string]Lines // by blob
	yield func(Revision, error) bool
}

// patchFlags pin what a user's settings could change about a patch.
var patchFlags = []string{"-p", "-U0", "--inter-hunk-context=0", "--full-index", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames"}

func (w *lineWalk) run(ctx context.Context, commit, path string, lines Lines, edited bool) (err error) {
	if w.start = lines; edited && !w.whole {
		err = w.repo.unmarked(ctx, func(view Repo, _ []string) error {
			return view.patches(ctx, diffOf(commit, "--", path), func(p patch) error {
				w.start, _ = lines.before(p.hunks)
				return nil
			})
		})
		if w.start == (Lines{}) {
			return err // they are not committed
		}
	}
	for path != "" && err == nil {
		commit, path, err = w.follow(ctx, commit, path)
	}
	return err
}

// follow walks the log of a path. If the file came from another, it says where to go on.
func (w *lineWalk) follow(ctx context.Context, commit, path string) (parent, origin string, err error) {
	// A log with the patches of merges would not simplify history, and so show every merge that passes the file on.
	commits := []string{"rev-list", commit, "--", path}
	show := []string{"diff-tree", "--stdin", "--format=%x00%H %as %P%n%B%x00", "--encoding=UTF-8", "--root", "-r"}
	switch {
	case strings.HasSuffix(path, "/"):
		show = append(show, "--no-patch")
	case w.whole:
		show = append(show, patchFlags...)
	default: // the patches of a merge say where the lines are on each side
		show = append(append(show, patchFlags...), "-m")
	}
	var first patch
	err = w.repo.patches(ctx, [][]string{commits, append(show, "--", path)}, func(p patch) error {
		if p.creates() && !p.merge {
			first = p
			return io.EOF
		}
		return w.visit(p)
	})
	if err != nil || !first.creates() {
		return "", "", err
	}
	origin, blob, err := w.repo.renamedFrom(ctx, first.Commit, path)
	switch {
	case err != nil:
		return "", "", err
	case blob == first.to:
		return first.Commit + "^", origin, nil // only its name changed
	case origin != "":
		err = w.repo.patches(ctx, diffOf(blob, first.to), func(p patch) error {
			first.from, first.hunks = blob, p.hunks
			return nil
		})
	}
	if err == nil {
		err = w.visit(first)
	}
	return first.Commit + "^", origin, err
}

func (w *lineWalk) visit(p patch) error {
	before, touched := Lines{}, true
	if !w.whole {
		if w.known == nil && p.to != "" {
			w.known = map[string]Lines{p.to: w.start}
		}
		after, there := w.known[p.to]
		if !there {
			return nil // only its mode changed, or this side of a merge lacks the lines
		}
		if before, touched = after.before(p.hunks); before != (Lines{}) {
			w.known[p.from] = before
		}
	}
	if p.merge {
		return nil
	}
	if touched && !w.yield(p.Revision, nil) || !w.whole && before == (Lines{}) {
		return errEnough
	}
	return nil
}

func diffOf(args ...string) [][]string {
	return [][]string{slices.Concat([]string{"diff"}, patchFlags, args)}
}

// renamedFrom returns the file that a commit renamed to path, if any.
func (r Repo) renamedFrom(ctx context.Context, commit, path string) (origin, blob string, err error) {
	fields, err := r.names(ctx, "diff-tree", "-r", "-z", "--raw", "--no-commit-id", "-M", "--diff-filter=R", commit)
	// Each is ":<old mode> <new mode> <old hash> <new hash> <status>", and then both paths.
	for ; len(fields) >= 3; fields = fields[3:] {
		if fields[2] == path {
			return fields[1], strings.Fields(fields[0])[2], err
		}
	}
	return "", "", err
}

// A patch is the change to one file, and its commit if it comes from a log.
type patch struct {
	Revision
	merge    bool
	from, to string // blobs
	hunks    []hunk
}

func isNoBlob(hash string) bool { return hash != "" && strings.Trim(hash, "0") == "" }

func (p patch) creates() bool { return isNoBlob(p.from) }

// A hunk replaces old lines by new ones. A side with no lines ends just before it starts.
type hunk struct{ old, new Lines }

// before returns where lines were before some hunks, and whether any hunk touches them.
func (l Lines) before(hunks []hunk) (was Lines, touched bool) {
	was = l
	for _, h := range hunks {
		shift := h.old.End - h.new.End
		switch {
		case h.new.End < l.Start:
			was = Lines{l.Start + shift, l.End + shift}
		case h.new.Start <= l.End:
			touched, was.End = true, max(l.End+shift, h.old.End)
			if h.new.Start <= l.Start {
				was.Start = h.old.Start
			}
		}
	}
	if was.End < was.Start {
		return Lines{}, touched
	}
	return was, touched
}

var hunkHeader = text.Pattern(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

func hunkSide(start, count []byte) Lines {
	first, _ := strconv.Atoi(string(start)) // digits, by the pattern
	n, err := strconv.Atoi(string(count))
	if err != nil {
		n = 1 // git leaves that count out
	}
	if n == 0 {
		first++
	}
	return Lines{first, first + n - 1}
}

// patches runs git commands, each of which reads what the one before it prints, and calls f
// with each patch of the last until f fails. With io.EOF, f just stops them.
func (r Repo) patches(ctx context.Context, pipeline [][]string, f func(patch) error) (err error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	var out io.Reader
	var waits []func() error
	for _, args := range pipeline {
		var stderr strings.Builder
		cmd := r.command(reading, args...)
		cmd.Env, cmd.Stdin, cmd.Stderr = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1", "GIT_NO_LAZY_FETCH=1", "GIT_FLUSH=1"), out, &stderr
		if out, err = cmd.StdoutPipe(); err == nil {
			err = cmd.Start()
		}
		if err = failure(ctx, cmd, err, ""); err != nil {
			break
		}
		waits = append(waits, func() error {
			err := cmd.Wait()
			return failure(ctx, cmd, err, stderr.String())
		})
	}
	if err == nil {
		err = readPatches(bufio.NewReader(out), f)
	}
	for _, wait := range slices.Backward(waits) {
		if err != nil {
			stop() // nobody wants the rest
		}
		err = cmp.Or(err, wait())
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func readPatches(in *bufio.Reader, f func(patch) error) error {
	var p patch
	flush := func() (err error) {
		if p.Commit != "" || p.to != "" {
			err = f(p)
		}
		p = patch{}
		return err
	}
	for {
		next, err := in.Peek(1)
		if err != nil {
			return flush() // how git ended says whether that was all
		}
		if next[0] == 0 {
			if err := flush(); err != nil {
				return err
			}
			p.Revision, p.merge = readRevision(in)
			continue
		}
		line, _ := in.ReadBytes('\n')
		if blobs, ok := bytes.CutPrefix(line, []byte("index ")); ok {
			p.from, p.to, _ = strings.Cut(string(bytes.Fields(blobs)[0]), "..")
		} else if m := hunkHeader().FindSubmatch(line); m != nil {
			p.hunks = append(p.hunks, hunk{hunkSide(m[1], m[2]), hunkSide(m[3], m[4])})
		}
		// A new file is one hunk. Git would next search all the rest of history in silence.
		if p.creates() && len(p.hunks) > 0 {
			if err := flush(); err != nil {
				return err
			}
		}
	}
}

func readRevision(in *bufio.Reader) (r Revision, merge bool) {
	_, _ = in.Discard(1)
	header, _ := in.ReadString(0)
	header, r.Message, _ = strings.Cut(strings.TrimSuffix(header, "\x00"), "\n")
	r.Commit, header, _ = strings.Cut(header, " ")
	r.Date, header, _ = strings.Cut(header, " ")
	return r, strings.Contains(header, " ")
}

// AddedFiles lists the files that one commit has and another, earlier one lacks.
func (r Repo) AddedFiles(ctx context.Context, from, to string) ([]string, error) {
	return r.names(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", from, to)
}
