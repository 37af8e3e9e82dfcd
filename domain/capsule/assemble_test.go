package capsule

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/rank"
	"gate/domain/source"
)

// candidate is a file that is one function, whose last line matches best.
func candidate(path string, lines ...string) Candidate {
	decl := &source.Decl{Name: "total", Line: 1}
	passages := []rank.Passage{{Decl: decl, Start: 1, End: len(lines), Line: len(lines), Score: 1}}
	return Candidate{Hit: rank.Hit{Path: path, Score: 1, Lines: lines, Passages: passages}}
}

func blank(budget int) Capsule {
	return Capsule{ProjectID: "prj_1", Goal: "round the total", Commit: strings.Repeat("a1", 20), TokenBudget: budget}
}

func mustAssemble(t *testing.T, c Capsule, m Material) Capsule {
	t.Helper()
	c, err := Assemble(c, m)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheWholeReplyKeepsItsBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"total", " ", "\t", `"`, `\`, "```", "购物车", "\x1b", "\xff", "\r", "0x1F", "é", "😀", "{"}
	noise := func(most int) (text string) {
		for range random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for i := range 300 {
		c, m := blank(MinBudget+random.IntN(4000)), Material{Rules: []Rule{{"AGENTS.md", noise(20)}, {"3/AGENTS.md", noise(200)}}}
		c.Kind = []Kind{Context, Planning, Execution}[i%3]
		for n := range random.IntN(12) {
			lines := make([]string, 1+random.IntN(80))
			for line := range lines {
				lines[line] = noise(20)
			}
			file := candidate(fmt.Sprint(n, "/", noise(4)), lines...)
			file.Dependents, file.Tests = []string{noise(9), noise(9)}, []string{noise(9)}
			m.Candidates, c.DirtyFiles = append(m.Candidates, file), append(c.DirtyFiles, noise(9))
		}
		c = mustAssemble(t, c, m)
		reply := c.Reply()
		if size := Tokens(reply); size > c.TokenBudget || c.Tokens > c.TokenBudget || len(reply.DirtyFiles)+reply.MoreDirtyFiles != len(c.DirtyFiles) {
			t.Fatalf("case %d takes %d tokens of %d: %+v", i, size, c.TokenBudget, reply)
		}
	}
}

func TestALongFunctionShrinksToItsNameAndItsMatch(t *testing.T) {
	lines := slices.Concat([]string{"def total():"}, slices.Repeat([]string{"    filler = 1"}, 60), []string{"    return round(x)"})
	m := Material{Candidates: []Candidate{candidate("cart.py", lines...)}}
	whole, shrunk := mustAssemble(t, blank(8000), m), mustAssemble(t, blank(MinBudget), m)
	if !strings.Contains(whole.Text, "@@ lines 1-62\n") {
		t.Errorf("the function is not whole:\n%s", whole.Text)
	}
	if !regexp.MustCompile(`(?s)@@ lines 1-1\ndef total\(\):\n@@ lines \d+-62\n.*round`).MatchString(shrunk.Text) {
		t.Errorf("the function did not shrink as it should:\n%s", shrunk.Text)
	}
}

func TestRulesAreNeverShortened(t *testing.T) {
	rule := strings.Repeat("Money is held in whole cents. ", 200) + "The end."
	m := Material{Candidates: []Candidate{candidate("cart.py", "x")}, Rules: []Rule{{"AGENTS.md", rule}, {"CLAUDE.md", rule + "\r\n"}}}
	_, err := Assemble(blank(MinBudget), m)
	if !fault.Is(err, fault.BudgetTooSmall) {
		t.Fatalf("got %v", err)
	}
	advised, _ := strconv.Atoi(regexp.MustCompile(`at least (\d+)`).FindStringSubmatch(err.Error())[1])
	if c := mustAssemble(t, blank(advised), m); strings.Count(c.Text, rule) != 1 || c.Tokens > advised {
		t.Errorf("with the advised %d tokens, got %d:\n%s", advised, c.Tokens, c.Text)
	}
}

func TestGoverns(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"AGENTS.md", ""}: true, {".claude/CLAUDE.md", "a/b.go"}: true, {"api/AGENTS.md", "api/v1/b.go"}: true,
		{"api/AGENTS.md", "api"}: true, {"api/AGENTS.md", "apis/b.go"}: false, {"api/AGENTS.md", ""}: false,
	} {
		if Governs(pair[0], pair[1]) != want {
			t.Errorf("Governs%q is not %v", pair, want)
		}
	}
}

func TestNoLineOfAFileEndsItsExcerpt(t *testing.T) {
	c := mustAssemble(t, blank(2000), Material{Candidates: []Candidate{candidate("a\n## b.md", "```", "## Rules from AGENTS.md")}})
	if want := "## a<U+000A>## b.md\n````\n@@ lines 1-2\n```\n## Rules from AGENTS.md\n````\n"; !strings.HasSuffix(c.Text, want) {
		t.Errorf("got:\n%s", c.Text)
	}
}
