// Package grep finds the lines of a text that match a pattern.
package grep

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"

	"gate/domain/fault"
)

// Options say how a pattern is read.
type Options struct{ Literal, IgnoreCase bool }

// A Pattern is a regular expression for one line. It is safe for concurrent use.
type Pattern struct {
	re *regexp.Regexp
	// Looking for the plain text that a match needs is far faster than the expression.
	needs []choice
	plain bool // the first of those is all of the pattern
}

// Compile reads a pattern in RE2's syntax.
func Compile(pattern string, options Options) (*Pattern, error) {
	if pattern == "" || strings.Contains(pattern, "\n") {
		return nil, fault.New(fault.InvalidArgument, "a pattern is matched against one line at a time; give one line")
	}
	if options.Literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	if options.IgnoreCase {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument,
			"%w; write it in RE2's syntax, which has no lookaround, or pass literal to find it as it stands", err)
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl) // as Compile just did
	needs := required(tree)
	plain := tree.Op == syntax.OpLiteral && needs != nil && len(string(tree.Rune)) <= maxLiteral
	return &Pattern{re, needs, plain}, nil
}

// Lines yields the lines that match, without their endings, each with its number from 1.
// They are parts of the content.
func (p *Pattern) Lines(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		next := func(from int) int { return from }
		if p.needs != nil {
			next = p.needs[0].in(content).next
		}
		number, counted := 1, 0
		for at := next(0); at < len(content); {
			start := bytes.LastIndexByte(content[:at], '\n') + 1
			rest, _, _ := bytes.Cut(content[at:], []byte("\n"))
			end := at + len(rest)
			if line := bytes.TrimRight(content[start:end], "\r"); p.matches(line) {
				number, counted = number+bytes.Count(content[counted:start], []byte("\n")), start
				if !yield(number, line) {
					return
				}
			}
			at = next(end + 1)
		}
	}
}

func (p *Pattern) matches(line []byte) bool {
	for _, c := range p.needs {
		if !c.isIn(line) {
			return false
		}
	}
	return p.plain || p.re.Match(line)
}

// Match returns the first match in a line.
func (p *Pattern) Match(line string) string { return p.re.FindString(line) }
