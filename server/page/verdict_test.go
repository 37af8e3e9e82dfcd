package page

import (
	"slices"
	"testing"
	"time"

	"gate/domain/run"
	"gate/domain/timeline"
)

func TestTheVerdictIsOneSentence(t *testing.T) {
	step := &timeline.Node{Gates: []timeline.Check{{Command: "make test", Blocking: true}}}
	doubted := run.Proof{
		Level: run.Proven, Doubts: []string{"It is gone."},
		Details: []run.Doubt{{Kind: run.TestGone, Message: "It is gone."}},
	}
	lines, now := run.Lines{Changed: 5, Tested: 4}, time.Now()
	for want, r := range map[string]run.Run{
		"Held for you: a test no longer runs, and it changed files outside its scope.": {
			Phase: run.InReview, Proof: doubted,
			Review: []string{"It changed files outside its scope: a.py.", "It is gone."},
		},
		`Held for you: the gate "Fine. Truly" is yours to decide.`: {
			Phase: run.InReview, Review: []string{`The gate "Fine. Truly" is yours to decide.`},
		},
		"You approved it. It was held because a test no longer runs.": {
			Phase: run.Landed, PassedAt: now, Proof: doubted, Review: doubted.Doubts,
		},
		"Passed: " + run.Proven.Meaning() + ", and 4 of 5 changed lines are tested.": {
			Phase: run.Landed, PassedAt: now, Proof: run.Proof{Level: run.Proven, Coverage: run.Coverage{Lines: lines}},
		},
		"Passed: its checks pass but show too little about the change.": {
			Phase: run.InLine, PassedAt: now, Proof: run.Proof{Level: run.Unproven},
		},
		"Failed. It broke.": {Phase: run.GaveUp, Error: "CHECK_FAILED: it broke; run_get says more"},
	} {
		notes, _ := proofNotes(&r, step)
		v := verdictOn(&r, step, append(notes, reasonNotes(&r, step)...))
		if got := v.Label + " " + v.Detail; got != want || v.Facts != "" {
			t.Errorf(" got %s (%s)\nwant %s", got, v.Facts, want)
		}
	}
}

func TestAFailureIsColouredByWhatItMeans(t *testing.T) {
	fails := func(on run.Subject) run.Trial { return run.Trial{GateID: "g", On: on, Verdict: run.CheckFailed} }
	for name, c := range map[string]struct {
		proof run.Proof
		want  []tone
	}{
		"a test that needs the change, seen twice": {
			run.Proof{Level: run.Proven, Runs: []run.Trial{fails(run.OnOldCode), fails(run.OnOldCode)}}, []tone{good},
		},
		"a test that does not": {
			run.Proof{Runs: []run.Trial{{On: run.OnOldCode, Verdict: run.CheckPassed}}}, []tone{warn},
		},
		"an old test that was rewritten": {
			run.Proof{
				Runs: []run.Trial{fails(run.OnOldTests)}, Details: []run.Doubt{{Kind: run.TestChanged, GateID: "g"}},
			},
			[]tone{bad},
		},
		"one that was announced": {run.Proof{Runs: []run.Trial{fails(run.OnOldTests)}}, []tone{quiet}},
	} {
		var got []tone
		for _, view := range trialsOf(c.proof, nil) {
			got = append(got, view.Tone)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
