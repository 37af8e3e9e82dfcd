//go:build cgo

package javascript

import (
	"bytes"
	"regexp"
	"sync"

	jsgrammar "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	tsgrammar "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"gate/domain/source/syntax"
)

var (
	javaScript = syntax.NewGrammar(jsgrammar.Language())
	typeScript = syntax.NewGrammar(tsgrammar.LanguageTypescript())
	typedJSX   = syntax.NewGrammar(tsgrammar.LanguageTSX())
)

// parse returns the file's tree, and whether it has syntax errors.
func parse(name string, content []byte) (root syntax.Node, broken bool, err error) {
	grammar := javaScript
	if extension(name) == ".tsx" {
		grammar = typedJSX
	} else if isTyped(name) {
		grammar = typeScript
	}
	root, broken, err = grammar.Parse(content)
	if !broken || !isTyped(name) {
		return root, broken, err
	}
	if respelled := respell(content); !bytes.Equal(respelled, content) {
		return grammar.Parse(respelled)
	}
	return root, broken, nil
}

// A respelling replaces valid TypeScript that the grammar rejects by something
// that it accepts and that links alike. It keeps every line break.
type respelling struct {
	pattern     *regexp.Regexp
	replacement string
}

var respellings = sync.OnceValue(func() []respelling {
	return []respelling{
		{regexp.MustCompile(`export type \*`), "export *"},
		{regexp.MustCompile(`([<,]\s*)(?:in out|in|out) +(\w+\s*(?:[,>=]|extends\b))`), "$1$2"},
	}
})

func respell(content []byte) []byte {
	for _, r := range respellings() {
		content = r.pattern.ReplaceAll(content, []byte(r.replacement))
	}
	return content
}
