package testreport

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gate/domain/text"
)

// cargoTest reads the output of cargo test, in which each test program has a
// block from "running N tests" to "test result:".
type cargoTest struct {
	report  Report
	suite   string
	running bool
	tests   []Test     // of the open block
	failure *Test      // the one whose output is being printed
	at      map[ID]int // nextest's, in the report
}

var (
	cargoTarget = text.Pattern(
		`^\s+(?:Running (?:unittests )?(\S+) \(.*[/\\](\S+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests (\S+))$`)
	cargoStart   = text.Pattern(`^running \d+ tests?$`)
	cargoResult  = text.Pattern(`^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b`)
	cargoFailure = text.Pattern(`^---- (.+) stdout ----$`)
	cargoEnd     = text.Pattern(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored`)
	// A doctest is named after its line, which moves.
	cargoDocLine = text.Pattern(` \(line \d+\)`)

	nextestResult = text.Pattern(
		`^ +(?:TRY \d+ )?(PASS|LEAK|SKIP|FAIL|TIMEOUT|ABORT|SIG[A-Z]+) \[[^]]*\] (?:\([^)]*\) )?(\S+) +(\S+)$`)

	nextestStatuses = map[string]Status{"PASS": Passed, "LEAK": Passed, "SKIP": Skipped}
	cargoStatuses   = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
)

func (c *cargoTest) add(line string) bool {
	if match := cargoTarget().FindStringSubmatch(line); match != nil {
		c.abandon()
		c.suite = match[2] + " " + match[1]
		if match[3] != "" {
			c.suite = match[3] + " doc"
		}
		return true
	}
	// Nextest shows a failed test's own output, indented or not, and has counted it already.
	if c.at != nil && c.suite == "" && !nextestResult().MatchString(line) {
		return false
	}
	if cargoStart().MatchString(line) {
		c.abandon()
		c.running, c.report.Seen = true, true
		return true
	}
	if match := cargoEnd().FindStringSubmatch(line); match != nil {
		c.end(Counts{number(match[1]), number(match[2]), number(match[3])})
		return true
	}
	if match := nextestResult().FindStringSubmatch(line); match != nil && !c.running {
		c.nextest(Test{Suite: match[2], Name: match[3], Status: cmp.Or(nextestStatuses[match[1]], Failed)})
		return true
	}
	if c.running {
		c.within(line)
	}
	return c.running
}

// nextest takes a test's latest line: it names a test again for each try, and each failure in its summary.
func (c *cargoTest) nextest(test Test) {
	if c.at == nil {
		c.at = map[ID]int{}
	}
	if _, known := c.at[test.ID()]; !known {
		c.at[test.ID()], c.report.Tests = len(c.report.Tests), append(c.report.Tests, test)
	}
	c.report.Seen, c.report.Tests[c.at[test.ID()]] = true, test
}

func (c *cargoTest) within(line string) {
	if match := cargoFailure().FindStringSubmatch(line); match != nil {
		c.failure = nil
		if i := slices.IndexFunc(c.tests, func(t Test) bool { return t.Name == match[1] }); i >= 0 {
			c.failure = &c.tests[i]
		}
	} else if line == "failures:" {
		c.failure = nil
	} else if c.failure != nil {
		c.failure.note(line + "\n")
	} else if match := cargoResult().FindStringSubmatch(line); match != nil {
		c.tests = append(c.tests, Test{Suite: c.suite, Name: match[1], Status: cargoStatuses[match[2]]})
	}
}

func (c *cargoTest) end(counts Counts) {
	// Names are missing under --quiet, and may be torn by the tests' own output.
	if (Report{Tests: c.tests}).Counts() != counts {
		c.tests = nil
		c.report.Unnamed.add(Passed, counts.Passed)
		c.report.Unnamed.add(Failed, counts.Failed)
		c.report.Unnamed.add(Skipped, counts.Skipped)
	}
	for _, test := range c.tests {
		test.Name = cargoDocLine().ReplaceAllString(test.Name, "")
		c.report.Tests = append(c.report.Tests, test)
	}
	c.report.Seen, c.running, c.tests, c.failure = true, false, nil, nil
}

// abandon closes the block of a program that ended without its result.
func (c *cargoTest) abandon() {
	if c.running {
		c.tests = append(c.tests, Test{
			Suite: cmp.Or(c.suite, "cargo test"), Status: Broken,
			Output: "The test program ended before its tests did.",
		})
		c.end(Report{Tests: c.tests}.Counts())
	}
}

func (c *cargoTest) result() Report {
	c.abandon()
	return c.report
}

// number reads what a pattern has matched as digits.
func number(digits string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(digits))
	return min(n, 1e9)
}
