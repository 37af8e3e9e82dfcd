package decide

import (
	"context"
	"slices"

	"gate/domain/checks"
	"gate/domain/fault"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/proof"
)

// Checks are the project's, as they would run for a plan.
type Checks struct {
	checks.Set
	// Fixed says that they were accepted, with this plan or with the one that it joins.
	Fixed bool
	// Unticked names those that the human does without. It is their answer, which Accept and Try read.
	Unticked []string
	// Missing has, by a command of the project's or of a step's, a program that it needs and that is not installed.
	Missing map[string]string
}

func (r *PlanReview) findChecks(ctx context.Context) error {
	c := &r.Checks
	err := r.Project.State.Read(ctx, func(tx *state.Tx) (err error) {
		c.Set, c.Fixed, err = engine.ChecksOf(tx, &r.Request, r.Project.Settings())
		return err
	})
	// A setup may install anything.
	if err != nil || r.Request.Status != timeline.Proposed || c.Setup != "" || r.Project.Settings().Setup != "" {
		return err
	}
	env := r.Project.Environ(ctx, r.Request.ID)
	for name, value := range r.Project.Settings().Env {
		env = append(env, name+"="+value)
	}
	c.Missing = map[string]string{}
	for _, gate := range slices.Concat(r.projectGates(), r.stepGates()) {
		if program := proof.Missing(gate.Command, env); program != "" {
			c.Missing[gate.Command] = program
		}
	}
	return nil
}

// chosen returns the checks and the setup that the human takes.
func (r *PlanReview) chosen() checks.Set {
	set := r.Checks.Set
	set.Checks = slices.DeleteFunc(slices.Clone(set.Checks), func(c checks.Check) bool {
		return !r.Checks.Fixed && slices.Contains(r.Checks.Unticked, c.Name)
	})
	if r.Setup.Take && set.Setup == "" {
		set.Setup = r.Setup.Command
	}
	return set
}

func (r *PlanReview) projectGates() (gates []timeline.Check) {
	for _, c := range r.chosen().Checks {
		gates = append(gates, timeline.ProjectCheck(c))
	}
	return gates
}

// stepGates lists the commands of the plan's steps, each once.
func (r *PlanReview) stepGates() (gates []timeline.Check) {
	seen := map[string]bool{}
	for _, n := range r.Request.Nodes {
		for _, gate := range n.Gates {
			if gate.Required() && !seen[gate.Command] {
				seen[gate.Command], gates = true, append(gates, gate)
			}
		}
	}
	return gates
}

// CanTry reports whether there is something to try, and a place to try it in.
func (r *PlanReview) CanTry() bool {
	return r.Sandbox.Problem == "" && len(r.Checks.Checks)+len(r.stepGates()) > 0
}

// Try runs the chosen checks, and those of the steps that have no effects, on the commit that the plan starts from.
func (r *PlanReview) Try(ctx context.Context, digest string) error {
	if !r.CanTry() {
		return fault.New(fault.Conflict,
			"the plan has no command, or there is no sandbox to try one in; look at it again")
	}
	gates, own := r.projectGates(), r.stepGates()
	harmless, err := proof.Harmless(ctx, r.Project.Repo, r.Request.Provenance.Commit, own)
	if err != nil {
		return err
	}
	for _, gate := range own {
		repeats := slices.ContainsFunc(gates, func(other timeline.Check) bool { return other.Command == gate.Command })
		if !repeats && len(gates) < checks.MaxChecks && (gate.IsTest() || slices.Contains(harmless, gate)) {
			gates = append(gates, gate)
		}
	}
	return record(ctx, r.Project, func(tx *state.Tx) error {
		if err := r.confirm(tx, digest); err != nil {
			return err
		}
		trial := timeline.Trial{Setup: r.chosen().Setup, Checks: gates, Unreviewed: r.Reviewer.Unticked}
		return engine.RequestTrial(tx, r.Request.ID, trial)
	})
}
