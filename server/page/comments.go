package page

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gate/domain/run"
	"gate/tools/decide"
)

// A line's field for a comment belongs to the form that requests changes. So whichever
// of that form's buttons is pressed, nothing that was typed is lost.

// editOf reads that form.
func editOf(r *http.Request) decide.Edit {
	form := r.PostForm
	line, _ := strconv.Atoi(form.Get("line")) // no file has a line 0
	edit := decide.Edit{Remove: form.Get("remove"), Comment: run.Comment{
		Path: form.Get("path"), Blob: form.Get("blob"), Line: line, Removed: form.Has("removed"),
		Text: form.Get("comment"),
	}}
	if form.Has("words") {
		edit.Words = new(form.Get("words"))
	}
	return edit
}

// keepsComment has a decision go back to the line that was commented on, or else to the list of comments.
func keepsComment(keep decision) decision {
	return func(r *http.Request) (string, error) {
		page, err := keep(r)
		back := r.PostForm.Get("back")
		if !strings.HasPrefix(back, page+"?") && !strings.HasPrefix(back, page+"/diff?") {
			return page, err
		}
		if r.PostForm.Has("at") && !r.PostForm.Has("remove") {
			return back + "#" + r.PostForm.Get("at"), err
		}
		return back + "#changes-form", err
	}
}

// A commented review is a step's or a whole plan's.
type commented interface {
	EditDraft(context.Context, decide.Edit) error
	RequestChanges(ctx context.Context, digest, words string) error
}

func commentOn[R commented](r *http.Request, review R) error {
	return review.EditDraft(r.Context(), editOf(r))
}

func requestChanges[R commented](r *http.Request, review R) error {
	if err := keepOpenComment(r, review.EditDraft); err != nil {
		return err
	}
	return review.RequestChanges(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("words"))
}

func keepOpenComment(r *http.Request, keep func(context.Context, decide.Edit) error) error {
	if !r.PostForm.Has("comment") {
		return nil
	}
	return keep(r.Context(), editOf(r))
}

// A commenting is a line's comment, with the page that keeps it.
type commenting struct {
	annotation
	Page, FormLink string
}

// Commenting returns what the comment on a line is shown with.
func (f fileView) Commenting(line diffLine) commenting {
	return commenting{line.annotation, f.of.Page, f.of.formLink}
}

// CommentLink returns the link to a comment's line, on this page if it is there.
func (view changesView) CommentLink(c run.Comment) string {
	i := slices.IndexFunc(view.Files, func(f fileView) bool { return slices.Contains(f.comments(), c) })
	if i < 0 {
		return "#changes" // its version of the file is not in this diff
	}
	anchor := "#" + view.Files[i].lineID(c.Line, c.Removed)
	if view.Files[i].Piece != nil {
		return anchor
	}
	return view.Files[i].Link(0) + anchor
}
