package page

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gate/domain/text"
)

// A span is a part of a line with one colour.
type span struct {
	Class, Text string
	Changed     bool // the line's other form has something else here
	Omitted     int  // bytes that are left out, in place of a Text
	Same        bool // those bytes have not changed
}

// A diff is coloured a line at a time, since a hunk may start inside anything,
// and for that a few patterns do as well as a lexer. A library of lexers would
// add its registration to the start of every gate process.
var (
	slashTokens = tokenPattern(`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*|$)`)
	hashTokens  = tokenPattern(`(?:^|\s)#.*`)
	plainTokens = tokenPattern(`^\b\B`) // has no comments
)

const (
	slashExtensions = ".c .cc .cjs .cpp .cs .cts .dart .go .h .hpp .java .js .jsonc .jsx .kt .kts .mjs .mts .php .rs .scala .scss .swift .ts .tsx .zig"
	hashExtensions  = ".bash .ex .exs .pl .py .pyi .rb .sh .toml .yaml .yml .zsh"
	plainExtensions = ".css .json .lua .sql"

	keywords = `abstract|and|as|async|await|break|case|catch|chan|class|const|continue|def|default|defer|do|elif|else|elsif|end|enum|except|` +
		`export|extends|final|finally|fn|for|from|fun|func|function|go|if|impl|implements|import|in|interface|lambda|let|match|module|mut|` +
		`namespace|new|not|or|override|package|private|protected|pub|public|raise|range|return|select|static|struct|switch|throw|trait|try|` +
		`type|typeof|unless|use|using|val|var|void|while|with|yield`
	literals = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60|\b(?:\d[\w.]*|true|false|nil|null|undefined|True|False|None)\b`
)

// tokenPattern names each group for its class in the style sheet. A member such as x.type is no keyword.
func tokenPattern(comment string) func() *regexp.Regexp {
	return text.Pattern(`(?P<comment>` + comment + `)|(?P<literal>` + literals + `)|\b(?P<keyword>` + keywords + `)\b|\.?(?P<name>\w+)\(|\.?\w+`)
}

// tokensOf returns nil for a file that is not known to be code.
func tokensOf(file string) *regexp.Regexp {
	among := func(extensions string) bool {
		return slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(file)))
	}
	switch {
	case among(slashExtensions):
		return slashTokens()
	case among(hashExtensions):
		return hashTokens()
	case among(plainExtensions):
		return plainTokens()
	}
	return nil
}

// highlight cuts a line into spans that together are exactly the line.
func highlight(tokens *regexp.Regexp, line string) (spans []span) {
	var done int
	if tokens != nil {
		for _, match := range tokens.FindAllStringSubmatchIndex(line, -1) {
			for group, class := range tokens.SubexpNames() {
				if start, end := match[2*group], match[2*group+1]; class != "" && start >= 0 {
					spans, done = append(spans, span{Text: line[done:start]}, span{Class: class, Text: line[start:end]}), end
				}
			}
		}
	}
	return append(spans, span{Text: line[done:]})
}
