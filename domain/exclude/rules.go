package exclude

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gate/domain/fault"
	"gate/domain/text"
)

// RulesFile is the name of the files whose patterns, in the syntax of
// gitignore(5), keep paths at or below their directory out of memory.
const RulesFile = ".gateignore"

// MaxRules bounds the patterns of all the rules files of a tree.
const MaxRules = 10_000

// IsRules reports whether the file at a path holds rules.
func IsRules(file string) bool { return strings.EqualFold(path.Base(file), RulesFile) }

// Rules are the patterns of a tree. The zero value ignores nothing.
type Rules struct {
	rules []rule
	dirs  map[string]string // the answers of Match for directories
}

type rule struct {
	dir, glob                  string
	keeps, dirsOnly, wholePath bool
}

// Braces are plain characters to git, but not to doublestar.
var escapeBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

// Add reads the rules file at a path. A rule that cannot be read is an error,
// since going on would let in what the user meant to keep out.
func (r *Rules) Add(file string, content []byte) error {
	dir, _ := path.Split(file)
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text.Decode(content)))
	for i, line := range strings.Split(lines, "\n") {
		glob := strings.TrimRight(line, " \t")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		next := rule{dir: dir}
		glob, next.keeps = strings.CutPrefix(glob, "!")
		glob, next.dirsOnly = strings.CutSuffix(glob, "/")
		next.wholePath = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // what is inside, and not the directory itself
		}
		next.glob = escapeBraces.Replace(strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"))
		if !doublestar.ValidatePattern(next.glob) || strings.ContainsRune(glob, 0) {
			return fault.New(fault.ConfigInvalid, "line %d of %s, %q, is not a pattern as in .gitignore; correct it, and save the file as UTF-8", i+1, file, text.Head(line, 80))
		}
		if r.rules = append(r.rules, next); len(r.rules) > MaxRules {
			return fault.New(fault.TooLarge, "%s has more than %d patterns; name directories instead of files", file, MaxRules)
		}
	}
	slices.SortStableFunc(r.rules, func(a, b rule) int { return len(a.dir) - len(b.dir) })
	r.dirs = map[string]string{"": ""}
	return nil
}

// Match returns what keeps a file out: its own path, or that of a directory
// above it with a final slash. For a file that stays it returns "".
func (r *Rules) Match(file string) string {
	if len(r.rules) == 0 {
		return ""
	}
	name, isDir := strings.CutSuffix(file, "/")
	dir, base := path.Split(name)
	above, known := r.dirs[dir]
	if !known {
		above = r.Match(dir)
		r.dirs[dir] = above
	}
	if above != "" {
		return above
	}
	for _, rule := range slices.Backward(r.rules) {
		subject, inside := strings.CutPrefix(name, rule.dir)
		if !rule.wholePath {
			subject = base
		}
		if inside && (isDir || !rule.dirsOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			if rule.keeps {
				break
			}
			return file
		}
	}
	return ""
}
