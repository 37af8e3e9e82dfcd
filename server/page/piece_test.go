package page

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/source"
	"gate/domain/text"
)

func fill(p *piece, patch []string) *piece {
	for _, raw := range append([]string{"@@ -1 +1 @@"}, patch...) {
		if !p.add(raw, 0) {
			break
		}
	}
	p.end()
	return p
}

// Whatever the limit, the pieces have each change once between them, and each has the lines that are asked for.
func TestPiecesLoseNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var patch, changes, seen []string
		newLines := 0
		for i := range 1 + random.IntN(80) {
			line := fmt.Sprint(string("        +-"[random.IntN(10)]), i)
			if patch = append(patch, line); line[0] != ' ' {
				changes = append(changes, line)
			}
			if line[0] != '-' {
				newLines++
			}
		}
		limit, asked := 1+random.IntN(20), 1+random.IntN(80)
		for from, more := 0, true; more; {
			p := fill(&piece{from: from, limit: limit}, patch)
			for _, h := range p.Hunks {
				for _, line := range h.Lines {
					if line.Kind != same {
						seen = append(seen, line.Sign+line.text)
					}
				}
			}
			noted := fill(&piece{from: from, limit: limit, windows: []window{{first: asked, last: asked}}}, patch)
			has := slices.ContainsFunc(noted.Hunks, func(h *hunk) bool {
				return slices.ContainsFunc(h.Lines, func(line diffLine) bool { return line.New == asked })
			})
			if has != (asked <= newLines) || noted.Next != p.Next {
				t.Fatalf("line %d of %q is shown: %v, from %d with a limit of %d", asked, patch, has, from, limit)
			}
			from, more = p.Next, p.Next > 0
		}
		if !slices.Equal(seen, changes) {
			t.Fatalf("pieces of %d lines show %q of %q", limit, seen, patch)
		}
	}
}

func TestAHunkIsHeadedByWhatItChanges(t *testing.T) {
	decls := []source.Decl{
		{Name: "Cart", DocLine: 1, Line: 1, EndLine: 5}, {Name: "Cart.net", DocLine: 2, Line: 2, EndLine: 3},
		{Name: "Cart.total", DocLine: 4, Line: 4, EndLine: 5},
	}
	for want, c := range map[string]struct {
		patch string
		decls []source.Decl
	}{
		"Cart.total": {" class Cart:\n   def net():\n     a()\n   def total():\n-    return 2\n+    return 3", decls},
		"Cart.net":   {" class Cart:\n   def net():\n     pay()\n-    return 1\n   def total():\n     return 3", decls},
		"":           {" class Cart:\n   def net():\n     pay()\n   def total():\n     return 3\n-RATE = 1", decls},
		`it("refunds", () => {`: {
			patch: " describe(() => {\n   it(\"refunds\", () => {\n     if (paid) {\n-      a();\n+      b();",
		},
	} {
		h := fill(&piece{limit: 100}, strings.Split(c.patch, "\n")).Hunks
		last := h[len(h)-1]
		if last.head(c.decls); last.Heading != want {
			t.Errorf("got %q, want %q", last.Heading, want)
		}
	}
}

func TestWideningAgainGoesOnFromWhereItWas(t *testing.T) {
	shown := []string{"abc.1.20", "abc.81.100", "def.21.40", "nonsense"}
	q := parseDiffQuery("/runs/r", url.Values{"show": shown, "whole": {"yes"}})
	h := &hunk{Hidden: 60, gap: window{first: 21, last: 80}, Lines: []diffLine{{}}}
	q.widen(h, "abc", false, "here")
	if want := "/runs/r?show=def.21.40&show=abc.1.40&show=abc.61.100&whole=yes#here"; h.More != want {
		t.Errorf("got %s, want %s", h.More, want)
	}
}

func TestMarksFollowTheirLines(t *testing.T) {
	m := lineMap{"a": text.Diff(strings.Fields("one two three four"), strings.Fields("new one two 3 3 four"))}
	got := m.lines(run.Coverage{Tested: []run.Span{{Path: "a", Line: 1, EndLine: 4}, {Path: "b", Line: 7, EndLine: 8}}})
	if want := "[{a 2 3} {a 6 6} {b 7 8}]"; fmt.Sprint(got.Tested) != want {
		t.Errorf("got %v, want %s", got.Tested, want)
	}
}
