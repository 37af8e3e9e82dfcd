//go:build cgo

package languages

import "gate/domain/source"

// Complete says whether this build has every language.
const Complete = true

var parsedByTreeSitter = []*source.Language{}
