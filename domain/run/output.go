package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gate/domain/text"
)

// What is kept of a command's output: its start, and its more telling end.
const (
	outputHeadBytes = 8 << 10
	outputTailBytes = 24 << 10
)

// An Output takes the lines of a check, keeps a bounded part of them, and
// notices whether a test runner said that it had nothing to run.
type Output struct {
	head, tail     []byte
	total          int
	saidNone, some bool
}

// A saying is something that a test runner prints, in lower case. Its pattern
// is tried only on lines that have its words, since it costs far more.
type saying struct {
	words   string
	pattern func() *regexp.Regexp
}

func says(words, pattern string) saying {
	return saying{words, text.Pattern(pattern)}
}

func anySaid(sayings []saying, line string) bool {
	return slices.ContainsFunc(sayings, func(s saying) bool { return strings.Contains(line, s.words) && s.pattern().MatchString(line) })
}

// Runners report package by package, so "none" counts only if no line says "some".
var (
	noTests = []saying{
		says("no test", `\[no test files\]|\bno tests? (ran|found|files found|to run|executed|were found|is available|matches)\b`),
		says("0 tests", `\bran 0 tests\b|^running 0 tests\b|^\s*0 tests\b`),
		says("0 items", `\bcollected 0 items\b`),
		says("0 passing", `^\s*0 passing`),
		says("0 examples", `^\s*0 examples`),
		says("0 runs,", `^\s*0 runs,`),
		says("tests 0", `^(#|ℹ) tests 0\b`),
		says("tests run: 0", `\btests run: 0\b`),
		says("0 total", `^tests:\s+0 total`),
	}
	someTests = []saying{
		says("ok", `^ok\s+\S+\s+(\(cached\)|[\d.]+s)(\s+coverage: [^\[]*)?$`),
		says("--- pass", `(^|"output":")--- pass`),
		says("ran ", `\bran [1-9]\d* tests?\b`),
		says("running ", `\brunning [1-9]\d* tests?\b`),
		says(" pass", `\b[1-9]\d* pass(ed|ing)|^(#|ℹ) pass [1-9]`),
		says(" example", `\b[1-9]\d* example`),
		says(" runs,", `\b[1-9]\d* runs,`),
		says("tests run: ", `\btests run: [1-9]`),
	}
)

// Add takes one line, without its line break.
func (o *Output) Add(line string) {
	line = strings.TrimSuffix(text.Plain(line), "\r")
	if !o.some && len(line) < 500 {
		lower := strings.ToLower(line)
		o.some = anySaid(someTests, lower)
		o.saidNone = o.saidNone || anySaid(noTests, lower)
	}
	o.total += len(line) + 1
	if o.total <= outputHeadBytes {
		o.head = append(append(o.head, line...), '\n')
		return
	}
	if o.tail = append(append(o.tail, line...), '\n'); len(o.tail) > 2*outputTailBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-outputTailBytes:]...)
	}
}

// RanNoTest reports whether the runner said that it ran no test. Silence does not count.
func (o *Output) RanNoTest() bool { return o.saidNone && !o.some }

func (o *Output) String() string {
	tail, gap := o.tail[max(0, len(o.tail)-outputTailBytes):], ""
	if left := o.total - len(o.head) - len(tail); left > 0 {
		gap = fmt.Sprintf("[… %d bytes left out …]\n", left)
	}
	return strings.ToValidUTF8(string(o.head)+gap+string(tail), "\uFFFD")
}
