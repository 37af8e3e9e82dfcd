// Package timeline holds the rules of plans: their contract, how one revises a
// project's timeline, and when a step may start.
package timeline

// A Plan is what an author submits. This struct is the contract: the tools'
// argument, an agent's output schema and the prose in its prompt all come from it.
type Plan struct {
	Milestones []Milestone `json:"milestones"`
}

// A Milestone groups steps.
type Milestone struct {
	Key         string   `json:"key"`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	DependsOn   []string `json:"dependsOn,omitempty"`
	Steps       []Step   `json:"steps"`
}

// A Step is work for one agent in one worktree.
type Step struct {
	Key         string   `json:"key"`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Files       []string `json:"files,omitempty" jsonschema_description:"Paths or globs it may change."`
	DependsOn   []string `json:"dependsOn,omitempty" jsonschema_description:"Step or milestone keys."`
	Gates       []Gate   `json:"gates,omitempty"`

	Expect       Expect   `json:"expect,omitempty" jsonschema:"enum=change,enum=same" jsonschema_description:"change: a test must fail without it."`
	ChangesTests []string `json:"changesTests,omitempty" jsonschema_description:"Tests whose expectations may change."`

	Criteria []Criterion `json:"criteria,omitempty"`
	Choice
}

// Expect says whether a step is meant to change behaviour.
type Expect string

// The expectations. A step that states none is held to ExpectSame.
const (
	ExpectChange Expect = "change"
	ExpectSame   Expect = "same"
)

// A Gate is a condition for calling a step done.
type Gate struct {
	Type     string `json:"type" jsonschema:"enum=code,enum=test,enum=build,enum=plan,enum=visual,enum=approval"`
	Title    string `json:"title,omitempty"`
	Command  string `json:"command,omitempty" jsonschema_description:"Shell; exit 0 passes. Without it a human decides."`
	Blocking *bool  `json:"blocking,omitempty" jsonschema:"default=true"`
}
