package text_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gate/domain/text"
)

func TestDiffTurnsOneListIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := func() (items []string) {
		for range random.IntN(12) {
			items = append(items, fmt.Sprint(random.IntN(4)))
		}
		return items
	}
	for range 2000 {
		before, after := list(), list()
		got := slices.Clone(before)
		for _, e := range slices.Backward(text.Diff(before, after)) {
			got = slices.Replace(got, e.Start, e.End, after[e.ReplStart:e.ReplEnd]...)
		}
		if !slices.Equal(got, after) {
			t.Fatalf("the edits make %v of %v, want %v", got, before, after)
		}
	}
}

func TestDiffKeepsManyEditsApart(t *testing.T) {
	var before, after []string
	var want []text.Edit
	for i := range 3000 {
		before, after = append(before, fmt.Sprint(i)), append(after, fmt.Sprint(i))
		if i%5 == 0 {
			after[i], want = fmt.Sprint("new ", i), append(want, text.Edit{Start: i, End: i + 1, ReplStart: i, ReplEnd: i + 1})
		}
	}
	if got := text.Diff(before, after); !slices.Equal(got, want) {
		t.Errorf("got %d edits, want %d of one line each", len(got), len(want))
	}
}
