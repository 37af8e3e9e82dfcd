package review

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/schema"
	"gate/domain/secret"
	"gate/domain/text"
)

// What is kept of the answers of one review.
const (
	maxFindings     = 20
	maxTests        = 10
	maxTestBytes    = 16 << 10
	maxMessageBytes = 800
	maxPathBytes    = 200
)

type answer struct {
	Findings []claim     `json:"findings" jsonschema_description:"Empty if the change is right."`
	Criteria []judgement `json:"criteria,omitempty" jsonschema_description:"One for each that you were given."`
}

// A claim is a finding as the reviewer gives it.
type claim struct {
	Path     string `json:"path,omitempty" jsonschema_description:"Of the faulty code, from the top of the repository."`
	Line     int    `json:"line,omitempty" jsonschema_description:"In the new file."`
	Message  string `json:"message" jsonschema_description:"The input, what happens, what should, and who says so."`
	Blocking bool   `json:"blocking"`
	// Requested tells a bug that the step was to mend from one that it never concerned. Both fail on the base.
	Requested bool          `json:"requested,omitempty" jsonschema_description:"True if the request asks for this."`
	Test      *run.TestFile `json:"test,omitempty"`

	remark string // why its test was put aside
}

type judgement struct {
	Number int    `json:"number"`
	Met    bool   `json:"met"`
	Reason string `json:"reason" jsonschema_description:"What you saw, in a sentence."`
}

var contract = sync.OnceValue(schema.For[answer])

// readAnswer finds the answer, whatever prose surrounds it.
func readAnswer(said string, mask func(string) string) (a answer, err error) {
	found, cut := schema.LastObject(said, "findings")
	if cut || found == nil {
		return a, fault.New(fault.ProviderOutputInvalid,
			"the answer (%q) holds no whole JSON object with \"findings\"; send one, with an empty list if all is well",
			text.Head(text.Line(mask(text.Head(said, maxTestBytes))), 120))
	}
	if faults := schema.Decode(contract(), found, &a); len(faults) > 0 {
		return a, fault.New(fault.ProviderOutputInvalid, "%s; correct the answer", text.Head(faults[0].String(), 300))
	}
	return a, nil
}

func askAgain(reason error) string {
	return "Gate could not use that answer:\n\n" + text.Indent(reason.Error()) +
		"\n\nAnswer again with one JSON object, and nothing else:\n\n" + schema.Prose(contract())
}

// rootAt takes the answer's paths from the top of the repository, however it spells those in the reviewer's folder.
func (a answer) rootAt(dir string) {
	plain := func(name string) string {
		if inner, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(inner) {
			return filepath.ToSlash(inner)
		} else if name == "" {
			return ""
		}
		return path.Clean(name)
	}
	for i, c := range a.Findings {
		if a.Findings[i].Path = plain(c.Path); c.Test != nil {
			c.Test.Path = plain(c.Test.Path)
		}
	}
}

// judge gives its states to the criteria that are the reviewer's.
func (a answer) judge(criteria []run.Criterion, mask func(string) string) {
	for _, j := range a.Criteria {
		if j.Number < 1 || j.Number > len(criteria) || !criteria[j.Number-1].NeedsReviewer() {
			continue
		}
		c := &criteria[j.Number-1]
		c.State, c.Reason = run.Unmet, text.Head(mask(text.Line(j.Reason)), maxMessageBytes)
		if j.Met {
			c.State = run.Met
		}
	}
}

// admit bounds and cleans claims, the blocking ones first. It leaves out those whose tests Gate has seen fail.
func admit(claims []claim, known []run.Finding, secrets secret.Masker) (admitted []claim) {
	var blocking, others []claim
	for _, c := range claims {
		switch {
		case hasTest(known, c.Test, run.Confirmed, run.Fixed):
		case c.Blocking:
			blocking = append(blocking, c)
		default:
			others = append(others, c)
		}
	}
	tests := map[string]string{}
	for _, f := range known {
		if f.Test != nil && f.Open() && f.State == run.Confirmed {
			tests[f.Test.Path] = f.Test.Content
		}
	}
	room := len(tests) + maxTests
	for _, c := range slices.Concat(blocking, others)[:min(len(blocking)+len(others), maxFindings)] {
		c.Path, c.Line = text.Head(secrets.Mask(text.Line(c.Path)), maxPathBytes), max(c.Line, 0)
		c.Message = text.Head(secrets.Mask(text.Line(c.Message)), maxMessageBytes)
		if c.Test == nil {
			admitted = append(admitted, c)
			continue
		}
		switch other, taken := tests[c.Test.Path]; {
		case strings.TrimSpace(c.Test.Content) == "":
			c.refuse("it is empty")
		case len(c.Test.Content) > maxTestBytes || len(c.Test.Path) > maxPathBytes:
			c.refuse(fmt.Sprintf("it may have %d KB, and its path %d bytes", maxTestBytes>>10, maxPathBytes))
		case secrets.Holds(c.Test.Path + "\n" + c.Test.Content):
			c.refuse("it holds what looks like a secret") // masked, it would be another test
		case taken && other != c.Test.Content:
			c.refuse("another finding's test has its path")
		case !taken && len(tests) == room:
			c.refuse(fmt.Sprintf("a review may have %d", maxTests))
		default:
			tests[c.Test.Path] = c.Test.Content
		}
		admitted = append(admitted, c)
	}
	return admitted
}

// hasTest reports whether a finding in one of some states has this very test.
func hasTest(findings []run.Finding, test *run.TestFile, states ...run.FindingState) bool {
	return test != nil && slices.ContainsFunc(findings, func(f run.Finding) bool {
		return f.Test != nil && *f.Test == *test && slices.Contains(states, f.State)
	})
}

// refuse drops the test, so that nothing later can write it anywhere.
func (c *claim) refuse(reason string) { c.Test, c.remark = nil, "Its test was not run: "+reason+"." }
