//go:build cgo

package syntax_test

import (
	"testing"

	python "github.com/tree-sitter/tree-sitter-python/bindings/go"

	"gate/domain/source/syntax"
)

var grammar = syntax.NewGrammar(python.Language())

func TestNodesKnowTheirFieldsAndLines(t *testing.T) {
	root, broken, err := grammar.Parse([]byte("x = 1\n\n# Adds up.\n# In cents.\nasync def total(prices):\n    return sum(prices)\n"))
	if err != nil || broken {
		t.Fatalf("broken = %v, err = %v", broken, err)
	}
	def := root.Child("function_definition")
	if got := def.Field("name").Text(); got != "total" || !def.Has("async") || def.Parent() != root {
		t.Errorf("name = %q, async = %v, parent = %s", got, def.Has("async"), def.Parent().Kind())
	}
	if got := [...]int32{def.DocLine(), def.Line(), def.EndLine()}; got != [...]int32{3, 5, 6} {
		t.Errorf("lines = %v, want [3 5 6]", got)
	}
	if missing := def.Field("return_type").First().Field("name"); missing.Exists() || missing.Text() != "" {
		t.Errorf("an absent field gave %q", missing.Text())
	}
}

func TestBrokenAndEmptySourcesParse(t *testing.T) {
	for source, wantBroken := range map[string]bool{"": false, "def f(:\n  $$\n": true} {
		root, broken, err := grammar.Parse([]byte(source))
		if err != nil || broken != wantBroken || !root.Exists() {
			t.Errorf("%q: broken = %v, err = %v", source, broken, err)
		}
	}
}
