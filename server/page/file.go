package page

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"gate/domain/exclude"
	"gate/domain/graph"
	"gate/domain/rank"
	"gate/domain/timeline"
	"gate/store/git"
)

type fileView struct {
	git.Edit
	Outside   bool   // of the step's scope
	Setting   bool   // it decides what a check runs
	Rewritten bool   // it is a test, and has lost lines or its name
	Unchanged bool   // it is there only for its notes
	Folded    string // why it needs no reading
	Piece     *piece // nil where it is not shown
	Notes     []*note

	of    *comparison
	key   string // identifies it in links
	index int    // in git's order
}

func (c *comparison) newFile(edit git.Edit) fileView {
	return fileView{Edit: edit, of: c, key: fmt.Sprintf("%.6x", sha256.Sum256([]byte(edit.Path)))}
}

func (f *fileView) flag(step *timeline.Node) {
	from := cmp.Or(f.From, f.Path)
	f.Rewritten = graph.IsTest(from) && (f.Removed > 0 || f.From != "" || f.Binary && f.Old.Exists())
	f.Setting = isCheckSetting(f.Path, step) || isCheckSetting(from, step)
	f.Outside = step != nil && (!step.Files.Covers(f.Path) || !step.Files.Covers(from))
	switch {
	case f.flagged():
	case !f.New.Exists():
		f.Folded = "deleted"
	case f.Old == f.New:
		f.Folded = "only moved"
	case rank.IsGenerated(f.Path) && !graph.IsTest(f.Path) && path.Ext(f.Path) != ".snap":
		f.Folded = "generated"
	}
}

func (f fileView) flagged() bool { return f.Outside || f.Setting || f.Rewritten }

// foldIfGenerated goes by the old version, so that no change can hide behind a header of its own making.
func (f *fileView) foldIfGenerated() {
	plain := f.Piece != nil && f.Folded == "" && !f.flagged() && len(f.Notes) == 0
	if plain && exclude.IsForeign(f.Path, string(f.Piece.oldStart)) {
		f.Folded = "generated"
	}
}

func (f fileView) urgency() int {
	switch {
	case f.flagged():
		return 0
	case f.Folded != "":
		return 2
	}
	return 1
}

// checkSettings are the starts of the names of files that decide what a check runs.
var checkSettings = []string{
	"makefile", "justfile", "package.json", "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py",
	"cargo.toml", "pom.xml", "build.gradle", "jest.config.", "vitest.config.", "playwright.config.", "tsconfig.",
	"eslint.config.", ".eslintrc", ".golangci.", "phpunit.xml", ".rspec",
}

// isCheckSetting reports whether changing the file could make a check easier to pass, although it is no test.
func isCheckSetting(file string, step *timeline.Node) bool {
	name := strings.ToLower(path.Base(file))
	runs := func(gate timeline.Check) bool { return strings.Contains(gate.Command, file) }
	return slices.ContainsFunc(checkSettings, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		path.Ext(name) == ".sh" && step != nil && slices.ContainsFunc(step.Gates, runs)
}

func (f fileView) shownAtFirst() int {
	if f.Added+f.Removed > linesOfOpenFile || f.Folded != "" {
		return linesOfPreview
	}
	return 2 * linesOfOpenFile // with the lines around them
}

// height estimates the lines that the file takes on a page, before its patch is read.
func (f fileView) height() int {
	hunks := 1
	if f.Old.Exists() && f.New.Exists() {
		hunks = min(max(1, f.Added, f.Removed), usualHunks)
	}
	return min(f.Added+f.Removed, f.shownAtFirst()) + linesAroundHunk*(hunks+len(f.Notes))
}

// IsOpen reports whether the file is shown unfolded: it needs reading, or the reader has been at it.
func (f fileView) IsOpen() bool { return f.Folded == "" || len(f.Piece.windows) > 0 }

// Anchor identifies the file on its page.
func (f fileView) Anchor() string { return "file-" + f.key }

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
	images := []string{".png", ".jpg", ".jpeg", ".gif", ".webp"}
	return f.Binary && slices.Contains(images, strings.ToLower(path.Ext(f.Path)))
}
