package testreport

import (
	"cmp"
	"fmt"
	"strings"

	"gate/domain/text"
)

// tap reads the Test Anything Protocol (testanything.org), subtests included.
type tap struct {
	announced    bool // by a plan or a version; "ok" alone is too common a word
	planned, ran int  // at the top level
	bailed       string
	tests        []Test
}

var (
	tapPlan      = text.Pattern(`^1\.\.(\d+)\s*(#.*)?$`)
	tapPoint     = text.Pattern(`^(\s*)(not )?ok(?: +(\d+))?(?: +(?:- +)?(.*))?$`)
	tapDirective = text.Pattern(`(?i)(?:^|\s)#\s*(?:skip|todo).*$`)
	tapTime      = text.Pattern(`\s+# time=\S+$`)
)

func (t *tap) add(line string) bool {
	if match := tapPlan().FindStringSubmatch(line); match != nil {
		t.announced, t.planned = true, t.planned+number(match[1])
		return true
	}
	if match := tapPoint().FindStringSubmatch(line); match != nil {
		t.point(match[1] == "", match[2] == "", match[3], match[4])
		return true
	}
	switch last := len(t.tests) - 1; {
	case strings.HasPrefix(line, "TAP version "):
		t.announced = true
	case strings.HasPrefix(line, "Bail out!"):
		t.bailed = line
	case last >= 0 && t.tests[last].Status == Failed && (strings.HasPrefix(line, "#") || strings.HasPrefix(line, " ")):
		t.tests[last].note(line + "\n")
	}
	return false
}

func (t *tap) point(top, ok bool, serial, description string) {
	name := tapDirective().ReplaceAllString(description, "")
	test := Test{Name: cmp.Or(tapTime().ReplaceAllString(name, ""), "test "+serial), Status: Failed}
	if name != description {
		test.Status = Skipped
	} else if ok {
		test.Status = Passed
	}
	t.tests = append(t.tests, test)
	if top {
		t.ran++
	}
}

func (t *tap) result() Report {
	if !t.announced {
		return Report{}
	}
	report := Report{Seen: true, Tests: t.tests}
	if t.bailed != "" || t.ran != t.planned {
		why := cmp.Or(t.bailed, fmt.Sprintf("%d tests were planned, and %d ran.", t.planned, t.ran))
		report.Tests = append(report.Tests, Test{Suite: "TAP", Status: Broken, Output: why})
	}
	return report
}
