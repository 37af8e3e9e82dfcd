package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFormat is JSON, with or without comments and trailing commas.
type jsonFormat struct{}

func (jsonFormat) empty() []byte { return []byte("{}\n") }

func (jsonFormat) plain(content []byte) bool { return json.Valid(content) }

func (jsonFormat) get(content []byte, path []string) (json.RawMessage, error) {
	value, rest, err := descend(content, path)
	if err != nil || len(rest) > 0 {
		return nil, err
	}
	value.Standardize()
	return value.Pack(), nil
}

func (f jsonFormat) set(content []byte, path []string, encoded string) ([]byte, error) {
	value, rest, err := descend(content, path)
	switch {
	case err != nil:
		return nil, err
	case len(rest) == 0:
		return splice(content, value.StartOffset, value.EndOffset, encoded), nil
	case len(rest) == 1:
		return addMember(content, value, encode(rest[0])+": "+encoded), nil
	}
	return f.set(addMember(content, value, encode(rest[0])+": {}"), path, encoded)
}

func (jsonFormat) remove(content []byte, path []string) ([]byte, error) {
	parent, _, err := descend(content, path[:len(path)-1])
	if err != nil {
		return nil, err
	}
	i := indexOf(parent, path[len(path)-1])
	if i < 0 {
		return content, nil
	}
	members := parent.Value.(*hujson.Object).Members
	start, end := members[i].Name.StartOffset, members[i].Value.EndOffset
	from, to := parent.StartOffset+1, parent.EndOffset-1
	switch {
	case len(members) == 1 && isBlank(content[from:start]) && isBlank(content[end:to]):
		return splice(content, from, to, ""), nil
	case i < len(members)-1 || members[i].Value.AfterExtra != nil: // a comma follows
		content = dropComma(content, members[i])
	case i > 0:
		content, start, end = dropComma(content, members[i-1]), start-1, end-1
	}
	return cut(content, start, end), nil
}

func dropComma(content []byte, after hujson.ObjectMember) []byte {
	comma := after.Value.EndOffset + len(after.Value.AfterExtra)
	return splice(content, comma, comma+1, "")
}

// descend follows path as far as it exists, and returns the value there with the keys that are left.
func descend(content []byte, path []string) (hujson.Value, []string, error) {
	value, err := hujson.Parse(append(slices.Clone(content), '\n')) // a last comment needs its line break
	if err != nil {
		return value, nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for depth, key := range path {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return value, nil, fmt.Errorf("%s is not an object", cmp.Or(strings.Join(path[:depth], "."), "its content"))
		}
		i := indexOf(value, key)
		if i < 0 {
			return value, path[depth:], nil
		}
		value = object.Members[i].Value
	}
	return value, nil, nil
}

// indexOf finds the last member with a name, which is the one that a client keeps.
func indexOf(value hujson.Value, name string) int {
	if object, ok := value.Value.(*hujson.Object); ok {
		for i, member := range slices.Backward(object.Members) {
			if member.Name.Value.(hujson.Literal).String() == name {
				return i
			}
		}
	}
	return -1
}

// addMember writes a last member into an object, laid out like the others.
func addMember(content []byte, object hujson.Value, member string) []byte {
	members := object.Value.(*hujson.Object).Members
	closing := object.EndOffset - 1
	at := len(bytes.TrimRight(content[:closing], blanks))
	lineAt := func(offset int) string { return lineBreak(content) + indentAt(content, offset) }
	if len(members) == 0 {
		outer := lineAt(object.StartOffset)
		return splice(content, at, closing, outer+indentUnit(content)+member+outer)
	}
	last := members[len(members)-1]
	if bytes.ContainsRune(content[at:closing], '\n') {
		member = lineAt(last.Name.StartOffset) + member
	}
	if last.Value.AfterExtra != nil { // the user writes trailing commas
		return splice(content, at, at, member+",")
	}
	return splice(splice(content, at, at, member), last.Value.EndOffset, last.Value.EndOffset, ",")
}

func indentAt(content []byte, offset int) string {
	line := content[bytes.LastIndexByte(content[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// indentUnit returns the indentation of the first key that has any.
func indentUnit(content []byte) string {
	for line := range bytes.Lines(content) {
		if indent := indentAt(line, 0); indent != "" && bytes.HasPrefix(line[len(indent):], []byte(`"`)) {
			return indent
		}
	}
	return "  "
}
