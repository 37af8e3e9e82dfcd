package mutation

import (
	"maps"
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
// it now runs at another time, and may be a mere `return nil`. So is one that stays in its function, but has
// other branches or loops around it.
//
// Removes says that somewhere statements were taken out, or a function's head edited, with none in their place.
func newStatements(pairs []pair) (fresh []map[*statement]bool, removes bool) {
	wereRenamed, areRenamed := renames(pairs)
	type neighbours [2]string
	removed := map[neighbours][][2]place{}
	keys, edits := make([][]key, len(pairs)), make([][]text.Edit, len(pairs))
	for i, p := range pairs {
		old := p.old.keys(p.new, wereRenamed)
		keys[i] = p.new.keys(p.old, areRenamed)
		edits[i] = text.Diff(toCompare(old, keys[i]), toCompare(keys[i], old))
		for _, edit := range edits[i] {
			// A diff may have matched one of the two with a like statement elsewhere.
			for at := max(edit.Start, 1); at <= min(edit.End, len(old)-1) && edit.Start < edit.End; at++ {
				first, second := old[at-1], old[at]
				for _, both := range []neighbours{{first.exact, second.exact}, {first.loose, second.loose}} {
					removed[both] = append(removed[both], [2]place{first.place, second.place})
				}
			}
		}
	}
	fresh = make([]map[*statement]bool, len(pairs))
	for i, p := range pairs {
		fresh[i] = map[*statement]bool{}
		moved := func(at int) bool {
			if at == 0 || at == len(keys[i]) {
				return false
			}
			first, second := keys[i][at-1], keys[i][at]
			runAlike := func(were [2]place) bool { return first.runsAs(were[0]) && second.runsAs(were[1]) }
			return slices.ContainsFunc(removed[neighbours{first.exact, second.exact}], runAlike) ||
				slices.ContainsFunc(removed[neighbours{first.loose, second.loose}], runAlike)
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

type names map[string]bool

// renames returns the declared names that only the old code has, and those that only the new has.
func renames(pairs []pair) (were, are names) {
	old, now := names{}, names{}
	for _, p := range pairs {
		for _, declared := range p.old.declared {
			maps.Copy(old, declared)
		}
		for _, declared := range p.new.declared {
			maps.Copy(now, declared)
		}
	}
	return old.replacedIn(now), now.replacedIn(old)
}

// replacedIn returns those that another set lacks, if it has others that may stand for them.
func (n names) replacedIn(other names) names {
	own := maps.Clone(n)
	maps.DeleteFunc(own, func(name string, _ bool) bool { return other[name] })
	if shared := len(n) - len(own); shared == len(other) {
		return nil
	}
	return own
}

// A key is what is the same of a statement however it is laid out.
type key struct {
	place
	exact string
	loose string // without the names that may have been renamed
}

// A place is where in its function a statement lies.
type place struct {
	function string
	renamed  bool // the function may have been
	nesting  string
}

// runsAs reports whether a move from another place leaves it to the same conditions whether a statement runs.
// In another function those may be around its call.
func (p place) runsAs(old place) bool {
	return p.nesting == old.nesting || p.function != old.function && (!p.renamed || !old.renamed)
}

// keys takes the names that were renamed in the whole change, and adds those that were within a function.
func (o *outline) keys(other *outline, renamed names) []key {
	locals := map[string]names{}
	for function, declared := range o.declared {
		locals[function] = declared.replacedIn(other.declared[function])
	}
	keys := make([]key, len(o.statements))
	for i, s := range o.statements {
		function := s.function.name()
		var exact, loose []string
		for _, token := range s.tokens {
			switch {
			case renamed[token] || locals[function][token]:
				exact, loose = append(exact, token), append(loose, "\x00")
			case !slices.Contains([]string{",", ";", `"`, "'", ""}, token): // which formatters add and exchange
				exact, loose = append(exact, token), append(loose, token)
			}
		}
		keys[i] = key{place{function, renamed[function], s.nesting}, strings.Join(exact, " "), strings.Join(loose, " ")}
	}
	return keys
}

// toCompare gives the loose key only of a statement that its function's other version lacks. A name that is
// declared anew may have been in use all along, as that of a library's method.
func toCompare(keys, others []key) []string {
	has := map[[2]string]bool{}
	for _, other := range others {
		has[[2]string{other.function, other.exact}] = true
	}
	compared := make([]string, len(keys))
	for i, k := range keys {
		if compared[i] = k.loose; has[[2]string{k.function, k.exact}] {
			compared[i] = k.exact
		}
		compared[i] += "\n" + k.nesting
	}
	return compared
}
