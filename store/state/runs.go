package state

import (
	"cmp"
	"slices"
	"time"

	"gate/domain/pull"
	"gate/domain/run"
)

// The tables of running.
var (
	Runs      = Table[run.Run]{"runs", "run", "timeline_get shows each step's runId"}
	Evidence  = Table[run.Evidence]{"evidence", "evidence", "run_get lists it"}
	Questions = Table[run.Question]{"questions", "question", "reload the page"}
	Jobs      = Table[Job]{"jobs", "job", "it has ended"}
	Holds     = Table[Hold]{name: "holds", noun: "hold"}
	Branches  = Table[run.Branch]{"branches", "plan's branch", "it is made when the plan is accepted"}
)

// A Job exists from the claim of a worker until its processes are known to be gone.
type Job struct {
	Kind      JobKind `json:"kind"`
	ID        string  `json:"id"` // of the run, the final check, the trial, or the planning request that it drafts
	ProjectID string  `json:"projectId"`
	StepID    string  `json:"stepId,omitempty"` // of a run
	Branch    string  `json:"branch,omitempty"` // of a final check or a pull request
	PlanID    string  `json:"planId,omitempty"` // of a trial

	// Workflow is the id in Temporal of a remote step.
	Workflow string `json:"workflow,omitempty"`
	Sent     bool   `json:"sent,omitempty"`  // the workflow has been started
	Heard    int64  `json:"heard,omitempty"` // the last event of its history that has taken effect
}

// A JobKind says what a job does.
type JobKind string

// The kinds of job.
const (
	DraftJob       JobKind = "draft"
	StepJob        JobKind = "step"
	RemoteStepJob  JobKind = "remote-step" // its work is on a runner
	FinalCheckJob  JobKind = "final-check"
	TrialJob       JobKind = "trial"        // of a proposal's checks
	PullRequestJob JobKind = "pull-request" // one look at it
)

// A Hold keeps an agent's runs in the queue until its usage limit may have lifted.
type Hold struct {
	Provider string    `json:"id"`
	Until    time.Time `json:"until"`
	Reason   string    `json:"reason"`
}

// ActiveRuns lists the runs of every project that have not ended.
func (t *Tx) ActiveRuns() ([]run.Run, error) {
	return Runs.query(t, "INDEXED BY one_active_run_for_a_step WHERE active ORDER BY seq")
}

// Landing lists the runs of every project that are in a landing queue, in their order.
func (t *Tx) Landing() ([]run.Run, error) {
	runs, err := Runs.query(t,
		"INDEXED BY runs_landing WHERE phase IN ('in-line', 'approved', 'behind', 'merging', 'moving')")
	slices.SortStableFunc(runs, func(a, b run.Run) int {
		return cmp.Or(a.PassedAt.Compare(b.PassedAt), cmp.Compare(a.ID, b.ID))
	})
	return runs, err
}

// DueBranches lists the branches of every project whose final check may have something to do.
func (t *Tx) DueBranches() ([]run.Branch, error) {
	return Branches.query(t, "INDEXED BY branches_due WHERE due ORDER BY seq")
}

// Undelivered lists a project's branches that are not known to be merged or stopped,
// and have no step left but perhaps one to finish them.
func (t *Tx) Undelivered(projectID string) ([]run.Branch, error) {
	return Branches.where(t, `project = ?1 AND body ->> 'stopped' IS NULL
		AND coalesce(body ->> 'merged' != body ->> 'tip', TRUE) AND id NOT IN (
			SELECT branch FROM requests WHERE id IN (SELECT plan FROM nodes INDEXED BY nodes_unfinished
				WHERE project = ?1 AND milestone IS NOT NULL AND status != 'approved'
					AND body ->> 'withdrawn' IS NULL AND body ->> 'finishing' IS NULL))`, projectID)
}

// RunsOfStep lists a step's attempts.
func (t *Tx) RunsOfStep(stepID string) ([]run.Run, error) { return Runs.where(t, "step = ?", stepID) }

// RunsOfPlan lists the attempts at a plan's steps.
func (t *Tx) RunsOfPlan(planID string) ([]run.Run, error) { return Runs.where(t, "plan = ?", planID) }

// EvidenceOfStep lists the evidence of all of a step's attempts.
func (t *Tx) EvidenceOfStep(stepID string) ([]run.Evidence, error) {
	return Evidence.where(t, "step = ?", stepID)
}

// OpenQuestions lists the questions of every project that wait for an answer.
func (t *Tx) OpenQuestions() ([]run.Question, error) { return Questions.where(t, "answer IS NULL") }

// AnswersOf lists the questions of a run that the human has answered in words.
func (t *Tx) AnswersOf(runID string) ([]run.Question, error) {
	return Questions.where(t, "answer = ? AND body ->> 'runId' = ?", string(run.Answered), runID)
}

// QuestionsOf lists the open questions of one run.
func (t *Tx) QuestionsOf(runID string) ([]run.Question, error) {
	return Questions.where(t, "answer IS NULL AND body ->> 'runId' = ?", runID)
}

// HoldsInForce returns the holds that have not run out, by provider.
func (t *Tx) HoldsInForce() (map[string]Hold, error) {
	all, err := Holds.All(t)
	holds := make(map[string]Hold)
	for _, hold := range all {
		if hold.Until.After(t.Now) {
			holds[hold.Provider] = hold
		}
	}
	return holds, err
}

// Busy reports whether any job is under way or still to come.
func (t *Tx) Busy() (bool, error) { return t.holds(busy) }

// Pending reports whether any job or decision is, or a pull request has had news lately.
func (t *Tx) Pending() (bool, error) {
	return t.holds(busy+` OR EXISTS (SELECT 1 FROM requests WHERE status = 'proposed')
		OR EXISTS (SELECT 1 FROM nodes WHERE status = 'review') OR `+hasNews, t.Now.Add(-pull.QuietAfter).Unix())
}

const busy = `EXISTS (SELECT 1 FROM jobs) OR EXISTS (SELECT 1 FROM runs WHERE active)
	OR EXISTS (SELECT 1 FROM requests WHERE status = 'drafting') OR EXISTS (SELECT 1 FROM branches WHERE due)`

func (t *Tx) holds(condition string, args ...any) (holds bool, err error) {
	err = t.tx.QueryRowContext(t.ctx, "SELECT "+condition, args...).Scan(&holds)
	return holds, err
}
