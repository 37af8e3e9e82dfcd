package git

import (
	"context"
	"strings"
)

// Changes say how a worktree differs from its HEAD.
type Changes struct {
	Head   string
	Branch string // "(detached)" if there is none
	// Paths holds what may differ from HEAD: true for a path to be looked at on
	// disk, false for one that is deleted or no longer tracked. A nested repository ends in a slash.
	Paths map[string]bool
	// Untracked lists those of Paths that git does not know.
	Untracked []string
	// Submodules lists those with uncommitted changes inside, which are not among Paths.
	Submodules []string
	// Ignored lists what a .gitignore names, without the contents of directories.
	Ignored []string
	// Overlooked lists those of Paths that only [Repo.EveryChange] finds.
	Overlooked []string

	staged []string
}

// Modified reports whether any tracked file differs from HEAD.
func (c Changes) Modified() bool { return len(c.Paths) > len(c.Untracked) }

// Changes looks at the worktree, in one run of git that takes no lock.
func (r Repo) Changes(ctx context.Context) (Changes, error) { return r.status(ctx, "all") }

// Checkout is Changes, with those inside submodules too.
func (r Repo) Checkout(ctx context.Context) (Changes, error) { return r.status(ctx, "none") }

func (r Repo) status(ctx context.Context, ignoreSubmodules string) (Changes, error) {
	lines, err := r.names(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules="+ignoreSubmodules)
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
			} else if branch, ok := strings.CutPrefix(rest, "branch.head "); ok {
				c.Branch = branch
			}
		case "1":
			path := strings.SplitN(rest, " ", 8)[7]
			if submodule := rest[3:7]; submodule[0] == 'S' && submodule[2:] != ".." {
				c.Submodules = append(c.Submodules, path)
			}
			if rest[0] != '.' {
				c.staged = append(c.staged, path)
			}
			if !strings.HasPrefix(rest, ".M S.") {
				c.Paths[path] = c.Paths[path] || !strings.Contains(rest[:2], "D")
			}
		case "u":
			c.Paths[strings.SplitN(rest, " ", 10)[9]] = true
		case "?":
			if _, tracked := c.Paths[rest]; !tracked {
				c.Untracked = append(c.Untracked, rest)
			}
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

// Ignores reports whether git would leave out a new file at a path.
func (r Repo) Ignores(ctx context.Context, path string) (bool, error) {
	_, err := output(ctx, r.command(ctx, "check-ignore", "--quiet", "--", "./"+path))
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}
