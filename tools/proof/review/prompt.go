package review

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"text/template"

	"gate/domain/capsule"
	"gate/domain/graph"
	"gate/domain/run"
	"gate/domain/schema"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/git"
)

const (
	maxRuleBytes = 24 << 10 // of all rules together
	maxCallers   = 6
	maxUntested  = 30
)

// A brief is what one session is asked.
type brief struct {
	Request
	Checks []timeline.Check // that run tests
	Rules  []capsule.Rule
	Files  []string // all that have changed

	Number, Parts int
	Part          part
	Partial       bool // its folder lacks files that the checks have
}

//go:embed review.tmpl
var promptSource string

var promptTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"list": text.List, "head": text.Head, "indent": text.Indent, "line": text.Line,
		"contract":   func() string { return schema.Prose(contract()) },
		"repeatable": isRepeatable,
		"limits":     func() string { return fmt.Sprintf("%d tests, of %d KB each", maxTests, maxTestBytes>>10) },
	}).Parse(promptSource))
})

func (b brief) String() string {
	var s strings.Builder
	if err := promptTemplate().Execute(&s, b); err != nil {
		panic(err) // the template is ours, and a test renders it
	}
	return s.String()
}

// Functions names those of this part.
func (b brief) Functions() (names []string) {
	for _, s := range b.Part {
		if s.Function != "" {
			names = append(names, s.Function)
		}
	}
	return slices.Compact(names)
}

// A numbered criterion is one for the reviewer, with its place among all of the step's.
type numbered struct {
	Number int
	Text   string
}

// ToJudge lists the criteria for this session. The first has them all.
func (b brief) ToJudge() (criteria []numbered) {
	for i, c := range b.Criteria {
		if b.Number == 1 && c.NeedsReviewer() {
			criteria = append(criteria, numbered{i + 1, c.Text})
		}
	}
	return criteria
}

// Untested lists the lines in this part's files that the tests were seen to pass over.
func (b brief) Untested() []run.Untested {
	lines := slices.DeleteFunc(b.Proof.Gaps(), func(u run.Untested) bool {
		return !slices.ContainsFunc(b.Part, func(s section) bool { return s.Path == u.Path })
	})
	return lines[:min(len(lines), maxUntested)]
}

// rulesFor returns the written rules that govern some files. They are the base's, which the change cannot loosen.
// A guide for contributors is only named, since it is long and mostly about other things.
func rulesFor(ctx context.Context, request Request, files []string) (rules []capsule.Rule, err error) {
	entries, err := request.Repo.Tree(ctx, request.Base)
	if err != nil {
		return nil, err
	}
	var hashes []string
	var guides []capsule.Rule
	for _, e := range entries {
		governs := func(file string) bool { return capsule.Governs(e.Path, file) }
		isGuide := strings.HasPrefix(strings.ToUpper(path.Base(e.Path)), "CONTRIBUTING") && strings.Count(e.Path, "/") < 2
		switch {
		case e.Kind != git.Regular:
		case isGuide:
			guides = append(guides, capsule.Rule{Path: e.Path})
		case capsule.IsRule(e.Path) && slices.ContainsFunc(files, governs) && !slices.Contains(hashes, e.Hash):
			rules, hashes = append(rules, capsule.Rule{Path: e.Path}), append(hashes, e.Hash)
		}
	}
	room := maxRuleBytes
	err = request.Repo.Blobs(ctx, hashes, maxRuleBytes, func(i, size int, content []byte) error {
		if size <= room {
			rules[i].Text, room = strings.TrimSpace(string(text.Decode(content))), room-size
		}
		return nil
	})
	return append(rules, guides...), err
}

// withCallers asks memory who uses each function. Where it cannot say, the reviewer can search.
func (r Reviewer) withCallers(ctx context.Context, p part) part {
	p = slices.Clone(p)
	for i, s := range p {
		if s.Function == "" {
			continue
		}
		arguments, _ := json.Marshal(struct { // a string always encodes
			Node string `json:"node"`
		}{s.Path + "#" + s.Function})
		var uses struct{ Text string }
		if result, err := r.Call(ctx, "memory_references", arguments); err != nil || json.Unmarshal(result, &uses) != nil {
			continue
		}
		callers := slices.DeleteFunc(linesOf(uses.Text), func(line string) bool {
			file, _, _ := strings.Cut(line, ":")
			return graph.IsTest(file)
		})
		if more := len(callers) - maxCallers; more > 0 {
			callers = append(callers[:maxCallers], fmt.Sprintf("and at least %d more", more))
		}
		p[i].Callers = r.Mask(strings.Join(callers, "\n"))
	}
	return p
}
