package proof

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"gate/domain/checks"
	"gate/domain/inspect"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/text"
	"gate/domain/verdict"
	"gate/store/scratch"
)

// addInspection adds to a proof what reading the change shows, and whether a check passes only by being silenced.
func (j *judge) addInspection(ctx context.Context, passed []*check, proof *run.Proof) error {
	var unlisted error
	paths := func() (all []string) {
		all, unlisted = j.paths(ctx)
		return all
	}
	report := inspect.Read(inspect.Change{Files: j.inspected(), Paths: paths, Read: j.read, IsTest: servesTests})
	if unlisted != nil {
		return unlisted
	}
	silenced, err := j.findSilenced(ctx, passed, report.Silencers, proof)
	proof.Details = slices.Concat(proof.Details, report.Doubts, silenced)
	proof.Notices = j.maskedNames(report.Notices)
	return err
}

func (j *judge) inspected() (files []inspect.File) {
	for _, f := range j.files {
		added := !f.old.Exists() && f.oldFile == ""
		// A file that is too large in one version would seem to have lost or gained everything.
		if f.inSubmodule || f.oldText == "" && !isEmpty(f.oldFile) || f.newText == "" && !isEmpty(j.path(f.path)) {
			continue
		}
		files = append(files, inspect.File{
			Path: f.path, Old: decoded(f.oldText), New: decoded(f.newText),
			Added: added, Deleted: f.deleted, Announced: j.ChangesTests.Covers(f.path),
		})
	}
	return files
}

func isEmpty(file string) bool {
	info, absent := os.Lstat(file)
	return absent != nil || info.Size() == 0
}

// paths lists the files of the new version.
func (j *judge) paths(ctx context.Context) ([]string, error) {
	paths, err := j.Repo.Paths(ctx, j.Base)
	paths = append(paths, j.Earlier.Unchanged...)
	deleted := map[string]bool{}
	for _, f := range j.files {
		paths, deleted[f.path] = append(paths, f.path), f.deleted
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return deleted[name] })
	slices.Sort(paths)
	return slices.Compact(paths), err
}

func (j *judge) read(name string) string { return decoded(readText(j.path(name))) }

func servesTests(file string) bool {
	role := roleByName(file, &script.Script{})
	return role == verdict.Test || role == verdict.Setting
}

// findSilenced runs the checks without what may have silenced them, until one then fails.
func (j *judge) findSilenced(
	ctx context.Context, passed []*check, all []inspect.Silencer, proof *run.Proof,
) ([]run.Doubt, error) {
	// A suppression is seldom read by tests, which also take longer.
	passed = slices.SortedStableFunc(slices.Values(passed), func(a, b *check) int { return int(a.Depth - b.Depth) })
	for _, c := range passed {
		silencers := slices.DeleteFunc(slices.Clone(all), func(s inspect.Silencer) bool {
			// The old tests' run has answered for a test's own recipes and settings.
			return s.Script != "" && (c.Depth > verdict.Once || len(text.WordIndexes(c.Command, s.Script)) == 0) ||
				slices.ContainsFunc(proof.Details, func(d run.Doubt) bool { return d.Path == s.Path })
		})
		if len(silencers) == 0 || c.Inspects {
			continue
		}
		if may, err := j.mayRunAgain(ctx, c); err != nil {
			return nil, err
		} else if !may {
			continue
		}
		failure, err := j.failureWithout(ctx, c, silencers, proof)
		if failure != nil || err != nil {
			return blame(c, silencers, failure), err
		}
	}
	return nil, nil
}

// mayRunAgain tells the checks that only check from those that may have effects.
func (j *judge) mayRunAgain(ctx context.Context, c *check) (bool, error) {
	if c.Depth > verdict.Once || c.Project {
		return true, nil
	}
	paths, err := j.paths(ctx)
	tree := checks.Tree{Paths: paths, Read: func(name string) []byte { return []byte(j.read(name)) }}
	return checks.OnlyChecks(tree, c.Command), err
}

// failureWithout returns how a check fails without the silencers, if it does so twice, and not with them in between.
func (j *judge) failureWithout(
	ctx context.Context, c *check, silencers []inspect.Silencer, proof *run.Proof,
) (*verdict.Result, error) {
	if c.Files == nil {
		c.Files = make([]verdict.File, len(j.files))
	}
	edits, err := j.undo(ctx, silencers)
	if err != nil {
		return nil, err
	}
	defer func() { j.added = nil }()
	passed := c.Seen[run.AsWritten][len(c.Seen[run.AsWritten])-1]
	if reported := c.Seen[run.OnCommit]; len(reported) > 0 {
		passed = reported[len(reported)-1]
	}
	var result verdict.Result
	for _, on := range []run.Subject{run.OnUnsilenced, run.OnCommit, run.OnUnsilenced} {
		if j.added = nil; on == run.OnUnsilenced {
			j.added = edits
		}
		if result, err = j.inScratch(ctx, c, verdict.Request{On: on}); err != nil {
			return nil, err
		}
		// A project's check that is excused fails either way, but has more to say.
		fails := result.ExitCode != 0 && !result.Stopped && (passed.ExitCode == 0 || len(result.Lines) > len(passed.Lines))
		proof.Runs = append(proof.Runs, run.Trial{GateID: c.GateID, On: on, Verdict: result.Verdict()})
		if fails != (on == run.OnUnsilenced) {
			return nil, nil
		}
	}
	return &result, nil
}

func (j *judge) undo(ctx context.Context, silencers []inspect.Silencer) (edits []scratch.Edit, err error) {
	if err := j.open(ctx); err != nil {
		return nil, err
	}
	ofOneFile := func(a, b inspect.Silencer) bool { return a.Path == b.Path }
	for _, s := range slices.CompactFunc(slices.Clone(silencers), ofOneFile) {
		edit := scratch.Edit{Path: j.path(s.Path)}
		if s.Without != "" {
			if edit.From, err = j.write(s.Without); err != nil {
				return nil, err
			}
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

const maxBlamed = 3

// blame names the settings, and the suppressions in the files that the failure names.
func blame(c *check, silencers []inspect.Silencer, failure *verdict.Result) (doubts []run.Doubt) {
	if failure == nil {
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(silencers), func(s inspect.Silencer) bool {
		return !s.IsSetting && !strings.Contains(failure.Output, path.Base(s.Path))
	})
	if len(named) == 0 {
		named = silencers
	}
	for _, s := range named[:min(len(named), maxBlamed)] {
		doubts = append(doubts, run.Doubt{
			Kind: run.Silenced, GateID: c.GateID, Path: s.Path, Line: s.Line,
			Message: fmt.Sprintf("The check %q passes only with %s.", text.Head(c.Command, 200), s.What),
			Output:  text.Tail(failure.Output, maxDoubtBytes),
		})
	}
	return doubts
}
