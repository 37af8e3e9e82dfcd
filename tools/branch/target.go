package branch

import (
	"context"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/project"
)

// TargetFor says where the work of a run must go now, and records that it was told so.
//
// Work from elsewhere never goes onto a plan's branch by itself. It is merged into
// the base of a step or of the final check, and lands once that has passed.
func TargetFor(ctx context.Context, p *project.Project, runID string) (target run.Target, err error) {
	var (
		r    run.Run
		step timeline.Node
		name string
	)
	err = p.State.Read(ctx, func(tx *state.Tx) (err error) {
		if r, err = engine.Active(tx, runID); err != nil {
			return err
		}
		if step, err = state.Nodes.Get(tx, r.StepID); err != nil {
			return err
		}
		name, err = tx.BranchOf(r.PlanID)
		return err
	})
	if err != nil {
		return target, err
	}
	if target.Tip, err = Tip(ctx, p, name); err != nil {
		return target, err
	}
	needs, err := needsOf(ctx, p, name, &step)
	if err != nil {
		return target, err
	}
	last, base := r.LastTarget(), target.Tip
	if last.Tip == target.Tip {
		base = last.Base // a merge that was made for this tip is as good as a new one
	}
	if target.Base, target.Merge, err = needs.merge(ctx, p, base, needs.commits()); err != nil {
		return target, err
	}
	if !step.Finishing {
		// Every step would otherwise meet the same conflict with the base, or with what others have pushed.
		target.Merge = slices.DeleteFunc(target.Merge, func(c string) bool { return c == needs.update || c == needs.taken })
	}
	if target.Same(last) {
		return target, nil
	}
	return target, p.State.Write(ctx, func(tx *state.Tx) error {
		return engine.Annotate(tx, runID, func(r *run.Run) { r.Targets = append(r.Targets, target) })
	})
}

// Inspect requires a commit to hold all of a target that its run was given, and lists its own changes.
// Nobody's word is taken for either: on only says which target is meant.
func Inspect(
	ctx context.Context, p *project.Project, r *run.Run, commit string, on run.Target,
) (engine.Candidate, error) {
	c := engine.Candidate{Commit: commit, On: r.LastTarget()}
	// A runner that got no answer in time has gone on with an earlier one.
	for _, given := range r.Targets {
		if given.Same(on) {
			c.On = given
		}
	}
	lacking, err := p.Repo.Beyond(ctx, commit, c.On.Commits())
	switch {
	case err != nil:
		return c, err
	case len(lacking) > 0:
		return c, fault.New(fault.Conflict,
			"the step's commit %.12s does not follow %.12s; start the step again", commit, lacking[0])
	case len(c.On.Merge) > 0:
		c.Changed, err = p.Repo.OwnChanges(ctx, commit)
	default:
		c.Changed, _, err = p.Repo.ChangedEntries(ctx, c.On.Base, commit)
	}
	return c, err
}

// merge merges some of the needs into base, and returns the result with those that conflict.
func (n needs) merge(ctx context.Context, p *project.Project, base string, commits []string) (string, []string, error) {
	lacking, err := p.Repo.Beyond(ctx, base, commits)
	if err != nil {
		return "", nil, err
	}
	var conflicting []string
	for _, commit := range lacking {
		merged, err := p.Repo.MergeCommits(ctx, base, commit, "Merge "+n.nameOf(commit)+" into "+n.own)
		switch {
		case err != nil:
			return "", nil, err
		case merged == "":
			conflicting = append(conflicting, commit)
		default:
			base = merged
		}
	}
	return base, conflicting, nil
}

// needs is the work from elsewhere that a branch must come to hold.
type needs struct {
	steps  []timeline.Node // approved on other branches
	ground []string        // what its expansions rest on, which may be newer than the branch
	update string          // the base, if it was asked to take that in
	taken  string          // likewise, what others have pushed

	absorbed []string // those of all that whose work it has, in other commits
	base     string   // the branch that update is of
	own      string   // the branch that has the needs

	branches []string // that those steps are on
	missing  []string // the keys of a step's prerequisites that are no longer approved
}

// nameOf says whose work one of the needs is.
func (n needs) nameOf(commit string) string {
	switch commit {
	case n.taken:
		return "the commits of others"
	case n.update:
		return n.base
	}
	return "earlier work"
}

func (n needs) commits() []string {
	commits := slices.Concat(commitsOf(n.steps), n.ground, []string{n.update, n.taken})
	return slices.DeleteFunc(commits, func(commit string) bool { return commit == "" || slices.Contains(n.absorbed, commit) })
}

// needsOf finds what a branch needs, and a step of it if one is named, which must be free to go on.
func needsOf(ctx context.Context, p *project.Project, name string, step *timeline.Node) (needs, error) {
	read := func(tx *state.Tx) (needs, error) { return readNeeds(tx, name, step) }
	n, err := state.Get(ctx, p.State, read)
	if err != nil {
		return n, err
	}
	for _, other := range n.branches {
		if err := withLock(ctx, p, other, func(b *locked) error { return b.syncSteps(ctx) }); err != nil {
			return n, err
		}
	}
	if len(n.branches) > 0 {
		if n, err = state.Get(ctx, p.State, read); err != nil {
			return n, err
		}
	}
	if len(n.missing) > 0 {
		return n, fault.New(fault.StepBlocked, "the work of %s, which the step builds on, is gone from its branch; "+
			"start that again first", text.List(n.missing, 5))
	}
	if n.update == "" {
		return n, nil
	}
	// What the base has lost since must not come in after all.
	kept, err := stillHas(ctx, p, run.BranchTip{Name: n.base, Tip: n.update})
	if !kept {
		n.update = ""
	}
	return n, err
}

func readNeeds(tx *state.Tx, name string, step *timeline.Node) (needs, error) {
	family, err := engine.FamilyOf(tx, name)
	if err != nil {
		return needs{}, err
	}
	record := family.Branch
	n := needs{
		update: record.Update, base: record.Base, own: name, taken: record.Taken, absorbed: record.Absorbed,
		branches: family.Earlier,
	}
	for _, plan := range family.Plans {
		if plan.SourceType == timeline.FromMilestone {
			n.ground = append(n.ground, plan.Provenance.Commit)
		}
	}
	for _, earlier := range family.Earlier {
		approved, err := tx.ApprovedOn(earlier)
		if err != nil {
			return n, err
		}
		n.steps = append(n.steps, approved...)
	}
	if step != nil {
		err = n.addPrerequisites(tx, name, step)
	}
	return n, err
}

// addPrerequisites adds what a step builds on, apart from the steps of its own branch.
func (n *needs) addPrerequisites(tx *state.Tx, own string, step *timeline.Node) error {
	prerequisites, err := tx.Prerequisites(step)
	if err != nil {
		return err
	}
	for _, other := range prerequisites {
		if other.Awaited() {
			n.missing = append(n.missing, other.Key)
		}
		if other.Status != timeline.Approved {
			continue
		}
		name, err := tx.BranchOf(other.PlanID)
		if err != nil {
			return err
		}
		if name == own {
			continue
		}
		n.steps = append(n.steps, other)
		if !slices.Contains(n.branches, name) {
			n.branches = append(n.branches, name)
		}
	}
	return nil
}
