package jobs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gate/domain/fault"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/attempt"
	"gate/tools/project"
)

// A Sweep removes what Gate made, where that is saved elsewhere or holds no work.
type Sweep struct {
	DryRun bool
	LogAge time.Duration

	report SweepReport
}

// A SweepReport says what went and what stayed.
type SweepReport struct {
	Removed []string `json:"removed"`
	Kept    []Kept   `json:"kept"`
}

// Kept is something that a sweep left alone.
type Kept struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Run sweeps every project.
func (s *Sweep) Run(ctx context.Context, host *project.Host) (SweepReport, error) {
	if host.InRun != "" {
		return s.report, fault.New(fault.Forbidden, "cleaning up is not for an agent that Gate runs; leave it to the human")
	}
	if err := Reconcile(ctx, host); err != nil {
		return s.report, err
	}
	store, err := host.State(ctx)
	if err != nil {
		return s.report, err
	}
	records, err := state.Get(ctx, store, state.Projects.All)
	for _, record := range records {
		p, openErr := host.Open(ctx, record.ID)
		if openErr != nil {
			s.keep(record.Root, openErr.Error())
			continue
		}
		err = errors.Join(err, s.steps(ctx, p))
	}
	err = errors.Join(err, store.Read(ctx, func(tx *state.Tx) error { return s.leftovers(tx, host) }))
	return s.report, err
}

func (s *Sweep) keep(what, why string) { s.report.Kept = append(s.report.Kept, Kept{what, why}) }

func (s *Sweep) remove(what string, remove func() error) error {
	if !s.DryRun {
		if err := remove(); err != nil {
			return err
		}
	}
	s.report.Removed = append(s.report.Removed, what)
	return nil
}

func (s *Sweep) steps(ctx context.Context, p *project.Project) error {
	nodes, err := state.Get(ctx, p.State, func(tx *state.Tx) ([]timeline.Node, error) { return state.Nodes.Of(tx, p.ID) })
	for _, n := range nodes {
		if n.RunID != "" {
			if err := s.step(ctx, p, n.ID); err != nil {
				s.keep(p.Host.Home.Worktree(n.ID), err.Error())
			}
		}
	}
	return err
}

func (s *Sweep) step(ctx context.Context, p *project.Project, stepID string) error {
	// A worker holds this while it lives, so a new attempt waits for the sweep, or the sweep sees it.
	lock, err := proc.TryLock(attempt.WorktreeLock(p, stepID))
	if errors.Is(err, proc.ErrLocked) {
		s.keep(p.Host.Home.Worktree(stepID), "a run is using it")
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()
	var step timeline.Node
	var plan timeline.Request
	err = p.State.Read(ctx, func(tx *state.Tx) (err error) {
		if step, err = state.Nodes.Get(tx, stepID); err == nil {
			plan, err = state.Requests.Get(tx, step.PlanID)
		}
		return err
	})
	if err != nil {
		return err
	}
	worktree := attempt.WorktreeOf(p, stepID)
	if why, err := inUse(ctx, &worktree, &step); why != "" || err != nil {
		if why != "" {
			s.keep(worktree.Dir, why)
		}
		return err
	}
	if worktree.Ready {
		err = s.remove(worktree.Dir, func() error { return worktree.Discard(ctx, p) })
	} else if !s.DryRun {
		err = worktree.Discard(ctx, p) // at most the registration of a folder that was deleted by hand
	}
	if err != nil {
		return err
	}
	return s.branch(ctx, p, &step, plan.Branch)
}

// inUse says why a step's worktree must stay.
func inUse(ctx context.Context, worktree *attempt.Worktree, step *timeline.Node) (string, error) {
	if step.Status == timeline.Running || step.Status == timeline.Review {
		return step.Key + " has the status " + string(step.Status), nil
	}
	if !worktree.Ready {
		return "", nil
	}
	checkout, err := worktree.Checkout(ctx)
	if err != nil {
		return "", err
	}
	nested, err := worktree.Nested(ctx)
	switch unsaved := append(worktree.Stranded(checkout, step.Files), nested...); {
	case !worktree.Clean(checkout):
		return "it has uncommitted work of " + step.Key, err
	case len(unsaved) > 0:
		return "it has what git ignores or keeps in another repository: " + text.List(unsaved, 5), err
	case checkout.Branch != attempt.BranchOf(step):
		return "it was switched to " + checkout.Branch, err
	}
	return "", err
}

func (s *Sweep) branch(ctx context.Context, p *project.Project, step *timeline.Node, planBranch string) error {
	branch := attempt.BranchOf(step)
	tip, err := p.Repo.Tip(ctx, branch)
	if tip == "" || err != nil {
		return err
	}
	saved, err := attempt.OnBranch(ctx, p, planBranch, tip)
	if err == nil && !saved {
		saved, err = p.Repo.Contains(ctx, "HEAD", tip) // the plan was merged, and its branch deleted
	}
	dir, dirErr := p.Repo.CheckedOutAt(ctx, branch)
	switch {
	case err != nil || dirErr != nil:
		return errors.Join(err, dirErr)
	case !saved:
		s.keep("branch "+branch, "it has commits of "+step.Key+" that are nowhere else")
	case dir != "" && (!s.DryRun || filepath.Base(dir) != step.ID):
		s.keep("branch "+branch, "it is checked out at "+dir)
	default:
		return s.remove("branch "+branch, func() error {
			_, err := p.Repo.Swap(ctx, branch, tip, "")
			return err
		})
	}
	return nil
}

// leftovers removes the old transcripts and the locks of jobs that have ended.
func (s *Sweep) leftovers(tx *state.Tx, host *project.Host) error {
	logs, err := os.ReadDir(host.Home.LogDir())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, log := range logs {
		jobID := strings.TrimSuffix(log.Name(), ".log")
		r, notRun := state.Runs.Get(tx, jobID)
		request, notDraft := state.Requests.Get(tx, jobID)
		ended := notRun == nil && r.Status.Ended() || notDraft == nil && request.Status != timeline.Drafting
		info, infoErr := log.Info()
		if !ended || infoErr != nil || time.Since(info.ModTime()) < s.LogAge || proc.Held(host.Home.Lock(jobID)) {
			continue
		}
		err = errors.Join(err, s.remove(host.Home.Log(jobID), func() error {
			return errors.Join(os.Remove(host.Home.Log(jobID)), os.RemoveAll(host.Home.Lock(jobID)), os.RemoveAll(host.Home.Scratch(jobID)))
		}))
	}
	return err
}
