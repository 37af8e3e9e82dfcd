package run

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
	"gate/domain/timeline"
)

// A CriterionState says whether a step has done something that was asked of it.
type CriterionState string

// The states of a criterion.
const (
	Met      CriterionState = "met"
	Unmet    CriterionState = "unmet"
	Unjudged CriterionState = "unjudged"
)

// A Criterion is one of a step's, with how it stands at a commit.
type Criterion struct {
	timeline.Criterion
	State CriterionState `json:"state" jsonschema:"enum=met,enum=unmet,enum=unjudged"`
	// Reason is what was seen: by Gate or, for a criterion with neither test nor file, by the reviewer.
	Reason string `json:"reason,omitempty"`
	Sent   bool   `json:"sent,omitempty"` // to the author, as not met
}

// NeedsReviewer reports whether only the reviewer can judge it.
func (c Criterion) NeedsReviewer() bool { return c.Test == "" && c.File == "" }

// Find returns how a criterion stands among some that were judged.
func Find(judged []Criterion, asked timeline.Criterion) Criterion {
	if i := slices.IndexFunc(judged, func(c Criterion) bool { return c.Criterion == asked }); i >= 0 {
		return judged[i]
	}
	return Criterion{Criterion: asked, State: Unjudged}
}

// Unjudging returns criteria as they stand for a commit that has yet to be checked.
func Unjudging(judged []Criterion) (criteria []Criterion) {
	for _, c := range judged {
		criteria = append(criteria, Criterion{Criterion: c.Criterion, State: Unjudged, Sent: c.Sent})
	}
	return criteria
}

// CriteriaOf returns a step's criteria as the run has found them.
func (r *Run) CriteriaOf(step *timeline.Node) (criteria []Criterion) {
	for _, asked := range step.Criteria {
		criteria = append(criteria, Find(r.Criteria, asked))
	}
	return criteria
}

// Shortfalls says, of each of a step's criteria that was not seen to be met, why a human must look.
func Shortfalls(step *timeline.Node, judged []Criterion) (reasons []string) {
	for _, asked := range step.Criteria {
		switch c, words := Find(judged, asked), text.Head(text.Line(asked.Text), 300); c.State {
		case Unmet:
			reasons = append(reasons, fmt.Sprintf("The criterion %q is not met. %s", words, c.Reason))
		case Unjudged:
			reasons = append(reasons, strings.TrimSpace(fmt.Sprintf("The criterion %q is yours to judge. %s", words, c.Reason)))
		case Met:
		}
	}
	return reasons
}
