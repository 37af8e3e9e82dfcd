//go:build !cgo

package mutation

// read needs a parser, which needs cgo. No line is counted without one.
func read(_, source string) *outline { return &outline{source: source} }
