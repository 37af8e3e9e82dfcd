package rank

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gate/domain/source"
	"gate/domain/text"
)

// A Question is a question about code, divided into its subject and what it wants to know.
type Question struct {
	Subject string // the words to rank by
	// Users, Uses and Tests are set when it asks what depends on the subject,
	// what the subject depends on, and what tests it.
	Users, Uses, Tests bool
	// Calls narrows Users to those that call it.
	Calls bool
	// These are set when it asks what implements the subject, for its source or outline, and how it came to be.
	Implementations, Source, History bool
	// Companions is set when it asks what usually changes with the subject.
	Companions bool
	// Phrase is the words that it quotes, or the key or message that it asks the place of.
	Phrase string
}

var (
	quotedPhrase = text.Pattern(`"([^"]+)"|“([^”]+)”|(?:^|\s)'([^']+)'(?:\W|$)`)
	placedPhrase = text.Pattern(`(?i)^(?:where (?:is|are|does)|find) (?:the )?(?:(?:error|log|config|environment) )?` +
		`(?:error|message|key|string|text|option|setting|flag) (.+?)(?: (?:used|set|read|defined|raised|thrown|returned|logged|come from))?$`)
	companionsOf = text.Pattern(`(?i)^(?:what|which)\b.* change[sd]? (?:together |along )?with (\S+)$|\bcompanions of (\S+)$`)
	contentsOf   = text.Pattern(`(?i)^what(?:['’]s| is| are) (?:in|the (?:source|code|signatures?) (?:of|in)) (\S+)$`)
)

// ParseQuestion reads the common forms of an English question. Any other is all subject.
func ParseQuestion(text string) Question {
	var q Question
	var subject []string
	text = strings.TrimSpace(text)
	bare := strings.TrimRight(text, "?？ \t\r\n")
	if m := quotedPhrase().FindStringSubmatch(bare); m != nil {
		q.Phrase = m[1] + m[2] + m[3]
	} else if m := placedPhrase().FindStringSubmatch(bare); m != nil {
		q.Phrase = strings.Trim(m[1], "`")
	}
	if m := companionsOf().FindStringSubmatch(bare); m != nil {
		return Question{Subject: m[1] + m[2], Companions: true}
	}
	if m := contentsOf().FindStringSubmatch(bare); m != nil && IsCode(m[1]) {
		return Question{Subject: m[1], Source: true}
	}
	fields := strings.Fields(bare)
	for i, field := range fields {
		if word := strings.ToLower(field); !q.takes(word, fields[:i], fields[i+1:]) && !stopWord([]byte(word)) {
			subject = append(subject, field)
		}
	}
	if q.asksOfOne() {
		// "The function total" and "total's signature" both mean total.
		if kept := slices.DeleteFunc(slices.Clone(subject), isFiller); len(kept) == 1 {
			subject = kept
		}
	}
	// "Show the callers" asks for no source.
	q.Source = q.Source && !q.Users && !q.Uses && !q.Tests && !q.Implementations && !q.History
	if len(subject) > 1 && (q.Source || q.History || q.Implementations) { // it is no one name, so every word may count
		q.Source, q.History, q.Implementations = false, false, false
		subject = slices.DeleteFunc(fields, func(field string) bool { return stopWord([]byte(field)) })
	}
	if q.Subject = strings.Join(subject, " "); q.Subject == "" {
		return Question{Subject: text}
	}
	return q
}

// takes notes what a word asks for, and reports whether that is all that it does.
func (q *Question) takes(word string, before, after []string) bool {
	opens := func(words string) bool { return len(before) > 0 && among(strings.ToLower(before[0]), words) }
	auxiliary := len(before) > 1 && among(strings.ToLower(before[1]), "does do") && !opens("how where why")
	// "The body of X" asks for it, and "where is the body parsed" does not.
	ofOne := len(after) == 1 && len(before) == 0 || len(after) > 1 && among(after[0], "of for") || len(after) == 0 && opens("show")
	switch {
	case among(word, "call calls called use uses used depend depends import imports reference references referenced") && !opens("why"):
		// "What does X call" has its subject before the verb, as "where is X called" has.
		q.Uses, q.Users, q.Calls = auxiliary, !auxiliary, !auxiliary && strings.HasPrefix(word, "call")
	case word == "callers":
		q.Users, q.Calls = true, true
	case among(word, "usages dependents breaks break"):
		q.Users = true
	case among(word, "callees dependencies"):
		q.Uses = true
	case among(word, "test tests tested cover covers"):
		q.Tests = true
	case among(word, "implements implementations implementers implementors subclasses subtypes extends overrides inherits satisfies"),
		among(word, "implement extend override inherit satisfy") && opens("which what who") && !auxiliary:
		q.Implementations = true
	case word == "history" && ofOne, word == "why" && len(before) == 0,
		among(word, "changed wrote written introduced added modified") && opens("who when"):
		q.History = true
	case among(word, "body outline") && ofOne, len(before) == 0 && among(word, "show read print"):
		q.Source = true
	default:
		return among(word, "defined declared implemented located work works")
	}
	return true
}

func isFiller(word string) bool {
	return among(strings.ToLower(word), "function method class type types classes interface struct trait file folder package module symbol constant "+
		"variable field code source signature change changes changing edit editing rename remove run me my all every find list give like way last sites")
}

func (q Question) asksOfOne() bool {
	return q.Users || q.Uses || q.Tests || q.Implementations || q.Source || q.History || q.Companions
}

// Name returns the one word that the question asks about, if that is what it does.
func (q Question) Name() (name string, ok bool) {
	name = strings.TrimSuffix(strings.TrimSuffix(q.Subject, "'s"), "’s")
	return strings.TrimLeft(strings.TrimRight(name, "`'\".,"), "`'\""), q.asksOfOne() && !strings.Contains(q.Subject, " ")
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
