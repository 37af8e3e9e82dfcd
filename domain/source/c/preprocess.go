//go:build cgo

package c

import (
	"bytes"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/text"
)

// mentionOmitted notes the names in the branches of #if that the grammar does not get to see. Those that a branch may declare are only counted.
func (r *rewriter) mentionOmitted(branches []byte) {
	var omitted rewriter
	omitted.tokenise(branches)
	declared := map[string]bool{}
	for i, token := range omitted.tokens {
		before := i - 1
		for before > i-3 && omitted.at(before).Is("* &") {
			before--
		}
		if typ := omitted.at(before); (isName(typ) || typ.Is(builtinTypes)) && omitted.at(i+1).Is("= ; , ) [") {
			declared[string(token)] = true
		}
	}
	omitted.drop(0, len(omitted.tokens))
	for _, m := range omitted.mentions {
		m.Unknown = m.Unknown || declared[m.Name]
		r.mentions = append(r.mentions, m)
	}
}

var hasFeature = text.Pattern(`(?i)has_\w+ ?(\([^()\n]*[<":][^()\n]*\))`)

func (r *rewriter) directive(token nominal.Token, line int32) {
	blankComments(token)
	switch name := bytes.TrimSpace(token[1:]); {
	case bytes.HasPrefix(name, []byte("define")), bytes.HasPrefix(name, []byte("undef")):
		if r.place() == enumerators {
			nominal.Blank(token)
		}
	case bytes.HasPrefix(name, []byte("include")) && r.place() != declarations && r.place() != statements:
		if parts := bytes.Split(name, []byte(`"`)); len(parts) == 3 {
			r.includes = append(r.includes, source.Import{Path: string(parts[1]), Line: line})
		}
		nominal.Blank(token)
	case bytes.HasPrefix(name, []byte("if")), bytes.HasPrefix(name, []byte("elif")):
		for _, match := range hasFeature().FindAllSubmatch(token, -1) {
			nominal.Blank(match[1]) // __has_include(<a>)
		}
	}
	// After spaces, the grammars miss the end of the line.
	if text := bytes.TrimRight(token, " \t\r"); len(text) < len(token) && !bytes.Contains(token, []byte("\n")) {
		copy(token[len(token)-len(text):], text)
		nominal.Blank(token[:len(token)-len(text)])
	}
}

// blankComments removes the comments of a directive, at which the grammars would end it.
func blankComments(directive []byte) {
	for {
		_, rest, found := bytes.Cut(directive, []byte("/*"))
		inside, after, closed := bytes.Cut(rest, []byte("*/"))
		if !found || !closed {
			return
		}
		comment := directive[len(directive)-len(rest)-2:][:len(inside)+4]
		nominal.Blank(comment)
		for i, c := range comment {
			if c == '\n' && comment[i-1] != '\n' {
				comment[i-1] = '\\'
			}
		}
		directive = after
	}
}
