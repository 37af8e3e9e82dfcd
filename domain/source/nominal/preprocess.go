//go:build cgo

package nominal

import (
	"bytes"
	"iter"
	"unicode"
)

// A Token is a word, a literal, a sign or a whole preprocessor directive. It
// shares its memory with the content.
type Token []byte

// Is reports whether the token is among a space-separated list.
func (t Token) Is(list string) bool { return OneOf(string(t), list) }

// IsWord reports whether the token is an identifier or a keyword.
func (t Token) IsWord() bool {
	return len(t) > 0 && inWord(t[0]) && (t[0] < '0' || t[0] > '9') && t[len(t)-1] != '"'
}

func inWord(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Tokens yields the tokens of text in the manner of C, with their offsets, and skips comments.
func Tokens(content []byte) iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		lineStart := true
		for at := 0; at < len(content); {
			rest, size := content[at:], 1
			switch c := rest[0]; {
			case c <= ' ':
				lineStart = lineStart || c == '\n'
			case bytes.HasPrefix(rest, []byte("//")):
				size = through(rest, "\n") - 1
			case bytes.HasPrefix(rest, []byte("/*")):
				size = 2 + through(rest[2:], "*/")
			default:
				size = tokenSize(rest, lineStart)
				if lineStart = false; !yield(at, rest[:size]) {
					return
				}
			}
			at += size
		}
	}
}

func through(text []byte, end string) int {
	if i := bytes.Index(text, []byte(end)); i >= 0 {
		return i + len(end)
	}
	return len(text)
}

func tokenSize(text []byte, lineStart bool) int {
	size := 1
	switch c := text[0]; {
	case inWord(c):
		for size < len(text) && (inWord(text[size]) || text[size] == '\'' && c <= '9') { // as in 1'000
			size++
		}
		if open := bytes.IndexByte(text[size:min(len(text), size+18)], '('); open > 0 && text[size] == '"' && Token(text[:size]).Is("R LR uR UR u8R") {
			return size + through(text[size:], ")"+string(text[size+1:size+open])+`"`) // a raw string of C++
		}
	case c == '"', c == '\'', c == '#' && lineStart:
		for ; size < len(text) && text[size] != '\n'; size++ {
			switch rest := text[size:]; {
			case rest[0] == c && c != '#':
				return size + 1
			case bytes.HasPrefix(rest, []byte("\\\r\n")):
				size += 2
			case rest[0] == '\\':
				size++
			case c == '#' && bytes.HasPrefix(rest, []byte("/*")):
				size += through(rest, "*/") - 1
			}
		}
	}
	return min(size, len(text))
}

// Blank replaces text by spaces, and keeps its line breaks.
func Blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// maxConditionals is the depth to which #if is straightened. Each level may rewrite all that is inside it.
const maxConditionals = 64

// A conditional is an #if that has not ended yet.
type conditional struct {
	directives [][2]int // where each starts and ends
	depth      int      // of brackets, where it starts
	disabled   bool     // it is an #if 0
	awkward    bool
}

// Straighten returns a copy of content in which each #if that cuts through a
// declaration or a statement is reduced to its first branch. A grammar can
// only parse the others, which keep all their branches.
//
// It lists where the conditions and branches that it left out start and end, but for the branch of an #if 0.
func Straighten(content []byte) (out []byte, omitted [][2]int) {
	out = bytes.Clone(content)
	var open []*conditional
	depth, previous := 0, byte(';')
	for at, token := range Tokens(content) {
		if token[0] != '#' || len(token) == 1 {
			switch last := len(open) - 1; {
			case token[0] == '{' || token[0] == '(':
				depth++
			case token[0] == '}' || token[0] == ')':
				if depth--; last >= 0 && depth < open[last].depth { // as in "} else if (a) {"
					open[last].awkward = true
				}
			case last >= 0 && string(token) == "else" && open[last].startsBranch(content, at):
				open[last].awkward = true
			}
			previous = token[0]
			continue
		}
		directive := bytes.TrimSpace(token[1:])
		if bytes.HasPrefix(directive, []byte("if")) {
			open = append(open, &conditional{depth: depth, disabled: string(directive) == "if 0"})
		} else if len(open) == 0 || !bytes.HasPrefix(directive, []byte("el")) && !bytes.HasPrefix(directive, []byte("endif")) {
			continue
		}
		c := open[len(open)-1]
		c.directives = append(c.directives, [2]int{at, at + len(token)})
		c.awkward = c.awkward || depth != c.depth || previous != ';' && previous != '{' && previous != '}'
		if bytes.HasPrefix(directive, []byte("el")) {
			depth = c.depth
		} else if bytes.HasPrefix(directive, []byte("endif")) {
			if open = open[:len(open)-1]; len(open) < maxConditionals {
				omitted = append(omitted, c.reduce(out)...)
			}
		}
	}
	return out, omitted
}

// Only returns a copy of content in which all but some ranges is blank, or nil if there are none.
func Only(content []byte, ranges [][2]int) []byte {
	if len(ranges) == 0 {
		return nil
	}
	only := bytes.Clone(content)
	Blank(only)
	for _, r := range ranges {
		copy(only[r[0]:], content[r[0]:r[1]])
	}
	return only
}

func (c *conditional) startsBranch(content []byte, at int) bool {
	start := c.directives[len(c.directives)-1][1]
	return at-start < 200 && len(bytes.TrimSpace(content[start:at])) == 0
}

func (c *conditional) reduce(content []byte) (omitted [][2]int) {
	if !c.awkward && !c.disabled {
		return nil
	}
	kept := 0
	if c.disabled {
		kept = 1
	}
	for i, directive := range c.directives {
		text := content[directive[0]:directive[1]]
		condition := bytes.TrimLeftFunc(bytes.TrimLeft(text, "# \t"), unicode.IsLower)
		omitted = append(omitted, [2]int{directive[1] - len(condition), directive[1]})
		Blank(text)
		if i != kept && i+1 < len(c.directives) {
			Blank(content[directive[1]:c.directives[i+1][0]])
			if i > 0 {
				omitted = append(omitted, [2]int{directive[1], c.directives[i+1][0]})
			}
		}
	}
	return omitted
}
