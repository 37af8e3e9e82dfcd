package run

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
)

// A Draft is a request for changes that the human has begun to write, and has not sent.
type Draft struct {
	Words    string    `json:"words,omitempty"` // on the work as a whole
	Comments []Comment `json:"comments,omitempty"`
}

// A Comment is what the human says of one line.
type Comment struct {
	Path    string `json:"path"`
	Blob    string `json:"blob"` // the version of the file that has the line
	Line    int    `json:"line"`
	Removed bool   `json:"removed,omitempty"` // by the work, so that Line is of the old file
	Code    string `json:"code"`
	Text    string `json:"text"`
}

// Key identifies the line, which has at most one comment.
func (c Comment) Key() string { return fmt.Sprintf("%s:%d:%s", c.Blob, c.Line, c.Path) }

// Place reads "path:line".
func (c Comment) Place() string { return Doubt{Path: c.Path, Line: c.Line}.Place() }

// Without returns the draft without the comment that has a key.
func (d Draft) Without(key string) Draft {
	d.Comments = slices.DeleteFunc(slices.Clone(d.Comments), func(c Comment) bool { return c.Key() == key })
	return d
}

// With returns the draft with a comment in place of any on its line. An empty one only removes that.
func (d Draft) With(comment Comment) Draft {
	if d = d.Without(comment.Key()); comment.Text != "" {
		d.Comments = append(d.Comments, comment)
	}
	return d
}

// String is what the agent reads. Each comment quotes its code, since lines move as the agent works.
func (d Draft) String() string {
	parts := []string{d.Words}
	for _, c := range d.Comments {
		which := ""
		if c.Removed {
			which = " of the old file, which the work removes"
		}
		parts = append(parts, fmt.Sprintf("On %s%s:\n> %s\n%s", text.Line(c.Place()), which, c.Code, c.Text))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
