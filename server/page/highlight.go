package page

import (
	"path"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// A span is a part of a line with one colour.
type span struct{ Class, Text string }

// highlight colours the lines of a diff. Each is read alone, since a hunk may start inside anything.
func highlight(file string, lines []diffLine) {
	lexer := lexers.Match(path.Base(file))
	if lexer == nil {
		return
	}
	lexer = chroma.Coalesce(lexer)
	for i, line := range lines {
		if line.Kind == "note" {
			continue
		}
		plain := line.Spans[0].Text
		tokens, err := chroma.Tokenise(lexer, &chroma.TokeniseOptions{State: "root"}, plain+"\n")
		var spans []span
		var whole strings.Builder
		for _, token := range tokens {
			spans = append(spans, span{classOf(token.Type), strings.TrimSuffix(token.Value, "\n")})
			whole.WriteString(spans[len(spans)-1].Text)
		}
		// A reviewer must see the line itself, whatever a lexer made of it.
		if err == nil && whole.String() == plain {
			lines[i].Spans = spans
		}
	}
}

func classOf(token chroma.TokenType) string {
	switch {
	case token.InCategory(chroma.Keyword):
		return "keyword"
	case token.InCategory(chroma.Comment):
		return "comment"
	case token.InCategory(chroma.Literal):
		return "literal"
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameTag:
		return "name"
	}
	return ""
}
