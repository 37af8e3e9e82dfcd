//go:build cgo

package grammars

import (
	"path"
	"strings"

	kotlin "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"
	csharp "github.com/tree-sitter/tree-sitter-c-sharp/bindings/go"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"gate/domain/source/syntax"
	"gate/domain/text"
)

var all = []struct {
	name, extensions string
	grammar          *syntax.Grammar
}{
	{"go", ".go", syntax.NewGrammar(golang.Language())},
	{"python", ".py", syntax.NewGrammar(python.Language())},
	{"javascript", ".js .jsx .mjs .cjs", syntax.NewGrammar(javascript.Language())},
	{"typescript", ".ts .mts .cts", syntax.NewGrammar(typescript.LanguageTypescript())},
	{"typescript", ".tsx", syntax.NewGrammar(typescript.LanguageTSX())},
	{"rust", ".rs", syntax.NewGrammar(rust.Language())},
	{"java", ".java", syntax.NewGrammar(java.Language())},
	{"kotlin", ".kt", syntax.NewGrammar(kotlin.Language())},
	{"csharp", ".cs", syntax.NewGrammar(csharp.Language())},
	{"php", ".php", syntax.NewGrammar(php.LanguagePHP())},
	{"ruby", ".rb", syntax.NewGrammar(ruby.Language())},
	{"c", ".c", syntax.NewGrammar(c.Language())},
	{"cpp", ".h .hh .hpp .hxx .cc .cpp .cxx", syntax.NewGrammar(cpp.Language())},
}

// For returns the name of a file's language and its grammar, which is nil if there is none.
func For(file string) (name string, grammar *syntax.Grammar) {
	extension := strings.ToLower(path.Ext(file))
	for _, language := range all {
		if strings.Contains(" "+language.extensions+" ", " "+extension+" ") {
			return language.name, language.grammar
		}
	}
	return "", nil
}

// RustTestAttribute matches #[cfg(test)], #[cfg(all(test, unix))], #[test], #[tokio::test(…)] and #[rstest].
var RustTestAttribute = text.Pattern(`^#\[\s*(cfg\(\s*(all\(([^()]*,\s*)?)?test\b|([\w:]+::)?(rs)?test(_case)?\b)`)
