//go:build cgo

package review

import "gate/domain/source/grammars"

// breaksGrammar reports whether a file is known not to parse. Macros let C and C++ be right where no grammar says so.
func breaksGrammar(file, content string) bool {
	language, grammar := grammars.For(file)
	if grammar == nil || language == "c" || language == "cpp" {
		return false
	}
	_, broken, err := grammar.Parse([]byte(content))
	return broken && err == nil
}
