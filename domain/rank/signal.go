package rank

import "fmt"

// A Signal is one kind of evidence that a file is what a query is about.
type Signal uint8

// The signals. docs/capsules.md shows what each one earns.
const (
	Quoted   Signal = iota // the query spells its path
	Declares               // it declares a name that the query spells
	Path                   // the words of its path
	Text                   // the words of its content, by BM25
	History                // past commits to it had messages like the query
	Symbol                 // the words of its best passage
	Line                   // the words of its best line
	Folder                 // it lies beside one of the best files
	Graph                  // it uses or is used by one of them
	Cochange
	NumSignals
)

var signals = [NumSignals]struct {
	name   string
	weight float64
}{
	Quoted:   {"quoted", 1},
	Declares: {"declares", 0.25},
	Path:     {"path", 1},
	Text:     {"text", 1},
	History:  {"history", 1.2},
	Symbol:   {"passage", 0.8},
	Line:     {"line", 0.6},
	Folder:   {"folder", 0.2},
	Graph:    {"graph", 0.2},
	Cochange: {"cochange", 0.2},
}

// lookupWeight is that of Declares when the query is nothing but a name.
const lookupWeight = 3

func (s Signal) String() string { return signals[s].name }

// A Reason is what one signal adds to a score.
type Reason struct {
	Signal Signal
	Score  float64
	Detail string // the words or the file that it comes from, if any
}

func (r Reason) String() string {
	if r.Detail == "" {
		return fmt.Sprintf("%s +%.2f", r.Signal, r.Score)
	}
	return fmt.Sprintf("%s +%.2f (%s)", r.Signal, r.Score, r.Detail)
}
