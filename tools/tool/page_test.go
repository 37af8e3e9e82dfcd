package tool

import (
	"slices"
	"strings"
	"testing"
)

func TestPagesCoverAListOnce(t *testing.T) {
	third := strings.Repeat("a", MaxListBytes/3)
	items := []string{"b", third, third, third, strings.Repeat("c", 2*MaxListBytes), "d"}
	for limit, want := range map[int][]int{0: {3, 1, 1, 1}, 4: {4, 2}, 6: {6}, 9: {6}} {
		var all []string
		var sizes []int
		for more := true; more; {
			page, cut := Page(items, Paging{Limit: limit, Offset: len(all)})
			all, sizes, more = append(all, page...), append(sizes, len(page)), cut.Truncated
			if len(page) == 0 || cut.Total != len(items) || more == (cut.Next == "") {
				t.Fatalf("limit %d gave %d items and %+v", limit, len(page), cut)
			}
		}
		if !slices.Equal(all, items) || !slices.Equal(sizes, want) {
			t.Errorf("limit %d gave pages of %v, want %v", limit, sizes, want)
		}
	}
	if page, cut := Page(items, Paging{Offset: 99}); len(page) > 0 || cut.Truncated {
		t.Errorf("past the end came %d items and %+v", len(page), cut)
	}
}
