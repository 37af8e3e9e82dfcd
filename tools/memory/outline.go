package memory

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gate/domain/graph"
	"gate/domain/keys"
	"gate/domain/source"
	"gate/domain/text"
	"gate/store/index"
	"gate/tools/memory/internal/excerpt"
)

const (
	// openingBytes is how much is shown of a file that has nothing to outline.
	openingBytes = 2000
	// keyBytes bounds the outline of a file of settings or data.
	keyBytes = 4 << 10
	// folderBytes is the size at which the outline of a folder gives up detail.
	folderBytes = 12 << 10
	// maxOutlinedFiles is the most files of a folder that are read for their signatures.
	maxOutlinedFiles = 100
)

// outlineFile lists the signatures of a file, or its headings or keys, or else quotes its start.
func outlineFile(file string, lines []string, declarations []graph.Declaration, room int) reading {
	entries := signatures(lines, declarations, true)
	if ext := strings.ToLower(path.Ext(file)); ext == ".md" || ext == ".mdx" || ext == ".markdown" {
		entries = headings(lines)
	}
	if len(entries) == 0 {
		opening := quoteSpans(file, lines, [][2]int{{1, len(lines)}}, min(room, openingBytes))
		if opening.next == "" {
			return opening
		}
		all := keys.Of(file, lines)
		if len(all) == 0 {
			return opening
		}
		return outlineKeys(all, lines, min(room, keyBytes))
	}
	shown := fitLines(entries, room)
	r := reading{text: strings.Join(shown, "\n"), isOutline: true}
	if left := len(entries) - len(shown); left > 0 {
		r.next = fmt.Sprintf("%d more entries do not fit. Find one with memory_search, or read lines as %s:first-last.",
			left, file)
	}
	return r
}

// outlineKeys lists the lines of the outermost keys, and of as many levels within them as fit.
func outlineKeys(all keys.Keys, lines []string, room int) reading {
	var shown []string
	for depth, deeper := 0, true; deeper; depth++ {
		var entries []string
		last := 0
		for _, key := range all {
			if key.Depth <= depth && key.Line != last {
				line := text.Around(lines[key.Line-1], "", excerpt.MaxValue)
				entries = append(entries, fmt.Sprintf("%d: %s%s", key.Line, strings.Repeat("  ", key.Depth), line))
				last = key.Line
			}
		}
		fitting := fitLines(entries, room)
		if depth == 0 || len(fitting) == len(entries) {
			shown = fitting
		}
		isDeeper := func(key keys.Key) bool { return key.Depth > depth }
		deeper = len(fitting) == len(entries) && slices.ContainsFunc(all, isDeeper)
	}
	next := fmt.Sprintf("Read a key with all that it holds as %s#outer.inner, or lines as :first-last.", all[0].Path)
	return reading{text: strings.Join(shown, "\n"), next: next, isOutline: true}
}

// signatures lists "line: signature" for each symbol but fields, indented below what holds it.
func signatures(lines []string, declarations []graph.Declaration, members bool) (entries []string) {
	var holders []graph.Declaration
	last := 0
	for _, d := range declarations {
		holders = slices.DeleteFunc(holders, func(holder graph.Declaration) bool { return holder.End < d.Line })
		nested := slices.ContainsFunc(holders, func(holder graph.Declaration) bool {
			return holder.Kind != source.Module
		})
		isData := d.Kind == source.Field || nested && (d.Kind == source.Constant || d.Kind == source.Variable)
		if line := excerpt.NameLine(lines, d); !isData && line != last && (members || !nested) {
			entries = append(entries, fmt.Sprintf("%d: %s%s",
				line, strings.Repeat("  ", len(holders)), excerpt.Signature(lines, d)))
			holders, last = append(holders, d), line
		}
	}
	return entries
}

var heading = text.Pattern(`^#{1,6} `)

func headings(lines []string) (entries []string) {
	fenced := false
	for i, line := range lines {
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		} else if !fenced && heading().MatchString(line) {
			entries = append(entries, fmt.Sprintf("%d: %s", i+1, text.Around(line, "", excerpt.MaxLine)))
		}
	}
	return entries
}

// fitLines returns the first lines that fit in some bytes.
func fitLines(lines []string, room int) []string {
	for i, line := range lines {
		if room -= jsonBytes(line); room < 0 {
			return lines[:i]
		}
	}
	return lines
}

// outlineFolder lists a folder's entries, with the most detail that fits: signatures, names, or none.
func outlineFolder(ctx context.Context, s *index.Snapshot, dir string, room int) (reading, error) {
	dir = strings.TrimPrefix(dir, "./")
	folders, files := entriesOf(s, dir)
	outlined := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return s.File(file).Symbols == 0 || graph.IsTest(file)
	})
	contents, err := s.Lines(ctx, outlined[:min(len(outlined), maxOutlinedFiles)]...)
	full, brief, bare := slices.Clone(folders), slices.Clone(folders), slices.Clone(folders)
	for _, file := range files {
		name := text.Line(file[len(dir):])
		full, bare = append(full, name), append(bare, name)
		if slices.Contains(outlined, file) {
			n, _ := s.Graph().Node(file)
			declarations := s.Graph().Declarations(n)
			for _, entry := range signatures(contents[file], declarations, false) {
				full = append(full, "  "+entry)
			}
			name += ": " + text.List(topNames(declarations), 12)
		}
		brief = append(brief, name)
	}
	fits := func(lines []string) bool { return len(fitLines(lines, min(room, folderBytes))) == len(lines) }
	shown, next := full, ""
	if len(outlined) > maxOutlinedFiles || !fits(full) {
		shown, next = brief, "Signatures do not fit. Read one file for them."
		if !fits(brief) {
			shown = fitLines(bare, room)
		}
		if len(shown) < len(bare) {
			next = fmt.Sprintf("%d more entries do not fit. Find one with memory_search.", len(bare)-len(shown))
		}
	}
	return reading{text: strings.Join(shown, "\n"), next: next, isOutline: true}, err
}

// entriesOf describes the folders in a folder, and lists the paths of its files.
func entriesOf(s *index.Snapshot, dir string) (folders, files []string) {
	counts := map[string]int{}
	for i := range s.Files {
		rest, inside := strings.CutPrefix(s.Files[i].Path, dir)
		switch folder, _, below := strings.Cut(rest, "/"); {
		case !inside:
		case !below:
			files = append(files, s.Files[i].Path)
		default:
			if counts[folder]++; counts[folder] == 1 {
				folders = append(folders, folder)
			}
		}
	}
	for i, folder := range folders {
		folders[i] = fmt.Sprintf("%s/ (%d)", text.Line(folder), counts[folder])
	}
	return folders, files
}

func topNames(declarations []graph.Declaration) (names []string) {
	for _, d := range declarations {
		if !strings.Contains(d.Name, ".") {
			names = append(names, text.Line(d.Name))
		}
	}
	return slices.Compact(names)
}
