package project

import (
	"context"
	"errors"
	"path/filepath"

	"gate/domain/fault"
	"gate/store/git"
	"gate/store/state"
)

// Connect makes the repository that the process was started in a project.
func (h *Host) Connect(ctx context.Context) (*Project, error) {
	repo, err := git.Discover(ctx, h.Dir)
	if err != nil {
		return nil, err
	}
	return h.connect(ctx, repo)
}

func (h *Host) connect(ctx context.Context, repo git.Repo) (*Project, error) {
	head, err := repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	store, err := h.State(ctx)
	if err != nil {
		return nil, err
	}
	root := repo.Root()
	err = store.Write(ctx, func(tx *state.Tx) error {
		record, err := tx.ProjectAt(repo.Common)
		if fault.Is(err, fault.NotFound) {
			record, err = movedOrNew(ctx, tx, repo)
		} else if !gone(record.Root) {
			return err
		}
		if err != nil {
			return err
		}
		record.Name, record.Root, record.GitDir, record.Commit = filepath.Base(root), root, repo.Common, head
		if err := state.Projects.Put(tx, record); err != nil {
			return err
		}
		return tx.Record(record.ID, "project.connected", record.ID, root)
	})
	if err != nil {
		return nil, err
	}
	return h.load(ctx, repo, func(tx *state.Tx) (state.Project, error) { return tx.ProjectAt(repo.Common) })
}

// movedOrNew returns the project whose repository has moved here, or else a new one.
func movedOrNew(ctx context.Context, tx *state.Tx, repo git.Repo) (state.Project, error) {
	known, err := state.Projects.All(tx)
	for _, record := range known {
		if !gone(record.GitDir) {
			continue
		}
		if _, err := repo.Resolve(ctx, record.Commit); err == nil {
			return record, stopAutoRuns(tx, record.ID)
		}
	}
	return state.Project{ID: state.NewID(idPrefix), CreatedAt: tx.Now}, err
}

// stopAutoRuns keeps plans from starting unasked in what may be only another clone.
func stopAutoRuns(tx *state.Tx, projectID string) error {
	marks, err := state.AutoRuns.Of(tx, projectID)
	for _, mark := range marks {
		err = errors.Join(err, state.AutoRuns.Delete(tx, mark.ID))
	}
	return err
}
