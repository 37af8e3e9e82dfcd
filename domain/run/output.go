package run

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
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

// Runners report package by package, so "none" counts only if no line says "some".
var (
	noTests = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\[no tests to run\]|\[no test files\]|\bran 0 tests\b|\bno tests? (ran|found|files found|to run|executed|were found|is available|matches)\b|` +
			`\bcollected 0 items\b|^running 0 tests\b|^\s*0 (passing|examples|runs,|tests\b)|^(#|ℹ) tests 0\b|\btests run: 0\b|^tests:\s+0 total`)
	})
	someTests = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^ok\s+\S+\s+(\(cached\)|[\d.]+s)(\s+coverage: [^\[]*)?$|^--- PASS|\b(ran|running) [1-9]\d* tests?\b|` +
			`\b[1-9]\d* (passed|passing|examples?|runs,)|^(#|ℹ) pass [1-9]|\btests run: [1-9]`)
	})
	colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`) })
)

// Add takes one line, without its line break.
func (o *Output) Add(line string) {
	if strings.Contains(line, "\x1b") {
		line = colours().ReplaceAllString(line, "")
	}
	line = strings.TrimSuffix(line, "\r")
	if !o.some && len(line) < 500 {
		o.some = someTests().MatchString(line)
		o.saidNone = o.saidNone || noTests().MatchString(line)
	}
	o.total += len(line) + 1
	if o.total <= outputHeadBytes {
		o.head = append(append(o.head, line...), '\n')
		return
	}
	if o.tail = append(append(o.tail, line...), '\n'); len(o.tail) > 2*outputTailBytes {
		o.tail = bytes.Clone(o.tail[len(o.tail)-outputTailBytes:])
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
