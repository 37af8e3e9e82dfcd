package mutation

import (
	"slices"
	"strings"

	"gate/domain/text"
)

// A pair is the two versions of a file.
type pair struct {
	path     string
	old, new *outline
}

// newStatements returns those of each pair's new version that the old code did not have.
//
// Two statements that moved together, within a file or to another, are not new. One that moved alone is:
// it now runs at another time, and may be a mere `return nil`.
//
// Removes says that somewhere statements were taken out, or a function's head edited, with none in their place.
func newStatements(pairs []pair) (fresh []map[*statement]bool, removes bool) {
	wereRenamed, areRenamed := renames(pairs)
	type neighbours [2]string
	removed := map[neighbours]bool{}
	keys, edits := make([][]string, len(pairs)), make([][]text.Edit, len(pairs))
	for i, p := range pairs {
		old := p.old.keys(wereRenamed)
		keys[i] = p.new.keys(areRenamed)
		edits[i] = text.Diff(old, keys[i])
		for _, edit := range edits[i] {
			// A diff may have matched one of the two with a like statement elsewhere.
			for at := max(edit.Start, 1); at <= min(edit.End, len(old)-1) && edit.Start < edit.End; at++ {
				removed[neighbours{old[at-1], old[at]}] = true
			}
		}
	}
	fresh = make([]map[*statement]bool, len(pairs))
	for i, p := range pairs {
		fresh[i] = map[*statement]bool{}
		moved := func(at int) bool {
			return at > 0 && at < len(keys[i]) && removed[neighbours{keys[i][at-1], keys[i][at]}]
		}
		for _, edit := range edits[i] {
			replaced := false
			for at := edit.ReplStart; at < edit.ReplEnd; at++ {
				s := p.new.statements[at]
				fresh[i][s] = !moved(at) && !moved(at+1)
				replaced = replaced || fresh[i][s] && s.form != noForm
			}
			removes = removes || edit.Start < edit.End && !replaced
		}
	}
	return fresh, removes
}

// renames returns the declared names that only the old code has, and those that only the new has.
func renames(pairs []pair) (old, now map[string]bool) {
	old, now = map[string]bool{}, map[string]bool{}
	for _, p := range pairs {
		for name := range p.old.declared {
			old[name] = true
		}
		for name := range p.new.declared {
			now[name] = true
		}
	}
	for name := range old {
		if now[name] {
			delete(old, name)
			delete(now, name)
		}
	}
	return old, now
}

// keys returns for each statement what is the same however it is laid out, and whatever some names are.
func (o *outline) keys(renamed map[string]bool) []string {
	keys := make([]string, len(o.statements))
	for i, s := range o.statements {
		var key strings.Builder
		for _, token := range s.tokens {
			switch {
			case renamed[token]:
				key.WriteString("\x00 ")
			case !slices.Contains([]string{",", ";", `"`, "'", ""}, token): // which formatters add and exchange
				key.WriteString(token + " ")
			}
		}
		keys[i] = key.String()
	}
	return keys
}
