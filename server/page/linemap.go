package page

import (
	"context"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/text"
	"gate/store/git"
)

// maxMovedBytes bounds a file whose lines are followed from one commit to another.
const maxMovedBytes = 2 << 20

// A lineMap says where the lines of one commit are in a later one. A file that it lacks has not changed.
type lineMap map[string][]text.Edit

// mapLines compares the files that have a note or a mark.
func mapLines(ctx context.Context, repo git.Repo, from, to string, paths []string) (lineMap, error) {
	if from == "" || from == to || len(paths) == 0 {
		return nil, nil
	}
	if existing, err := repo.Existing(ctx, []string{from}); len(existing) == 0 {
		return nil, err // git has pruned it, so the numbers are the best that there is
	}
	differences, err := repo.Differences(ctx, from, to)
	if err != nil {
		return nil, err
	}
	differences = slices.DeleteFunc(differences, func(d git.Difference) bool {
		edited := d.Old.Exists() && d.New.Exists() && !d.Old.IsSubmodule() && !d.New.IsSubmodule()
		return !edited || !slices.Contains(paths, d.Path)
	})
	var hashes, before []string
	for _, d := range differences {
		hashes = append(hashes, d.Old.Hash, d.New.Hash)
	}
	m := lineMap{}
	return m, repo.Blobs(ctx, hashes, maxMovedBytes, func(i, _ int, content []byte) error {
		if lines := strings.Split(string(content), "\n"); i%2 == 0 {
			before = lines
		} else {
			m[differences[i/2].Path] = text.Diff(before, lines)
		}
		return nil
	})
}

// of returns where a line is now, or if it was changed, where its replacement begins.
func (m lineMap) of(path string, line int) (now int, kept bool) {
	now = line
	for _, edit := range m[path] {
		if line <= edit.Start {
			break
		} else if line <= edit.End {
			return edit.ReplStart + 1, false
		}
		now = line + edit.ReplEnd - edit.End
	}
	return now, true
}

// moveNotes moves notes from the lines of one commit to those of another.
func moveNotes(ctx context.Context, repo git.Repo, from, to string, notes []*note) error {
	var paths []string
	for _, n := range notes {
		if n.Line > 0 {
			paths = append(paths, n.Path)
		}
	}
	m, err := mapLines(ctx, repo, from, to, paths)
	for _, n := range notes {
		if n.Line > 0 {
			now, kept := m.of(n.Path, n.Line)
			n.Line, n.Since = now, !kept && !n.Old
		}
	}
	return err
}

// spans returns what is left of a span. Nothing is known of a line that has changed.
func (m lineMap) spans(s run.Span) (left []run.Span) {
	for line := s.Line; line <= s.EndLine; line++ {
		now, kept := m.of(s.Path, line)
		if last := len(left) - 1; kept && last >= 0 && left[last].EndLine == now-1 {
			left[last].EndLine = now
		} else if kept {
			left = append(left, run.Span{Path: s.Path, Line: now, EndLine: now})
		}
	}
	return left
}

// lines returns the tested and untested lines, where they are now.
func (m lineMap) lines(was run.Coverage) (moved run.Coverage) {
	moved.Lines = was.Lines
	for _, tested := range was.Tested {
		moved.Tested = append(moved.Tested, m.spans(tested)...)
	}
	for _, untested := range was.Untested {
		for _, span := range m.spans(untested.Span) {
			untested.Span = span
			moved.Untested = append(moved.Untested, untested)
		}
	}
	return moved
}
