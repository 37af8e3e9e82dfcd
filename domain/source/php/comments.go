//go:build cgo

package php

import (
	"regexp"
	"strings"
	"sync"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/source/syntax"
)

// docTag matches a tag whose type is one class, or an array of one. The
// groups are the tag, an element's class, a class, its brackets and the variable.
var docTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`@(var|param|return)[ \t]+(?:null\||\?)?` +
		`(?:(?:array|list|iterable)<(?:[\w|-]+, ?)?(\\?[A-Z][\w\\]*)>|(\\?[A-Z][\w\\]*|self|static|\$this)(\[\])?)` +
		`(?:\|null)?(?:[ \t]+(\$\w+)|[\s*])`)
})

// documented gives the types in the doc comment above n, which is all that
// PHP can say of the elements of an array. Keys are variables, "var" and "return".
func (w *walker) documented(n syntax.Node) map[string]source.ExprID {
	if !w.comment.Exists() || w.comment.Parent() != n.Parent() || w.comment.EndLine() < n.Line()-1 {
		return nil
	}
	comment, types := w.comment.Text(), map[string]source.ExprID{}
	w.comment = syntax.Node{}
	for _, m := range docTag().FindAllStringSubmatch(comment, -1) {
		tag, class, variable := m[1], m[2]+m[3], m[5]
		var typ source.ExprID
		switch {
		case nominal.OneOf(class, "self static $this"):
			typ = w.Parameter(nominal.SelfType, w.Self)
		case strings.Contains(comment, "template "+class), len(class) == 1 || class[0] == 'T' && class[1] < 'a':
			continue // a type parameter
		default:
			typ = w.resolve(nominal.AsType, strings.Clone(class))
		}
		if m[2] != "" || m[4] != "" {
			typ = w.Builtin("array", typ)
		}
		if tag == "param" {
			tag = variable
		}
		types[tag] = typ
	}
	return types
}
