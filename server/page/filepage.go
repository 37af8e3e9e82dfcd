package page

import (
	"net/http"
	"slices"

	"gate/domain/fault"
	"gate/domain/text"
)

type diffView struct {
	frame
	Changes        *changesView
	Back           string
	File           fileView
	Previous, Next *fileView
}

// showFile answers with a piece of one file's diff, or with one side of the file.
func (c *comparison) showFile(v visit, frame frame) error {
	query := v.URL.Query()
	i := slices.IndexFunc(c.Files, func(file fileView) bool { return file.Path == query.Get("file") })
	if i < 0 {
		return fault.New(fault.NotFound, "that file is not among the changes; open the review")
	}
	file := &c.Files[i]
	if query.Has("blob") {
		return c.serveSide(v, file, query.Get("blob"))
	}
	file.Piece = &piece{from: number(v, "from"), limit: linesInAPiece}
	c.formLink = c.PageLink(i) + "#changes-form"
	changes := &changesView{comparison: c, Start: i, End: i + 1}
	if err := changes.read(v, c.Page+"/diff"); err != nil {
		return err
	}
	frame.await(changes)
	view := diffView{frame: frame, Changes: changes, Back: c.PageLink(i) + "#" + file.Anchor(), File: *file}
	if i > 0 {
		view.Previous = &c.Files[i-1]
	}
	if i+1 < len(c.Files) {
		view.Next = &c.Files[i+1]
	}
	return render(v.w, http.StatusOK, "diff.html", view)
}

func (c *comparison) serveSide(v visit, file *fileView, hash string) error {
	if hash == "" || hash != file.Old.Hash && hash != file.New.Hash {
		return fault.New(fault.NotFound, "the file has changed since that link was made; open the review")
	}
	return c.repo.Blobs(v.Context(), []string{hash}, maxWholeFile, func(_, size int, content []byte) error {
		if size > maxWholeFile {
			return fault.New(fault.TooLarge,
				"the page shows files of up to %d bytes; read this one with `git show %s`", maxWholeFile, hash)
		}
		kind := safeType(content)
		if kind == plainText {
			content = []byte(text.Visible(string(content)))
		}
		v.w.Header().Set("Content-Type", kind)
		_, _ = v.w.Write(content) // the browser may have left
		return nil
	})
}
