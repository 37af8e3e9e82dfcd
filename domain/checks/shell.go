package checks

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gate/domain/text"
)

func parse(source string, language syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(source), "")
}

func printed(node syntax.Node) string {
	var b strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&b, node) // a builder takes everything
	return strings.TrimSpace(b.String())
}

func quote(word string) string {
	quoted, _ := syntax.Quote(word, syntax.LangBash) // it refuses only a null byte, and the command then fails
	return quoted
}

// wordsOf returns a call's words without their quotes. Expansions stay as they are written.
func wordsOf(call *syntax.CallExpr) (words []string) {
	for _, word := range call.Args {
		words = append(words, strings.Trim(printed(word), `"'`))
	}
	return words
}

var secretName = text.Pattern(`(?i)token|secret|passw|credential|(api|access|private)_?key`)

// script returns the effect of a shell script that starts in dir.
func (f *finder) script(dir, source string) effect {
	file, err := parse(source, syntax.LangBash)
	if err != nil {
		return stranger(strings.Fields(source))
	}
	return f.walk(dir, file)
}

func (f *finder) walk(dir string, root syntax.Node) (e effect) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			e.add(f.walk(dir, &syntax.Block{Stmts: node.Stmts}))
			return false
		case *syntax.ParamExp:
			e.unsafe = e.unsafe || node.Param != nil && secretName().MatchString(node.Param.Value)
		case *syntax.CallExpr:
			if words := wordsOf(node); len(words) == 2 && words[0] == "cd" && !strings.Contains(words[1], "$") {
				dir = path.Join(dir, words[1])
			} else if len(words) > 0 {
				e.add(f.call(dir, words))
			}
		}
		return true
	})
	return e
}

// A step is a script that CI runs.
type step struct {
	source string // the file that has it
	dir    string
	script string
	vars   map[string]string // that it may name
	env    map[string]string // that are meant for its programs
}

// unknownValue stands for what only CI knows. A command that needs it names a variable that is not set.
const unknownValue = "${CI_ONLY}"

var variable = text.Pattern(`\$\{\w+\}|\$\w+`)

// checksIn picks the checks out of a step, and leaves behind what installs, reports and deploys.
func (f *finder) checksIn(s step) (found []candidate) {
	source := variable().ReplaceAllStringFunc(s.script, func(reference string) string {
		if value, known := s.vars[strings.Trim(reference, "${}")]; known {
			return value
		}
		return reference
	})
	file, err := parse(source, syntax.LangBash)
	if err != nil {
		return nil
	}
	s.dir, s.env = path.Clean(s.dir), maps.Collect(maps.All(s.env))
	// Such a check is made of all of its lines: it keeps what a tool printed,
	// or sees whether a formatter changed anything.
	whole := f.walk(s.dir, file)
	if !whole.unknown && (whole.rewrites || whole.inspects && whole.kinds&tests == 0) && len(file.Stmts) > 1 {
		found = f.candidate(s, "set -e; "+printed(file))
		if found != nil {
			return found
		}
	}
	for _, statement := range commandsOf(file.Stmts...) {
		switch command := statement.Cmd.(type) {
		case *syntax.DeclClause:
			for _, assign := range command.Args {
				if assign.Name != nil && assign.Value != nil {
					s.env[assign.Name.Value] = strings.Trim(printed(assign.Value), `"'`)
				}
			}
		case *syntax.CallExpr:
			if words := wordsOf(command); len(words) == 2 && words[0] == "cd" {
				s.dir = path.Join(s.dir, words[1])
				continue
			}
			statement.Redirs = nil // the output is what tells one failure from another
			found = append(found, f.candidate(s, forThisPython(printed(statement)))...)
		default:
			if !f.walk(s.dir, statement).unknown {
				found = append(found, f.candidate(s, printed(statement))...)
			}
		}
	}
	return found
}

// commandsOf takes chains apart, and leaves out what cannot fail the step.
func commandsOf(statements ...*syntax.Stmt) (commands []*syntax.Stmt) {
	for _, statement := range statements {
		chain, _ := statement.Cmd.(*syntax.BinaryCmd)
		switch {
		case statement.Background:
		case chain == nil || statement.Negated:
			commands = append(commands, statement)
		case chain.Op == syntax.AndStmt && !strings.HasPrefix(printed(chain.Y), "git diff"):
			commands = append(commands, commandsOf(chain.X, chain.Y)...)
		case chain.Op == syntax.OrStmt && !strings.Contains(printed(chain.Y), "exit"):
		case chain.Op == syntax.Pipe && strings.HasPrefix(printed(chain.Y), "tee "):
			commands = append(commands, commandsOf(chain.X)...)
		default:
			commands = append(commands, statement)
		}
	}
	return commands
}

// candidate returns a command of a step as it can be run from the top of the repository, if it is a check.
func (f *finder) candidate(s step, command string) []candidate {
	e := f.script(s.dir, command)
	if !e.isCheck() || e.needsBuild || needsVariables(command) || !f.hasFolder(s.dir) {
		return nil
	}
	env := maps.Clone(s.env)
	for name, value := range s.vars {
		if e.kinds == lint && strings.HasSuffix(name, "FLAGS") { // without them, a warning may not fail it
			env[name] = value
		}
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if value := env[name]; !strings.Contains(value, "$") && value != "" && !secretName().MatchString(name) {
			settings = append(settings, name+"="+quote(value))
		}
	}
	file, err := parse(command, syntax.LangPOSIX)
	if err != nil || strings.Contains(command, "[[") || strings.Contains(command, "pipefail") {
		command = "bash -c " + quote(command)
	} else if !isOneCall(file) && len(settings) > 0 {
		settings = slices.Concat([]string{"export"}, settings, []string{"&&"})
	}
	command = strings.Join(append(settings, command), " ")
	if s.dir != "." {
		command = "cd " + quote(s.dir) + " && " + command
	}
	if len(command) > MaxCommandBytes {
		return nil
	}
	return []candidate{{effect: e, command: command, source: s.source}}
}

func isOneCall(file *syntax.File) bool {
	_, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr)
	return isCall && len(file.Stmts) == 1 && !file.Stmts[0].Negated
}

func (f *finder) hasFolder(dir string) bool {
	i, _ := slices.BinarySearch(f.tree.Paths, dir+"/")
	return dir == "." || i < len(f.tree.Paths) && strings.HasPrefix(f.tree.Paths[i], dir+"/")
}

// needsVariables reports whether a command names a variable that it does not set.
func needsVariables(command string) bool {
	file, err := parse(command, syntax.LangBash)
	if err != nil {
		return true
	}
	set, needs := map[string]bool{"HOME": true, "PWD": true, "PATH": true, "?": true}, false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil {
				set[node.Name.Value] = true
			}
		case *syntax.WordIter:
			set[node.Name.Value] = true
		case *syntax.ParamExp:
			needs = needs || node.Param == nil || !set[node.Param.Value]
		}
		return true
	})
	return needs || strings.Contains(command, unknownValue)
}
