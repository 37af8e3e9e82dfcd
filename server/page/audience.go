package page

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gate/domain/fault"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/server"
	"gate/store/state"
)

// Messages are stored once, for agents and people alike. A fault's code and its advice to call
// a tool are for an agent: a person has the page's buttons.

var (
	faultCode = text.Pattern(`(^|: )[A-Z]+(?:_[A-Z]+)+: |^[A-Z]{8,}: `)
	toolName  = sync.OnceValue(func() *regexp.Regexp {
		var names []string
		for _, set := range server.Toolsets {
			for _, t := range set.Tools {
				names = append(names, t.Name)
			}
		}
		return regexp.MustCompile(`\b(` + strings.Join(names, "|") + `)\b`)
	})
)

// forPeople returns a message without what is meant for an agent, as a sentence.
func forPeople(message string) string { return sentence(withoutAgentAdvice(message)) }

// withoutAgentAdvice leaves the first letter alone, for a message that may begin with a name.
func withoutAgentAdvice(message string) string {
	if at := faultCode().FindStringSubmatchIndex(message); at != nil {
		// The advice on a bad answer is for the agent that gave it.
		advice := strings.LastIndex(message, "; ")
		if advice > at[1] && strings.Contains(message[:at[1]], string(fault.ProviderOutputInvalid)) {
			message = message[:advice]
		}
		message = message[:max(0, at[3])] + message[at[1]:]
	}
	for {
		i := max(strings.LastIndex(message, "; "), strings.LastIndex(message, ". "))
		// After a quotation mark, the name may be a part of the user's own command.
		if i < 0 || !toolName().MatchString(message[i:]) || strings.Contains(message[i:], `"`) {
			break
		}
		message = message[:i]
	}
	if message = strings.TrimSpace(message); message == "" || strings.ContainsAny(message[len(message)-1:], ".!?") {
		return message
	}
	return message + "."
}

// transcriptForPeople applies [forPeople] to the faults that Gate has written in a transcript.
func transcriptForPeople(transcript string) string {
	const ours = "[gate] "
	var b strings.Builder
	for line := range strings.Lines(transcript) {
		if note, found := strings.CutPrefix(line, ours); found && strings.Contains(note, "; ") && faultCode().MatchString(note) {
			line = ours + forPeople(note) + "\n"
		}
		b.WriteString(line)
	}
	return b.String()
}

var (
	// foreignFrame matches a line of a stack trace that is in Node itself, or in a package.
	foreignFrame = text.Pattern(`^\s+at .*\b(node:|node_modules/)`)
	worktreePath = text.Pattern(`(file://)?/[^\s("']*/worktrees/stp_\w+/`)
)

// briefOutput leaves out of a test's failure what says nothing of the project, since it stands among lines of code.
func briefOutput(output string) string {
	var b strings.Builder
	for line := range strings.Lines(output) {
		if strings.TrimSpace(line) != "" && !foreignFrame().MatchString(line) {
			b.WriteString(worktreePath().ReplaceAllString(line, ""))
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// labelOf names a repository by as much of the end of its path as tells it from the others.
func labelOf(p state.Project, all []state.Project) string {
	folders := strings.Split(filepath.ToSlash(p.Root), "/")
	for start := len(folders) - 1; start > 0; start-- {
		label := strings.Join(folders[start:], "/")
		shared := slices.ContainsFunc(all, func(other state.Project) bool {
			return other.ID != p.ID && strings.HasSuffix(filepath.ToSlash(other.Root), "/"+label)
		})
		if !shared {
			return label
		}
	}
	return p.Root
}

// frameIn returns the frame of a page about one repository.
func (p *Page) frameIn(v visit, project state.Project, title string) (frame, error) {
	store, err := p.host.State(v.Context())
	if err != nil {
		return frame{}, err
	}
	all, err := state.Get(v.Context(), store, state.Projects.All)
	return frame{Title: title, Repository: labelOf(project, all), CSRF: v.csrf}, err
}

// taskOf returns a step's description. That of a finishing step goes on to instruct its agent.
func taskOf(step *timeline.Node) string {
	if !step.Finishing {
		return step.Description
	}
	task, _, _ := strings.Cut(step.Description, "\n\n")
	return task
}
