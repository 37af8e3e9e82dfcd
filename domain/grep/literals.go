package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A literal is plain text that is looked for by its rarest byte, which the processor finds many at a time.
type literal struct {
	text   []byte
	folded bool // its letters stand for either case
	rare   byte
	offset int // of that byte
}

// A choice has literals of which every match holds one.
type choice []literal

// maxLiteral bounds the cost of trying a place. The start of a longer text will do.
const maxLiteral = 32

// byFrequency has the commonest bytes of source code, from the most to the least common.
const byFrequency = " e\tt0rani,sox.cl)(du/pf1m_g2hb=\"v3y4:A6S8{}TRE5CIw7kPM9DOLNFB"

// frequency is higher for a commoner byte, and zero for a rare one.
func frequency(c byte) int {
	if i := strings.IndexByte(byFrequency, c); i >= 0 {
		return len(byFrequency) - i
	}
	return 0
}

// required returns choices that every match satisfies, the one that is likely to be met least often first.
func required(re *syntax.Regexp) (all []choice) {
	switch re.Op {
	case syntax.OpLiteral:
		if c := literalsOf(re); c != nil {
			return []choice{c}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op != syntax.OpRepeat || re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range re.Sub {
			all = append(all, required(part)...)
		}
		slices.SortStableFunc(all, func(a, b choice) int { return b.strength() - a.strength() })
	case syntax.OpAlternate:
		var either choice
		for _, option := range re.Sub {
			needed := required(option)
			if needed == nil {
				return nil
			}
			either = append(either, needed[0]...)
		}
		return []choice{either}
	}
	return all
}

// literalsOf gives a literal for each case of the rarest letter, or none if bytes cannot stand for the runes.
func literalsOf(re *syntax.Regexp) choice {
	l := literal{text: []byte(string(re.Rune)), folded: re.Flags&syntax.FoldCase != 0}
	// Only ASCII is folded here, and RuneError stands for any byte that is not UTF-8.
	inexact := func(r rune) bool { return r == utf8.RuneError || r >= utf8.RuneSelf && l.folded }
	if slices.ContainsFunc(re.Rune, inexact) {
		return nil
	}
	if l.text = l.text[:min(len(l.text), maxLiteral)]; l.folded {
		l.text = bytes.ToLower(l.text)
	}
	for i, c := range l.text {
		if i == 0 || frequency(c) < frequency(l.rare) {
			l.rare, l.offset = c, i
		}
	}
	if !l.folded || l.rare < 'a' || l.rare > 'z' {
		return choice{l}
	}
	capital := l
	capital.rare -= 'a' - 'A'
	return choice{l, capital}
}

// strength is higher for a choice whose literals are all long and have a rare byte.
func (c choice) strength() (weakest int) {
	for i, l := range c {
		if strength := 16*min(len(l.text), 6) - frequency(l.rare); i == 0 || strength < weakest {
			weakest = strength
		}
	}
	return weakest
}

func (c choice) isIn(text []byte) bool {
	return slices.ContainsFunc(c, func(l literal) bool { return l.find(text, 0) < len(text) })
}

// find returns where the literal next starts, or else the length of the text.
func (l *literal) find(text []byte, from int) int {
	for ; from+len(l.text) <= len(text); from++ {
		skipped := bytes.IndexByte(text[from+l.offset:], l.rare)
		if from += skipped; skipped < 0 || from+len(l.text) > len(text) {
			break
		}
		if l.starts(text[from:]) {
			return from
		}
	}
	return len(text)
}

func (l *literal) starts(text []byte) bool {
	for i, want := range l.text {
		if c := text[i]; c != want && (!l.folded || c < 'A' || c > 'Z' || c+'a'-'A' != want) {
			return false
		}
	}
	return true
}

// A cursor moves through the places of one text where a literal of a choice starts.
type cursor struct {
	choice choice
	text   []byte
	ahead  []int // by literal, so that none is looked for twice in the same stretch
}

func (c choice) in(text []byte) cursor {
	return cursor{c, text, slices.Repeat([]int{-1}, len(c))}
}

// next returns the first such place at or after from, or else the length of the text.
func (c cursor) next(from int) int {
	for i := range c.choice {
		if c.ahead[i] < from {
			c.ahead[i] = c.choice[i].find(c.text, from)
		}
	}
	return slices.Min(c.ahead)
}
