package capsule

import (
	"math"
	"unicode"
	"unicode/utf8"

	"gate/domain/schema"
)

// Tokens estimates what a value costs a model as JSON, which is how a tool
// returns it. A string costs no more when it is sent as plain text.
func Tokens[T any](value T) int { return int(math.Ceil(cost(value))) }

func cost[T any](value T) float64 {
	encoded, _ := schema.Encode(value) // plain data always encodes
	return weigh(encoded)
}

type class uint8

const (
	lower class = iota
	upper
	digit
	space
	mark
	escape
	twoBytes
	threeBytes
	fourBytes
)

// A run of one class costs something to start, and something for each character.
// The prices err on the high side of real tokenizers; docs/capsules.md has the error.
var prices = [...]struct{ start, each float64 }{
	lower:      {0.45, 0.12},
	upper:      {0.3, 0.2},
	digit:      {1.5, 0.35},
	space:      {0.15, 0.06},
	mark:       {0.8, 0.2},
	escape:     {0.2, 0.9},
	twoBytes:   {1.5, 0.35},
	threeBytes: {0.5, 1.25},
	fourBytes:  {0, 3},
}

// More letters and digits in a row than a word has are a key or a hash, which no tokenizer has learnt.
const (
	longestWord   = 16
	dataSurcharge = 0.3
)

// lineCost is the cost of text and a line break, within a longer string.
func lineCost(text string) float64 {
	encoded, _ := schema.Encode(text + "\n")
	return weigh(encoded[1 : len(encoded)-1])
}

func weigh(text []byte) (tokens float64) {
	previous, unbroken := escape, 0
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		current := classOf(r, size)
		if current == escape {
			size = min(2, len(text))
		}
		if current != previous {
			tokens += prices[current].start
		}
		tokens += prices[current].each
		if unbroken++; current > digit {
			unbroken = 0
		} else if unbroken > longestWord {
			tokens += dataSurcharge
		}
		previous, text = current, text[size:]
	}
	return tokens
}

func classOf(r rune, size int) class {
	switch {
	case size > 1:
		return twoBytes + class(size-2)
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.IsDigit(r):
		return digit
	case r == ' ':
		return space
	case r == '\\':
		return escape
	}
	return mark
}
