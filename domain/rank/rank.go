// Package rank finds the files, passages and symbols that a text is about.
//
// A score is a weighted sum of signals, each scaled so that its best file has
// 1. Those that the index can answer choose a few candidates, which are then
// read and ranked by all.
package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"gate/domain/text"
)

const (
	// Candidates is how many files are read for a request, unless its limit is greater.
	Candidates = 20
	leaders    = 3 // the best files, which lend their standing to those near them
)

// A Request asks for the files that fit a text best.
type Request struct {
	Text  string
	Limit int // at least 1
	// Pinned, if set, names files that come first whether they match or not.
	Pinned func(path string) bool
}

// A Hit is a file that was found.
type Hit struct {
	Path    string
	Score   float64 // the sum of its reasons
	Reasons []Reason
	Role    string // what the file is, if that lowered its score
	Pinned  bool
	Named   bool // the request is nothing but its path, or a name that it declares

	Lines    []string
	Passages []Passage // best first
	Symbols  []Match   // best first
}

func (h Hit) has(s Signal) bool {
	return slices.ContainsFunc(h.Reasons, func(r Reason) bool { return r.Signal == s })
}

// A Ranking is the answer to a request.
type Ranking struct {
	Hits    []Hit    // best first
	More    bool     // other files match too
	Missing []string // the words of the request that no file has
}

// Rank finds the best files.
func (c *Corpus) Rank(src Source, request Request) (Ranking, error) {
	q := parse(request.Text)
	r := &ranker{Corpus: c, query: q, source: src, roleWeights: roleWeights(q), byFile: make([]*candidate, len(c.files))}
	r.matchWords()
	r.matchNames()
	if request.Pinned != nil {
		r.pin(request.Pinned)
	}
	c.history.alike(q, func(file int, value float64) {
		// History alone finds nothing: a result has something to show for itself.
		if found := r.byFile[file]; found != nil {
			found.values[ByHistory] = value
		}
	})
	r.settle(ByPath, ByText, ByHistory)
	result := Ranking{More: len(r.candidates) > request.Limit, Missing: r.missing}
	r.shortlist(request.Limit)
	if err := r.read(); err != nil {
		return Ranking{}, err
	}
	r.settle(ByPassage, ByLine)
	r.spread()
	r.settle()
	for _, found := range r.candidates[:min(len(r.candidates), request.Limit)] {
		result.Hits = append(result.Hits, r.hit(found))
	}
	return result, nil
}

// A ranker is one request being answered.
type ranker struct {
	*Corpus
	query       *query
	source      Source
	roleWeights [numRoles]float64
	worth       []float64 // of each term of the query
	missing     []string
	byFile      []*candidate
	candidates  []*candidate // best first, once settled
}

type candidate struct {
	file   int
	pinned bool
	score  float64
	values [NumSignals]float64
	*reading
}

func (r *ranker) candidate(file int) *candidate {
	if r.byFile[file] == nil {
		r.byFile[file] = &candidate{file: file}
		r.candidates = append(r.candidates, r.byFile[file])
	}
	return r.byFile[file]
}

func (r *ranker) matchWords() {
	for _, t := range r.query.terms {
		postings := r.source.Postings(t.term)
		worth := t.weight * rarity(len(postings), len(r.files))
		r.worth = append(r.worth, worth)
		for _, p := range postings {
			r.candidate(p.File).values[ByText] += worth * saturate(p.Count, float64(r.files[p.File].Size)/r.meanSize, 0.75)
		}
		holders := r.byPath[t.term]
		worth = t.weight * rarity(len(holders), len(r.files))
		if slices.Contains(r.query.scope, t.term) {
			worth *= scopeWeight
		}
		for _, file := range holders {
			r.candidate(file).values[ByPath] += worth
		}
		if len(postings)+len(holders) == 0 && !strings.ContainsFunc(t.word, unspaced) { // such a pair need not be a word
			r.missing = append(r.missing, t.word)
		}
	}
}

// matchNames credits the files that the query spells out. The more files a name may mean, the less it says.
func (r *ranker) matchNames() {
	best := 1.0
	for _, name := range r.query.names {
		postings := r.source.Postings(name.term)
		for _, p := range postings {
			found := r.candidate(p.File)
			found.values[ByName] += name.weight / math.Sqrt(float64(len(postings)))
			best = max(best, found.values[ByName])
		}
	}
	for _, found := range r.candidates {
		found.values[ByName] /= best
	}
	for _, token := range r.query.paths {
		files := r.named(token)
		for _, file := range files {
			found := r.candidate(file)
			found.values[ByQuote] = max(found.values[ByQuote], 1/float64(len(files)))
		}
	}
}

func (r *ranker) pin(pinned func(path string) bool) {
	for i, file := range r.files {
		if pinned(file.Path) {
			r.candidate(i).pinned = true
		}
	}
}

// settle scales the given signals, which are complete, and orders the candidates by all.
func (r *ranker) settle(complete ...Signal) {
	for _, s := range complete {
		best := 0.0
		for _, found := range r.candidates {
			best = max(best, found.values[s]*r.roleWeight(found))
		}
		for _, found := range r.candidates {
			found.values[s] = min(1, found.values[s]/cmp.Or(best, 1))
		}
	}
	for _, found := range r.candidates {
		found.score = 0
		for s := range NumSignals {
			found.score += r.part(found, s)
		}
	}
	slices.SortFunc(r.candidates, func(a, b *candidate) int {
		switch {
		case a.pinned == b.pinned:
			return cmp.Or(cmp.Compare(b.score, a.score), a.file-b.file)
		case a.pinned:
			return -1
		}
		return 1
	})
}

func (r *ranker) roleWeight(found *candidate) float64 {
	if found.values[ByQuote] == 1 {
		return 1
	}
	return r.roleWeights[r.roles[found.file]]
}

// part is what a signal adds to a candidate's score.
func (r *ranker) part(found *candidate, s Signal) float64 {
	if s == ByName && r.query.lookup {
		return lookupWeight * found.values[s]
	}
	return signals[s].weight * found.values[s] * r.roleWeight(found)
}

// shortlist keeps the candidates that may end among the best once they are read.
func (r *ranker) shortlist(limit int) {
	if limit < len(r.candidates) && (r.candidates[limit].pinned || !r.candidates[limit-1].pinned) {
		limit = max(limit, Candidates)
	}
	r.candidates = r.candidates[:min(len(r.candidates), limit)]
}

func (r *ranker) read() error {
	files := make([]int, len(r.candidates))
	for i, found := range r.candidates {
		files[i] = found.file
	}
	documents, err := r.source.Read(files)
	reader := newReader(r.query, r.worth)
	for i, document := range documents {
		found := r.candidates[i]
		found.reading = reader.read(bareName(r.files[found.file].Path), document)
		found.values[ByPassage], found.values[ByLine] = found.bestPassage(), found.bestLine
	}
	return err
}

// spread credits the candidates that are near the best ones.
func (r *ranker) spread() {
	for _, leader := range r.candidates[:min(leaders, len(r.candidates))] {
		standing := min(1, leader.score/cmp.Or(r.candidates[0].score, 1))
		neighbours := r.source.Neighbours(leader.file)
		for _, other := range r.candidates {
			if other == leader {
				continue
			}
			if path.Dir(r.files[other.file].Path) == path.Dir(r.files[leader.file].Path) {
				other.values[ByFolder] = max(other.values[ByFolder], standing)
			}
			if slices.Contains(neighbours, r.files[other.file].Path) {
				other.values[ByGraph] = max(other.values[ByGraph], standing)
			}
		}
	}
}

func (r *ranker) hit(found *candidate) Hit {
	scoreSymbols(found.symbols, found.score, r.candidates[0].score, r.roleWeight(found))
	hit := Hit{
		Path: r.files[found.file].Path, Score: round(found.score), Pinned: found.pinned,
		Lines: found.lines, Passages: found.passages, Symbols: found.symbols,
	}
	declares := slices.ContainsFunc(found.symbols, func(m Match) bool { return m.Exact && r.query.spells(m.Decl.Name) })
	hit.Named = r.query.lookup && (declares || found.values[ByQuote] > 0)
	if r.roleWeight(found) < 1 {
		hit.Role = roleNames[r.roles[found.file]]
	}
	for s := range NumSignals {
		if score := round(r.part(found, s)); score > 0 {
			hit.Reasons = append(hit.Reasons, Reason{s, score, r.detail(found, s)})
		}
	}
	return hit
}

func (r *ranker) detail(found *candidate, s Signal) string {
	var words []string
	for i, t := range r.query.terms {
		if s == ByText && found.holds[i] || s == ByPath && slices.Contains(r.byPath[t.term], found.file) {
			words = append(words, t.word)
		}
	}
	for _, symbol := range found.symbols {
		if s == ByName && symbol.Exact {
			words = append(words, symbol.Decl.Name)
		}
	}
	if s == ByPassage && found.passages[0].Decl != nil {
		words = append(words, found.passages[0].Decl.Name)
	}
	return text.List(words, 4)
}

// round keeps what is worth showing of a score.
func round(score float64) float64 { return math.Round(score*100) / 100 }
