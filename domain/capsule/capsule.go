// Package capsule assembles what a model needs to know of a repository for one
// goal, within a budget of tokens.
package capsule

// A Kind says what a capsule is for, and so what it favours.
type Kind string

// The kinds of capsule.
const (
	Context   Kind = "context"   // understanding: code and breadth in balance
	Planning  Kind = "planning"  // writing a plan: more files, their outlines, dependents and tests
	Execution Kind = "execution" // making a change: the code of a few files, and their tests
)

// The limits of a token budget.
const (
	MinBudget     = 512
	DefaultBudget = 8000
	MaxBudget     = 32000
)

// A Capsule is immutable. Text is what a model is sent, and the rest is its provenance.
type Capsule struct {
	ID          string   `json:"id"`
	ProjectID   string   `json:"projectId"`
	Kind        Kind     `json:"kind"`
	Goal        string   `json:"goal"`
	Commit      string   `json:"commit"`
	Revision    string   `json:"revision"` // of the index
	Hash        string   `json:"hash"`     // of the content, which is all but the ids, Revision and DirtyFiles
	TokenBudget int      `json:"tokenBudget"`
	Tokens      int      `json:"tokens"`     // an estimate for Text that errs on the high side
	Files       []File   `json:"files"`      // best first
	Rules       []string `json:"rules"`      // the instruction files that Text quotes
	DirtyFiles  []string `json:"dirtyFiles"` // uncommitted, and so left out
	Text        string   `json:"text"`
}

// A File is a file that a capsule is grounded on.
type File struct {
	Path    string   `json:"path"`
	Score   float64  `json:"score"`
	Reasons []string `json:"reasons"`
	Symbols []string `json:"symbols,omitempty"` // those shown; the node id of each is Path#name
}

// Paths lists the capsule's files, best first.
func (c Capsule) Paths() []string {
	paths := make([]string, len(c.Files))
	for i, file := range c.Files {
		paths[i] = file.Path
	}
	return paths
}
