package execute

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/source/languages"
	"gate/tools/proof"
	"gate/tools/worktree"
)

// What setup built from one commit never stands for another.

// built lists the files that setup made, but for installed packages.
func (x *execution) built(record worktree.Setup) []string {
	return slices.DeleteFunc(proof.FilesUnder(x.tree.Dir, x.tree.Foreign), record.IsCopied())
}

// outputs lists the paths to remove so that nothing built is left: whole folders, where they hold nothing else.
func (x *execution) outputs(record worktree.Setup) (paths []string) {
	isCopied := record.IsCopied()
	var visit func(name string) (whole bool)
	visit = func(name string) (whole bool) {
		if isCopied(name) || proof.IsInstalled(x.tree.Dir, name) && path.Base(name) != "__pycache__" {
			return false
		}
		first, whole := len(paths), true
		if info, err := os.Lstat(filepath.Join(x.tree.Dir, name)); err == nil && info.IsDir() {
			entries, _ := os.ReadDir(filepath.Join(x.tree.Dir, name)) // one that is closed goes whole
			for _, entry := range entries {
				whole = visit(path.Join(name, entry.Name())) && whole
			}
		}
		if whole {
			paths = append(paths[:first], name)
		}
		return whole
	}
	for _, name := range x.tree.Foreign {
		visit(path.Clean(name))
	}
	return paths
}

// rebuild runs setup again on the commit, unless nothing that it made can depend on the work. It returns
// what proof needs to do the same for other code, or else how setup failed, which is then the work's fault.
func (x *execution) rebuild(ctx context.Context) (setup proof.Setup, failure *run.Evidence, err error) {
	record := x.tree.Setup()
	if x.setupCommand() == "" || x.Task == Verify && x.Start == "" {
		return setup, nil, nil
	}
	changed, err := x.tree.ChangedFiles(ctx, x.Target.Base, x.Commit)
	if err != nil {
		return setup, nil, err
	}
	built := x.built(record)
	if !x.builds(built) && !slices.ContainsFunc(changed, func(file string) bool { return !proof.IsSource(file) }) {
		return setup, nil, nil
	}
	if record.Commit != x.Commit {
		// What the agent has written there may be its work.
		// Whether the checks need that is asked once they have passed.
		added := slices.DeleteFunc(slices.Clone(built), func(file string) bool {
			return record.Stamps[file] != worktree.Stamp{}
		})
		if err := x.tree.Shelve(slices.Concat(slices.DeleteFunc(slices.Clone(x.extras.edited), record.IsCopied()), added)); err != nil {
			return setup, nil, err
		}
		failure, err = x.setUpAgain(ctx, built)
		if err := errors.Join(err, x.tree.Unshelve()); err != nil {
			return setup, nil, err
		}
	}
	now := x.tree.Setup()
	x.extras.edited, x.extras.added = x.tree.Edited(now), x.tree.Added(now)
	if madeNothing(record) && (failure != nil || madeNothing(now)) {
		return setup, nil, nil // it does something else, such as make a database, which may not bear repeating
	}
	return proof.Setup{Command: x.setupCommand(), Built: x.outputs(now)}, failure, nil
}

// builds reports whether setup, which has made these files, may make something of the source.
func (x *execution) builds(built []string) bool {
	return !script.Parse(x.setupCommand()).OnlyInstalls() ||
		slices.ContainsFunc(built, func(file string) bool { return languages.For(file) != nil })
}

func madeNothing(record worktree.Setup) bool {
	return record.Commit != "" && len(record.Stamps) == len(record.Copied)
}

// setUpAgain keeps the installed packages, unless setup fails with them.
func (x *execution) setUpAgain(ctx context.Context, built []string) (failure *run.Evidence, err error) {
	x.Log.Note("Setting up again, for this commit.")
	record := x.tree.Setup()
	hasPackages := len(record.Stamps) > len(record.Copied)+len(built)
	x.failedSetup = nil
	if err = x.tree.DeleteOutputs(x.outputs(record)); err == nil {
		err = x.setUpAndRecord(ctx)
	}
	if x.failedSetup != nil && hasPackages {
		x.failedSetup = nil
		err = x.setUp(ctx)
	}
	if x.failedSetup == nil || !fault.Is(err, fault.SetupFailed) {
		return nil, err
	}
	// The settings are sound, so the next attempt goes straight to the agent.
	former := record
	record = x.tree.Setup()
	record.Recipe, record.Commit = x.setupDigest(), ""
	if madeNothing(former) {
		record.Commit = former.Commit
	}
	return &run.Evidence{
		Source: run.ByGate, Commit: x.Commit, Files: x.Step.Files, Command: x.setupCommand(),
		ExitCode: x.failedSetup.Code, Output: x.failedSetup.Output.String(), Before: run.CheckPassed,
	}, x.tree.Record(record)
}
