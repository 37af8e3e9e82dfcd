//go:build !cgo

package review

// breaksGrammar needs a parser, which needs cgo.
func breaksGrammar(_, _ string) bool { return false }
