package page

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/tools/decide"
	"gate/tools/project"
)

func findingNote(f run.Finding) *note {
	n := &note{display: display{"remark", quiet, f.Message}, Span: run.Span{Path: f.Path, Line: f.Line}, Finding: &f}
	switch {
	case f.Preexisting:
		n.Label = "older bug"
	case f.State == run.Confirmed:
		n.Label, n.Tone, n.cause = "confirmed finding", bad, "the reviewer has a test that fails"
	case f.Blocking:
		n.Label, n.Tone, n.cause = "unconfirmed finding", warn, "the reviewer objects"
	}
	if !f.Open() {
		n.cause = ""
	}
	if n.Caption = "The reviewer's test fails"; f.State == run.Fixed {
		n.Caption = "The reviewer's test failed"
	}
	for _, failure := range f.Failures {
		n.Output = strings.TrimSpace(n.Output + "\n\n" + cmp.Or(failure.Output, failure.Name+" fails."))
	}
	return n
}

// A filing is the offer to make an issue of a finding.
type filing struct {
	RunID, CSRF string
	IssueID     string // if that was done
	OnPlan      bool   // it is made on the page of the plan
}

// Settled returns the reviewer's findings that trouble nobody any more.
func (v runView) Settled() (notes []*note) {
	for _, f := range v.Run.Proof.Findings {
		n := findingNote(f)
		switch f.State {
		case run.Fixed:
			n.Label, n.Tone = "fixed", good
		case run.Refuted:
			n.Label, n.Tone = "refuted", quiet
		default:
			continue
		}
		notes = append(notes, n)
	}
	return notes
}

// Overrules reports whether approving goes against a test of the reviewer's.
func (v runView) Overrules() bool {
	return slices.ContainsFunc(v.Run.Proof.Open(), func(f run.Finding) bool { return f.State == run.Confirmed })
}

// offerIssues gives a button to each of a run's notes that is on a finding, and holds nothing back.
func offerIssues(v visit, p *project.Project, r *run.Run, notes []*note) error {
	issues, err := decide.FiledIssues(v.Context(), p, r.Proof.Findings)
	for _, n := range notes {
		if n.Finding != nil && !n.Finding.Open() {
			n.Filing = &filing{RunID: r.ID, CSRF: v.csrf, IssueID: issues[n.Finding.ID], OnPlan: n.Step != nil}
		}
	}
	return err
}

// fileIssue returns to the finding, on the page of its run or of its plan.
func (p *Page) fileIssue(r *http.Request) (string, error) {
	review, err := decide.ReviewRun(r.Context(), p.host, r.PathValue("id"))
	if err != nil {
		return "/", err
	}
	page, finding := "/runs/"+review.Run.ID, r.PostForm.Get("finding")
	if r.PostForm.Has("plan") {
		page = "/plans/" + review.Plan.ID
	}
	return page + "#" + url.PathEscape(review.Run.ID+"-"+finding), review.FileIssue(r.Context(), finding)
}
