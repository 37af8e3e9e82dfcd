package proof

import (
	"context"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"gate/store/git"
	"gate/store/scratch"
)

// A Workspace is a scratch tree of a change, for an agent.
type Workspace struct {
	Dir      string
	Env      map[string]string // the variables whose paths must lead into it
	Writable []string          // what a sandbox must open, beside Dir
	Enter    func(*exec.Cmd)   // puts a process there, after any sandbox
	Partial  bool              // it lacks files that the checks have
}

// Workspace returns a fresh one, which lasts until the next run. An agent sends what it reads to a model, so of what
// git ignores in the user's checkout it gets only the installed packages, and the files and folders that are copied.
func (r *Rerun) Workspace(ctx context.Context, copied []string) (w Workspace, err error) {
	if err := r.j.open(ctx); err != nil {
		return w, err
	}
	space := r.j.space
	var withheld []scratch.Edit
	// An agent may hand its work to a daemon, which sees no overlay. Only a step's worktree can be put right afterwards.
	if r.j.Commit == "" {
		if _, err := space.UseMirror(); err != nil {
			return w, err
		}
		if withheld, err = r.j.withheld(ctx, copied); err != nil {
			return w, err
		}
	}
	if err := space.Reset(withheld); err != nil {
		return w, err
	}
	w = Workspace{Dir: space.Relocate(r.j.Repo.Dir), Env: map[string]string{}, Writable: space.Writable()}
	w.Partial = len(withheld) > 0
	w.Enter = func(cmd *exec.Cmd) { space.Wrap(cmd) } // a process that cannot enter does not start
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); space.Relocate(value) != value {
			w.Env[name] = space.Relocate(value)
		}
	}
	return w, nil
}

// withheld returns the edits that take from the user's checkout what a step's worktree would not have.
func (j *judge) withheld(ctx context.Context, copied []string) (edits []scratch.Edit, err error) {
	var take func(name string)
	take = func(name string) {
		// The first has the bytecode of ignored source, and the second the history of another repository.
		hasCopies := path.Base(name) == "__pycache__" || path.Base(name) == ".git"
		info, absent := os.Lstat(j.path(name))
		switch {
		case absent != nil, isUnder(name, copied), !hasCopies && IsInstalled(j.Repo.Dir, name):
		case hasCopies || !info.IsDir():
			edits = append(edits, scratch.Edit{Path: j.path(name)})
		default:
			entries, _ := os.ReadDir(j.path(name)) // what cannot be read is not in the tree either
			for _, entry := range entries {
				take(path.Join(name, entry.Name()))
			}
		}
	}
	names, err := private(ctx, j.Repo, j.Status)
	for _, name := range names {
		take(name)
	}
	for _, f := range j.files {
		if _, uncommitted := j.Status.Paths[f.path]; uncommitted && isSecret(f.path) {
			edits = append(edits, scratch.Edit{Path: j.path(f.path), From: f.oldFile})
		}
	}
	return edits, err
}

func isUnder(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

// private lists what a checkout and its submodules have, outside installed packages, that is no part of any change:
// what git ignores, files of secrets, and other repositories.
func private(ctx context.Context, repo git.Repo, status git.Changes) (names []string, err error) {
	installed := map[string]bool{}
	for _, name := range status.Ignored {
		if isSecret(name) || strings.Contains(name, "__pycache__/") || !inInstalled(repo.Dir, path.Clean(name), installed) {
			names = append(names, path.Clean(name))
		}
	}
	for _, name := range status.Untracked {
		if (isSecret(name) || strings.HasSuffix(name, "/")) && !inInstalled(repo.Dir, path.Clean(name), installed) {
			names = append(names, path.Clean(name))
		}
	}
	entries, err := repo.Tree(ctx, status.Head)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Kind != git.Submodule {
			continue
		}
		inner, err := privateInSubmodule(ctx, repo, e.Path)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			names = append(names, path.Join(e.Path, name))
		}
	}
	return names, nil
}

func privateInSubmodule(ctx context.Context, repo git.Repo, name string) ([]string, error) {
	inner, checkedOut := repo.Submodule(name)
	if !checkedOut {
		return nil, nil
	}
	status, err := inner.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	return private(ctx, inner, status)
}
