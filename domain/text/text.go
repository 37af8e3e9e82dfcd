// Package text prepares text that came from outside: files, people and agents.
package text

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's content as UTF-8, honouring and removing a byte
// order mark. Content without one is returned as it is.
func Decode(content []byte) []byte { return decodeInto(nil, content) }

func decodeInto(buffer, content []byte) []byte {
	// Both transformers replace what they cannot read, so neither fails.
	decoded, _, _ := transform.Append(encoding.BOMOverride(transform.Nop), buffer[:0], content)
	return decoded
}

// DecodeLines is Decode for content that is read by line. Where lines end in
// CR alone, it ends them in LF. The result may be content itself.
func DecodeLines(content []byte) []byte {
	if bytes.IndexByte(content, '\n') >= 0 && content[0] < 0xef { // every mark starts with that byte or a later one
		return content
	}
	return DecodeLinesInto(nil, content)
}

// DecodeLinesInto is DecodeLines for a caller that has a buffer to spare, which the result may overwrite.
func DecodeLinesInto(buffer, content []byte) []byte {
	content = decodeInto(buffer, content)
	if bytes.IndexByte(content, '\n') >= 0 {
		return content
	}
	return bytes.ReplaceAll(content, []byte{'\r'}, []byte{'\n'})
}

// Pattern compiles a regular expression when it is first used, so that it costs nothing at start.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Visible spells out the characters that could hide or reorder their
// neighbours on a screen. Tabs and line breaks stay.
func Visible(s string) string { return Reveal(s, "<U+%04X>") }

// Reveal is Visible with a format of the caller's for each such character.
func Reveal(s, format string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if hidden(r) {
			fmt.Fprintf(&b, format, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hidden(r rune) bool {
	if r >= ' ' && r <= '~' {
		return false
	}
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// terminalCodes matches colours and cursor moves; titles and links; and the choice of a character set,
// which tput sends with a reset.
var terminalCodes = Pattern(`\x1b(\[[0-9;:?]*[A-Za-z]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(B)`)

// Plain removes from a program's output the codes that were meant for a terminal.
func Plain(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return terminalCodes().ReplaceAllString(s, "")
}

// Line returns s as one visible line.
func Line(s string) string {
	return Visible(strings.Join(strings.Fields(s), " "))
}

// Indent sets s off as a quotation in a prompt.
func Indent(s string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n    ")
}

// Head keeps the first limit bytes of s, and marks a cut with an ellipsis.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// Tail keeps the last limit bytes of s, and marks a cut with an ellipsis.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return "…" + strings.ToValidUTF8(s[len(s)-limit:], "")
}

// Nearest returns the known name that name is most likely a misspelling of,
// or "" when none is close.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name)
	nearest, least := "", len(name)/3+2
	for _, candidate := range known {
		if gap := len(candidate) - len(name); gap >= least || -gap >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Suggest returns " (did you mean X?)" for the nearest known name, if any.
func Suggest(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

// List joins up to limit items with commas and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
