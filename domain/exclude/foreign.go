package exclude

import (
	"regexp"
	"strings"
	"sync"
)

var generatedMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\W+(.*generated.*\bdo not (edit|modify)|.*@generated|(this .* )?auto-?generated)`)
})

// IsForeign reports whether a file is not for the project's authors to edit: a program wrote it, or it is vendored.
func IsForeign(file, content string) bool {
	for folder := range strings.SplitSeq(file, "/") {
		switch folder {
		case "vendor", "_vendor", "third_party", "node_modules":
			return true
		}
	}
	const head = 2048
	return generatedMark().MatchString(content[:min(len(content), head)]) || ByContent(file, []byte(content)) != ""
}
