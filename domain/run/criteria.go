package run

import (
	"slices"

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
}

// CriteriaOf returns a step's criteria as the run has found them.
func (r *Run) CriteriaOf(step *timeline.Node) (criteria []Criterion) {
	for _, asked := range step.Criteria {
		found := Criterion{Criterion: asked, State: Unjudged}
		if i := slices.IndexFunc(r.Criteria, func(c Criterion) bool { return c.Criterion == asked }); i >= 0 {
			found = r.Criteria[i]
		}
		criteria = append(criteria, found)
	}
	return criteria
}
