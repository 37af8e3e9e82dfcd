package git

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// ownFolder returns the folder that has the worktree's index, without a run of git.
func (r Repo) ownFolder() string {
	dotGit := cmp.Or(r.pinned, filepath.Join(r.Dir, ".git"))
	if info, err := os.Stat(dotGit); err == nil && info.Mode().IsRegular() {
		return linkTarget(dotGit)
	}
	return dotGit
}

// mayHaveMarks spares nearly every look a run of git. A split index keeps most entries in a shared file.
func mayHaveMarks(folder string) bool {
	shared, _ := fs.Glob(os.DirFS(folder), "sharedindex.*") // the pattern is sound
	return slices.ContainsFunc(append(shared, "index"), func(name string) bool {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait
			return !errors.Is(err, fs.ErrNotExist)
		}
		file, err := os.Open(path)
		if err != nil {
			return true
		}
		defer file.Close()
		return !isPlainIndex(bufio.NewReaderSize(file, 64<<10))
	})
}

// isPlainIndex reports whether no entry of an index has a mark, by gitformat-index(5). It knows versions 2 to 4 with
// SHA-1. In any other, the names do not have the lengths that it reads, so that is left to git.
func isPlainIndex(index *bufio.Reader) bool {
	const (
		fixed      = 62     // the bytes of an entry before its name, which end with its flags
		marks      = 0xc000 // assume-unchanged, and further flags, of which skip-worktree is one
		nameLength = 0x0fff
	)
	var header struct {
		Signature        [4]byte
		Version, Entries uint32
	}
	if binary.Read(index, binary.BigEndian, &header) != nil || header.Version > 4 {
		return false
	}
	length := 0
	for range header.Entries {
		entry, err := index.Peek(fixed)
		if err != nil {
			return false
		}
		flags := binary.BigEndian.Uint16(entry[fixed-2:])
		_, _ = index.Discard(fixed) // they were peeked
		shared := 0
		if header.Version == 4 { // a name starts as the one before, less some bytes
			shared = length - readOffset(index)
		}
		rest, err := index.ReadSlice(0)
		if length = shared + len(rest) - 1; err != nil || flags&marks != 0 || length != int(flags&nameLength) {
			return false
		}
		if header.Version < 4 {
			_, _ = index.Discard(-(fixed + len(rest)) & 7) // the next entry meets any error
		}
	}
	return true
}

// readOffset reads a number in git's own variable width.
func readOffset(r io.ByteReader) (n int) {
	for {
		b, _ := r.ReadByte() // the end gives a zero, and the next read meets it too
		if n += int(b & 0x7f); b < 0x80 {
			return n
		}
		n = (n + 1) << 7
	}
}
