package index

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"gate/domain/graph"
	"gate/domain/rank"
	"gate/store/git"
)

// Corpus returns the revision's files that have text, with their history.
func (s *Snapshot) Corpus() *rank.Corpus {
	if s.corpus == nil {
		s.corpus = s.newCorpus()
	}
	return s.corpus.Corpus
}

// Find returns the lines that have a phrase, and whether there may be more.
func (s *Snapshot) Find(ctx context.Context, phrase string) ([]rank.Occurrence, bool, error) {
	return s.Corpus().Find(textSource{ctx, s}, phrase)
}

// Text returns the content of the revision, as its graph reads it.
func (s *Snapshot) Text(ctx context.Context) graph.Text { return textSource{ctx, s} }

// Lines returns the lines of files by path, without their endings. It leaves out what [Snapshot.Contents] does.
func (s *Snapshot) Lines(ctx context.Context, paths ...string) (map[string][]string, error) {
	contents, err := s.Contents(ctx, paths...)
	lines := make(map[string][]string, len(contents))
	for path, content := range contents {
		lines[path] = splitLines(asTyped(path, content))
	}
	return lines, err
}

func splitLines(content []byte) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n"), "\n")
}

// asTyped gives the lines of a notebook's cells as they were typed. Jupyter saves each as a string on its own line.
func asTyped(path string, content []byte) []byte {
	if !strings.HasSuffix(path, ".ipynb") {
		return content
	}
	lines := splitLines(content)
	for i, line := range lines {
		var typed string
		if literal := strings.Trim(line, " \t,"); strings.HasPrefix(literal, `"`) && json.Unmarshal([]byte(literal), &typed) == nil {
			if typed = strings.TrimRight(typed, "\r\n"); !strings.Contains(typed, "\n") {
				lines[i] = typed
			}
		}
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// History is [git.Repo.History] for a path of the tree, which may lie in a submodule, or have moved since the commit.
func (t Tree) History(ctx context.Context, path string, lines git.Lines) iter.Seq2[git.Revision, error] {
	for _, dir := range slices.Backward(t.submodules) { // the innermost comes last
		if inside, ok := strings.CutPrefix(path, dir); ok {
			return t.repoAt(dir).History(ctx, "HEAD", cmp.Or(inside, "./"), lines, true)
		}
	}
	switch m, err := t.moveTo(ctx, path); {
	case err != nil:
		return func(yield func(git.Revision, error) bool) { yield(git.Revision{}, err) }
	case m.from != "":
		if was, committed := m.before(lines); committed {
			return t.Repo.History(ctx, t.Commit, m.from, was, false)
		}
		return func(func(git.Revision, error) bool) {}
	}
	_, edited := t.edits[path]
	return t.Repo.History(ctx, t.Commit, path, lines, edited)
}
