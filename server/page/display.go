package page

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/project"
)

// A display is what the page says of a run, a step or a plan. This file alone decides that.
type display struct {
	Label  string
	Tone   tone
	Detail string // a sentence, if the label is not enough
}

// A tone is a class of the style sheet.
type tone string

const (
	quiet tone = ""
	busy  tone = "busy"
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
)

// NeedsHuman reports whether a step or a run cannot go on by itself.
func (d display) NeedsHuman() bool { return d.Tone == warn || d.Tone == bad }

// stalled labels a run that waits on its way to a runner or back.
const stalled = "stalled"

var (
	asking  = display{"asks you", warn, "The agent waits for your answer."}
	running = display{"running", busy, ""}
	queued  = display{"queued", quiet, "It waits for a free place among the runs that max_parallel allows."}
	landing = display{"landing", busy, "It has passed, and waits for its turn to go on the plan's branch."}
	merging = display{"landing", busy, "The plan's branch has moved, so the work is put on it and checked again."}
)

var phases = map[run.Phase]display{
	run.AwaitsAgent: queued,
	run.Working:     running,
	run.Requested:   queued,
	run.Preparing:   {"preparing", busy, "Its worktree is being made."},
	run.WithCaller:  {"claimed", busy, "Your own agent is doing it."},
	run.Submitted:   queued,
	run.UnderCheck:  {"checking", busy, ""},
	run.InLine:      landing,
	run.Approved:    landing,
	run.Moving:      landing,
	run.Behind:      merging,
	run.Merging:     merging,
	run.InReview:    {"review", warn, "It is ready for your review."},
	run.SentBack:    {"sent back", quiet, ""},
	run.Followed:    {"carried over", quiet, "You approved it, and a later run takes it to the plan's branch, which had moved."},
	run.Landed:      {"approved", good, ""},
	run.Lost:        {"lost", bad, "The plan's branch no longer holds its work."},
	run.Dropped:     {"dropped", quiet, ""},
	run.GaveUp:      {"failed", bad, "It has failed."},
	run.Stopped:     {"cancelled", bad, "It was cancelled."},
	run.Died:        {"interrupted", bad, "It was interrupted."},
}

// A situation is what decides how a project's work is displayed, at one moment.
type situation struct {
	runs   map[string]run.Run // the latest of each unfinished step, by their own ids
	holds  map[string]state.Hold
	asks   map[string]bool // by run
	served bool            // its jobs have an environment to run in
}

func situationOf(ctx context.Context, p *project.Project, line *timeline.Timeline) (*situation, error) {
	s := &situation{runs: map[string]run.Run{}, asks: map[string]bool{}, served: p.Host.HasEnv(ctx, p.ID)}
	return s, p.State.Read(ctx, func(tx *state.Tx) (err error) {
		for step := range line.Steps() {
			if step.RunID == "" || step.Status == timeline.Approved {
				continue
			}
			if s.runs[step.RunID], err = state.Runs.Get(tx, step.RunID); err != nil {
				return err
			}
		}
		questions, questionsErr := tx.OpenQuestions()
		for _, question := range questions {
			s.asks[question.RunID] = true
		}
		s.holds, err = tx.HoldsInForce()
		return errors.Join(questionsErr, err)
	})
}

func (s *situation) ofRun(r *run.Run) display {
	hold, held := s.holds[r.Provider]
	switch {
	case s.asks[r.ID]:
		return asking
	case !s.served && (r.Can(run.Start) || r.Queue != "" && r.Phase.HasWorker()):
		return display{"waiting", quiet, "It waits for a call from its project, whose environment it needs: run `gate status` in the repository."}
	case r.Waiting != "" && r.Phase.HasWorker():
		return display{stalled, quiet, "It stands still, and loses nothing: " + r.Waiting + "."}
	case held && r.Phase == run.AwaitsAgent:
		return heldUntil(r.Provider, hold.Until)
	case r.Queue != "" && r.Status == run.Queued:
		return display{queued.Label, quiet, "It waits for a free place among the steps that temporal.max_steps allows."}
	}
	return phases[r.Phase]
}

func heldUntil(agent string, until time.Time) display {
	return display{"held", quiet, fmt.Sprintf("%s has met a usage limit, so it is held until %s.", agent, when(until))}
}

func (s *situation) ofStep(line *timeline.Timeline, step *timeline.Node) display {
	r, started := s.runs[step.RunID]
	switch {
	case step.Status == timeline.Approved:
		return phases[run.Landed]
	case step.Withdrawn != "" && step.Status != timeline.Running && step.Status != timeline.Review:
		return display{"dropped", quiet, "It will not be done, because " + step.Withdrawn + "."}
	case started && (step.Status != timeline.Planned || r.Phase == run.SentBack):
		return s.ofRun(&r)
	case line.Status(step) == timeline.Ready && step.OnRequest:
		return display{"ready", quiet, "Its amendment was only accepted, so it waits for your agent to start it."}
	case line.Status(step) == timeline.Ready:
		return display{"ready", quiet, ""}
	}
	return display{"planned", quiet, "It may not start, because " + line.Blocker(step) + "."}
}

var deliveries = map[run.DeliveryState]display{
	run.DeliveryChecking:  {Label: "final check", Tone: busy},
	run.DeliveryFailing:   {Label: "failing", Tone: bad},
	run.DeliveryReady:     {Label: "ready to merge", Tone: good},
	run.DeliveryBehind:    {Label: "behind", Tone: warn},
	run.DeliveryConflicts: {Label: "conflicts", Tone: warn},
	run.DeliveryNeedsBase: {Label: "needs a base", Tone: warn},
	run.DeliveryMerged:    {Label: "merged", Tone: good},
	run.DeliveryEnded:     {Label: "ended"},
}

// familyOf names the plans whose steps make up a branch: those that collect on it, and those that they re-ground.
func familyOf(tx *state.Tx, branch string) (ids []string, err error) {
	plans, err := tx.OutlinesOn(branch)
	for _, plan := range plans {
		ids = slices.Concat(ids, []string{plan.ID}, plan.Supersedes)
	}
	return ids, err
}

// ofPlan displays an accepted plan. Successor is the plan that re-grounds it, if any.
func (s *situation) ofPlan(line *timeline.Timeline, family []string, delivery run.Delivery, successor *timeline.Request) display {
	if delivery.State == run.DeliveryEnded && successor != nil && successor.Status == timeline.Accepted {
		return display{Label: "replaced"}
	}
	if shown, settled := deliveries[delivery.State]; settled {
		shown.Detail = delivery.Reason
		return shown
	}
	var steps []display
	for step := range line.Steps() {
		if slices.Contains(family, step.PlanID) {
			steps = append(steps, s.ofStep(line, step))
		}
	}
	labelled := func(label string) func(display) bool { return func(step display) bool { return step.Label == label } }
	switch {
	case slices.ContainsFunc(steps, display.NeedsHuman):
		return display{"needs you", warn, delivery.Reason}
	case slices.ContainsFunc(steps, func(step display) bool { return step.Tone == busy }):
		return display{running.Label, busy, delivery.Reason}
	}
	for _, label := range []string{stalled, "held", "waiting", queued.Label} {
		if i := slices.IndexFunc(steps, labelled(label)); i >= 0 {
			return steps[i]
		}
	}
	return display{"idle", quiet, "Nothing is running. " + delivery.Reason}
}

func ofFinal(final run.FinalCheck, delivery run.Delivery) display {
	switch {
	case final.Pending():
		return display{Label: string(final.State), Tone: busy}
	case final.State == run.FinalFailed:
		return display{Label: "failed", Tone: bad}
	case final.Commit != delivery.Commit && delivery.Commit != "":
		return display{Label: "passed on another commit"}
	}
	return display{Label: "passed", Tone: good}
}

// ofRequest displays an amendment, or a plan that is not accepted.
func ofRequest(r *timeline.Request) display {
	switch {
	case r.ReplacedBy != "":
		return display{Label: "replaced"}
	case r.Status == timeline.Rejected && r.Error != "":
		return display{Label: "withdrawn", Detail: r.Error}
	case r.Status == timeline.Accepted:
		return display{Label: string(r.Status), Tone: good}
	case r.HeldAt(time.Now()):
		return heldUntil(r.Provenance.Drafter.Name, r.HeldUntil)
	case r.Open():
		return display{Label: string(r.Status), Tone: busy}
	}
	return display{Label: string(r.Status), Tone: bad}
}
