package grep

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"gate/domain/fault"
)

func matches(p *Pattern, content string) map[int]string {
	found := map[int]string{}
	for number, line := range p.Lines([]byte(content)) {
		found[number] = string(line)
	}
	return found
}

func TestLines(t *testing.T) {
	const content = "a.b(c)\r\nÜber axb\n\nA.B(\xff"
	for _, test := range []struct {
		pattern string
		options Options
		want    map[int]string
	}{
		{`a.b`, Options{}, map[int]string{1: "a.b(c)", 2: "Über axb"}},
		{`a.b(`, Options{Literal: true}, map[int]string{1: "a.b(c)"}},
		{`a.b(`, Options{Literal: true, IgnoreCase: true}, map[int]string{1: "a.b(c)", 4: "A.B(\xff"}},
		{`über`, Options{IgnoreCase: true}, map[int]string{2: "Über axb"}},
		{`c\)$`, Options{}, map[int]string{1: "a.b(c)"}},
		{`\)\r`, Options{}, nil},
		{`AXB|\(C`, Options{IgnoreCase: true}, map[int]string{1: "a.b(c)", 2: "Über axb"}},
		{`^$`, Options{}, map[int]string{3: ""}},
	} {
		p, err := Compile(test.pattern, test.options)
		if err != nil {
			t.Fatal(err)
		}
		if got := matches(p, content); !maps.Equal(got, test.want) {
			t.Errorf("%s %+v: got %v", test.pattern, test.options, got)
		}
	}
}

func TestALongLiteralMustMatchToItsEnd(t *testing.T) {
	start := strings.Repeat("ab", maxLiteral)
	p, err := Compile(start+"c", Options{Literal: true})
	if err != nil {
		t.Fatal(err)
	}
	if got := matches(p, start+"d\n"+start+"c"); len(got) != 1 || got[2] == "" {
		t.Errorf("got %v", got)
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{"", "a\nb", "f(", "(?=a)"} {
		if _, err := Compile(pattern, Options{}); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q: got %v", pattern, err)
		}
	}
}

func TestLookingForLiteralsFirstLosesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(pieces ...string) (s string) {
		for range 1 + random.IntN(6) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 3000 {
		pattern := join("ab", "B", "é", "(a|bB)", "(ab|)", "(?i)", "|", "*", "+", "?", "{0,2}", "{2}", ".", "[Aa]")
		p, err := Compile(pattern, Options{})
		if err != nil {
			continue
		}
		plain := regexp.MustCompile(pattern)
		lines := []string{join("a", "b", "A", "B", "é", "É"), join("ab", "bB", "AB", "é")}
		got := matches(p, strings.Join(lines, "\n"))
		for i, line := range lines {
			if _, found := got[i+1]; found != plain.MatchString(line) {
				t.Fatalf("%q in %q: found is %t", pattern, line, found)
			}
		}
	}
}
