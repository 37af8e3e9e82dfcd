package capsule

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/rank"
	"gate/domain/text"
)

const (
	maxLineBytes = 300
	// An excerpt that matches this much less than its file's best is padding.
	leastShare = 0.35
)

// A section is what a capsule says of one file.
type section struct {
	Candidate
	file  File
	notes [numNotes]string
	fence string
	shown []bool // by line, from 0; one more at the end stays false
}

const (
	symbolsNote = iota
	dependentsNote
	testsNote
	numNotes
)

func newSection(c Candidate) *section {
	file := File{Path: c.Path, Score: c.Score}
	if c.Pinned {
		file.Reasons = append(file.Reasons, "named")
	}
	if c.Covers != "" {
		file.Reasons = append(file.Reasons, "tests "+c.Covers)
	}
	for _, reason := range c.Reasons {
		file.Reasons = append(file.Reasons, reason.Signal.String())
	}
	return &section{Candidate: c, file: file, fence: fenceFor(c.Lines), shown: make([]bool, len(c.Lines)+1)}
}

func (s *section) heading() string { return "\n## " + label(s.Path) }

func (s *section) headingCost() float64 { return cost(s.file) + lineCost(s.heading()) }

func (s *section) details(p Profile) []detail {
	details := []detail{
		s.note(dependentsNote, "Used by: ", s.Dependents, p.related, p.structure),
		s.note(testsNote, "Tests: ", s.Tests, p.related, p.structure),
	}
	excerpts := 0
	for i, passage := range s.Passages[:min(len(s.Passages), p.excerpts)] {
		// A file that is here for another reason than its words is shown from the top.
		share := leastShare
		if best := s.Passages[0].Score; best > 0 {
			share = passage.Score / best
		}
		if share < leastShare && !s.Pinned {
			break
		}
		worth := max(share, leastShare) / (1 + float64(i)/2)
		details = append(details, detail{worth, func(room float64) float64 { return s.show(passage, p.excerptLines, room) }})
		excerpts++
	}
	var symbols []string
	for _, passage := range s.Passages {
		if passage.Decl != nil {
			symbols = append(symbols, fmt.Sprintf("%s:%d", passage.Decl.Name, passage.Decl.Line))
		}
	}
	if excerpts < len(s.Passages) {
		details = append(details, s.note(symbolsNote, "Symbols: ", symbols, p.symbols, p.structure))
	}
	return details
}

func (s *section) note(slot int, title string, items []string, limit int, worth float64) detail {
	return detail{worth, func(room float64) float64 {
		for limit = min(limit, len(items)); limit > 0; limit /= 2 {
			note := title + label(text.List(items, limit))
			if price := lineCost(note); price <= room {
				s.notes[slot] = note
				return price
			}
		}
		return 0
	}}
}

// show adds a passage. One that is too long shrinks to the line that declares
// it and those around its best match.
func (s *section) show(p rank.Passage, limit int, room float64) float64 {
	for size := min(limit, p.End-p.Start+1); size > 0; size = size * 2 / 3 {
		start := max(p.Start, min(p.Line-size/2, p.End-size+1))
		spans := [][2]int{{start, start + size - 1}}
		if p.Decl != nil && (int(p.Decl.Line) < start || int(p.Decl.Line) >= start+size) {
			spans = append(spans, [2]int{int(p.Decl.Line), int(p.Decl.Line)})
		}
		if price := s.price(spans); price <= room {
			for _, span := range spans {
				for line := span[0]; line <= span[1]; line++ {
					s.shown[line-1] = true
				}
			}
			if p.Decl != nil && !slices.Contains(s.file.Symbols, p.Decl.Name) {
				s.file.Symbols = append(s.file.Symbols, p.Decl.Name)
			}
			return price
		}
	}
	return 0
}

func (s *section) price(spans [][2]int) (price float64) {
	if !slices.Contains(s.shown, true) {
		price = 2 * lineCost(s.fence)
	}
	for _, span := range spans {
		price += lineCost(marker(len(s.Lines), len(s.Lines)))
		for _, line := range s.Lines[span[0]-1 : span[1]] {
			price += lineCost(quote(line))
		}
	}
	return price
}

// fenceFor is longer than any fence in the lines, so that none of them can end an excerpt.
func fenceFor(lines []string) string {
	fence := "```"
	for _, line := range lines {
		for strings.Contains(line[:min(len(line), maxLineBytes)], fence) {
			fence += "`"
		}
	}
	return fence
}

func marker(first, last int) string { return fmt.Sprintf("@@ lines %d-%d", first, last) }

func (s *section) render(out *strings.Builder) {
	fmt.Fprintln(out, s.heading())
	for _, note := range s.notes {
		if note != "" {
			fmt.Fprintln(out, note)
		}
	}
	if !slices.Contains(s.shown, true) {
		return
	}
	fmt.Fprintln(out, s.fence)
	for i, line := range s.Lines {
		if !s.shown[i] {
			continue
		}
		if i == 0 || !s.shown[i-1] {
			fmt.Fprintln(out, marker(i+1, i+slices.Index(s.shown[i:], false)))
		}
		fmt.Fprintln(out, quote(line))
	}
	fmt.Fprintln(out, s.fence)
}

func quote(line string) string { return clean(text.Head(line, maxLineBytes)) }

// clean makes text survive JSON unchanged, whatever its line endings and encoding.
func clean(s string) string { return strings.ToValidUTF8(strings.ReplaceAll(s, "\r", ""), "\uFFFD") }

// label keeps a name on its line.
func label(name string) string { return strings.ReplaceAll(text.Visible(name), "\n", "<U+000A>") }
