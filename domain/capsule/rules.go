package capsule

import (
	"path"
	"strings"
)

// A Rule is a file of instructions for agents. It applies to its folder and all below.
type Rule struct{ Path, Text string }

// IsRule reports whether the file at a path holds instructions for agents.
func IsRule(file string) bool {
	name := path.Base(file)
	return strings.EqualFold(name, "AGENTS.md") || strings.EqualFold(name, "CLAUDE.md")
}

// Governs reports whether the rule at one path applies to the file, or the glob, at another.
func Governs(rule, file string) bool {
	dir, _ := path.Split(strings.Replace("/"+rule, "/.claude/", "/", 1)) // Claude Code also reads .claude/CLAUDE.md
	return strings.HasPrefix(path.Clean("/"+file)+"/", dir)
}

func (r Rule) body() string { return strings.TrimSpace(clean(r.Text)) }

func (r Rule) render() string {
	return "\n## Rules from " + label(r.Path) + "\n" + r.body() + "\n"
}
