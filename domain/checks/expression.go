package checks

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gate/domain/text"
)

// values are what the expressions of a workflow may name, such as "matrix.os" and "env.CARGO".
type values map[string]string

// onPullRequest is the run that Gate stands in for.
var onPullRequest = values{
	"github.event_name": "pull_request", "github.ref": "refs/pull/1/merge", "github.ref_type": "branch",
	"github.workspace": ".", "runner.os": "Linux",
}

func (v values) with(prefix string, more map[string]string) values {
	all := values(maps.Collect(maps.All(v)))
	for name, value := range more {
		all[prefix+name] = value
	}
	return all
}

// variables returns those that a script has in its environment.
func (v values) variables() map[string]string {
	all := map[string]string{"GITHUB_WORKSPACE": "."}
	for key, value := range v {
		if name, is := strings.CutPrefix(key, "env."); is {
			all[name] = value
		}
	}
	return all
}

var (
	expression = text.Pattern(`(?s)\$\{\{.*?\}\}`)
	reference  = text.Pattern(`^(matrix|inputs)\.[\w.-]+$`)
	search     = text.Pattern(`^(!?)(startsWith|contains)\(([^,()]+),([^,()]+)\)$`)
)

func (v values) expand(s string) string {
	return expression().ReplaceAllStringFunc(s, func(match string) string {
		return v.evaluate(match[3 : len(match)-2])
	})
}

func (v values) expandAll(texts map[string]string) map[string]string {
	all := map[string]string{}
	for name, s := range texts {
		all[name] = v.expand(s)
	}
	return all
}

func isFalse(value string) bool { return value == "" || value == "false" }

func truth(is bool) string {
	if is {
		return "true"
	}
	return "false"
}

// evaluate knows names, texts, comparisons, && and ||. Anything else is unknown.
func (v values) evaluate(source string) (value string) {
	if strings.Contains(source, "(") && strings.Contains(source, "||") { // a group may hold it
		return unknownValue
	}
	for either := range strings.SplitSeq(source, "||") {
		unknown := false
		for both := range strings.SplitSeq(either, "&&") {
			value = v.term(strings.TrimSpace(both))
			if isFalse(value) {
				break
			}
			unknown = unknown || value == unknownValue
		}
		if !isFalse(value) && unknown {
			return unknownValue
		} else if !isFalse(value) {
			break
		}
	}
	return value
}

func (v values) term(source string) string {
	compare := func(a, b string, holds func(a, b string) bool, wanted bool) string {
		a, b = v.term(strings.TrimSpace(a)), v.term(strings.TrimSpace(b))
		if a == unknownValue || b == unknownValue {
			return unknownValue
		}
		return truth(holds(a, b) == wanted)
	}
	if a, b, found := strings.Cut(source, "=="); found {
		return compare(a, b, strings.EqualFold, true)
	}
	if a, b, found := strings.Cut(source, "!="); found {
		return compare(a, b, strings.EqualFold, false)
	}
	if call := search().FindStringSubmatch(source); call != nil && call[2] == "contains" {
		return compare(call[3], call[4], strings.Contains, call[1] == "")
	} else if call != nil {
		return compare(call[3], call[4], strings.HasPrefix, call[1] == "")
	}
	if negated, is := strings.CutPrefix(source, "!"); is {
		return compare(negated, "''", func(a, _ string) bool { return isFalse(a) }, true)
	}
	for _, known := range []values{v, onPullRequest} {
		if value, found := known[source]; found {
			return value
		}
	}
	switch {
	case strings.HasPrefix(source, "'"), among(source, "true false"):
		return strings.Trim(source, "'")
	case reference().MatchString(source):
		return "" // this row of the matrix does not set it
	}
	return unknownValue
}

// requires reports whether a job or a step may run on a pull request, and must then pass.
func (v values) requires(c condition) bool {
	test := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(c.If), "${{"), "}}")
	// The branch of a pull request is pushed too, and some leave their linter to that.
	pushed := v.with("github.", map[string]string{"event_name": "push"})
	runs := test == "" || !isFalse(v.evaluate(test)) || !isFalse(pushed.evaluate(test))
	runs = runs && strings.TrimSpace(test) != "failure()"
	return runs && v.expand(c.MayFail) != "true"
}

const maxRows = 64

// matrixRows returns the rows of a job's matrix, with the most usual first. A job without one has one row.
func matrixRows(matrix *yaml.Node) []values {
	rows := []values{{}}
	var included []values
	keys, lists := entries(matrix)
	for i, key := range keys {
		var product []values
		for _, item := range lists[i].Content {
			if key == "include" {
				included = append(included, flatten("matrix", item))
				continue
			}
			for _, row := range rows {
				product = append(product, row.with("", flatten("matrix."+key, item)))
			}
		}
		if len(product) > 0 && key != "exclude" {
			rows = product[:min(len(product), maxRows)]
		}
	}
	if len(rows[0]) == 0 && len(included) > 0 {
		rows = nil
	}
	rows = append(rows, included[:min(len(included), maxRows)]...)
	slices.SortStableFunc(rows, func(a, b values) int { return a.oddity() - b.oddity() })
	return rows
}

func flatten(name string, node *yaml.Node) values {
	all := values{}
	keys, parts := entries(node)
	for i, key := range keys {
		maps.Copy(all, flatten(name+"."+key, parts[i]))
	}
	if node.Kind == yaml.ScalarNode {
		all[name] = node.Value
	}
	return all
}

func (v values) oddity() (n int) {
	for _, value := range v {
		if oddWords().MatchString(value) || otherSystem().MatchString(value) {
			n++
		}
	}
	return n
}
