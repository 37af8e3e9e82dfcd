package page

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	maxLineBytes  = 2000 // that are shown of a line
	maxPieceBytes = 200 << 10
	maxDiffBytes  = 600 << 10 // of all pieces on a page
	// A run of changed lines is held whole, so that each can be compared with its other form.
	maxHeldLines = 50_000
	maxHeldBytes = 32 << 20
)

// A piece is a stretch of one file's diff.
type piece struct {
	Lines []diffLine
	Next  int // where the next piece starts, if there is one

	from, limit int
	tokens      *regexp.Regexp
	position    cursor
	count       int // of lines so far, shown or not
	bytes       int
	held        []diffLine
	heldBytes   int
}

// A lineKind is also a class of the style sheet.
type lineKind string

const (
	added   lineKind = "added"
	removed lineKind = "removed"
	same    lineKind = "same"
)

type diffLine struct {
	Kind     lineKind // or "note"
	Old, New int      // zero where the line is not on that side
	Sign     string
	Spans    []span
	Ending   string // LF or CRLF, where that has changed

	text    string
	unread  int // bytes at its end
	crlf    bool
	partner *diffLine
}

// readPieces fills the pieces that the files ask for, in one run of git. Those that find no room are taken away.
func (c *comparison) readPieces(ctx context.Context, files []fileView) error {
	wanted := map[int]*fileView{}
	for i := range files {
		wanted[files[i].index] = &files[i]
	}
	err := c.repo.Patches(ctx, c.From, c.To, func(patch *bufio.Reader) error {
		var header string
		var file *fileView
		for index, room := -1, maxDiffBytes; len(wanted) > 0 && room > 0; {
			raw, unread, err := readLine(patch)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			next := strings.HasPrefix(raw, "diff --git ") && raw != header
			if file != nil && (next || err != nil || !file.Piece.add(raw, unread)) {
				file.Piece.flush()
				delete(wanted, index)
				room, file = room-file.Piece.bytes, nil
			}
			if err != nil {
				break
			}
			if next {
				index++
				header, file = raw, wanted[index]
			}
		}
		return nil
	})
	for _, file := range wanted {
		file.Piece = nil
	}
	return err
}

// readLine reads a line without its line feed, and says how much of it was too long to keep.
func readLine(r *bufio.Reader) (line string, unread int, err error) {
	var kept strings.Builder
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var chunk []byte
		if chunk, err = r.ReadSlice('\n'); kept.Len() < maxHeldBytes/4 {
			kept.Write(chunk)
		} else {
			unread += len(chunk)
		}
	}
	return strings.TrimSuffix(kept.String(), "\n"), unread, err
}

// add takes the next line of the patch, and reports whether more are wanted.
func (p *piece) add(raw string, unread int) bool {
	line, shown := p.position.advance(raw)
	if !shown {
		return true
	}
	line.unread = unread
	p.held, p.heldBytes = append(p.held, line), p.heldBytes+len(raw)
	if line.Kind == "same" || strings.HasPrefix(raw, "@@ ") || len(p.held) >= maxHeldLines || p.heldBytes >= maxHeldBytes {
		p.flush()
	}
	return p.Next == 0
}

// flush shows those of the held lines that belong to the piece.
func (p *piece) flush() {
	held := p.held
	p.held, p.heldBytes = nil, 0
	pair(ofKind(held, "removed"), ofKind(held, "added"))
	for _, line := range held {
		if len(p.Lines) == p.limit || p.bytes > maxPieceBytes {
			p.Next = p.count
			return
		}
		if p.count++; p.count > p.from {
			p.Lines = append(p.Lines, line.shown(p.tokens))
			p.bytes += min(len(line.text), maxLineBytes)
		}
	}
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
	if long || l.Kind == "note" {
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

// A cursor follows the line numbers through a unified diff.
type cursor struct {
	inHunk   bool
	old, new int
}

func (c *cursor) advance(raw string) (line diffLine, shown bool) {
	line = diffLine{Kind: "note"}
	line.text, line.crlf = strings.CutSuffix(raw, "\r")
	if strings.HasPrefix(raw, "@@ ") {
		_, added, _ := strings.Cut(raw, " +")
		_, _ = fmt.Sscanf(raw, "@@ -%d", &c.old) // git wrote it
		_, _ = fmt.Sscanf(added, "%d", &c.new)
		c.inHunk = true
		return line, true
	}
	if c.inHunk = c.inHunk && !strings.HasPrefix(raw, "diff "); !c.inHunk {
		// Of the header, only a mode tells the reader anything.
		if strings.Contains(raw, " file mode ") {
			line.text = strings.TrimSuffix(raw, " mode 100644")
		}
		first, _, _ := strings.Cut(raw, " ")
		return line, first == "old" || first == "new" || first == "deleted"
	}
	if strings.HasPrefix(raw, `\`) {
		return line, true
	}
	sign := min(1, len(line.text))
	line.Kind, line.Sign, line.text = "same", line.text[:sign], line.text[sign:]
	if line.Sign != "+" {
		line.Old, c.old = c.old, c.old+1
	} else {
		line.Kind = "added"
	}
	if line.Sign != "-" {
		line.New, c.new = c.new, c.new+1
	} else {
		line.Kind = "removed"
	}
	return line, true
}
