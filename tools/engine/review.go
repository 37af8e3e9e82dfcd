package engine

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"gate/domain/agent"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
)

// Approve puts a run that the human has reviewed in the landing queue.
func Approve(tx *state.Tx, runID string) error {
	r, step, err := runWithStep(tx, runID)
	if err != nil {
		return err
	}
	// The decision is evidence for each gate that was the human's, or else for the step as a whole.
	var gateIDs []string
	for _, gate := range step.Gates {
		if gate.Command == "" {
			gateIDs = append(gateIDs, gate.ID)
		}
	}
	if len(gateIDs) == 0 {
		gateIDs = []string{""}
	}
	for _, gateID := range gateIDs {
		approval := run.Evidence{GateID: gateID, Source: run.ByHuman, Commit: r.Commit, Files: step.Files, Passed: true}
		if err := AddEvidence(tx, &r, approval); err != nil {
			return err
		}
	}
	_, err = apply(tx, r, run.Event{Verb: run.Approve})
	return err
}

// SendBack has a step in review done again, with the human's feedback in the brief.
func SendBack(tx *state.Tx, runID, feedback string) error {
	r, step, err := runWithStep(tx, runID)
	if err != nil {
		return err
	}
	if err := tx.Record(r.ProjectID, "step.changes.requested", step.ID, feedback); err != nil {
		return err
	}
	if _, err := apply(tx, r, run.Event{Verb: run.SendBack, Text: feedback}); err != nil {
		return err
	}
	plan, err := tx.Outline(r.PlanID)
	if err != nil {
		return err
	}
	if plan.Agent.Name == "" || step.Withdrawn != "" {
		return nil // with no agent, whoever claims it next is given the feedback
	}
	_, err = Queue(tx, &step, plan.AgentOf(&step).Name)
	return err
}

// Retry follows a run that has ended by a new attempt, however many have failed.
// The plan goes on with that agent or, if the step has its own, only the step does.
func Retry(tx *state.Tx, runID string, profile agent.Profile, feedback string) error {
	r, step, err := runWithStep(tx, runID)
	if err != nil {
		return err
	}
	plan, err := state.Requests.Get(tx, r.PlanID)
	if err != nil {
		return err
	}
	r.Feedback, step.Failures = feedback, 0
	if step.Agent.Name != "" {
		step.Agent = profile
	} else {
		plan.Agent = profile
	}
	if err := errors.Join(state.Runs.Put(tx, r), state.Nodes.Put(tx, step), state.Requests.Put(tx, plan)); err != nil {
		return err
	}
	_, err = Queue(tx, &step, profile.Name)
	return err
}

// Recheck makes an attempt that commits and checks a step's worktree as it is, with no agent.
func Recheck(tx *state.Tx, step *timeline.Node) error {
	r, err := newCheckRun(tx, step)
	if err != nil {
		return err
	}
	r.Recheck = true
	_, err = apply(tx, r, run.Event{Verb: run.Submit})
	return err
}

// Waive does without one of a step's checks, for a reason that stays in its record, and runs the others again.
func Waive(tx *state.Tx, stepID, gateID, reason string) error {
	step, err := state.Nodes.Get(tx, stepID)
	if err != nil {
		return err
	}
	isIt, gates := func(gate timeline.Check) bool { return gate.ID == gateID }, step.Gates
	if slices.ContainsFunc(step.ProjectChecks, isIt) {
		gates = step.ProjectChecks
	}
	i := slices.IndexFunc(gates, isIt)
	if i < 0 {
		return fault.New(fault.NotFound, "%s has no check %q; reload the page", step.Key, gateID)
	}
	gates[i].Waived = reason
	if err := state.Nodes.Put(tx, step); err != nil {
		return err
	}
	if err := tx.Record(step.ProjectID, "step.check.waived", step.ID, gates[i].Title+": "+reason); err != nil {
		return err
	}
	last, err := state.Runs.Get(tx, step.RunID)
	if err != nil {
		return err
	}
	// The check may have kept the step's first agent from starting, so that there is no work yet.
	if last.Provider != "" && last.ParentID == "" && last.Prompts == 0 && last.Commit == "" {
		_, err = Queue(tx, &step, last.Provider)
		return err
	}
	return Recheck(tx, &step)
}

// NewEvidenceID returns the id for evidence that is yet to be stored.
func NewEvidenceID() string { return state.NewID("evd") }

// AddEvidence stores evidence of a run, under a new id unless it has one.
func AddEvidence(tx *state.Tx, r *run.Run, e run.Evidence) error {
	e.ID = cmp.Or(e.ID, NewEvidenceID())
	e.ProjectID, e.StepID, e.RunID, e.At = r.ProjectID, r.StepID, r.ID, tx.Now
	if err := state.Evidence.Put(tx, e); err != nil {
		return err
	}
	event := "evidence.failed"
	if e.Source == run.ByAgent {
		event = "evidence.submitted"
	} else if e.Passed {
		event = "evidence.passed"
	}
	return tx.Record(e.ProjectID, event, e.ID, cmp.Or(e.Command, "by the "+string(e.Source)))
}

// Ask holds an agent's question until the human answers, or the time is up.
func Ask(tx *state.Tx, runID string, question run.Question, timeout time.Duration) (run.Question, error) {
	r, err := Active(tx, runID)
	if err != nil {
		return question, err
	}
	question.ID, question.ProjectID, question.RunID = state.NewID("ask"), r.ProjectID, r.ID
	question.ExpiresAt = tx.Now.Add(timeout)
	if err := state.Questions.Put(tx, question); err != nil {
		return question, err
	}
	return question, tx.Record(r.ProjectID, question.Event("held"), r.ID, question.Title)
}

// Answer settles a question unless it is settled already, and returns the reply that stands.
func Answer(tx *state.Tx, questionID string, reply run.Reply) (run.Reply, error) {
	question, err := state.Questions.Get(tx, questionID)
	if err != nil || question.Answer != "" {
		return question.Reply, err
	}
	question.Reply = reply
	if err := state.Questions.Put(tx, question); err != nil {
		return run.Reply{}, err
	}
	return reply, tx.Record(question.ProjectID, question.Event(string(reply.Answer)), question.RunID, question.Title)
}

// ExpireQuestions refuses all that a run has asked and the human has not answered.
func ExpireQuestions(tx *state.Tx, runID string) error {
	open, err := tx.QuestionsOf(runID)
	if err != nil {
		return err
	}
	for _, question := range open {
		if _, err := Answer(tx, question.ID, run.Reply{Answer: run.Expired}); err != nil {
			return err
		}
	}
	return nil
}
