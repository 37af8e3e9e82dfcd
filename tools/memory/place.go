package memory

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/keys"
	"gate/domain/text"
	"gate/store/index"
)

// A place is a node, or some lines of a file.
type place struct {
	graph.Node
	id    string
	spans [][2]int // the first and last lines of each part; nil for all of a file or folder
	isKey bool
}

func placeOf(g *graph.Graph, n graph.Node) place {
	at := place{Node: n, id: g.ID(n)}
	if g.Place(n).Line > 0 {
		at.spans = spansOf(g.Declarations(n))
	}
	return at
}

// spansOf joins the overloads that follow each other.
func spansOf(declarations []graph.Declaration) (spans [][2]int) {
	for _, d := range declarations {
		if last := len(spans) - 1; last >= 0 && d.Start <= spans[last][1]+2 {
			spans[last][1] = max(spans[last][1], d.End)
		} else {
			spans = append(spans, [2]int{d.Start, d.End})
		}
	}
	return spans
}

var lineSuffix = text.Pattern(`^(.+?):(\d{1,9})(?:-(\d{1,9})|:\d+)?:?$`)

// locate also reads what other answers print: path:line is the symbol or key that holds that line.
func locate(ctx context.Context, s *index.Snapshot, query string) (place, error) {
	query = strings.TrimSpace(query)
	if m := lineSuffix().FindStringSubmatch(query); m != nil && s.File(query) == nil {
		first, _ := strconv.Atoi(m[2]) // digits, by the pattern
		last, _ := strconv.Atoi(cmp.Or(m[3], m[2]))
		return locateLines(ctx, s, m[1], [2]int{first, last}, m[3] == "")
	}
	n, err := s.Resolve(query)
	if fault.Is(err, fault.NotFound) {
		return locateKey(ctx, s, query, err)
	} else if err != nil {
		return place{}, err
	}
	return placeOf(s.Graph(), n), nil
}

// locateLines returns some lines of a file, or with widen what holds the first of them.
func locateLines(ctx context.Context, s *index.Snapshot, name string, span [2]int, widen bool) (place, error) {
	g := s.Graph()
	file, err := s.Resolve(name)
	if err != nil {
		return place{}, err
	}
	if g.Place(file).Kind != "file" || span[0] < 1 || span[1] < span[0] {
		return place{}, fault.New(fault.InvalidArgument,
			"%q has no such lines; give a file and lines from 1, as in src/a.ts:10-40", text.Head(name, 200))
	}
	path := g.Path(file)
	files, err := s.Lines(ctx, path)
	if err != nil {
		return place{}, err
	}
	lines, known := files[path]
	if known && span[0] > len(lines) {
		return place{}, fault.New(fault.InvalidArgument, "%q has %d lines; ask for some of those", path, len(lines))
	} else if known {
		span[1] = min(span[1], len(lines))
	}
	if symbol := g.At(file, span[0]); widen && symbol != file {
		return placeOf(g, symbol), nil
	}
	if key, ok := keys.Of(path, lines).At(span[0]); widen && ok {
		return keyPlace(g, key.Name, key.Declaration), nil
	}
	return place{Node: file, id: path, spans: [][2]int{span}}, nil
}

func keyPlace(g *graph.Graph, name string, declarations ...graph.Declaration) place {
	path := declarations[0].Path
	file, _ := g.Node(path)
	return place{Node: file, id: path + "#" + name, spans: spansOf(declarations), isKey: true}
}

// locateKey returns the one key that a query means, or else the error that it is no node.
func locateKey(ctx context.Context, s *index.Snapshot, query string, noNode error) (place, error) {
	found, err := findKeys(ctx, s, query)
	switch {
	case err != nil:
		return place{}, err
	case len(found) == 0:
		return place{}, cmp.Or(noSuchKey(ctx, s, query), noNode)
	case len(found) == 1:
		return found[0].place, nil
	}
	ids := make([]string, len(found))
	for i, key := range found {
		ids[i] = key.id
	}
	return place{}, fault.New(fault.Ambiguous,
		"%d keys are named %q; pass the id of one: %s", len(ids), text.Head(query, 200), text.List(ids, 15))
}

// noSuchKey explains a query that names a file of a format with keys. For any other it returns nil.
func noSuchKey(ctx context.Context, s *index.Snapshot, query string) error {
	file, name, _ := strings.Cut(query, "#")
	n, err := s.Resolve(file)
	if err != nil || !keys.Supports(s.Graph().Path(n)) {
		return nil //nolint:nilerr // the caller has the error that it is no node
	}
	path := s.Graph().Path(n)
	files, err := s.Lines(ctx, path)
	if err != nil {
		return err
	}
	if len(keys.Of(path, files[path])) == 0 {
		return fault.New(fault.NotFound,
			"%q does not parse, is too large or has no keys; read some lines of it, or use memory_grep", path)
	}
	return fault.New(fault.NotFound, "%q has no key %q; join keys by dots, with no positions in lists, or read the file",
		path, text.Head(name, 200))
}

// A foundKey is a key, and the line that first names it.
type foundKey struct {
	place
	quote
}

// maxKeyFiles bounds the files that are parsed for a key whose file is not given.
const maxKeyFiles = 100

// findKeys lists the keys whose names end in a query, which may start with a file and "#".
func findKeys(ctx context.Context, s *index.Snapshot, query string) (found []foundKey, err error) {
	var paths []string
	if file, name, placed := strings.Cut(query, "#"); !placed {
		paths = s.Text(ctx).Holding(query)
	} else if n, err := s.Resolve(file); err == nil {
		paths, query = []string{s.Graph().Path(n)}, name
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !keys.Supports(path) })
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	paths = page(paths, 0, maxKeyFiles)
	files, err := s.Lines(ctx, paths...)
	for _, path := range paths {
		all := keys.Of(path, files[path])
		for _, name := range all.Named(query) {
			declarations := all.Under(name)
			line := declarations[0].Line
			first := quote{graph.Site{Path: path, Line: line}, files[path][line-1]}
			found = append(found, foundKey{keyPlace(s.Graph(), name, declarations...), first})
		}
	}
	return found, err
}

// holders returns a function that describes the symbol or key which holds a line of a file, or else the file.
func holders(s *index.Snapshot, path string, lines []string) func(line int) graph.Place {
	g, all := s.Graph(), keys.Of(path, lines)
	file, _ := g.Node(path)
	return func(line int) graph.Place {
		if key, ok := all.At(line); ok {
			return graph.Place{ID: key.ID(), Kind: keyKind}
		}
		return g.Place(g.At(file, line))
	}
}

const keyKind = "key"
