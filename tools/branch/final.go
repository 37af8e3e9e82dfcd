package branch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gate/domain/fault"
	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

// Advance does what is due on a branch: it queues the final check, or takes the result of one that has passed.
func Advance(ctx context.Context, p *project.Project, name string) error {
	seen, err := state.Branches.Load(ctx, p.State, name)
	if err != nil || !seen.Due {
		return err
	}
	return withStatus(ctx, p, name, func(b *locked, s *Status) error {
		if err := b.advance(ctx, s); err != nil {
			return err
		}
		// The mark goes last, so that the next process does whatever a crash or a failure has cut short.
		return b.write(ctx, func(tx *state.Tx) error { return engine.ClearDue(tx, &seen) })
	})
}

func (b *locked) advance(ctx context.Context, s *Status) error {
	final, wanted := s.Record.Final, s.State == run.DeliveryChecking
	switch {
	case !wanted && final.Pending():
		return b.setFinal(ctx, run.FinalCheck{}) // its worker sees that, and stops
	case !wanted:
		return nil
	case !s.isCurrent(final):
		return b.queueFinal(ctx, s)
	case final.Pending():
		return nil
	}
	return b.moveToChecked(ctx, s)
}

func (b *locked) queueFinal(ctx context.Context, s *Status) error {
	final := run.FinalCheck{
		ID: engine.NewFinalID(), State: run.FinalQueued, Onto: s.Commit, Digest: run.FinalDigest(s.gates, s.lacking),
	}
	untried, caveats, err := s.untried(ctx, s.Commit)
	if err != nil {
		return err
	}
	coverage, known, err := s.coverage(ctx, s.Commit)
	if err != nil {
		return err
	}
	// One that is pushed gets a worker all the same, which looks at its remote.
	if len(untried) == 0 && len(s.lacking) == 0 && known && !s.followed() {
		final.State, final.Commit, final.Caveats, final.Coverage = run.FinalPassed, s.Commit, caveats, coverage
	}
	return b.setFinal(ctx, final)
}

// untried lists the plan's commands, without those that a step has run on that very commit in a pristine worktree.
// The caveats are those of the commands that it leaves out.
func (s *Status) untried(ctx context.Context, commit string) (gates []timeline.Check, caveats []string, err error) {
	passed := map[string]run.Evidence{} // by command
	err = s.p.State.Read(ctx, func(tx *state.Tx) error {
		for _, step := range s.Steps {
			if step.Commit != commit {
				continue
			}
			r, err := state.Runs.Get(tx, step.RunID)
			if err != nil {
				return err
			}
			evidence, err := tx.EvidenceOfStep(step.ID)
			if err != nil {
				return err
			}
			for _, e := range evidence {
				if r.Pristine && e.RunID == r.ID && e.Source == run.ByGate && e.Passed && e.Commit == commit {
					passed[e.Command] = e
				}
			}
		}
		return nil
	})
	var spared []run.Evidence
	for _, gate := range s.gates {
		// Only a project's check is ever excused, although another step may have its command.
		if e, found := passed[gate.Command]; found && (e.Caveat() == "" || gate.Origin == timeline.OfProject) {
			spared = append(spared, e)
		} else {
			gates = append(gates, gate)
		}
	}
	return gates, run.Caveats(spared), err
}

// coverage returns the tested lines of the branch at a commit, if they are known: when it is one step's work, which has
// been through all the tests, or when no step has a line that was looked at.
func (s *Status) coverage(ctx context.Context, commit string) (coverage run.Coverage, known bool, err error) {
	known = true
	err = s.p.State.Read(ctx, func(tx *state.Tx) error {
		for _, step := range s.Steps {
			if step.RunID == "" {
				continue
			}
			r, err := state.Runs.Get(tx, step.RunID)
			if err != nil {
				return err
			}
			if r.Proof.Lines.Changed > 0 {
				known, coverage = len(s.Steps) == 1 && r.Proof.Commit == commit && s.hasRunAllTests(step), r.Proof.Coverage
			}
		}
		return nil
	})
	return coverage, known, err
}

func (s *Status) hasRunAllTests(step timeline.Node) bool {
	return !slices.ContainsFunc(s.gates, func(gate timeline.Check) bool {
		isIt := func(own timeline.Check) bool { return own.Command == gate.Command }
		return gate.IsTest() && !slices.ContainsFunc(step.Checks(), isIt)
	})
}

// moveToChecked moves the branch to the merge that has passed.
func (b *locked) moveToChecked(ctx context.Context, s *Status) error {
	final := s.Record.Final
	moved, err := b.move(ctx, s.Commit, final.Commit)
	if fault.Is(err, fault.Conflict) {
		return nil // it is checked out, and is marked again when its status is next read
	}
	if !moved {
		return err
	}
	final.Onto, final.Digest = final.Commit, run.FinalDigest(s.gates, nil)
	return b.setFinal(ctx, final)
}

func (b *locked) setFinal(ctx context.Context, final run.FinalCheck) error {
	return b.write(ctx, func(tx *state.Tx) error { return engine.SetFinal(tx, b.Name, final) })
}

// A Final is a final check that is ready to run.
type Final struct {
	Status    *Status
	Commit    string           // the tip, with all that it lacked and that merges by itself
	Conflicts []string         // files, if not all of it does
	With      string           // what they conflict with
	Gates     []timeline.Check // that have yet to pass on Commit
	Caveats   []string         // of the others
	// Coverage is of the whole branch. If that has yet to be measured, Tests are the checks to do it with.
	Coverage run.Coverage
	Tests    []timeline.Check
}

// PrepareFinal makes the commit that a final check is of. It returns nil if that check is no longer wanted.
func PrepareFinal(ctx context.Context, p *project.Project, name, id string) (*Final, error) {
	s, err := StatusOf(ctx, p, name)
	if err != nil {
		return nil, err
	}
	if s.State != run.DeliveryChecking || s.Record.Final.ID != id || !s.isCurrent(s.Record.Final) {
		return nil, nil
	}
	commit, conflicting, err := s.needs.merge(ctx, p, s.Commit, s.lacking)
	if err != nil {
		return nil, err
	}
	final := &Final{Status: s, Commit: commit}
	for _, other := range conflicting {
		_, files, err := p.Repo.TryMerge(ctx, commit, other)
		if err != nil {
			return nil, err
		}
		final.Conflicts, final.With = append(final.Conflicts, files...), s.needs.nameOf(other)
	}
	if coverage, known, err := s.coverage(ctx, commit); err != nil {
		return nil, err
	} else if known {
		final.Coverage = coverage
	} else {
		final.Tests = slices.DeleteFunc(slices.Clone(s.gates), func(gate timeline.Check) bool { return !gate.IsTest() })
	}
	final.Gates, final.Caveats, err = s.untried(ctx, commit)
	return final, err
}

// Start returns the commit before all the work that a branch has at tip: the plan's own, or the latest of its base
// that it was asked to take in, or that a person has merged in. What the project's checks fail on there is not the
// plan's doing, and its lines are not the plan's.
func Start(ctx context.Context, p *project.Project, record run.Branch, tip string) (string, error) {
	var plan timeline.Request
	var pushed pull.Record
	err := p.State.Read(ctx, func(tx *state.Tx) (err error) {
		var planErr error
		plan, planErr = tx.Outline(record.PlanID)
		pushed, _, err = state.Pulls.Find(tx, record.Name)
		return errors.Join(planErr, err)
	})
	if err != nil {
		return "", err
	}
	base, err := p.Repo.FindBranch(ctx, cmp.Or(record.Base, plan.Provenance.Branch))
	if err != nil {
		return "", err
	}
	start, later := plan.Provenance.Commit, []string{record.Update}
	for _, other := range []string{base.Tip, pushed.Tips.Base} {
		if other != "" && other != start && tip != "" {
			fork, _ := p.Repo.ForkPoint(ctx, other, tip) // a copy that is gone has none
			later = append(later, fork)
		}
	}
	for _, commit := range slices.DeleteFunc(later, isEmpty) {
		if had, err := p.Repo.Contains(ctx, start, commit); err != nil {
			return "", err
		} else if !had {
			start = commit
		}
	}
	return start, nil
}
