package page

import (
	"fmt"
	"testing"

	"gate/domain/timeline"
)

func TestAnAmendmentShowsEveryChangeToADescription(t *testing.T) {
	for _, c := range []struct{ was, is, want string }{
		{"Back up.\nDelete.", "Delete.\nBack up.", "[{removed Back up.} {same Delete.} {added Back up.}]"},
		{"Pay.", "Pay.\nPay.", "[{same Pay.} {added Pay.}]"},
		{"", "Pay.", "[{added Pay.}]"},
	} {
		all := differences(timeline.New(nil), &timeline.Node{Description: c.was}, &timeline.Node{Description: c.is})
		if len(all) != 1 || fmt.Sprint(all[0].Lines) != c.want {
			t.Errorf("from %q to %q: got %v, want %s", c.was, c.is, all, c.want)
		}
	}
}
