// Package capsule assembles what a model needs to know of a repository for one
// goal, within a budget of tokens.
package capsule

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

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
	Hash        string   `json:"hash"`     // of all but the ids, Revision, Tokens and DirtyFiles
	TokenBudget int      `json:"tokenBudget"`
	Tokens      int      `json:"tokens"`     // of its Reply, and so of Text at most; the estimate errs on the high side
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

// A Reply is a capsule as a tool returns it. The budget holds for all of it.
type Reply struct {
	ID             string   `json:"id"`
	Commit         string   `json:"commit"`
	Hash           string   `json:"hash"`
	Tokens         int      `json:"tokens"`
	Files          []File   `json:"files"`
	DirtyFiles     []string `json:"dirtyFiles"`
	MoreDirtyFiles int      `json:"moreDirtyFiles,omitempty"` // how many the budget had no room for
	Text           string   `json:"text"`
}

// Reply returns the capsule without the provenance that Text repeats, and with
// as many of its dirty files as the budget has room for.
func (c Capsule) Reply() Reply {
	r := Reply{ID: c.ID, Commit: c.Commit, Hash: c.Hash, Tokens: c.TokenBudget, MoreDirtyFiles: len(c.DirtyFiles), Text: c.Text}
	for _, file := range c.Files {
		file.Symbols = nil
		r.Files = append(r.Files, file)
	}
	spent := cost(r)
	for _, path := range c.DirtyFiles {
		if spent += cost(path); spent > float64(c.TokenBudget) {
			break
		}
		r.DirtyFiles = append(r.DirtyFiles, path)
		r.MoreDirtyFiles--
	}
	r.Tokens = Tokens(r)
	return r
}

// seal gives a finished capsule its hash, its id and its size.
func (c *Capsule) seal() {
	c.Hash = digest(c.Kind, c.Goal, c.Commit, c.TokenBudget, c.Files, c.Rules, c.Text)[:hashDigits]
	c.ID = idPrefix + digest(c.ProjectID, c.Hash, c.Revision, c.DirtyFiles)[:idDigits]
	c.Tokens = c.Reply().Tokens
}

const (
	idPrefix             = "cap_"
	idDigits, hashDigits = 16, 32
)

func digest(values ...any) string {
	encoded, _ := json.Marshal(values) // plain data always encodes
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
