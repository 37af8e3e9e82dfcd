package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
)

const (
	maxCauses = 3 // in one sentence
	// listedNotes are shown at once. The rest is folded.
	listedNotes = 8
)

// A verdict heads a review: what has become of the work, why, and what to read.
type verdict struct {
	display        // its Label begins the sentence, and its Detail ends it
	Facts   string // what else was seen
	Notes   []*note
}

// Listed returns the notes that are shown at once.
func (v verdict) Listed() []*note { return v.Notes[:min(len(v.Notes), listedNotes)] }

// Folded returns the others.
func (v verdict) Folded() []*note { return v.Notes[min(len(v.Notes), listedNotes):] }

// Alarms reports whether something was seen to be wrong, so that approving is not the obvious thing to do.
func (v verdict) Alarms() bool {
	return slices.ContainsFunc(v.Notes, func(n *note) bool { return n.Tone == bad })
}

// verdictOn returns nil for a run that has none yet.
func verdictOn(r *run.Run, step *timeline.Node, notes []*note) *verdict {
	v := &verdict{Facts: factsOf(r, step)}
	causes, wasHeld := causesOf(notes), ""
	if causes != "" {
		wasHeld = "It was held because " + causes + "."
	}
	switch {
	case r.Phase == run.InReview:
		v.display = display{"Held for you:", warn, cmp.Or(causes, "it needs your approval") + "."}
	case r.Phase == run.SentBack:
		v.display = display{"You asked for changes.", quiet, wasHeld}
	case r.Phase == run.Dropped:
		v.display = display{"Dropped.", quiet, wasHeld}
	case r.Error != "":
		v.display = display{sentence(phases[r.Phase].Label) + ".", bad, forPeople(r.Error)}
	case r.PassedAt.IsZero():
		return nil
	case len(r.Review) > 0 || r.Endorsed != "":
		v.display = display{"You approved it.", good, wasHeld}
	default:
		v.display, v.Facts = display{"Passed:", good, listOf(evidenceOf(r, step)) + "."}, caveatsOf(r.Proof)
		if r.Proof.Level == run.Unproven {
			v.Tone = quiet
		}
	}
	// A reason that leads nowhere, and that the sentence has whole, is not said twice.
	v.Notes = slices.DeleteFunc(slices.Clone(notes), func(n *note) bool {
		said := strings.EqualFold(n.cause+".", n.Detail) && strings.Contains(v.Detail, n.cause)
		return said && n.Pointer && n.Link == ""
	})
	return v
}

func causesOf(notes []*note) string {
	var causes []string
	for _, n := range notes {
		if n.cause != "" && !slices.Contains(causes, n.cause) {
			causes = append(causes, n.cause)
		}
	}
	if len(causes) > maxCauses {
		causes = append(causes[:maxCauses-1], fmt.Sprintf("there are %d more reasons", len(causes)-maxCauses+1))
	}
	return listOf(causes)
}

// listOf joins clauses into one sentence.
func listOf(clauses []string) string {
	if last := len(clauses) - 1; last > 0 {
		return strings.Join(clauses[:last], ", ") + ", and " + clauses[last]
	}
	return strings.Join(clauses, "")
}

// evidenceOf says in clauses what speaks for a run's work. Its level does not while there is a doubt.
func evidenceOf(r *run.Run, step *timeline.Node) (clauses []string) {
	proof := &r.Proof
	switch {
	case len(proof.Details) > 0 || proof.Level == "" && r.PassedAt.IsZero():
	case proof.Level == run.Proven || proof.Level == run.Guarded:
		clauses = append(clauses, proof.Level.Meaning())
	case step.HasBlockingCommand():
		clauses = append(clauses, "its checks pass but show too little about the change")
	}
	if lines := proof.Lines.String(); lines != "" {
		clauses = append(clauses, lines)
	}
	if criteria := r.CriteriaOf(step); len(criteria) > 0 {
		clauses = append(clauses, "it meets "+tallyCriteria(criteria))
	}
	stands := func(f run.Finding) bool { return f.State == run.Confirmed || f.State == run.Unconfirmed }
	switch {
	case proof.Reviewer == "" || proof.Unreviewed != "" || slices.ContainsFunc(proof.Findings, stands):
	case countFixed(proof.Findings) > 0:
		clauses = append(clauses, "what the reviewer found is fixed")
	default:
		clauses = append(clauses, "the reviewer found nothing wrong")
	}
	return clauses
}

func factsOf(r *run.Run, step *timeline.Node) string {
	if r.Proof.Level == "" {
		return ""
	}
	return strings.TrimSpace(forPeople(listOf(evidenceOf(r, step))) + " " + caveatsOf(r.Proof))
}

// caveatsOf says in sentences what a proof does not rest on.
func caveatsOf(proof run.Proof) string {
	proof.Lines.Limit = "" // a note says that
	caveats := forPeople(strings.Join(proof.Caveats(), "; "))
	if proof.Unreviewed != "" {
		caveats += " Nobody reviewed it: " + proof.Unreviewed + "."
	}
	return strings.TrimSpace(caveats)
}

// verdictOnPlan heads the page of a plan that has no step left.
func verdictOnPlan(plan *planView, notes []*note) *verdict {
	v := &verdict{display: plan.Shown, Notes: notes}
	// The notes and the facts say in full what the reason only counts.
	v.Detail = withoutAgentAdvice(strings.Replace(v.Detail, run.JudgementOf(plan.Summary.Steps).String(), "", 1))
	if v.Alarms() && plan.Delivery.Checked() {
		v.Tone, v.Detail = warn, v.Detail+" It has work that you approved in spite of a warning."
	}
	facts := factsOfPlan(plan.Summary.Steps, coverageOf(&plan.Summary).Lines)
	if plan.HasNews() {
		v.Detail, facts = plan.PullRequest.News, slices.Insert(facts, 0, v.Detail)
	}
	stop := "."
	if v.Detail != sentence(v.Detail) { // it begins with the name of a branch
		stop = ":"
	}
	v.Label, v.Facts = sentence(v.Label)+stop, strings.Join(facts, " ")
	return v
}

// factsOfPlan says in sentences what was seen of a plan's steps, and by whom.
func factsOfPlan(steps []run.StepSummary, lines run.Lines) (facts []string) {
	const maxKeys = 8
	var byHuman, unreviewed, whyUnreviewed []string
	var criteria []run.Criterion
	var fixed int
	for _, step := range steps {
		proof := &step.Judged.Proof
		if step.ByHuman {
			byHuman = append(byHuman, step.Key)
		}
		if proof.Unreviewed != "" {
			unreviewed, whyUnreviewed = append(unreviewed, step.Key), run.Remark(whyUnreviewed, proof.Unreviewed)
		}
		criteria, fixed = append(criteria, step.Judged.CriteriaOf(&step.Node)...), fixed+countFixed(proof.Findings)
	}
	say := func(holds bool, format string, args ...any) {
		if holds {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	say(lines.Changed > 0, "%s.", lines)
	say(len(criteria) > 0, "It meets %s.", tallyCriteria(criteria))
	say(fixed > 0, "The reviewer found %s, now fixed.", plural(fixed, "bug"))
	say(len(unreviewed) > 0, "Nobody reviewed %s: %s.", text.List(unreviewed, maxKeys), listOf(whyUnreviewed))
	say(len(byHuman) > 0, "You approved %s.", text.List(byHuman, maxKeys))
	say(len(byHuman) < len(steps), "Gate approved %s without you.", plural(len(steps)-len(byHuman), "step"))
	return facts
}

// tallyCriteria reads "2 of 3 criteria".
func tallyCriteria(criteria []run.Criterion) string {
	met := slices.DeleteFunc(slices.Clone(criteria), func(c run.Criterion) bool { return c.State != run.Met })
	if len(criteria) == 1 {
		return fmt.Sprintf("%d of 1 criterion", len(met))
	}
	return fmt.Sprintf("%d of %d criteria", len(met), len(criteria))
}

func countFixed(findings []run.Finding) int {
	return len(slices.DeleteFunc(slices.Clone(findings), func(f run.Finding) bool { return f.State != run.Fixed }))
}
