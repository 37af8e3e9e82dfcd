package graph

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

// A Risk sums up an impact.
type Risk string

// The levels of risk. Unknown takes the place of Low when the graph may have missed dependents.
const (
	Low     Risk = "low"
	Medium  Risk = "medium"
	High    Risk = "high"
	Unknown Risk = "unknown"
)

const (
	fewDependents  = 2  // more make a risk medium
	manyDirect     = 10 // direct dependents that make a risk high
	manyTransitive = 50 // certain dependents that do
)

// A tally counts what a spread reached.
type tally struct {
	dependents, direct, certain, tests int
	local                              int // other symbols of the changed files
	broken                             int // places that used something which is gone
}

func (s *spread) tally(dependents []int32, tests int) tally {
	t := tally{dependents: len(dependents), tests: tests, broken: len(s.lost)}
	for _, at := range dependents {
		if s.visits[at].depth <= 1 {
			t.direct++
		}
		if !s.visits[at].possible {
			t.certain++
		}
	}
	for _, v := range s.visits {
		if v.depth == 0 && v.step == refers {
			t.local++
		}
	}
	return t
}

func (t tally) risk(inDoubt bool) Risk {
	switch untested := t.tests == 0; {
	case t.direct >= manyDirect || t.certain >= manyTransitive || untested && t.direct >= manyDirect/2:
		return High
	case t.dependents > fewDependents || untested && t.dependents > 0 || t.broken > 0:
		return Medium
	case inDoubt:
		return Unknown
	}
	return Low
}

func (s *spread) reasons(t tally) (reasons []string) {
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	if len(s.visits) == 0 {
		return []string{"no indexed file is changed, and nothing is known to have used a removed one"}
	}
	if t.dependents == 0 {
		add("no production file is known to depend on it")
	} else {
		add("%s on it: %d directly, %d through others", count(t.dependents, "production file depends", "production files depend"), t.direct, t.dependents-t.direct)
	}
	if t.local > 0 {
		add("%s on it within its own file", count(t.local, "symbol depends", "symbols depend"))
	}
	if len(s.lost) > 0 {
		add("%s something that has been removed; via names it", count(len(s.lost), "place used", "places used"))
	}
	if t.tests == 0 {
		add("no test is known to reach it")
	} else {
		add("%s it", count(t.tests, "test file reaches", "test files reach"))
	}
	if possible := t.dependents - t.certain; possible > 0 || len(s.dispatched) > 0 {
		add("followed interfaces and base classes%s to their callers, which may be calling other implementations; such files are marked possible (%d of the dependents)",
			s.dispatchedList(), possible)
	}
	return reasons
}

func (s *spread) dispatchedList() string {
	var ids []string
	for _, n := range s.dispatched {
		ids = append(ids, s.ID(n))
	}
	if len(ids) == 0 {
		return ""
	}
	return " (" + text.List(ids, 5) + ")"
}

// doubts gives the reasons why there may be more dependents than the graph knows.
func (s *spread) doubts(missed int, declaring []int32, dependents int) (doubts []string) {
	if missed > 0 {
		doubts = append(doubts, count(missed, "use", "uses")+" of the same name could not be resolved, and may mean this")
	}
	var all, unparsed, broken []string
	for _, at := range declaring {
		file := s.files[s.visits[at].node.file]
		switch all = append(all, file.Path); {
		case isProse(file.Path):
		case !file.Parsed || IsSettings(file.Path):
			unparsed = append(unparsed, file.Path)
		case file.Broken:
			broken = append(broken, file.Path)
		}
	}
	starts := slices.Clone(s.rewritten)
	for _, at := range declaring {
		starts = append(starts, s.visits[at].node)
	}
	unnamed := func(n Node) bool {
		return !s.whole[n.file] && (s.edited == nil || !s.isTest(n)) && s.calledFromOutside(n) != nil
	}
	if i := slices.IndexFunc(starts, unnamed); i >= 0 {
		doubts = append(doubts, s.calledFromOutside(starts[i])...)
	}
	doubts = append(doubts, s.unparsedDoubt(all)...)
	if len(unparsed) > 0 {
		doubts = append(doubts, "not parsed as code, so only imports of it are known: "+text.List(unparsed, 5))
	}
	if len(broken) > 0 {
		doubts = append(doubts, "syntax errors may hide symbols of "+text.List(broken, 5))
	}
	if dependents == 0 {
		doubts = append(doubts, s.blindSpots(declaring)...)
	}
	return doubts
}

// blindSpots says which files could depend on the changed ones with nothing to show for it.
func (s *spread) blindSpots(declaring []int32) (doubts []string) {
	if importers := s.lostImporters(declaring); len(importers) > 0 {
		doubts = append(doubts, "an import that could not be resolved may mean it, in "+text.List(importers, 5))
	}
	var unread []string
	for _, file := range s.files {
		if file.Unread {
			unread = append(unread, file.Path)
		}
	}
	if len(unread) > 0 && len(declaring) > 0 {
		doubts = append(doubts, "source that could not be read may use it: "+text.List(unread, 5))
	}
	return doubts
}

// lostImporters lists the files with an unresolved import that ends in the name of a changed file.
func (s *spread) lostImporters(declaring []int32) (paths []string) {
	stems := map[string]bool{}
	for _, at := range declaring {
		path := s.Path(s.visits[at].node)
		stem, _, _ := strings.Cut(path[len(parentDir(path)):], ".")
		stems[stem] = true
	}
	return s.importing(func(module string) bool {
		words := strings.FieldsFunc(module, func(r rune) bool { return strings.ContainsRune(`/\.:`, r) })
		return slices.ContainsFunc(words[max(len(words)-2, 0):], func(word string) bool { return stems[word] })
	})
}

// importing lists the files that have an unresolved import of a module that fits.
func (g *Graph) importing(fits func(module string) bool) (paths []string) {
	lost := func(i source.ImportLink) bool { return i.Outcome == source.Unresolved && fits(i.Target) }
	for i, file := range g.files {
		if file.UnresolvedImports > 0 && slices.ContainsFunc(g.source.Edges(i).Imports, lost) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
