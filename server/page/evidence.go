package page

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/tools/decide"
	"gate/tools/jobs"
)

const (
	plainText = "text/plain; charset=utf-8"
	// outputTailBytes is what a review holds of one output. The rest is behind a link.
	outputTailBytes = 8 << 10
)

type gateView struct {
	timeline.Check
	Verdict  display
	Evidence []evidenceView // the latest first
}

type evidenceView struct {
	jobs.Evidence
	Image bool
	// Try numbers Gate's runs of the check from 1.
	Try, Tries int
	Repeated   bool // the next try failed in the same way
}

// Excerpt returns the end of the output, where a runner sums up.
func (e evidenceView) Excerpt() string { return text.Tail(e.Output, outputTailBytes) }

// Superseded reports whether Gate has run the check again since.
func (e evidenceView) Superseded() bool { return e.Try < e.Tries }

// Result says how a run of a check ended, and how it did before the step.
func (e evidenceView) Result() string {
	result := fmt.Sprint("exit code ", e.ExitCode)
	switch {
	case e.HidesFailure:
		result += ", but only since it hides a failure"
	case e.RanNoTest:
		result += ", but no test ran"
	}
	switch {
	case e.Before == "" || e.Superseded():
		return result
	case e.Before == run.CheckFailed && (e.ExitCode != 0 || e.HidesFailure):
		return result + "; before the step it failed too"
	}
	return result + "; before the step it " + string(e.Before)
}

func (p *Page) gates(review *decide.RunReview) []gateView {
	var gates []gateView
	for _, check := range review.Step.Checks() {
		gate := gateView{Check: check, Verdict: display{Label: "pending"}}
		if check.Command != "" && review.Run.Status.Ended() {
			gate.Verdict.Label = "not run"
		}
		for _, evidence := range review.Evidence {
			if evidence.GateID != check.ID {
				continue
			}
			// A runner's own report can show a failure that no pipe's exit code does.
			hidden := evidence.Commit == review.Run.Proof.Commit && doubted(review.Run.Proof, check.ID, run.HiddenFailure)
			evidence.HidesFailure = evidence.HidesFailure || hidden && evidence.Source == run.ByGate
			gate.Evidence = append(gate.Evidence, p.describeEvidence(evidence))
			if evidence.Source != run.ByAgent {
				gate.Verdict = verdictOf(evidence, &review.Run)
			}
		}
		if check.Waived != "" {
			gate.Verdict = display{"waived", warn, "You waived it: " + check.Waived}
		}
		numberTries(gate.Evidence)
		slices.Reverse(gate.Evidence)
		gates = append(gates, gate)
	}
	return gates
}

// doubted reports whether a check has a doubt of one of the kinds, or with no kinds, any.
func doubted(proof run.Proof, gateID string, kinds ...run.DoubtKind) bool {
	return slices.ContainsFunc(proof.Details, func(d run.Doubt) bool {
		return d.GateID == gateID && (len(kinds) == 0 || slices.Contains(kinds, d.Kind))
	})
}

func numberTries(evidence []evidenceView) {
	var tries []*evidenceView
	for i := range evidence {
		if evidence[i].Source == run.ByGate {
			tries = append(tries, &evidence[i])
		}
	}
	for i, try := range tries {
		try.Try, try.Tries = i+1, len(tries)
		try.Repeated = i+1 < len(tries) && failAlike(try.Evidence.Evidence, tries[i+1].Evidence.Evidence)
	}
}

// failAlike goes by the tests where it can, since an output has the time that it took.
func failAlike(a, b run.Evidence) bool {
	if a.Passed || b.Passed || a.ExitCode != b.ExitCode {
		return false
	}
	sameTest := func(x, y run.FailedTest) bool { return x.Name == y.Name }
	return a.Output == b.Output || len(a.Failures) > 0 && slices.EqualFunc(a.Failures, b.Failures, sameTest)
}

func (p *Page) describeEvidence(e jobs.Evidence) evidenceView {
	return evidenceView{Evidence: e, Image: e.Artifact != "" && p.artifactType(e.ID) != plainText}
}

func verdictOf(e jobs.Evidence, r *run.Run) display {
	switch {
	case !e.Passed:
		return display{Label: "failed", Tone: bad}
	case e.Source == run.ByHuman && e.RunID != r.ID && r.Repairs > 0:
		return display{Label: "pending", Detail: fmt.Sprintf("You approved %.10s. It did not go with other work, so the agent has had it again since.", e.Commit)}
	case e.Source == run.ByHuman:
		return display{Label: "approved", Tone: good}
	case e.Stale:
		return display{Label: "stale", Tone: warn}
	case e.CannotRun != "":
		return display{"cannot run", warn, "It cannot run here, so it shows nothing: " + e.CannotRun}
	case e.Excused != "":
		return display{"nothing new", warn, e.Excused}
	case e.HidesFailure:
		return display{Label: "hides a failure", Tone: bad}
	case doubted(r.Proof, e.GateID):
		return display{Label: "passes, but is in doubt", Tone: warn}
	}
	return display{Label: "passed", Tone: good}
}

func (p *Page) artifactType(evidenceID string) string {
	file, err := os.Open(p.host.Home.Artifact(evidenceID))
	if err != nil {
		return plainText
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512)) // what cannot be read is no picture
	return safeType(start)
}

// safeType lets a browser take content as a picture or as text, and never as a page or a script.
func safeType(content []byte) string {
	if sniffed := http.DetectContentType(content); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, sniffed) {
		return sniffed
	}
	return plainText
}

func (p *Page) evidence(v visit) (jobs.Evidence, error) {
	review, err := decide.ReviewRun(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return jobs.Evidence{}, err
	}
	for _, evidence := range review.Evidence {
		if evidence.ID == v.PathValue("evidence") {
			return evidence, nil
		}
	}
	return jobs.Evidence{}, fault.New(fault.NotFound, "the run has no such evidence; open its review")
}

func (p *Page) artifact(v visit) error {
	evidence, err := p.evidence(v)
	if err == nil {
		v.w.Header().Set("Content-Type", p.artifactType(evidence.ID))
		http.ServeFile(v.w, v.Request, p.host.Home.Artifact(evidence.ID))
	}
	return err
}

func (p *Page) output(v visit) error {
	evidence, err := p.evidence(v)
	if err == nil {
		v.w.Header().Set("Content-Type", plainText)
		_, _ = io.WriteString(v.w, text.Visible(evidence.Output)) // the browser may have left
	}
	return err
}
