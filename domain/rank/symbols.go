package rank

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gate/domain/source"
	"gate/domain/text"
)

// A Match is a declaration whose name, signature or comment has words of the query.
type Match struct {
	Decl *source.Decl
	// Fit is near 1 if those have all the words of the query, and the name has no others.
	Fit float64
	// Exact is set when the query spells the name, in any letter case.
	Exact bool
	// Score compares with those of files.
	Score float64
}

// How far a word is accounted for by each place that has it. Several places add up, as chances do.
const (
	inName    = 0.9
	inSummary = 0.75 // the signature, and the start of the comment
	inContext = 0.5  // the name of its owner or its file
	inDetail  = 0.35 // the rest of the comment

	summaryLines = 2
	maxHeadLines = 40
)

// match lists the symbols of a file that fit the query at all.
func (r *reader) match(fileName string, lines []string, decls []source.Decl) (matches []Match) {
	position := map[string]int{} // overloads share a node
	unexplained := make([]float64, len(r.worth))
	explain := func(share float64, texts ...string) (found bool) {
		clear(r.counts)
		for _, text := range texts {
			found = r.tally(1, []byte(text)) > 0 || found
		}
		for term, count := range r.counts {
			if count > 0 {
				unexplained[term] *= 1 - share
			}
		}
		return found
	}
	for _, decl := range symbols(decls) {
		for term := range unexplained {
			unexplained[term] = 1
		}
		owner, name := source.SplitName(decl.Name)
		summary, detail := headOf(lines, decl)
		named, described := explain(inName, name), explain(inSummary, summary...)
		if !named && (!described || r.query.lookup) { // a lone name asks for what has it, and not for its users
			continue
		}
		explain(inContext, owner, fileName)
		explain(inDetail, detail...)
		m := r.matchOf(decl, name, unexplained)
		if i, seen := position[decl.Name]; !seen {
			position[decl.Name], matches = len(matches), append(matches, m)
		} else {
			matches[i].Fit = max(matches[i].Fit, m.Fit)
		}
	}
	return matches
}

func (r *reader) matchOf(decl *source.Decl, name string, unexplained []float64) Match {
	m := Match{Decl: decl}
	for term, left := range unexplained {
		m.Fit += r.worth[term] * (1 - left) / r.total
	}
	m.Fit *= (3 + r.covered(name)) / 4
	if decl.Kind == source.Field {
		m.Fit *= 0.8
	}
	spelled := slices.IndexFunc(r.query.names, func(t queryTerm) bool { return strings.EqualFold(t.word, name) })
	if m.Exact = spelled >= 0; m.Exact && r.query.names[spelled].word != name {
		m.Fit /= 2
	}
	return m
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
	return found / max(all, 1)
}

var docstring = text.Pattern(`^\s*[rRuU]?("""|''')`)

// headOf divides a declaration's signature and its comment, which may be a docstring, by how much they say of it.
func headOf(lines []string, decl *source.Decl) (summary, detail []string) {
	line, end := int(decl.Line), min(int(decl.EndLine), int(decl.Line)+maxHeadLines, len(lines))
	if line < 1 || line > len(lines) {
		return nil, nil
	}
	next := line // the first line after the signature, from 0
	for open := brackets(lines[line-1]); open > 0 && next < end; next++ {
		open += brackets(lines[next])
	}
	comment := lines[min(firstLine(decl), line)-1 : line-1]
	if next < end {
		if quotes := docstring().FindStringSubmatch(lines[next]); quotes != nil {
			last := next
			for seen := strings.Count(lines[last], quotes[1]); seen < 2 && last+1 < end; {
				last++
				seen += strings.Count(lines[last], quotes[1])
			}
			comment = lines[next : last+1]
		}
	}
	cut := 0
	for worded := 0; cut < len(comment) && worded < summaryLines; cut++ {
		if strings.ContainsFunc(comment[cut], unicode.IsLetter) {
			worded++
		}
	}
	return slices.Concat(lines[line-1:next], comment[:cut]), comment[cut:]
}

func brackets(line string) int { return strings.Count(line, "(") - strings.Count(line, ")") }

// A symbol's score is these shares of its file's score and of the best file's, the latter by its fit.
const fileShare, fitShare = 0.3, 1.3

// scoreSymbols orders the symbols of a hit. One that the query spells always comes before its file.
func scoreSymbols(matches []Match, file, best, roleWeight float64) {
	for i := range matches {
		m := &matches[i]
		if m.Score = fileShare*file + fitShare*best*roleWeight*m.Fit; m.Exact {
			m.Score = max(m.Score, file*(1+m.Fit))
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
}
