// Package excerpt picks what is worth showing from lines of source, in any language.
package excerpt

import (
	"path"
	"slices"
	"strings"

	"gate/domain/graph"
	"gate/domain/source"
	"gate/domain/text"
)

const (
	// MaxLine bounds a quoted line, in bytes.
	MaxLine = 200
	// maxHeadLines bounds the lines of a signature, and the annotations before it.
	maxHeadLines = 30
	// MaxValue bounds a declaration whose value is no function, in bytes.
	MaxValue = 80
)

// Line returns a line, counted from 1, or "" if the file has changed and lacks it.
func Line(lines []string, n int) string {
	if n < 1 || n > len(lines) {
		return ""
	}
	return lines[n-1]
}

// NameLine returns the line on which a declaration names its symbol, which is after any annotations.
func NameLine(lines []string, d graph.Declaration) int {
	_, name := source.SplitName(d.Name)
	for n := d.Line; n <= min(d.End, d.Line+maxHeadLines); n++ {
		if line := Line(lines, n); text.WordIndexes(line, name) != nil && !annotation().MatchString(line) {
			return n
		}
	}
	return d.Line
}

var annotation = text.Pattern(`^\s*(@[\w.]+(\(.*\))?|#?\[.*\])\s*$`)

// Signature returns a declaration up to its body, on one line.
func Signature(lines []string, d graph.Declaration) string {
	first := NameLine(lines, d)
	scanner := headScanner{colon: slices.Contains([]string{".py", ".pyi", ".ipynb"}, path.Ext(d.Path))}
	scanner.colon = scanner.colon && (d.Kind == source.Function || d.Kind == source.Method || d.Kind == source.Class)
	var head strings.Builder
	for n := first; n <= min(d.End, first+maxHeadLines) && head.Len() < MaxLine; n++ {
		line := strings.TrimSpace(text.Head(Line(lines, n), 4*MaxLine))
		if text.IsComment(line) && n > first {
			continue
		}
		end, done := scanner.scan(line)
		if head.WriteString(strings.TrimSpace(line[:end]) + "\n"); done {
			break
		}
	}
	signature := text.Line(tidy.Replace(head.String()))
	if d.Kind == source.Variable || d.Kind == source.Constant || d.Kind == source.Type {
		if !strings.HasSuffix(signature, "=>") && !strings.Contains(signature, " func(") {
			return text.Head(strings.TrimSuffix(signature, " ="), MaxValue)
		}
	}
	return text.Head(signature, MaxLine)
}

// tidy closes the gaps that joining lines leaves.
var tidy = strings.NewReplacer("(\n",
	"(", ",\n)", ")", "\n)", ")", "<\n", "<", ",\n>", ">", "\n>", ">", "[\n", "[", ",\n]", "]")

// A headScanner finds where the body of a declaration starts.
type headScanner struct {
	colon            bool // a colon starts it
	brackets, angles int
}

// scan returns how much of the next line belongs to the head, and whether the head ends there.
func (s *headScanner) scan(line string) (end int, done bool) {
	for i := 0; i < len(line); i++ {
		before := line[:i]
		switch c := line[i]; {
		case c == '"' || c == '`':
			i += strings.IndexByte(line[i+1:], c) + 1
		case strings.HasPrefix(line[i:], " //"), strings.HasPrefix(line[i:], "  #"):
			return i, s.brackets+s.angles <= 0
		case s.brackets+s.angles <= 0 && (c == ':' && s.colon || c == '{' && opensBody(before)):
			return i, true
		case s.brackets+s.angles <= 0 && strings.HasSuffix(before, "=>"):
			return i, true
		case c == '(' || c == '[' || c == '{':
			s.brackets++
		case c == ')' || c == ']' || c == '}':
			s.brackets--
		case c == '<' && s.brackets == 0 && !strings.HasSuffix(before, "operator") && (i+1 == len(line) || !strings.ContainsRune(" <=-", rune(line[i+1]))):
			s.angles++
		case c == '>' && s.brackets == 0 && s.angles > 0 && !strings.HasSuffix(before, "=") && !strings.HasSuffix(before, "-"):
			s.angles--
		}
	}
	return len(line), s.brackets+s.angles <= 0 && !strings.HasSuffix(line, ",")
}

// opensBody tells the brace of a body from that of a type, such as interface{} or "): {".
func opensBody(before string) bool {
	return !strings.HasSuffix(before, "interface") && !strings.HasSuffix(before, "struct") &&
		!strings.HasSuffix(before, ": ") && !strings.HasSuffix(before, "| ") && !strings.HasSuffix(before, "& ")
}
