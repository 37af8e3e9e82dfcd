//go:build cgo

package csharp

import (
	"bytes"
	"slices"

	"gate/domain/source"
	"gate/domain/source/nominal"
	"gate/domain/text"
)

// rewrite returns a copy of content without the newer syntax that the grammar lacks. Every line stays where it was.
// It also returns the names in the branches of #if that it took out.
func rewrite(original []byte) ([]byte, []nominal.Mention) {
	content, omitted := nominal.Straighten(original)
	blankDoubledQuotes(content)
	var (
		before, previous nominal.Token
		inHeader         bool  // of a type
		bodiless         []int // the semicolons that end such a header
	)
	for at, token := range nominal.Tokens(content) {
		switch {
		case token.Is("]") && previous.Is("[") && (before.Is("= ( , : return") || before.Is("? >") && bytes.HasSuffix(content[:at], []byte(" ["))):
			previous[0], token[0] = '0', ' ' // an empty collection, unlike "T?[]"
		case bytes.HasPrefix(token, []byte("#:")): // a directive of a file-based program
			nominal.Blank(token)
		case token.IsWord() && previous.Is("class struct interface") && !before.Is(": , ref"):
			inHeader = true
		case token.Is(";") && inHeader:
			bodiless, inHeader = append(bodiless, at), false
		case token.Is("{"):
			inHeader = false
		}
		before, previous = previous, token
	}
	out, done := make([]byte, 0, len(content)+len(bodiless)), 0
	for _, at := range bodiless {
		out, done = append(append(out, content[done:at]...), "{}"...), at+1
	}
	isCondition := func(r [2]int) bool { return !bytes.Contains(original[r[0]:r[1]], []byte("\n")) }
	omitted = slices.DeleteFunc(omitted, isCondition)
	return append(out, content[done:]...), namesIn(nominal.Only(original, omitted))
}

var keywords = source.Words(`abstract as async await base bool break byte case catch char class const continue decimal
	default delegate do double else enum event false finally float for foreach get if in int interface internal is lock
	long namespace new null object out override params private protected public readonly ref return sealed set short
	static string struct switch this throw true try typeof uint ulong ushort using var virtual void where while yield`)

// namesIn lists those of code that is not parsed, so that what they mean is unknown.
func namesIn(code []byte) (names []nominal.Mention) {
	line, last := int32(1), 0
	for at, token := range nominal.Tokens(code) {
		line, last = line+int32(bytes.Count(code[last:at], []byte("\n"))), at
		if token.IsWord() && !keywords()[string(token)] {
			names = append(names, nominal.Mention{Name: string(token), Line: line, Unknown: true})
		}
	}
	return names
}

// literals matches comments and strings, and captures the inside of a verbatim one that is interpolated.
var literals = text.Pattern(`(?s)(?:\$@|@\$)"((?:[^"{]|""|\{\{|\{[^{}]*\})*)"` +
	`|//[^\n]*|/\*.*?\*/|"{3,}.*?"{3,}|@"(?:[^"]|"")*"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)

// blankDoubledQuotes takes them out of $@"a ""b"" {c}". The grammar ends the string there, and may lose the whole file.
func blankDoubledQuotes(content []byte) {
	if !bytes.Contains(content, []byte(`$@"`)) && !bytes.Contains(content, []byte(`@$"`)) {
		return
	}
	for _, match := range literals().FindAllSubmatch(content, -1) {
		inside, inCode := match[1], false
		for i := 0; i < len(inside); i++ {
			switch c := inside[i]; {
			case !inCode && bytes.HasPrefix(inside[i:], []byte("{{")):
				i++
			case c == '{' || c == '}':
				inCode = c == '{'
			case c == '"' && !inCode:
				inside[i] = ' '
			}
		}
	}
}
