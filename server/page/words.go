package page

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"gate/domain/text"
)

const (
	// maxComparedBytes bounds the stretch of a line that is compared word by word. A longer one is marked whole.
	maxComparedBytes = 256 << 10
	// partnersTried is how far past its place the new form of a line is looked for.
	partnersTried = 8
	// contextBytes is what a long line keeps on each side of a change.
	contextBytes = 120
)

// A stretch is a part of a line, in bytes.
type stretch struct{ start, end int }

// pair gives each removed line the added line that replaces it, if there is one.
func pair(removed, added []diffLine) {
	for next, i := 0, 0; i < len(removed) && next < len(added); i++ {
		best, most := next, 0
		// Where as many lines are left on both sides, each is most likely in its place.
		spare := min(partnersTried, max(0, (len(added)-next)-(len(removed)-i)))
		for j := next; j <= next+spare; j++ {
			if common := likeness(removed[i].text, added[j].text); common > most {
				best, most = j, common
			}
		}
		if len(removed)-i > len(added)-next && fitsLater(removed[i+1:], added[best].text, most) {
			continue
		}
		removed[i].partner, added[best].partner = &added[best], &removed[i]
		next = best + 1
	}
}

// fitsLater reports whether one of the next removed lines has more in common with an added one.
func fitsLater(removed []diffLine, added string, common int) bool {
	for _, line := range removed[:min(len(removed), partnersTried)] {
		if likeness(line.text, added) > common {
			return true
		}
	}
	return false
}

// likeness counts the bytes that two lines share: at their ends, or if they are short, in words anywhere.
func likeness(a, b string) int {
	const short = 200
	start, end := commonEnds(a, b)
	shared := 0
	if len(a) <= short && len(b) <= short {
		for word := range strings.FieldsFuncSeq(a, func(r rune) bool { return !inWord(r) }) {
			if strings.Contains(b, word) {
				shared += len(word)
			}
		}
	}
	return max(start+end, shared)
}

// commonEnds counts the bytes that two lines share at their start, and then at their end.
func commonEnds(a, b string) (start, end int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start, end
}

// changedWords returns where a line differs from its other form. An empty stretch is where only the other has words.
func changedWords(line, other string) (changed []stretch) {
	start, end := commonEnds(line, other)
	for start > 0 && (splitsWord(line, start) || splitsWord(other, start)) {
		start--
	}
	for end > 0 && (splitsWord(line, len(line)-end) || splitsWord(other, len(other)-end)) {
		end--
	}
	if max(len(line), len(other))-start-end > maxComparedBytes {
		start, end = commonEnds(line, other) // such a line may be one word
		return []stretch{{runeStart(line, start), runeStart(line, len(line)-end)}}
	}
	ours := words(line[start : len(line)-end])
	offsets := []int{start}
	for _, word := range ours {
		offsets = append(offsets, offsets[len(offsets)-1]+len(word))
	}
	for _, edit := range text.Diff(ours, words(other[start:len(other)-end])) {
		changed = append(changed, stretch{offsets[edit.Start], offsets[edit.End]})
	}
	return changed
}

// maxWordBytes cuts a run of letters, such as encoded data, so that a change inside it can be found.
const maxWordBytes = 40

// splitsWord reports whether a position is inside a character or a short word.
func splitsWord(s string, at int) bool {
	if at == len(s) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, _ := utf8.DecodeRuneInString(s[at:])
	around := s[max(0, at-maxWordBytes):min(len(s), at+maxWordBytes)]
	short := len(around) <= maxWordBytes || strings.ContainsFunc(around, func(r rune) bool { return r != utf8.RuneError && !inWord(r) })
	return !utf8.RuneStart(s[at]) || inWord(before) && inWord(after) && short
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func runeStart(s string, at int) int {
	for at > 0 && at < len(s) && !utf8.RuneStart(s[at]) {
		at--
	}
	return at
}

// words cuts text into words, and single characters of any other kind.
func words(s string) (all []string) {
	for s != "" {
		end := strings.IndexFunc(s, func(r rune) bool { return !inWord(r) })
		if end < 0 {
			end = len(s)
		} else if end == 0 {
			_, end = utf8.DecodeRuneInString(s)
		}
		all, s = append(all, s[:end]), s[end:]
	}
	return all
}

// mark cuts a line's spans where its changes begin and end, and marks those inside.
func mark(spans []span, changed []stretch) (marked []span) {
	at := 0
	for _, s := range spans {
		for s.Text != "" {
			length, inside := len(s.Text), false
			if len(changed) > 0 && changed[0].start <= at {
				length, inside = min(length, changed[0].end-at), true
			} else if len(changed) > 0 {
				length = min(length, changed[0].start-at)
			}
			marked = append(marked, span{Class: s.Class, Text: s.Text[:length], Changed: inside})
			s.Text, at = s.Text[length:], at+length
			if inside && at == changed[0].end {
				changed = changed[1:]
			}
		}
	}
	return marked
}

// shorten leaves out of a long line what is far from its changes, and then whatever still does not fit.
func shorten(spans []span, compared bool) (short []span) {
	room := maxLineBytes
	for i, s := range spans {
		if room <= 0 {
			var rest span
			for _, s := range spans[i:] {
				rest.Omitted += len(s.Text)
			}
			return append(short, rest)
		}
		head, tail := room, 0
		if compared && !s.Changed {
			head, tail = contextBytes, contextBytes
		}
		if len(s.Text) <= head+tail {
			short, room = append(short, s), room-len(s.Text)
			continue
		}
		start, end := runeStart(s.Text, head), runeStart(s.Text, len(s.Text)-tail)
		short = append(short, span{Text: s.Text[:start], Changed: s.Changed}, span{Omitted: end - start, Same: tail > 0}, span{Text: s.Text[end:]})
		room -= head + tail
	}
	return short
}
