package proof

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"gate/domain/run"
	"gate/domain/timeline"
)

// passLife bounds the use of a pass, since a check may also depend on the date or on a service.
const passLife = 24 * time.Hour

// A lastPass spares a checkout the checks that it has passed just as it is. Like the rest of the cache,
// it holds no failure and no output, and nothing that goes wrong with it is an error.
type lastPass struct {
	file   string // empty if nothing can be kept
	change Change
	checks []timeline.Check
	inputs inputs // before any run
}

// A passed is all that an outcome with nothing against it says.
type passed struct {
	Inputs inputs        `json:"inputs"`
	Before []run.Verdict `json:"before"`
	Proof  run.Proof     `json:"proof"`
}

func lastPassOf(change Change, checks []timeline.Check, host Host) *lastPass {
	p := &lastPass{change: change, checks: checks}
	if host.Cache == "" {
		return p
	}
	var known bool
	p.inputs, known = inputsOf(change, checks)
	if known {
		question := fmt.Sprint(change.Base, change.Expect, change.ChangesTests, checks, change.FaultTime > 0)
		p.file = filepath.Join(host.Cache, digest(change.Repo.Dir, change.Subdir, question, host.Conditions))
	}
	return p
}

func (p *lastPass) recall() (Outcome, bool) {
	var stored passed
	if info, err := os.Stat(p.file); err != nil || time.Since(info.ModTime()) > passLife {
		return Outcome{}, false
	}
	content, err := os.ReadFile(p.file)
	if err != nil || json.Unmarshal(content, &stored) != nil {
		return Outcome{}, false
	}
	if stored.Inputs != p.inputs || len(stored.Before) != len(p.checks) {
		return Outcome{}, false
	}
	outcome := Outcome{Proof: stored.Proof}
	for i, check := range p.checks {
		outcome.Checks = append(outcome.Checks, run.Evidence{
			GateID: check.ID, Source: run.ByGate, Command: check.Command, Passed: true, Before: stored.Before[i],
		})
	}
	return outcome, true
}

func (p *lastPass) forget() {
	if p.file != "" {
		_ = os.Remove(p.file)
	}
}

// keep stores an outcome in which nothing failed, was excused or is in doubt, unless its inputs changed as it ran.
func (p *lastPass) keep(outcome Outcome) {
	proof := outcome.Proof
	failed := slices.ContainsFunc(outcome.Checks, func(e run.Evidence) bool { return !e.Passed || e.Caveat() != "" })
	failed = failed || strings.HasPrefix(proof.Lines.Limit, run.OutOfTime) // the next run goes further
	if p.file == "" || failed || len(outcome.Failures)+len(proof.Details)+len(proof.Flaky) > 0 {
		return
	}
	now, known := inputsOf(p.change, p.checks)
	if !known || now.Read != p.inputs.Read {
		return
	}
	stored := passed{Inputs: now, Proof: run.Proof{
		Level: proof.Level, Tests: proof.Tests, Results: proof.Results, Coverage: proof.Coverage,
	}}
	for _, trial := range proof.Runs {
		trial.Cached = true
		stored.Proof.Runs = append(stored.Proof.Runs, trial)
	}
	for _, evidence := range outcome.Checks {
		stored.Before = append(stored.Before, evidence.Before)
	}
	if content, err := json.Marshal(stored); err == nil && os.MkdirAll(filepath.Dir(p.file), 0o700) == nil {
		_ = atomic.WriteFile(p.file, bytes.NewReader(content))
		prune(filepath.Dir(p.file))
	}
}
