package grounding

import (
	"context"

	"gate/domain/source"
	"gate/store/index"
	"gate/tools/project"
)

// Declarations returns what some files declare at a commit, given in full, by their paths. The slices are shared.
func Declarations(
	ctx context.Context, p *project.Project, commit string, paths []string,
) (map[string][]source.Decl, error) {
	return recallAt(ctx, p, commit, func(s *index.Snapshot) (map[string][]source.Decl, error) {
		decls := map[string][]source.Decl{}
		for _, path := range paths {
			if file := s.File(path); file != nil {
				decls[path] = s.Decls(file)
			}
		}
		return decls, nil
	})
}
