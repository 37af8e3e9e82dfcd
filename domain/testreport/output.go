package testreport

import (
	"bytes"
	"strings"

	"gate/domain/text"
)

// maxTests bounds what is kept of a command that prints without end.
const maxTests = 500_000

// An Output finds a report in what a command prints: that of go test or cargo
// test, TAP, or a runner's closing counts.
type Output struct {
	golang    goTest
	cargo     cargoTest
	tap       tap
	summaries summaries
}

// Text reads what a command printed.
func Text(content []byte) Report {
	var output Output
	for line := range bytes.Lines(content) {
		output.Add(string(bytes.TrimSuffix(line, []byte{'\n'})))
	}
	return output.Report()
}

// Add takes one line, without its line break.
func (o *Output) Add(line string) {
	if len(o.golang.tests)+len(o.golang.named)+len(o.cargo.report.Tests)+len(o.cargo.tests)+len(o.tap.tests) > maxTests {
		return
	}
	line = text.Plain(line)
	line = strings.TrimSuffix(line, "\r")
	if !o.golang.add(line) && !o.cargo.add(line) && !o.tap.add(line) {
		o.summaries.add(line)
	}
}

// Report returns what the lines have said. Closing counts are used only where
// no test is named, since they would count the same tests again.
func (o *Output) Report() Report {
	if named := Merge(o.golang.result(), o.cargo.result(), o.tap.result()); named.Seen {
		return named
	}
	return o.summaries.report
}

// note adds a line to a test's output, within bounds.
func (t *Test) note(line string) {
	if t.Output += line; len(t.Output) > 4*maxOutputBytes {
		t.Output = t.Output[:maxOutputBytes] + t.Output[len(t.Output)-maxOutputBytes:]
	}
}
