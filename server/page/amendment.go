package page

import (
	"slices"
	"strings"

	"gate/domain/text"
	"gate/domain/timeline"
)

// A changeView is what an amendment does to one step.
type changeView struct {
	nodeView
	Kind        display
	Differences []difference // of an edit
	Dropped     bool
	Interrupts  bool // an attempt that is at work or in review
}

// A difference is a field of a step that an amendment changes, line by line.
type difference struct {
	Field string
	Lines []fieldLine
}

type fieldLine struct {
	Kind lineKind
	Text string
}

func (v *planView) arrangeAmendment() {
	line := v.Timeline.With(v.Request.Nodes)
	for _, change := range v.Request.Changes {
		if change.After != nil && !change.After.IsStep() {
			continue // it only holds the added steps
		}
		view := changeView{nodeView: nodeView{Node: change.Node(), After: keysOf(line, change.Node().DependsOn)}}
		switch {
		case change.After == nil:
			view.Kind, view.Dropped = display{Label: "dropped", Tone: bad}, true
		case change.Before == nil:
			view.Kind = display{Label: "added", Tone: good}
		default:
			view.Kind, view.Differences = display{Label: "edited", Tone: warn}, differences(line, change.Before, change.After)
		}
		if now := v.Timeline.Node(view.ID); now != nil && v.Request.Open() {
			view.Interrupts = now.Status == timeline.Running || now.Status == timeline.Review
		}
		if v.Amendment = append(v.Amendment, view); !view.Dropped {
			v.Steps = append(v.Steps, view.nodeView)
			v.count(change.After)
		}
	}
}

func differences(line *timeline.Timeline, before, after *timeline.Node) (all []difference) {
	compare := func(field string, lines func(*timeline.Node) []string) {
		if was, is := lines(before), lines(after); !slices.Equal(was, is) {
			all = append(all, difference{field, compareLines(was, is)})
		}
	}
	compare("Title", func(n *timeline.Node) []string { return []string{n.Title} })
	compare("Description", func(n *timeline.Node) []string { return strings.Split(n.Description, "\n") })
	compare("Files", func(n *timeline.Node) []string { return n.Files })
	compare("After", func(n *timeline.Node) []string { return keysOf(line, n.DependsOn) })
	compare("Checks", checkLines)
	compare("Agent", func(n *timeline.Node) []string { return []string{n.Provider} })
	compare("Model", func(n *timeline.Node) []string { return []string{n.Model} })
	compare("Done when", criterionLines)
	compare("Expects", func(n *timeline.Node) []string { return []string{string(n.Expect)} })
	compare("Tests that may change", func(n *timeline.Node) []string { return n.ChangesTests })
	return all
}

// compareLines returns the lines of both versions in their order, so that one which has only moved shows too.
func compareLines(was, is []string) (lines []fieldLine) {
	add := func(kind lineKind, texts []string) {
		if slices.Equal(texts, []string{""}) && (len(was) == 1 && kind == removed || len(is) == 1 && kind == added) {
			return // the field is empty
		}
		for _, text := range texts {
			lines = append(lines, fieldLine{kind, text})
		}
	}
	done := 0
	for _, edit := range text.Diff(was, is) {
		add(same, was[done:edit.Start])
		add(removed, was[edit.Start:edit.End])
		add(added, is[edit.ReplStart:edit.ReplEnd])
		done = edit.End
	}
	add(same, was[done:])
	return lines
}

func checkLines(n *timeline.Node) (lines []string) {
	for _, gate := range n.Gates {
		facts := slices.Compact([]string{gate.Title, gate.Type})
		if !gate.Blocking {
			facts = append(facts, "not blocking")
		}
		if gate.Waived != "" {
			facts = append(facts, "waived")
		}
		lines = append(lines, strings.TrimSpace(exact(gate.Command)+" ("+strings.Join(facts, ", ")+")"))
	}
	return lines
}

func criterionLines(n *timeline.Node) (lines []string) {
	for _, c := range n.Criteria {
		if c.Test != "" {
			c.Text += " (the test " + c.Test + ")"
		}
		if c.File != "" {
			c.Text += " (the file " + c.File + ")"
		}
		lines = append(lines, c.Text)
	}
	return lines
}
