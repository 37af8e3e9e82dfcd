package prompt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gate/domain/pull"
	"gate/domain/run"
	"gate/domain/text"
)

// TemplateFolders are where sites look for a request's template, beside the repository's top.
var TemplateFolders = []string{
	".github", "docs", ".gitea", ".forgejo",
	".github/PULL_REQUEST_TEMPLATE", ".github/pull_request_template", ".gitlab/merge_request_templates",
}

// TemplateAmong returns the template that a site would use among the files of those folders, or "".
// Of a folder of several, that is the one called default.
func TemplateAmong(files []string) string {
	var choices []string
	for _, file := range files {
		name := strings.ToLower(path.Base(file))
		switch folder := strings.ToLower(path.Base(path.Dir(file))); {
		case name == "pull_request_template.md" || name == "pull_request_template.txt":
			return file
		case !strings.Contains(folder, "_request_template"):
		case name == "default.md":
			return file
		default:
			choices = append(choices, file)
		}
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return ""
}

// A part of a request's body has a template in pullrequest.tmpl, by its heading.
// It goes under the first heading of the repository's template that asks for it, or else under its own.
var parts = []struct {
	heading string
	askedBy *regexp.Regexp
	room    int
}{
	{"Changes", regexp.MustCompile(`summary|descri|overview|^what|^(proposed )?changes?\b|solution|purpose`), 8000},
	{"Criteria", regexp.MustCompile(`acceptance criteria|^criteria|requirements`), 3000},
	{"What was proven", regexp.MustCompile(`\btest(s|ing|ed)?\b|verif|validat`), 5000},
	{"Left to read", regexp.MustCompile(`review|^(additional |other )?notes`), 5000},
}

var (
	// heading also matches a line that is underlined, or in bold, which templates use as one.
	heading = regexp.MustCompile(`(?m)^(?:#{1,6}[ \t]+(.+)|\*\*([^*\n]+)\*\*:?[ \t]*|[^\s:][^\n:]*\n(?:={3,}|-{3,})[ \t]*)$`)
	hidden  = regexp.MustCompile("(?s)<!--.*?(-->|\\z)|```.*?(```|\\z)")
	box     = regexp.MustCompile(`(?m)^\s*[-*] \[[ xX]?\]`)
	// unrelated matches a heading that has a part's word, and asks for something else.
	unrelated = regexp.MustCompile(`checklist|\btype\b|\bkind\b|issue|release note|changelog|breaking|screenshot`)
)

// PullRequest returns the body of a pull request, in Markdown. It fills the repository's template, if there is one,
// and keeps all of that. It ticks no box, since those are a person's word.
func PullRequest(summary run.Summary, template string) string {
	sections := sectionsOf(strings.ReplaceAll(string(text.Decode([]byte(template))), "\r\n", "\n"))
	var rest []string
	for _, part := range parts {
		content := text.Head(strings.TrimSpace(render(part.heading, summary)), part.room)
		i := slices.IndexFunc(sections, func(s section) bool { return s.asks != "" && part.askedBy.MatchString(s.asks) })
		switch {
		case content == "":
		case i < 0:
			rest = append(rest, "## "+part.heading, content)
		default:
			sections[i] = section{text: sections[i].text + "\n\n" + content}
		}
	}
	var all []string
	for _, s := range sections {
		all = append(all, s.text)
	}
	return paragraphs(append(all, rest...)...)
}

// A section is a heading of a template with what follows it.
type section struct {
	text string
	asks string // the heading in lower case, if it may be asking for prose
}

func sectionsOf(template string) []section {
	// Blanks in place of comments and code keep the offsets.
	visible := hidden.ReplaceAllStringFunc(template, func(s string) string { return strings.Repeat(" ", len(s)) })
	var sections []section
	end := len(template)
	for _, at := range slices.Backward(heading.FindAllStringIndex(visible, -1)) {
		s := section{text: strings.TrimSpace(template[at[0]:end])}
		title := strings.ToLower(strings.TrimLeftFunc(visible[at[0]:at[1]], func(r rune) bool { return r < 'A' || r > 'z' }))
		if !box.MatchString(visible[at[0]:end]) && !unrelated.MatchString(title) {
			s.asks = title
		}
		sections, end = append(sections, s), at[0]
	}
	sections = append(sections, section{text: strings.TrimSpace(template[:end])})
	slices.Reverse(sections)
	return sections
}

var (
	mention = regexp.MustCompile(`(^|[^\w/])(@[\w-]+(?:[./][\w-]+)*)`)
	command = regexp.MustCompile(`(?m)^( *)/`)
)

// inert keeps an agent's words from acting on a site: from calling a person, running one of GitLab's
// quick actions, or hiding what follows.
func inert(words string) string {
	pieces := strings.Split(words, "`")
	for i := 0; i < len(pieces); i += 2 {
		pieces[i] = strings.ReplaceAll(mention.ReplaceAllString(pieces[i], "$1`$2`"), "<", "&lt;")
	}
	words = command.ReplaceAllString(strings.Join(pieces, "`"), `$1\/`)
	if strings.Count(words, "```")%2 == 1 {
		words += "\n```"
	}
	return words
}

// Feedback returns the description of a step that addresses a request's failed checks and threads.
func Feedback(items []pull.Item) string { return render("feedback.tmpl", items) }
