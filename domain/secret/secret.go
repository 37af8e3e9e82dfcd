// Package secret finds credentials in text: the values that it is told of, and the kinds of token that gitleaks knows.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a secret.
const Masked = "[masked]"

// A Masker hides secrets, and finds them in what a step would commit. The zero Masker knows only the kinds of token.
type Masker struct {
	values   []value // the longest first
	replacer *strings.Replacer
}

// NewMasker takes the "NAME=value" entries of an environment, and any files of settings, and learns their secrets.
func NewMasker(environment []string, files ...File) Masker {
	var values []value
	for _, entry := range environment {
		name, text, _ := strings.Cut(entry, "=")
		values = append(values, valuesOf(name, text, false)...)
	}
	for _, file := range files {
		values = append(values, file.values()...)
	}
	slices.SortStableFunc(values, func(a, b value) int {
		return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.text, b.text))
	})
	values = slices.Compact(values)
	var pairs []string
	for _, v := range values {
		pairs = append(pairs, v.text, Masked)
	}
	return Masker{values, strings.NewReplacer(pairs...)}
}

// loose matches what is worth hiding although it may be no secret, so that no scanner reports it. The group is the
// secret.
var loose = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"://":    pattern().address,
		"Bearer": regexp.MustCompile(`Bearer ([\w.~+/=-]{16,})`),
		// Many vendors of models use this.
		"sk-": regexp.MustCompile(`\b(sk-(?:(?:ant|proj|or)-[\w-]{16,}|[A-Za-z0-9]{20,}))`),
	}
})

// Mask returns s without its secrets.
func (m Masker) Mask(s string) string {
	if len(m.values) > 0 {
		s = m.replacer.Replace(s)
	}
	var spans []span
	for _, found := range scanner().scan("", s) {
		spans = append(spans, found.span)
	}
	for sign, pattern := range loose() {
		if strings.Contains(s, sign) {
			for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
				spans = append(spans, span{match[2], match[3]})
			}
		}
	}
	return blot(s, spans)
}

// Holds reports whether s has a known value or a token. A URL's password, which Mask hides too, is often an example.
func (m Masker) Holds(s string) bool {
	known := slices.ContainsFunc(m.values, func(v value) bool { return strings.Contains(s, v.text) })
	return known || len(scanner().scan("", s)) > 0
}

// A span is a range of bytes.
type span struct{ start, end int }

func blot(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var masked strings.Builder
	done := 0
	for _, next := range spans {
		if next.start >= done {
			masked.WriteString(s[done:next.start] + Masked)
		}
		done = max(done, next.end)
	}
	return masked.String() + s[done:]
}

// A Finding is a secret in a file's text.
type Finding struct {
	Value string
	What  string // such as "the value of API_KEY"; it never holds the secret
	Line  int    // counted from 0
	// Disowned says that the line calls it made up, with the mark that gitleaks reads. A known value cannot be.
	Disowned bool
}

// AllowMark is how an author says that what looks like a token is none.
const AllowMark = "gitleaks:allow"

// Find lists the secrets in a part of a file. Unlike Mask it passes over what is probably none, since a finding stops a
// commit.
func (m Masker) Find(path, text string) (findings []Finding) {
	lineOf := func(offset int) int { return strings.Count(text[:offset], "\n") }
	for _, v := range m.values {
		if at := strings.Index(text, v.text); at >= 0 && v.sure {
			findings = append(findings, Finding{Value: v.text, What: "the value of " + v.name, Line: lineOf(at)})
		}
	}
	for _, found := range scanner().scan(path, text) {
		if found.isLikely(path, text) {
			findings = append(findings, Finding{
				Value: text[found.start:found.end],
				What:  "a token of the kind " + found.rule.ID, Line: lineOf(found.start),
				Disowned: strings.Contains(found.lines(text), AllowMark),
			})
		}
	}
	return findings
}
