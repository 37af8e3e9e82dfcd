package page

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/text"
	"gate/store/git"
)

// linesAfterNote are shown below a note's line, which is often only where a test or a function begins.
const linesAfterNote = 8

// An annotation is what a line of a diff has besides its text.
type annotation struct {
	ID      string
	Margin  margin
	Notes   []*note
	Comment *run.Comment // the human's, which has no Text until it is written
	Writing bool         // the comment has its field
	Write   string       // the link that gives it one
	Cancel  string
}

// A margin is the mark beside a line that the tests look at, or do not.
type margin struct {
	Class, Sign, Words string
}

func marginOf(state run.LineState, words string) margin {
	switch state {
	case "":
		return margin{}
	case run.Tested:
		return margin{"tested", "✓", "tested"}
	case run.NotTried:
		return margin{"untried", "?", words}
	}
	return margin{"untested", "!", "untested: " + words}
}

// lineID identifies a line of the new or the old version on its page.
func (f fileView) lineID(number int, old bool) string {
	if old {
		return fmt.Sprintf("%s-o%d", f.key, number)
	}
	return fmt.Sprintf("%s-n%d", f.key, number)
}

// attach gives each note to its file, and puts those files first. A file that the change does not touch joins them.
func (c *comparison) attach(ctx context.Context, notes []*note) error {
	if err := c.addUnchanged(ctx, notes); err != nil {
		return err
	}
	front := 0
	for _, n := range notes {
		i := c.fileOf(n)
		if i < 0 {
			continue
		}
		if i >= front {
			file := c.Files[i]
			c.Files = slices.Insert(slices.Delete(c.Files, i, i+1), front, file)
			i, front = front, front+1
		}
		file := &c.Files[i]
		file.Notes, file.Folded, n.Link = append(file.Notes, n), "", file.Link(0)
		if n.Line > 0 {
			n.Link += "#" + file.lineID(n.Line, n.Old)
		}
	}
	return nil
}

func (c *comparison) fileOf(n *note) int {
	return slices.IndexFunc(c.Files, func(f fileView) bool {
		return n.Path != "" && (f.Path == n.Path || f.From == n.Path)
	})
}

func (c *comparison) addUnchanged(ctx context.Context, notes []*note) error {
	var paths []string
	for _, n := range notes {
		// A reviewer wrote some of the paths, and git must take none for a pattern.
		plain := fs.ValidPath(n.Path) && !strings.HasPrefix(n.Path, ":") && !strings.Contains(n.Path, "\x00")
		if plain && c.fileOf(n) < 0 {
			paths = append(paths, n.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	entries, err := c.repo.Tree(ctx, c.To, paths...)
	for _, entry := range entries {
		if entry.Kind == git.Regular && slices.Contains(paths, entry.Path) {
			blob := git.Blob{Hash: entry.Hash}
			file := c.newFile(git.Edit{FileChange: git.FileChange{Path: entry.Path}, Old: blob, New: blob})
			file.Unchanged = true
			c.Files = append(c.Files, file)
		}
	}
	return err
}

// windows lists the lines that are shown whether or not they have changed.
func (f fileView) windows(q diffQuery) (windows []window) {
	around := func(line int, old bool, after int) {
		windows = append(windows, window{line - contextLines, line + after, old})
	}
	for _, n := range f.Notes {
		if n.Line > 0 {
			around(n.Line, n.Old, linesAfterNote)
		}
	}
	for _, comment := range f.comments() {
		around(comment.Line, comment.Removed, contextLines)
	}
	var line int
	var side rune
	if _, err := fmt.Sscanf(q.writeOn, f.key+"-%c%d", &side, &line); err == nil {
		around(line, side == 'o', contextLines)
	}
	for _, o := range q.shown {
		if o.file == f.key {
			windows = append(windows, o.window)
		}
	}
	return windows
}

// comments returns those on the two versions of the file that are compared.
func (f fileView) comments() (comments []run.Comment) {
	if f.of.Draft == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.of.Draft.Comments), func(c run.Comment) bool {
		return c.Path != f.Path || c.Blob != f.side(c.Removed).Hash
	})
}

func (f fileView) side(old bool) git.Blob {
	if old {
		return f.Old
	}
	return f.New
}

// annotate gives a file's lines their notes, marks and links. The notes whose line is not there stay with the file.
func (view *changesView) annotate(file *fileView, q diffQuery) {
	if file.Piece == nil {
		return
	}
	for _, n := range file.Notes {
		n.Link = "#" + file.Anchor()
	}
	comments, anchor := file.comments(), file.Anchor()
	for i, h := range file.Piece.Hunks {
		for j := range h.Lines {
			if line := &h.Lines[j]; line.Kind != remark {
				view.annotateLine(file, line, comments, q)
			}
		}
		if len(h.Lines) > 0 && h.Lines[0].ID != "" {
			anchor = h.Lines[0].ID
		}
		if h.Hidden > 0 {
			q.widen(h, file.key, i == 0, anchor)
		}
		if len(h.Lines) > 0 && h.Lines[len(h.Lines)-1].ID != "" {
			anchor = h.Lines[len(h.Lines)-1].ID
		}
		// A whole file needs no heading.
		if file.Old.Exists() && file.New.Exists() || h.Hidden > 0 {
			h.head(view.Analysis.declarations(file.Path))
		}
	}
}

func (view *changesView) annotateLine(file *fileView, line *diffLine, comments []run.Comment, q diffQuery) {
	old, number := line.Kind == removed, line.New
	if old {
		number = line.Old
	}
	line.ID = file.lineID(number, old)
	if !old {
		line.Margin = marginOf(view.lines.LineAt(file.Path, number))
	}
	file.Notes = slices.DeleteFunc(file.Notes, func(n *note) bool {
		here := n.Line > 0 && (n.Old && n.Line == line.Old || !n.Old && n.Line == line.New)
		if here {
			line.Notes, n.Link = append(line.Notes, n), "#"+line.ID
		}
		if here && n.wantsCode {
			n.Code = text.Head(strings.TrimSpace(line.text), maxHeadingBytes)
		}
		return here
	})
	if view.Draft == nil || file.side(old).IsSubmodule() {
		return
	}
	_, query, _ := strings.Cut(view.Back, "?")
	line.Write = strings.Replace("?"+query+"&on=", "?&", "?", 1) + line.ID + "#comment"
	isHere := func(c run.Comment) bool { return c.Line == number && c.Removed == old }
	if i := slices.IndexFunc(comments, isHere); i >= 0 {
		line.Comment = &comments[i]
	}
	if q.writeOn != line.ID {
		return
	}
	line.Writing, view.Writing, line.Cancel = true, true, view.Back+"#"+line.ID
	if line.Comment == nil {
		line.Comment = &run.Comment{Path: file.Path, Blob: file.side(old).Hash, Line: number, Removed: old}
	}
}
