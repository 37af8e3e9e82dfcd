// Package script reads a shell command, as far as its text tells what it does.
package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Script is a command that has been read.
type Script struct {
	Source string
	parsed bool
	calls  [][]string // the words of each simple command; one that needs expanding is ""
	// deciding are the calls whose failure would be the script's.
	deciding [][]string
	pipes    []pipe
}

var (
	// filters pass or fail whatever their input says.
	filters = []string{
		"tail", "head", "tee", "cat", "sed", "cut", "sort", "uniq",
		"tr", "wc", "nl", "fold", "column", "less", "more", "ts",
	}
	// inspectors look at files or do nothing, and run none of the repository's code.
	inspectors = slices.Concat(filters, []string{
		"test", "[", "true", "false", ":", "echo", "printf", "grep", "egrep", "rg", "cmp", "diff", "ls", "cd", "exit",
	})
)

// Parse never fails: what it cannot read, sh may still run.
func Parse(command string) *Script {
	s := &Script{Source: command}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return s
	}
	s.parsed = true
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			s.calls = append(s.calls, words(call))
		}
		return true
	})
	s.decide(file.Stmts...)
	s.calls = append(s.calls, inner(s.calls, func(s *Script) [][]string { return s.calls })...)
	s.deciding = append(s.deciding, inner(s.deciding, func(s *Script) [][]string { return s.deciding })...)
	return s
}

// Parsed reports whether the text is one that bash can read.
func (s *Script) Parsed() bool { return s.parsed }

// inner returns some of the calls in the lines that are given to a shell, as in sh -c 'make test'.
func inner(calls [][]string, some func(*Script) [][]string) (found [][]string) {
	for _, call := range calls {
		args := argumentsOf(call, shells...)
		if i := slices.Index(args, "-c"); i >= 0 && i+1 < len(args) {
			found = append(found, some(Parse(args[i+1]))...)
		}
	}
	return found
}

// decide visits statements whose failure is meant to fail the script.
func (s *Script) decide(statements ...*syntax.Stmt) {
	for _, statement := range statements {
		if statement.Negated || statement.Background {
			continue
		}
		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			s.deciding = append(s.deciding, words(command))
		case *syntax.Block:
			s.decide(command.Stmts...)
		case *syntax.Subshell:
			s.decide(command.Stmts...)
		case *syntax.ForClause:
			s.decide(command.Do...)
		case *syntax.BinaryCmd:
			switch {
			case command.Op == syntax.AndStmt:
				s.decide(command.X, command.Y)
			case command.Op == syntax.OrStmt && program(command.Y) == "exit":
				s.decide(command.X)
			case command.Op == syntax.OrStmt:
				s.decide(command.Y)
			default:
				s.pipeline(command)
			}
		}
	}
}

func program(statement *syntax.Stmt) string {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return path.Base(words(call)[0])
	}
	return ""
}

func words(call *syntax.CallExpr) []string {
	all := make([]string, len(call.Args))
	for i, word := range call.Args {
		all[i], _ = literal(word.Parts)
	}
	return all
}

func literal(parts []syntax.WordPart) (string, bool) {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, ok := literal(part.Parts)
			if !ok {
				return "", false
			}
			b.WriteString(inner)
		default:
			return "", false
		}
	}
	return b.String(), true
}

// OnlyInspects reports whether the script runs nothing that could be a test.
func (s *Script) OnlyInspects() bool {
	return s.only(func(call []string) bool { return slices.Contains(inspectors, call[0]) })
}

// OnlyReads reports whether it also writes no file.
func (s *Script) OnlyReads() bool {
	writes := func(call []string) bool { return slices.Contains([]string{"tee", "sed", "sort", "uniq"}, call[0]) }
	return s.OnlyInspects() && !strings.Contains(s.Source, ">") && !slices.ContainsFunc(s.calls, writes)
}

func (s *Script) only(is func(call []string) bool) bool {
	return s.parsed && !slices.ContainsFunc(s.calls, func(call []string) bool { return !is(call) })
}

// Quote returns a word as sh must be given it.
func Quote(word string) string {
	// The library refuses a tab or a line break, which sh takes as they are between single quotes.
	if quoted, err := syntax.Quote(word, syntax.LangPOSIX); err == nil {
		return quoted
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join returns a command for a program with its arguments.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
