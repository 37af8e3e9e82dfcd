package mutation

import (
	"cmp"
	"maps"
	"slices"

	"gate/domain/run"
)

// An Outcome is what came of trying a fault.
type Outcome string

// The outcomes.
const (
	Noticed Outcome = "noticed"
	Missed  Outcome = "missed" // by every test that reaches it
	Open    Outcome = "open"   // missed by the tests near the change; there was no time for the others
	Unsure  Outcome = "unsure" // a test that reaches it cannot be run with it
)

// Seen is what runs of the instrumented code showed.
type Seen struct {
	Reached  map[int]bool    // by site
	Outcomes map[int]Outcome // by fault
	// Complete says that all tests ran, so that a site which was not reached is one that they do not run.
	Complete bool
}

// badness orders the states of a line, of which the worst counts.
var badness = []run.LineState{run.Tested, run.NotTried, run.NotNoticed, run.NotRun}

func worse(a, b run.LineState) int { return slices.Index(badness, a) - slices.Index(badness, b) }

// Tally gives each changed line its state.
func (c *Change) Tally(seen Seen) run.Coverage {
	var lines run.Lines
	var tested []run.Span
	untested := []run.Untested{}
	for _, file := range c.Files {
		for _, row := range file.rows(seen) {
			count := row.EndLine - row.Line + 1
			if lines.Changed += count; row.Reason == run.Tested {
				lines.Tested, tested = lines.Tested+count, append(tested, row.Span)
			} else {
				untested = append(untested, row)
			}
		}
	}
	lines.Faults, lines.Noticed = c.share(seen)
	sortByRisk(untested)
	return run.Coverage{Lines: lines, Untested: untested, Tested: tested}
}

// share counts the faults that were tried, and those that were noticed. Even a test that looks at nothing
// notices emptied names, so together they count once.
func (c *Change) share(seen Seen) (tried, noticed int) {
	var missed, emptied int
	for _, file := range c.Files {
		for _, site := range file.Sites {
			for _, fault := range file.live(site) {
				switch outcome := seen.Outcomes[fault.ID]; {
				case outcome == Noticed && fault.emptiesName:
					emptied = 1
				case outcome == Noticed:
					noticed++
				case outcome == Missed, outcome == Open:
					missed++
				}
			}
		}
	}
	return missed + emptied + noticed, emptied + noticed
}

// sortByRisk puts first what no test runs, then what none looks at, and the longer before the shorter.
func sortByRisk(untested []run.Untested) {
	slices.SortStableFunc(untested, func(a, b run.Untested) int {
		return cmp.Or(worse(b.Reason, a.Reason), b.EndLine-b.Line-(a.EndLine-a.Line))
	})
}

// rows gives each changed line its state, and joins neighbours of which the same is to be said.
func (f *File) rows(seen Seen) (rows []run.Untested) {
	states := map[int]run.Untested{}
	for _, site := range f.Sites {
		for _, line := range site.changed {
			state := f.stateOf(site, line, seen)
			if known, found := states[line]; !found || worse(state.Reason, known.Reason) > 0 {
				states[line] = state
			}
		}
	}
	for _, line := range slices.Sorted(maps.Keys(states)) {
		row := states[line]
		if last := len(rows) - 1; last >= 0 && rows[last].EndLine == line-1 &&
			rows[last].Reason == row.Reason && rows[last].Change == row.Change {
			rows[last].EndLine = line
			continue
		}
		row.Span = run.Span{Path: f.Path, Line: line, EndLine: line}
		rows = append(rows, row)
	}
	return rows
}

func (f *File) stateOf(site *Site, line int, seen Seen) run.Untested {
	faults := f.live(cmp.Or(site.entry, site))
	faults = slices.DeleteFunc(faults, func(fault *Fault) bool { return fault.line != 0 && fault.line != line })
	first := func(outcome Outcome) int {
		return slices.IndexFunc(faults, func(fault *Fault) bool { return seen.Outcomes[fault.ID] == outcome })
	}
	switch missed := first(Missed); {
	case f.build == unbuilt, !seen.Reached[site.ID] && !seen.Complete:
		return run.Untested{Reason: run.NotTried}
	case !seen.Reached[site.ID]:
		return run.Untested{Reason: run.NotRun}
	case missed >= 0:
		return run.Untested{Reason: run.NotNoticed, Change: faults[missed].change}
	case len(faults) == 0 && (f.build == withoutFaults || f.outline.switches.coarse),
		len(faults) > 0 && (first(Noticed) < 0 || first(Open) >= 0):
		return run.Untested{Reason: run.NotTried}
	}
	return run.Untested{Reason: run.Tested}
}
