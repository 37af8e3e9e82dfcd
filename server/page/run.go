package page

import (
	"net/http"
	"slices"

	"gate/domain/agent"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/tools/decide"
	"gate/tools/jobs"
)

type runView struct {
	frame
	*decide.RunReview
	Shown      display
	Verdict    *verdict
	Worktree   string
	Gates      []gateView
	Whole      *comparison  // all of the run's work
	Changes    *changesView // of that, or of what is new since the earlier review
	Earlier    *earlierView
	Retries    []run.Run // that the human followed by Try again, with words for the agent
	Account    string    // what the agent said of the work as a whole, in any attempt up to this one
	Trouble    string    // why the changes or their impact cannot be shown
	Transcript jobs.Excerpt

	notes []*note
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

// AuthorUsage is the run's usage without its reviewer's.
func (v runView) AuthorUsage() agent.Usage {
	all, reviewer := v.Run.Usage, v.Run.Reviewing.Usage
	return agent.Usage{
		InputTokens: all.InputTokens - reviewer.InputTokens, OutputTokens: all.OutputTokens - reviewer.OutputTokens,
		CostUSD: max(0, all.CostUSD-reviewer.CostUSD),
	}
}

// ShowsSince reports whether the changes are those since the earlier review.
func (v runView) ShowsSince() bool { return v.Changes != nil && v.Changes.comparison != v.Whole }

// ChecksFirst reports whether the checks have more to say than the diff: a failure, or a screenshot.
func (v runView) ChecksFirst() bool {
	return v.Run.Status != run.Succeeded || slices.ContainsFunc(v.Evidence, func(e jobs.Evidence) bool {
		return e.Source == run.ByAgent
	})
}

// Trials returns the further runs of the step's checks.
func (v runView) Trials() []trialView { return trialsOf(v.Run.Proof, v.Step.Checks()) }

// Criteria returns the step's, with their states.
func (v runView) Criteria() []run.Criterion { return v.Run.CriteriaOf(&v.Step) }

// review gathers all of a run's page but its changes.
func (p *Page) review(v visit) (*runView, error) {
	if _, err := jobs.ReconcileAll(v.Context(), p.host); err != nil {
		return nil, err
	}
	review, err := decide.ReviewRun(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return nil, err
	}
	view := &runView{RunReview: review, Gates: p.gates(review)}
	view.frame, err = p.frameIn(v, review.Project.Project, review.Step.Key+": "+review.Step.Title)
	return view, err
}

func (p *Page) run(v visit) error {
	view, err := p.review(v)
	if err != nil {
		return err
	}
	r := &view.Run
	view.Transcript = jobs.ReadTranscript(p.host.Home, r.ID, -1, transcriptTailBytes)
	if worktree := view.Project.Worktrees().Of(r.StepID); worktree.Ready {
		view.Worktree = worktree.Dir
	}
	line := timeline.New([]timeline.Node{view.Step})
	now, err := situationOf(v.Context(), view.Project, line)
	if err != nil {
		return err
	}
	view.Shown, view.Live = now.ofRun(r), view.Latest() && (view.Step.Awaited() || !r.Status.Ended())
	if view.Latest() && view.Step.Withdrawn != "" {
		view.Shown = now.ofStep(line, &view.Step)
	}
	earlier, err := p.addHistory(v, view)
	if err != nil {
		return err
	}
	if r.Status.Ended() {
		if err := p.addChanges(v, view, earlier); err != nil {
			view.Trouble = err.Error()
		}
	}
	view.Verdict = verdictOn(r, &view.Step, view.notes)
	return render(v.w, http.StatusOK, "run.html", view)
}

// addHistory adds what the human has said of earlier attempts, and returns the last that they reviewed.
func (p *Page) addHistory(v visit, view *runView) (*jobs.RunDetails, error) {
	attempts, err := view.Attempts(v.Context())
	if err != nil {
		return nil, err
	}
	view.Account = run.AccountOf(append(slices.Clone(attempts), view.Run))
	view.Retries = slices.DeleteFunc(attempts, func(r run.Run) bool {
		return r.Feedback == "" || r.Phase == run.SentBack
	})
	earlier, err := view.RunReview.Earlier(v.Context())
	if earlier == nil {
		return nil, err
	}
	view.Earlier = &earlierView{Run: earlier.Run}
	for _, evidence := range earlier.Evidence {
		if evidence.Artifact != "" {
			view.Earlier.Artifacts = append(view.Earlier.Artifacts, p.describeEvidence(evidence))
		}
	}
	return earlier, nil
}
