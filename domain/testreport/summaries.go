package testreport

import (
	"regexp"
	"strings"

	"gate/domain/text"
)

// summaries adds up the lines with which runners close.
type summaries struct{ report Report }

// A summary is the form of one such line. If it gives a total, the tests that it does not count otherwise have passed.
type summary struct {
	line                           func() *regexp.Regexp
	total, passed, failed, skipped string // patterns, each with one group for a number
}

var summaryForms = []summary{
	{ // pytest
		line:   text.Pattern(`^[= ]*(\d+ \w+(, \d+ \w+)*|no tests ran) in [\d.]+s`),
		passed: `(\d+) x?passed`, failed: `(\d+) (?:failed|error)`, skipped: `(\d+) (?:skipped|xfailed)`,
	},
	{line: text.Pattern(
		`^Ran \d+ tests? in [\d.]+s$`), total: `Ran (\d+)`}, // unittest, whose next line takes from these
	{
		line:    text.Pattern(`^(OK|FAILED) \([a-z ]+=\d+`),
		failed:  `(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)`,
		skipped: `(?:skipped|expected failures)=(\d+)`,
	},
	{ // jest, vitest, nextest and Pest
		line:   text.Pattern(`^\s*(Tests:?\s+\d+ (passed|failed|skipped|todo)|Summary \[.*\] \d+ tests? run:)`),
		passed: `(\d+) passed`, failed: `(\d+) failed`, skipped: `(\d+) (?:skipped|todo)`,
	},
	{ // mocha
		line:   text.Pattern(`^  \d+ (passing \(\d+m?s?\)|failing|pending)$`),
		passed: `(\d+) passing`, failed: `(\d+) failing`, skipped: `(\d+) pending`,
	},
	{ // bun
		line:   text.Pattern(`^ ?\d+ (pass|fail|skip|todo)$`),
		passed: `(\d+) pass`, failed: `(\d+) fail`, skipped: `(\d+) (?:skip|todo)`,
	},
	{ // deno
		line:   text.Pattern(`^(ok|FAILED) \| \d+ passed`),
		passed: `(\d+) passed`, failed: `(\d+) failed`, skipped: `(\d+) ignored`,
	},
	{ // node:test
		line:   text.Pattern(`^ℹ (pass|fail|cancelled|skipped|todo) \d+$`),
		passed: `pass (\d+)`, failed: `(?:fail|cancelled) (\d+)`, skipped: `(?:skipped|todo) (\d+)`,
	},
	{ // RSpec, Minitest and ExUnit
		line:  text.Pattern(`^\d+ (examples?|runs|tests?), (\d+ assertions, )?\d+ failures?`),
		total: `^(\d+)`, failed: `(\d+) (?:failure|error)`, skipped: `(\d+) (?:pending|skip|excluded)`,
	},
	{ // Maven's total, and PHPUnit
		line: text.Pattern(
			`^(\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$|^Tests: \d+, Assertions: |^OK \(\d+ tests?, `),
		total:  `(?:Tests(?: run)?: |OK \()(\d+)`,
		failed: `(?:Failures|Errors): (\d+)`, skipped: `(?:Skipped|Incomplete): (\d+)`,
	},
	{ // dotnet test
		line:   text.Pattern(`^(Passed|Failed|Skipped)!\s+- Failed:`),
		passed: `Passed: +(\d+)`, failed: `Failed: +(\d+)`, skipped: `Skipped: +(\d+)`,
	},
}

func (s *summaries) add(line string) {
	if len(line) > 300 || !strings.ContainsAny(line, "0123456789") {
		return
	}
	for _, form := range summaryForms {
		if !form.line().MatchString(line) {
			continue
		}
		counts := Counts{sum(form.passed, line), sum(form.failed, line), sum(form.skipped, line)}
		if form.passed == "" {
			counts.Passed = sum(form.total, line) - counts.Failed - counts.Skipped
		}
		all := &s.report.Unnamed
		all.Passed, all.Failed, all.Skipped = max(0,
			all.Passed+counts.Passed), all.Failed+counts.Failed, all.Skipped+counts.Skipped
		s.report.Seen = true
		return
	}
}

func sum(expression, line string) (total int) {
	if expression == "" {
		return 0
	}
	for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(line, -1) {
		total += number(match[1])
	}
	return total
}
