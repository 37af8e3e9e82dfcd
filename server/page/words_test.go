package page

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// shownLines passes a hunk through a piece, and writes marks in brackets.
func shownLines(hunk ...string) (lines []string) {
	p := &piece{limit: 100}
	for _, raw := range append([]string{"@@ -1 +1 @@"}, hunk...) {
		p.add(raw, 0)
	}
	p.end()
	for _, line := range p.Hunks[0].Lines {
		var b strings.Builder
		for _, s := range line.Spans {
			switch {
			case s.Omitted > 0:
				fmt.Fprintf(&b, "<%d>", s.Omitted)
			case s.Changed && s.Text != "":
				b.WriteString("[" + s.Text + "]")
			default:
				b.WriteString(s.Text)
			}
		}
		lines = append(lines, line.Sign+b.String()+line.Ending)
	}
	return lines
}

func TestChangedWordsAreMarked(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x ", n) }
	for name, c := range map[string]struct{ hunk, want []string }{
		"a whole word":    {[]string{"-rate = nineteen + tax", "+rate = ninety + tax"}, []string{"-rate = [nineteen] + tax", "+rate = [ninety] + tax"}},
		"two places":      {[]string{"-pay(a, sum, 1)", "+pay(é, sum, 2)"}, []string{"-pay([a], sum, [1])", "+pay([é], sum, [2])"}},
		"an insertion":    {[]string{"-total(prices)", "+total(prices, 0)"}, []string{"-total(prices)", "+total(prices[, 0])"}},
		"another line":    {[]string{"-return one", "+pass"}, []string{"-return one", "+pass"}},
		"after a new one": {[]string{"-rate = 1", "+# why", "+rate = 2"}, []string{"-rate = [1]", "+# why", "+rate = [2]"}},
		"after a lost one": {
			[]string{"-# why", "-rate = 1", "+rate = 2"}, []string{"-# why", "-rate = [1]", "+rate = [2]"},
		},
		"with other ends": {
			[]string{"-return prices.total(rate)", "+x = prices.total(rate);", "+return x"},
			[]string{"-[return] prices.total(rate)", "+[x =] prices.total(rate)[;]", "+return x"},
		},
		"line endings": {[]string{"-a ", "-b ", "+a \r", "+b \r"}, []string{"-a LF", "-b LF", "+a CRLF", "+b CRLF"}},
		"a long line": {
			[]string{"-" + x(3000) + "old", "+" + x(3000) + "new"},
			[]string{"-" + x(60) + "<5760>" + x(60) + "[old]", "+" + x(60) + "<5760>" + x(60) + "[new]"},
		},
		"a long new line": {[]string{"+" + x(3000)}, []string{"+" + x(1000) + "<4000>"}},
	} {
		if got := shownLines(c.hunk...); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestMarksLoseNothingAndMissNothing(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("ab é世(")
	line := func(length int) string {
		runes := make([]rune, random.IntN(length))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	for range 2000 {
		start, end := line(60), line(60)
		ours, theirs := start+line(8)+end, start+line(8)+end
		var whole, marked string
		for _, s := range mark(highlight(slashTokens(), ours), changedWords(ours, theirs)) {
			if whole += s.Text; !utf8.ValidString(s.Text) {
				t.Fatalf("a character of %q is split", ours)
			} else if s.Changed {
				marked += s.Text
			}
		}
		if whole != ours || marked == "" && ours != theirs && len(ours) >= len(theirs) {
			t.Fatalf("%q against %q gave %q with the marks %q", ours, theirs, whole, marked)
		}
	}
}
