package index

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"gate/domain/grep"
	"gate/domain/text"
	"gate/store/git"
)

// Count returns how many lines of each file match a pattern. It reads on every core,
// and is for the tree that the worktree was just seen to hold.
func (s *Snapshot) Count(ctx context.Context, files []*File, pattern *grep.Pattern) ([]int, error) {
	counts := make([]int, len(files))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			c := counter{s.Tree, pattern, spareBuffers.Get().(*buffers)}
			defer spareBuffers.Put(c.buffers)
			elsewhere := map[*File]int{}
			for i := int(taken.Add(1)) - 1; i < len(files); i = int(taken.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				var counted bool
				if counts[i], counted = c.onDisk(files[i]); !counted {
					elsewhere[files[i]] = i
				}
			}
			return s.Tree.read(ctx, slices.Collect(maps.Keys(elsewhere)), func(r reading) error {
				counts[elsewhere[r.file]] = c.count(r.file, r.content)
				return context.Cause(ctx)
			})
		})
	}
	return counts, group.Wait()
}

// A counter counts the matches of one file after another, in the same buffers.
type counter struct {
	tree    Tree
	pattern *grep.Pattern
	*buffers
}

type buffers struct{ raw, decoded []byte }

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// onDisk counts a file in the worktree, unless that turns out to hold something else. A hash costs more
// than the search, so where the size is right and nothing matches, git's word that it is unchanged will do.
func (c *counter) onDisk(file *File) (count int, counted bool) {
	if file.Skip != "" || file.Size == 0 {
		return 0, true
	}
	c.raw = slices.Grow(c.raw[:0], file.Size+1)
	size := readOnce(c.tree.Repo.Dir+"/"+file.Path, c.raw[:file.Size+1])
	if size != file.Size {
		return 0, false
	}
	count = c.count(file, c.raw[:size])
	return count, count == 0 || git.BlobHash(c.tree.Commit, c.raw[:size]) == file.Hash
}

// readOnce returns how much of a buffer one read of a file fills, or at most zero if that fails. Most of a search
// is system calls, and an os.File makes twice as many. A pipe that has taken the file's place is not waited for.
func readOnce(name string, buffer []byte) (size int) {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	size, _ = syscall.Read(fd, buffer)
	_ = syscall.Close(fd) // nothing was written
	return size
}

func (c *counter) count(file *File, content []byte) (count int) {
	c.decoded = text.DecodeLinesInto(c.decoded, content)
	for range c.pattern.Lines(asTyped(file.Path, c.decoded)) {
		count++
	}
	return count
}
