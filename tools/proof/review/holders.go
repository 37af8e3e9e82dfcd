package review

import (
	"path"
	"slices"
	"strings"

	"gate/domain/run"
)

// A Holder is a file of the author's work that has a test of the reviewer's.
type Holder struct {
	Path string
	// Before is the commit in which the reviewer found fault, and which does not have the test.
	Before string
	// Intact says that it is as the reviewer wrote it, with nothing of the author's.
	Intact bool

	disputed bool // the test fails, and the author holds that it is wrong
	guessed  bool // it is only a file of tests that has changed since
}

// Settled is what has become of the findings' tests.
type Settled struct {
	Findings []run.Finding
	Doubts   []string // what a human must see of that

	holders []Holder
}

// Disputed lists the files to which the author has moved a failing test that they hold to be wrong.
func (s Settled) Disputed(except []string) []Holder {
	return s.holdersThat(except, func(h Holder) bool { return h.disputed })
}

// Suspects lists the files whose tests of the reviewer's are the likeliest to have caused a complaint.
func (s Settled) Suspects(complaint string, except []string) []Holder {
	for _, suspect := range []func(Holder) bool{
		func(h Holder) bool { return !h.guessed && strings.Contains(complaint, path.Base(h.Path)) },
		func(h Holder) bool { return !h.guessed },
	} {
		if found := s.holdersThat(except, suspect); len(found) > 0 {
			return found
		}
	}
	return s.holdersThat(except, func(h Holder) bool { return h.guessed })
}

// holdersThat gives a file once, for the earliest of its findings.
func (s Settled) holdersThat(except []string, chosen func(Holder) bool) (found []Holder) {
	except = slices.Clone(except)
	for _, h := range s.holders {
		if chosen(h) && !slices.Contains(except, h.Path) {
			found, except = append(found, h), append(except, h.Path)
		}
	}
	return found
}

// noteMove finds where the author may have put a test that still fails.
func (s *settler) noteMove(f run.Finding, left version) {
	if moved := s.holderOf(f, left); moved.Path != "" && !left.exists {
		s.holders = append(s.holders, Holder{Path: moved.Path, Before: f.Commit, disputed: f.Answer != ""})
		return
	}
	for _, changed := range s.work.Files() { // it may have another name, or its runner give none
		if changed.IsTest && !changed.Deleted && changed.Path != f.Test.Path {
			s.holders = append(s.holders, Holder{Path: changed.Path, Before: f.Commit, guessed: true})
		}
	}
}

// noteKept adds the files in which a finding's test is known to have stayed.
func (s *settler) noteKept(f run.Finding) {
	if left := s.versionOf(f.Test); left.exists {
		s.holders = append(s.holders, Holder{Path: f.Test.Path, Before: f.Commit, Intact: left.same})
	}
	if f.KeptIn != "" {
		s.holders = append(s.holders, Holder{Path: f.KeptIn, Before: f.Commit})
	}
}
