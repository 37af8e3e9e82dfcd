//go:build !cgo

package inspect

// outlineOf has no parser without cgo, so only the rules about text apply.
func outlineOf(file, content string) *outline { return &outline{path: file, text: content} }
