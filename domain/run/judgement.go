package run

import (
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
)

// maxJudgedBytes bounds each text of a [Judgement]. The step's run has the whole.
const maxJudgedBytes = 300

// A Judgement is what the criteria and the reviews of a branch's steps have come to. Each Step is a key.
type Judgement struct {
	Criteria   []StepCriterion  `json:"criteria,omitempty"` // those that are met come last
	Findings   []StepFinding    `json:"findings,omitempty"` // that are left to read
	Unreviewed []UnreviewedStep `json:"unreviewed,omitempty"`
	Untouched  []UntouchedFile  `json:"untouched,omitempty"`
}

// A StepCriterion is a criterion with its state.
type StepCriterion struct {
	Step  string         `json:"step"`
	Text  string         `json:"text"`
	State CriterionState `json:"state" jsonschema:"enum=met,enum=unmet,enum=unjudged"`
}

// A StepFinding is a finding without its test.
type StepFinding struct {
	Step        string       `json:"step"`
	Path        string       `json:"path,omitempty"`
	Line        int          `json:"line,omitempty"`
	Message     string       `json:"message"`
	State       FindingState `json:"state" jsonschema:"enum=confirmed,enum=unconfirmed"`
	Preexisting bool         `json:"preexisting,omitempty"`
}

// An UnreviewedStep called for a reviewer, and had none.
type UnreviewedStep struct {
	Step   string `json:"step"`
	Reason string `json:"reason"`
}

// An UntouchedFile is one that a step named, and did not change.
type UntouchedFile struct {
	Step string `json:"step"`
	Path string `json:"path"`
}

// JudgementOf gathers that of some steps.
func JudgementOf(steps []StepSummary) (j Judgement) {
	var met []StepCriterion
	for _, step := range steps {
		for _, c := range step.Criteria() {
			if criterion := (StepCriterion{step.Key, text.Head(c.Text, maxJudgedBytes), c.State}); c.State == Met {
				met = append(met, criterion)
			} else {
				j.Criteria = append(j.Criteria, criterion)
			}
		}
		for _, f := range step.Findings() {
			message := text.Head(f.Message, maxJudgedBytes)
			j.Findings = append(j.Findings, StepFinding{step.Key, f.Path, f.Line, message, f.State, f.Preexisting})
		}
		if reason := step.Judged.Proof.Unreviewed; reason != "" {
			j.Unreviewed = append(j.Unreviewed, UnreviewedStep{step.Key, text.Head(reason, maxJudgedBytes)})
		}
		for _, path := range step.Judged.Proof.Untouched {
			j.Untouched = append(j.Untouched, UntouchedFile{step.Key, path})
		}
	}
	j.Criteria = append(j.Criteria, met...)
	return j
}

// String says in a few sentences what of it a person should know before merging. It is empty if there is nothing.
func (j Judgement) String() string {
	var sentences, unreviewed, untouched []string
	if open := slices.DeleteFunc(slices.Clone(j.Criteria), func(c StepCriterion) bool { return c.State == Met }); len(open) > 0 {
		sentences = append(sentences, fmt.Sprintf("Criteria not seen to be met: %d of %d.", len(open), len(j.Criteria)))
	}
	if len(j.Findings) > 0 {
		sentences = append(sentences, fmt.Sprintf("Findings left to read: %d.", len(j.Findings)))
	}
	for _, u := range j.Unreviewed {
		unreviewed = append(unreviewed, u.Step)
	}
	if len(unreviewed) > 0 {
		sentences = append(sentences, "Nobody reviewed "+text.List(unreviewed, 5)+".")
	}
	for _, u := range j.Untouched {
		untouched = append(untouched, u.Path+" ("+u.Step+")")
	}
	if len(untouched) > 0 {
		sentences = append(sentences, "Named and not changed: "+text.List(untouched, 5)+".")
	}
	return strings.Join(sentences, " ")
}
