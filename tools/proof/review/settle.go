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

	"gate/domain/exclude"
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
	// SetAside keeps a copy of the worktree, before a file that the author has edited is replaced or taken out.
	SetAside func(context.Context) error
	Last     bool                // the author gets no other turn
	Mask     func(string) string // as the names of the findings' failures were
	LeftOut  []string            // files that Gate has taken out, since the work did not pass with them
}

// Settle finds what has become of the findings' tests, and leaves in the worktree only those that pass.
func (r Repair) Settle(ctx context.Context, findings []run.Finding) (settled Settled, err error) {
	findings = slices.Clone(findings)
	err = inRoot(r.Dir, func(root *os.Root) error {
		s := settler{Repair: r, root: root}
		for _, group := range s.unsettled(findings) {
			if err := s.settle(ctx, group); err != nil {
				return err
			}
		}
		// Only now, since every run above must see the work as the author left it.
		if s.undoesEdit {
			if err := r.SetAside(ctx); err != nil {
				return err
			}
		}
		var err error
		for _, edit := range s.edits {
			err = errors.Join(err, edit())
		}
		for _, f := range findings {
			if f.JoinsWork() {
				s.noteKept(f)
			}
		}
		settled = Settled{findings, s.doubts, s.holders}
		return err
	})
	return settled, err
}

type settler struct {
	Repair
	root    *os.Root
	paths   []string // of all the tests that are being settled
	edits   []func() error
	doubts  []string
	holders []Holder
	// undoesEdit says that one of edits is to a file that the author has changed.
	undoesEdit bool

	// Of the present group:
	tester
	known   bool
	asLeft  verdict.Result
	oldCode *verdict.Result // the author's tests, on the code in which the reviewer found fault
}

// A version is what the worktree has at a test's path.
type version struct {
	exists, same bool // as the reviewer wrote it
	content      string
}

func (s *settler) versionOf(test *run.TestFile) version {
	info, err := s.root.Lstat(test.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > exclude.MaxTextBytes {
		return version{exists: err == nil}
	}
	content, _ := s.root.ReadFile(test.Path) // one that cannot be read differs
	return version{true, slices.Equal(linesOf(string(content)), linesOf(test.Content)), string(content)}
}

// edit notes what is to be done to the file at a test's path.
func (s *settler) edit(left version, do func() error) {
	s.edits, s.undoesEdit = append(s.edits, do), s.undoesEdit || left.exists && !left.same
}

// unsettled groups the findings by where they were confirmed. The step's checks watch over one that is fixed and intact.
func (s *settler) unsettled(findings []run.Finding) (groups [][]*run.Finding) {
	for i := range findings {
		f := &findings[i]
		if !f.JoinsWork() {
			continue
		}
		if s.versionOf(f.Test).same && f.State == run.Fixed {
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
	s.gateID, s.asLeft, s.oldCode = group[0].GateID, verdict.Result{}, nil
	if s.work, s.known, err = s.Since(ctx, group[0].Commit); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.work.Close()) }()
	if s.work.Has(s.gateID) {
		if s.asLeft, err = s.work.Baseline(ctx, s.gateID); err != nil {
			return err
		}
	}
	for _, f := range group {
		if err := s.settleOne(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

func (s *settler) settleOne(ctx context.Context, f *run.Finding) (err error) {
	left, asLeft := s.versionOf(f.Test), s.reread(*f, s.asLeft)
	seen, fits := asLeft, true
	if !s.work.Has(s.gateID) { // an amendment or a waiver may have taken the check away
		seen = reading{ending: broken}
	} else if !left.same || seen.ending != passed && (len(s.paths) > 1 || seen.ending != failed) {
		if seen, fits, err = s.runOriginal(ctx, *f); err != nil {
			return err
		}
	}
	extended := !left.same && len(declaredBy(left.content, s.asLeft)) > seen.tests
	f.State, f.KeptIn, f.Remark = run.Confirmed, "", ""
	switch {
	case seen.ending == passed && left.same:
		f.State, f.KeptIn = run.Fixed, f.Test.Path
		return nil
	case seen.ending == passed:
		f.State = run.Fixed
		return s.keep(ctx, f, left, fits && !extended)
	case seen.ending != failed:
		f.Remark = "Its test no longer runs as the reviewer wrote it."
	case len(seen.failures) > 0:
		f.Remark = fmt.Sprintf("What fails in its test now is %s.", seen.failures[0].Name)
	}
	s.noteMove(*f, left)
	// A file with tests of the author's own stays, unless it would fail the checks of work that goes to the human.
	stays := extended && (asLeft.ending != failed || f.Answer == "" && !s.Last)
	if left.exists && !stays && (left.same || seen.ending == failed) {
		s.edit(left, func() error { return s.root.RemoveAll(f.Test.Path) })
	}
	return nil
}

// declaredBy lists the tests of a run whose names a file has.
func declaredBy(content string, result verdict.Result) []testreport.Test {
	declares := verdict.Declares(content)
	return slices.DeleteFunc(slices.Clone(result.Report.Tests), func(t testreport.Test) bool { return !declares(t) })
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
	if seen = s.reread(f, result); err != nil || seen.ending != broken || !s.known {
		return seen, true, err
	}
	result, err = s.work.Run(ctx, s.gateID, run.OnOldTests, files...)
	return s.reread(f, result), false, err
}

// reread says what has become of a finding's file. Its failures are those of other tests than at first.
func (s *settler) reread(f run.Finding, result verdict.Result) reading {
	statuses := map[string]testreport.Status{}
	for _, test := range result.Report.Tests {
		statuses[s.Mask(test.String())] = test.Status
	}
	own := declaredBy(f.Test.Content, result)
	seen := reading{ending: passed, tests: len(own)}
	for _, test := range f.Failures {
		switch status := statuses[test.Name]; {
		case test.Name == "" && result.Passed(), status == testreport.Passed:
		case test.Name == "", status == testreport.Failed:
			return reading{ending: failed, tests: len(own)}
		default:
			seen.ending = broken
		}
	}
	for _, test := range own {
		if test.Status == testreport.Failed && !testreport.Unresolved(test.Output, f.Test.Path, f.Test.Content) {
			seen.ending, seen.failures = failed, append(seen.failures, run.FailedTest{Name: s.Mask(test.String())})
		}
	}
	return seen
}

// keep sees that a test which the author has edited, moved or removed still lands at its full strength.
// Replaceable says that the reviewer's file can be put back, at no cost to the author's tests.
func (s *settler) keep(ctx context.Context, f *run.Finding, left version, replaceable bool) error {
	holder := s.holderOf(*f, left)
	catches, certain, err := s.catches(ctx, *f, holder)
	switch {
	case err != nil:
		return err
	case catches && holder.Path != f.Test.Path:
		f.KeptIn = holder.Path
		f.Remark = fmt.Sprintf("The author moved its test to %s, where it still fails without the fix.", f.KeptIn)
	case catches:
		f.KeptIn, f.Remark = holder.Path, "The author edited its test, which still fails without the fix."
	case slices.Contains(s.LeftOut, f.Test.Path):
		f.Remark = "Its test passes, and was left out, since a check or a hook refuses the work with it."
		s.doubts = append(s.doubts, fmt.Sprintf("The reviewer's test %s passes, but a check or a hook refuses "+
			"the work with it, so it was left out. It was to show this: %s", f.Test.Path, f))
	case replaceable && (certain || !left.exists):
		f.KeptIn, f.Remark = f.Test.Path, "Its test had been weakened or removed, and was put back."
		s.edit(left, func() error { return write(s.root, *f.Test) })
	default:
		f.Remark = "The author changed its test, which was not seen to fail without the fix any more."
		s.doubts = append(s.doubts, fmt.Sprintf("The reviewer's test %s was changed, "+
			"and was not seen to fail without the fix any more. See that it still shows this: %s", f.Test.Path, f))
	}
	return nil
}

// holderOf returns the file in which the author has left a finding's test, which has no path if there is none.
func (s *settler) holderOf(f run.Finding, left version) (holder run.TestFile) {
	if left.exists {
		return run.TestFile{Path: f.Test.Path, Content: left.content}
	}
	tests := declaredBy(f.Test.Content, s.asLeft)
	for _, changed := range s.work.Files() {
		has, had := verdict.Declares(changed.New), verdict.Declares(changed.Old)
		gained := slices.ContainsFunc(tests, func(t testreport.Test) bool { return has(t) && !had(t) })
		if gained && (changed.IsTest || holder.Path == "") { // Rust has tests in its source
			holder = run.TestFile{Path: changed.Path, Content: changed.New}
		}
	}
	return holder
}

// catches reports whether the author's tests still show a finding, on the code in which the reviewer found fault.
// Certain is false if they do not load there.
func (s *settler) catches(ctx context.Context, f run.Finding, holder run.TestFile) (catches, certain bool, err error) {
	if !s.known || holder.Path == "" {
		return false, s.known, nil
	}
	if s.oldCode == nil {
		result, err := s.work.Run(ctx, s.gateID, run.OnOldCode)
		if err != nil {
			return false, false, err
		}
		s.oldCode = &result
	}
	result := *s.oldCode
	// Another file may test what the repair has added, and keep the rest from loading.
	if !s.shows(f, result) && !loads(result) && proof.IsTestFile(holder.Path) {
		result, err = s.work.Run(ctx, s.gateID, run.OnBase, holder)
	}
	return s.shows(f, result), loads(result), err
}

func loads(result verdict.Result) bool {
	return !result.Stopped && !result.Unbuilt &&
		!slices.ContainsFunc(result.Report.Tests, func(t testreport.Test) bool { return t.Status == testreport.Broken })
}

// shows reports whether all the tests by which a finding was confirmed fail in a run, in whatever file or group.
func (s *settler) shows(f run.Finding, result verdict.Result) bool {
	own := declaredBy(f.Test.Content, result)
	return !slices.ContainsFunc(f.Failures, func(was run.FailedTest) bool {
		if was.Name == "" {
			return result.Passed() || !loads(result)
		}
		return !slices.ContainsFunc(own, func(t testreport.Test) bool {
			return t.Status == testreport.Failed && strings.Contains(was.Name+" (", s.Mask(t.OwnName())+" (")
		})
	})
}
