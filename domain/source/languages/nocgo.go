//go:build !cgo

package languages

import "gate/domain/source"

// Complete says whether this build has every language. Tree-sitter needs cgo.
const Complete = false

var parsedByTreeSitter []*source.Language
