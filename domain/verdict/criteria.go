package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
	"gate/domain/timeline"
)

// Tested is what one check has reported of its tests.
type Tested struct {
	Now, Base testreport.Report
	OldCode   testreport.Report // with the new tests; empty if that was not run
}

// Criteria judges those of a step that name a test or a file. The others are left unjudged.
func Criteria(step *timeline.Node, changed []string, checks []Tested) (criteria []run.Criterion) {
	for _, asked := range step.Criteria {
		c := run.Criterion{Criterion: asked, State: run.Unjudged}
		file := slices.IndexFunc(changed, timeline.Scope{asked.File}.Covers)
		switch {
		case asked.File != "" && file < 0:
			c.State, c.Reason = run.Unmet, asked.File+" has not changed."
		case asked.Test != "":
			c.State, c.Reason = byTest(asked.Test, step.Expect == timeline.ExpectChange, checks)
		case asked.File != "":
			c.State, c.Reason = run.Met, changed[file]+" has changed."
		}
		criteria = append(criteria, c)
	}
	return criteria
}

func byTest(wanted string, mustBeNew bool, checks []Tested) (run.CriterionState, string) {
	var lack string
	named := false
	for _, check := range checks {
		named = named || len(check.Now.Tests) > 0
		for _, test := range check.Now.Tests {
			switch {
			case !strings.Contains(fold(test.Name), fold(testreport.Test{Name: wanted}.OwnName())):
			case test.Failing():
				lack = fmt.Sprintf("%s failed.", test)
			case test.Status != testreport.Passed:
				lack = fmt.Sprintf("%s was skipped.", test)
			case mustBeNew && check.passedWithout(test):
				lack = cmp.Or(lack, fmt.Sprintf("%s passes without the change too.", test))
			default:
				return run.Met, fmt.Sprintf("%s passed.", test)
			}
		}
	}
	if !named {
		return run.Unjudged, "No check reported its tests by name."
	}
	return run.Unmet, cmp.Or(lack, fmt.Sprintf("No test whose name holds %q ran.", text.Head(wanted, 200)))
}

// passedWithout reports whether a test was there before the change, and does not fail without it.
func (t Tested) passedWithout(test testreport.Test) bool {
	return t.Base.Index()[test.ID()].Status == testreport.Passed && !t.OldCode.Index()[test.ID()].Failing()
}

// fold lets "skips gaps" find TestSkipsGaps and test_skips_gaps.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Declares returns a function that reports whether a file's text has the name of a test.
func Declares(content string) func(testreport.Test) bool { return namesIn(content).declares }
