package page

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"gate/domain/checks"
	"gate/domain/config"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/board"
	"gate/tools/decide"
	"gate/tools/jobs"
)

const (
	maxWaitingSteps  = 10
	maxUnfoldedBytes = 120
)

type planView struct {
	frame
	*decide.PlanReview
	Shown     display
	Settings  config.Project
	Successor *timeline.Request // that re-grounds it
	Amending  string            // the amendment that waits for a decision

	Milestones []milestoneView
	Amendment  []changeView // in place of those
	Steps      []nodeView
	Dropped    int
	Approved   int
	Commands   int
	Picture    picture

	Changes *changesView // of the whole branch, once no step is left
	Verdict *verdict     // on them
	Trouble string       // why they cannot be shown

	family []string // the plans whose steps it shows
	now    *situation
	proofs map[string]run.Proof
}

// A findingView is a finding whose list of files, if it ends in a long one, is folded away.
type findingView struct{ Words, Files string }

// Findings returns the plan's lint.
func (v planView) Findings() (findings []findingView) {
	for _, finding := range v.Request.Lint {
		view := findingView{Words: finding.Message}
		if finding.Step == "" && len(finding.Message) > maxUnfoldedBytes {
			view.Words, view.Files, _ = strings.Cut(strings.TrimSuffix(finding.Message, "."), ": ")
		}
		findings = append(findings, view)
	}
	return findings
}

// Removed counts the steps that accepting would remove.
func (v planView) Removed() (count int) {
	for _, n := range v.Replaced {
		if n.IsStep() {
			count++
		}
	}
	return count
}

// Unstarted reports whether a step has yet to start.
func (v planView) Unstarted() bool {
	return slices.ContainsFunc(v.Steps, func(step nodeView) bool { return step.Status == timeline.Planned })
}

// Waiting lists the first of the steps that cannot go on without the human.
func (v planView) Waiting() (steps []nodeView) {
	for _, step := range v.Steps {
		if len(steps) < maxWaitingSteps && step.Shown.NeedsHuman() {
			steps = append(steps, step)
		}
	}
	return steps
}

// A standstill is one reason for which steps are stalled.
type standstill struct {
	Detail string
	Steps  []string // keys
}

// Standstills groups the stalled steps by their reasons.
func (v planView) Standstills() (all []standstill) {
	for _, step := range v.Steps {
		if step.Shown.Label != stalled {
			continue
		}
		i := slices.IndexFunc(all, func(s standstill) bool { return s.Detail == step.Shown.Detail })
		if i < 0 {
			i, all = len(all), append(all, standstill{Detail: step.Shown.Detail})
		}
		all[i].Steps = append(all[i].Steps, step.Key)
	}
	return all
}

type milestoneView struct {
	nodeView
	Steps []nodeView
}

type nodeView struct {
	*timeline.Node
	Shown    display  // of a step of an accepted plan
	After    []string // keys
	Lockable bool
	Proof    run.Proof
	Judged   []run.Criterion // its criteria, once they have states
	Tested   bool            // by the project's checks
	Reached  string          // the command that stands in for the project's tests
}

// ShowsKey reports whether the node's key adds to its title. Those that Gate gives to milestones do not.
func (n nodeView) ShowsKey() bool {
	word, _, _ := strings.Cut(n.Key, "-")
	first, _, _ := strings.Cut(n.Title, " ")
	return n.IsStep() || !strings.EqualFold(word, first)
}

func (p *Page) plan(v visit) error {
	if _, err := jobs.ReconcileAll(v.Context(), p.host); err != nil {
		return err
	}
	review, err := decide.ReviewPlan(v.Context(), p.host, v.PathValue("id"))
	if err != nil {
		return err
	}
	view := planView{PlanReview: review, Settings: review.Project.Settings()}
	if view.frame, err = p.frameIn(v, review.Project.Project, review.Request.Title()); err != nil {
		return err
	}
	if err := review.Project.State.Read(v.Context(), view.read); err != nil {
		return err
	}
	if view.now, err = situationOf(v.Context(), review.Project, review.Timeline); err != nil {
		return err
	}
	request := &review.Request
	view.Shown, view.Live = ofRequest(request), request.Open()
	if request.Amends != "" {
		view.arrangeAmendment()
	} else {
		view.arrange()
	}
	if view.Underway() {
		view.Shown, view.Live = view.now.ofPlan(review.Timeline, view.family, review.Delivery, view.Successor), review.Delivery.State != run.DeliveryMerged
		if view.HasNews() {
			view.Shown.Label, view.Shown.Tone = "its pull request needs you", warn
		}
		if err := p.addWhole(v, &view); err != nil {
			view.Trouble = err.Error()
		}
	}
	return render(v.w, http.StatusOK, "plan.html", view)
}

// Underway reports whether the page is that of a plan with a branch. An amendment's page only says what it changed.
func (v planView) Underway() bool {
	return v.Request.Status == timeline.Accepted && v.Request.Amends == ""
}

func (v *planView) read(tx *state.Tx) (err error) {
	if v.Successor, err = board.Successor(tx, v.Request.ID); err != nil || !v.Underway() {
		v.family = []string{v.Request.ID}
		return err
	}
	if v.family, err = familyOf(tx, v.Request.Branch); err != nil {
		return err
	}
	amendments, err := tx.RequestsFor(v.Request.Branch)
	if err != nil {
		return err
	} else if i := slices.IndexFunc(amendments, func(r timeline.Request) bool { return r.Open() }); i >= 0 {
		v.Amending = amendments[i].ID
	}
	others := func(step *timeline.Node) bool { return !slices.Contains(v.family, step.PlanID) }
	v.proofs, err = tx.ProofsOf(slices.DeleteFunc(slices.Collect(v.Timeline.Steps()), others))
	return err
}

// arrange groups the plan's steps under their milestones, as they are on the timeline or would be.
func (v *planView) arrange() {
	line := v.Timeline
	if v.Request.Status != timeline.Accepted {
		line = v.Timeline.With(v.Request.Nodes)
	}
	for i := range line.Nodes {
		n := &line.Nodes[i]
		if n.IsStep() {
			continue
		}
		milestone := milestoneView{nodeView: v.describe(line, n)}
		for _, step := range line.StepsOf(n.ID) {
			if slices.Contains(v.family, step.PlanID) {
				milestone.Steps = append(milestone.Steps, v.describe(line, step))
				v.count(step)
			}
		}
		if n.PlanID == v.Request.ID || len(milestone.Steps) > 0 {
			v.Milestones, v.Steps = append(v.Milestones, milestone), append(v.Steps, milestone.Steps...)
		}
	}
	v.Picture = draw(line, v.Steps)
}

func (v *planView) count(step *timeline.Node) {
	if step.Withdrawn != "" && step.Status != timeline.Approved {
		v.Dropped++
		return
	}
	if step.Status == timeline.Approved {
		v.Approved++
	}
	for _, gate := range step.Gates {
		if gate.Command != "" {
			v.Commands++
		}
	}
}

func (v *planView) describe(line *timeline.Timeline, n *timeline.Node) nodeView {
	node := nodeView{Node: n, After: keysOf(line, n.DependsOn), Proof: v.proofs[n.ID]}
	if checks.DefersTests(v.Checks.Checks) {
		node.Reached = v.Request.Reached[n.ID]
	}
	node.Tested = checks.HasTests(v.Checks.Checks) && !checks.DefersTests(v.Checks.Checks) || node.Reached != ""
	if v.Underway() && n.IsStep() {
		node.Shown, node.Judged = v.now.ofStep(line, n), v.criteriaOf(n)
	}
	node.Lockable = v.Underway() && n.Withdrawn == "" && !slices.Contains([]timeline.Status{timeline.Approved, timeline.Cancelled}, line.Status(n))
	return node
}

// criteriaOf returns nil for a step whose work has not been judged.
func (v *planView) criteriaOf(step *timeline.Node) []run.Criterion {
	judged := v.now.runs[step.RunID]
	if i := slices.IndexFunc(v.Summary.Steps, func(s run.StepSummary) bool { return s.ID == step.ID }); i >= 0 {
		judged = v.Summary.Steps[i].Judged
	}
	if len(judged.Criteria) == 0 {
		return nil
	}
	return judged.CriteriaOf(step)
}

func keysOf(line *timeline.Timeline, ids []string) (keys []string) {
	for _, id := range ids {
		if n := line.Node(id); n != nil { // an amendment may name a step that was replaced since
			keys = append(keys, n.Key)
		}
	}
	// Shorter keys come first, so that S2 is before S10.
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return keys
}
