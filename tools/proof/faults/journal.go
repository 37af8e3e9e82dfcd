package faults

import (
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate/domain/mutation"
	"gate/domain/text"
)

// A journal is what one run of some tests has shown. Switches and the runner append to one file, so a site belongs to
// the tests that were under way when it was noted. The hooks name tests as `go test -v` does.
type journal struct {
	tests  []string // in the order in which they began
	failed []string
	// skipped has the names of what was skipped, by the test that holds it, or "".
	skipped map[string][]string
	took    map[string]time.Duration
	// reach has the tests of each site. With "" among them it was reached outside any test, or too often to tell.
	reach map[int][]string
	// active says that the fault which was on has taken effect.
	active bool

	running []string
}

func newJournal() *journal {
	return &journal{took: map[string]time.Duration{}, reach: map[int][]string{}, skipped: map[string][]string{}}
}

func (f Folder) readJournal() (*journal, error) {
	j := newJournal()
	return j, j.read(f)
}

func (j *journal) read(f Folder) error {
	file, err := os.Open(f.path(mutation.JournalFile))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := &text.Lines{Take: j.add}
	_, err = io.Copy(lines, file)
	lines.Flush()
	return err
}

func (j *journal) add(line string) {
	if note, is := strings.CutPrefix(line, "@gate "); is {
		j.addSite(note)
		return
	}
	// What a test has printed may lack its line break.
	if _, rest, is := strings.Cut(line, "=== "); is {
		verb, name, _ := strings.Cut(rest, " ")
		j.addProgress(verb, strings.TrimSpace(name))
	} else if _, rest, is := strings.Cut(line, "--- "); is {
		j.addResult(rest)
	} else if words := strings.Fields(line); len(words) > 2 && words[0] == "test" && slices.Contains(words, "...") {
		// Rust's runner, with one thread, names a test and later adds its result.
		j.running = nil
		j.addProgress("RUN", words[1])
	}
	if strings.HasSuffix(line, "FAILED") && len(j.running) == 1 && (line == "FAILED" || strings.Contains(line, "... ")) {
		j.failed = append(j.failed, j.running[0])
	}
}

func (j *journal) addSite(note string) {
	number, always := strings.CutSuffix(note, " always")
	site, err := strconv.Atoi(number)
	if err != nil || site == 0 {
		j.active = j.active || err == nil
		return
	}
	tests := j.running
	if always || len(tests) == 0 {
		tests = []string{""}
	}
	for _, test := range tests {
		if known := j.reach[site]; !slices.Contains(known[max(len(known)-len(tests), 0):], test) {
			j.reach[site] = append(known, test)
		}
	}
}

func (j *journal) addProgress(verb, name string) {
	isSubtest := func(test string) bool { return strings.HasPrefix(name, test+"/") }
	switch {
	case slices.ContainsFunc(j.running, isSubtest):
	case verb == "RUN":
		j.tests, j.running = append(j.tests, name), append(j.running, name)
	case verb == "CONT":
		j.running = append(j.running, name)
	case verb == "PAUSE":
		j.end(name)
	}
}

// addResult reads "FAIL: TestSum (0.01s)".
func (j *journal) addResult(result string) {
	verdict, rest, _ := strings.Cut(result, ": ")
	cut := strings.LastIndex(rest, " (")
	if cut < 0 {
		return
	}
	name := rest[:cut]
	if verdict == "SKIP" {
		holder := j.holderOf(name)
		j.skipped[holder] = append(j.skipped[holder], name)
	}
	if !slices.Contains(j.running, name) {
		return
	}
	j.took[name], _ = time.ParseDuration(strings.Trim(rest[cut:], " ()\r")) // else it counts as the runner's own
	if j.end(name); verdict == "FAIL" {
		j.failed = append(j.failed, name)
	}
}

// holderOf returns the test that something lies in. Go gives the results of subtests after their parent's.
func (j *journal) holderOf(name string) string {
	parent, _, _ := strings.Cut(name, "/")
	switch _, ended := j.took[parent]; {
	case slices.Contains(j.running, name):
		return name
	case ended:
		return parent
	case len(j.running) > 0:
		return j.running[0]
	}
	return ""
}

func (j *journal) end(name string) {
	j.running = slices.DeleteFunc(j.running, func(test string) bool { return test == name })
}

func (j *journal) sites() []int { return slices.Sorted(maps.Keys(j.reach)) }
