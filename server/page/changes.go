package page

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/tools/decide"
)

// What one page holds of a diff. The rest is behind links.
const (
	linesOnAPage    = 3000
	linesAroundHunk = 2 + 2*contextLines // its heading and context, which git does not count
	usualHunks      = 4
	linesOfOpenFile = 400
	linesOfPreview  = 25 // of a file with more changes than that, so that it does not bury the others
	linesInAPiece   = 2000
	maxWholeFile    = 20 << 20
)

// A comparison is a diff as the page of a run or a plan shows it.
type comparison struct {
	decide.Comparison
	Page           string     // the path of that page
	Files          []fileView // in the order in which to read them
	Changed        int        // how many of them
	Added, Removed int

	// Draft is what the human has written on it. It is nil where they cannot ask for changes.
	Draft *run.Draft

	repo     git.Repo
	whole    bool         // it was asked for in place of the changes since an earlier review
	lines    run.Coverage // has the tested and untested lines of its new side
	analysis func() *analysis
	formLink string // to the form that requests changes
}

// compare lists the files of a diff, and flags them by the step whose work it is, if any.
func compare(
	ctx context.Context, repo git.Repo, sides decide.Comparison, page string, step *timeline.Node,
) (*comparison, error) {
	c := &comparison{Comparison: sides, Page: page, repo: repo}
	if sides.To == "" {
		return c, nil
	}
	edits, err := repo.Edits(ctx, sides.From, sides.To)
	for i, edit := range edits {
		file := c.newFile(edit)
		file.index = i
		file.flag(step)
		c.Files, c.Added, c.Removed = append(c.Files, file), c.Added+edit.Added, c.Removed+edit.Removed
	}
	c.Changed = len(c.Files)
	slices.SortStableFunc(c.Files, func(a, b fileView) int { return a.urgency() - b.urgency() })
	return c, err
}

func (c *comparison) paths() (paths []string) {
	for _, file := range c.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// link returns a link that keeps to this comparison.
func (c *comparison) link(suffix string, query url.Values) string {
	if c.whole {
		query.Set("whole", "yes")
	}
	return c.Page + suffix + "?" + query.Encode()
}

// PageLink returns the link to the page of files that starts at an offset.
func (c *comparison) PageLink(offset int) string {
	return c.link("", url.Values{"files": {strconv.Itoa(offset)}})
}

// pageAround returns the bounds of the page that has a file. A page ends when its lines are used up.
func (c *comparison) pageAround(position int) (start, end int) {
	room := linesOnAPage
	for i, file := range c.Files {
		if room <= 0 && i > position {
			return start, i
		} else if room <= 0 {
			start, room = i, linesOnAPage
		}
		room -= file.height()
	}
	return start, len(c.Files)
}

// A changesView is one page of a comparison.
type changesView struct {
	*comparison
	Start, End int
	Back       string    // where a form that only keeps a comment leads
	Writing    bool      // a line has its field for a comment
	Analysis   *analysis // nil until memory has it
}

// Shown returns the files of this page.
func (view changesView) Shown() []fileView { return view.Files[view.Start:view.End] }

// Previous returns the link to the page before.
func (view changesView) Previous() string { return view.PageLink(view.Start - 1) }

// HasMargin reports whether any line is marked as tested or not.
func (view changesView) HasMargin() bool { return len(view.lines.Tested)+len(view.lines.Untested) > 0 }

// HasUntried reports whether any is marked as neither.
func (view changesView) HasUntried() bool {
	return slices.ContainsFunc(view.lines.Untested, func(u run.Untested) bool { return u.Reason == run.NotTried })
}

func (c *comparison) page(v visit) (*changesView, error) {
	view := &changesView{comparison: c}
	c.formLink = "#changes-form"
	view.Start, view.End = c.pageAround(number(v, "files"))
	files := view.Shown()
	for i := range files {
		files[i].Piece = &piece{limit: files[i].shownAtFirst()}
	}
	return view, view.read(v, c.Page)
}

// read fills the pieces of the files that are shown. Address is the path of the page that has them.
func (view *changesView) read(v visit, address string) error {
	files, query := view.Shown(), parseDiffQuery(address, v.URL.Query())
	for _, file := range files {
		file.Piece.tokens, file.Piece.windows = tokensOf(file.Path), file.windows(query)
	}
	err := view.readPieces(v.Context(), files)
	if view.analysis != nil {
		view.Analysis = view.analysis()
	}
	view.Back = query.link(query.shown, "")
	for i := range files {
		files[i].foldIfGenerated()
		view.annotate(&files[i], query)
	}
	return err
}
