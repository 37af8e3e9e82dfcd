//go:build cgo

package c

import (
	"bytes"

	"gate/domain/source/nominal"
)

// prepare returns content as the grammars can read it: without the macros
// that stand for attributes, which only their capitals and their place give away.
func prepare(content []byte) []byte {
	content = nominal.Straighten(content)
	var tokens []nominal.Token
	for _, token := range nominal.Tokens(content) {
		tokens = append(tokens, token)
	}
	at := func(i int) nominal.Token {
		if i < 0 || i >= len(tokens) {
			return nil
		}
		return tokens[i]
	}
	start := 0 // of the statement
	for i := 0; i < len(tokens); i++ {
		if tokens[i].Is("; { }") || tokens[i][0] == '#' || tokens[i][0] == ':' && at(i-1).Is("public private protected") {
			start = i + 1
		}
		if !isCapitals(tokens[i]) {
			continue
		}
		end := afterArguments(tokens, i+1)
		previous, next := at(i-1), at(end)
		leading := (i == start || previous.Is("static extern inline class struct")) && end == i+1 && startsDeclaration(next, at(end+1), previous, at(end+2))
		trailing := i > start+1 && (next.Is("; { = override") || isCapitals(next)) && endsDeclarator(tokens[start:i], end > i+1)
		if leading || trailing {
			for _, token := range tokens[i:end] {
				nominal.Blank(token)
			}
			if i == start {
				start = end
			}
			i = end - 1
		}
	}
	return content
}

func isCapitals(t nominal.Token) bool {
	return len(t) > 2 && t.IsWord() && !bytes.ContainsFunc(t, func(r rune) bool { return r >= 'a' })
}

// afterArguments skips a short list in parentheses, if one starts at i.
func afterArguments(tokens []nominal.Token, i int) int {
	depth := 0
	for j := i; j < min(len(tokens), i+30); j++ {
		switch tokens[j][0] {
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

// startsDeclaration reports whether what follows a macro is a type and then a
// name, as in "API int f", or the name of a class, as in "class API C {".
func startsDeclaration(first, second, before, third nominal.Token) bool {
	switch {
	case !first.IsWord():
		return false
	case before.Is("class struct"):
		return second.Is("{ : final")
	case first.Is("const volatile"):
		return second.IsWord() && (third.IsWord() || third.Is("* & : <"))
	}
	return second.IsWord() || second.Is("* & <") || second.Is(":") && third.Is(":") && first.Is("std")
}

// endsDeclarator reports whether a statement so far is a whole declarator:
// "void f() const" before any macro, or "int x" before one with arguments.
func endsDeclarator(statement []nominal.Token, hasArguments bool) bool {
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
