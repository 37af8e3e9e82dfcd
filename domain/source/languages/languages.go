// Package languages is the table of the languages that Gate understands.
package languages

import (
	"path"
	"slices"

	"gate/domain/source"
	"gate/domain/source/golang"
)

// All lists the languages of this build. The first to claim a file gets it.
var All = slices.Concat(portable, parsedByTreeSitter)

// portable languages need no cgo.
var portable = []*source.Language{
	golang.Language,
}

// For returns the language that claims the file at a path, or nil.
func For(file string) *source.Language {
	name := path.Base(file)
	for _, language := range All {
		if language.Claims(name) {
			return language
		}
	}
	return nil
}
