//go:build cgo

package languages

import (
	"gate/domain/source"
	"gate/domain/source/javascript"
	"gate/domain/source/python"
)

// Complete says whether this build has every language.
const Complete = true

var parsedByTreeSitter = []*source.Language{
	javascript.Language,
	python.Language,
}
