package text

import "bytes"

// maxLineBytes is the length at which Lines breaks a line that does not end.
const maxLineBytes = 64 << 10

// Lines is a writer that hands over whole lines, however they were chunked.
type Lines struct {
	Take    func(line string)
	pending []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		piece, _, ended := bytes.Cut(rest[:min(len(rest), maxLineBytes)], []byte{'\n'})
		l.pending, rest = append(l.pending, piece...), rest[len(piece):]
		if ended {
			rest = rest[1:]
		}
		if ended || len(l.pending) >= maxLineBytes {
			l.take()
		}
	}
	return len(p), nil
}

// Flush hands over a last line that has no line break.
func (l *Lines) Flush() {
	if len(l.pending) > 0 {
		l.take()
	}
}

func (l *Lines) take() {
	l.Take(string(l.pending))
	l.pending = l.pending[:0]
}
