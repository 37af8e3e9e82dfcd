package jobs

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/prompt"
	"gate/domain/run"
	"gate/domain/schema"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/execute"
	"gate/tools/grounding"
)

// isBadAnswer reports a fault of an answer, as against one of the agent. It is worth asking again.
func isBadAnswer(err error) bool {
	return err != nil && slices.Contains([]fault.Code{
		fault.ProviderOutputInvalid, fault.ProviderOutputIncomplete, fault.PlanInvalid, fault.ExpansionConflict,
	}, fault.From(err).Code)
}

// runDraft has an agent write a plan, in a throwaway folder and from the capsule alone.
func runDraft(ctx context.Context, w *worker) (conclusion, error) {
	request, err := state.Requests.Load(ctx, w.p.State, w.job.ID)
	if err != nil {
		return nil, err
	}
	question, err := state.Get(ctx, w.p.State, func(tx *state.Tx) (string, error) {
		return draftPrompt(tx, &request, w.p.Settings())
	})
	if err != nil {
		return nil, err
	}
	drafter, err := startDrafter(ctx, w, &request)
	if err != nil {
		return nil, err
	}
	defer drafter.Close()

	ask := func(question string) error {
		answer, err := drafter.Say(ctx, question)
		if err != nil {
			return err
		}
		plan, problems, err := timeline.ReadAnswer(answer)
		if err != nil {
			return err
		}
		return grounding.Plan(ctx, w.p, &request, plan, problems...)
	}
	if err = ask(question); isBadAnswer(err) {
		w.log.Note("Asking again: %v", err)
		err = ask(prompt.Redraft(err))
	}
	if isBadAnswer(err) { // its advice was for the drafter
		bad := fault.From(err)
		err = fault.New(bad.Code, "%s failed twice: %s; try again, or with another agent or model",
			request.Provenance.Drafter.Name, bad.Problem)
	}
	request.Provenance.Usage = drafter.Total().Usage
	if fault.Is(err, fault.ProviderUsageLimit) && request.Holds < run.MaxHolds {
		w.log.Note("Back in the queue: %v", w.log.MaskFault(err))
		reset, usual := fault.From(err).RetryAt, w.p.Config.Limits.UsageHold.Duration()
		return func(tx *state.Tx) error {
			return engine.HoldDraft(tx, request.ID, request.Provenance.Usage, reset, usual)
		}, nil
	}
	if err != nil {
		return nil, err
	}
	return func(tx *state.Tx) error { return engine.FinishDraft(tx, request) }, nil
}

func startDrafter(ctx context.Context, w *worker, request *timeline.Request) (*execute.Conversation, error) {
	folder := w.p.Host.Home.Scratch(request.ID)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	contract, err := json.Marshal(schema.Strict(timeline.Contract()))
	if err != nil {
		return nil, err
	}
	return w.machine.Converse(ctx, agent.Request{
		Profile: request.Provenance.Drafter, Dir: folder, Job: request.ID, Schema: contract,
		Permit: func(_ context.Context, permission agent.Permission) bool { return permission.Action == agent.Read },
	}, w.p.Config.Limits, execute.Tally{Usage: request.Provenance.Usage})
}

func draftPrompt(tx *state.Tx, request *timeline.Request, settings config.Project) (string, error) {
	basis, err := state.Capsules.Get(tx, request.Provenance.CapsuleID)
	if err != nil {
		return "", err
	}
	line, err := tx.Timeline(request.ProjectID)
	if err != nil {
		return "", err
	}
	target := request.Target()
	draft := prompt.Draft{Goal: request.Goal, Capsule: basis.Text, Milestone: line.Node(target.MilestoneID)}
	set, _, err := engine.ChecksOf(tx, request, settings)
	if err != nil {
		return "", err
	}
	draft.Checks = set.Checks
	for step := range line.Steps() {
		related := step.MilestoneID == target.MilestoneID || slices.Contains(target.Supersedes, step.PlanID)
		if related && len(draft.Existing) < maxListed {
			draft.Existing = append(draft.Existing, step)
		}
	}
	earlier, err := tx.RequestsFor(request.SourceID)
	for _, r := range earlier {
		if r.Feedback != "" {
			draft.Feedback = append(draft.Feedback, r.Feedback)
		}
	}
	return draft.String(), err
}

func draftWanted(tx *state.Tx, job state.Job) (bool, error) {
	request, err := tx.Outline(job.ID)
	return request.Status == timeline.Drafting, err
}

func abandonDraft(tx *state.Tx, job state.Job, _ run.Verb, cause error) error {
	return engine.FailDraft(tx, job.ID, cause)
}
