package proof

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gate/domain/exclude"
	"gate/domain/script"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/home"
	"gate/store/sandbox"
)

// A changedFile is one that differs from the base's. Its new version is the worktree's.
type changedFile struct {
	path             string // from the top
	old              git.Blob
	oldFile          string // that has the old version, if there is one
	oldText, newText string
	deleted          bool
	inSubmodule      bool
	uncommitted      bool // its old version is in no commit
}

// maxSourceBytes bounds a file that is searched or divided into code and tests.
const maxSourceBytes = 4 << 20

// changedFiles stores nothing in the repository, so the user's untracked files stay out of its objects.
func (j *judge) changedFiles(ctx context.Context) ([]changedFile, error) {
	if j.Commit == "" {
		files, err := j.workingChanges(ctx, j.Repo, j.Status, j.Base)
		return j.sinceEarlier(files), err
	}
	differences, err := j.Repo.Differences(ctx, j.Base, j.Commit)
	if err != nil {
		return nil, err
	}
	return j.load(ctx, j.Repo, differences)
}

// workingChanges compares a checkout's files, tracked or not, with a commit.
func (j *judge) workingChanges(
	ctx context.Context, repo git.Repo, now git.Changes, base string,
) ([]changedFile, error) {
	differences, err := repo.WorkingDifferences(ctx, base)
	if err != nil {
		return nil, err
	}
	known, installed := map[string]bool{}, map[string]bool{}
	differences = slices.DeleteFunc(differences, func(d git.Difference) bool {
		_, changed := now.Paths[d.Path]
		known[d.Path] = true
		return now.Head == base && !changed && !d.Old.IsSubmodule() // it was only touched
	})
	for _, name := range now.Untracked {
		if !known[name] && !isEnvironment(repo.Dir, name, installed) {
			differences = append(differences, git.Difference{Path: name})
		}
	}
	return j.load(ctx, repo, differences)
}

// isEnvironment reports whether an untracked path is no part of a change, although nobody has told git to ignore it:
// another repository, a link to elsewhere, a file of secrets, or what is installed.
// Taken from the base, it would make any change seem needed.
func isEnvironment(top, name string, installed map[string]bool) bool {
	if inInstalled(top, name, installed) {
		return true
	}
	file := filepath.Join(top, name)
	if isFolder(file) {
		checkout, _ := locate(sandbox.Resolve(file), []string{top})
		return strings.HasSuffix(name, "/") || checkout == "" || IsInstalled(top, name)
	}
	return isSecret(name)
}

func isSecret(name string) bool { return exclude.IsSecret(name) && !isCode(name) }

// inInstalled reports whether a path lies in a folder that is installed. It notes each folder that it asks about.
func inInstalled(top, name string, installed map[string]bool) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, known := installed[dir]; !known {
			installed[dir] = IsInstalled(top, dir)
		}
		if installed[dir] {
			return true
		}
	}
	return false
}

func (j *judge) load(
	ctx context.Context, repo git.Repo, differences []git.Difference,
) (files []changedFile, err error) {
	folder, err := j.export(ctx, repo, differences)
	if err != nil {
		return nil, err
	}
	for _, d := range differences {
		if d.Old.IsSubmodule() {
			inner, err := j.submoduleChanges(ctx, repo, d)
			if files = append(files, inner...); err != nil {
				return nil, err
			}
			continue
		}
		now := filepath.Join(repo.Dir, d.Path)
		info, absent := os.Lstat(now)
		f := changedFile{
			path: d.Path, old: d.Old, newText: readText(now),
			deleted: absent != nil || info.IsDir() && !d.New.IsSubmodule(),
		}
		if d.Old.Exists() {
			f.oldFile = filepath.Join(folder, d.Path)
			f.oldText = readText(f.oldFile)
		}
		// Git would check it out with CRLF, and the user has it without.
		plain := strings.ReplaceAll(f.oldText, "\r\n", "\n")
		if plain != f.oldText && !strings.Contains(f.newText, "\r\n") && git.BlobHash(d.Old.Hash, []byte(plain)) == d.Old.Hash {
			if f.oldText, err = plain, os.WriteFile(f.oldFile, []byte(plain), 0o600); err != nil {
				return nil, err
			}
		}
		if f.oldText != f.newText || f.newText == "" || d.Old.Mode != d.New.Mode {
			files = append(files, f)
		}
	}
	return files, nil
}

// submoduleChanges lists the files in which a submodule differs from the commit that the base has of it.
func (j *judge) submoduleChanges(ctx context.Context, repo git.Repo, d git.Difference) ([]changedFile, error) {
	inner, checkedOut := repo.Submodule(d.Path)
	if !checkedOut && !d.New.IsSubmodule() {
		return []changedFile{{path: d.Path, old: d.Old, deleted: true}}, nil // its old files are nowhere
	} else if !checkedOut {
		return nil, nil
	}
	now, err := inner.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	files, err := j.workingChanges(ctx, inner, now, d.Old.Hash)
	for i, f := range files {
		files[i].path, files[i].inSubmodule = path.Join(d.Path, f.path), true
	}
	return files, err
}

// export writes the old versions of some files into a new folder.
func (j *judge) export(ctx context.Context, repo git.Repo, differences []git.Difference) (folder string, err error) {
	blobs := map[string]git.Blob{}
	for _, d := range differences {
		if d.Old.Exists() && !d.Old.IsSubmodule() {
			blobs[d.Path] = d.Old
		}
	}
	if len(blobs) == 0 {
		return "", nil
	}
	if err := j.open(ctx); err != nil {
		return "", err
	}
	if folder, err = j.newFolder(); err != nil {
		return "", err
	}
	return folder, repo.Export(ctx, blobs, folder)
}

// readText returns "" for all but a plain file of a size that source has.
func readText(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceBytes {
		return ""
	}
	content, _ := os.ReadFile(file) // the check says so, if it needs the file
	return string(content)
}

func decoded(content string) string { return string(text.Decode([]byte(content))) }

// otherCheckout returns one that a script enters, or whose tracked files it names by an absolute path.
// What git does not track, such as an environment, may be borrowed from there.
func (j *judge) otherCheckout(ctx context.Context, s *script.Script) (string, error) {
	for _, word := range s.Paths() {
		file := home.Expand(word.Name)
		if !filepath.IsAbs(file) {
			continue
		}
		checkout, name := locate(sandbox.Resolve(file), j.Repo.Checkouts())
		if checkout == "" || checkout == j.Repo.Dir {
			continue
		}
		entries, err := j.Repo.Tree(ctx, j.Base)
		holds := func(e git.Entry) bool { return name == "." || strings.HasPrefix(e.Path+"/", name+"/") }
		if err != nil || word.Entered || slices.ContainsFunc(entries, holds) {
			return checkout, err
		}
	}
	return "", nil
}

// locate returns the first checkout that holds a path, and its name there.
func locate(file string, checkouts []string) (checkout, name string) {
	for _, checkout := range checkouts {
		if name, err := filepath.Rel(checkout, file); err == nil && filepath.IsLocal(name) {
			return checkout, filepath.ToSlash(name)
		}
	}
	return "", ""
}
