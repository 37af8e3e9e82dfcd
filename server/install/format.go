package install

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
)

// A format edits the text of a settings file in place, so that all else in it stays byte for byte.
type format interface {
	empty() []byte
	// plain reports that a program which rewrites the file could lose no comment.
	plain(content []byte) bool
	// get checks the whole file, and returns the value at path as JSON, or nil.
	get(content []byte, path []string) (json.RawMessage, error)
	set(content []byte, path []string, encoded string) ([]byte, error)
	remove(content []byte, path []string) ([]byte, error)
}

func formatOf(file string) format {
	if filepath.Ext(file) == ".toml" {
		return tomlFormat{}
	}
	return jsonFormat{}
}

const blanks = " \t\r\n"

func isBlank(content []byte) bool { return len(bytes.Trim(content, blanks)) == 0 }

func splice(content []byte, start, end int, with string) []byte {
	return slices.Concat(content[:start], []byte(with), content[end:])
}

// cut removes a range, and the line breaks before it if nothing follows on its line.
func cut(content []byte, start, end int) []byte {
	if isBlank(content[end:lineEnd(content, end)]) {
		start = endOfText(content[:start])
	}
	return splice(content, start, end, "")
}

// endOfText returns the end of the last line that is not blank.
func endOfText(content []byte) int { return lineEnd(content, len(bytes.TrimRight(content, blanks))) }

func lineEnd(content []byte, offset int) int {
	if i := bytes.IndexAny(content[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(content)
}

func lineBreak(content []byte) string {
	if bytes.Contains(content, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
