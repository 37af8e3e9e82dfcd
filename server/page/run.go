package page

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"gate/domain/fault"
	"gate/domain/graph"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/attempt"
	"gate/tools/decide"
	"gate/tools/grounding"
	"gate/tools/jobs"
)

type runView struct {
	frame
	*decide.RunReview
	Worktree   string
	Gates      []gateView
	Changes    changesView
	Impact     *graph.Impact
	Trouble    string // why the changes or their impact cannot be shown
	Transcript attempt.Passage
}

type gateView struct {
	timeline.Check
	Verdict  string
	Exhibits []exhibitView // the latest first
}

type exhibitView struct {
	attempt.Exhibit
	Image bool
}

const (
	transcriptTailBytes  = 16 << 10
	transcriptPieceBytes = 256 << 10
	maxExhibitsOfAGate   = 20
	impactRows           = 25
)

func (p *Page) review(v visit) (*decide.RunReview, frame, error) {
	if err := jobs.Reconcile(v.Context(), p.host); err != nil {
		return nil, frame{}, err
	}
	review, err := decide.ReviewRun(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return nil, frame{}, err
	}
	return review, frame{Title: review.Step.Key + ": " + review.Step.Title, CSRF: v.csrf}, nil
}

func (p *Page) run(v visit) error {
	review, frame, err := p.review(v)
	if err != nil {
		return err
	}
	r := review.Run
	view := runView{frame: frame, RunReview: review, Gates: p.gates(review), Transcript: attempt.ReadTranscript(p.host.Home, r.ID, -1, transcriptTailBytes)}
	if worktree := attempt.WorktreeOf(review.Project, r.StepID); worktree.Ready {
		view.Worktree = worktree.Dir
	}
	if !r.Status.Ended() {
		view.Live = "active"
		for _, question := range review.Questions {
			view.Live += " " + question.ID
		}
	} else if r.Commit != "" {
		if err := view.addChanges(v); err != nil {
			view.Trouble = err.Error()
		}
	}
	return render(v.w, http.StatusOK, "run.html", view)
}

func (view *runView) addChanges(v visit) (err error) {
	if view.Changes, err = changesOf(v.Context(), view.RunReview, number(v, "files")); err != nil {
		return err
	}
	impact, err := grounding.Impact(v.Context(), view.Project, view.Run.Base, view.Run.Changed, impactRows)
	if err == nil {
		view.Impact = &impact
	}
	return err
}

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
		gate.Exhibits = gate.Exhibits[:min(len(gate.Exhibits), maxExhibitsOfAGate)]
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
	return "text/plain; charset=utf-8"
}

func (p *Page) artifact(v visit) error {
	review, err := decide.ReviewRun(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return err
	}
	id := v.PathValue("evidence")
	if !slices.ContainsFunc(review.Evidence, func(e attempt.Exhibit) bool { return e.ID == id && e.Artifact != "" }) {
		return fault.New(fault.NotFound, "the run has no such artifact; open its review")
	}
	v.w.Header().Set("Content-Type", p.artifactType(id))
	http.ServeFile(v.w, v.Request, p.host.Home.Artifact(id))
	return nil
}

func (p *Page) log(v visit) error {
	review, frame, err := p.review(v)
	if err != nil {
		return err
	}
	return render(v.w, http.StatusOK, "log.html", runView{
		frame: frame, RunReview: review, Transcript: attempt.ReadTranscript(p.host.Home, review.Run.ID, int64(number(v, "from")), transcriptPieceBytes),
	})
}

// number reads a position from the query. Anything else means the start.
func number(v visit, name string) int {
	n, _ := strconv.ParseUint(v.URL.Query().Get(name), 10, 30)
	return int(n)
}

func (p *Page) onRun(r *http.Request, act func(*decide.RunReview) error) error {
	review, err := decide.ReviewRun(r.Context(), p.host, r.PathValue("id"))
	if err != nil {
		return err
	}
	return act(review)
}

func (p *Page) approve(r *http.Request) error {
	return p.onRun(r, func(review *decide.RunReview) error { return review.Approve(r.Context(), r.PostForm.Get("digest")) })
}

func (p *Page) requestChanges(r *http.Request) error {
	return p.onRun(r, func(review *decide.RunReview) error {
		return review.RequestChanges(r.Context(), r.PostForm.Get("digest"), r.PostForm.Get("words"))
	})
}

func (p *Page) answer(r *http.Request) error {
	return p.onRun(r, func(review *decide.RunReview) error {
		answer := run.Denied
		if r.PostForm.Has("allow") {
			answer = run.Allowed
		}
		return review.Answer(r.Context(), r.PostForm.Get("question"), answer)
	})
}
