//go:build cgo

package languages

import (
	"gate/domain/source"
	"gate/domain/source/javascript"
	"gate/domain/source/python"
	"gate/domain/source/ruby"
)

// Complete says whether this build has every language.
const Complete = true

var parsedByTreeSitter = []*source.Language{
	javascript.Language,
	python.Language,
	ruby.Language,
}
