package excerpt

import (
	"path"
	"slices"
	"strings"

	"gate/domain/graph"
	"gate/domain/source"
	"gate/domain/text"
)

var (
	// What follows a callee: arguments after any type arguments, a macro's, a tagged template, or a trailing block.
	afterCallee = text.Pattern("^(\\?\\.|!)?((::)?<.*>|\\[.*\\])?\\s*\\(|^<\\s*$|^![\\[{]|^`")
	// What precedes one that needs no arguments: new, a decorator, or the tag of a component.
	beforeCallee = text.Pattern(`(\bnew\s+|(^|[\s({])[@<])([\w$]+\.)*$`)
	// What calls a function that is held as a value.
	invoked    = text.Pattern(`^[?!]*\.(call|apply|invoke|Invoke)\(`)
	importLine = text.Pattern(
		`^\s*(import\s|from\s+\S+\s+import\b|(pub\s+)?use\s|export\s+(type\s+)?[{*])|=\s*require\([^)]*\);?\s*$`)
	renamed = text.Pattern(`^\s+as\s+([\w$]+)`)
	word    = text.Pattern(`[\w$]+`)
)

// Calls reports whether a line that is known to use a symbol calls or constructs it.
func Calls(file string, lines []string, n int, d graph.Declaration) bool {
	line, ext := Line(lines, n), path.Ext(file)
	isFunction := d.Kind == source.Function || d.Kind == source.Method
	if isFunction && ext == ".rb" {
		return true // naming a method calls it
	}
	names := spellings(lines, line, d)
	if len(names) == 0 { // as with a constructor
		return strings.Contains(line, "(") && !importLine().MatchString(line)
	}
	for _, name := range names {
		for _, at := range text.WordIndexes(line, name) {
			switch before, after := line[:at], line[at+len(name):]; {
			case afterCallee().MatchString(after), strings.HasPrefix(after, ".new"),
				beforeCallee().MatchString(before) && !strings.HasPrefix(after, "."),
				invoked().MatchString(after) && d.Kind != source.Class,
				strings.HasPrefix(after, "{"), strings.HasPrefix(after, " {") && (isFunction || ext == ".rs"),
				isFunction && (ext == ".kt" || ext == ".kts") && strings.HasSuffix(before, " ") && strings.HasPrefix(after, " "): // infix
				return true
			}
		}
	}
	return false
}

// spellings lists the words of a line that may be a symbol: its name, or else
// what the file renames it to, or else whatever the file imports.
func spellings(lines []string, line string, d graph.Declaration) []string {
	owner, name := source.SplitName(d.Name)
	if text.WordIndexes(line, name) != nil {
		return []string{name}
	} else if owner != "" {
		return nil
	}
	var aliases, imported []string
	for _, other := range lines {
		for _, at := range text.WordIndexes(other, name) {
			if m := renamed().FindStringSubmatch(other[at+len(name):]); m != nil {
				aliases = append(aliases, m[1])
			}
		}
		if importLine().MatchString(other) {
			imported = append(imported, word().FindAllString(other, -1)...)
		}
	}
	absent := func(name string) bool { return text.WordIndexes(line, name) == nil }
	aliases = slices.DeleteFunc(aliases, absent)
	if len(aliases) > 0 {
		return aliases
	}
	return slices.DeleteFunc(imported, func(name string) bool { return absent(name) || keywords()[name] })
}

var keywords = source.Words("as const default export from import let pub require type use var")
