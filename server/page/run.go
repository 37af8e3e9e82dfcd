package page

import (
	"net/http"
	"slices"
	"strconv"

	"gate/domain/agent"
	"gate/domain/graph"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/decide"
	"gate/tools/grounding"
	"gate/tools/jobs"
)

type runView struct {
	frame
	*decide.RunReview
	Shown      display
	Worktree   string
	Gates      []gateView
	Whole      *comparison  // all of the run's work
	Changes    *changesView // of that, or of what is new since the earlier review
	Earlier    *earlierView
	Retries    []run.Run // that the human followed by Try again, with words for the agent
	Impact     *graph.Impact
	Trouble    string // why the changes or their impact cannot be shown
	Transcript jobs.Excerpt
}

// An earlierView is the attempt that the human last decided on.
type earlierView struct {
	run.Run
	Artifacts []evidenceView
}

// Latest reports whether no other run of the step has followed.
func (v runView) Latest() bool { return v.Step.RunID == v.Run.ID }

// Stuck reports whether the step has ended badly, and waits for the human to say what next.
func (v runView) Stuck() bool { return v.Actions.Drop && !v.Decidable() }

// Worker says who did the run's work.
func (v runView) Worker() string {
	switch r := &v.Run; {
	case r.Recheck:
		return "none: Gate only ran the checks again"
	case r.ByCaller():
		return "your own"
	case r.Prompts > 0:
		return r.Provider + ", " + plural(r.Prompts, "prompt")
	case r.Status.Ended() && r.Usage == (agent.Usage{}):
		return r.Provider + ", which was sent nothing"
	}
	return v.Run.Provider
}

// ShowsSince reports whether the changes are those since the earlier review.
func (v runView) ShowsSince() bool { return v.Changes != nil && v.Changes.comparison != v.Whole }

const (
	transcriptTailBytes  = 16 << 10
	transcriptPieceBytes = 256 << 10
	impactRows           = 25
)

func (p *Page) review(v visit) (*decide.RunReview, frame, error) {
	if _, err := jobs.ReconcileAll(v.Context(), p.host); err != nil {
		return nil, frame{}, err
	}
	review, err := decide.ReviewRun(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return nil, frame{}, err
	}
	frame, err := p.frameIn(v, review.Project.Project, review.Step.Key+": "+review.Step.Title)
	return review, frame, err
}

func (p *Page) run(v visit) error {
	review, frame, err := p.review(v)
	if err != nil {
		return err
	}
	r := review.Run
	view := runView{frame: frame, RunReview: review, Gates: p.gates(review), Transcript: jobs.ReadTranscript(p.host.Home, r.ID, -1, transcriptTailBytes)}
	if worktree := review.Project.Worktrees().Of(r.StepID); worktree.Ready {
		view.Worktree = worktree.Dir
	}
	line := timeline.New([]timeline.Node{review.Step})
	now, err := situationOf(v.Context(), review.Project, line)
	if err != nil {
		return err
	}
	view.Shown, view.Live = now.ofRun(&r), view.Latest() && (review.Step.Awaited() || !r.Status.Ended())
	if view.Latest() && review.Step.Withdrawn != "" {
		view.Shown = now.ofStep(line, &review.Step)
	}
	attempts, err := review.Attempts(v.Context())
	if err != nil {
		return err
	}
	view.Retries = slices.DeleteFunc(attempts, func(r run.Run) bool { return r.Feedback == "" || r.Phase == run.SentBack })
	earlier, err := review.Earlier(v.Context())
	if err != nil {
		return err
	} else if earlier != nil {
		view.Earlier = &earlierView{Run: earlier.Run}
		for _, evidence := range earlier.Evidence {
			if evidence.Artifact != "" {
				view.Earlier.Artifacts = append(view.Earlier.Artifacts, p.describeEvidence(evidence))
			}
		}
	}
	if r.Status.Ended() {
		if err := addChanges(v, &view, earlier); err != nil {
			view.Trouble = err.Error()
		}
	}
	return render(v.w, http.StatusOK, "run.html", view)
}

func addChanges(v visit, view *runView, earlier *jobs.RunDetails) error {
	whole, shown, err := comparisonsOf(v, view.RunReview, earlier)
	if err != nil || whole.To == "" {
		return err
	}
	view.Whole = whole
	if view.Changes, err = shown.page(v); err != nil || len(whole.Files) == 0 || whole.Uncommitted {
		return err
	}
	impact, err := grounding.ImpactBetween(v.Context(), view.Project, view.Run.Base, view.Run.Commit, impactRows)
	if err == nil {
		view.Impact = &impact
	}
	return err
}

// comparisonsOf returns all of a run's work, and what to show of it: after an earlier review, what is new.
func comparisonsOf(v visit, review *decide.RunReview, earlier *jobs.RunDetails) (whole, shown *comparison, err error) {
	ctx, repo, page := v.Context(), review.Project.Repo, "/runs/"+review.Run.ID
	work, err := review.Work(ctx)
	if err != nil {
		return nil, nil, err
	}
	if whole, err = compare(ctx, repo, work, page, &review.Step); err != nil {
		return nil, nil, err
	}
	// What has landed is read as a whole, and not as the last of its corrections.
	if whole.whole = v.URL.Query().Has("whole") || review.Run.Phase == run.Landed; whole.whole || earlier == nil {
		return whole, whole, nil
	}
	since, err := review.Since(ctx, &earlier.Run, work)
	if err != nil || since.To == "" {
		return whole, whole, err
	}
	shown, err = compare(ctx, repo, since, page, &review.Step)
	return whole, shown, err
}

func (p *Page) diff(v visit) error {
	review, frame, err := p.review(v)
	if err != nil {
		return err
	}
	earlier, err := review.Earlier(v.Context())
	if err != nil {
		return err
	}
	_, shown, err := comparisonsOf(v, review, earlier)
	if err != nil {
		return err
	}
	return shown.showFile(v, frame)
}

func (p *Page) log(v visit) error {
	review, frame, err := p.review(v)
	if err != nil {
		return err
	}
	return p.showLog(v, logView{frame: frame, Back: "/runs/" + review.Run.ID}, review.Run.ID)
}

type logView struct {
	frame
	Back       string
	Transcript jobs.Excerpt
}

func (p *Page) showLog(v visit, view logView, jobID string) error {
	view.Transcript = jobs.ReadTranscript(p.host.Home, jobID, int64(number(v, "from")), transcriptPieceBytes)
	return render(v.w, http.StatusOK, "log.html", view)
}

// number reads a position from the query. Anything else means the start.
func number(v visit, name string) int {
	n, _ := strconv.ParseUint(v.URL.Query().Get(name), 10, 30)
	return int(n)
}
