// Package jsonl reads an agent's output, one JSON value a line, in bounded memory.
package jsonl

import (
	"bufio"
	"io"
)

// Limits on what is kept of a line.
const (
	// MaxString is the number of bytes after which a string is cut.
	MaxString = 2 << 20
	// MaxLine is the length of the longest line, once its strings are cut.
	MaxLine = 9 << 20
)

// A Reader yields lines. It shortens a huge string rather than drop its line,
// since that line may be a request or a result that somebody waits for.
type Reader struct {
	input *bufio.Reader
	line  []byte
}

// NewReader returns a Reader of input.
func NewReader(input io.Reader) *Reader {
	return &Reader{input: bufio.NewReaderSize(input, 64<<10)}
}

// Next returns the next line without its line feed, valid until the next call.
// The line need not be JSON: agents also print banners and logs.
func (r *Reader) Next() ([]byte, error) {
	r.line = r.line[:0]
	var strings clipper
	for {
		b, err := r.input.ReadByte()
		switch {
		case err != nil && len(r.line) == 0:
			return nil, err
		case err != nil, b == '\n':
			return r.line, nil
		case strings.keeps(b) && len(r.line) < MaxLine:
			r.line = append(r.line, b)
		}
	}
}

// A clipper follows the strings of a line, byte by byte.
type clipper struct {
	inside   bool
	escaped  bool // the last byte was a backslash
	hex      int  // the digits of a \u escape that are still to come
	length   int
	dropping bool
}

func (c *clipper) keeps(b byte) bool {
	switch {
	case !c.inside:
		c.inside = b == '"'
		return true
	case c.escaped:
		c.escaped = false
		if b == 'u' {
			c.hex = 4
		}
	case b == '"':
		*c = clipper{}
		return true
	case c.hex > 0:
		c.hex--
	default:
		// Only here, between two escapes, may a cut begin.
		c.dropping = c.length >= MaxString
		c.escaped = b == '\\'
	}
	c.length++
	return !c.dropping
}
