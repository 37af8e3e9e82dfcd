package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"gate/domain/fault"
)

// An EntryKind says what a path of a tree is.
type EntryKind uint8

// The kinds of entry.
const (
	Regular EntryKind = iota
	Symlink
	Submodule
)

// An Entry is a path of a tree, other than a directory.
type Entry struct {
	Path string
	Mode string
	Hash string
	Kind EntryKind
}

// Tree lists the entries of a commit, or only those at or under some paths.
func (r Repo) Tree(ctx context.Context, commit string, paths ...string) ([]Entry, error) {
	lines, err := r.names(ctx, append([]string{"ls-tree", "-r", "-z", "--full-tree", commit, "--"}, paths...)...)
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		// <mode> SP <type> SP <hash> TAB <path>
		head, path, _ := strings.Cut(line, "\t")
		entries[i] = Entry{Path: path, Mode: head[:len("100644")], Hash: head[strings.LastIndexByte(head, ' ')+1:]}
		if strings.HasPrefix(head, "120") {
			entries[i].Kind = Symlink
		} else if strings.HasPrefix(head, "160") {
			entries[i].Kind = Submodule
		}
	}
	return entries, err
}

// ReadFile returns a file of a commit, and nil for one that is absent or has more than limit bytes.
// The commit and the path may come from anybody.
func (r Repo) ReadFile(ctx context.Context, commit, path string, limit int) (content []byte) {
	if objectID().MatchString(commit) && !strings.ContainsAny(path, "\x00\r\n") {
		_ = r.Blobs(ctx, []string{commit + ":" + path}, limit, func(_, _ int, blob []byte) error {
			content = blob
			return nil
		})
	}
	return content
}

// Under lists the files of a commit at its top, and directly in some folders.
func (r Repo) Under(ctx context.Context, commit string, folders ...string) ([]string, error) {
	args := []string{"ls-tree", "-z", "--name-only", "--full-tree", commit, "--", "."}
	for _, folder := range folders {
		args = append(args, folder+"/")
	}
	return r.names(ctx, args...)
}

// BlobHash returns the name that content would have in the repository of commit.
func BlobHash(commit string, content []byte) string {
	h := sha1.New()
	if len(commit) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", len(content))
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil))
}

// Blobs calls f with the position, size and content of each blob, in order.
// The content of one that has more than limit bytes is nil.
func (r Repo) Blobs(ctx context.Context, hashes []string, limit int, f func(i, size int, content []byte) error) error {
	if len(hashes) == 0 {
		return nil
	}
	r.prefetch(ctx, hashes)
	reading, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	cmd := r.command(reading, "cat-file", "--batch=%(objectsize)", "--buffer")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(hashes, "\n")+"\n"), &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return failure(ctx, cmd, err, "")
	}
	replies := bufio.NewReaderSize(stdout, 64<<10)
	for i := 0; i < len(hashes) && err == nil; i++ {
		var size int
		var content []byte
		if size, content, err = readBlob(replies, limit); err == nil {
			err = f(i, size, content)
		}
	}
	if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF { //nolint:errorlint // only the reader's own, which mean that git ended
		stop()
		_ = cmd.Wait()
		return err
	}
	if failed := failure(ctx, cmd, cmd.Wait(), stderr.String()); failed != nil {
		return failed
	}
	return err
}

// prefetch has a partial clone fetch at once the blobs that it lacks, for each of which cat-file would go to the remote.
// Git has no command for that, but does it before it packs objects.
func (r Repo) prefetch(ctx context.Context, hashes []string) {
	if len(hashes) == 1 {
		return
	}
	if promised, _ := fs.Glob(os.DirFS(r.Common), "objects/pack/*.promisor"); len(promised) == 0 {
		return
	}
	cmd := r.command(ctx, "pack-objects", "--quiet", "--stdout", "--window=0", "--compression=0")
	cmd.Stdin = strings.NewReader(strings.Join(hashes, "\n") + "\n")
	_ = cmd.Run() // reading them then says what is wrong
}

func readBlob(replies *bufio.Reader, limit int) (size int, content []byte, err error) {
	header, err := replies.ReadString('\n')
	if err != nil {
		return 0, nil, err
	}
	header = strings.TrimSpace(header)
	if size, err = strconv.Atoi(header); err != nil {
		return 0, nil, fault.New(fault.GitFailed, "git cannot read a file of the repository (%s); check it with `git fsck`", header)
	}
	if size > limit {
		_, err = replies.Discard(size + 1)
		return size, nil, err
	}
	content = make([]byte, size+1)
	_, err = io.ReadFull(replies, content)
	return size, content[:size], err
}
