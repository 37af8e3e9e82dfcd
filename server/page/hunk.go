package page

import (
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

const (
	maxHeadings     = 3
	maxHeadingBytes = 100
)

// A hunk is lines that are shown together, after those that are left out before them. The last may have none.
type hunk struct {
	Hidden       int
	HidesChanges bool
	Heading      string
	Lines        []diffLine
	More, All    string // links that show hidden lines

	gap       window
	changes   bool
	enclosing string // by its indentation
}

// head names the declarations that the hunk changes, or else those that it shows.
// Where memory knows of none, as in a test that is a callback or in YAML, the indentation decides.
func (h *hunk) head(decls []source.Decl) {
	var names []string
	for i := range h.Lines {
		line := &h.Lines[i]
		if line.Kind == remark || h.changes && line.Kind == same || strings.TrimSpace(line.text) == "" {
			continue
		}
		if name := declarationOf(line, decls); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if h.Heading = text.List(names, maxHeadings); len(names) == 0 {
		h.Heading = text.Head(h.enclosing, maxHeadingBytes)
	}
}

// declarationOf names the innermost declaration of the new file that holds a line, or has lost it.
func declarationOf(line *diffLine, decls []source.Decl) string {
	number := int32(line.at)
	if line.Kind == removed && line.partner != nil {
		return "" // its new form says where it is
	} else if line.Kind == removed {
		number--
	}
	// What was removed after a declaration's last line was a part of it only if it is indented.
	apart := line.Kind == removed && indentOf(line.text) == 0
	var innermost *source.Decl
	for i, d := range decls {
		holds := d.DocLine <= number && (number < d.EndLine || number == d.EndLine && !apart)
		named := d.Kind != source.Field && !d.Flags.Has(source.Hidden)
		if holds && named && (innermost == nil || d.Line >= innermost.Line) {
			innermost = &decls[i]
		}
	}
	if innermost == nil {
		return ""
	}
	return innermost.Name
}

// An outline is the lines that enclose the latest one by their indentation, the outermost first.
type outline []string

const controlWords = "if|else|elif|for|while|do|try|catch|except|finally|switch|case|default|match|when|with|return"

// opensNothing matches a line that is flow of control or punctuation, and so makes no heading.
var opensNothing = text.Pattern(`^\s*(\W|(` + controlWords + `)\b)`)

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (o *outline) pass(line *diffLine) {
	if line.Kind != remark && indentOf(line.text) < len(line.text) {
		*o = append(o.outside(line), line.text)
	}
}

func (o outline) outside(line *diffLine) outline {
	indent := indentOf(line.text)
	for len(o) > 0 && indentOf(o[len(o)-1]) >= indent {
		o = o[:len(o)-1]
	}
	return o
}

// around returns the nearest line that encloses one and names something, or "".
func (o outline) around(line *diffLine) string {
	for _, enclosing := range slices.Backward(o.outside(line)) {
		if heading := strings.TrimSpace(enclosing); heading[0] == '"' || !opensNothing().MatchString(heading) {
			return heading
		}
	}
	return ""
}
