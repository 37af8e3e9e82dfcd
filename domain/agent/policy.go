package agent

import (
	"cmp"
	"path/filepath"
	"strings"

	"gate/domain/text"
)

// A Verdict is the policy's answer to a request for permission.
type Verdict int

// The verdicts.
const (
	Refuse Verdict = iota
	Hold           // until the human answers
	Allow
)

const gitOption = `\s+(-[Cc]\s+("[^"]*"|'[^']*'|\S+)|--(git-dir|work-tree)\s+\S+|-\S+)`

// publishes matches the commands that push or merge, which are the human's to
// run. It stops an agent that means well; it is no sandbox.
var publishes = text.Pattern(`\bgit(\.exe)?["']?(` + gitOption + `)*\s+["']?(push|merge|pull)([^\w-]|$)|\b(gh\s+pr|glab\s+mr)\s+merge\b`)

// Judge applies the mode to a request from an agent that works in worktree,
// and gives the reason for a refusal.
func (mode Permissions) Judge(request Permission, worktree string) (Verdict, string) {
	if mode == Bypass || request.Action == Read {
		return Allow, ""
	}
	// Prose counts only where the command is unknown, since it may explain why there is no push.
	said := cmp.Or(request.Command, request.Title+"\n"+request.Detail)
	if request.Command == "" && !strings.HasPrefix(request.Input, "{") { // the fields of a tool's input may be prose too
		said += "\n" + request.Input
	}
	if request.Action != Edit && publishes().MatchString(said) {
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
	switch {
	case !request.isStated() && !request.isDescribed():
		return Refuse, "the agent does not say what it would do"
	case !request.isStated(), mode == Ask && request.Action != Edit:
		return Hold, ""
	}
	return Allow, ""
}

// isStated reports whether the policy can see what the request would do.
func (p Permission) isStated() bool {
	switch p.Action {
	case Execute:
		return p.Command != ""
	case Edit:
		return len(p.Paths) > 0
	}
	return p.Input != "" || len(p.Paths) > 0
}

// isDescribed reports whether a human would have more to read than a tool's name.
func (p Permission) isDescribed() bool {
	return p.Input != "" || p.Detail != "" || len(strings.Fields(p.Title)) > 1
}
