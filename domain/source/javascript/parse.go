//go:build cgo

package javascript

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	jsgrammar "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	tsgrammar "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"gate/domain/source/syntax"
	"gate/domain/text"
)

var (
	javaScript = syntax.NewGrammar(jsgrammar.Language())
	typeScript = syntax.NewGrammar(tsgrammar.LanguageTypescript())
	typedJSX   = syntax.NewGrammar(tsgrammar.LanguageTSX())
)

// parse returns the statements of a file, and whether it has syntax errors.
func parse(name string, content []byte) (statements []node, broken bool, err error) {
	grammar := javaScript
	if extension(name) == ".tsx" {
		grammar = typedJSX
	} else if isTyped(name) {
		grammar = typeScript
	}
	root, broken, err := grammar.Parse(content)
	if broken {
		if respelled := respell(content); !bytes.Equal(respelled, content) {
			content = respelled
			root, broken, err = grammar.Parse(content)
		}
	}
	if broken && grammar == javaScript { // Flow's annotations are mostly TypeScript's
		if annotated, stillBroken, err := typedJSX.Parse(content); err == nil && !stillBroken {
			root, broken = annotated, false
		} else if errors.Is(err, context.DeadlineExceeded) {
			return nil, false, err
		}
	}
	if broken {
		statements, err = salvage(grammar, root, content)
		return statements, true, err
	}
	return slices.Collect(root.Children()), false, err
}

// A respelling replaces valid code that a grammar rejects by something that it
// accepts and that links alike. It keeps every line break.
type respelling struct {
	pattern     *regexp.Regexp
	replacement string
}

var respellings = sync.OnceValue(func() []respelling {
	return []respelling{
		{regexp.MustCompile(`export type \*`), "export *"},
		{regexp.MustCompile(`([<,]\s*|\*/\s*|\n\s*)(?:in out|in|out) +([A-Z]\w*\s*(?:[,>=]|extends\b))`), "$1$2"},
		{regexp.MustCompile(`&(\w+=[^=])`), " $1"}, // a URL in a JSX attribute
	}
})

// The grammar accepts an import type in few places, so it becomes an
// identifier: spelledImport, and the specifier in hexadecimal.
const spelledImport = "import$"

var importType = text.Pattern(`(typeof )?\bimport\(['"]([^'"\n]+)['"]\)(\.[A-Z])?`)

// continuation matches the members that the grammar takes for more of the line above.
var continuation = text.Pattern(`^<(?:$|(?:const )?[A-Z]\w*\s*(?:extends\b|[,=]|>\())|^in(?:[\d_]\w*)?\??:`)

func respell(content []byte) []byte {
	for _, r := range respellings() {
		content = r.pattern.ReplaceAll(content, []byte(r.replacement))
	}
	content = importType().ReplaceAllFunc(content, func(found []byte) []byte {
		m := importType().FindSubmatch(found)
		if m[1] == nil && m[3] == nil {
			return found
		}
		return fmt.Appendf(nil, "%s%s%x%s", m[1], spelledImport, m[2], m[3])
	})
	return separateMembers(content)
}

// separateMembers puts a semicolon before each continuation.
func separateMembers(content []byte) []byte {
	separated, open := make([]byte, 0, len(content)), false
	for line := range bytes.Lines(content) {
		code, _, _ := bytes.Cut(line, []byte("//"))
		if code = bytes.TrimSpace(code); len(code) > 0 && code[0] != '*' && !bytes.HasPrefix(code, []byte("/*")) {
			if open && continuation().Match(code) {
				separated = append(separated, ';')
			}
			open = !bytes.ContainsAny(code[len(code)-1:], "=({[<,;:?&|") && !bytes.HasSuffix(code, []byte("=>"))
		}
		separated = append(separated, line...)
	}
	return separated
}
