package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/natefinch/atomic"

	"gate/domain/text"
)

var (
	objectID = text.Pattern(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	// objectFile matches git's objects and those of Git LFS, once they are whole.
	objectFile = text.Pattern(`^(?:objects/[0-9a-f]{2}/[0-9a-f]{38,62}|` +
		`objects/pack/pack-[0-9a-f]+\.(?:pack|promisor|rev|idx)|` +
		`lfs/objects/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64})$`)

	publishing sync.Mutex
)

// An Admit says whether the step's branch may move to a tip, whose objects have arrived.
type Admit func(tip string) (bool, error)

// unlessRefused admits any tip but the one that was last refused, perhaps by a process that has died since.
func (w Worktree) unlessRefused(tip string) (bool, error) {
	published, _ := w.published()
	return tip != published.refused, nil
}

// Publish brings the step's branch, its index and its new objects from the worktree's private
// repository, if it has one, into the user's. It can be called at any time, also after a crash.
func (w Worktree) Publish(ctx context.Context) error { return w.PublishIf(ctx, w.unlessRefused) }

// PublishIf is Publish for the tips that are admitted. At any other the branch stays behind,
// and the rest of the work shows as changes that are staged.
func (w Worktree) PublishIf(ctx context.Context, admit Admit) error {
	publishing.Lock()
	defer publishing.Unlock()
	return w.publish(ctx, admit, false)
}

// A publication is what the user's repository has of a private one.
type publication struct {
	branch, tip string
	refused     string // a later tip
}

func (w Worktree) published() (p publication, private bool) {
	record, err := os.ReadFile(w.registered(publishedFile))
	var tips string
	p.branch, tips, _ = strings.Cut(string(record), " ")
	p.tip, p.refused, _ = strings.Cut(tips, " ")
	return p, err == nil
}

func (w Worktree) setPublished(p publication) error {
	return atomic.WriteFile(w.registered(publishedFile), strings.NewReader(p.branch+" "+p.tip+" "+p.refused))
}

// publish leaves the step its objects until the last time, since the user's `git gc` does not know its stash or its
// other branches.
func (w Worktree) publish(ctx context.Context, admit Admit, last bool) error {
	published, private := w.published()
	if !private {
		return nil
	}
	root, err := os.OpenRoot(w.registered(privateFolder))
	if err != nil {
		return err
	}
	defer root.Close()
	// What names objects is read first, so that those are among the objects that follow.
	tip := w.privateTip(ctx, root, published.branch)
	state, err := w.changedState(root)
	if err != nil {
		return err
	}
	objects, err := w.copyObjects(root)
	if err != nil {
		return err
	}
	if tip != published.tip && objectID().MatchString(tip) {
		if err := w.publishTip(ctx, published, tip, admit); err != nil {
			return err
		}
	}
	for _, file := range state {
		if err := file.writeTo(w.registered(file.name)); err != nil {
			return err
		}
	}
	if last {
		for _, name := range slices.Backward(objects) {
			_ = root.Remove(name) // one that stays is passed over the next time
		}
	}
	return nil
}

func (w Worktree) publishTip(ctx context.Context, p publication, tip string, admit Admit) error {
	switch admitted, err := admit(tip); {
	case err != nil, !admitted && tip == p.refused:
		return err
	case !admitted:
		p.refused = tip
		return w.setPublished(p)
	}
	clearDeadLock(w.lockOf(p.branch))
	move := w.shared().command(ctx, "update-ref", "-m", "gate", heads+p.branch, tip)
	if _, err := output(ctx, durably(withoutHooks(move))); err != nil {
		return err
	}
	return w.setPublished(publication{branch: p.branch, tip: tip})
}

// A stateFile is one of [stateFiles] as the step has it. It has no time if it is gone.
type stateFile struct {
	name    string
	content []byte
	time    time.Time
}

// changedState reads the state files that differ from those published.
func (w Worktree) changedState(root *os.Root) (changed []stateFile, err error) {
	if !w.isLent() {
		return nil, nil
	}
	for _, name := range stateFiles(root.FS()) {
		theirs, gone := root.Lstat(name)
		ours, absent := os.Lstat(w.registered(name))
		if gone != nil && absent == nil {
			changed = append(changed, stateFile{name: name})
		}
		if gone != nil || absent == nil && ours.ModTime().Equal(theirs.ModTime()) && ours.Size() == theirs.Size() {
			continue
		}
		file, err := openRegular(root, name)
		if err != nil {
			continue // it has just gone, or is nothing that git wrote
		}
		content, err := io.ReadAll(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		changed = append(changed, stateFile{name, content, theirs.ModTime()})
	}
	return changed, nil
}

func (f stateFile) writeTo(path string) error {
	if f.time.IsZero() {
		return os.RemoveAll(path)
	}
	if err := atomic.WriteFile(path, bytes.NewReader(f.content)); err != nil {
		return err
	}
	return os.Chtimes(path, f.time, f.time)
}

// shared returns the repository's own git folder, where nothing of a step's applies.
func (w Worktree) shared() Repo { return Repo{Dir: w.Common, Common: w.Common, pinned: w.Common} }

func (w Worktree) privateTip(ctx context.Context, root *os.Root, branch string) string {
	if branch == "" {
		return ""
	}
	if file, err := openRegular(root, heads+branch); err == nil {
		defer file.Close()
		content, _ := io.ReadAll(io.LimitReader(file, 100)) // what is no id is not published
		return strings.TrimSpace(string(content))
	}
	tip, _ := w.private().Tip(ctx, branch) // a step that has deleted its branch has nothing to publish
	return tip
}

// openRegular does not wait on a pipe.
func openRegular(root *os.Root, name string) (*os.File, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fs.ErrNotExist, file.Close())
	}
	return file, nil
}

// copyObjects does as git does with the quarantine of a push, and lists the files. It replaces none that the repository
// has.
func (w Worktree) copyObjects(root *os.Root) ([]string, error) {
	var files, indexes []string
	for _, top := range []string{"objects", "lfs/objects"} {
		// A folder that is absent or has just gone holds nothing.
		_ = fs.WalkDir(root.FS(), top, func(name string, _ fs.DirEntry, _ error) error {
			if objectFile().MatchString(name) && strings.HasSuffix(name, ".idx") {
				indexes = append(indexes, name)
			} else if objectFile().MatchString(name) {
				files = append(files, name)
			}
			return nil
		})
	}
	// A pack counts once it has its index, which therefore goes last.
	files = slices.DeleteFunc(files, func(name string) bool {
		index := strings.TrimSuffix(name, filepath.Ext(name)) + ".idx"
		return strings.HasPrefix(name, "objects/pack/") && !slices.Contains(indexes, index)
	})
	files = append(files, indexes...)
	for _, name := range files {
		if err := w.copyObject(root, name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// copyObject makes no link, through which the step could go on writing.
func (w Worktree) copyObject(root *os.Root, name string) error {
	to, drafts := filepath.Join(w.Common, name), filepath.Join(w.Common, "objects")
	if large, isLFS := strings.CutPrefix(name, lfsFolder+"/"); isLFS {
		store := w.lfsStore() // which may be on another disk
		to, drafts = filepath.Join(store, large), filepath.Join(store, "tmp")
	}
	if _, err := os.Lstat(to); err == nil {
		return nil
	}
	from, err := openRegular(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the step's git has packed it meanwhile
	} else if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(drafts, 0o777); err != nil {
		return err
	}
	// Under any other name, `git gc` and `git fsck` would complain of the file while it is written.
	draft, err := os.CreateTemp(drafts, "tmp_obj_")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = io.Copy(draft, from)
	if err := errors.Join(err, draft.Chmod(0o444), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// The user's `git gc` removes a folder that is empty, also one that was just made.
	for range 3 {
		err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(draft.Name(), to))
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}
