package source

import (
	"strings"
	"sync"
)

// Words returns the set of the words in list. It is built on first use, so a
// language's tables cost nothing at start.
func Words(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := make(map[string]bool)
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
}
