package agent

import (
	"cmp"
	"path/filepath"
	"regexp"
	"sync"
)

// A Verdict is the policy's answer to a request for permission.
type Verdict int

// The verdicts.
const (
	Refuse Verdict = iota
	Hold           // until the human answers
	Allow
)

// publishes matches the commands that push or merge, which are the human's to
// run. It stops an agent that means well; it is no sandbox.
var publishes = sync.OnceValue(func() *regexp.Regexp {
	const option = `\s+(-[Cc]\s+("[^"]*"|'[^']*'|\S+)|--(git-dir|work-tree)\s+\S+|-\S+)`
	return regexp.MustCompile(`\bgit(\.exe)?["']?(` + option + `)*\s+["']?(push|merge|pull)([^\w-]|$)|\b(gh\s+pr|glab\s+mr)\s+merge\b`)
})

// Judge applies the mode to a request from an agent that works in worktree,
// and gives the reason for a refusal.
func (mode Permissions) Judge(request Permission, worktree string) (Verdict, string) {
	if mode == Bypass || request.Action == Read {
		return Allow, ""
	}
	if request.Action != Edit && publishes().MatchString(cmp.Or(request.Command, request.Title)) {
		return Refuse, "pushing and merging are left to the human"
	}
	for _, path := range request.Paths {
		if filepath.IsAbs(path) {
			path, _ = filepath.Rel(worktree, path) // on failure it is "", which is not local
		}
		if !filepath.IsLocal(path) && request.Action != Execute {
			return Refuse, "it would write outside the worktree"
		}
	}
	if mode == Ask && (request.Action != Edit || len(request.Paths) == 0) {
		return Hold, ""
	}
	return Allow, ""
}
