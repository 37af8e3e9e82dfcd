package proof

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/verdict"
	"gate/store/git"
	"gate/store/home"
	"gate/store/sandbox"
	"gate/store/scratch"
)

// open makes the space for scratch trees, unless there is one.
func (j *judge) open(ctx context.Context) (err error) {
	if j.space != nil {
		return nil
	}
	if j.gitDir, err = j.Repo.GitDir(ctx); err != nil {
		return err
	}
	options := scratch.Options{Folders: []string{j.Repo.Dir}, Temp: j.host.Temp, Neighbours: j.Commit == ""}
	outside := append([]string{j.Repo.Common, j.gitDir}, environments()...)
	for _, name := range slices.Concat(j.Status.Ignored, j.Status.Untracked) {
		if link, err := os.Lstat(j.path(name)); err == nil && link.Mode()&fs.ModeSymlink != 0 && isFolder(j.path(name)) {
			options.Linked = append(options.Linked, sandbox.Resolve(j.path(name)))
		}
	}
	installed := map[string]bool{}
	for _, name := range j.Status.Untracked {
		isEnvironment(j.Repo.Dir, name, installed)
	}
	maps.DeleteFunc(installed, func(_ string, is bool) bool { return !is })
	for _, name := range j.Status.Ignored {
		installed[path.Clean(name)] = true
	}
	options.Built = slices.Sorted(maps.Keys(installed))
	if target, err := j.outsideCargoTarget(); err != nil {
		return err
	} else if target != "" {
		outside, options.Env = append(outside, target), []string{"CARGO_TARGET_DIR=" + target}
	}
	for _, folder := range outside {
		if filepath.IsAbs(folder) && isFolder(folder) {
			options.Folders = append(options.Folders, sandbox.Resolve(folder))
		}
	}
	if owner := j.Repo.Dir; j.host.Mirrors != "" {
		if j.Commit != "" {
			owner = j.Repo.Common // the steps of a project share theirs
		}
		options.Mirrors = filepath.Join(j.host.Mirrors, fmt.Sprintf("%.6x", sha256.Sum256([]byte(owner))))
	}
	j.space, err = scratch.Open(options)
	return err
}

func (j *judge) path(name string) string { return filepath.Join(j.Repo.Dir, filepath.FromSlash(name)) }

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// relocate leads each path in a command into the present tree, however it spells the checkout.
func (j *judge) relocate(c *check, command string) string {
	if j.space.Relocate(j.Repo.Dir) == j.Repo.Dir {
		return command
	}
	if rest, inHome := strings.CutPrefix(j.Repo.Dir, sandbox.Resolve(home.Expand("~/"))); inHome {
		command = strings.NewReplacer("$HOME"+rest, j.Repo.Dir, "${HOME}"+rest, j.Repo.Dir).Replace(command)
	}
	for _, word := range c.script.Paths() {
		if file := home.Expand(word.Name); filepath.IsAbs(file) {
			if resolved := sandbox.Resolve(file); resolved != word.Name && j.space.Relocate(resolved) != resolved {
				command = strings.ReplaceAll(command, word.Name, resolved)
			}
		}
	}
	return j.space.Relocate(command)
}

// refreshIndex returns what has git take the files that Gate wrote, and those of both versions at once, for unchanged.
func (j *judge) refreshIndex(c *check, request verdict.Request) string {
	var mixed []string
	for i, f := range c.Files {
		if (f.Role == verdict.Code || f.Role == verdict.Manifest) && !j.files[i].inSubmodule && slices.Contains(request.Tests, f.Path) {
			mixed = append(mixed, j.space.Relocate(j.path(f.Path)))
		}
	}
	if len(mixed) == 0 && (request.On == run.AsWritten || !c.script.Starts("git")) {
		return ""
	}
	return script.Join(append([]string{
		"git", "update-index", "-q", "--refresh", "--add", "--remove", "--",
	}, mixed...)) + " >/dev/null 2>&1; "
}

// edits returns how the tree of a run differs from the worktree.
func (j *judge) edits(ctx context.Context, c *check, request verdict.Request) ([]scratch.Edit, error) {
	if request.On == run.AsWritten {
		return nil, nil
	}
	edits := slices.Clone(j.litter[c.since:])
	misleading, err := j.misleading(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, name := range misleading {
		edits = append(edits, scratch.Edit{Path: j.path(name)})
	}
	for _, name := range j.Setup.Built {
		if j.mustSetUp(request.On) {
			edits = append(edits, scratch.Edit{Path: j.path(name), Prune: true})
		}
	}
	if request.On == run.OnLines {
		return edits, nil
	}
	if request.On == run.OnPlanted {
		planted, err := j.plant(c.Seen[run.OnCommit][0].Report)
		return append(edits, planted...), err
	}
	oldCode := request.On == run.OnBase || request.On == run.OnOldCode
	entries, otherTests := map[string]git.Blob{}, map[string]bool{}
	for _, name := range request.Tests {
		otherTests[name] = true
	}
	for i, f := range j.files {
		// Python would take an emptied folder for a package. One that held only results was there before.
		edit := scratch.Edit{Path: j.path(f.path), From: f.oldFile, Prune: j.Commit != "" || isCode(f.path)}
		switch role := c.Files[i].Role; {
		case f.old.IsSubmodule():
			continue
		case otherTests[f.path] && (role == verdict.Code || role == verdict.Manifest):
			if edit.From, err = j.mixed(f, role, oldCode); err != nil {
				return nil, err
			}
		case otherTests[f.path] != oldCode:
			if !f.inSubmodule && !f.uncommitted {
				entries[f.path] = f.old
			}
		case f.newText != "":
			// Made new, it is built again as an old version would be, so that their runs take alike.
			edit.From = edit.Path
		default:
			continue
		}
		edits = append(edits, edit)
	}
	if c.Inspects || len(entries) == 0 {
		return edits, nil
	}
	forGit, err := j.gitEdits(ctx, entries, oldCode)
	return append(edits, forGit...), err
}

// gitEdits has git agree with the files, for a command that asks it what there is or what has changed.
func (j *judge) gitEdits(ctx context.Context, entries map[string]git.Blob, oldCode bool) ([]scratch.Edit, error) {
	folder, err := j.newFolder()
	if err != nil {
		return nil, err
	}
	var names []string
	if oldCode && j.Status.Head != j.Base {
		if names, err = j.Repo.WriteHead(ctx, j.gitDir, j.Base, folder); err != nil {
			return nil, err
		}
	}
	var edits []scratch.Edit
	for _, name := range append(names, "index") {
		path := filepath.Join(sandbox.Resolve(j.gitDir), name)
		edits = append(edits, scratch.Edit{Path: path, From: filepath.Join(folder, name)})
	}
	return edits, j.Repo.WriteIndex(ctx, j.gitDir, entries, filepath.Join(folder, "index"))
}

// mixed returns a file with the code of one version and the tests of the other, or "" if there is to be none.
func (j *judge) mixed(f changedFile, role verdict.Role, oldCode bool) (string, error) {
	file, code, tests := j.path(f.path), f.newText, f.oldText
	if oldCode {
		file, code, tests = f.oldFile, f.oldText, f.newText
	}
	if code == "" || tests == "" { // it comes or goes with its code
		return file, nil
	}
	content, differs := mixerOf(f.path, role)(code, tests)
	if !differs {
		return file, nil
	}
	return j.write(content)
}

func (j *judge) write(content string) (string, error) {
	j.serial++
	file := j.space.Temp(fmt.Sprint(j.serial))
	return file, os.WriteFile(file, []byte(content), 0o600)
}
