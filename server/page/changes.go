package page

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/git"
	"gate/tools/decide"
)

// What one page holds of a diff. The rest is behind links.
const (
	linesOnAPage    = 3000
	linesAroundFile = 8 // its heading and context, which git does not count
	linesOfOpenFile = 400
	linesOfPreview  = 25 // of a file with more changes than that, so that it does not bury the others
	linesInAPiece   = 2000
	maxWholeFile    = 20 << 20
)

// A comparison is a diff as the page of a run or a plan shows it.
type comparison struct {
	decide.Comparison
	Page           string     // the path of that page
	Files          []fileView // those that are flagged first
	Added, Removed int

	repo  git.Repo
	whole bool // it was asked for in place of the changes since an earlier review
}

type fileView struct {
	git.Edit
	Outside, Sensitive bool
	Piece              *piece // nil where it is not shown

	of    *comparison
	index int // in git's order
}

// compare lists the files of a diff, and flags them by the step whose work it is, if any.
func compare(ctx context.Context, repo git.Repo, sides decide.Comparison, page string, step *timeline.Node) (*comparison, error) {
	c := &comparison{Comparison: sides, Page: page, repo: repo}
	if sides.To == "" {
		return c, nil
	}
	edits, err := repo.Edits(ctx, sides.From, sides.To)
	var plain []fileView
	for i, edit := range edits {
		file, from := fileView{Edit: edit, of: c, index: i}, cmp.Or(edit.From, edit.Path)
		if step != nil {
			file.Outside = !step.Files.Covers(edit.Path) || !step.Files.Covers(from)
			file.Sensitive = shapesChecks(edit.Path, step) || shapesChecks(from, step)
		}
		c.Added, c.Removed = c.Added+edit.Added, c.Removed+edit.Removed
		if file.Outside || file.Sensitive {
			c.Files = append(c.Files, file)
		} else {
			plain = append(plain, file)
		}
	}
	c.Files = append(c.Files, plain...)
	return c, err
}

// checkSettings are the starts of the names of files that decide what a check runs.
var checkSettings = []string{
	"makefile", "justfile", "package.json", "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "cargo.toml", "pom.xml",
	"build.gradle", "jest.config.", "vitest.config.", "playwright.config.", "tsconfig.", "eslint.config.", ".eslintrc", ".golangci.", "phpunit.xml", ".rspec",
}

// shapesChecks reports whether changing the file could make a check easier to pass.
func shapesChecks(file string, step *timeline.Node) bool {
	name := strings.ToLower(path.Base(file))
	return graph.IsTest(file) || slices.ContainsFunc(checkSettings, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		path.Ext(name) == ".sh" && slices.ContainsFunc(step.Gates, func(gate timeline.Check) bool { return strings.Contains(gate.Command, file) })
}

// Outside lists the files that the step was not meant to change.
func (c *comparison) Outside() []string { return c.names(func(f fileView) bool { return f.Outside }) }

// Sensitive lists the tests and the settings of checks.
func (c *comparison) Sensitive() []string {
	return c.names(func(f fileView) bool { return f.Sensitive })
}

func (c *comparison) names(flagged func(fileView) bool) (names []string) {
	for _, file := range c.Files {
		if flagged(file) && file.From != "" {
			names = append(names, file.From+" → "+file.Path)
		} else if flagged(file) {
			names = append(names, file.Path)
		}
	}
	return names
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
		room -= min(file.Added+file.Removed, file.shownAtFirst()) + linesAroundFile
	}
	return start, len(c.Files)
}

func (f fileView) shownAtFirst() int {
	if f.Added+f.Removed > linesOfOpenFile {
		return linesOfPreview
	}
	return 2 * linesOfOpenFile // with the lines around them
}

// Anchor identifies the file on its page.
func (f fileView) Anchor() string { return fmt.Sprintf("file-%.6x", sha256.Sum256([]byte(f.Path))) }

// Link returns the link to a piece of the file's diff.
func (f fileView) Link(from int) string {
	return f.of.link("/diff", url.Values{"file": {f.Path}, "from": {strconv.Itoa(from)}})
}

// WholeLink returns the link to one side of the file.
func (f fileView) WholeLink(side git.Blob) string {
	return f.of.link("/diff", url.Values{"file": {f.Path}, "blob": {side.Hash}})
}

// IsImage reports whether a browser can show both sides.
func (f fileView) IsImage() bool {
	return f.Binary && slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(f.Path)))
}

// A changesView is one page of a comparison.
type changesView struct {
	*comparison
	Start, End int
}

// Shown returns the files of this page.
func (v changesView) Shown() []fileView { return v.Files[v.Start:v.End] }

// Previous returns the link to the page before.
func (v changesView) Previous() string { return v.PageLink(v.Start - 1) }

func (c *comparison) page(v visit) (*changesView, error) {
	view := &changesView{comparison: c}
	view.Start, view.End = c.pageAround(number(v, "files"))
	files := view.Shown()
	for i := range files {
		files[i].Piece = &piece{limit: files[i].shownAtFirst(), tokens: tokensOf(files[i].Path)}
	}
	if len(files) == 0 {
		return view, nil
	}
	return view, c.readPieces(v.Context(), files)
}

type diffView struct {
	frame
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
	file.Piece = &piece{from: number(v, "from"), limit: linesInAPiece, tokens: tokensOf(file.Path)}
	if err := c.readPieces(v.Context(), c.Files[i:i+1]); err != nil {
		return err
	}
	view := diffView{frame: frame, Back: c.PageLink(i) + "#" + file.Anchor(), File: *file}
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
			return fault.New(fault.TooLarge, "the page shows files of up to %d bytes; read this one with `git show %s`", maxWholeFile, hash)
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
