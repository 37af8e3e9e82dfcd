package planning

import (
	"cmp"
	"context"
	"strings"

	"gate/domain/capsule"
	"gate/domain/fault"
	"gate/domain/schema"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/branch"
	"gate/tools/engine"
	"gate/tools/grounding"
	"gate/tools/jobs"
	"gate/tools/tool"
)

// proposing holds the arguments of every tool that proposes a plan.
type proposing struct {
	Plan        *timeline.Submission `json:"plan,omitempty"`
	Uncommitted *bool                `json:"uncommitted,omitempty" jsonschema_description:"Start from the working tree."`
	Refresh     bool                 `json:"refresh,omitempty" jsonschema_description:"Index HEAD first."`
	CapsuleID   string               `json:"capsuleId,omitempty"`
	Provider    string               `json:"provider,omitempty"`
	Model       string               `json:"model,omitempty"`
	TokenBudget int                  `json:"tokenBudget,omitempty" jsonschema:"minimum=512,maximum=32000"`
	jobs.Waiting
	tool.Keyed
}

// Vet names the faults of a plan's shape together with those of its content.
func (in proposing) Vet(faults []schema.Fault) error {
	var problems []string
	for _, f := range faults {
		if f.Path != "plan" && !strings.HasPrefix(f.Path, "plan.") {
			return nil
		}
		problems = append(problems, f.String())
	}
	return timeline.Vet(cmp.Or(in.Plan, &timeline.Submission{}).Plan(""), problems)
}

// maxQueryBytes bounds the part of a goal that finds the capsule's files.
const maxQueryBytes = 1500

// propose is the one path of a plan for any source.
func propose(
	ctx context.Context, c *tool.Command, in proposing, source func(*state.Tx) (timeline.Request, error),
) (Result, error) {
	r, err := state.Get(ctx, c.State, source)
	if err != nil {
		return Result{}, err
	}
	r.ID, r.ProjectID, r.Status = state.NewID("pln"), c.ID, timeline.Drafting
	r.Provider, r.Model = in.Provider, in.Model
	ownBranch, err := branch.NameFor(ctx, c.Project, &r)
	if err != nil {
		return Result{}, err
	}
	r.SourceID, r.Branch = cmp.Or(r.SourceID, r.ID), cmp.Or(r.Branch, ownBranch)
	if in.Plan == nil || in.Provider != "" || in.Model != "" {
		profile, err := c.Agents().Choose(ctx, c.Settings(), in.Provider, in.Model)
		if err != nil {
			return Result{}, err
		}
		if in.Plan == nil {
			r.Provenance.Drafter = profile
		}
	}
	if err := ground(ctx, c, &r, in); err != nil {
		return Result{}, err
	}
	if err := requireAgents(ctx, c.Project, &r); err != nil {
		return Result{}, err
	}

	page := c.Host.Page(ctx)
	c.Host.ShareEnv(ctx, r.ID)
	result, err := jobs.Commit(ctx, c, func(tx *state.Tx) (Result, error) {
		r.CreatedAt = tx.Now
		set, _, err := engine.ChecksOf(tx, &r, c.Settings())
		if err != nil {
			return Result{}, err
		}
		return resultOf(&r, set, page, timeline.Staleness{State: timeline.Current}).brief(), engine.Propose(tx, r)
	})
	if err != nil || in.Plan != nil {
		return result, err
	}
	result, err = await(ctx, c.Project, r.ID, in.WaitSeconds, timeline.Drafting)
	result.Impact = nil // lint names what the plan should cover
	return result, err
}

// ground gives a request its provenance and, if the caller has written its plan, its nodes.
// One that re-grounds a plan comes with that plan's uncommitted work, and starts as it did unless it is told otherwise.
func ground(ctx context.Context, c *tool.Command, r *timeline.Request, in proposing) (err error) {
	var p timeline.Provenance
	if *cmp.Or(in.Uncommitted, new(r.Provenance.Uncommitted.Head != "")) {
		if in.CapsuleID != "" {
			return fault.New(fault.InvalidArgument,
				"a capsule is of a commit; leave out capsuleId, or pass uncommitted: false")
		}
		if p, err = grounding.Snapshot(ctx, c.Project); err != nil {
			return err
		}
	}
	basis, err := capsuleFor(ctx, c, r.Goal, p.Commit, in)
	if err != nil {
		return err
	}
	if p.Commit == "" {
		p.Commit, p.DirtyFiles = basis.Commit, basis.DirtyFiles
	}
	p.Worktree, p.Revision, p.Drafter = c.Repo.Dir, basis.Revision, r.Provenance.Drafter
	p.CapsuleID, p.CapsuleHash, p.Files = basis.ID, basis.Hash, append(basis.Paths(), basis.Rules...)
	if p.Branch, err = c.Repo.CurrentBranch(ctx); err != nil {
		return err
	}
	r.Provenance = p
	if err := grounding.ReadChecks(ctx, c.Project, r); err != nil {
		return err
	}
	if in.Plan == nil {
		return nil
	}
	return grounding.Plan(ctx, c.Project, r, in.Plan.Plan(r.Title()))
}

// capsuleFor returns a capsule of a commit, or of HEAD if that is empty.
func capsuleFor(ctx context.Context, c *tool.Command, goal, commit string, in proposing) (capsule.Capsule, error) {
	if in.CapsuleID == "" {
		return grounding.Compile(ctx, c.Project, grounding.Request{
			Goal: text.Head(goal, maxQueryBytes), Kind: capsule.Planning, Commit: commit,
			TokenBudget: in.TokenBudget, Refresh: in.Refresh, Notes: true,
		})
	}
	given, err := state.Get(ctx, c.State, func(tx *state.Tx) (capsule.Capsule, error) {
		return state.Capsules.In(tx, c.ID, in.CapsuleID)
	})
	if err != nil {
		return given, err
	}
	now, err := c.Project.Memory().Worktree(ctx)
	if err != nil {
		return given, err
	}
	if now.Commit != given.Commit {
		return given, fault.New(fault.MemoryStale,
			"that capsule is of %.12s, and HEAD is %.12s; leave out capsuleId and pass refresh: true",
			given.Commit, now.Commit)
	}
	given.DirtyFiles = now.Dirty() // files may have been edited since
	return given, nil
}
