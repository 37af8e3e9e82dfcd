package page

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/tools/attempt"
	"gate/tools/decide"
)

const (
	plainText = "text/plain; charset=utf-8"
	// outputTailBytes is what a review holds of one output. The rest is behind a link.
	outputTailBytes = 8 << 10
)

type gateView struct {
	timeline.Check
	Verdict  string
	Exhibits []exhibitView // the latest first
}

type exhibitView struct {
	attempt.Exhibit
	Image bool
}

// Excerpt returns the end of the output, where a runner sums up.
func (e exhibitView) Excerpt() string { return text.Tail(e.Output, outputTailBytes) }

func (p *Page) gates(review *decide.RunReview) []gateView {
	var gates []gateView
	for _, check := range review.Step.Gates {
		gate := gateView{Check: check, Verdict: "pending"}
		for _, exhibit := range review.Evidence {
			if exhibit.GateID != check.ID {
				continue
			}
			gate.Exhibits = append(gate.Exhibits, exhibitView{exhibit, exhibit.Artifact != "" && strings.HasPrefix(p.artifactType(exhibit.ID), "image/")})
			if exhibit.Source != run.ByAgent {
				gate.Verdict = verdictOf(exhibit)
			}
		}
		slices.Reverse(gate.Exhibits)
		gates = append(gates, gate)
	}
	return gates
}

func verdictOf(e attempt.Exhibit) string {
	switch {
	case !e.Passed:
		return "failed"
	case e.Source == run.ByHuman:
		return "approved"
	case e.Stale:
		return "stale"
	}
	return "passed"
}

// artifactType lets a browser take an artifact as a picture or as text, and never as a page or a script.
func (p *Page) artifactType(evidenceID string) string {
	start := make([]byte, 512)
	if file, err := os.Open(p.host.Home.Artifact(evidenceID)); err == nil {
		defer file.Close()
		n, _ := file.Read(start)
		if sniffed := http.DetectContentType(start[:n]); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, sniffed) {
			return sniffed
		}
	}
	return plainText
}

func (p *Page) exhibit(v visit) (attempt.Exhibit, error) {
	review, err := decide.ReviewRun(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return attempt.Exhibit{}, err
	}
	for _, exhibit := range review.Evidence {
		if exhibit.ID == v.PathValue("evidence") {
			return exhibit, nil
		}
	}
	return attempt.Exhibit{}, fault.New(fault.NotFound, "the run has no such evidence; open its review")
}

func (p *Page) artifact(v visit) error {
	exhibit, err := p.exhibit(v)
	if err == nil {
		v.w.Header().Set("Content-Type", p.artifactType(exhibit.ID))
		http.ServeFile(v.w, v.Request, p.host.Home.Artifact(exhibit.ID))
	}
	return err
}

func (p *Page) output(v visit) error {
	exhibit, err := p.exhibit(v)
	if err == nil {
		v.w.Header().Set("Content-Type", plainText)
		_, _ = io.WriteString(v.w, text.Visible(exhibit.Output)) // the browser may have left
	}
	return err
}
