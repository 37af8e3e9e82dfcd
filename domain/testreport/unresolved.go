package testreport

import (
	"path"
	"slices"
	"strings"

	"gate/domain/text"
)

// unresolved matches a line by which a language says that code does not parse, or names what does not exist.
// JavaScript's SyntaxError is not one, since JSON.parse throws it too.
var unresolved = text.Pattern(`(?m)^(?:` + strings.Join([]string{
	`(?:E +|\S+:\d+: )?(?:Name|UnboundLocal|Import|ModuleNotFound)Error(?::|$)`, // Python, Ruby
	`(?:Indentation|Tab)Error: `, // for which pytest would give the place of the import
	`E +fixture '.*' not found`,
	`ReferenceError: |Error(?: \[\w+\])?: Cannot find (?:module|package) `,
	`file:\S+\n.*\n.*\nSyntaxError: The requested module .* does not provide an export`,
	`.*Error: (?:Call to undefined function |Class ".*" not found)`, // PHP
	`\S+: (?:line )?\d+: \S+: (?:command )?not found$`,              // shells
	// Compilers. Some runners report a failure as "file:line: error:", and none with a column.
	`\S+(?::\d+:\d+|\(\d+,\d+\))(?::| -) (?:fatal )?error\b|\S+\.java:\d+: error: |error\[E\d+\]: `,
	`\S+: undefined reference to `,
}, "|") + `).*`)

var (
	// place matches a file in a trace or a compiler's message. A path that has a space is cut there.
	place = text.Pattern(`([^\s"'(]+\.\w+)(?:"?, line \d|: ?(?:line )?\d|\(\d+,|:\(\.)|imported from .*?(\S+\.\w+)\n`)
	// unknown matches the name in the errors whose place may be the caller's: dash gives the script for all that it
	// has sourced, and what Python evaluates has no file.
	unknown = text.Pattern(`(?m)NameError: name '(\w+)'|(\w+): (?:command )?not found$`)
	// chained parts the exceptions of a Python trace, of which the last was not caught.
	chained = text.Pattern(`(?m)^(?:During handling of the above exception|The above exception was the direct cause)`)
)

// Unresolved reports whether a failure says that a file does not compile, or itself names something that does not
// exist. The same error in code which the file has called is not that.
func Unresolved(output, file, content string) bool {
	traces := chained().Split(strings.ReplaceAll(text.Plain(output), "\r", ""), -1)
	output = traces[len(traces)-1]
	lines := unresolved().FindAllStringIndex(output, -1)
	if len(lines) == 0 {
		return false
	}
	if names := unknown().FindAllStringSubmatch(output, -1); len(names) > 0 {
		if name := names[len(names)-1]; len(text.WordIndexes(content, name[1]+name[2])) == 0 {
			return false
		}
	}
	last := lines[len(lines)-1]
	places := placesIn(output[last[0]:])
	if path.Ext(file) == ".py" { // its traces end with the innermost call, and all others begin with it
		places = placesIn(output[:last[1]])
		slices.Reverse(places)
	}
	// A runner names a file from the root, or from the folder in which it runs.
	return len(places) > 0 && (strings.HasSuffix(places[0], "/"+file) || strings.HasSuffix("/"+file, places[0]))
}

// placesIn lists the files that a trace leads through, but for a runner's own. Each begins with a slash.
func placesIn(trace string) (files []string) {
	for _, match := range place().FindAllStringSubmatch(trace, -1) {
		file := path.Join("/", strings.ReplaceAll(match[1]+match[2], `\`, "/"))
		if !strings.Contains(file, "/node_modules/") {
			files = append(files, file)
		}
	}
	return files
}
