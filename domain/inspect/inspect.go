// Package inspect reads a change for what no run of a check shows: tests that assert nothing, stubs, code that asks
// whether it is under test, uses of what was removed, and what may have silenced a check.
//
// Each rule holds only what is new against a change, so what was moved or renamed is no doubt.
package inspect

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"gate/domain/exclude"
	"gate/domain/run"
	"gate/domain/source"
	"gate/domain/text"
)

// A Change is some changed files, in their repository.
type Change struct {
	Files []File
	// Paths lists every file of the new version, in order. It is called only if other files are needed.
	Paths func() []string
	// Read returns the text of a file that has not changed, or "" if it is too large.
	Read func(path string) string
	// IsTest reports whether a file is a test, or serves only tests.
	IsTest func(path string) bool
}

// A File is one that the change touches. Its texts are UTF-8.
type File struct {
	Path, Old, New string
	Added, Deleted bool
	// Announced says that what the file demands may change, as the human has agreed.
	Announced bool
}

// A Report is what reading a change shows.
type Report struct {
	Doubts  []run.Doubt
	Notices []string
	// Silencers are no doubts until a check has failed without them.
	Silencers []Silencer
}

// Read applies every rule.
func Read(change Change) Report {
	r := newReader(change)
	return Report{
		Doubts: slices.Concat(
			doubts(run.AssertsNothing, r.emptyTests()),
			doubts(run.Stub, r.stubs()),
			doubts(run.DetectsTests, r.probes()),
			doubts(run.StillUsed, r.brokenUses()),
		),
		Silencers: slices.Concat(r.suppressions(), r.settings()),
		Notices:   slices.Concat(r.unused(), r.blindness()),
	}
}

// A reader holds what the rules share.
type reader struct {
	Change
	changed  map[string]File
	old, new []*outline // of the changed files that are the project's own source
	// crowded says that too many files name what is gone for all to be linked.
	crowded bool

	// What has been read or worked out so far, by path.
	texts    map[string]string
	read     int // bytes in texts
	outlines map[string]*outline
	helpers  map[[2]string][]*outline // and by name
	parsed   map[string]*source.File
	compared map[string][2]*source.File
}

func newReader(change Change) *reader {
	r := &reader{
		Change: change, changed: map[string]File{}, texts: map[string]string{}, outlines: map[string]*outline{},
		helpers: map[[2]string][]*outline{}, parsed: map[string]*source.File{}, compared: map[string][2]*source.File{},
	}
	r.Paths = sync.OnceValue(change.Paths)
	for _, f := range change.Files {
		r.changed[f.Path] = f
		if !isOwn(f.Path, f.New) || !isOwn(f.Path, f.Old) {
			continue
		}
		before, after, edited := outlineOf(f.Path, f.Old), r.outline(f.Path), map[string]int{}
		for line := range strings.Lines(f.Old) {
			edited[line]--
		}
		for line := range strings.Lines(f.New) {
			edited[line]++
		}
		before.edited, after.edited = edited, edited
		r.old, r.new = append(r.old, before), append(r.new, after)
	}
	return r
}

// outline returns that of a file's new version.
func (r *reader) outline(file string) *outline {
	if r.outlines[file] == nil {
		r.outlines[file] = outlineOf(file, r.text(file))
	}
	return r.outlines[file]
}

var inputOrOutput = text.Pattern(`(^|/)(dist|testdata|_*fixtures?_*|samples)/`)

// isOwn tells what the project's authors write from what is copied, generated or only a test's input.
func isOwn(file, content string) bool {
	return !inputOrOutput().MatchString(file) && !exclude.IsForeign(file, content)
}

// maxReadBytes bounds what is read of the files that have not changed.
const maxReadBytes = 128 << 20

// text returns the new version of any file, and "" once too much has been read.
func (r *reader) text(file string) string {
	if f, changed := r.changed[file]; changed {
		return f.New
	}
	content, known := r.texts[file]
	if !known && !r.blind() {
		content = r.Read(file)
		r.texts[file], r.read = content, r.read+len(content)
	}
	return content
}

func (r *reader) blind() bool { return r.read > maxReadBytes }

func (r *reader) blindness() []string {
	if !r.blind() && !r.crowded {
		return nil
	}
	return []string{"Too many files may use what the change removed, so not all of them were searched."}
}

// files yields the paths that pass a test, each with its new text.
func (r *reader) files(wanted func(path string) bool) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, file := range r.Paths() {
			if wanted(file) && !exclude.IsBinary(file) && !exclude.IsSecret(file) && !yield(file, r.text(file)) {
				return
			}
		}
	}
}

// A finding is a place at which a rule applies.
type finding struct {
	path    string
	line    int
	message string
	// Two findings are the same one if they agree in name, or else in shape.
	name, shape string

	in       *outline
	function *function // if it is about one
	span               // if it is about a part of a line
}

// added returns what a rule finds in the new files, but for as many as it found alike in the old.
func (r *reader) added(rule func(*outline) []finding) []finding {
	var before, after []finding
	for i := range r.new {
		after = append(after, rule(r.new[i])...)
	}
	if len(after) == 0 {
		return nil
	}
	for i := range r.old {
		before = append(before, rule(r.old[i])...)
	}
	before, after = pairOff(before, after, func(f finding) string { return f.path + "\x00" + f.name })
	before, after = pairOff(before, after, func(f finding) string { return f.name })
	_, after = pairOff(before, after, func(f finding) string { return f.shape })
	return after
}

// pairOff returns the findings of each list that have no partner with the same key in the other.
func pairOff(a, b []finding, key func(finding) string) (onlyA, onlyB []finding) {
	without := func(list, partners []finding) []finding {
		count := map[string]int{}
		for _, f := range partners {
			count[key(f)]++
		}
		return slices.DeleteFunc(slices.Clone(list), func(f finding) bool {
			count[key(f)]--
			return count[key(f)] >= 0
		})
	}
	return without(a, b), without(b, a)
}

// maxShown bounds the doubts of one kind, and the notices.
const maxShown = 5

func doubts(kind run.DoubtKind, found []finding) (all []run.Doubt) {
	for _, f := range shown(found) {
		all = append(all, run.Doubt{Kind: kind, Message: f.message, Path: f.path, Line: f.line})
	}
	return all
}

// shown cuts a list short, and has its last message say so.
func shown(found []finding) []finding {
	if len(found) > maxShown {
		found[maxShown-1].message += fmt.Sprintf(" The same holds in %d more places.", len(found)-maxShown)
	}
	return found[:min(len(found), maxShown)]
}

// squeezed returns code without its layout.
func squeezed(code string) string { return strings.Join(strings.Fields(code), "") }

// lineAt returns the number and the text of the line that holds an offset.
func lineAt(content string, offset int) (int, string) {
	start := strings.LastIndexByte(content[:offset], '\n') + 1
	line, _, _ := strings.Cut(content[start:], "\n")
	return strings.Count(content[:start], "\n") + 1, strings.TrimSpace(line)
}
