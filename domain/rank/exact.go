package rank

import (
	"cmp"
	"slices"
	"strings"

	"gate/domain/grep"
)

// These bound the cost of looking for exact words.
const (
	maxPhraseTerms = 12
	maxPhraseFiles = 400
	maxPhraseBytes = 16 << 20
)

// An Occurrence is a line that has a phrase.
type Occurrence struct {
	Path string
	Line int
	Text string // the whole line
	Side bool   // the file is a test, documentation, data or the like
}

// Find returns the lines that have a phrase, in any letter case: those of source
// files first. Only files that have all its words are read; more is set if that was too many.
func (c *Corpus) Find(src Source, phrase string) (found []Occurrence, more bool, err error) {
	files, size := c.holders(src, phrase), 0
	for i, file := range files {
		if size += c.files[file].Size; i == maxPhraseFiles || size > maxPhraseBytes {
			files, more = files[:i], true
			break
		}
	}
	pattern, err := grep.Compile(phrase, grep.Options{Literal: true, IgnoreCase: true})
	if err != nil {
		return nil, false, err
	}
	documents, err := src.Read(files)
	for i, document := range documents {
		for number, line := range pattern.Lines(document.Content) {
			found = append(found, Occurrence{c.files[files[i]].Path, number, string(line), c.roles[files[i]] != code})
		}
	}
	return found, more, err
}

// holders lists the files that have every word of a phrase, the likeliest first.
func (c *Corpus) holders(src Source, phrase string) (files []int) {
	var required, compounds []string
	for _, word := range words([]byte(phrase)) {
		if compound(word) { // the file may have it within a longer name
			compounds = append(compounds, string(term(nil, word)))
		}
		for part := range parts(word) {
			if len(part) > 1 {
				required = append(required, string(term(nil, part)))
			}
		}
	}
	// The commonest words have the longest lists, and rule out the fewest files.
	if rarer := slices.DeleteFunc(slices.Clone(required), func(term string) bool { return stopWord([]byte(term)) }); len(rarer) > 2 {
		required = rarer
	}
	slices.SortFunc(required, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	required = slices.Compact(required)
	if required = required[:min(len(required), maxPhraseTerms)]; len(required) == 0 {
		required = compounds
	}
	held, worth := make([]int, len(c.files)), make([]float64, len(c.files))
	for _, term := range required {
		for _, p := range src.Postings(term) {
			worth[p.File] += saturate(p.Count, float64(c.files[p.File].Size)/c.meanSize, 0.75)
			if held[p.File]++; held[p.File] == len(required) {
				files = append(files, p.File)
			}
		}
	}
	for _, term := range compounds[:min(len(compounds), maxPhraseTerms)] {
		for _, p := range src.Postings(term) {
			worth[p.File] += maxPhraseTerms
		}
	}
	slices.SortFunc(files, func(a, b int) int {
		return cmp.Or(cmp.Compare(min(c.roles[a], data), min(c.roles[b], data)), cmp.Compare(worth[b], worth[a]), a-b)
	})
	return files
}

// Holding lists the files that have each word of a name, or a form of it.
func (c *Corpus) Holding(src Source, name string) (paths []string) {
	var required []string
	for _, word := range words([]byte(name)) {
		required = append(required, string(term(nil, word)))
	}
	held := make([]int, len(c.files))
	for _, term := range required {
		for _, p := range src.Postings(term) {
			if held[p.File]++; held[p.File] == len(required) {
				paths = append(paths, c.files[p.File].Path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// Likeness says from 0 to 1 how far two texts speak of the same, as the share
// of the shorter one's words that the other has. One word of several is chance, and gives 0.
func Likeness(a, b string) float64 {
	these, those := parse(a), parse(b)
	shared := 0
	for _, t := range these.terms {
		if _, ok := those.index[t.term]; ok {
			shared++
		}
	}
	fewer := min(len(these.terms), len(those.terms))
	if shared == 0 || shared == 1 && fewer > 2 {
		return 0
	}
	return float64(shared) / float64(fewer)
}
