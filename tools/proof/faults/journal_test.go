package faults

import (
	"fmt"
	"strings"
	"testing"
)

func TestASiteBelongsToTheTestsThatAreUnderWay(t *testing.T) {
	for output, want := range map[string]string{
		"@gate 1|=== RUN   TestA|=== RUN   TestA/one|@gate 2|no break--- FAIL: TestA (0.01s)|    --- SKIP: TestA/one (0.00s)": `map[1:[""] 2:["TestA"]] ["TestA"] map["TestA":["TestA/one"]]`,
		"=== RUN   TestA|=== PAUSE TestA|=== RUN   TestB|@gate 1|=== CONT  TestA|@gate 2|@gate 3 always":                      `map[1:["TestB"] 2:["TestB" "TestA"] 3:[""]] [] map[]`,
		"test a::one ... |@gate 1|ok|test a::two ... |@gate 1|FAILED":                                                         `map[1:["a::one" "a::two"]] ["a::two"] map[]`,
	} {
		j := newJournal()
		for line := range strings.SplitSeq(output, "|") {
			j.add(line)
		}
		var reach []string
		for _, site := range j.sites() {
			reach = append(reach, fmt.Sprintf("%d:%q", site, j.reach[site]))
		}
		if got := fmt.Sprintf("map%v %q %q", reach, j.failed, j.skipped); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", output, got, want)
		}
	}
}

func TestGoRunsTheChosenTestsWithTheUsersSubtests(t *testing.T) {
	argv := []string{"a.test", "-test.testlogfile=/gone", "-test.run=Test/fast", "-test.short=true", "-update"}
	got := strings.Join(goArguments(argv, order{tests: []string{"TestA", "TestB"}}), " ")
	if want := "a.test -test.v -test.run=^(TestA|TestB)$/fast -test.short=true -update"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
