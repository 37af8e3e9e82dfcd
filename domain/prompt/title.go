package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gate/domain/text"
	"gate/domain/timeline"
)

const maxTitleBytes = 200

// conversation matches what a person says to an agent, and no title does: a second sentence, a question, or a speaker.
var conversation = regexp.MustCompile(`[.!?] |[?!:,…]$|` +
	`(?i:(^|\s)(i|i'm|i'd|me|my|we|we're|our|you|your|let's|please|pls|hey|hi|thanks)([\s,]|$))`)

// Title names a plan's work. That is its goal if it reads as a title, and else what its author called the work.
// Steps are those that were done, and partial says that others were dropped, so that the goal may claim too much.
func Title(plan *timeline.Request, steps []timeline.Node, partial bool) string {
	steps = slices.DeleteFunc(slices.Clone(steps), func(n timeline.Node) bool { return n.Finishing || n.Requested })
	milestones := plan.Plan.Milestones
	title := plan.Title()
	switch {
	case len(steps) == 0:
	case !partial && (plan.SourceType != timeline.FromGoal || readsAsTitle(plan.Goal)):
	case len(steps) == 1:
		title = steps[0].Title
	case !partial && len(milestones) == 1 && milestones[0].Title != title && len(strings.Fields(milestones[0].Title)) > 1:
		title = milestones[0].Title
	case len(steps) == 2:
		title = steps[0].Title + "; " + steps[1].Title
	default:
		title = fmt.Sprintf("%s, and %d more changes", steps[0].Title, len(steps)-1)
	}
	return capitalised(text.Head(strings.TrimSuffix(text.Line(title), "."), maxTitleBytes))
}

func readsAsTitle(goal string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(goal), "\n")
	second, _, _ := strings.Cut(rest, "\n")
	first = strings.TrimSpace(first)
	return utf8.RuneCountInString(first) <= commitWidth && strings.TrimSpace(second) == "" && !conversation.MatchString(first)
}

// capitalised leaves alone a first word that is a name in code, or a prefix such as "fix:".
func capitalised(title string) string {
	word, _, _ := strings.Cut(title, " ")
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) }) {
		return title
	}
	_, first := utf8.DecodeRuneInString(title)
	return strings.ToUpper(title[:first]) + title[first:]
}
