package prompt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gate/domain/run"
	"gate/domain/text"
)

const (
	commitWidth     = 72
	maxAccountBytes = 2000
)

var (
	// pleasantry is an agent's way to begin or to end, which says nothing of the change.
	pleasantry = regexp.MustCompile(`(?i)\A(all |i'm |i am )?(done|finished|complete|completed|ok|perfect|great)[.!]+(\s+|\z)|` +
		`(?m:^(let me know|would you like|want me to|shall i) .*\z)`)
	// ornament is Markdown that has no words of its own. Git takes a rule for the end of a mailed message.
	ornament = regexp.MustCompile(`(?m)^(#{1,6} +(?i:summary)\n|#{1,6} +|[-*_]{3,}$)`)
	emphasis = regexp.MustCompile(`\*\*(\w[^*\n]*)\*\*|\[([^\]\n]+)\]\([^):\n]*(?::\d+)?\)`) // and links to files
	trailer  = regexp.MustCompile(`(?im)^[ \t]*(Gate-Step|Gate-Run|Signed-off-by|Co-authored-by): .*\n?`)
	bullet   = regexp.MustCompile(`^ *([-*]|\d+\.) `)
	gap      = regexp.MustCompile(`\n{3,}`)
)

// Subject returns the first line of a commit, in the form that the project has set, if any.
func Subject(form, title, key string) string {
	return strings.NewReplacer("{title}", text.Line(title), "{key}", key).Replace(cmp.Or(form, "{title}"))
}

// Account returns what an agent said of its work in a worktree, as the history may keep it.
func Account(summary, worktree string) string {
	account := strings.ReplaceAll(text.Visible(strings.ReplaceAll(summary, "\r\n", "\n")), worktree+"/", "")
	account = strings.ReplaceAll(account, worktree, ".")
	for _, noise := range []*regexp.Regexp{run.NoteLine, trailer, ornament, pleasantry} {
		account = noise.ReplaceAllString(strings.TrimSpace(account), "")
	}
	account = gap.ReplaceAllString(emphasis.ReplaceAllString(account, "$1$2"), "\n\n")
	return text.Head(strings.TrimSpace(account), maxAccountBytes)
}

// Commit returns the message of a step's commit.
func Commit(subject, account, key, runID string) string {
	return paragraphs(subject, wrap(account), run.StepTrailer+key+"\n"+run.Trailer+runID)
}

// Squash returns the message of one commit that takes the place of several.
// It tells of those in told, and keeps the trailers of all, since they name the steps' runs.
func Squash(subject string, told, all, coauthors []string) string {
	parts := []string{subject}
	for _, message := range told {
		title, body, _ := strings.Cut(trailer.ReplaceAllString(message, ""), "\n")
		switch body = strings.TrimSpace(body); {
		case len(told) == 1 && title == subject:
			parts = append(parts, body)
		case body == "":
			parts = append(parts, "* "+title)
		default:
			parts = append(parts, "* "+title, body)
		}
	}
	lines := trailer.FindAllString(strings.Join(all, "\n"), -1)
	for _, author := range coauthors {
		lines = append(lines, "Co-authored-by: "+author)
	}
	var trailers []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); !slices.Contains(trailers, line) {
			trailers = append(trailers, line)
		}
	}
	return paragraphs(append(parts, strings.Join(trailers, "\n"))...)
}

func paragraphs(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, "\n\n") + "\n"
}

// wrap breaks the lines of prose and of lists, and leaves code as it is.
func wrap(account string) string {
	var lines []string
	fenced := false
	for line := range strings.SplitSeq(account, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		lead := bullet.FindString(line)
		if fenced || lead == "" && strings.HasPrefix(line, "    ") || utf8.RuneCountInString(line) <= commitWidth {
			lines = append(lines, line)
			continue
		}
		words := strings.Fields(line[len(lead):])
		for len(words) > 0 {
			line, words = lead+words[0], words[1:]
			for len(words) > 0 && utf8.RuneCountInString(line+" "+words[0]) <= commitWidth {
				line, words = line+" "+words[0], words[1:]
			}
			lines, lead = append(lines, line), strings.Repeat(" ", len(lead))
		}
	}
	return strings.Join(lines, "\n")
}
