package rank

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gate/domain/source"
)

// A Match is a declaration whose name has words of the query.
type Match struct {
	Decl *source.Decl
	// Fit is 1 for a name that has all the words of the query and no others.
	Fit float64
	// Exact is set when the query spells the name, in any letter case.
	Exact bool
}

// A reading is what a candidate's content says of the query.
type reading struct {
	lines    []string
	passages []Passage
	symbols  []Match
	bestLine float64
	holds    []bool // by term of the query
}

func (r *reading) bestPassage() float64 {
	if len(r.passages) == 0 {
		return 0
	}
	return r.passages[0].Score
}

// A reader finds the terms of a query in documents.
type reader struct {
	query   *query
	worth   []float64 // of each term
	total   float64
	termsOf map[string][]int // word → the terms of the query that it has
	counts  []int            // of each term, in the passage being read
}

func newReader(q *query, worth []float64) *reader {
	r := &reader{query: q, worth: worth, termsOf: map[string][]int{}, counts: make([]int, len(worth))}
	for _, w := range worth {
		r.total += w
	}
	return r
}

// A word in the name of a declaration or of its file counts as this many in its body.
const nameCount = 3

// read takes the name of a file as part of each passage that matches: in cart.py, "total" means the cart's.
func (r *reader) read(name string, document Document) *reading {
	content := bytes.TrimSuffix(document.Content, []byte("\n"))
	result := &reading{lines: strings.Split(string(content), "\n"), holds: make([]bool, len(r.worth))}
	for _, p := range cut(len(result.lines), document.Decls) {
		clear(r.counts)
		best, blank := -1.0, true
		for n := p.Start; n <= p.End; n++ {
			var line []byte
			line, content, _ = bytes.Cut(content, []byte("\n"))
			blank = blank && len(bytes.TrimSpace(line)) == 0
			if worth := r.tally(1, line); worth > best {
				best, p.Line = worth, n
			}
		}
		if best > 0 {
			p.Score, result.bestLine = r.score(p, name, result.holds), max(result.bestLine, best)
		}
		if !blank {
			result.passages = append(result.passages, p)
		}
	}
	slices.SortStableFunc(result.passages, func(a, b Passage) int { return cmp.Compare(b.Score, a.Score) })
	result.symbols = r.match(document.Decls)
	return result
}

// score is BM25 for the passage that was just counted. It marks the terms that the passage holds.
func (r *reader) score(p Passage, fileName string, holds []bool) (score float64) {
	for term, count := range r.counts {
		holds[term] = holds[term] || count > 0
	}
	r.tally(nameCount, []byte(fileName))
	if p.Decl != nil {
		r.tally(nameCount, []byte(p.Decl.Name))
	}
	for term, count := range r.counts {
		score += r.worth[term] * saturate(count, float64(p.End-p.Start+1)/usualLines, 0.3)
	}
	return score
}

// tally counts each term of a text so many times, and returns the worth of the distinct ones.
func (r *reader) tally(times int, text []byte) (worth float64) {
	var seen [maxTerms]bool
	for _, word := range words(text) {
		for _, term := range r.lookup(word) {
			if r.counts[term] += times; !seen[term] {
				worth, seen[term] = worth+r.worth[term], true
			}
		}
	}
	return worth
}

func (r *reader) lookup(word []byte) []int {
	found, known := r.termsOf[string(word)]
	if !known {
		for term := range terms(word) {
			if i, ok := r.query.index[string(term)]; ok {
				found = append(found, i)
			}
		}
		r.termsOf[string(word)] = found
	}
	return found
}

func (r *reader) match(decls []source.Decl) (matches []Match) {
	seen := map[string]bool{} // overloads share a node
	for _, decl := range symbols(decls) {
		_, name := source.SplitName(decl.Name)
		if r.tally(0, []byte(name)) == 0 || seen[decl.Name] {
			continue
		}
		seen[decl.Name] = true
		fit := r.tally(0, []byte(decl.Name)) / r.total * (1 + r.covered(name)) / 2
		spelled := slices.IndexFunc(r.query.names, func(t queryTerm) bool { return strings.EqualFold(t.word, name) })
		if spelled >= 0 && r.query.names[spelled].word != name {
			fit /= 2
		}
		matches = append(matches, Match{decl, fit, spelled >= 0})
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.boost(), a.boost()) })
	return matches
}

// covered is the share of a name's parts that the query has.
func (r *reader) covered(name string) float64 {
	var all, found float64
	for _, word := range words([]byte(name)) {
		for part := range parts(word) {
			if all++; len(r.lookup(part)) > 0 || stopWord(part) {
				found++
			}
		}
	}
	return found / all
}

// boost relates the score of a symbol to that of its file. One that fits well comes before it.
func (m Match) boost() float64 {
	if m.Exact {
		return 1 + m.Fit
	}
	return 0.5 + 0.7*m.Fit
}
