package grounding

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/exclude"
	"gate/domain/fault"
	"gate/domain/secret"
	"gate/domain/timeline"
	"gate/store/state"
	"gate/tools/leak"
	"gate/tools/project"
)

// The most uncommitted work that a plan starts from. More is build output that nobody has ignored.
const (
	maxUncommittedFiles = 5000
	maxUncommittedBytes = 200 << 20
)

// Snapshot commits a checkout's work aside, and gives the provenance its commit and what that holds or leaves out.
func Snapshot(ctx context.Context, of *project.Project) (p timeline.Provenance, err error) {
	repo := of.Repo
	operation, err := repo.Unfinished(ctx)
	if err != nil {
		return p, err
	}
	if operation != "" {
		return p, fault.New(fault.Conflict,
			"the checkout is in the middle of a %s; finish or abort that first", operation)
	}
	now, err := repo.Checkout(ctx)
	if err != nil {
		return p, err
	}
	var paths []string
	p.DirtyFiles = now.Submodules
	for _, path := range slices.Sorted(maps.Keys(now.Paths)) {
		isRepository := strings.HasSuffix(path, "/")
		if isRepository || now.Paths[path] && exclude.IsSecret(path) {
			p.DirtyFiles = append(p.DirtyFiles, strings.TrimSuffix(path, "/"))
		} else {
			paths = append(paths, path)
		}
	}
	slices.Sort(p.DirtyFiles)
	if err := requireSmall(repo.Dir, paths); err != nil {
		return p, err
	}
	p.Commit, err = repo.CommitChanges(ctx, now, paths, "Add the work that was not yet committed")
	if err != nil || p.Commit == now.Head {
		return p, err
	}
	if err := requireNoSecret(ctx, of.Scanner(os.Environ()), now.Head, p.Commit); err != nil {
		return p, err
	}
	p.Uncommitted.Head = now.Head
	if p.Uncommitted.Files, err = repo.ChangedFiles(ctx, now.Head, p.Commit); err != nil {
		return p, err
	}
	return p, repo.Keep(ctx, p.Commit)
}

func requireSmall(top string, paths []string) error {
	var size int64
	for _, path := range paths {
		if info, err := os.Lstat(filepath.Join(top, path)); err == nil {
			size += info.Size()
		}
	}
	if len(paths) <= maxUncommittedFiles && size <= maxUncommittedBytes {
		return nil
	}
	return fault.New(fault.TooLarge,
		"the uncommitted work is %d files in %d MB, and may be %d in %d MB; commit or ignore some",
		len(paths), size>>20, maxUncommittedFiles, maxUncommittedBytes>>20)
}

// requireNoSecret keeps a key that was pasted in for a moment off a branch that may be pushed.
func requireNoSecret(ctx context.Context, scanner leak.Scanner, head, commit string) error {
	found, err := scanner.Scan(ctx, commit, head)
	if err != nil || len(found.Leaks) == 0 {
		return err
	}
	return fault.New(fault.Forbidden, "%s, and the plan's branch would keep that secret; "+
		"take it out, or put %s in a comment on its line if it is made up", found.Leaks[0], secret.AllowMark)
}

// dirtyFindings spares an amendment or an expansion the files whose changes its branch started from.
func dirtyFindings(ctx context.Context, p *project.Project, r *timeline.Request) ([]timeline.Finding, error) {
	earlier, err := state.Get(ctx, p.State, func(tx *state.Tx) ([]timeline.Request, error) {
		return tx.OutlinesOn(r.Branch)
	})
	var held []string
	for _, plan := range earlier {
		held = append(held, plan.Provenance.Uncommitted.Files...)
	}
	return r.DirtyFindings(held), err
}
