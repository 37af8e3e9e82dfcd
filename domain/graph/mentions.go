package graph

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gate/domain/source"
	"gate/domain/text"
)

// A Text is the content of a graph's files.
type Text interface {
	// Holding lists the files that may have a name.
	Holding(name string) []string
	Lines(paths ...string) (map[string][]string, error)
}

// These bound the search for mentions.
const maxMentioned, maxMentioning = 100, 200

// Mentions lists the lines of production files that name one of the nodes where no resolver looks:
// in settings, a template, a language that is not parsed, or a string.
func (g *Graph) Mentions(t Text, nodes ...Node) ([]Site, error) {
	var sites []Site
	for _, n := range nodes[:min(len(nodes), maxMentioned)] {
		if n.isDir() || g.isTest(n) || isProse(g.Path(n)) || n.isSymbol() && runsUnnamed(g.decl(n)) {
			continue
		}
		m := g.mentionOf(n)
		paths := slices.DeleteFunc(t.Holding(m.name), func(file string) bool { return !g.mayMention(g.position[file], n, m.name) })
		files, err := t.Lines(paths[:min(len(paths), maxMentioning)]...)
		if err != nil {
			return nil, err
		}
		for file, lines := range files {
			fits := m.fitting(&g.files[g.position[file]])
			for i, line := range lines {
				if at := text.WordIndexes(line, m.name); slices.ContainsFunc(at, func(at int) bool { return fits(line[:at], line[at+len(m.name):]) }) {
					sites = append(sites, Site{file, i + 1})
				}
			}
		}
	}
	return inOrder(sites), nil
}

// Doubt makes a low risk unknown if what changes is mentioned, or registered by a decorator.
func (g *Graph) Doubt(t Text, impact Impact) (Impact, error) {
	if impact.Risk != Low {
		return impact, nil
	}
	registered, err := g.registered(t, impact.Changed[:min(len(impact.Changed), maxMentioned)])
	if err != nil {
		return impact, err
	}
	if len(registered) > 0 {
		impact.Risk, impact.Reasons = Unknown, append(impact.Reasons, "a decorator or an annotation may hand it to a framework: "+text.List(registered, 5))
	}
	unread, err := g.Unread(t, impact.Changed...)
	if err != nil {
		return impact, err
	}
	mentions, err := g.Mentions(t, impact.Changed...)
	var places []string
	for _, site := range inOrder(append(unread, mentions...)) {
		places = append(places, fmt.Sprintf("%s:%d", site.Path, site.Line))
	}
	if len(places) > 0 {
		impact.Risk, impact.Reasons = Unknown, append(impact.Reasons, "it is named where uses are not resolved: "+text.List(places, 5))
	}
	return impact, err
}

// mayMention rules out a file for which the graph explains the name.
func (g *Graph) mayMention(file int32, n Node, name string) bool {
	f := &g.files[file]
	if file == n.file || IsTest(f.Path) || isProse(f.Path) || hasExtension(f.Path, ".txt ") {
		return false
	}
	if n.isFile() {
		return !slices.Contains(f.Targets, g.Path(n))
	}
	same := func(full string) bool { return full == name || strings.HasSuffix(full, "."+name) }
	return !slices.ContainsFunc(g.source.Decls(int(file)), func(d source.Decl) bool { return !d.Flags.Has(source.Hidden) && same(d.Name) }) &&
		!slices.ContainsFunc(g.source.Edges(int(file)).References, func(r source.Reference) bool { return same(r.To.Name) })
}

// A mention tells, from the text before and after a name, whether it may mean a node or is only a word.
type mention struct {
	path, name string
	kind       source.Kind // 0 for a file
}

func (g *Graph) mentionOf(n Node) mention {
	if n.isFile() {
		return mention{path: g.Path(n), name: path.Base(g.Path(n))}
	}
	_, name := source.SplitName(g.decl(n).Name)
	return mention{g.Path(n), name, g.decl(n).Kind}
}

var (
	severalWords = text.Pattern(`[\pL\d]_+\pL|\p{Ll}\p{Lu}`)
	// afterMark matches what precedes the name in user.name, app.cli:main, App\Cart, ·add and {{ title }}.
	afterMark = text.Pattern(`(?:[\w)\]{ ]\.|\w[:\\#]|->|·|\{\{[^{}]*)$`)
	// qualifier captures the word before a name: cli in "app.cli:main".
	qualifier = text.Pattern(`(\w+)(?:[.:]|\\+)$`)
	inDocType = text.Pattern(`@\w+ \{[^}]*$`)
	// These surround the name in Cart(total=1) and copy(total: 1).
	beforeArgument, afterArgument = text.Pattern(`[(,]\s*$|^\s+$`), text.Pattern(`^(?:\s?=[^=>]|: )`)
	folders                       = text.Pattern(`[\w./-]*$`)
)

// maxContext is how much of a line before a name is looked at, since a line may be a whole file.
const maxContext = 200

func (m mention) fitting(f *File) func(before, after string) bool {
	fits := m.inCode
	switch {
	case m.kind == 0:
		fits = m.isPath
	case hasExtension(f.Path, ".s .asm .def .inc .l .ld .y "): // these have names and no prose
		fits = func(string, string) bool { return true }
	case !f.Parsed || IsSettings(f.Path):
		fits = m.spelledAsCode
	case slices.Contains(f.Targets, m.path):
		fits = m.inUser
	}
	return func(before, after string) bool {
		near := before[max(0, len(before)-maxContext):]
		return fits(near, after) && !text.IsComment(before+m.name) || m.kind != 0 && inDocType().MatchString(near)
	}
}

func (m mention) isPath(before, _ string) bool {
	written := strings.TrimLeft(folders().FindString(before), "./") + m.name
	return strings.HasSuffix("/"+m.path, "/"+written)
}

func (m mention) spelledAsCode(before, after string) bool {
	return severalWords().MatchString(m.name) || afterMark().MatchString(before) || strings.HasPrefix(after, "(")
}

// inCode takes a name after that of its file or folder, or of the globals of JavaScript or cgo.
func (m mention) inCode(before, _ string) bool {
	word := qualifier().FindStringSubmatch(before)
	if word == nil || m.kind == source.Field || m.kind == source.Method {
		return false
	}
	stem, _, _ := strings.Cut(path.Base(m.path), ".")
	inString := strings.Count(before, `"`)%2 == 1 || strings.Count(before, "'")%2 == 1
	return inString && (word[1] == stem || word[1] == path.Base(path.Dir(m.path))) || slices.Contains([]string{"window", "globalThis", "C"}, word[1])
}

// inUser is for a file that uses the node's own, where a member may also be a string or a named argument.
func (m mention) inUser(before, after string) bool {
	if m.kind != source.Field && m.kind != source.Method && m.kind != source.Variable {
		return m.inCode(before, after)
	}
	quoted := before != "" && after != "" && strings.ContainsRune(`"'`, rune(after[0])) && before[len(before)-1] == after[0]
	argument := beforeArgument().MatchString(before) && afterArgument().MatchString(after) &&
		(strings.TrimSpace(before) != "" || strings.HasSuffix(after, ","))
	return quoted || argument && m.kind != source.Method || m.inCode(before, after)
}
