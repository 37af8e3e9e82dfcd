package timeline

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gate/domain/agent"
)

// A Status is how far a step or milestone has come.
type Status string

// The statuses. Ready is derived, and never stored.
const (
	Planned   Status = "planned"
	Ready     Status = "ready"
	Running   Status = "running"
	Review    Status = "review"
	Approved  Status = "approved"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// A Node is a milestone or a step with Gate's own ids.
type Node struct {
	ID          string   `json:"id"`
	ProjectID   string   `json:"projectId"`
	PlanID      string   `json:"planId"`
	MilestoneID string   `json:"milestoneId,omitempty"` // empty for a milestone
	Key         string   `json:"key"`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Files       Scope    `json:"files,omitempty"`
	DependsOn   []string `json:"dependsOn,omitempty"`
	Gates       []Check  `json:"gates,omitempty"`
	Locked      bool     `json:"locked,omitempty"`

	Expect       Expect `json:"expect,omitempty"`
	ChangesTests Scope  `json:"changesTests,omitempty"`

	Criteria []Criterion `json:"criteria,omitempty"`
	Choice
	// Agent is what the page showed for its Choice, if it has one. [Request.AgentOf] has the plan's otherwise.
	Agent agent.Profile `json:"agent,omitzero"`
	// ProjectChecks are those of the project that the human accepted for it. [Node.Checks] lists them with its own.
	ProjectChecks []Check `json:"projectChecks,omitempty"`
	// Finishing marks a step that Gate added because the final check did not pass.
	Finishing bool `json:"finishing,omitempty"`
	// Requested marks one that the human asked for on the page, on top of the plan's work.
	Requested bool `json:"requested,omitempty"`
	// OnRequest marks a step that waits to be started even if its plan runs by itself,
	// since the amendment that added or edited it was only accepted.
	OnRequest bool `json:"onRequest,omitempty"`

	Status   Status `json:"status"`
	RunID    string `json:"runId,omitempty"`    // the latest run
	Failures int    `json:"failures,omitempty"` // attempts that failed
	Commit   string `json:"commit,omitempty"`   // what was approved
	// Withdrawn says why nobody waits for the step any more, if that is so.
	Withdrawn string `json:"withdrawn,omitempty"`
	// Dropped says that the human withdrew it, so its milestone ends without it.
	Dropped bool `json:"dropped,omitempty"`
}

// IsStep tells steps from milestones.
func (n *Node) IsStep() bool { return n.MilestoneID != "" }

// Awaited reports whether somebody still waits for the step.
func (n *Node) Awaited() bool { return n.IsStep() && n.Status != Approved && n.Withdrawn == "" }

// Stuck reports whether the step is waited for, and goes on only if somebody starts it again.
func (n *Node) Stuck() bool { return n.Awaited() && (n.Status == Failed || n.Status == Cancelled) }

// A Scope names files by their paths, their folders or globs.
type Scope []string

// Covers reports whether the scope names the file.
func (s Scope) Covers(file string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return covers(pattern, file) })
}

// Outside returns the files that the scope does not name.
func (s Scope) Outside(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), s.Covers)
}

// Unmatched returns the entries of the scope that name none of the files.
func (s Scope) Unmatched(files []string) []string {
	return slices.DeleteFunc(slices.Clone(s), func(pattern string) bool {
		return slices.ContainsFunc(files, Scope{pattern}.Covers)
	})
}

// Among returns the files that the scope names. They must be sorted.
func (s Scope) Among(files []string) []string {
	var named []string
	for _, pattern := range s {
		prefix := pattern
		if i := strings.IndexAny(pattern, globCharacters); i >= 0 {
			prefix = strings.TrimSuffix(pattern[:i], "/")
		}
		first, _ := slices.BinarySearch(files, prefix)
		for _, file := range files[first:] {
			if !strings.HasPrefix(file, prefix) {
				break
			}
			if covers(pattern, file) {
				named = append(named, file)
			}
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// NamesIgnored reports whether the scope singles out a file, or something in
// a folder ending in a slash, that git ignores. A folder or a "*" above it does not.
func (s Scope) NamesIgnored(ignored string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool {
		if strings.HasSuffix(ignored, "/") {
			return strings.HasPrefix(pattern+"/", ignored)
		}
		return pattern == ignored || !strings.HasSuffix(pattern, "*") && doublestar.MatchUnvalidated(pattern, ignored)
	})
}

const globCharacters = "*?[{"

// covers tries the pattern as a plain path first, since "app/[id].tsx" is one.
func covers(pattern, file string) bool {
	return file == pattern || strings.HasPrefix(file, pattern+"/") || doublestar.MatchUnvalidated(pattern, file)
}

// CleanPath returns a path or glob as a scope holds it, and whether it stays
// inside the repository and out of git's own folder.
func CleanPath(file string) (clean string, inside bool) {
	clean = path.Clean(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/"))
	first, _, _ := strings.Cut(clean, "/")
	if clean == "." {
		return "**", strings.TrimSpace(file) != ""
	}
	hasDrive := len(first) == 2 && first[1] == ':'
	return clean, first != "" && first != ".." && first != "~" && !hasDrive && !strings.EqualFold(first, ".git")
}
