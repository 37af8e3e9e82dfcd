package jobs

import (
	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
)

// A schedule is what may start at one moment.
type schedule struct {
	starts    []start
	exhausted []string // plans that have no step left to start

	capacity   run.Capacity
	freeDrafts int
	busy       map[string]bool // the steps and other jobs that have a worker
	hasEnv     func(projectID string) bool
}

// A start is a job that may have a worker now.
type start struct {
	state.Job
	planID string
	begin  func(*state.Tx) error // records that its work has begun
}

func (s *schedule) empty() bool { return len(s.starts)+len(s.exhausted) == 0 }

func newSchedule(tx *state.Tx, settings config.Config, hasEnv func(projectID string) bool) (*schedule, error) {
	s := &schedule{
		capacity: run.Capacity{
			Local: settings.MaxParallel, Remote: settings.Temporal.MaxSteps, Held: map[string]bool{},
		},
		freeDrafts: settings.MaxParallel,
		busy:       map[string]bool{},
		hasEnv:     hasEnv,
	}
	// The order is that of priority: what waits already comes before a step that would start by itself.
	for _, fill := range []func(*state.Tx) error{
		s.countTaken, s.addDrafts, s.addTrials, s.addFinals, s.addLooks, s.addRuns, s.addReadySteps,
	} {
		if err := fill(tx); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// countTaken takes away the places of the jobs under way, and the agents that have met a usage limit.
func (s *schedule) countTaken(tx *state.Tx) error {
	jobs, err := state.Jobs.All(tx)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		s.busy[job.ID] = true
		switch job.Kind {
		case state.DraftJob:
			s.freeDrafts--
		case state.RemoteStepJob:
			s.busy[job.StepID] = true
			s.capacity.Remote--
		case state.StepJob:
			r, err := state.Runs.Get(tx, job.ID)
			if err != nil {
				return err
			}
			s.busy[job.StepID] = true
			s.capacity.Occupy(&r) // one that has ended keeps its place until its processes are gone
		}
	}
	holds, err := tx.HoldsInForce()
	for provider := range holds {
		s.capacity.Held[provider] = true
	}
	return err
}

// add reports whether the job is to start.
func (s *schedule) add(job state.Job, planID string, begin func(*state.Tx) error) bool {
	if s.busy[job.ID] || !s.hasEnv(job.ProjectID) {
		return false
	}
	s.starts = append(s.starts, start{job, planID, begin})
	return true
}

func (s *schedule) addDrafts(tx *state.Tx) error {
	drafts, err := tx.RequestsWith(timeline.Drafting)
	for _, draft := range drafts {
		if s.freeDrafts <= 0 || draft.HeldAt(tx.Now) {
			continue
		}
		job := state.Job{Kind: state.DraftJob, ID: draft.ID, ProjectID: draft.ProjectID}
		if s.add(job, draft.ID, func(*state.Tx) error { return nil }) {
			s.freeDrafts--
		}
	}
	return err
}

func (s *schedule) addTrials(tx *state.Tx) error {
	plans, err := tx.AwaitingTrial()
	for _, plan := range plans {
		job := state.Job{Kind: state.TrialJob, ID: plan.Trial.ID, ProjectID: plan.ProjectID, PlanID: plan.ID}
		s.add(job, plan.ID, func(*state.Tx) error { return nil })
	}
	return err
}

func (s *schedule) addFinals(tx *state.Tx) error {
	branches, err := tx.DueBranches()
	for _, b := range branches {
		if b.Final.State != run.FinalQueued {
			continue
		}
		job := state.Job{Kind: state.FinalCheckJob, ID: b.Final.ID, ProjectID: b.ProjectID, Branch: b.Name}
		s.add(job, b.PlanID, func(tx *state.Tx) error { return engine.StartFinal(tx, b.Name, b.Final.ID) })
	}
	return err
}

func (s *schedule) addLooks(tx *state.Tx) error {
	due, err := tx.DueLooks()
	for _, r := range due {
		job := state.Job{Kind: state.PullRequestJob, ID: engine.LookID(r.PlanID), ProjectID: r.ProjectID, Branch: r.Branch}
		s.add(job, r.PlanID, func(*state.Tx) error { return nil })
	}
	return err
}

func (s *schedule) addRuns(tx *state.Tx) error {
	runs, err := tx.ActiveRuns()
	for _, r := range runs {
		if r.Phase == run.AwaitsAgent && s.capacity.Room(r.Queue) > 0 {
			agents, err := agentsOf(tx, &r)
			if err != nil {
				return err
			}
			r.Provider = s.capacity.AgentFor(&r, agents)
		}
		s.admit(&r, func(tx *state.Tx) error {
			_, err := engine.Apply(tx, r.ID, run.Event{Verb: run.Start, Agent: r.Provider})
			return err
		})
	}
	return err
}

// agentsOf returns the agents that may do a run's step.
func agentsOf(tx *state.Tx, r *run.Run) ([]agent.Profile, error) {
	plan, err := tx.Outline(r.PlanID)
	if err != nil {
		return nil, err
	}
	step, err := state.Nodes.Get(tx, r.StepID)
	return plan.AgentsOf(&step), err
}

// admit adds the job of a run that waits for a worker, if there is a place for it.
func (s *schedule) admit(r *run.Run, begin func(*state.Tx) error) {
	left := s.capacity
	if s.busy[r.StepID] || !left.Admit(r) {
		return
	}
	job := state.Job{Kind: state.StepJob, ID: r.ID, ProjectID: r.ProjectID, StepID: r.StepID}
	if r.Phase == run.AwaitsAgent && r.Queue != "" {
		job.Kind, job.Workflow = state.RemoteStepJob, newWorkflowID(r.ID)
	}
	if s.add(job, r.PlanID, begin) {
		s.capacity = left
	}
}

// addReadySteps fills the free places with steps of the plans that run by themselves.
func (s *schedule) addReadySteps(tx *state.Tx) error {
	marks, err := state.AutoRuns.All(tx)
	if err != nil {
		return err
	}
	timelines := map[string]*timeline.Timeline{}
	for _, mark := range marks {
		plan, err := tx.Outline(mark.ID)
		if err != nil {
			return err
		}
		if s.capacity.Room(plan.Runners.Queue) <= 0 {
			continue
		}
		if timelines[plan.ProjectID] == nil {
			if timelines[plan.ProjectID], err = tx.Unfinished(plan.ProjectID); err != nil {
				return err
			}
		}
		s.addStepsOf(timelines[plan.ProjectID], &plan)
	}
	return nil
}

func (s *schedule) addStepsOf(line *timeline.Timeline, plan *timeline.Request) {
	exhausted := true
	room := s.capacity.Room(plan.Runners.Queue)
	for step := range line.Steps() {
		if step.PlanID != plan.ID || step.Status != timeline.Planned || step.OnRequest {
			continue
		}
		exhausted = false
		if room == 0 || line.Blocker(step) != "" {
			continue
		}
		own := plan.AgentOf(step).Name
		// Its run is stored only once it has a worker.
		r := &run.Run{
			ID: engine.NewRunID(), ProjectID: plan.ProjectID, PlanID: plan.ID, StepID: step.ID,
			Phase: run.AwaitsAgent, Provider: own, Runners: plan.Runners,
		}
		// A step whose agents are all held leaves its place to one with another.
		if r.Provider = s.capacity.AgentFor(r, plan.AgentsOf(step)); !s.capacity.Held[r.Provider] {
			room--
			s.admit(r, func(tx *state.Tx) error { return engine.AutoStart(tx, step, own, r.Provider, r.ID) })
		}
	}
	if exhausted {
		s.exhausted = append(s.exhausted, plan.ID)
	}
}
