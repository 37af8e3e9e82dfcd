package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gate/domain/agent"
	"gate/domain/text"
)

// MaxRounds is how often the reviewer's findings go to the author, before the human settles the rest.
const MaxRounds = 2

// A Review is what a reviewing agent has found in a step. Each commit of the step's work takes it over from the last.
type Review struct {
	Reviewer string    `json:"reviewer,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Reviewed is the last commit of which all was read.
	Reviewed string `json:"reviewed,omitempty"`
	Rounds   int    `json:"rounds,omitempty"` // times that findings went to the author
	// Unread lists the changed files that the reviewer was not shown, or not whole.
	Unread []string `json:"unread,omitempty"`
	// Unreviewed says why nobody reviewed work that called for it, as in "no agent is installed".
	Unreviewed string `json:"unreviewed,omitempty"`
	// TakenBack lists the files that lost edits of the author's with a test of the reviewer's, until the human has seen that.
	TakenBack []string `json:"takenBack,omitempty"`
	// Progress is that of a review which was cut short, and from which the next goes on.
	Progress Progress `json:"progress,omitzero"`
}

// Progress is how far a review in parts has got.
type Progress struct {
	Digest  string `json:"digest"`  // of what was asked and is to be read
	Parts   int    `json:"parts"`   // that were read
	Earlier int    `json:"earlier"` // of the findings, those that were there before it began
}

// Open returns the findings that hold the work back.
func (r Review) Open() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Open() })
}

// Objections says, of each of those, why a human must look.
func (r Review) Objections() (reasons []string) {
	for _, f := range r.Open() {
		if f.State == Confirmed {
			reasons = append(reasons, fmt.Sprintf("The reviewer %s objects, and its test fails: %s", r.Reviewer, f))
		} else {
			reasons = append(reasons, fmt.Sprintf("The reviewer %s objects: %s", r.Reviewer, f))
		}
	}
	return reasons
}

// Losses says why a human must look at work that lacks some of its author's.
func (r Review) Losses() (reasons []string) {
	for _, file := range r.TakenBack {
		reasons = append(reasons, fmt.Sprintf("The work did not pass with the reviewer's tests, so %s went back to "+
			"before the repair, and lost the author's edits.", file))
	}
	return reasons
}

// ForAuthor returns the open findings that go to the author now. Opinions, which no test backs, go only once.
func (r Review) ForAuthor() []Finding {
	hadOpinions := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Sent && f.State == Unconfirmed })
	return slices.DeleteFunc(r.Open(), func(f Finding) bool {
		return r.Rounds >= MaxRounds || f.Answer != "" || f.State == Unconfirmed && hadOpinions
	})
}

// Sending returns the review once some of its findings have gone to the author.
func (r Review) Sending(findings []Finding) Review {
	if len(findings) > 0 {
		r.Rounds++
	}
	return r.edited(func(f *Finding) {
		f.Sent = f.Sent || slices.ContainsFunc(findings, func(sent Finding) bool { return sent.ID == f.ID })
	})
}

// answerLine matches "F2 is wrong: why", however it is listed or stressed.
var answerLine = text.Pattern("(?im)^[\\s\\d*_`#>.)•-]*(?:finding )?(F\\d+)[*_`]* is wrong[\\s*_:.,;–—-]+(.+)$")

// Answered returns the review with the answers that the author's words give to single findings.
func (r Review) Answered(said string) Review {
	answers := answerLine().FindAllStringSubmatch(said, -1)
	return r.edited(func(f *Finding) {
		for _, answer := range answers {
			if f.Open() && f.Sent && strings.EqualFold(answer[1], f.ID) {
				f.Answer = strings.TrimSpace(answer[2])
				if strings.Count(f.Answer, "`")%2 == 1 { // the whole line was quoted
					f.Answer = strings.TrimSuffix(f.Answer, "`")
				}
			}
		}
	})
}

// Disputed returns the review once the author has changed nothing. Their words then answer all that they were sent.
func (r Review) Disputed(said string) Review {
	return r.edited(func(f *Finding) {
		if f.Open() && f.Sent {
			f.Answer = cmp.Or(f.Answer, text.Tail(said, maxAnswerBytes), "(The author changed nothing, and gave no reason.)")
		}
	})
}

const maxAnswerBytes = 2000

// Reopened returns the review as it stands once the human has asked for another attempt.
func (r Review) Reopened() Review {
	r.Rounds, r.TakenBack = 0, nil
	return r.edited(func(f *Finding) { f.Answer, f.Sent = "", f.Open() })
}

// Overruled returns the review as it stands once the human has approved the work in spite of it.
// No test that they did without joins the work later.
func (r Review) Overruled() Review {
	r.TakenBack = nil
	return r.edited(func(f *Finding) { f.Blocking = f.Blocking && !f.Open() && (f.State != Fixed || f.KeptIn != "") })
}

func (r Review) edited(edit func(*Finding)) Review {
	r.Findings = slices.Clone(r.Findings)
	for i := range r.Findings {
		edit(&r.Findings[i])
	}
	return r
}

// TestFiles lists the files in which the reviewer's tests have joined the work. They are in any step's scope.
func (r Review) TestFiles() (files []string) {
	for _, f := range r.Findings {
		if f.State == Fixed {
			files = append(files, f.Test.Path, cmp.Or(f.KeptIn, f.Test.Path))
		}
	}
	return files
}

// A FindingState says what Gate has seen of a finding's test.
type FindingState string

// The states of a finding.
const (
	Confirmed   FindingState = "confirmed"   // its test fails
	Fixed       FindingState = "fixed"       // its test failed, and passes now
	Refuted     FindingState = "refuted"     // its test passed at once
	Unconfirmed FindingState = "unconfirmed" // it has no test that Gate could run
)

// A Finding is something that the reviewer holds to be wrong.
type Finding struct {
	ID       string       `json:"id"` // F1, F2 and so on, within a step
	Path     string       `json:"path,omitempty"`
	Line     int          `json:"line,omitempty"`
	Message  string       `json:"message"`
	Blocking bool         `json:"blocking"`
	State    FindingState `json:"state" jsonschema:"enum=confirmed,enum=fixed,enum=refuted,enum=unconfirmed"`
	Test     *TestFile    `json:"test,omitempty"`

	// Failures are how the test failed, in the check GateID on Commit.
	Failures []FailedTest `json:"failures,omitempty"`
	GateID   string       `json:"gateId,omitempty"`
	Commit   string       `json:"commit,omitempty"`
	// Preexisting says that the test fails in the same way without the step. It then blocks nothing.
	Preexisting bool `json:"preexisting,omitempty"`
	// Remark is Gate's own: why a test shows nothing, or what became of it.
	Remark string `json:"remark,omitempty"`
	Sent   bool   `json:"sent,omitempty"` // to the author
	// Answer is the author's, who holds that the finding is wrong.
	Answer string `json:"answer,omitempty"`
	// KeptIn is the file that has the test of a finding which is fixed, unless the work is without it.
	KeptIn string `json:"keptIn,omitempty"`
}

// A TestFile is a new file of tests.
type TestFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Open reports whether the finding holds the work back.
func (f Finding) Open() bool { return f.Blocking && (f.State == Confirmed || f.State == Unconfirmed) }

// JoinsWork reports whether the finding's test is to land with the step.
func (f Finding) JoinsWork() bool { return f.Blocking && (f.State == Confirmed || f.State == Fixed) }

// Place reads "path:line", and is empty for a finding that has none.
func (f Finding) Place() string { return Doubt{Path: f.Path, Line: f.Line}.Place() }

func (f Finding) String() string {
	if f.Path == "" {
		return f.Message
	}
	return fmt.Sprintf("%s: %s", f.Place(), f.Message)
}

// An Effort is what a reviewer has spent on a run.
type Effort struct {
	Usage   agent.Usage `json:"usage"`
	Seconds int         `json:"seconds"`
}

// Plus returns the effort after one more session.
func (e Effort) Plus(usage agent.Usage, took time.Duration) Effort {
	return Effort{e.Usage.Plus(usage), e.Seconds + int((took+time.Second-1)/time.Second)}
}

// Took is how long the reviewer has worked.
func (e Effort) Took() time.Duration { return time.Duration(e.Seconds) * time.Second }
