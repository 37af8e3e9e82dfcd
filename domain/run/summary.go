package run

import (
	"cmp"
	"regexp"
	"slices"

	"gate/domain/agent"
	"gate/domain/timeline"
)

// A Cost is what agents have reported of a plan.
type Cost struct {
	USD          *float64 `json:"costUsd,omitempty"` // absent while no agent has reported one
	InputTokens  int64    `json:"inputTokens"`
	OutputTokens int64    `json:"outputTokens"`
	Unknown      int      `json:"unknown"` // runs and drafts whose cost nobody reported
	// Reviewing is the reviewers' time, and their part of the rest.
	Reviewing Effort `json:"reviewing,omitzero"`
}

// Add counts the usage of one session.
func (c *Cost) Add(usage agent.Usage) {
	c.InputTokens, c.OutputTokens = c.InputTokens+usage.InputTokens, c.OutputTokens+usage.OutputTokens
	switch {
	case usage.CostUSD == 0:
		c.Unknown++
	case c.USD == nil:
		c.USD = &usage.CostUSD
	default:
		c.USD = new(*c.USD + usage.CostUSD)
	}
}

// AddRun counts a run in which an agent worked, be it Gate's or the caller.
func (c *Cost) AddRun(r *Run) {
	if r.Prompts > 0 || r.Usage != (agent.Usage{}) || !r.ExpiresAt.IsZero() {
		c.Add(r.Usage)
	}
	c.Reviewing = c.Reviewing.Plus(r.Reviewing.Usage, r.Reviewing.Took())
}

// A Summary is what a plan's branch holds.
type Summary struct {
	From, Tip string // the whole diff is between these
	Commits   int    // how many there are
	Steps     []StepSummary
	Dropped   []timeline.Node
	Others    []OtherCommit // that Gate did not make, or that somebody has changed since
	Checks    []timeline.Check
	Final     FinalCheck
	Cost      Cost
	Lines     Lines
	Untested  []Untested // the riskiest first
}

// Proven lists the steps of which the tests showed something.
func (s Summary) Proven() []StepSummary {
	return slices.DeleteFunc(slices.Clone(s.Steps), func(step StepSummary) bool { return step.Judged.Proof.Level == "" })
}

// A StepSummary is an approved step with the run that landed it.
type StepSummary struct {
	timeline.Node
	Run Run
	// Judged is the run whose work that was: the same, or the one that the human approved.
	Judged  Run
	ByHuman bool
	Account string // of what changed, and why
}

// Criteria returns the step's, as they were found.
func (s StepSummary) Criteria() []Criterion { return s.Judged.CriteriaOf(&s.Node) }

// Findings returns those of its review that are neither fixed nor refuted.
func (s StepSummary) Findings() []Finding {
	return slices.DeleteFunc(slices.Clone(s.Judged.Proof.Findings), func(f Finding) bool {
		return f.State == Fixed || f.State == Refuted
	})
}

// NoteLine matches "Note on NODE: words" in an agent's summary, with the Markdown that models put around it.
var NoteLine = regexp.MustCompile("(?im)^[-*_ \t]*note on [*`]*([^\\s`*]+?)[*`]*:[*_]*[ \t]+(\\S.*)$")

// AccountOf returns the latest word on a step's work as a whole. What is said of a repair serves only if there is none.
func AccountOf(attempts []Run) string {
	var account, summary string
	for _, r := range attempts {
		account, summary = cmp.Or(r.Account, account), cmp.Or(r.Summary, summary)
	}
	return cmp.Or(account, summary)
}

// SummariseStep takes a step's attempts, oldest first.
func SummariseStep(step timeline.Node, attempts []Run) StepSummary {
	s := StepSummary{Node: step, Run: attempts[len(attempts)-1], Account: AccountOf(attempts)}
	s.Judged = s.Run
	onlyMerged := s.Run.Endorsed != "" && len(s.Run.Review) == 0
	if i := slices.IndexFunc(attempts, func(r Run) bool { return r.ID == s.Run.ParentID }); i >= 0 && onlyMerged {
		s.Judged = attempts[i]
	}
	s.ByHuman = len(s.Judged.Review) > 0
	return s
}

// An OtherCommit is a commit on a plan's branch that is no step's.
type OtherCommit struct{ ID, Subject string }
