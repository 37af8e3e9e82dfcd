// Package pull holds what Gate knows of a plan's pull request, and what of that waits for the human.
package pull

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gate/domain/text"
)

// What is kept of a request.
const (
	MaxChecks  = 500
	MaxThreads = 200
	// MaxTextBytes bounds a comment, and the end of a log.
	MaxTextBytes = 4000
	// maxComments are kept of a thread: the first, and the latest.
	maxComments  = 5
	maxNameBytes = 200
	maxCodeLines = 6
)

// A State is how a request stands on its site.
type State string

// The states of a request.
const (
	Open   State = "open"
	Closed State = "closed"
	Merged State = "merged"
)

// A Request is a pull request as its site has it. All of its text is strangers'.
type Request struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  State  `json:"state"`
	Head   string `json:"head"` // its last commit
	Text   Text   `json:"-"`
	// Conflicts says that the site cannot merge it, since its base has moved.
	Conflicts bool `json:"conflicts,omitempty"`

	Checks  []Check  `json:"checks,omitempty"`  // of Head
	Threads []Thread `json:"threads,omitempty"` // that are not resolved
	// Truncated says that the site has more of those.
	Truncated bool `json:"truncated,omitempty"`
}

// Fails reports whether one of its checks has failed.
func (r *Request) Fails() bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.State == Failed })
}

// A Text is what Gate writes of a request.
type Text struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	Base  string `json:"base,omitempty"`
}

// Edit returns the parts of a request's text to replace by those of next: the ones that are as Gate wrote them.
// What a person has edited on the site stays.
func (now Text) Edit(written, next Text) Text {
	// Sites trim a text, and a browser that saves it unchanged ends its lines in CRLF.
	same := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	edit := func(now, written, next string) string {
		if same(now, written) && !same(now, next) {
			return next
		}
		return ""
	}
	return Text{
		Title: edit(now.Title, written.Title, next.Title),
		Body:  edit(now.Body, written.Body, next.Body),
		Base:  edit(now.Base, written.Base, next.Base),
	}
}

// A CheckState is how far a check of the site has come.
type CheckState string

// The states of a check.
const (
	Failed  CheckState = "failed"
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Skipped CheckState = "skipped" // also one that was cancelled, or is allowed to fail
)

// CheckStates lists them, the most urgent first.
var CheckStates = []CheckState{Failed, Pending, Passed, Skipped}

// A Check is one run of a job of the site's CI, or of a service that reports to it.
type Check struct {
	ID    string     `json:"id"`
	Name  string     `json:"name"`
	State CheckState `json:"state"`
	URL   string     `json:"url,omitempty"`
	// Log is what a failed one said. LogAt is where the site has more, until that has been read.
	Log   string `json:"log,omitempty"`
	LogAt string `json:"logAt,omitempty"`
}

// A Thread is a conversation on some lines, or on the request as a whole.
type Thread struct {
	ID       string    `json:"id"`
	URL      string    `json:"url"`
	Comments []Comment `json:"comments"`
	Omitted  int       `json:"omitted,omitempty"` // comments after the first
	// Single says that the site takes no reply to it, so that an answer is a comment of its own.
	Single bool `json:"single,omitempty"`
	// Bot marks a program's report on the whole request, which calls for nobody.
	Bot bool `json:"bot,omitempty"`

	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Code is the lines that end there. Where the site does not give it, Commit has it.
	Code     string `json:"code,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Outdated bool   `json:"outdated,omitempty"` // those lines have changed since
}

// A Comment is one person's turn in a thread.
type Comment struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	Body   string `json:"body"`
	Own    bool   `json:"own,omitempty"` // the user wrote it
}

func (c Comment) digest() string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(c.ID+" "+c.Body))) }

// Place reads "cart.py:7", and is empty for a thread on the whole request.
func (t Thread) Place() string {
	if t.Line == 0 {
		return t.Path
	}
	return fmt.Sprintf("%s:%d", t.Path, t.Line)
}

// Reply returns the words that answer the thread with the commit that addressed it.
func (t Thread) Reply(commit string) string {
	if t.Single {
		return fmt.Sprintf("Addressed %s in %s.", t.URL, commit)
	}
	return fmt.Sprintf("Addressed in %s.", commit)
}

// MarkOwn marks the comments of the user, who has a login on the site. That is "" if the site has not said.
func (r *Request) MarkOwn(login string) {
	for _, thread := range r.Threads {
		for i, c := range thread.Comments {
			thread.Comments[i].Own = login != "" && c.Author == login
		}
	}
}

// Bound cuts a request to what is kept, and spells out the characters that a reader would not see.
func (r *Request) Bound() {
	slices.SortStableFunc(r.Checks, func(a, b Check) int {
		return slices.Index(CheckStates, a.State) - slices.Index(CheckStates, b.State)
	})
	r.Truncated = r.Truncated || len(r.Checks) > MaxChecks || len(r.Threads) > MaxThreads
	r.Checks, r.Threads = r.Checks[:min(len(r.Checks), MaxChecks)], r.Threads[:min(len(r.Threads), MaxThreads)]
	for i := range r.Checks {
		c := &r.Checks[i]
		c.Name, c.Log = name(c.Name), words(c.Log)
	}
	for i := range r.Threads {
		t := &r.Threads[i]
		if extra := len(t.Comments) - maxComments; extra > 0 {
			t.Comments, t.Omitted = slices.Delete(t.Comments, 1, 1+extra), extra
		}
		for j, c := range t.Comments {
			t.Comments[j].Author, t.Comments[j].Body = name(c.Author), words(c.Body)
		}
		t.Path, t.Code = name(t.Path), LastLines(t.Code)
	}
}

func name(s string) string { return text.Head(text.Line(s), maxNameBytes) }

func words(s string) string { return text.Head(text.Visible(strings.TrimSpace(s)), MaxTextBytes) }

// LastLines returns the end of some code, as a thread keeps it.
func LastLines(code string) string {
	lines := strings.Split(strings.TrimRight(code, "\r\n"), "\n")
	return text.Tail(text.Visible(strings.Join(lines[max(0, len(lines)-maxCodeLines):], "\n")), MaxTextBytes/4)
}

// An Item is a failed check or an open thread, which the human may tick.
type Item struct {
	Check  *Check
	Thread *Thread
	// Own marks a thread in which only the user's own words are left to address. It calls for nobody.
	Own bool
}

// byOthers returns the item without the user's own comments.
func (i Item) byOthers() Item {
	if i.Thread != nil {
		thread := *i.Thread
		thread.Comments = slices.DeleteFunc(slices.Clone(thread.Comments), func(c Comment) bool { return c.Own })
		i.Thread = &thread
	}
	return i
}

// Token names an item together with all that it says, so that a tick never stands for other words than were shown.
func (i Item) Token() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%#v %#v", i.Check, i.Thread)))
}
