//go:build cgo

package javascript

import (
	"bytes"
	"regexp"
	"slices"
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
		}
	}
	if broken {
		return salvage(grammar, root, content), true, nil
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

var genericSignature = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^<(?:$|(?:const )?[A-Z]\w*\s*(?:extends\b|[,=]|>\())`)
})

func respell(content []byte) []byte {
	for _, r := range respellings() {
		content = r.pattern.ReplaceAll(content, []byte(r.replacement))
	}
	return separateSignatures(content)
}

// separateSignatures puts a semicolon before a generic call signature that only
// a line break parts from the member above, which the grammar would continue.
func separateSignatures(content []byte) []byte {
	separated, open := make([]byte, 0, len(content)), false
	for line := range bytes.Lines(content) {
		code, _, _ := bytes.Cut(line, []byte("//"))
		if code = bytes.TrimSpace(code); len(code) > 0 && code[0] != '*' && !bytes.HasPrefix(code, []byte("/*")) {
			if open && genericSignature().Match(code) {
				separated = append(separated, ';')
			}
			open = !bytes.ContainsAny(code[len(code)-1:], "=({[<,;:?&|") && !bytes.HasSuffix(code, []byte("=>"))
		}
		separated = append(separated, line...)
	}
	return separated
}
