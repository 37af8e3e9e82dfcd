//go:build cgo

package javascript

import (
	"bytes"
	"cmp"
	"slices"

	"gate/domain/source/syntax"
)

// maxDamaged bounds the pieces of one file that are parsed on their own.
const maxDamaged = 32

var statementKeywords = []string{
	"export", "import", "function", "async", "class", "abstract", "interface", "type", "enum", "const", "let", "var",
}

// salvage returns the statements of a file with syntax errors. One error can
// swallow all the declarations after it, so the file is cut where a keyword
// starts a line, and each damaged piece is parsed apart from the rest.
func salvage(grammar *syntax.Grammar, root node, content []byte) []node {
	whole := slices.Collect(root.Children())
	var sound []byte
	var statements []node
	damaged, lines := 0, 0
	for _, piece := range pieces(root, content) {
		breaks := bytes.Count(piece, []byte{'\n'})
		_, broken, err := grammar.Parse(piece)
		if broken {
			var part node
			part, _, err = grammar.Parse(append(bytes.Repeat([]byte{'\n'}, lines), piece...))
			statements = slices.AppendSeq(statements, part.Children())
			piece = bytes.Repeat([]byte{'\n'}, breaks)
			damaged++
		}
		if err != nil || damaged > maxDamaged {
			return whole
		}
		sound, lines = append(sound, piece...), lines+breaks
	}
	rest, _, err := grammar.Parse(sound)
	if err != nil {
		return whole
	}
	statements = slices.AppendSeq(statements, rest.Children())
	slices.SortStableFunc(statements, func(a, b node) int { return cmp.Compare(a.Line(), b.Line()) })
	return statements
}

// pieces cuts content before the lines that seem to start a top-level statement.
func pieces(root node, content []byte) (cut [][]byte) {
	quoted := map[int32]bool{}
	for pending := []node{root}; len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if kind := n.Kind(); kind != "comment" && kind != "template_string" {
			pending = slices.AppendSeq(pending, n.Children())
			continue
		}
		for line, end := n.Line()+1, n.EndLine(); line <= end; line++ {
			quoted[line] = true
		}
	}
	start, offset, number, decorated := 0, 0, int32(0), false
	for line := range bytes.Lines(content) {
		number++
		word, _, _ := bytes.Cut(line, []byte{' '})
		if keyword := slices.Contains(statementKeywords, string(word)); (keyword || line[0] == '@') && !quoted[number] {
			if !decorated {
				cut, start = append(cut, content[start:offset]), offset
			}
			decorated = !keyword
		}
		offset += len(line)
	}
	return append(cut, content[start:])
}
