// Package review writes what a reviewing agent is asked, and reads its answer.
package review

import (
	"bufio"
	"context"
	_ "embed"
	"io"
	"slices"
	"strings"
	"sync"
	"text/template"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/schema"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/git"
)

// What a prompt holds of a diff. The reviewer can read the rest in the worktree.
const (
	maxDiffBytes = 200 << 10
	maxFileBytes = 40 << 10
	maxFiles     = 200
)

// What is kept of an answer.
const (
	maxFindings     = 20
	maxMessageBytes = 800
)

// A Request asks for a step's commit to be judged.
type Request struct {
	Goal    string
	Step    *timeline.Node
	Checks  []run.Evidence
	Proof   run.Proof
	Earlier []run.Finding // that the author was asked to repair

	Diff    string
	LeftOut []string // changed files that Diff lacks, or has only the start of
}

// ReadDiff fills in the changes between two commits. The files for which secret is true are only named.
func (r *Request) ReadDiff(
	ctx context.Context, repo git.Repo, base, commit string, secret func(path string) bool,
) error {
	changes, err := repo.FileChanges(ctx, base, commit)
	if err != nil {
		return err
	}
	// The small ones first, so that a lock file does not take the room of the code.
	slices.SortStableFunc(changes, func(a, b git.FileChange) int { return a.Added + a.Removed - b.Added - b.Removed })
	var diff strings.Builder
	for i, change := range changes {
		room := min(maxFileBytes, maxDiffBytes-diff.Len())
		if room <= 0 || i >= maxFiles || secret(change.Path) {
			r.LeftOut = append(r.LeftOut, change.Path)
			continue
		}
		err := repo.Patch(ctx, base, commit, change.Path, func(patch *bufio.Reader) error {
			start, err := io.ReadAll(io.LimitReader(patch, int64(room)+1))
			if diff.Write(start); len(start) > room {
				diff.WriteString("…\n")
				r.LeftOut = append(r.LeftOut, change.Path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	r.Diff = strings.ToValidUTF8(diff.String(), "\uFFFD")
	return nil
}

//go:embed review.tmpl
var source string

var prompt = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"list": text.List, "head": text.Head, "tail": text.Tail, "indent": text.Indent,
		"contract": func() string { return schema.Prose(Contract()) },
	}).Parse(source))
})

func (r Request) String() string {
	var b strings.Builder
	if err := prompt().Execute(&b, r); err != nil {
		panic(err) // the template is ours, and a test renders it
	}
	return b.String()
}

// Again asks once more, after an answer that was not the contract.
func Again(reason error) string {
	return "Gate could not use that answer:\n\n" + text.Indent(reason.Error()) +
		"\n\nAnswer again with one JSON object, and nothing else:\n\n" + schema.Prose(Contract())
}

type answer struct {
	Findings []struct {
		Path     string `json:"path,omitempty" jsonschema_description:"From the top of the repository."`
		Line     int    `json:"line,omitempty" jsonschema_description:"In the new file."`
		Message  string `json:"message"`
		Blocking bool   `json:"blocking"`
	} `json:"findings"`
}

// Contract is the schema of an answer.
var Contract = sync.OnceValue(schema.For[answer])

// Read finds the findings in an answer, whatever prose surrounds them. The blocking ones come first.
func Read(said string) ([]run.Finding, error) {
	found, cut := schema.LastObject(said, "findings")
	if cut || found == nil {
		return nil, fault.New(fault.ProviderOutputInvalid,
			"the answer (%q) holds no whole JSON object with \"findings\"; send one, with an empty list if all is well",
			text.Head(text.Line(said), 120))
	}
	var a answer
	if faults := schema.Decode(Contract(), found, &a); len(faults) > 0 {
		return nil, fault.New(fault.ProviderOutputInvalid, "%s; correct the answer", text.Head(faults[0].String(), 300))
	}
	var all []run.Finding
	for _, f := range a.Findings {
		all = append(all, run.Finding{Path: f.Path, Line: f.Line, Message: f.Message, Blocking: f.Blocking, State: run.Unconfirmed})
	}
	blocking, others := Blocking(all), slices.DeleteFunc(all, func(f run.Finding) bool { return f.Blocking })
	findings := slices.Concat(blocking, others)
	findings = findings[:min(len(findings), maxFindings)]
	for i, f := range findings {
		findings[i].Path, findings[i].Message = text.Head(text.Line(f.Path), 200), text.Head(text.Line(f.Message), maxMessageBytes)
	}
	return findings, nil
}

// Blocking returns the findings that hold the work back.
func Blocking(findings []run.Finding) []run.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f run.Finding) bool { return !f.Blocking })
}
