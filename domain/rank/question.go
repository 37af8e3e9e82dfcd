package rank

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gate/domain/source"
)

// A Question is a question about code, divided into its subject and what it wants to know.
type Question struct {
	Subject string // the words to rank by
	// Users, Uses and Tests are set when it asks what depends on the subject,
	// what the subject depends on, and what tests it.
	Users, Uses, Tests bool
}

// ParseQuestion reads the common forms of an English question. Any other is all subject.
func ParseQuestion(text string) Question {
	var q Question
	var subject []string
	fields := strings.Fields(strings.TrimRight(text, "?？ \t\r\n"))
	auxiliary := false
	for i, field := range fields {
		word := strings.ToLower(field)
		switch {
		case i == 1 && (word == "does" || word == "do") && !strings.EqualFold(fields[0], "how"):
			auxiliary = true
		case among(word, "call calls called use uses used depend depends import imports reference references referenced"):
			// "What does X call" has its subject before the verb, as "where is X called" has.
			q.Uses = auxiliary
			q.Users = !auxiliary
		case among(word, "callers usages dependents breaks"):
			q.Users = true
		case among(word, "callees dependencies"):
			q.Uses = true
		case among(word, "test tests tested cover covers"):
			q.Tests = true
		case q.Users && among(word, "i we change"): // what breaks if I change X
		case among(word, "defined declared implemented located work works"), stopWord([]byte(word)):
		default:
			subject = append(subject, field)
		}
	}
	if q.Subject = strings.Join(subject, " "); q.Subject == "" {
		return Question{Subject: text}
	}
	return q
}

// Name returns the one word whose edges the question asks for, if that is what it does.
func (q Question) Name() (name string, ok bool) {
	return strings.Trim(q.Subject, "`'\".,"), (q.Users || q.Uses || q.Tests) && !strings.Contains(q.Subject, " ")
}

// IsCode reports whether a word is spelled as only a name or a path would be.
func IsCode(word string) bool {
	return strings.ContainsAny(word, "._/#:(") || len(word) > 1 && strings.ContainsFunc(word[1:], unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// A Subject is what an answer speaks of.
type Subject struct {
	Result
	Quotes []Quote
}

// A Quote is a line of a file.
type Quote struct {
	Line int
	Text string
}

// Subjects picks what a question is most likely about: the symbols that it
// spells, or else the best passages.
func (r Ranking) Subjects(limit int) []Subject {
	var spelled, matched []Subject
	for _, hit := range r.Hits {
		for _, match := range hit.Symbols {
			if match.Exact {
				spelled = append(spelled, Subject{hit.symbolResult(match), hit.comment(match.Decl)})
			}
		}
		matched = append(matched, hit.subjects()...)
	}
	subjects := matched
	if len(spelled) > 0 {
		subjects = spelled
	}
	slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(b.Score, a.Score) })
	subjects = subjects[:min(len(subjects), limit)]
	if weak := slices.IndexFunc(subjects, func(s Subject) bool { return s.Score < subjects[0].Score/2 }); weak >= 0 {
		return subjects[:weak]
	}
	return subjects
}

// Subject returns the file or symbol with an id. For what was not found, such as a folder, it has no Kind.
func (r Ranking) Subject(id string) Subject {
	for _, hit := range r.Hits {
		if hit.Path == id {
			return Subject{Result: hit.fileResult()}
		}
		for _, match := range hit.Symbols {
			if (source.Target{Path: hit.Path, Name: match.Decl.Name}).ID() == id {
				return Subject{hit.symbolResult(match), hit.comment(match.Decl)}
			}
		}
	}
	return Subject{Result: Result{ID: id, Score: 1}}
}

// subjects are the declarations of a file's two best passages, or the file itself.
func (h Hit) subjects() (subjects []Subject) {
	for _, p := range h.Passages[:min(len(h.Passages), 2)] {
		if p.Decl == nil || p.Score == 0 || h.has(ByQuote) {
			break
		}
		s := Subject{h.symbolResult(Match{Decl: p.Decl}), h.comment(p.Decl)}
		s.Score = h.Score * p.Score / h.Passages[0].Score
		if p.Line != s.Line && p.Line != int(p.Decl.DocLine) {
			s.Quotes = append(s.Quotes, Quote{p.Line, h.preview(p.Line)})
		}
		subjects = append(subjects, s)
	}
	if subjects == nil {
		return []Subject{{Result: h.fileResult()}}
	}
	return subjects
}

// comment quotes the first line with words above a declaration.
func (h Hit) comment(decl *source.Decl) []Quote {
	for line := firstLine(decl); line < int(decl.Line); line++ {
		if text := h.preview(line); strings.ContainsFunc(text, unicode.IsLetter) {
			return []Quote{{line, text}}
		}
	}
	return nil
}
