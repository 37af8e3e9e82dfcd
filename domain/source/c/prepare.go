//go:build cgo

package c

import (
	"bytes"
	"slices"

	"gate/domain/source"
	"gate/domain/source/nominal"
)

// A rewriter makes source readable to the grammars, which know nothing of
// macros. Only their capitals and their places give those away. Every line stays where it was.
type rewriter struct {
	tokens
	lines    []int32           // of each token
	mentions []nominal.Mention // the names that were taken out
	includes []source.Import   // and the includes
	closed   []nominal.Token   // those after which a semicolon is added

	start        int // of the statement
	next         int // where one starts after a semicolon that was added
	closedRecord int // the latest brace that ended a struct or an enum
	brackets     []bracket
}

// A bracket is one that is open.
type bracket struct {
	at     int
	inside place
	start  int // of the statement around it
}

// A place says what can be written directly within a bracket.
type place uint8

const (
	declarations place = iota
	enumerators
	statements
	arguments // of a call
	elsewhere
)

// rewrite returns a readable copy of content.
func (r *rewriter) rewrite(content []byte, macros expansions) []byte {
	original := content
	content, omitted := nominal.Straighten(original)
	content, r.mentions = macros.expand(content)
	r.mentionOmitted(nominal.Only(original, omitted))
	r.tokenise(content)
	for i := range r.tokens {
		r.step(i)
	}
	slices.SortStableFunc(r.mentions, func(a, b nominal.Mention) int { return int(a.Line - b.Line) })
	slices.SortFunc(r.closed, func(a, b nominal.Token) int { return cap(b) - cap(a) })
	out, done := make([]byte, 0, len(content)+len(r.closed)+1), 0
	for _, token := range r.closed {
		end := cap(content) - cap(token) + len(token)
		out, done = append(append(out, content[done:end]...), ';'), end
	}
	return append(append(out, content[done:]...), '\n')
}

func (r *rewriter) tokenise(content []byte) {
	line, last := int32(1), 0
	for at, token := range nominal.Tokens(content) {
		line, last = line+int32(bytes.Count(content[last:at], []byte("\n"))), at
		r.tokens, r.lines = append(r.tokens, token), append(r.lines, line)
	}
}

func (r *rewriter) place() place {
	if len(r.brackets) == 0 {
		return declarations
	}
	return r.brackets[len(r.brackets)-1].inside
}

// drop takes the tokens from i to end out, and notes the names among them.
func (r *rewriter) drop(i, end int) {
	for j := i; j < end; j++ {
		isStandard := r.isScope(j-2) && r.at(j-3).Is("std")
		if token := r.tokens[j]; isName(token) && !isStandard {
			member := r.at(j-1).Is(".") || r.at(j-1).Is(">") && r.at(j-2).Is("-")
			r.mentions = append(r.mentions, nominal.Mention{Name: string(token), Line: r.lines[j], Unknown: member})
		}
	}
	for _, token := range r.tokens[i:end] {
		nominal.Blank(token)
	}
	if i == r.start {
		r.start = end
	}
}

// close ends a statement with a semicolon after its last token. Another starts at next.
func (r *rewriter) close(last nominal.Token, next int) {
	r.closed, r.next = append(r.closed, last), next
}

func (r *rewriter) step(i int) {
	if i == r.next {
		r.start = i
	}
	if i == r.start && r.mayDeclare(i) && r.declaration(i) && r.tokens[i][0] != '[' {
		return
	}
	switch token := r.tokens[i]; token[0] {
	case ' ': // dropped
		if i == r.start {
			r.start++
		}
	case '#':
		r.directive(token, r.lines[i])
		if r.place() < arguments {
			r.start = i + 1
		}
	case '{', '(', '[':
		if token[0] == '{' && r.at(i-1).Is("=") && r.at(i+1).Is("}") && r.place() == elsewhere { // the grammar lacks this default argument
			token[0], r.tokens[i+1][0] = '0', ' '
			return
		}
		r.brackets = append(r.brackets, bracket{i, r.opens(i), r.start})
		r.start = i + 1
	case '}', ')', ']':
		if r.place() == arguments {
			r.argument(i)
		}
		if last := len(r.brackets) - 1; last >= 0 {
			if r.place() < statements && !r.introducer(r.brackets[last].start, r.brackets[last].at).Is("namespace extern") {
				r.closedRecord = i
			}
			r.start, r.brackets = r.brackets[last].start, r.brackets[:last]
		}
		if token[0] == '}' && r.place() < arguments {
			r.start = i + 1
		}
	case ',':
		if r.place() == arguments {
			r.argument(i)
		}
		if r.place() == enumerators || r.place() >= arguments {
			r.start = i + 1
		}
	case ';':
		r.start = i + 1
	case ':':
		if r.at(i-1).Is("public private protected signals slots default") || r.at(r.start).Is("case") && !r.at(i+1).Is(":") && !r.at(i-1).Is(":") {
			r.start = i + 1
		}
	case '*':
		r.star(i)
	default:
		if token.IsWord() && !keywords()[string(token)] {
			r.word(i)
		} else if string(token) == "const" && r.at(i-1).Is("new") {
			nominal.Blank(token)
		}
	}
}

// mayDeclare reports whether the statement or parameter at i may have a head.
func (r *rewriter) mayDeclare(i int) bool {
	token, next := r.tokens[i], r.at(i+1)
	switch r.place() {
	case declarations:
		return token.IsWord() || token.Is("[ ~")
	case statements:
		if next.Is("(") { // STACK_OF(T) *p, but not one statement after another
			end := r.afterArguments(i + 1)
			return isCapitals(token) && end < len(r.tokens) && r.lines[end] == r.lines[i] && r.at(end).Is("*")
		}
		return token.IsWord() && (!isCapitals(token) || !r.standsAlone(i))
	case elsewhere:
		return token.IsWord() && r.tokens[r.brackets[len(r.brackets)-1].at][0] == '('
	}
	return false
}

// opens tells what the bracket at i holds.
func (r *rewriter) opens(i int) place {
	outer, previous := r.place(), r.at(i-1)
	inCode := outer == statements || outer == arguments || outer == elsewhere && r.inBody()
	if r.tokens[i][0] != '{' {
		// "T f(U*)" declares, and in "function<T(U*)>" nothing is called.
		if before := r.at(i - 2); inCode && r.tokens[i][0] == '(' && isName(previous) && !previous.Is("offsetof") && (!before.IsWord() || before.Is("return else case do")) && !before.Is("<") {
			return arguments
		}
		if end := r.afterArguments(i); outer == declarations && i-1 == r.start && isCapitals(previous) && r.at(end).Is("-") && r.at(end+1).Is(">") { // REGISTER(f, int)->Times(2);
			return arguments
		}
		return elsewhere
	}
	switch string(r.introducer(r.start, i)) {
	case "enum":
		return enumerators
	case "":
	default:
		return declarations
	}
	if previous.Is("= , ( return") || outer > statements && !previous.Is(")") {
		return elsewhere
	}
	return statements
}

// introducer returns the keyword, such as struct, whose body the brace at i starts.
func (r *rewriter) introducer(start, i int) (keyword nominal.Token) {
	if isString(r.at(i-1)) && r.at(i-2).Is("extern") {
		return r.tokens[i-2]
	}
	for j := max(start, i-maxArguments); j < i; j++ {
		switch token := r.tokens[j]; {
		case token.Is("struct class union enum namespace") && !r.at(j-1).Is("< , enum"):
			keyword = token
		case token.Is("__attribute__ __declspec alignas"):
			j = r.afterArguments(j+1) - 1
		case token.Is("<"):
			j = max(j, r.afterPair(j, '<', '>')-1)
		case token.Is(":") && keyword != nil && !r.at(j+1).Is(":") && !r.at(j-1).Is(":"): // its bases follow
			return keyword
		case token.Is("( ="):
			keyword, j = nil, max(j, r.afterArguments(j)-1)
		}
	}
	return keyword
}

func (r *rewriter) inBody() bool {
	return slices.ContainsFunc(r.brackets[max(0, len(r.brackets)-maxLookahead):], func(b bracket) bool { return b.inside == statements })
}

// argument handles the one that ends at end, if it is a type or an operator, as only a macro takes them.
func (r *rewriter) argument(end int) {
	first, last := r.at(r.start), r.at(end-1)
	if end == r.start && r.at(end).Is(",") { // an empty one
		nominal.Blank(r.tokens[end])
	} else if end == r.start && last.Is(",") {
		nominal.Blank(last)
	}
	if end <= r.start || end-r.start > maxLookahead || r.at(end).Is(")") && r.at(end+1).Is("( [") { // the last for "T (&)[2]"
		return
	}
	onlyType := true
	for i := r.start; i < end && onlyType; i = max(i+1, r.afterPair(i, '<', '>')) {
		onlyType = r.tokens[i].IsWord() || r.tokens[i].Is("* & :") || r.afterPair(i, '<', '>') == end
	}
	isOperator := end-r.start <= 2 && first.Is("+ - * / % & | ^ < > = !") && last.Is("+ - * / % & | ^ < > =")
	if isOperator || onlyType && (last.Is("* & >") || first.Is(typeWords)) {
		r.drop(r.start, end)
		last[0] = '0'
	}
}

// star handles what the C++ grammar lacks: "a->*f", "T* = nullptr", "new T*[n]" and "void (T::*f)()".
func (r *rewriter) star(i int) {
	switch {
	case r.at(i-1).Is(">") && r.at(i-2).Is("-"):
		nominal.Blank(r.tokens[i-1])
	case r.at(i+1).Is("=") && !touches(r.tokens[i], r.at(i+1)):
		nominal.Blank(r.tokens[i])
	case r.at(i + 1).Is("["):
		if slices.ContainsFunc(r.tokens[max(0, i-8):i], func(t nominal.Token) bool { return t.Is("new") }) {
			nominal.Blank(r.tokens[i])
		}
	case r.at(i-1).Is(":") && r.at(i-2).Is(":") && isName(r.at(i-3)) && !r.at(i-4).Is(":"):
		r.drop(i-3, i)
	}
}
