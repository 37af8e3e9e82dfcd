package grounding

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gate/domain/capsule"
	"gate/domain/fault"
	"gate/domain/text"
	"gate/store/index"
	"gate/store/state"
	"gate/tools/grounding/notes"
	"gate/tools/project"
)

// MaxGoalBytes bounds the goal of a capsule.
const MaxGoalBytes = 256 << 10

// A Request asks for a capsule.
type Request struct {
	Goal string
	Kind capsule.Kind // default: Context
	// TokenBudget of zero means the default, or the greatest if the rules need that.
	TokenBudget int
	// Refresh lets the index catch up with HEAD.
	Refresh bool
	// Commit, given in full, is used in place of HEAD and indexed on demand.
	Commit string
	// Files are paths, folders or globs whose files come first.
	Files []string
	// Notes lets the capsule quote the project's notes. A step's agent must not be sent those.
	Notes bool
	// NoExcerpts names symbols without quoting them, for a reader who has the code at hand.
	NoExcerpts bool
}

// Compile makes a capsule from one commit's tree alone, and stores it.
func Compile(ctx context.Context, p *project.Project, r Request) (capsule.Capsule, error) {
	if err := r.check(); err != nil {
		return capsule.Capsule{}, err
	}
	c, err := compile(ctx, p, r)
	if err != nil {
		return capsule.Capsule{}, err
	}
	return c, store(ctx, p, c)
}

func (r Request) check() error {
	switch {
	case strings.TrimSpace(r.Goal) == "":
		return fault.New(fault.InvalidArgument, "the goal is empty; say in plain words what is to be done")
	case len(r.Goal) > MaxGoalBytes:
		return fault.New(fault.TooLarge,
			"the goal has %d bytes, and may have %d; shorten it", len(r.Goal), MaxGoalBytes)
	case r.TokenBudget != 0 && (r.TokenBudget < capsule.MinBudget || r.TokenBudget > capsule.MaxBudget):
		return fault.New(fault.InvalidArgument,
			"tokenBudget is %d; give %d to %d", r.TokenBudget, capsule.MinBudget, capsule.MaxBudget)
	}
	return nil
}

func compile(ctx context.Context, p *project.Project, r Request) (capsule.Capsule, error) {
	worktree, err := p.Memory().Worktree(ctx)
	if err != nil {
		return capsule.Capsule{}, err
	}
	c := capsule.Capsule{
		ProjectID: p.ID, Kind: cmp.Or(r.Kind, capsule.Context), Goal: r.Goal, Commit: cmp.Or(r.Commit, worktree.Commit),
	}
	if r.Commit == "" {
		if !r.Refresh && !p.Memory().Knows(c.Commit) {
			return c, fault.New(fault.MemoryStale,
				"the index has not reached HEAD (%.12s); pass refresh: true, or call memory_refresh first", c.Commit)
		}
		c.DirtyFiles = worktree.Dirty()
	}
	var book notes.Book
	if r.Notes {
		if book, err = notes.Open(ctx, p); err != nil {
			return c, err
		}
	}
	tree := worktree.Committed()
	tree.Commit = c.Commit
	material, err := project.RecallTree(ctx, p, tree, func(s *index.Snapshot) (capsule.Material, error) {
		c.Revision = s.Key
		return gather(ctx, s, r, book)
	})
	if err == nil {
		c, err = assemble(c, material, r.TokenBudget)
	}
	// With Refresh, HEAD as the call found it will do: commits may land faster than capsules compile.
	if err != nil || r.Commit != "" || r.Refresh {
		return c, err
	}
	head, err := p.Repo.Head(ctx)
	if err == nil && head != c.Commit {
		err = fault.New(fault.MemoryStale, "HEAD moved while the capsule was compiled; call again with refresh: true")
	}
	return c, err
}

func assemble(c capsule.Capsule, material capsule.Material, budget int) (capsule.Capsule, error) {
	c.TokenBudget = cmp.Or(budget, capsule.DefaultBudget)
	done, err := capsule.Assemble(c, material)
	if budget == 0 && fault.Is(err, fault.BudgetTooSmall) {
		return assemble(c, material, capsule.MaxBudget)
	}
	return done, err
}

func store(ctx context.Context, p *project.Project, c capsule.Capsule) error {
	return p.State.Write(ctx, func(tx *state.Tx) error {
		if _, err := state.Capsules.Get(tx, c.ID); !fault.Is(err, fault.NotFound) {
			return err
		}
		if err := state.Capsules.Put(tx, c); err != nil {
			return err
		}
		summary := fmt.Sprintf("%s capsule at %.12s for: %s", c.Kind, c.Commit, text.Line(c.Goal))
		return tx.Record(p.ID, "context.compiled", c.ID, summary)
	})
}
