package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

// Impact is what a change would reach.
type Impact struct {
	Declaring  []Reached `json:"declaring"`
	Dependents []Reached `json:"dependents"` // production code, nearest first
	Tests      []Reached `json:"tests"`
	// Unresolved are uses of the changed names whose meaning is unknown. Any of them may be a dependent.
	Unresolved []Miss   `json:"unresolved"`
	Totals     Totals   `json:"totals"`
	Truncated  bool     `json:"truncated"`
	Risk       Risk     `json:"risk"`
	Reasons    []string `json:"reasons"`
}

// A Reached is a file that a change reaches.
type Reached struct {
	Path  string `json:"path"`
	Depth int    `json:"depth"`
	// Via lists node ids, from one in this file to one that changed.
	Via []string `json:"via"`
	// Possible is set when the way leads through an interface or a base class.
	Possible bool `json:"possible,omitempty"`
}

// A Miss is a use of a name whose meaning could not be established.
type Miss struct {
	Name string `json:"name"`
	From string `json:"from"`
	Line int    `json:"line"`
}

// Totals count the lists of an impact before they were cut.
type Totals struct {
	Declaring  int `json:"declaring"`
	Dependents int `json:"dependents"`
	Tests      int `json:"tests"`
	Unresolved int `json:"unresolved"`
}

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
	manyDirect     = 10 // direct dependents that make a risk high
	manyTransitive = 50 // certain dependents that do
	maxMisses      = 10
)

// Impact reports what a change to a node would reach. Each list has at most limit files.
func (g *Graph) Impact(n Node, limit int) Impact {
	s := g.newSpread()
	s.change(n)
	return s.impact(limit)
}

func (s *spread) impact(limit int) Impact {
	s.finish()
	declaring, dependents, tests := s.firstVisits()
	misses, missed := s.missesOf(s.changedNames(), min(limit, maxMisses))
	impact := Impact{
		Declaring: s.rows(declaring, limit), Dependents: s.rows(dependents, limit), Tests: s.rows(tests, limit), Unresolved: misses,
		Totals:    Totals{len(declaring), len(dependents), len(tests), missed},
		Truncated: max(len(declaring), len(dependents), len(tests)) > limit || missed > len(misses),
	}
	s.judge(&impact, declaring, dependents)
	return impact
}

// firstVisits finds the visit by which each file is reached. A file that
// holds its own tests can be among the tests as well.
func (s *spread) firstVisits() (declaring, dependents, tests []int32) {
	listed, tested := make([]bool, len(s.files)), make([]bool, len(s.files))
	for i, v := range s.visits {
		if v.node.isDir() || v.step == dispatches {
			continue
		}
		file, isTest := v.node.file, s.isTest(v.node)
		switch {
		case listed[file]:
		case v.step == changed:
			declaring, listed[file] = append(declaring, int32(i)), true
		case !isTest:
			dependents, listed[file] = append(dependents, int32(i)), true
		}
		if isTest && !tested[file] {
			tests, tested[file] = append(tests, int32(i)), true
		}
	}
	return declaring, dependents, tests
}

// rows puts the nearest first. What is only possible counts as one step further away.
func (s *spread) rows(visits []int32, limit int) []Reached {
	distance := func(v visit) int32 {
		if v.possible {
			return 2*v.depth + 1
		}
		return 2 * v.depth
	}
	slices.SortFunc(visits, func(a, b int32) int {
		return cmp.Or(cmp.Compare(distance(s.visits[a]), distance(s.visits[b])), cmp.Compare(s.visits[a].node.file, s.visits[b].node.file))
	})
	var rows []Reached
	for _, at := range visits[:min(len(visits), limit)] {
		v := s.visits[at]
		row := Reached{Path: s.Path(v.node), Depth: int(v.depth), Via: s.via(at), Possible: v.possible}
		if v.step == changed && s.wholeFiles {
			row.Via = []string{row.Path}
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *spread) changedNames() map[string]bool {
	names := map[string]bool{}
	for _, v := range s.visits {
		if v.step == changed && v.node.isSymbol() {
			_, name := source.SplitName(s.decl(v.node).Name)
			names[name] = true
		}
	}
	return names
}

// missesOf returns up to limit unresolved uses of the names, and counts them all.
func (g *Graph) missesOf(names map[string]bool, limit int) (misses []Miss, total int) {
	for file := 0; file < len(g.files) && len(names) > 0; file++ {
		for _, m := range g.source.Misses(file) {
			if !names[m.Name] {
				continue
			}
			if total++; total <= limit {
				misses = append(misses, Miss{m.Name, g.ID(g.nodeOf(int32(file), m.From)), int(m.Line)})
			}
		}
	}
	return misses, total
}

func (s *spread) judge(impact *Impact, declaring, dependents []int32) {
	reason := func(format string, args ...any) {
		impact.Reasons = append(impact.Reasons, fmt.Sprintf(format, args...))
	}
	var direct, certain int
	for _, at := range dependents {
		if v := s.visits[at]; v.depth <= 1 {
			direct++
		}
		if !s.visits[at].possible {
			certain++
		}
	}
	reason("%s on it: %d directly, %d through others", count(len(dependents), "production file depends", "production files depend"), direct, len(dependents)-direct)
	if len(s.lost) > 0 {
		reason("%s something that has been removed; via names it", count(len(s.lost), "place used", "places used"))
	}
	untested := impact.Totals.Tests == 0
	if untested {
		reason("no test is known to reach it")
	} else {
		reason("%s it", count(impact.Totals.Tests, "test file reaches", "test files reach"))
	}
	if possible := len(dependents) - certain; possible > 0 || len(s.dispatched) > 0 {
		reason("followed interfaces and base classes%s to their callers, which may be calling other implementations; such files are marked possible (%d of the dependents)", s.dispatchedList(), possible)
	}
	doubts := s.doubts(impact.Totals.Unresolved, declaring, len(dependents))
	impact.Reasons = append(impact.Reasons, doubts...)
	switch {
	case direct >= manyDirect || certain >= manyTransitive || untested && direct >= manyDirect/2:
		impact.Risk = High
	case len(dependents) > 2 || untested && len(dependents) > 0:
		impact.Risk = Medium
	case len(doubts) > 0:
		impact.Risk = Unknown
	default:
		impact.Risk = Low
	}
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
		doubts = append(doubts, count(missed, "use", "uses")+" of the same name could not be resolved, and may mean this; see unresolved")
	}
	var unparsed, broken []string
	for _, at := range declaring {
		if file := s.files[s.visits[at].node.file]; !file.Parsed {
			unparsed = append(unparsed, file.Path)
		} else if file.Broken {
			broken = append(broken, file.Path)
		}
	}
	if len(unparsed) > 0 {
		doubts = append(doubts, "not parsed, so only imports of it are known: "+text.List(unparsed, 5))
	}
	if len(broken) > 0 {
		doubts = append(doubts, "syntax errors may hide symbols of "+text.List(broken, 5))
	}
	if dependents == 0 {
		if importers := s.lostImporters(declaring); len(importers) > 0 {
			doubts = append(doubts, "an import that could not be resolved may mean it, in "+text.List(importers, 5))
		}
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

// Misses returns up to limit unresolved uses of a symbol's name, and counts them all.
func (g *Graph) Misses(n Node, limit int) (misses []Miss, total int) {
	if !n.isSymbol() {
		return nil, 0
	}
	_, name := source.SplitName(g.decl(n).Name)
	return g.missesOf(map[string]bool{name: true}, limit)
}
