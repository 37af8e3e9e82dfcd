package golang

import (
	"bytes"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
)

// salvage walks a file with syntax errors one declaration at a time. Parsed as
// a whole, a single missing brace would swallow all that follow it.
func (x *extractor) salvage(content []byte) {
	const clause = "package p\n"
	starts := append(declarationStarts(content), len(content))
	for i, start := range starts[:len(starts)-1] {
		text := slices.Concat([]byte(clause), bytes.TrimSpace(content[start:starts[i+1]]))
		file, _ := parser.ParseFile(token.NewFileSet(), "", text, parseMode)
		x.base, x.end = file.FileStart+token.Pos(len(clause)-start), file.FileEnd
		x.declarations(file)
	}
}

// declarationStarts returns the offsets of the declarations that begin a line, with their comments.
func declarationStarts(content []byte) (starts []int) {
	file := token.NewFileSet().AddFile("", -1, len(content))
	var s scanner.Scanner
	s.Init(file, content, nil, scanner.ScanComments)
	for comments := -1; ; {
		pos, tok, _ := s.Scan()
		offset := file.Offset(pos)
		beginsLine := offset > 0 && content[offset-1] == '\n'
		if beginsLine && comments < 0 {
			comments = offset
		}
		switch tok {
		case token.EOF:
			return starts
		case token.COMMENT:
			continue
		case token.FUNC, token.TYPE, token.VAR, token.CONST:
			if beginsLine {
				starts = append(starts, comments)
			}
		}
		comments = -1
	}
}
