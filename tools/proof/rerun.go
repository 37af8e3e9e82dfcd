package proof

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"gate/domain/config"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/source/languages"
	"gate/domain/timeline"
	"gate/domain/verdict"
	"gate/store/scratch"
)

// Seen is what [Judge] saw of a blocking check that runs tests.
type Seen struct {
	GateID string
	verdict.Tested

	now  verdict.Result
	took time.Duration
	peak uint64
}

func seenOf(checks []*check) (all []Seen) {
	for _, c := range checks {
		last := func(on run.Subject) (result verdict.Result) {
			if results := c.Seen[on]; len(results) > 0 {
				result = results[len(results)-1]
			}
			return result
		}
		if now := last(run.OnCommit); len(c.Seen[run.OnCommit]) > 0 && c.Depth > verdict.Once && !c.Inspects {
			tested := verdict.Tested{Now: now.Report, Base: last(run.OnBase).Report, OldCode: last(run.OnOldCode).Report}
			all = append(all, Seen{c.GateID, tested, now, c.took, c.peak})
		}
	}
	return all
}

// A Rerun runs the tests of a change again, with other files of tests. It is not safe for concurrent use.
type Rerun struct {
	j      *judge
	checks []*check
}

// NewRerun takes the blocking checks that run tests, and what is known of them. The caller closes it.
func NewRerun(ctx context.Context, change Change, gates []timeline.Check, seen []Seen, host Host) (*Rerun, error) {
	host.Cache, change.Judged = "", false // no stored result is of these files
	r := &Rerun{j: &judge{Change: change, host: host, outdated: true}}
	if err := r.j.readChange(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	for _, gate := range gates {
		if !gate.IsTest() || !gate.Blocking || script.Parse(gate.Command).OnlyInspects() {
			continue
		}
		c, err := r.j.newCheck(ctx, gate)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		if i := slices.IndexFunc(seen, func(s Seen) bool { return s.GateID == gate.ID }); i >= 0 {
			c.Seen[run.OnCommit], c.took, c.peak = []verdict.Result{seen[i].now}, seen[i].took, seen[i].peak
		}
		r.checks = append(r.checks, c)
	}
	return r, nil
}

// Close removes its scratch trees.
func (r *Rerun) Close() error { return r.j.close() }

// Checks lists those that it can run.
func (r *Rerun) Checks() (gates []timeline.Check) {
	for _, c := range r.checks {
		gates = append(gates, timeline.Check{ID: c.GateID, Command: c.Command})
	}
	return gates
}

// Has reports whether it can run a check.
func (r *Rerun) Has(gateID string) bool { return r.check(gateID) != nil }

// A File is one that a change touches. A text is empty if there is no such version, or it is too large to be read.
type File struct {
	Path, Old, New string
	Deleted        bool
	IsTest         bool
	Unread         bool // its new version is too large, or no plain file
}

// IsProgram reports whether a file is source that somebody wrote, as against prose, data or a lock file.
func IsProgram(file string) bool { return isCode(file) && !config.IsLockfile(file) }

// IsTestFile reports whether a file belongs to the tests, by its name.
func IsTestFile(file string) bool { return roleByName(file, script.Parse("")) == verdict.Test }

// Files lists those of the change.
func (r *Rerun) Files() (files []File) {
	for _, f := range r.j.files {
		info, absent := os.Lstat(r.j.path(f.path))
		files = append(files, File{
			Path: f.path, Old: decoded(f.oldText), New: decoded(f.newText), Deleted: f.deleted,
			IsTest: IsTestFile(f.path),
			Unread: !f.deleted && f.newText == "" && (absent != nil || info.Size() > 0),
		})
	}
	return files
}

// Refusal says why no new file of tests can have a path, or returns "".
func (r *Rerun) Refusal(ctx context.Context, name string) (string, error) {
	clean, inside := timeline.CleanPath(name)
	if !inside || clean != name || !fs.ValidPath(name) || strings.ContainsFunc(name, isOddInPath) {
		return "its path is not a plain one inside the repository", nil
	}
	isTest := IsTestFile(name) && !strings.HasPrefix(path.Base(name), "__init__.")
	if !isTest || languages.For(name) == nil && !isCode(name) {
		return "its name is not that of a file of tests", nil
	}
	if _, err := os.Lstat(r.j.path(name)); err == nil {
		return "there is a file at its path already", nil
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		info, absent := os.Lstat(r.j.path(dir))
		_, isCheckout := r.j.Repo.Submodule(dir)
		if absent == nil && !info.IsDir() || isCheckout || strings.EqualFold(path.Base(dir), ".git") {
			return "its path leads through a link, a file or another repository", nil
		}
	}
	ignored, err := r.j.Repo.Ignores(ctx, name)
	if ignored {
		return "git ignores its path", nil
	}
	return "", err
}

func isOddInPath(r rune) bool { return r < ' ' || strings.ContainsRune(`:*?"<>|`, r) }

// Baseline returns the result of a check on the change as it is, by which its other runs are bounded.
func (r *Rerun) Baseline(ctx context.Context, gateID string) (verdict.Result, error) {
	c := r.check(gateID)
	if len(c.Seen[run.OnCommit]) == 0 {
		result, err := r.j.result(ctx, c, verdict.Request{On: run.OnCommit})
		if err != nil {
			return result, err
		}
		c.Seen[run.OnCommit] = []verdict.Result{result}
	}
	return c.Seen[run.OnCommit][0], nil
}

// Run runs a check on a subject, with some files put in. One with no content is taken out.
func (r *Rerun) Run(ctx context.Context, gateID string, on run.Subject, files ...run.TestFile) (verdict.Result, error) {
	if _, err := r.Baseline(ctx, gateID); err != nil {
		return verdict.Result{}, err
	}
	if err := r.j.open(ctx); err != nil {
		return verdict.Result{}, err
	}
	defer func() { r.j.added = nil }()
	for _, file := range files {
		edit := scratch.Edit{Path: r.j.path(file.Path)}
		if file.Content != "" {
			var err error
			if edit.From, err = r.j.write(file.Content); err != nil {
				return verdict.Result{}, err
			}
		}
		r.j.added = append(r.j.added, edit)
	}
	c, request := r.check(gateID), verdict.Request{On: on}
	for _, f := range c.Files {
		if (on == run.OnOldCode || on == run.OnOldTests) && (f.Role == verdict.Test || f.TestsChanged) {
			request.Tests = append(request.Tests, f.Path)
		}
	}
	return r.j.result(ctx, c, request)
}

func (r *Rerun) check(gateID string) *check {
	for _, c := range r.checks {
		if c.GateID == gateID {
			return c
		}
	}
	return nil
}
