package run

import "testing"

func TestLineAt(t *testing.T) {
	p := Coverage{
		Tested: []Span{{"cart.py", 2, 3}},
		Untested: []Untested{
			{Span: Span{"cart.py", 7, 8}, Reason: NotRun},
			{Span: Span{"cart.py", 12, 12}, Reason: NotNoticed, Change: "`a + 7` → `a - 7`"},
		},
	}
	for line, want := range map[int]LineState{1: "", 3: Tested, 8: NotRun, 9: "", 12: NotNoticed} {
		if got, _ := p.LineAt("cart.py", line); got != want {
			t.Errorf("line %d is %q, want %q", line, got, want)
		}
	}
	if got, _ := p.LineAt("desk.py", 7); got != "" {
		t.Errorf("a line of another file is %q", got)
	}
	for i, want := range []string{"cart.py:7-8: no test runs it", "cart.py:12: no test fails with `a + 7` → `a - 7`"} {
		if got := p.Untested[i].String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
