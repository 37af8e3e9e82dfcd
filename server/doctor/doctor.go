// Package doctor examines a user's set-up, and gives each problem its fix.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/tools/progress"
	"gate/tools/project"
)

// A Status says how much a finding matters.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning" // Gate works, but perhaps not as the user expects
	Broken  Status = "broken"
)

// A Finding is one thing that a check saw.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// A Report holds every finding, and names the checks that found something broken.
type Report struct {
	Broken   []string  `json:"broken"`
	Findings []Finding `json:"findings"`
}

// Examine runs every check.
func Examine(ctx context.Context, host *project.Host) Report {
	checks := []struct {
		name  string
		needs []string // earlier checks, whose fault it would only repeat
		run   func(context.Context, *project.Host) []Finding
	}{
		{"git", nil, checkGit},
		{"data", nil, checkData},
		{"settings", []string{"data"}, checkSettings},
		{"state", []string{"data"}, checkState},
		{"index", []string{"git", "data", "settings", "state"}, checkIndexes},
		{"page", []string{"data", "state"}, checkPage},
		{"clients", nil, checkClients},
		{"agents", []string{"data", "settings"}, checkAgents},
	}
	var r Report
	for _, check := range checks {
		progress.Report(ctx, progress.Update{Message: "checking " + check.name})
		var findings []Finding
		if i := slices.IndexFunc(check.needs, func(name string) bool { return slices.Contains(r.Broken, name) }); i >= 0 {
			findings = append(findings, finding(Warning, "not checked; put %s right first", check.needs[i]))
		} else {
			findings = check.run(ctx, host)
		}
		for _, f := range findings {
			f.Check = check.name
			r.Findings = append(r.Findings, f)
		}
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Broken }) {
			r.Broken = append(r.Broken, check.name)
		}
	}
	return r
}

// finding takes a message in the form of a fault's: a problem ends with "; " and its fix.
func finding(status Status, format string, args ...any) Finding {
	f := Finding{Status: status, Detail: fmt.Sprintf(format, args...)}
	if i := strings.LastIndex(f.Detail, "; "); i >= 0 && status != OK {
		f.Detail, f.Fix = f.Detail[:i], f.Detail[i+2:]
	}
	return f
}

func only(status Status, format string, args ...any) []Finding {
	return []Finding{finding(status, format, args...)}
}

func failure(err error) []Finding { return only(Broken, "%s", fault.From(err).Message()) }
