package index

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/graph"
)

// Resolve is [graph.Graph.Resolve], and also takes a path in full, as agents often have it,
// or in another letter case, as macOS and Windows do.
func (s *Snapshot) Resolve(query string) (graph.Node, error) {
	query, inFull := s.Tree.Relative(query)
	n, err := s.resolve(query, inFull)
	if !fault.Is(err, fault.NotFound) {
		return n, err
	}
	path, _, _ := strings.Cut(query, "#")
	typed := strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(path), `\`, "/"), "./")
	if !inFull && !strings.ContainsAny(typed, "./") {
		return n, s.explainAbsence(typed, err) // a bare word is more likely a symbol, whose case counts everywhere
	}
	switch spellings := s.spellings(typed); {
	case len(spellings) == 0 || slices.Contains(spellings, typed):
		return n, s.explainAbsence(typed, err)
	case len(spellings) > 1:
		return n, fault.New(fault.Ambiguous, "no path has the letter case of %q; pass one of %q", typed, spellings)
	default:
		return s.resolve(spellings[0]+query[len(path):], inFull)
	}
}

func (s *Snapshot) resolve(query string, inFull bool) (graph.Node, error) {
	if dir, ok := s.Graph().Node(query + "/"); ok && inFull {
		return dir, nil
	}
	return s.Graph().Resolve(query)
}

// Relative returns a path in full as one from the worktree's top, if it leads there. Any other query stays as it is.
func (t Tree) Relative(query string) (inside string, ok bool) {
	top := t.Repo.Dir
	if typed := query[:min(len(query), len(top))]; typed != top && strings.EqualFold(typed, top) && isSameFile(typed, top) {
		top = typed
	}
	if inside, err := filepath.Rel(top, query); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside), true
	}
	return query, false
}

func isSameFile(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false for one that cannot be read
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// spellings lists the ways in which the revision's paths write some whole parts of a path, whatever their case.
func (r *Revision) spellings(parts string) (found []string) {
	for i := range r.Files {
		for rest, more := r.Files[i].Path, true; more; _, rest, more = strings.Cut(rest, "/") {
			if startsWithPath(rest, parts) && !slices.Contains(found, rest[:len(parts)]) {
				found = append(found, rest[:len(parts)])
			}
		}
	}
	return found
}

// startsWithPath reports whether a path is another, or lies in it, in any letter case.
func startsWithPath(path, start string) bool {
	if len(path) < len(start) || !strings.EqualFold(path[:len(start)], start) {
		return false
	}
	return len(path) == len(start) || path[len(start)] == '/' || strings.HasSuffix(start, "/")
}

// explainAbsence says why a path is not in memory, if it was left out. Otherwise it returns err.
func (r *Revision) explainAbsence(path string, err error) error {
	for _, e := range r.Excluded {
		if startsWithPath(path, strings.TrimSuffix(e.Path, "/")) {
			return fault.New(fault.NotFound,
				"%q is left out of memory (%s), so nothing is known of it; memory_status lists all that is", e.Path, e.Reason)
		}
	}
	return err
}
