package inspect

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"gate/domain/script"
	"gate/domain/source"
	"gate/domain/text"
)

// unused finds the functions and types whose last use in the product the change took away, and the new ones that
// nothing names. It goes by words, so that a use in a template or by reflection counts.
func (r *reader) unused() (notices []string) {
	lost, added := r.lostAndAdded()
	declared := map[string][]source.Symbol{}
	suspects := maps.Clone(lost)
	maps.Copy(suspects, added)
	// A name that is declared and never used occurs once, but for comments and tests.
	seen := map[string]string{}
	isText := func(file string) bool { return len(suspects) > 0 && !script.HasName(file, prose) }
	for _, changedFirst := range []bool{true, false} {
		if len(suspects) == 0 {
			return nil
		}
		for file, content := range r.files(func(file string) bool {
			_, changed := r.changed[file]
			return changed == changedFirst && isText(file)
		}) {
			r.countUses(file, content, suspects, added, seen)
		}
	}
	var found []finding
	for _, name := range slices.Sorted(maps.Keys(suspects)) {
		file := seen[name]
		if file == "" || r.IsTest(file) || !isOwn(file, r.text(file)) {
			continue
		}
		if declared[file] == nil {
			declared[file] = callables(parse(file, r.text))
		}
		for _, symbol := range declared[file] {
			if _, own := source.SplitName(symbol.Name); own != name {
				continue
			}
			says := "%s is new, and nothing uses it."
			if !added[name] {
				says = "The change took away the product's last use of %s."
			}
			found = append(found, finding{path: file, line: int(symbol.Line), message: fmt.Sprintf(says, symbol.Name)})
		}
	}
	for _, f := range shown(found) {
		notices = append(notices, fmt.Sprintf("%s:%d: %s", f.path, f.line, f.message))
	}
	return notices
}

var prose = []string{"*.md", "*.mdx", "*.rst", "*.adoc", "*.txt", "change*", "history*", "*.lock", "*-lock.*", "*.sum"}

// countUses drops the suspects that a file names for the second time, and notes where the others were seen.
func (r *reader) countUses(file, content string, suspects, added map[string]bool, seen map[string]string) {
	if !hasWord(content, suspects) {
		return
	}
	isTest := r.IsTest(file)
	for line := range strings.Lines(content) {
		if text.IsComment(line) {
			continue
		}
		for word := range wordsOf(line) {
			switch {
			case !suspects[word], isTest && !added[word]:
			case isTest || seen[word] != "":
				delete(suspects, word)
			default:
				seen[word] = file
			}
		}
	}
}

// lostAndAdded returns the names that the product's changed files use less often, and those that they newly declare.
func (r *reader) lostAndAdded() (lost, added map[string]bool) {
	lost, added = map[string]bool{}, map[string]bool{}
	count, had := map[string]int{}, map[string]bool{}
	for _, o := range r.old {
		if languageOf(o.path) == "" || r.IsTest(o.path) {
			continue
		}
		before, after := r.versions(o.path)
		for word := range wordsOf(o.text) {
			count[word]++
			had[word] = true
		}
		for word := range wordsOf(r.text(o.path)) {
			count[word]--
		}
		for _, e := range before.Exprs {
			lost[e.Name] = true
		}
		for _, symbol := range callables(after) {
			_, name := source.SplitName(symbol.Name)
			added[name] = symbol.Owner() == ""
		}
	}
	maps.DeleteFunc(lost, func(name string, _ bool) bool { return count[name] <= 0 })
	maps.DeleteFunc(added, func(name string, topLevel bool) bool { return !topLevel || had[name] })
	return lost, added
}

// callables returns the functions and types of a file that only their name leads to.
// A decorator may register what it stands on.
func callables(file *source.File) (symbols []source.Symbol) {
	kinds := []source.Kind{source.Function, source.Method, source.Class, source.Struct, source.Interface, source.Enum}
	for i, d := range file.Decls {
		_, name := source.SplitName(d.Name)
		decorated := slices.ContainsFunc(file.Uses, func(u source.Use) bool {
			return u.Line >= d.DocLine && u.Line < d.Line
		})
		if slices.Contains(kinds, d.Kind) && !d.Flags.Has(source.Hidden|source.Test|source.Implicit) &&
			!constructor().MatchString(name) && !decorated {
			symbols = append(symbols, source.Symbol{Decl: &file.Decls[i], File: file})
		}
	}
	return symbols
}

func wordsOf(content string) iter.Seq[string] {
	return strings.FieldsFuncSeq(content, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// hasWord reports whether a text has one of some names. A few are sought faster than the text is split.
func hasWord(content string, words map[string]bool) bool {
	const few = 32
	if len(words) > few {
		for word := range wordsOf(content) {
			if words[word] {
				return true
			}
		}
		return false
	}
	for word := range words {
		if len(text.WordIndexes(content, word)) > 0 {
			return true
		}
	}
	return false
}

func setOf[T comparable](list []T) map[T]bool {
	set := map[T]bool{}
	for _, item := range list {
		set[item] = true
	}
	return set
}
