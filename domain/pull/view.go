package pull

import (
	"cmp"
	"slices"
)

// A View is a request as tools show it. A comment has its words only once the human has ticked it.
type View struct {
	URL       string        `json:"url"`
	State     State         `json:"state" jsonschema:"enum=open,enum=closed,enum=merged,enum=unknown"`
	Checks    []CheckView   `json:"checks"`
	Comments  []CommentView `json:"comments"`
	Problem   string        `json:"problem,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
}

// A CheckView is a check without its log.
type CheckView struct {
	Name  string     `json:"name"`
	State CheckState `json:"state" jsonschema:"enum=failed,enum=pending,enum=passed,enum=skipped"`
	URL   string     `json:"url,omitempty"`
}

// A CommentView is a comment of an open thread.
type CommentView struct {
	Author string `json:"author"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
	URL    string `json:"url"`
	Body   string `json:"body,omitempty"`
}

// View returns what an agent may know of the request.
func (r *Record) View() View {
	view := View{
		URL: r.Request.URL, State: cmp.Or(r.Request.State, "unknown"),
		Problem: cmp.Or(r.Problem, r.Unseen), Truncated: r.Request.Truncated,
	}
	for _, c := range r.Request.Checks {
		view.Checks = append(view.Checks, CheckView{c.Name, c.State, c.URL})
	}
	for _, t := range r.Request.Threads {
		for _, c := range t.Comments {
			comment := CommentView{Author: c.Author, Path: t.Path, Line: t.Line, URL: t.URL}
			if slices.ContainsFunc(r.Addressed, func(a Addressed) bool { return slices.Contains(a.Read, c.digest()) }) {
				comment.Body = c.Body
			}
			view.Comments = append(view.Comments, comment)
		}
	}
	return view
}
