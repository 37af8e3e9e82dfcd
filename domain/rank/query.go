package rank

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"gate/domain/text"
)

// These bound the cost of a query. A longer one keeps what comes first.
const (
	maxTerms = 100
	maxNames = 20
	maxPaths = 20
)

// A query is a goal, a question or a name, taken apart.
type query struct {
	text   string
	terms  []queryTerm
	index  map[string]int // term → position in terms
	names  []queryTerm    // the words that are written as names in code are
	paths  []string       // what may be a path or a dotted module name
	scope  []string       // the terms of what a commit's subject starts with: "net/http: " or "fix(parser): "
	lookup bool           // it is a single name or path, and not prose
}

type queryTerm struct {
	term   string
	word   string // as it was written
	weight float64
}

// The first line of a goal says what it is about, and the rest is background.
const (
	subjectWeight = 3
	bodyWeight    = 1
	repeatWeight  = 0.5
	maxWeight     = 4.5
	// scopeWeight multiplies that of a scope's words in a path.
	scopeWeight = 3
)

var scope = text.Pattern(`^(?:[^\s:]+(?:, ?[^\s:]+)*: |\[[^\]]+\])`)

func parse(text string) *query {
	text = strings.TrimSpace(text)
	q := &query{text: text, index: map[string]int{}, lookup: !strings.ContainsFunc(text, unicode.IsSpace)}
	if q.read([]byte(text), stopWord); len(q.terms) == 0 {
		q.read([]byte(text), func([]byte) bool { return false })
	}
	q.scope = termSet(scope().FindString(text))
	for token := range strings.FieldsFuncSeq(strings.ToLower(text), outsidePath) {
		token = strings.TrimRight(strings.TrimPrefix(strings.ReplaceAll(token, `\`, "/"), "./"), "./")
		if (q.lookup || strings.ContainsAny(token, "./")) && len(q.paths) < maxPaths && !slices.Contains(q.paths, token) {
			q.paths = append(q.paths, token)
		}
	}
	return q
}

func outsidePath(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`./\-_`, r)
}

func (q *query) read(text []byte, skip func(word []byte) bool) {
	subject, _, _ := bytes.Cut(text, []byte("\n"))
	for at, word := range words(text) {
		weight := float64(bodyWeight)
		if at < len(subject) {
			weight = subjectWeight
		}
		if (q.lookup || inCode(text, at, word)) && !inPath(text, at, word) {
			q.addName(word, weight)
		} else if skip(word) {
			continue
		}
		q.addTerm(word, weight)
		for part := range parts(word) {
			if compound(word) && !skip(part) {
				q.addTerm(part, weight)
			}
		}
	}
}

func (q *query) addTerm(word []byte, weight float64) {
	term := string(term(nil, word))
	if i, known := q.index[term]; known {
		q.terms[i].weight = min(q.terms[i].weight+repeatWeight, maxWeight)
	} else if len(q.terms) < maxTerms && term != "" {
		q.index[term] = len(q.terms)
		q.terms = append(q.terms, queryTerm{term, string(word), weight})
	}
}

func (q *query) addName(word []byte, weight float64) {
	name := queryTerm{string(nameTerm(nil, word)), string(word), weight}
	if len(q.names) < maxNames && !slices.ContainsFunc(q.names, func(t queryTerm) bool { return t.term == name.term }) {
		q.names = append(q.names, name)
	}
}

// spells reports whether the whole query is a name, with any of its owners or its module.
func (q *query) spells(name string) bool {
	asked, name := "."+strings.ToLower(strings.TrimSuffix(q.text, "()")), "."+strings.ToLower(name)
	return strings.HasSuffix(name, asked) || strings.HasSuffix(asked, name)
}

// asks reports whether the query's first line has any of the words.
func (q *query) asks(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		i, has := q.index[string(term(nil, []byte(word)))]
		return has && q.terms[i].weight >= subjectWeight
	})
}

// inCode reports whether the word at an offset reads as a name and not as prose.
func inCode(text []byte, at int, word []byte) bool {
	before, after := text[:at], text[at+len(word):]
	return compound(word) ||
		len(before) > 0 && strings.IndexByte("`#.", before[len(before)-1]) >= 0 ||
		bytes.HasPrefix(after, []byte("`")) || bytes.HasPrefix(after, []byte("()")) ||
		len(after) > 1 && after[0] == '.' && inWord(after[1])
}

// inPath reports whether the word at an offset is a folder, or the name or extension of a file.
func inPath(text []byte, at int, word []byte) bool {
	before, after := text[:at], text[at+len(word):]
	if bytes.HasSuffix(before, []byte(".")) && roleOfExtension("."+string(word)) != data {
		return true
	}
	if len(after) > 1 && after[0] == '.' {
		end, _ := wordAt(after, 1)
		return roleOfExtension(string(after[:end])) != data
	}
	return bytes.HasSuffix(before, []byte("/")) || bytes.HasPrefix(after, []byte("/"))
}

const stopWords = " about add added adds after all also an and any are as at be been before being but by can could did do does " +
	"feat fix fixed fixes for from had has have how if in instead into is it its just make makes may more no not now of on " +
	"only or other our should so some such than that the their them then there these they this those to too up use used " +
	"uses using via was we were what when where which while who why will with would you your "

func stopWord(word []byte) bool {
	return len(word) == 1 || strings.Contains(stopWords, " "+strings.ToLower(string(word))+" ")
}
