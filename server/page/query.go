package page

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// widening is how many lines a click shows at each end of a gap.
	widening = 20
	// maxExpansions bounds a link, which every line has.
	maxExpansions = 16
)

// A diffQuery is how the reader has asked to see a diff. It is all in the address, so it needs no script.
type diffQuery struct {
	address string     // the page's path
	others  url.Values // the parameters that are not below
	shown   []expansion
	writeOn string // the id of the line that has a field for a comment
}

// An expansion is lines of a file that the reader has asked for.
type expansion struct {
	file string // its key
	window
}

func parseDiffQuery(address string, query url.Values) diffQuery {
	q := diffQuery{address: address, others: url.Values{}, writeOn: query.Get("on")}
	for _, name := range []string{"whole", "files", "file", "from"} {
		if query.Has(name) {
			q.others.Set(name, query.Get(name))
		}
	}
	for _, value := range query["show"] {
		var e expansion
		fields := strings.ReplaceAll(value, ".", " ")
		if _, err := fmt.Sscanf(fields, "%12s %d %d", &e.file, &e.first, &e.last); err == nil {
			q.shown = widened(q.shown, e)
		}
	}
	return q
}

// widened adds expansions, and joins each with those that it touches.
func widened(shown []expansion, more ...expansion) []expansion {
	for _, e := range more {
		shown = slices.DeleteFunc(slices.Clone(shown), func(other expansion) bool {
			touches := other.file == e.file && other.first <= e.last+1 && e.first <= other.last+1
			if touches {
				e.first, e.last = min(e.first, other.first), max(e.last, other.last)
			}
			return touches
		})
		shown = append(shown[max(0, len(shown)+1-maxExpansions):], e)
	}
	return shown
}

// link returns the address of the same page with some expansions, and an element to go to, if any.
func (q diffQuery) link(shown []expansion, anchor string) string {
	query := maps.Clone(q.others)
	for _, e := range shown {
		query.Add("show", fmt.Sprintf("%s.%d.%d", e.file, e.first, e.last))
	}
	if anchor != "" {
		anchor = "#" + anchor
	}
	return q.address + "?" + query.Encode() + anchor
}

// widen gives a hunk the links that show what is hidden before it. Anchor is a line that stays in view.
func (q diffQuery) widen(h *hunk, file string, isFirst bool, anchor string) {
	open := func(windows ...window) string {
		shown := q.shown
		for _, w := range windows {
			shown = widened(shown, expansion{file, w})
		}
		return q.link(shown, anchor)
	}
	if h.Hidden <= linesInAPiece {
		h.All = open(h.gap)
	}
	top, bottom := h.gap, h.gap
	top.last, bottom.first = top.first+widening-1, bottom.last-widening+1
	switch {
	case h.Hidden <= 2*widening:
	case isFirst:
		h.More = open(bottom)
	case len(h.Lines) == 0:
		h.More = open(top)
	default:
		h.More = open(top, bottom)
	}
}

// number reads a position from the query. Anything else means the start.
func number(v visit, name string) int {
	n, _ := strconv.ParseUint(v.URL.Query().Get(name), 10, 30)
	return int(n)
}
