package run

import "testing"

func TestAnAnswerIsFoundHoweverItIsWritten(t *testing.T) {
	sent := Review{Findings: []Finding{{ID: "F1", Blocking: true, State: Confirmed, Sent: true}}}
	for said, want := range map[string]string{
		"Done.\r\nF1 is wrong: see `total`\r\n": "see `total`",
		"`F1 is wrong: no refunds`":             "no refunds",
		"1. **F1** is wrong — no refunds":       "no refunds",
		"## Finding f1 is wrong because of tax": "because of tax",
		"F1 is wrong: `total` says so":          "`total` says so",
		"F11 is wrong: no refunds":              "",
		"I doubt that F1 is wrong: it is fixed": "",
	} {
		if got := sent.Answered(said).Findings[0].Answer; got != want {
			t.Errorf("%q: %q, want %q", said, got, want)
		}
	}
}
