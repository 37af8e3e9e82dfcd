package memory

import (
	"context"
	"strings"

	"gate/domain/fault"
	"gate/domain/rank"
	"gate/domain/text"
	"gate/store/index"
	"gate/tools/project"
	"gate/tools/tool"
)

var searchTool = tool.Read("memory_search", "Find files and symbols by name, path or plain words, best first.", search)

type searchInput struct {
	tool.InProject
	Query string `json:"query" jsonschema:"maxLength=20000"`
	Type  string `json:"type,omitempty" jsonschema:"enum=file,enum=symbol"`
	Limit int    `json:"limit,omitempty" jsonschema:"minimum=1,maximum=100,default=10"`
}

type searchOutput struct {
	Origin
	Results   []rank.Result `json:"results"`
	Truncated bool          `json:"truncated"`
	Notes     []string      `json:"notes"`
	Next      string        `json:"next,omitempty"`
}

// Among files, one file's symbols must not crowd out the next file.
const symbolsAmongFiles = 2

func search(ctx context.Context, p *project.Project, in searchInput) (searchOutput, error) {
	if strings.TrimSpace(in.Query) == "" {
		return searchOutput{}, fault.New(fault.InvalidArgument, "query is empty; give a name, a path or a few words")
	}
	return project.Recall(ctx, p, func(s *index.Snapshot) (searchOutput, error) {
		ranking, err := s.Rank(ctx, rank.Request{Text: in.Query, Limit: max(in.Limit, rank.Candidates)})
		symbols := map[string]int{"": symbolsAmongFiles, "symbol": in.Limit + 1}[in.Type]
		results := rank.Results(ranking.Hits, in.Type != "symbol", symbols)
		out := searchOutput{Origin: originOf(s), Results: results[:min(len(results), in.Limit)], Notes: missingWords(ranking)}
		if out.Truncated = len(results) > in.Limit || ranking.More; out.Truncated {
			out.Next = "More files match. Raise limit, or add words."
		} else if len(results) == 0 {
			out.Next = "Nothing matches. Try other words; memory_status lists the files that are not searched."
		}
		return out, err
	})
}

// missingWords keeps a near match from passing for what was asked.
func missingWords(ranking rank.Ranking) []string {
	if len(ranking.Missing) == 0 {
		return nil
	}
	return []string{"No file has: " + text.List(ranking.Missing, 5) + "."}
}
