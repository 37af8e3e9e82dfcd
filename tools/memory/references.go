package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/source"
	"gate/domain/text"
	"gate/store/index"
	"gate/tools/memory/internal/excerpt"
	"gate/tools/project"
	"gate/tools/tool"
)

var referencesTool = tool.Read("memory_references",
	"List each line that uses, calls or implements a symbol. Unlike grep, it follows aliases and skips namesakes.",
	references)

type referenceKind string

const (
	uses            referenceKind = "uses"
	calls           referenceKind = "calls"
	implementations referenceKind = "implementations"
)

type referencesInput struct {
	tool.InProject
	Node   string        `json:"node" jsonschema:"maxLength=4096" jsonschema_description:"A name, an id or path:line."`
	Kind   referenceKind `json:"kind,omitempty" jsonschema:"enum=uses,enum=calls,enum=implementations,default=uses"`
	Limit  int           `json:"limit,omitempty" jsonschema:"minimum=1,maximum=1000,default=100"`
	Offset int           `json:"offset,omitempty" jsonschema:"minimum=0"`
}

type referencesOutput struct {
	Origin
	Node  string `json:"node"`
	Text  string `json:"text"`
	Total int    `json:"total"`
	// Possible has lines like those of Text that may mean the node. Notes say why.
	Possible  string   `json:"possible,omitempty"`
	Truncated bool     `json:"truncated,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Next      string   `json:"next,omitempty"`
}

func references(ctx context.Context, p *project.Project, in referencesInput) (referencesOutput, error) {
	return project.Recall(ctx, p, func(s *index.Snapshot) (referencesOutput, error) {
		at, err := locate(ctx, s, in.Node)
		if err != nil {
			return referencesOutput{}, err
		} else if at.isKey {
			return referencesOutput{}, fault.New(fault.InvalidArgument,
				"%s is a key, and the uses of keys are not recorded; look for its name with memory_grep", at.id)
		}
		want := wanted{offset: in.Offset, certain: in.Limit, possible: fewPossible}
		if in.Limit > shortList {
			want.possible = in.Limit
		}
		found, err := findReferences(ctx, s, at.Node, in.Kind, want)
		if in.Limit <= shortList {
			found.fit()
		}
		out := referencesOutput{
			Origin: originOf(s), Node: s.Graph().ID(at.Node),
			Text: joinQuotes(found.certain), Total: found.total,
			Possible: joinQuotes(found.possible), Notes: found.notes,
		}
		cut := tool.CutAt(in.Offset+len(found.certain), found.total)
		out.Truncated, out.Next = cut.Truncated, cut.Next
		return out, err
	})
}

// A quote is a line of source.
type quote struct {
	graph.Site
	text string
}

func joinQuotes(quotes []quote) string { return strings.Join(quoteLines(quotes), "\n") }

func quoteLines(quotes []quote) []string {
	lines := make([]string, len(quotes))
	for i, q := range quotes {
		lines[i] = fmt.Sprintf("%s:%d: %s", text.Line(q.Path), q.Line, q.text)
	}
	return lines
}

type foundReferences struct {
	certain, possible []quote
	total             int // of the certain ones, before they were cut
	notes             []string
}

// Up to a limit of shortList, an answer fits any client, and has fewPossible lines for each reason to think that
// they may mean a node.
const shortList, fewPossible = 100, 10

// wanted says how many lines to quote. Only the first page has possible ones.
type wanted struct{ offset, certain, possible int }

func findReferences(
	ctx context.Context, s *index.Snapshot, n graph.Node, kind referenceKind, want wanted,
) (found foundReferences, err error) {
	g, q := s.Graph(), quoter{Snapshot: s, kind: kind}
	if place := g.Place(n); place.Line > 0 {
		q.symbol = g.Declarations(n)[0]
	} else if kind != uses {
		return found, fault.New(fault.InvalidArgument,
			"%s is a %s, and only a symbol has %s; name one, or ask for its uses", place.ID, place.Kind, kind)
	}
	if kind == implementations {
		return findImplementations(ctx, s, n, want.offset, want.certain)
	}
	certain := g.Sites(n)
	if found.certain, found.total, err = q.quote(ctx, certain, want.offset, want.certain); err != nil {
		return found, err
	}
	switch others := len(certain) - found.total; {
	case others == 1:
		found.notes = append(found.notes, "1 other use was not judged a call; the kind uses lists it.")
	case others > 1:
		found.notes = append(found.notes, fmt.Sprintf(
			"%d other uses were not judged calls; the kind uses lists them.", others))
	}
	if want.offset > 0 {
		return found, nil
	}
	if err := found.addPossible(ctx, q, n, certain, want.possible); err != nil {
		return found, err
	}
	if bases := g.Bases(n); len(bases) > 0 {
		found.notes = append(found.notes, "It implements "+text.List(bases, 5)+".")
	}
	found.notes = append(found.notes, blindSpots(g, n)...)
	return found, nil
}

// fit leaves the last certain lines for the next call, where all would be more than a client takes.
func (found *foundReferences) fit() {
	room := maxTextBytes - jsonBytes(joinQuotes(found.possible))
	if fitting := max(1, len(fitLines(quoteLines(found.certain), room))); fitting < len(found.certain) {
		found.certain = found.certain[:fitting]
	}
}

// A quoter reads the lines that use a symbol.
type quoter struct {
	*index.Snapshot
	kind   referenceKind
	symbol graph.Declaration
}

// quote returns a page of the sites that are of the kind, and counts them all.
func (q quoter) quote(
	ctx context.Context, sites []graph.Site, offset, limit int,
) (quotes []quote, total int, err error) {
	total = len(sites)
	if q.kind != calls { // only a call is told by its text, so no other file need be read
		sites = page(sites, offset, limit)
	}
	var paths []string
	for _, site := range sites {
		paths = append(paths, site.Path)
	}
	slices.Sort(paths)
	files, err := q.Lines(ctx, slices.Compact(paths)...)
	if q.kind == calls {
		sites = slices.DeleteFunc(slices.Clone(sites), func(site graph.Site) bool {
			return !excerpt.Calls(site.Path, files[site.Path], site.Line, q.symbol)
		})
		total, sites = len(sites), page(sites, offset, limit)
	}
	_, name := source.SplitName(q.symbol.Name)
	for _, site := range sites {
		quotes = append(quotes, quote{
			site, text.Around(excerpt.Line(files[site.Path], site.Line), name, excerpt.MaxLine),
		})
	}
	return quotes, total, err
}

func page[T any](items []T, offset, limit int) []T {
	items = items[min(offset, len(items)):]
	return items[:min(limit, len(items))]
}

func findImplementations(
	ctx context.Context, s *index.Snapshot, n graph.Node, offset, limit int,
) (foundReferences, error) {
	all := s.Graph().Implementers(n)
	found, declarations := foundReferences{total: len(all)}, page(all, offset, limit)
	var paths []string
	for _, d := range declarations {
		paths = append(paths, d.Path)
	}
	files, err := s.Lines(ctx, slices.Compact(paths)...)
	for _, d := range declarations {
		lines := files[d.Path]
		found.certain = append(found.certain, quote{
			graph.Site{Path: d.Path, Line: excerpt.NameLine(lines, d)}, cmp.Or(excerpt.Signature(lines, d), d.Name),
		})
	}
	if len(all) == 0 {
		found.notes = []string{
			"None is declared. " +
				"A value that merely fits it, such as an object literal or a mock, would be among its uses.",
		}
	}
	return found, err
}
