//go:build cgo

package c

import (
	"bytes"

	"gate/domain/source/nominal"
)

type tokens []nominal.Token

// at returns the token at i, which is empty out of range.
func (t tokens) at(i int) nominal.Token {
	if i < 0 || i >= len(t) {
		return nil
	}
	return t[i]
}

// prepare returns a copy of content that the grammars can read, with every line where it was.
func prepare(content []byte) []byte {
	content = nominal.Straighten(content)
	var t tokens
	for _, token := range nominal.Tokens(content) {
		t = append(t, token)
	}
	start := 0 // of the statement
	inEnum := false
	for i := 0; i < len(t); i++ {
		switch token := t[i]; {
		case token[0] == '#':
			if blankComments(token); inEnum && (bytes.Contains(token, []byte("define ")) || bytes.Contains(token, []byte("undef "))) {
				nominal.Blank(token)
			}
			start = i + 1
		case token[0] == ';', token[0] == '{', token[0] == '}', token[0] == ':' && t.at(i-1).Is("public private protected"):
			start, inEnum = i+1, token[0] == '{' && (t.at(i-1).Is("enum") || t.at(i-2).Is("enum"))
		case string(token) == "struct" && t.at(i-1).Is(",") && t.at(i+2).Is(","):
			nominal.Blank(token) // a type among the arguments of a macro
		case isCapitals(token):
			end := t.afterArguments(i + 1)
			generatesEnumerators := inEnum && i == start && end > i+1
			if generatesEnumerators || !inEnum && t.isAttribute(start, i, end) {
				for _, part := range t[i:end] {
					nominal.Blank(part)
				}
				if i == start {
					start = end
				}
				i = end - 1
			}
		}
	}
	return content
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

// isAttribute reports whether the macro from i to end, in the statement from start, stands
// for an attribute or the like. Only its capitals and its place give it away.
func (t tokens) isAttribute(start, i, end int) bool {
	previous, next := t.at(i-1), t.at(end)
	switch {
	case i > start+1 && (next.Is("; { = override") || isCapitals(next)):
		return endsDeclarator(t[start:i], end > i+1)
	case end > i+1:
		return false
	case previous.Is("class struct"): // class API C {
		return next.IsWord() && t.at(end+1).Is("{ : final")
	case previous.Is("("): // void (WINAPI *f)(
		return next.Is("*") && t.at(end+2).Is(")") && t.at(end+3).Is("(")
	case previous.Is("void int * BOOL DWORD"): // void WINAPI f(
		return next.IsWord() && t.at(end+1).Is("(")
	case i == start && (next.Is("}") || isCapitals(next) && t.at(end+1).Is("}")): // it stands for some fields
		return !next.Is("}") || previous.Is(";") || len(previous) > 0 && previous[0] == ' '
	case i == start && (bytes.Contains(t[i], []byte("BEGIN_")) || bytes.Contains(t[i], []byte("END_"))):
		return !next.Is(", = ; : }")
	}
	return (i == start || previous.Is("static extern inline")) && startsDeclaration(next, t.at(end+1), t.at(end+2))
}

func isCapitals(t nominal.Token) bool {
	return len(t) > 2 && t.IsWord() && !bytes.ContainsFunc(t, func(r rune) bool { return r >= 'a' })
}

// afterArguments skips a short list in parentheses, if one starts at i.
func (t tokens) afterArguments(i int) int {
	depth := 0
	for j := i; j < min(len(t), i+30); j++ {
		switch t[j][0] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return j + 1
			}
		}
		if depth <= 0 {
			break
		}
	}
	return i
}

// startsDeclaration reports whether tokens start with a type and then a name.
func startsDeclaration(first, second, third nominal.Token) bool {
	switch {
	case !first.IsWord():
		return false
	case first.Is("const volatile"):
		return second.IsWord() && (third.IsWord() || third.Is("* & : <"))
	}
	return second.IsWord() || second.Is("* & <") || second.Is(":") && third.Is(":") && first.Is("std")
}

// endsDeclarator reports whether a statement so far is a whole declarator:
// "void f() const" before any macro, or "int x" before one with arguments.
func endsDeclarator(statement tokens, hasArguments bool) bool {
	if len(statement) > 200 || !statement[0].IsWord() || statement[0].Is("if for while switch return else do case typedef") {
		return false
	}
	words := 0
	for _, token := range statement {
		if token[0] == '(' {
			break
		}
		if token[0] == '=' {
			return false
		}
		if token.IsWord() && !token.Is("const static extern inline unsigned signed long short struct enum virtual explicit std") {
			words++
		}
	}
	last := statement[len(statement)-1]
	return words >= 2 && (last.Is(") const override") || last[0] == ' ' || hasArguments && last.IsWord())
}
