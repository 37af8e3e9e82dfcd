// Package branch moves a plan's branch, and says how it stands.
//
// [TargetFor] says where a step's work must go, [Land] is the landing queue, [Advance] sees to the final check,
// and [StatusOf] says whether the branch can be merged. Each branch has a lock of its own, so git never runs
// inside a transaction. What git shows is recorded through the engine.
package branch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

// A locked is a plan's branch while this process alone may move it.
type locked struct {
	run.Branch
	p     *project.Project
	floor string // the commit that its plan rests on
}

// withLock gives f a branch. Nobody may hold the locks of two.
func withLock(ctx context.Context, p *project.Project, name string, f func(*locked) error) error {
	unlock, err := p.Lock(ctx, fmt.Sprintf("branch-%.8x", sha256.Sum256([]byte(name))))
	if err != nil {
		return err
	}
	defer unlock()
	b := &locked{p: p}
	err = p.State.Read(ctx, func(tx *state.Tx) (err error) {
		if b.Branch, err = state.Branches.Get(tx, name); err != nil {
			return err
		}
		plan, err := tx.Outline(b.PlanID)
		b.floor = plan.Provenance.Commit
		return err
	})
	if err != nil {
		return err
	}
	return f(b)
}

// write runs a transaction, and keeps b's copy of the record current.
func (b *locked) write(ctx context.Context, f func(*state.Tx) error) error {
	return b.p.State.Write(ctx, func(tx *state.Tx) (err error) {
		if err := f(tx); err != nil {
			return err
		}
		b.Branch, err = state.Branches.Get(tx, b.Name)
		return err
	})
}

// NameFor returns the name for a plan's own branch that the repository allows now.
func NameFor(ctx context.Context, p *project.Project, plan *timeline.Request) (string, error) {
	inTheWay, err := p.Repo.Tip(ctx, "gate") // git cannot have both gate and gate/x
	if inTheWay != "" {
		return timeline.FlatBranchName(plan.Title(), plan.ID), err
	}
	return timeline.BranchName(plan.Title(), plan.ID), err
}

// Tip returns the tip of a plan's branch, which it creates if need be.
// Every step that is approved on the branch is in that commit.
func Tip(ctx context.Context, p *project.Project, name string) (tip string, err error) {
	err = withLock(ctx, p, name, func(b *locked) (err error) {
		tip, err = b.ensure(ctx)
		return err
	})
	return tip, err
}

// ensure is sync for a branch that must exist.
func (b *locked) ensure(ctx context.Context) (string, error) {
	tip, err := b.sync(ctx)
	if tip != "" || err != nil {
		return tip, err
	}
	if tip, err = b.lastKnownTip(ctx); err != nil {
		return "", err
	}
	if _, err := b.p.Repo.Swap(ctx, b.Name, "", tip); err != nil {
		return "", err
	}
	return b.sync(ctx)
}

// lastKnownTip returns where a deleted branch was, or else the last of its steps that the repository still has.
func (b *locked) lastKnownTip(ctx context.Context) (string, error) {
	places := []string{b.floor}
	if b.Tip != "" {
		places = append(places, b.Tip)
	}
	existing, err := b.p.Repo.Existing(ctx, places)
	switch {
	case err != nil:
		return "", err
	case len(existing) == 0:
		return "", fault.New(fault.Conflict,
			"the commit that the plan rests on is gone from the repository; call planning_reground")
	case slices.Contains(existing, b.Tip):
		return b.Tip, nil
	}
	approved, err := b.approved(ctx)
	if err != nil {
		return "", err
	}
	latest, err := b.p.Repo.Beyond(ctx, b.floor, commitsOf(approved))
	return append(latest, b.floor)[0], err
}

// sync returns the tip, or "" if there is no such branch. If somebody else has moved
// the branch, what they did stands, and the steps that it no longer holds are lost.
func (b *locked) sync(ctx context.Context) (string, error) {
	tip, err := b.p.Repo.Tip(ctx, b.Name)
	if err != nil || tip == "" || tip == b.Tip {
		return tip, err
	}
	dir, err := b.p.Repo.CheckedOutAt(ctx, b.Name)
	if err != nil {
		return "", err
	}
	if b.Tip != "" && b.p.Worktrees().Has(dir) {
		return b.Tip, nil // an agent has strayed onto it, and its run puts it back
	}
	approved, err := b.approved(ctx)
	if err != nil {
		return "", err
	}
	lacking, err := b.p.Repo.Lacking(ctx, tip, commitsOf(approved))
	if err != nil {
		return "", err
	}
	missing := slices.DeleteFunc(approved, func(step timeline.Node) bool {
		return !slices.Contains(lacking, step.Commit)
	})
	found, err := b.locate(ctx, tip, missing)
	if err != nil {
		return "", err
	}
	return tip, b.write(ctx, func(tx *state.Tx) error {
		if err := engine.SetTip(tx, b.Name, tip); err != nil {
			return err
		}
		return b.relocate(tx, found)
	})
}

func (b *locked) approved(ctx context.Context) ([]timeline.Node, error) {
	return state.Get(ctx, b.p.State, func(tx *state.Tx) ([]timeline.Node, error) { return tx.ApprovedOn(b.Name) })
}

func commitsOf(steps []timeline.Node) []string {
	commits := make([]string, len(steps))
	for i, step := range steps {
		commits[i] = step.Commit
	}
	return commits
}

// move moves the branch by compare-and-swap, and reports false if it had moved on.
func (b *locked) move(ctx context.Context, from, to string) (bool, error) {
	if from == to {
		return true, nil
	}
	if err := RequireMovable(ctx, b.p, b.Name); err != nil {
		return false, err
	}
	return b.p.Repo.Swap(ctx, b.Name, from, to)
}

// RequireMovable fails with CONFLICT while the user has a plan's branch checked out,
// since their files would no longer match it.
func RequireMovable(ctx context.Context, p *project.Project, name string) error {
	dir, err := p.Repo.CheckedOutAt(ctx, name)
	if err != nil || dir == "" {
		return err
	}
	return fault.New(fault.Conflict,
		"the plan's branch %s is checked out or being rebased at %s; finish there, switch away from it, and try again",
		name, dir)
}
