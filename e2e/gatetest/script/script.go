// Package script defines what the scripted agent does.
package script

// A Script maps a step's key, or Draft, to the agent's turns. The last turn repeats.
type Script map[string][]Turn

// Draft is the key of the turns that answer a request for a plan.
const Draft = "draft"

// Reviewer returns the key of the turns of a step's reviewer. That of `gate check` has no step.
func Reviewer(step string) string { return "review-" + step }

// A Turn is the agent's reaction to one prompt, in the order of the fields.
type Turn struct {
	Ask     *Permission // Shell runs only if this is granted
	Shell   string      // runs in the session's folder
	Say     string
	CostUSD float64 // the session's total so far
	Fail    string  // the message of an error in place of a result
}

// A Permission is a request for permission.
type Permission struct {
	Kind    string // an ACP tool kind
	Command string
	Path    string
}
