package git

import (
	"context"
	"strings"
)

// Changes say how a worktree differs from its HEAD.
type Changes struct {
	Head string
	// Paths holds what may differ from HEAD: true for a path to be looked at on
	// disk, false for one that is deleted or no longer tracked. A nested repository ends in a slash.
	Paths map[string]bool
	// Ignored lists what a .gitignore names, without the contents of directories.
	Ignored []string
}

// Changes looks at the worktree, in one run of git that takes no lock.
func (r Repo) Changes(ctx context.Context) (Changes, error) {
	lines, err := r.names(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return Changes{}, err
	}
	c := Changes{Paths: map[string]bool{}}
	// The forms are in git-status(1), under "Porcelain Format Version 2".
	for _, line := range lines {
		switch kind, rest, _ := strings.Cut(line, " "); kind {
		case "#":
			if head, ok := strings.CutPrefix(rest, "branch.oid "); ok {
				c.Head = head
			}
		case "1":
			path := strings.SplitN(rest, " ", 8)[7]
			c.Paths[path] = c.Paths[path] || !strings.Contains(rest[:2], "D")
		case "u":
			c.Paths[strings.SplitN(rest, " ", 10)[9]] = true
		case "?":
			c.Paths[rest] = true
		case "!":
			c.Ignored = append(c.Ignored, rest)
		}
	}
	if c.Head == "(initial)" {
		c.Head, err = r.Head(ctx)
	}
	return c, err
}

// ForkPoint returns the last commit that two commits share, or the first of them if they share none.
func (r Repo) ForkPoint(ctx context.Context, from, to string) (string, error) {
	base, err := r.line(ctx, "merge-base", from, to)
	if exitCode(err) == 1 {
		return from, nil
	}
	return base, err
}
