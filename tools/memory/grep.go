package memory

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"gate/domain/exclude"
	"gate/domain/fault"
	"gate/domain/grep"
	"gate/domain/text"
	"gate/store/index"
	"gate/tools/memory/internal/excerpt"
	"gate/tools/project"
	"gate/tools/tool"
)

var grepTool = tool.Read("memory_grep",
	"List every line that matches a regex, with the symbol or key that holds it.", grepLines)

type grepInput struct {
	tool.InProject
	Pattern    string `json:"pattern" jsonschema:"maxLength=1000"`
	Literal    bool   `json:"literal,omitempty"`
	IgnoreCase bool   `json:"ignoreCase,omitempty"`
	Path       string `json:"path,omitempty" jsonschema:"maxLength=4096" jsonschema_description:"A file, folder or glob."`
	Limit      int    `json:"limit,omitempty" jsonschema:"minimum=1,maximum=1000,default=100"`
	Offset     int    `json:"offset,omitempty" jsonschema:"minimum=0"`
}

type grepOutput struct {
	Origin
	Text string `json:"text"`
	tool.Cut
	Notes []string `json:"notes,omitempty"`
}

// grepPatience keeps a costly pattern within a client's time-out.
const grepPatience = 20 * time.Second

func grepLines(ctx context.Context, p *project.Project, in grepInput) (grepOutput, error) {
	pattern, err := grep.Compile(in.Pattern, grep.Options{Literal: in.Literal, IgnoreCase: in.IgnoreCase})
	if err != nil {
		return grepOutput{}, err
	}
	return project.Recall(ctx, p, func(s *index.Snapshot) (grepOutput, error) {
		out := grepOutput{Origin: originOf(s)}
		files, err := filesIn(s, in.Path)
		if err != nil {
			return out, err
		}
		patient, stop := context.WithTimeout(ctx, grepPatience)
		defer stop()
		counts, err := s.Count(patient, files, pattern)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return out, fault.New(fault.TooLarge,
				"the search took more than %v; give a path, or put some plain text in the pattern", grepPatience)
		} else if err != nil {
			return out, err
		}
		var wanted []string
		skip := in.Offset // of the matches in those files
		for i, count := range counts {
			if out.Total+count <= in.Offset {
				skip -= count
			} else if count > 0 && out.Total-in.Offset < in.Limit {
				wanted = append(wanted, files[i].Path)
			}
			out.Total += count
		}
		entries, err := listMatches(ctx, s, wanted, pattern, skip, in.Limit)
		entries = fitLines(entries, maxTextBytes)
		out.Text, out.Notes = strings.Join(entries, "\n"), unsearched(files)
		if out.Total == 0 {
			out.Notes = append(out.Notes, whyNothing(s, in)...)
		}
		out.Cut = tool.CutAt(in.Offset+len(entries), out.Total)
		return out, err
	})
}

// filesIn lists the files that a path or glob means. A glob without a slash holds at any depth.
func filesIn(s *index.Snapshot, scope string) (files []*index.File, err error) {
	g := s.Graph()
	scope, _ = s.Tree.Relative(scope)
	scope = path.Clean(scope)
	n, known := g.Node(scope + "/")
	if !known && (s.File(scope) != nil || !strings.ContainsAny(scope, "*?[{")) {
		if n, err = s.Resolve(scope); err != nil {
			return nil, err
		}
		known = true
	}
	has := func(file string) bool {
		return doublestar.MatchUnvalidated(scope, file) || doublestar.MatchUnvalidated(scope, path.Base(file))
	}
	if known {
		id := strings.TrimPrefix(g.ID(n), "./")
		isFolder := g.Place(n).Kind == "directory"
		has = func(file string) bool { return file == id || isFolder && strings.HasPrefix(file, id) }
	}
	for i := range s.Files {
		if has(s.Files[i].Path) {
			files = append(files, &s.Files[i])
		}
	}
	if files == nil {
		return nil, fault.New(fault.NotFound,
			"no file in memory fits %q; give a file, a folder, or a glob such as src/**/*.ts, in which letter case counts",
			text.Head(scope, 200))
	}
	return files, nil
}

// listMatches gives an entry for each line of a page. One with another holder than the last starts with that id.
func listMatches(
	ctx context.Context, s *index.Snapshot, paths []string, pattern *grep.Pattern, skip, limit int,
) (entries []string, err error) {
	files, err := s.Lines(ctx, paths...)
	for _, path := range paths {
		holder, last := holders(s, path, files[path]), ""
		for number, match := range pattern.Lines([]byte(strings.Join(files[path], "\n") + "\n")) {
			if skip--; skip >= 0 {
				continue
			} else if len(entries) == limit {
				return entries, err
			}
			line := string(match)
			entry := fmt.Sprintf("%d: %s", number, text.Around(line, pattern.Match(line), excerpt.MaxLine))
			if id := holder(number).ID; id != last {
				entry, last = text.Line(id)+"\n"+entry, id
			}
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// unsearched keeps a list of matches from passing for complete where some text is not in memory.
func unsearched(files []*index.File) []string {
	var paths []string
	for _, file := range files {
		if slices.Contains([]exclude.Reason{exclude.TooLarge, exclude.Minified}, file.Skip) {
			paths = append(paths, file.Path)
		}
	}
	if paths == nil {
		return nil
	}
	return []string{"Too large or minified, and not searched: " + text.List(paths, 3) + "."}
}

// grepOperator matches what is an operator to grep, and a plain character in RE2.
var grepOperator = text.Pattern(`\\[|<>]`)

// whyNothing says how a text may be there, although no line matches.
func whyNothing(s *index.Snapshot, in grepInput) (notes []string) {
	if !in.Literal && grepOperator().MatchString(in.Pattern) {
		notes = append(notes, `In RE2, \| \< and \> are plain characters. Write | for either, and \b for a word's edge.`)
	}
	var paths []string
	for _, excluded := range s.Excluded {
		paths = append(paths, excluded.Path)
	}
	if paths != nil && in.Path == "" {
		notes = append(notes, "Left out of memory, and not searched: "+text.List(paths, 3)+".")
	}
	return notes
}
