package page

import (
	"regexp"
	"slices"
	"strconv"
)

const (
	maxLineBytes  = 2000 // that are shown of a line
	maxPieceBytes = 200 << 10
	maxDiffBytes  = 600 << 10 // of all pieces on a page
	// A run of changed lines is held whole, so that each can be compared with its other form.
	maxHeldLines = 50_000
	maxHeldBytes = 32 << 20
	// contextLines are the unchanged lines that are shown on each side of a change.
	contextLines = 3
)

// A piece is what a page shows of one file's diff: a stretch of its changes, and the lines that are asked for
// by number. It is given every line of the file.
type piece struct {
	Hunks []*hunk
	Next  int // where the next piece starts, if there is one

	from, limit int // count the changed lines, with their context
	windows     []window
	tokens      *regexp.Regexp

	position  cursor
	held      []diffLine // changed lines, until their run ends
	heldBytes int
	recent    []diffLine // unchanged lines that may turn out to precede a change
	following int        // unchanged lines that are still to be shown after one
	outline   outline
	oldStart  []byte // of the old version, where a generator leaves its mark

	count, rows, bytes int
}

// HasLines reports whether there is anything to show.
func (p *piece) HasLines() bool {
	return slices.ContainsFunc(p.Hunks, func(h *hunk) bool { return len(h.Lines) > 0 })
}

// Digits returns how many the largest line number has.
func (p *piece) Digits() int {
	largest := 0
	for _, h := range p.Hunks {
		for i := range h.Lines {
			largest = max(largest, h.Lines[i].Old, h.Lines[i].New)
		}
	}
	return len(strconv.Itoa(largest))
}

// A window is some lines of one version of a file.
type window struct {
	first, last int
	old         bool
}

// A lineKind is also a class of the style sheet.
type lineKind string

const (
	added   lineKind = "added"
	removed lineKind = "removed"
	same    lineKind = "same"
	remark  lineKind = "remark" // of git's, on a mode or the end of the file
)

type diffLine struct {
	Kind     lineKind
	Old, New int // zero where the line is not on that side
	Sign     string
	Spans    []span
	Ending   string // LF or CRLF, where that has changed
	annotation

	at      int // its number in the new file, or that of the line which follows there
	text    string
	unread  int // bytes at its end
	crlf    bool
	near    bool // it is a change, or the context of one
	partner *diffLine
}

// add takes the next line of the patch, and reports whether more are wanted.
func (p *piece) add(raw string, unread int) bool {
	line, matters := p.position.advance(raw)
	line.unread = unread
	if line.Old > 0 && len(p.oldStart) < maxLineBytes {
		p.oldStart = append(p.oldStart, line.text+"\n"...)
	}
	switch {
	case !matters:
	case line.Kind == same:
		p.flush()
		line.near, p.following = p.following > 0, p.following-1
		if p.recent = append(p.recent, line); len(p.recent) > contextLines {
			p.settle(&p.recent[0])
			p.recent = slices.Delete(p.recent, 0, 1)
		}
	case line.Kind == remark && len(p.held) == 0 && p.position.inHunk: // both versions lack the last line feed
	case line.Kind == remark && !p.position.inHunk:
		p.flush()
		p.show(&line)
	default:
		p.held, p.heldBytes = append(p.held, line), p.heldBytes+len(raw)
		if len(p.held) >= maxHeldLines || p.heldBytes >= maxHeldBytes {
			p.flush()
		}
	}
	return p.Next == 0 || slices.ContainsFunc(p.windows, func(w window) bool {
		return w.last+contextLines >= min(p.position.old, p.position.new)
	})
}

// flush settles the held lines, after their context.
func (p *piece) flush() {
	if len(p.held) == 0 {
		return
	}
	pair(ofKind(p.held, removed), ofKind(p.held, added))
	for _, lines := range [][]diffLine{p.recent, p.held} {
		for i := range lines {
			lines[i].near = true
			p.settle(&lines[i])
		}
	}
	p.recent, p.held, p.heldBytes, p.following = p.recent[:0], nil, 0, contextLines
}

func (p *piece) end() {
	p.flush()
	for i := range p.recent {
		p.settle(&p.recent[i])
	}
	if last := len(p.Hunks) - 1; p.Next > 0 && last >= 0 && len(p.Hunks[last].Lines) == 0 {
		p.Hunks = p.Hunks[:last] // the next piece has the rest
	}
}

// settle shows a line, or leaves it out.
func (p *piece) settle(line *diffLine) {
	full := p.bytes > maxPieceBytes
	if line.near && p.Next == 0 && (full || p.count == p.from+p.limit) {
		p.Next = p.count
	}
	if line.near {
		p.count++
	}
	asked := slices.ContainsFunc(p.windows, func(w window) bool { return w.holds(line) })
	if line.near && p.count > p.from && p.Next == 0 || asked && !full && p.rows < p.limit+linesInAPiece {
		p.show(line)
	} else {
		p.skip(line)
	}
	p.outline.pass(line)
}

func (w window) holds(line *diffLine) bool {
	number := line.at
	if w.old {
		number = line.Old
	}
	return w.first <= number && number <= w.last
}

func (p *piece) show(line *diffLine) {
	if len(p.Hunks) == 0 {
		p.Hunks = []*hunk{{}}
	}
	h := p.Hunks[len(p.Hunks)-1]
	h.Lines = append(h.Lines, line.shown(p.tokens))
	if line.Kind != remark && (len(h.Lines) == 1 || line.Kind != same && !h.changes) {
		h.enclosing, h.changes = p.outline.around(line), line.Kind != same
	}
	p.rows, p.bytes = p.rows+1, p.bytes+min(len(line.text), maxLineBytes)
}

func (p *piece) skip(line *diffLine) {
	if len(p.Hunks) == 0 || len(p.Hunks[len(p.Hunks)-1].Lines) > 0 {
		p.Hunks = append(p.Hunks, &hunk{gap: window{first: line.at}})
	}
	h := p.Hunks[len(p.Hunks)-1]
	h.gap.last, h.Hidden, h.HidesChanges = line.at, h.Hidden+1, h.HidesChanges || line.Kind != same
}

// ofKind returns the first run of lines of a kind, in place.
func ofKind(lines []diffLine, kind lineKind) []diffLine {
	start := slices.IndexFunc(lines, func(line diffLine) bool { return line.Kind == kind })
	if start < 0 {
		return nil
	}
	end := start
	for end < len(lines) && lines[end].Kind == kind {
		end++
	}
	return lines[start:end]
}

// shown gives the line its colours and marks.
func (l diffLine) shown(tokens *regexp.Regexp) diffLine {
	long := len(l.text) > maxLineBytes
	if long || l.Kind == remark {
		tokens = nil
	}
	l.Spans = highlight(tokens, l.text)
	compared := false
	if other := l.partner; other != nil {
		changed, length := changedWords(l.text, other.text), 0
		for _, words := range changed {
			length += words.end - words.start
		}
		// Marks on most of a short line say nothing that its colour does not.
		if compared = long || 3*length <= 2*len(l.text); compared {
			l.Spans = mark(l.Spans, changed)
		}
		if l.crlf != other.crlf {
			l.Ending = "LF"
		}
		if l.crlf && !other.crlf {
			l.Ending = "CRLF"
		}
	}
	if long {
		l.Spans = shorten(l.Spans, compared)
	}
	if l.unread > 0 {
		l.Spans = append(l.Spans, span{Omitted: l.unread})
	}
	return l
}
