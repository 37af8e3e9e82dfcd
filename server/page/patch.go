package page

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// readPieces fills the pieces that the files ask for. Those that find no room are taken away.
func (c *comparison) readPieces(ctx context.Context, files []fileView) error {
	wanted := map[int]*fileView{}
	var unchanged []*fileView
	for i := range files {
		if file := &files[i]; file.Old.Hash == file.New.Hash && len(file.Piece.windows) > 0 {
			unchanged = append(unchanged, file)
		} else if !file.Unchanged {
			wanted[file.index] = file
		}
	}
	err := c.readUnchanged(ctx, unchanged)
	if err == nil && len(wanted) > 0 {
		err = c.repo.Patches(ctx, c.From, c.To, func(patch *bufio.Reader) error { return readPatch(patch, wanted) })
	}
	for _, file := range wanted {
		file.Piece = nil
	}
	return err
}

// readPatch takes each file from wanted once its piece is filled.
func readPatch(patch *bufio.Reader, wanted map[int]*fileView) error {
	var header string
	var file *fileView
	for index, room := -1, maxDiffBytes; len(wanted) > 0 && room > 0; {
		raw, unread, err := readLine(patch)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		next := strings.HasPrefix(raw, "diff --git ") && raw != header
		if file != nil && (next || err != nil || !file.Piece.add(raw, unread)) {
			file.Piece.end()
			delete(wanted, index)
			room, file = room-file.Piece.bytes, nil
		}
		if err != nil {
			break
		}
		if next {
			index++
			header, file = raw, wanted[index]
		}
	}
	return nil
}

// readUnchanged fills the pieces of files that have no patch, and a note on some line.
func (c *comparison) readUnchanged(ctx context.Context, files []*fileView) error {
	var hashes []string
	for _, file := range files {
		hashes = append(hashes, file.New.Hash)
	}
	return c.repo.Blobs(ctx, hashes, maxWholeFile, func(i, _ int, content []byte) error {
		p := files[i].Piece
		p.add("@@ -1 +1 @@", 0)
		for line := range strings.Lines(string(content)) {
			p.add(" "+strings.TrimSuffix(line, "\n"), 0)
		}
		p.end()
		return nil
	})
}

// readLine reads a line without its line feed, and says how much of it was too long to keep.
func readLine(r *bufio.Reader) (line string, unread int, err error) {
	var kept strings.Builder
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var chunk []byte
		if chunk, err = r.ReadSlice('\n'); kept.Len() < maxHeldBytes/4 {
			kept.Write(chunk)
		} else {
			unread += len(chunk)
		}
	}
	return strings.TrimSuffix(kept.String(), "\n"), unread, err
}

// A cursor follows the line numbers through a unified diff.
type cursor struct {
	inHunk   bool
	old, new int
}

func (c *cursor) advance(raw string) (line diffLine, matters bool) {
	line = diffLine{Kind: remark, at: c.new}
	line.text, line.crlf = strings.CutSuffix(raw, "\r")
	if strings.HasPrefix(raw, "@@ ") {
		_, newSide, _ := strings.Cut(raw, " +")
		_, _ = fmt.Sscanf(raw, "@@ -%d", &c.old) // git wrote it
		_, _ = fmt.Sscanf(newSide, "%d", &c.new)
		c.inHunk = true
		return line, false
	}
	if c.inHunk = c.inHunk && !strings.HasPrefix(raw, "diff "); !c.inHunk {
		// Of the header, only a mode tells the reader anything, and not the usual one of a new or deleted file.
		first, _, _ := strings.Cut(raw, " ")
		isMode := first == "old" || first == "new" || first == "deleted"
		return line, isMode && !strings.HasSuffix(raw, " file mode 100644")
	}
	if strings.HasPrefix(raw, `\`) {
		return line, true
	}
	sign := min(1, len(line.text))
	line.Kind, line.Sign, line.text = same, line.text[:sign], line.text[sign:]
	if line.Sign != "+" {
		line.Old, c.old = c.old, c.old+1
	} else {
		line.Kind = added
	}
	if line.Sign != "-" {
		line.New, c.new = c.new, c.new+1
	} else {
		line.Kind = removed
	}
	return line, true
}
