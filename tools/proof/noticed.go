package proof

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/natefinch/atomic"

	"gate/domain/graph"
	"gate/domain/mutation"
	"gate/domain/run"
)

// A fault that a test has noticed is not tried again while its function and that test stay as they are, so a repair
// pays only for what it touches. Like the rest of the cache this holds only digests, and no failure is an error.

// A testPart is a piece of a test's file that the change adds or removes.
type testPart struct {
	mutation.Part
	path string
	gone bool
	// word is in what a runner calls its test. It is empty for a helper, a table or a setting.
	word string
}

type changedTests []testPart

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// add takes a file of tests, or else one of code that holds some.
func (t *changedTests) add(v mutation.Version, onlyTests bool) {
	var added, removed []mutation.Part
	if onlyTests && !isJavaScript(v.Path) {
		added, removed = mutation.ChangedParts(v)
	}
	if len(added)+len(removed) == 0 {
		whole := testPart{Part: mutation.Part{Digest: digest(v.New)}, path: v.Path, gone: true}
		if words := wordsOf(path.Base(v.Path)); isJavaScript(v.Path) && graph.IsTest(v.Path) {
			whole.word, whole.gone = words[0], v.New == ""
		}
		*t = append(*t, whole)
		return
	}
	for i, part := range slices.Concat(added, removed) {
		p := testPart{Part: part, path: v.Path, gone: i >= len(added)}
		if name := strings.ToLower(part.Name); strings.HasPrefix(name, "test") && name != "testmain" ||
			strings.HasPrefix(part.Name, "Example") {
			p.word = part.Name
		}
		*t = append(*t, p)
	}
}

// names lists the new and the edited tests. With "" among them, any test may be one.
func (t changedTests) names() (names []string) {
	for _, p := range t {
		if p.word == "" || p.Name != "" && !p.gone {
			names = append(names, p.word)
		}
	}
	return names
}

// doubt names the new tests, and has the place of the first.
func (t changedTests) doubt() *run.Doubt {
	doubt := &run.Doubt{}
	for _, p := range t {
		if p.word == "" || p.gone {
			continue
		}
		if doubt.Path == "" {
			doubt.Path, doubt.Line = p.path, p.Line
		}
		if p.Name == "" {
			p.Name = p.path
		}
		doubt.Tests = append(doubt.Tests, p.Name)
	}
	return doubt
}

// state tells one version from another of the test whose name has some words, with what it may rely on.
func (t changedTests) state(words []string) string {
	isOwn := func(p testPart) bool { return p.word != "" && (words == nil || slices.Contains(words, digest(p.word))) }
	var digests []string
	for _, p := range t {
		isBeside := func(other testPart) bool { return other.path == p.path && isOwn(other) }
		if isOwn(p) || p.word == "" && (p.gone || words == nil || slices.ContainsFunc(t, isBeside)) {
			digests = append(digests, p.Digest)
		}
	}
	return digest(digests...)
}

// A witness is the test that noticed a fault.
type witness struct {
	Commands []string `json:"commands"`
	Words    []string `json:"words,omitempty"` // of its name; none if that is not known
	State    string   `json:"state"`
}

func (s *seeding) commands() (digests []string) {
	for _, c := range s.checks {
		digests = append(digests, digest(c.Command))
	}
	return digests
}

func (s *seeding) witnessFile(f *mutation.File) string {
	return filepath.Join(s.host.Cache, digest("faults", s.Repo.Common, s.Subdir, f.Path, s.host.Conditions))
}

// recall takes the faults that have been noticed before.
func (s *seeding) recall() {
	if s.host.Cache == "" {
		return
	}
	s.witnesses = map[string]witness{}
	for _, f := range s.change.Files {
		if content, err := os.ReadFile(s.witnessFile(f)); err == nil {
			_ = json.Unmarshal(content, &s.witnesses)
		}
	}
	commands := s.commands()
	isGone := func(command string) bool { return !slices.Contains(commands, command) }
	for _, trial := range s.change.Trials() {
		w, found := s.witnesses[trial.Key]
		if found && !slices.ContainsFunc(w.Commands, isGone) && w.State == s.tests.state(w.Words) {
			s.seen.Outcomes[trial.Fault] = mutation.Noticed
			s.reach([]int{trial.Site}, s.tests.holds(w.Words))
		}
	}
}

// holds reports whether a witness may be a new test.
func (t changedTests) holds(words []string) bool {
	return words == nil || !slices.ContainsFunc(t, func(p testPart) bool { return p.word != "" }) ||
		slices.ContainsFunc(t, func(p testPart) bool { return p.word == "" || slices.Contains(words, digest(p.word)) })
}

func (s *seeding) keep() {
	if s.host.Cache == "" || len(s.noticedBy) == 0 || os.MkdirAll(s.host.Cache, 0o700) != nil {
		return
	}
	for _, f := range s.change.Files {
		kept := map[string]witness{}
		for _, site := range f.Sites {
			for _, fault := range site.Faults {
				if by, isNew := s.noticedBy[fault.ID]; isNew {
					kept[fault.Key] = s.witnessOf(by)
				} else if s.seen.Outcomes[fault.ID] == mutation.Noticed {
					kept[fault.Key] = s.witnesses[fault.Key]
				}
			}
		}
		if content, err := json.Marshal(kept); err == nil {
			_ = atomic.WriteFile(s.witnessFile(f), bytes.NewReader(content))
		}
	}
}

func (s *seeding) witnessOf(test string) witness {
	w := witness{Commands: s.commands()}
	if isJavaScript(test) {
		test = path.Base(test)
	}
	for _, word := range wordsOf(test) {
		w.Words = append(w.Words, digest(word))
	}
	w.State = s.tests.state(w.Words)
	return w
}
