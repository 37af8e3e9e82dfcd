package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gate/domain/run"
	"gate/domain/text"
	"gate/domain/timeline"
)

const (
	// maxUntestedNotes bounds the untested places that get a note. The margin marks them all.
	maxUntestedNotes = 50
	maxTitleBytes    = 220
)

// A note is something that a reviewer should read. It is listed under the verdict, and stands at its line in the diff.
type note struct {
	display        // its Detail is the whole of what it says
	Title   string // for the list, where the Detail is too long
	Link    string
	Step    *timeline.Node // on a plan's page, whose work it is about

	run.Span
	Old bool // the line is of the old file

	Since   bool         // its line has changed since it was written
	Filing  *filing      // of a finding that is not the step's to mend
	Code    string       // its line of code or of output, where that says more than its words
	Output  string       // of the test that shows it
	Caption string       // of that
	Finding *run.Finding // if it is the reviewer's
	// Pointer says that it only leads to a file, whose own heading says the rest.
	Pointer bool

	wantsCode bool
	asksHuman bool   // to judge something, which approving does
	cause     string // completes "It is held because", if it holds the work
}

// Summary is the note as the list has it, before its Code.
func (n *note) Summary() string {
	summary := text.Head(text.Line(cmp.Or(n.Title, n.Detail)), maxTitleBytes)
	if n.Code != "" {
		return strings.TrimSuffix(summary, ".") + ":"
	}
	return summary
}

// Place reads "path:line", with no line if the note is on a whole file.
func (n *note) Place() string {
	if n.Line <= 0 {
		return n.Path
	}
	return n.Span.Place()
}

// doubtWords has, by kind, a doubt's label, its cause, and its title if it names tests.
var doubtWords = map[run.DoubtKind]struct{ label, cause, title string }{
	run.TestChanged: {
		"rewritten test", "a test was rewritten and its old version fails", "The new code fails the old version of %s.",
	},
	run.TestSkipped:    {"skipped test", "a test that ran is now skipped", "The check now skips %s, which ran before."},
	run.TestGone:       {"missing test", "a test no longer runs", "The check no longer runs %s."},
	run.TestFails:      {"failing test", "a check fails in a fresh copy", "A fresh copy of the files fails %s."},
	run.HiddenFailure:  {"hidden failure", "a check hides a failure", "The check exits with 0, but fails %s."},
	run.NoTests:        {label: "no tests", cause: "a check runs no test"},
	run.RunnerTampered: {label: "test runner", cause: "the code can change how its tests are judged"},
	run.WrongFiles:     {label: "other files", cause: "a check judged other files"},
	run.NotProven:      {label: "not proven", cause: "no test needs the change"},
	run.AssertsNothing: {label: "empty test", cause: "a test checks nothing"},
	run.RunsNothing:    {label: "idle test", cause: "the new tests run none of the change"},
	run.Stub:           {label: "stub", cause: "a function only stands in for the work"},
	run.DetectsTests:   {label: "detects tests", cause: "the code asks whether it is being tested"},
	run.Silenced:       {label: "silenced check", cause: "a check passes only because it was silenced"},
	run.StillUsed:      {label: "still used", cause: "something that was removed is still used"},
}

func doubtNote(d run.Doubt) *note {
	words := doubtWords[d.Kind]
	n := &note{
		display: display{cmp.Or(words.label, "doubt"), bad, d.Message}, cause: cmp.Or(words.cause, clauseOf(d.Message)),
		Span: run.Span{Path: d.Path, Line: d.Line}, Old: d.Old, Output: d.Output,
	}
	if d.Kind == run.TestChanged {
		n.Caption = "The old test, on the new code"
	}
	var names []string
	for _, name := range d.Tests {
		short, inFile := strings.CutSuffix(name, " ("+d.Path+")")
		if names = append(names, "“"+short+"”"); inFile { // such a name is often a phrase
			n.Detail = strings.Replace(n.Detail, name, "“"+short+"”", 1)
		}
	}
	if words.title != "" && len(names) > 0 {
		n.Title = fmt.Sprintf(words.title, text.List(names, 3))
	}
	return n
}

// criterionNote leads to the file that the criterion names if there is one, and else to the step's criteria.
func criterionNote(c run.Criterion, step *timeline.Node) *note {
	asked := "“" + strings.TrimSuffix(c.Text, ".") + "”" // or it would read as a fact
	n := &note{
		display: display{"unmet criterion", bad, asked}, cause: "something that was asked for is not done",
		Span: run.Span{Path: c.File}, Link: "#criteria-" + step.ID,
	}
	if c.State == run.Unjudged {
		n.Label, n.Tone, n.cause, n.asksHuman = "criterion to judge", warn, "a criterion is yours to judge", true
	}
	if c.Reason != "" {
		n.Detail = asked + ": " + c.Reason
	}
	return n
}

// proofNotes lists a run's doubts, findings and unmet criteria. Those that can wait are apart.
func proofNotes(r *run.Run, step *timeline.Node) (first, last []*note) {
	for _, doubt := range r.Proof.Details {
		first = append(first, doubtNote(doubt))
	}
	for _, f := range r.Proof.Findings {
		switch n := findingNote(f); {
		case f.State == run.Fixed || f.State == run.Refuted:
		case n.Tone == quiet:
			last = append(last, n)
		default:
			first = append(first, n)
		}
	}
	untouched := slices.Clone(r.Proof.Untouched)
	for _, c := range r.CriteriaOf(step) {
		if c.State != run.Met && r.Proof.Level != "" {
			first = append(first, criterionNote(c, step))
			untouched = slices.DeleteFunc(untouched, func(file string) bool { return file == c.File })
		}
	}
	if files := text.List(untouched, 10); len(untouched) > 0 {
		last = append(last, aside("not touched", "The step names %s, which it did not change.", files))
	}
	if files := r.Proof.Unread; len(files) > 0 {
		last = append(last, aside("not reviewed", "The reviewer did not read all of %s.", text.List(files, 10)))
	}
	for _, notice := range r.Proof.Notices {
		last = append(last, aside("remark", "%s", notice))
	}
	return first, last
}

func aside(label, format string, args ...any) *note {
	return &note{display: display{label, quiet, fmt.Sprintf(format, args...)}}
}

// reasonNotes lists the reasons for a run's review that no record of its proof stands for.
func reasonNotes(r *run.Run, step *timeline.Node) (notes []*note) {
	recorded := slices.Concat(r.Proof.Doubts, r.Proof.Objections(), run.Shortfalls(step, r.Criteria))
	for _, reason := range r.Review {
		if slices.Contains(recorded, reason) {
			continue
		}
		n := &note{display: display{"for you", warn, forPeople(reason)}, cause: clauseOf(reason), Pointer: true}
		// It leads to the gate, or the first changed file, that it names.
		for _, gate := range step.Gates {
			if gate.Command == "" && strings.Contains(reason, "gate "+strconv.Quote(gate.Title)) {
				n.Link = "#" + gate.ID
			}
		}
		first := len(reason)
		for _, file := range r.Changed {
			if at := text.WordIndexes(reason, file); len(at) > 0 && at[0] < first && strings.ContainsAny(file, "./") {
				n.Path, first = file, at[0]
			}
		}
		notes = append(notes, n)
	}
	return notes
}

// clauseOf returns the start of a sentence, up to its first stop outside quotation marks, to be a part of another.
func clauseOf(message string) string {
	quoted := false
	for i, r := range message {
		quoted = quoted != (r == '"')
		if !quoted && strings.ContainsRune(".:,", r) && strings.HasPrefix(message[i+1:]+" ", " ") {
			message = message[:i]
			break
		}
	}
	// A name of a file or a function keeps its case.
	first, _, _ := strings.Cut(message, " ")
	if !strings.ContainsAny(first, "./_") && first == sentence(strings.ToLower(first)) {
		return strings.ToLower(first) + message[len(first):]
	}
	return message
}

func untestedNotes(coverage run.Coverage) (notes []*note) {
	var unlisted, untried int
	for _, u := range coverage.Untested {
		switch count := max(u.Line, u.EndLine) - u.Line + 1; {
		case u.Reason == run.NotTried:
			untried += count
		case len(notes) == maxUntestedNotes:
			unlisted += count
		default:
			why := display{"untested", warn, sentence(u.Why()) + "."}
			notes = append(notes, &note{display: why, Span: u.Span, wantsCode: u.Change == ""})
		}
	}
	if unlisted > 0 {
		notes = append(notes, aside("untested", "The margin marks %s more.", plural(unlisted, "line")))
	}
	if untried > 0 {
		why := cmp.Or(coverage.Lines.Limit, "there was no time")
		notes = append(notes, aside("not tried", "No fault was tried in %s: %s.", plural(untried, "line"), why))
	}
	return notes
}

// failureNotes lists what fails in the last run of each check.
func failureNotes(gates []gateView) (notes []*note) {
	for _, gate := range gates {
		i := slices.IndexFunc(gate.Evidence, func(e evidenceView) bool { return e.Source == run.ByGate })
		if i < 0 || gate.Evidence[i].Passed || gate.Waived != "" {
			continue
		}
		n := &note{display: display{"failed check", bad, gate.Title}, Link: "#" + gate.ID}
		var names []string
		for _, test := range gate.Evidence[i].Failures {
			names = append(names, test.String())
		}
		if names = append(names, gate.Evidence[i].NewFindings...); len(names) > 0 {
			n.Detail += ": " + strings.Join(names, "; ")
		} else {
			output := strings.TrimSpace(gate.Evidence[i].Output)
			n.Code = text.Head(output[strings.LastIndexByte(output, '\n')+1:], maxTitleBytes)
		}
		notes = append(notes, n)
	}
	return notes
}

// unjudgedEdits points to the changes to tests and settings that Gate cannot vouch for, and that no other note is on.
// A test that was only added to is none of them.
func unjudgedEdits(c *comparison, r *run.Run, step *timeline.Node, others []*note) []*note {
	var files []string
	n := &note{Pointer: true}
	for _, f := range c.Files {
		compared := r.Proof.Results == run.ByTest && !step.ChangesTests.Covers(f.Path)
		noted := slices.ContainsFunc(others, func(o *note) bool { return o.Path == f.Path && o.Tone == bad })
		if (f.Setting || f.Rewritten && !compared) && !noted {
			files, n.Path = append(files, strings.TrimPrefix(f.From+" → "+f.Path, " → ")), cmp.Or(n.Path, f.Path)
		}
	}
	if len(files) == 0 {
		return nil
	}
	n.display = display{"worth a look", quiet, "Tests or check settings changed: " + text.List(files, 12) + "."}
	return []*note{n}
}
