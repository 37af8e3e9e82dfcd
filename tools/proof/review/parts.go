package review

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gate/domain/config"
	"gate/domain/exclude"
	"gate/domain/source"
	"gate/domain/source/languages"
	"gate/domain/text"
	"gate/tools/proof"
)

// A session reads one part. The bounds keep its attention on each function, and its context free for the work.
const (
	maxParts         = 20
	maxPartBytes     = 48 << 10
	maxPartFunctions = 15

	maxSectionBytes = maxPartBytes / 2
	maxRowBytes     = 400
	contextLines    = 3
)

// A section is a changed function as a whole, or else some changed lines.
type section struct {
	Path     string
	Function string // empty for other lines
	Line     int    // of the function
	Text     string // numbered and marked
	Callers  string

	isCode   bool
	change   string // its marked lines, wherever they are
	touching bool   // it has a changed line
}

type part []section

func (p part) takes(s section) bool {
	bytes, functions := 0, 0
	for _, other := range append(slices.Clip(p), s) {
		bytes += len(other.Text)
		if other.Function != "" {
			functions++
		}
	}
	return bytes <= maxPartBytes && functions <= maxPartFunctions
}

// A layout is a change, divided among sessions.
type layout struct {
	changed     []string
	parts       []part
	leftOut     []string
	codeLeftOut bool
}

// unread lists the files of which something was not shown, if only so many parts were.
func (l layout) unread(parts int) []string {
	files := slices.Clone(l.leftOut)
	for _, s := range slices.Concat(l.parts[parts:]...) {
		files = append(files, s.Path)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// arrange lays out what the reviewer has yet to read. All code gets a part.
// Tests, prose and what is generated get the room that is left.
func arrange(ctx context.Context, request Request, files []proof.File, mask func(string) string) (l layout, err error) {
	then, known, err := versionsRead(ctx, request)
	if err != nil {
		return l, err
	}
	var sections, fresh []section
	for _, f := range files {
		l.changed = append(l.changed, f.Path)
		if !isReadable(f) {
			l.leftOut = append(l.leftOut, f.Path)
		} else if !slices.Contains(request.Proof.TestFiles(), f.Path) || f.Old != "" {
			own := sectionsOf(f)
			sections = append(sections, own...)
			if version, differs := then[f.Path]; differs {
				fresh = append(fresh, unseen(own, f, version)...)
			}
		}
	}
	if known && len(fresh) > 0 {
		sections = fresh
		for _, file := range request.Proof.Unread {
			if slices.Contains(l.changed, file) {
				l.leftOut = append(l.leftOut, file)
			}
		}
	}
	l.parts = []part{nil}
	for _, isCode := range []bool{true, false} {
		for _, s := range sections {
			if s.isCode == isCode {
				s.Text = mask(s.Text)
				l.place(s)
			}
		}
	}
	return l, nil
}

func (l *layout) place(s section) {
	i := len(l.parts) - 1 // code stays in its order
	if !s.isCode {
		i = max(0, slices.IndexFunc(l.parts, func(p part) bool { return p.takes(s) }))
	}
	switch {
	case l.parts[i].takes(s):
		l.parts[i] = append(l.parts[i], s)
	case s.isCode && len(l.parts) < maxParts:
		l.parts = append(l.parts, part{s})
	default:
		l.leftOut, l.codeLeftOut = append(l.leftOut, s.Path), l.codeLeftOut || s.isCode
	}
}

func isReadable(f proof.File) bool {
	content := cmp.Or(f.New, f.Old)
	return !exclude.IsSecret(f.Path) && !config.IsLockfile(f.Path) && !exclude.IsBinary(f.Path) &&
		exclude.ByContent(f.Path, []byte(content)) == "" && !f.Unread
}

// unseen leaves out the sections of a file that its version at the last review had too.
func unseen(sections []section, f proof.File, version string) []section {
	f.New, f.Deleted = version, false
	read := map[string]bool{}
	for _, s := range sectionsOf(f) {
		read[s.change] = true
	}
	return slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return read[s.change] })
}

// versionsRead returns the files that have changed since the last review, as they were then.
// That commit is on no branch, so another machine lacks it.
func versionsRead(ctx context.Context, request Request) (versions map[string]string, known bool, err error) {
	if request.Proof.Reviewed == "" {
		return nil, false, nil
	}
	differences, lacking := request.Repo.Differences(ctx, request.Proof.Reviewed, request.Commit)
	if lacking != nil {
		return nil, false, nil
	}
	versions = map[string]string{}
	var paths, hashes []string
	for _, d := range differences {
		if versions[d.Path] = ""; d.Old.Exists() && !d.Old.IsSubmodule() {
			paths, hashes = append(paths, d.Path), append(hashes, d.Old.Hash)
		}
	}
	err = request.Repo.Blobs(ctx, hashes, exclude.MaxSourceBytes, func(i, _ int, content []byte) error {
		versions[paths[i]] = string(text.Decode(content))
		return nil
	})
	return versions, err == nil, err
}

func linesOf(content string) (lines []string) {
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// A row is a line of either version. One that was removed has the number of the line that follows it.
type row struct {
	number int
	mark   byte
	text   string
}

func rowsOf(f proof.File) (rows []row) {
	before, after := linesOf(f.Old), linesOf(f.New)
	next := 0
	take := func(until int, mark byte) {
		for ; next < until; next++ {
			rows = append(rows, row{next + 1, mark, after[next]})
		}
	}
	for _, d := range text.Diff(before, after) {
		take(d.ReplStart, ' ')
		for _, line := range before[d.Start:d.End] {
			rows = append(rows, row{next + 1, '-', line})
		}
		take(d.ReplEnd, '+')
	}
	take(len(after), ' ')
	return rows
}

// sectionsOf divides a file's changes by the functions that they lie in.
func sectionsOf(f proof.File) (sections []section) {
	isCode := !f.IsTest && proof.IsProgram(f.Path) && !exclude.IsForeign(f.Path, cmp.Or(f.New, f.Old))
	if f.Deleted {
		return []section{{Path: f.Path, Text: "This file was deleted.\n", isCode: isCode}}
	}
	var functions []source.Decl
	if isCode {
		functions = functionsOf(f)
	}
	rows := rowsOf(f)
	for start := 0; start < len(rows); {
		owner := ownerOf(functions, rows[start])
		end := start + 1
		for end < len(rows) && ownerOf(functions, rows[end]) == owner {
			end++
		}
		head := section{Path: f.Path, isCode: isCode}
		shown := nearChanges(rows[start:end])
		if owner != nil && len(shown) > 0 {
			head.Function, head.Line, shown = owner.Name, int(owner.Line), rows[start:end]
		}
		sections, start = append(sections, render(head, shown)...), end
	}
	return sections
}

// functionsOf lists the outermost functions of a file's new version, in their order.
func functionsOf(f proof.File) (functions []source.Decl) {
	language := languages.For(f.Path)
	if language == nil {
		return nil
	}
	facts, err := language.Extract(path.Base(f.Path), []byte(f.New))
	if err != nil || facts == nil {
		return nil // its changes are then shown as lines
	}
	slices.SortStableFunc(facts.Decls, func(a, b source.Decl) int { return int(a.Line - b.Line) })
	for _, d := range facts.Decls {
		isFunction := (d.Kind == source.Function || d.Kind == source.Method) && !d.Flags.Has(source.Hidden)
		if isFunction && (len(functions) == 0 || d.Line > functions[len(functions)-1].EndLine) {
			d.DocLine = cmp.Or(d.DocLine, d.Line)
			functions = append(functions, d)
		}
	}
	return functions
}

func ownerOf(functions []source.Decl, r row) *source.Decl {
	line := int32(r.number)
	i, _ := slices.BinarySearchFunc(functions, line, func(d source.Decl, line int32) int { return int(d.EndLine - line) })
	switch {
	case i < len(functions) && functions[i].DocLine <= line:
		return &functions[i]
	case i > 0 && r.mark == '-' && functions[i-1].EndLine == line-1: // it may have been that one's last line
		return &functions[i-1]
	}
	return nil
}

// nearChanges keeps the rows that have changed, and a few around each.
func nearChanges(rows []row) (kept []row) {
	hasChanged := func(r row) bool { return r.mark != ' ' && strings.TrimSpace(r.text) != "" }
	for i, r := range rows {
		if slices.ContainsFunc(rows[max(0, i-contextLines):min(len(rows), i+contextLines+1)], hasChanged) {
			kept = append(kept, r)
		}
	}
	return kept
}

// render returns the rows as one section, or as several if they are long.
func render(head section, rows []row) (sections []section) {
	for len(rows) > 0 {
		s := head
		var shown, change strings.Builder
		for last := 0; len(rows) > 0 && shown.Len() < maxSectionBytes; rows = rows[1:] {
			r, number := rows[0], ""
			if last > 0 && r.number > last+1 {
				shown.WriteString("    ⋮\n")
			}
			if last = r.number; r.mark != '-' {
				number = fmt.Sprint(r.number)
			}
			fmt.Fprintf(&change, "%c%s\n", r.mark, r.text)
			fmt.Fprintf(&shown, "%5s %c%s\n", number, r.mark, text.Head(r.text, maxRowBytes))
			s.touching = s.touching || r.mark != ' '
		}
		if s.Text, s.change = shown.String(), change.String(); s.touching {
			sections = append(sections, s)
		}
	}
	return sections
}
