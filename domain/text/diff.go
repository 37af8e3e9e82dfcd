package text

import (
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// An Edit puts after[ReplStart:ReplEnd] in the place of before[Start:End].
type Edit struct{ Start, End, ReplStart, ReplEnd int }

// maxDiffTime is reached only when tens of thousands of items differ. The rest is then one edit.
const maxDiffTime = 2 * time.Second

// Diff returns the edits that turn one list, such as the lines of a file, into another.
func Diff(before, after []string) (edits []Edit) {
	symbols := map[string]rune{}
	differ := diffmatchpatch.DiffMatchPatch{DiffTimeout: maxDiffTime}
	var at, replAt int
	for _, d := range differ.DiffMainRunes(spell(before, symbols), spell(after, symbols), false) {
		edit, length := Edit{at, at, replAt, replAt}, utf8.RuneCountInString(d.Text)
		if d.Type != diffmatchpatch.DiffInsert {
			at += length
		}
		if d.Type != diffmatchpatch.DiffDelete {
			replAt += length
		}
		if d.Type == diffmatchpatch.DiffEqual || length == 0 {
			continue
		}
		if last := len(edits) - 1; last >= 0 && edits[last].End == edit.Start && edits[last].ReplEnd == edit.ReplStart {
			edit, edits = edits[last], edits[:last]
		}
		edit.End, edit.ReplEnd = at, replAt
		edits = append(edits, edit)
	}
	return edits
}

// spell gives each distinct item a character, since those are what the library compares.
func spell(items []string, symbols map[string]rune) []rune {
	const first = 0x10000 // above the surrogates, which a string cannot hold; a million characters follow
	runes := make([]rune, len(items))
	for i, item := range items {
		if symbols[item] == 0 {
			symbols[item] = first + rune(len(symbols))
		}
		runes[i] = symbols[item]
	}
	return runes
}
