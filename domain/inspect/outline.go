package inspect

import (
	"regexp"
	"slices"
	"strings"
)

// An outline is what the rules see of one version of a file. Without a parser for it, it has only its text.
type outline struct {
	path, text string
	*dialect
	functions []*function
	byName    map[string][]*function
	// comments and strings are in order.
	comments, strings []span
	// edited has the lines that the other version has more or less often.
	edited map[string]int
}

// A span runs from one offset to before another.
type span struct{ start, end int }

// holder returns the span that has an offset.
func holder(spans []span, offset int) (span, bool) {
	i, found := slices.BinarySearchFunc(spans, offset, func(s span, offset int) int {
		switch {
		case s.end <= offset:
			return -1
		case s.start > offset:
			return 1
		}
		return 0
	})
	if !found {
		return span{}, false
	}
	return spans[i], true
}

func (o *outline) inString(offset int) bool {
	_, found := holder(o.strings, offset)
	return found
}

// inProse reports whether an offset is in a comment, or in a string of several lines, as documentation is.
func (o *outline) inProse(offset int) bool {
	_, inComment := holder(o.comments, offset)
	s, _ := holder(o.strings, offset)
	return inComment || strings.Contains(o.text[s.start:s.end], "\n")
}

// maxLineBytes bounds a line that a person has written.
const maxLineBytes = 2000

// matches returns the matches of a pattern within the edited lines.
func (o *outline) matches(pattern *regexp.Regexp) (found []span) {
	start := 0
	for line := range strings.Lines(o.text) {
		if len(line) <= maxLineBytes && o.edited[line] != 0 {
			for _, m := range pattern.FindAllStringIndex(line, -1) {
				found = append(found, span{start + m[0], start + m[1]})
			}
		}
		start += len(line)
	}
	return found
}

// proseOf returns the comments and the docstring within a function.
func (o *outline) proseOf(f *function) string {
	prose := []string{f.docstring}
	first, _ := slices.BinarySearchFunc(o.comments, f.start, func(s span, start int) int { return s.start - start })
	for _, comment := range o.comments[first:] {
		// The last comments of a block that is only indented may be put after it.
		if comment.start > f.end+1 {
			break
		}
		prose = append(prose, o.text[comment.start:comment.end])
	}
	return strings.Join(prose, "\n")
}

func (o *outline) named(name string) []*function { return o.byName[name] }

// A function is one that has a name, or is a test. Those without are part of the function around them.
type function struct {
	name string
	line int
	span
	// head is all before its body, with its decorators and attributes.
	head, body string
	docstring  string
	class      class
	decorated  bool
	inTests    bool // it lies in a module for tests, within the product's file
	// first is its first statement after any docstring, and statements is how many it has.
	first      string
	statements int

	byCall bool // it is a test, given to a call such as it("adds", …)
	fails  bool // it has a statement that makes a test fail
	calls  []call
	// names are all the identifiers in it, since a helper may be a fixture, or be passed on.
	names  map[string]bool
	inner  []*function
	nested bool
}

// A class is the one that has a method.
type class struct{ name, head string }

func (f *function) qualifiedName() string { return strings.TrimPrefix(f.class.name+"."+f.name, ".") }

// A call is one use of a name, most often to call it.
type call struct {
	// callee has the names that lead to it: ["t", "Errorf"]. It leaves out what other calls in a chain have.
	callee    []string
	arguments []string
	// statement is the one that it begins or ends, if its result is not used.
	statement string
}

func (c call) name() string { return c.callee[len(c.callee)-1] }
