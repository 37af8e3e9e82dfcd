package page

import (
	"strings"
	"testing"
)

func TestHighlight(t *testing.T) {
	for _, c := range []struct{ file, line, want string }{
		{"a.go", `if x.type == "// no" { pay(12) } // yes`, `keyword[if] x.type == literal["// no"] { name[pay](literal[12]) } comment[// yes]`},
		{"a.TS", ` * if it's a doc`, `comment[ * if it's a doc]`},
		{"a.c", `*format = b2`, `*format = b2`},
		{"a.py", `return a // 'b\'' # c`, `keyword[return] a // literal['b\'']comment[ # c]`},
		{"a.json", `{"a": null} # é`, `{literal["a"]: literal[null]} # é`},
		{"a.md", `if 1`, `if 1`},
	} {
		var got strings.Builder
		for _, span := range highlight(tokensOf(c.file), c.line) {
			if span.Class != "" {
				span.Text = span.Class + "[" + span.Text + "]"
			}
			got.WriteString(span.Text)
		}
		if got.String() != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.file, &got, c.want)
		}
	}
}
