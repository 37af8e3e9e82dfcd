package grounding

import (
	"context"

	"gate/domain/graph"
	"gate/store/index"
	"gate/tools/project"
)

// Impact reports what a change to some files would reach, as of a commit given
// in full. Paths that the commit lacks are ignored.
func Impact(ctx context.Context, p *project.Project, commit string, files []string, limit int) (graph.Impact, error) {
	tree, err := p.Memory().Worktree(ctx)
	if err != nil {
		return graph.Impact{}, err
	}
	tree = tree.Committed()
	tree.Commit = commit
	return project.RecallTree(ctx, p, tree, func(s *index.Snapshot) (graph.Impact, error) {
		return s.Graph().ImpactOfDiff(files, nil, limit), nil
	})
}
