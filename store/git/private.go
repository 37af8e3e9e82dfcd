package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gate/store/sandbox"
)

// Git moves a branch by renaming a file in a folder that other branches share, so no sandbox can open one branch alone.
// While a step has a worktree, its .git leads to a private repository instead: see gitrepository-layout(5). That
// borrows the user's objects, includes their settings, and starts from their refs and hooks. Commits, stashes, branches
// and settings all work there, and only the step's branch and index are published. The user's git never sees an object
// named that it does not have. It keeps its refs in files, also where the user's are in a reftable.
//
// The step may have left links in that folder, so all writing goes through an os.Root.

// lend brings the private repository up to date with the worktree, and points the worktree at it.
func (w Worktree) lend(ctx context.Context, private Worktree, branch string) error {
	root, err := os.OpenRoot(private.pinned)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(w.lendFiles(root), w.lendSettings(ctx, root), w.lendState(root)); err != nil {
		return err
	}
	tip, err := w.lendRefs(ctx, root, branch)
	if err != nil {
		return err
	}
	head, err := w.headRef(ctx)
	if err == nil {
		err = put(root, "HEAD", headFile(head)+"\n")
	}
	if err == nil {
		err = w.setPublished(publication{branch: branch, tip: tip})
	}
	if err == nil {
		err = os.WriteFile(w.registered(lentMark), nil, 0o600)
	}
	if err != nil {
		return err
	}
	return w.link(private.pinned)
}

// Reclaim ends what [Worktree.Confine] began, if anything: the worktree is the repository's own again, with all of
// its work. The caller holds the worktree's lock. It may be another process, after a crash.
func (w Worktree) Reclaim(ctx context.Context) error {
	w = w.Worktree(w.Dir)
	publishing.Lock()
	defer publishing.Unlock()
	if err := w.publish(ctx, w.unlessRefused, true); err != nil {
		return err
	}
	if w.isLent() {
		if err := errors.Join(w.reclaimHead(ctx), w.link(w.pinned)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(w.registered(lentMark)), os.RemoveAll(w.registered(publishedFile)))
}

// behindPrivate returns the user's git folder for that of a step's private repository, which lies in it.
// To a process of the step itself, known by what it cannot write, the private one is all that there is.
func behindPrivate(common string) string {
	registration, private := strings.CutSuffix(common, filepath.FromSlash("/"+privateFolder))
	if !private {
		return common
	}
	policy, err := os.OpenFile(filepath.Join(registration, policyFile), os.O_WRONLY, 0)
	if err != nil || policy.Close() != nil {
		return common
	}
	return filepath.Dir(filepath.Dir(registration))
}

func (w Worktree) isLent() bool {
	_, err := os.Stat(w.registered(lentMark))
	return err == nil
}

// private returns the step's repository, for a process that has not confined the worktree itself.
func (w Worktree) private() Repo {
	dir := w.registered(privateFolder)
	return Repo{Dir: dir, pinned: dir, guard: w.guard.nested()}
}

// reclaimHead detaches the worktree where the step has left it, unless that is on the branch that it came with or on
// its own.
func (w Worktree) reclaimHead(ctx context.Context) error {
	before, err := w.headRef(ctx)
	if err != nil {
		return err
	}
	head, _ := w.private().headRef(ctx) // empty if the step has wrecked it, and the files are then all that there is
	if published, _ := w.published(); head != before && head != heads+published.branch {
		head, _ = w.private().Resolve(ctx, "HEAD")
	}
	if head == before || head == "" {
		return nil
	}
	return w.setHead(ctx, head)
}

// headRef returns the ref that is checked out, or else the commit.
func (r Repo) headRef(ctx context.Context) (string, error) {
	ref, err := r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exitCode(err) == 1 {
		return r.Head(ctx)
	}
	return ref, err
}

// headFile returns the line by which the file HEAD names what headRef returns.
func headFile(head string) string {
	if strings.HasPrefix(head, "refs/") {
		return "ref: " + head
	}
	return head
}

// setHead takes what headRef returns. No file of the worktree changes.
func (r Repo) setHead(ctx context.Context, head string) error {
	args := []string{"update-ref", "--no-deref", "HEAD", head}
	if strings.HasPrefix(head, "refs/") {
		args = []string{"symbolic-ref", "HEAD", head}
	}
	_, err := output(ctx, withoutHooks(r.command(ctx, args...)))
	return err
}

// link points the worktree, if it is still there, at a git folder.
func (w Worktree) link(gitDir string) error {
	root, err := os.OpenRoot(w.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(".git"); err == nil && info.IsDir() {
		return nil // somebody's own repository, which Gate's git passes over
	}
	return errors.Join(put(root, ".git.new", "gitdir: "+filepath.ToSlash(gitDir)+"\n"), root.Rename(".git.new", ".git"))
}

// stateFiles lists what a worktree's git folder knows of its work, beside HEAD. A split index needs its shared part
// first.
func stateFiles(dir fs.FS) []string {
	shared, _ := fs.Glob(dir, "sharedindex.*") // the pattern is valid
	return append(shared, "index", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG")
}

func (w Worktree) lendState(root *os.Root) (err error) {
	locks, _ := fs.Glob(root.FS(), "*.lock") // of a git that was killed
	for _, name := range locks {
		err = errors.Join(err, root.RemoveAll(name))
	}
	for _, name := range append(stateFiles(os.DirFS(w.pinned)), "config.worktree") {
		err = errors.Join(err, root.RemoveAll(name), copyInto(root, name, w.registered(name)))
	}
	return err
}

// put writes a file anew, whatever is in its place.
func put(root *os.Root, name, content string) error {
	return errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.RemoveAll(name),
		root.WriteFile(name, []byte(content), 0o600))
}

func (w Worktree) lendFiles(root *os.Root) error {
	err := put(root, "objects/info/alternates", w.alternates())
	for _, name := range []string{"shallow", "info", "hooks"} {
		err = errors.Join(err, root.RemoveAll(name), copyInto(root, name, filepath.Join(w.Common, name)))
	}
	if info, absent := root.Lstat("info"); absent == nil && info.IsDir() {
		err = errors.Join(err, root.RemoveAll("info/sparse-checkout")) // those patterns are the main worktree's
	}
	// What other programs keep there, such as a filter's key, can be read.
	entries, listErr := os.ReadDir(w.Common)
	for _, entry := range entries {
		_, absent := root.Lstat(entry.Name())
		if absent != nil && entry.IsDir() && !slices.Contains(gitsOwn, entry.Name()) {
			err = errors.Join(err, root.Symlink(filepath.Join(w.Common, entry.Name()), entry.Name()))
		}
	}
	if _, absent := root.Lstat("hooks"); absent != nil { // installers expect the folder
		err = errors.Join(err, root.Mkdir("hooks", 0o700))
	}
	return errors.Join(err, listErr)
}

// copyInto copies a file or a folder, if there is one. A link still leads where it did.
func copyInto(root *os.Root, name, from string) error {
	info, err := os.Lstat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist) || strings.HasSuffix(name, ".sample"):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		content, err := os.ReadFile(from)
		// By the time of an index, git tells which of its entries to trust.
		return errors.Join(err, root.WriteFile(name, content, info.Mode().Perm()),
			root.Chtimes(name, info.ModTime(), info.ModTime()))
	case !info.IsDir():
		return root.Symlink(sandbox.Resolve(from), name)
	}
	entries, err := os.ReadDir(from)
	err = errors.Join(err, root.Mkdir(name, 0o700))
	for _, entry := range entries {
		err = errors.Join(err, copyInto(root, path.Join(name, entry.Name()), filepath.Join(from, entry.Name())))
	}
	return err
}

// lendSettings starts the step's settings, which it keeps from then on.
func (w Worktree) lendSettings(ctx context.Context, root *os.Root) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	file := filepath.Join(w.Common, "config")
	include := fmt.Sprintf("[include]\n\tpath = \"%s\"\n[core]\n\tbare = false\n[lfs]\n\tstorage = %s\n",
		quote(file), lfsFolder)
	if info, err := root.Lstat("config"); err == nil && info.Mode().IsRegular() {
		if old, _ := root.ReadFile("config"); strings.HasPrefix(string(old), include) { // else the repository has moved
			return nil
		}
	}
	// Git looks for the repository's format in this file alone.
	format, err := w.names(ctx, "config", "-z", "--file", file, "--get-regexp",
		`^(extensions\.|core\.repositoryformatversion$)`)
	if err != nil && exitCode(err) != 1 {
		return err
	}
	var settings strings.Builder
	for _, setting := range format {
		key, value, given := strings.Cut(setting, "\n")
		if key == "extensions.refstorage" {
			continue
		} else if !given {
			value = "true"
		}
		section, name, _ := strings.Cut(key, ".")
		fmt.Fprintf(&settings, "[%s]\n\t%s = \"%s\"\n", section, name, quote(value))
	}
	return put(root, "config", include+settings.String())
}

// lendRefs sets every ref that the repository has, and leaves those that only the step has. It returns the tip of
// branch.
func (w Worktree) lendRefs(ctx context.Context, root *os.Root, branch string) (tip string, err error) {
	out, err := w.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return "", err
	}
	var packed strings.Builder
	lent := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == heads+branch {
			tip = commit
		}
		if name != "refs/stash" { // the user's is not the step's to pop
			lent[name] = true
			packed.WriteString(line)
		}
	}
	if err := errors.Join(root.MkdirAll("refs/heads", 0o700), put(root, "packed-refs", packed.String())); err != nil {
		return "", err
	}
	err = fs.WalkDir(root.FS(), "refs", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && (lent[name] || strings.HasSuffix(name, ".lock")) {
			return root.Remove(name)
		}
		return err
	})
	if err != nil || tip == "" {
		return tip, err
	}
	return tip, put(root, heads+branch, tip+"\n") // where Publish finds it without git
}
