package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/verdict"
	"gate/tools/proof"
)

// A confirmed test goes into the author's worktree. Before the work is committed, Gate runs the test as the reviewer
// wrote it. One that still fails is taken out again, so that the commit which a human may approve never holds it.

// Place writes the tests of confirmed findings into a worktree, and lists them. It replaces no file.
func Place(dir string, findings []run.Finding) (written []string, err error) {
	err = inRoot(dir, func(root *os.Root) error {
		for _, f := range findings {
			if f.State != run.Confirmed {
				continue
			}
			if _, err := root.Lstat(f.Test.Path); !errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := write(root, *f.Test); err != nil {
				return err
			}
			written = append(written, f.Test.Path)
		}
		return nil
	})
	return written, err
}

// inRoot keeps a link in the author's work from leading a test elsewhere.
func inRoot(dir string, f func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return f(root)
}

func write(root *os.Root, test run.TestFile) error {
	if err := root.MkdirAll(path.Dir(test.Path), 0o777); err != nil {
		return err
	}
	return errors.Join(root.RemoveAll(test.Path), root.WriteFile(test.Path, []byte(test.Content), 0o666))
}

// A Repair is the author's work, before it is committed.
type Repair struct {
	Dir string
	// Since opens the change from an earlier commit of the work. If that is gone, known is false, and it is another.
	Since func(ctx context.Context, commit string) (work *proof.Rerun, known bool, err error)
}

// Settle finds what has become of the findings' tests, and leaves in the worktree only those that pass.
// It returns the findings as they then stand, and what a human must see of that.
func (r Repair) Settle(ctx context.Context, findings []run.Finding) (_ []run.Finding, doubts []string, err error) {
	findings = slices.Clone(findings)
	err = inRoot(r.Dir, func(root *os.Root) error {
		s := settler{Repair: r, root: root}
		for _, group := range s.unsettled(findings) {
			if err := s.settle(ctx, group); err != nil {
				return err
			}
		}
		// Only now, since every run above must see the work as the author left it.
		var err error
		for _, edit := range s.edits {
			err = errors.Join(err, edit())
		}
		doubts = s.doubts
		return err
	})
	return findings, doubts, err
}

type settler struct {
	Repair
	root   *os.Root
	paths  []string // of all the tests that are being settled
	edits  []func() error
	doubts []string

	// Of the present group:
	tester
	known   bool
	oldCode *verdict.Result // the author's tests, on the code in which the reviewer found fault
}

// asWritten reports whether the worktree has a file at the test's path, and whether that is the reviewer's.
func (s *settler) asWritten(test *run.TestFile) (exists, same bool) {
	info, err := s.root.Lstat(test.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 2*maxTestBytes {
		return err == nil, false
	}
	content, _ := s.root.ReadFile(test.Path) // one that cannot be read differs
	return true, slices.Equal(linesOf(string(content)), linesOf(test.Content))
}

// unsettled groups the findings by where they were confirmed. The step's checks watch over one that is fixed and intact.
func (s *settler) unsettled(findings []run.Finding) (groups [][]*run.Finding) {
	for i := range findings {
		f := &findings[i]
		if !f.JoinsWork() {
			continue
		}
		if _, same := s.asWritten(f.Test); same && f.State == run.Fixed {
			continue
		}
		g := slices.IndexFunc(groups, func(g []*run.Finding) bool { return g[0].Commit == f.Commit && g[0].GateID == f.GateID })
		if g < 0 {
			g, groups = len(groups), append(groups, nil)
		}
		groups[g], s.paths = append(groups[g], f), append(s.paths, f.Test.Path)
	}
	return groups
}

func (s *settler) settle(ctx context.Context, group []*run.Finding) (err error) {
	s.gateID, s.oldCode = group[0].GateID, nil
	if s.work, s.known, err = s.Since(ctx, group[0].Commit); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.work.Close()) }()
	var asLeft verdict.Result
	canRun := s.work.Has(s.gateID) // an amendment or a waiver may have taken the check away
	if canRun {
		if asLeft, err = s.work.Baseline(ctx, s.gateID); err != nil {
			return err
		}
	}
	for _, f := range group {
		exists, same := s.asWritten(f.Test)
		seen, fits := reread(*f, asLeft), true
		if !canRun {
			seen = reading{ending: broken}
		} else if !same || seen.ending != passed && (len(s.paths) > 1 || seen.ending != failed) {
			if seen, fits, err = s.runOriginal(ctx, *f); err != nil {
				return err
			}
		}
		f.State, f.KeptIn, f.Remark = run.Confirmed, "", ""
		switch {
		case seen.ending == passed && same:
			f.State, f.KeptIn = run.Fixed, f.Test.Path
		case seen.ending == passed:
			f.State = run.Fixed
			if err := s.keep(ctx, f, exists, fits); err != nil {
				return err
			}
		case seen.ending != failed:
			f.Remark = "Its test no longer runs as the reviewer wrote it."
		}
		if f.State == run.Confirmed && exists && (same || seen.ending == failed) {
			s.edits = append(s.edits, func() error { return s.root.RemoveAll(f.Test.Path) })
		}
	}
	return nil
}

// runOriginal runs a test as it was written, without the other findings'.
// Fits says that it loads beside the author's tests, which may have taken its names.
func (s *settler) runOriginal(ctx context.Context, f run.Finding) (seen reading, fits bool, err error) {
	var files []run.TestFile
	for _, path := range s.paths {
		files = append(files, run.TestFile{Path: path})
	}
	files = append(files, *f.Test)
	result, err := s.work.Run(ctx, s.gateID, run.OnReview, files...)
	if seen = reread(f, result); err != nil || seen.ending != broken || !s.known {
		return seen, true, err
	}
	result, err = s.work.Run(ctx, s.gateID, run.OnOldTests, files...)
	return reread(f, result), false, err
}

// reread says what has become of the tests that failed when a finding was confirmed.
func reread(f run.Finding, result verdict.Result) reading {
	statuses := map[string]testreport.Status{}
	for _, test := range result.Report.Tests {
		statuses[test.String()] = test.Status
	}
	seen := reading{ending: passed}
	for _, test := range f.Failures {
		switch status := statuses[test.Name]; {
		case test.Name == "" && result.Passed(), status == testreport.Passed:
		case test.Name == "", status == testreport.Failed:
			return reading{ending: failed}
		default:
			seen.ending = broken
		}
	}
	return seen
}

// keep sees that a test which the author has edited, moved or removed still lands at its full strength:
// the tests that they left must fail on the code in which the reviewer found fault.
func (s *settler) keep(ctx context.Context, f *run.Finding, exists, fits bool) error {
	if s.oldCode == nil && s.known {
		result, err := s.work.Run(ctx, s.gateID, run.OnOldCode)
		if err != nil {
			return err
		}
		s.oldCode = &result
	}
	catches, certain := false, false
	if s.oldCode != nil {
		f.KeptIn, catches, certain = s.catches(*f, exists)
	}
	switch {
	case catches && f.KeptIn != f.Test.Path:
		f.Remark = fmt.Sprintf("The author moved its test to %s, where it still fails without the fix.", f.KeptIn)
	case catches:
		f.Remark = "The author edited its test, which still fails without the fix."
	case fits && (certain || !exists):
		f.KeptIn, f.Remark = f.Test.Path, "The author had weakened or removed its test, which was put back."
		s.edits = append(s.edits, func() error { return write(s.root, *f.Test) })
	default:
		f.KeptIn, f.Remark = "", "The author changed its test, which was not seen to fail without the fix any more."
		s.doubts = append(s.doubts, fmt.Sprintf("The reviewer's test %s was changed, "+
			"and was not seen to fail without the fix any more. See that it still shows this: %s", f.Test.Path, f))
	}
	return nil
}

// catches reports whether the author's tests still show a finding, and in which file.
// Certain is false if they do not load on the old code.
func (s *settler) catches(f run.Finding, exists bool) (file string, catches, certain bool) {
	failures := s.oldCode.Report.Failures()
	certain = !s.oldCode.Stopped && !s.oldCode.Unbuilt &&
		!slices.ContainsFunc(failures, func(t testreport.Test) bool { return t.Status == testreport.Broken })
	file = f.Test.Path
	for _, test := range f.Failures {
		if test.Name == "" {
			return file, exists && certain && !s.oldCode.Passed(), certain
		}
		i := slices.IndexFunc(failures, func(t testreport.Test) bool {
			return t.Status == testreport.Failed && strings.Contains(test.Name, t.OwnName()) && verdict.Declares(f.Test.Content)(t)
		})
		if i < 0 {
			return "", false, certain
		}
		for _, changed := range s.work.Files() {
			if !exists && verdict.Declares(changed.New)(failures[i]) {
				file = changed.Path
			}
		}
	}
	return file, true, certain
}
