package exclude

import (
	"strings"

	"gate/domain/text"
)

var generatedMark = text.Pattern(
	`(?im)^\W+(.*generated.*\bdo not (edit|modify)|.*@generated|(this .* )?auto-?generated)`)

// IsForeign reports whether a file is not for the project's authors to edit: a program wrote it, or it is vendored.
func IsForeign(file, content string) bool {
	for folder := range strings.SplitSeq(file, "/") {
		switch folder {
		case "vendor", "_vendor", "third_party", "node_modules":
			return true
		}
	}
	const headBytes = 2048
	head := content[:min(len(content), headBytes)]
	mayHaveMark := strings.Contains(strings.ToLower(head), "generated") // the pattern is slow
	return mayHaveMark && generatedMark().MatchString(head) || ByContent(file, []byte(content)) != ""
}
