//go:build cgo

package proof

import (
	"maps"
	"strings"

	"gate/domain/source/grammars"
	"gate/domain/source/syntax"
)

// mixRust puts the tests of one version of a source file in the place of another's.
func mixRust(code, tests string) (string, bool) {
	own, other := parseRust(code), parseRust(tests)
	if own == nil || other == nil || maps.Equal(own.tests, other.tests) {
		return code, false
	}
	var mixed strings.Builder
	for _, piece := range own.pieces {
		mixed.WriteString(piece.code)
		if piece.ends {
			mixed.WriteString(other.tests[piece.module])
		}
	}
	return mixed.String(), true
}

// A rustFile is source with its tests taken out.
type rustFile struct {
	pieces []rustPiece
	tests  map[string]string // by the path of the module that holds them
}

type rustPiece struct {
	code   string
	ends   bool // the module, whose tests go after it
	module string
}

func parseRust(source string) *rustFile {
	_, grammar := grammars.For("lib.rs")
	root, _, err := grammar.Parse([]byte(source))
	if err != nil {
		return nil
	}
	f := &rustFile{tests: map[string]string{}}
	done := 0
	cut := func(upTo int, ends bool, module string) {
		f.pieces, done = append(f.pieces, rustPiece{source[done:upTo], ends, module}), upTo
	}
	var walk func(body syntax.Node, module string, end int)
	walk = func(body syntax.Node, module string, end int) {
		lead, isTest := -1, false // where the attributes and doc comments of the next item begin
		for item := range body.Children() {
			if lead < 0 && (!strings.HasSuffix(item.Kind(), "comment") || item.Has("outer_doc_comment_marker")) {
				lead = item.Start()
			}
			switch inner := item.Field("body"); {
			case item.Kind() == "attribute_item" || strings.HasSuffix(item.Kind(), "comment"):
				isTest = isTest || grammars.RustTestAttribute().Match(item.Bytes())
				continue
			case isTest:
				cut(lead, false, "")
				done = item.End()
				f.tests[module] += "\n" + source[lead:done] + "\n"
			case item.Kind() == "mod_item" && inner.Exists():
				walk(inner, module+"::"+item.Field("name").Text(), inner.End()-len("}"))
			}
			lead, isTest = -1, false
		}
		cut(max(end, done), true, module)
	}
	walk(root, "", len(source))
	return f
}
