//go:build cgo

package jvm

import (
	"bytes"
	"slices"
	"strings"

	"gate/domain/source/nominal"
	"gate/domain/text"
)

// A rewriter words valid Kotlin that the grammar rejects in a way that it accepts, with every line where it was.
type rewriter struct {
	lexer
	mentions  []nominal.Mention
	braces    []brace
	annotated int // where the latest annotations end
}

// A brace is one that is open.
type brace struct {
	declares bool // a declaration stands directly in it
	when     bool
}

// maxLookahead bounds the tokens that one decision looks at.
const maxLookahead = 60

// rewriteKotlin returns a readable copy of content, and the names that were taken out of it.
func rewriteKotlin(content []byte) ([]byte, []nominal.Mention) {
	r := &rewriter{lexer: lexer{content: content, line: 1}}
	r.code(0)
	for i := 0; i < len(r.tokens); i++ {
		i = r.step(i)
	}
	slices.SortStableFunc(r.edits, func(a, b edit) int { return a.start - b.start })
	out, done := make([]byte, 0, len(content)+len(content)/16), 0
	for _, e := range r.edits {
		if e.start >= done {
			out, done = append(append(out, content[done:e.start]...), e.text...), e.end
		}
	}
	// The grammar's scanner never leaves an annotation that ends the file.
	return joinConstructors(append(append(out, content[done:]...), '\n')), r.mentions
}

func (r *rewriter) token(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{}
	}
	return r.tokens[i]
}

func (r *rewriter) startsLine(i int) bool { return r.token(i-1).line != r.token(i).line }

// step handles the token at i, and returns the last that it has dealt with.
func (r *rewriter) step(i int) int {
	t, previous, last := r.tokens[i], r.token(i-1), len(r.braces)-1
	switch string(t.Token) {
	case "{":
		r.braces = append(r.braces, brace{when: previous.Is("when") || previous.Is(")") && r.token(r.matching(i-1, -1)-1).Is("when")})
	case "}":
		if last < 0 {
			break
		}
		if r.braces[last].declares && !r.startsLine(i) && !previous.Is("; { -> ,") { // the last member needs an end
			r.insert(t.at, ";")
		}
		r.braces = r.braces[:last]
	case "fun", "val", "var", "class", "object", "interface", "init", "constructor", "typealias":
		if last >= 0 && !previous.Is("::") {
			r.braces[last].declares = true
		}
	case "if":
		if last >= 0 && r.braces[last].when && r.isGuard(i) {
			r.guard(i)
		}
	case "@":
		if end := r.afterAnnotations(i); r.startsLine(i) && r.isAccessor(end) && r.token(end).Is("get set") {
			return r.drop(i, end)
		} else if r.startsDeclaration(i, end) {
			// After a modifier, the grammar cannot take the annotation's arguments for an expression.
			r.insert(t.at, "final ")
		}
	case "<":
		r.typeArguments(i)
	case "by":
		r.delegation(i)
	case "context":
		if end := r.matching(i+1, 1) + 1; r.startsLine(i) && r.token(i+1).Is("(") && r.token(end).Is("fun val var @ "+modifiers) {
			return r.drop(i, end)
		}
	default:
		if r.isMistaken(i) {
			r.edits = append(r.edits, edit{t.at, t.end(), "`" + string(t.Token) + "`"})
		}
	}
	return i
}

const modifiers = "public private protected internal abstract final open override lateinit vararg noinline crossinline external suspend inline"

func (r *rewriter) insert(at int, text string) { r.edits = append(r.edits, edit{at, at, text}) }

// startsDeclaration reports whether the annotations from i to end are the first modifiers of a class, a function or a property.
func (r *rewriter) startsDeclaration(i, end int) bool {
	const keywords = "fun val var class object interface typealias annotation data enum sealed const infix operator "
	first := r.startsLine(i) && !r.token(i-1).Is("( ,") && !r.token(i+1).Is("file") && i >= r.annotated
	r.annotated = max(r.annotated, end)
	return first && r.token(end).Is(keywords+modifiers) && !r.token(end+1).Is("constructor :")
}

// typeArguments makes a call plain that the grammar would take for two comparisons: f<T>(x) and f<T> { }.
func (r *rewriter) typeArguments(open int) {
	name, before, end := r.token(open-1), r.token(open-2), open
	if !name.IsWord() || name.Is("fun val var") {
		return
	}
	for depth := 0; end == open || depth > 0; end++ {
		switch t := r.token(end); {
		case t.Is("<"):
			depth++
		case t.Is(">"):
			depth--
		case !t.IsWord() && !t.Is(", . ? *") || end-open > maxLookahead:
			return
		}
	}
	switch closing := r.matching(end, 1); {
	case r.startsLine(end):
	case r.token(end).Is("(") && closing > end+1 && !r.token(closing-1).Is(","):
		r.insert(r.token(closing).at, ",")
	case r.token(end).Is("{") && (name.Token[0] >= 'a' || before.Is("= ( { return")):
		r.insert(r.token(end).at, "()")
	}
}

// delegation words "class A : B by c { }" as "class A : B(c) { }", since the grammar takes the body for a lambda of c.
func (r *rewriter) delegation(by int) {
	header := by - 1
	for ; !r.token(header).Is("class object"); header = r.matching(header, -1) - 1 {
		if t := r.token(header); header < 0 || t.Is("{ } ( val var fun") || by-header > 4*maxLookahead {
			return
		}
	}
	end := by + 1
	for end < len(r.tokens) && !r.token(end).Is("{ } ,") && !r.startsLine(end) {
		end = max(end, r.matching(end, 1)) + 1
	}
	if r.token(end).Is("{") && end > by+1 && !r.startsLine(by) {
		r.edits = append(r.edits, edit{r.token(by).at, r.token(by).end(), "("})
		r.insert(r.token(end).at, ")")
	}
}

// isMistaken reports whether the token at i is a name that the grammar would take for a keyword.
func (r *rewriter) isMistaken(i int) bool {
	t, previous, next := r.tokens[i], r.token(i-1), r.token(i+1)
	switch {
	case !t.IsWord() || previous.Is(". :: @ fun"):
		return false
	case t.Is("get set"):
		return !r.isAccessor(i)
	case t.Is("where"):
		return !next.IsWord() || !r.token(i+2).Is(":")
	case t.Is("suspend"):
		return next.Is("{")
	case t.Is(modifiers):
		modifies := next.IsWord() || next.Is("@") || t.Is("private protected internal") && next.Is("(")
		return !modifies
	}
	// At the start of a line it takes in1 for in.
	letters := bytes.IndexAny(t.Token, "_0123456789")
	return letters > 0 && r.startsLine(i) && nominal.OneOf(string(t.Token[:letters]), "else in get set by as where constructor "+modifiers)
}

// isAccessor reports whether the get or set at i starts one.
func (r *rewriter) isAccessor(i int) bool {
	switch {
	case !r.token(i + 1).Is("("):
		return r.token(i-1).Is(modifiers) || r.token(i-2).Is("@") && !r.token(i-1).Is("get set")
	case r.token(i).Is("get"):
		return r.token(i + 2).Is(")")
	}
	return r.token(r.matching(i+1, 1) + 1).Is("{ =")
}

// matching returns the position of the parenthesis that matches the one at i, or else i.
func (r *rewriter) matching(i, direction int) int {
	for j, depth := i, 0; r.token(i).Is("( )") && (j-i)*direction < 4*maxLookahead; j += direction {
		if t := r.token(j); t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		if depth == 0 {
			return j
		}
	}
	return i
}

func (r *rewriter) afterAnnotations(start int) int {
	i := start
	for r.token(i).Is("@") && i-start < maxLookahead {
		for i += 2; r.token(i).Is(". :") && i-start < maxLookahead; {
			i += 2
		}
		if r.token(i).Is("(") {
			i = r.matching(i, 1) + 1
		}
	}
	return i
}

// drop takes the tokens from i to end out, notes the names of the types among them, and returns the last.
func (r *rewriter) drop(i, end int) int {
	end = min(end, len(r.tokens))
	for _, t := range r.tokens[i:end] {
		if t.IsWord() && t.Token[0] < 'a' {
			r.mentions = append(r.mentions, nominal.Mention{Name: string(t.Token), Line: t.line})
		}
	}
	start, stop := r.tokens[i].at, r.token(end).at
	if end == len(r.tokens) {
		stop = len(r.content)
	}
	r.edits = append(r.edits, edit{start, stop, strings.Repeat("\n", bytes.Count(r.content[start:stop], []byte("\n")))})
	return end - 1
}

// isGuard reports whether the if at i, directly within a when, follows the condition of an entry.
func (r *rewriter) isGuard(i int) bool {
	previous := r.token(i - 1)
	if r.startsLine(i) || !previous.IsWord() && !previous.Is(`> ? ) "`) {
		return false
	}
	first := i - 1
	for ; !r.startsLine(first) && i-first < maxLookahead; first-- {
		if r.token(first).Is("->") {
			return false
		}
	}
	if previous.Is("else )") && !r.token(first).Is("is in !") { // it may go on from an if
		return !r.token(i+1).Is("(") || r.token(r.matching(i+1, 1)+1).Is("->")
	}
	return !previous.Is("return")
}

// guard makes a guard one more condition of its entry.
func (r *rewriter) guard(i int) {
	start, text := r.tokens[i].at, ","
	if r.token(i - 1).Is("else") {
		start, text = r.tokens[i-1].at, ""
	}
	r.edits = append(r.edits, edit{start, r.tokens[i].end(), text})
}

var splitConstructor = text.Pattern(
	`class \w+(<.*>)?\s*\n(\s*(@[\w.]+(\(.*\))?|private|internal|protected|public))*\s*constructor\(`)

// joinConstructors moves the line breaks before a primary constructor to just
// inside its parentheses, since the grammar loses the whole class otherwise.
func joinConstructors(content []byte) []byte {
	if !bytes.Contains(content, []byte("constructor(")) {
		return content
	}
	return splitConstructor().ReplaceAllFunc(content, func(header []byte) []byte {
		return append(bytes.Join(bytes.Fields(header), []byte(" ")), bytes.Repeat([]byte("\n"), bytes.Count(header, []byte("\n")))...)
	})
}
