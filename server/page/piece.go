package page

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"gate/domain/text"
	"gate/tools/decide"
)

// A piece is a stretch of one file's diff.
type piece struct {
	Lines []diffLine
	Next  int // where the next piece starts, if there is one
	bytes int
}

type diffLine struct {
	Kind     string // added, removed, same or note
	Old, New int    // zero where the line is not on that side
	Sign     string
	Text     string
	Spans    []span // of Text, unless it is a note
	Omitted  int    // bytes at the end of a long line
}

const (
	maxLineBytes  = 2000
	maxPieceBytes = 200 << 10
)

func readPiece(ctx context.Context, review *decide.RunReview, file string, from, limit int) (*piece, error) {
	p, tokens := &piece{}, tokensOf(file)
	err := review.Project.Repo.Patch(ctx, review.Run.Base, review.Run.Commit, file, func(patch *bufio.Reader) error {
		var position cursor
		for i := 0; ; {
			raw, omitted, err := readShortLine(patch)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			line, shown := position.advance(raw)
			if !shown {
				continue
			}
			if len(p.Lines) == limit || p.bytes > maxPieceBytes {
				p.Next = i
				return nil
			}
			if i++; i > from {
				if line.Omitted = omitted; line.Kind != "note" {
					line.Spans = highlight(tokens, line.Text)
				}
				p.Lines, p.bytes = append(p.Lines, line), p.bytes+len(raw)
			}
		}
	})
	return p, err
}

// readShortLine reads a whole line, and says how much of it was left out.
func readShortLine(r *bufio.Reader) (line string, omitted int, err error) {
	start, more, err := r.ReadLine()
	line, length := text.Head(string(start), maxLineBytes), len(start)
	for more && err == nil {
		start, more, err = r.ReadLine()
		length += len(start)
	}
	return line, max(0, length-maxLineBytes), err
}

// A cursor follows the line numbers through a unified diff.
type cursor struct {
	inHunk   bool
	old, new int
}

func (c *cursor) advance(raw string) (line diffLine, shown bool) {
	line = diffLine{Kind: "note", Text: raw}
	if strings.HasPrefix(raw, "@@ ") {
		_, added, _ := strings.Cut(raw, " +")
		_, _ = fmt.Sscanf(raw, "@@ -%d", &c.old) // git wrote it
		_, _ = fmt.Sscanf(added, "%d", &c.new)
		c.inHunk = true
		return line, true
	}
	if c.inHunk = c.inHunk && !strings.HasPrefix(raw, "diff "); !c.inHunk {
		// Of the header, only a mode or a word on binary content tells the reader anything.
		if strings.Contains(raw, " file mode ") {
			line.Text = strings.TrimSuffix(raw, " mode 100644")
		}
		return line, !strings.HasPrefix(raw, "diff ") && (strings.Contains(raw, " mode ") || strings.HasPrefix(raw, "Binary"))
	}
	if strings.HasPrefix(raw, `\`) {
		return line, true
	}
	sign := min(1, len(raw))
	line.Kind, line.Sign, line.Text = "same", raw[:sign], raw[sign:]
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
