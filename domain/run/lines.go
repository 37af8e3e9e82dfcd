package run

import (
	"fmt"
	"slices"
)

// Lines counts the changed lines that do something, and those of them that the tests were seen to look at.
type Lines struct {
	Changed int `json:"changed"`
	Tested  int `json:"tested"`
	// Faults were seeded into lines that ran, and tried. Noticed are those for which a test failed.
	Faults  int `json:"faults,omitempty"`
	Noticed int `json:"noticed,omitempty"`
	// Limit says why some lines were not tried.
	Limit string `json:"limit,omitempty"`
}

// String reads "41 of 46 changed lines are tested", and is empty if no line was counted.
func (l Lines) String() string {
	switch l.Changed {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%d of 1 changed line is tested", l.Tested)
	}
	return fmt.Sprintf("%d of %d changed lines are tested", l.Tested, l.Changed)
}

// Coverage is what the tests were seen to look at of some changed lines.
type Coverage struct {
	Lines Lines `json:"lines,omitzero"`
	// Untested lists the changed lines that are not among Tested, the riskiest first. It is nil if none was looked at.
	Untested []Untested `json:"untested,omitzero"`
	Tested   []Span     `json:"tested,omitempty" jsonschema:"-"`
}

// OutOfTime begins the Limit of lines that a further run may try.
const OutOfTime = "limits.fault_seconds ran out"

// Gaps lists the lines that the tests were seen to pass over.
func (c Coverage) Gaps() []Untested {
	return slices.DeleteFunc(slices.Clone(c.Untested), func(u Untested) bool { return u.Reason == NotTried })
}

// Untried reads "3 lines were not tried: limits.fault_seconds ran out", and is empty if all were.
func (c Coverage) Untried() string {
	untried := c.Lines.Changed - c.Lines.Tested
	for _, gap := range c.Gaps() {
		untried -= gap.EndLine - gap.Line + 1
	}
	switch {
	case c.Lines.Limit == "":
		return ""
	case untried == 1:
		return "1 line was not tried: " + c.Lines.Limit
	}
	return fmt.Sprintf("%d lines were not tried: %s", untried, c.Lines.Limit)
}

// A Span is some lines of a file's new version.
type Span struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"endLine"`
}

// Place reads "path:7" or "path:7-9".
func (s Span) Place() string {
	if s.EndLine <= s.Line {
		return fmt.Sprintf("%s:%d", s.Path, s.Line)
	}
	return fmt.Sprintf("%s:%d-%d", s.Path, s.Line, s.EndLine)
}

// Holds reports whether a line lies in the span.
func (s Span) Holds(path string, line int) bool {
	return s.Line <= line && line <= s.EndLine && s.Path == path
}

// Untested are changed lines that the tests were not seen to look at.
type Untested struct {
	Span
	Reason LineState `json:"reason" jsonschema:"enum=not_run,enum=not_noticed,enum=not_tried"`
	// Change shows the fault that no test noticed, as in "`a < b` → `a <= b`".
	Change string `json:"change,omitempty"`
}

// String reads "cart.py:7: no test runs it".
func (u Untested) String() string { return u.Place() + ": " + u.Why() }

// Why is the reason in words, with the fault if there is one.
func (u Untested) Why() string {
	if u.Change != "" {
		return "no test fails with " + u.Change
	}
	return u.Reason.Meaning()
}

// A LineState is what was seen of a changed line.
type LineState string

// The states.
const (
	Tested     LineState = "tested"
	NotRun     LineState = "not_run"
	NotNoticed LineState = "not_noticed"
	NotTried   LineState = "not_tried"
)

// Meaning explains the state to a person.
func (s LineState) Meaning() string {
	switch s {
	case Tested:
		return "a test runs it, and no fault that was seeded there went unnoticed"
	case NotRun:
		return "no test runs it"
	case NotNoticed:
		return "no test noticed a fault there"
	}
	return "no fault was tried there"
}

// LineAt returns the state of a line of the new version, with the words for it.
// Both are empty for a line that is unchanged, or does nothing.
func (c Coverage) LineAt(path string, line int) (state LineState, why string) {
	if i := slices.IndexFunc(c.Untested, func(u Untested) bool { return u.Holds(path, line) }); i >= 0 {
		return c.Untested[i].Reason, c.Untested[i].Why()
	}
	if slices.ContainsFunc(c.Tested, func(s Span) bool { return s.Holds(path, line) }) {
		return Tested, Tested.Meaning()
	}
	return "", ""
}
