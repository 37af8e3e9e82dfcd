package review

import (
	"fmt"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/verdict"
	"gate/tools/proof"
)

func unmasked(s string) string { return s }

func TestAnAnswerIsFoundInProse(t *testing.T) {
	const two = `{"findings": [{"message": "Odd\nname", "blocking": false, "path": null, "test": null},
		{"path": "a.go", "line": "3", "message": "Wrong", "blocking": true}]}`
	for said, want := range map[string]string{
		`{"findings": []}`: "",
		"I looked {closely}.\n```json\n" + two + "\n```": "a.go:3 Wrong;:0 Odd name;",
		`{"findings": []} No, rather: ` + two:            "a.go:3 Wrong;:0 Odd name;",
	} {
		a, err := readAnswer(said)
		got := ""
		for _, c := range admit(a.Findings, nil, unmasked) {
			got += fmt.Sprintf("%s:%d %s;", c.Path, c.Line, c.Message)
		}
		if err != nil || got != want {
			t.Errorf("%q: %q, %v", said, got, err)
		}
	}
	for _, said := range []string{
		"", "Looks good to me.", `{"findings": null}`, `{"findings": [{"message": "Wrong"}]}`, `{"findings": []} ` + two[:40],
	} {
		if _, err := readAnswer(said); !fault.Is(err, fault.ProviderOutputInvalid) {
			t.Errorf("%q: %v", said, err)
		}
	}
}

func TestFindingsAndTestsAreBoundedAndTheBlockingComeFirst(t *testing.T) {
	var claims []claim
	for i := range 100 {
		claims = append(claims, claim{Blocking: i == 99, Test: &run.TestFile{Path: fmt.Sprint(i), Content: "x"}})
	}
	admitted := admit(claims, nil, unmasked)
	if len(admitted) != maxFindings || !admitted[0].Blocking || admitted[maxTests-1].Test == nil || admitted[maxTests].Test != nil {
		t.Errorf("admitted: %+v", admitted)
	}
}

func TestEveryChangedFunctionIsInSomePart(t *testing.T) {
	var before, after strings.Builder
	const functions = 40
	for i := range functions {
		const function = "\n// F%d does it.\nfunc F%[1]d() int {\n\tkept := 1\n\n\n\n\n\treturn kept + %d\n}\n"
		fmt.Fprintf(&before, function, i, 0)
		fmt.Fprintf(&after, function, i, min(i, 1))
	}
	l, err := arrange(t.Context(), Request{}, []proof.File{
		{Path: "a.go", Old: "package a\n" + before.String(), New: "package a\r\n" + after.String()},
		{Path: "NOTES.md", New: strings.Repeat("A long line of prose, which says little.\n", 10_000)},
		{Path: "prod.pem", New: "hush"}, {Path: "package-lock.json", New: "{}"},
	}, unmasked)
	var shown []string
	for _, p := range l.parts {
		shown = append(shown, brief{Part: p}.Functions()...)
	}
	if err != nil || len(l.parts) != 3 || len(shown) != functions-1 || shown[0] != "F1" || l.codeLeftOut {
		t.Fatalf("%d parts show %q: %v", len(l.parts), shown, err)
	}
	if text := l.parts[0][0].Text; !strings.Contains(text, "// F1 does it.") || !strings.Contains(text, "-\treturn kept + 0") {
		t.Errorf("F1 is shown as\n%s", text)
	}
	if got := fmt.Sprint(l.unread(3), l.unread(2)); got != "[NOTES.md package-lock.json prod.pem] [NOTES.md a.go package-lock.json prod.pem]" {
		t.Errorf("unread: %s", got)
	}
}

func TestARunnerThatNamesNoTestsIsStillRead(t *testing.T) {
	counted := func(passed, failed int) verdict.Result {
		report := testreport.Report{Seen: true, Unnamed: testreport.Counts{Passed: passed, Failed: failed}}
		return verdict.Result{ExitCode: failed, Report: report}
	}
	for name, c := range map[string]struct {
		baseline, result verdict.Result
		want             ending
	}{
		"one more fails":      {counted(3, 0), counted(3, 1), failed},
		"one more passes":     {counted(3, 0), counted(4, 0), passed},
		"none more":           {counted(3, 0), counted(3, 0), absent},
		"the runner gives up": {counted(3, 0), verdict.Result{ExitCode: 2}, broken},
		"only an exit code":   {verdict.Result{}, verdict.Result{ExitCode: 1}, failed},
		"which is still 0":    {verdict.Result{}, verdict.Result{}, absent},
		"it hangs":            {counted(3, 0), verdict.Result{ExitCode: 1, Stopped: true}, stopped},
	} {
		if got := read(c.baseline, c.result, nil).ending; got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

func TestFailuresAreAlikeWhereverTheirLinesHaveMoved(t *testing.T) {
	changed := []proof.File{{Old: "def f():\n    return 1 / 0\n", New: "def f():\n    log()\n    return 1 / 0\n"}}
	of := func(output string) string { return gist([]run.FailedTest{{Name: "test_f", Output: output}}, changed) }
	before := of("    def f():\n>       return 1 / 0\nE       ZeroDivisionError\n\na.py:2: in 0.01s at 0x7f01")
	if now := of("    def f():\n        log()\n>       return 1 / 0\nE       ZeroDivisionError\n\na.py:3: in 0.20s at 0x7fee"); now != before {
		t.Errorf("%q differs from %q", now, before)
	}
	if of("E  assert 5 == 3") == of("E  assert 7 == 3") {
		t.Error("another result is the same failure")
	}
}
