package text_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gate/domain/text"
)

func TestMask(t *testing.T) {
	masker := text.NewMasker([]string{"API_KEY=open-sesame", `export DB_PASSWORD="correct horse"` + "\r", "HOME=/home/somebody", "KEYBOARD=dvorak-uk", "TOKEN=short"})
	for given, want := range map[string]string{
		"open-sesame and correct horse":               "[masked] and [masked]",
		"/home/somebody dvorak-uk short task-runner":  "/home/somebody dvorak-uk short task-runner",
		"key sk-ant-" + strings.Repeat("x", 20) + ".": "key [masked].",
		"postgres://shop:hunter2@localhost/shop":      "postgres://shop:[masked]@localhost/shop",
	} {
		if got := masker.Mask(given); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLinesAreWholeHoweverTheyArrive(t *testing.T) {
	var got []string
	lines := &text.Lines{Take: func(line string) { got = append(got, text.Head(line, 8)) }}
	for _, chunk := range []string{"on", "e\n\ntwo\nthr", "ee\n", strings.Repeat("x", 100<<10)} {
		fmt.Fprint(lines, chunk)
	}
	if lines.Flush(); !slices.Equal(got, []string{"one", "", "two", "three", "xxxxxxxx…", "xxxxxxxx…"}) {
		t.Errorf("got %q", got)
	}
}

func TestVisible(t *testing.T) {
	if got, want := text.Visible("a\tb\r\nrm\u202e\x1b[2J\rx é"), "a\tb\nrm<U+202E><U+001B>[2J<U+000D>x é"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
