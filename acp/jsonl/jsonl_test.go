package jsonl

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func lines(t *testing.T, input string) (all []string) {
	t.Helper()
	for r := NewReader(strings.NewReader(input)); ; {
		line, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, string(line))
	}
}

func TestOrdinaryLinesAreUnchanged(t *testing.T) {
	want := []string{`a "banner`, ``, `{"a":"\"\\","b":"\u00e9"}`, `no line feed`}
	if got := lines(t, strings.Join(want, "\n")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAHugeStringIsCutBetweenEscapes(t *testing.T) {
	for _, unit := range []string{`x`, `\"`, `\\`, `\u00e9`, `é`} {
		for _, offset := range []string{"", "x", "xxx"} {
			line := lines(t, `{"text":"`+offset+strings.Repeat(unit, MaxString/len(unit)+100)+`","id":7}`)[0]
			var record struct{ ID int }
			if err := json.Unmarshal([]byte(line), &record); err != nil || record.ID != 7 || len(line) > MaxString+30 {
				t.Errorf("%s after %q: %v, id %d, %d bytes", unit, offset, err, record.ID, len(line))
			}
		}
	}
}

func TestAHugeLineDoesNotHideTheNext(t *testing.T) {
	if got := lines(t, strings.Repeat("x", MaxLine+100)+"\n{}\n"); len(got) != 2 || len(got[0]) != MaxLine || got[1] != "{}" {
		t.Errorf("got %d lines", len(got))
	}
}
