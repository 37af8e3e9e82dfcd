package execute

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/script"
	"gate/domain/text"
	"gate/store/git"
	"gate/tools/proof"
	"gate/tools/worktree"
)

func (x *execution) setupCommand() string { return cmp.Or(x.Settings.Setup, x.Setup) }

// setupDigest identifies the settings that a worktree is set up by.
func (x *execution) setupDigest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", x.setupCommand(), x.Settings.Copy)))
}

func (x *execution) hasSetup() bool { return x.setupCommand() != "" || len(x.Settings.Copy) > 0 }

func (x *execution) setupIsCurrent() bool {
	record := x.tree.Setup()
	if record.Recipe == "" && record.Stamps == nil {
		// There is no record where nothing was set up, or where an earlier Gate did it.
		return !x.hasSetup() || len(x.tree.Foreign) > 0
	}
	return record.Recipe == x.setupDigest()
}

// setUp brings into the worktree what git does not: the copied files, and what the post-checkout hook and
// the setup command make. Folders that the same setup made for an earlier step are there to save it work.
func (x *execution) setUp(ctx context.Context) error {
	warm := !x.tree.Ready && len(x.tree.Foreign) > 0 && x.tree.Setup().Recipe == x.setupDigest()
	if warm && (x.Task == Verify || x.Task == Try) {
		// Only packages may be left of another commit, and only if that is all which setup makes.
		warm = script.Parse(x.setupCommand()).OnlyInstalls()
		if err := x.tree.DeleteOutputs(x.outputs(x.tree.Setup())); err != nil {
			return err
		}
	}
	if warm {
		if err := x.setUpAndRecord(ctx); !fault.Is(err, fault.SetupFailed) || ctx.Err() != nil {
			return err
		}
		x.Log.Note("Setting up again, from nothing.")
	}
	// A copied file that was edited here is somebody's work.
	record := x.tree.Setup()
	edited := x.tree.Edited(record)
	stale := slices.DeleteFunc(slices.Clone(x.tree.Foreign), func(path string) bool {
		return slices.ContainsFunc(edited, func(file string) bool {
			if !strings.HasPrefix(file, path) {
				return false
			}
			return slices.Contains(record.Copied, file) || slices.Contains(record.Needed, file) ||
				x.Step.Files.Covers(file)
		})
	})
	if err := x.tree.Delete(stale); err != nil {
		return err
	}
	x.tree.Foreign = slices.DeleteFunc(x.tree.Foreign, func(path string) bool { return slices.Contains(stale, path) })
	return x.setUpAndRecord(ctx)
}

// setUpAndRecord runs the setup, and records as foreign all that was not there before.
func (x *execution) setUpAndRecord(ctx context.Context) (err error) {
	var before git.Changes
	x.committed = committed{}
	kept, former := x.tree.Ready, x.tree.Setup()
	if kept {
		if before, err = x.tree.Checkout(ctx); err != nil {
			return err
		}
	}
	edited := x.tree.Edited(former)
	record := worktree.Setup{Needed: former.Needed}
	ran, cause := x.runSetup(ctx, &record)
	if !ran && cause == nil && len(x.tree.Foreign) == 0 && former.Recipe == "" {
		return x.tree.MarkReady(nil)
	}
	ctx = context.WithoutCancel(ctx)
	after, err := x.tree.Checkout(ctx)
	if err != nil {
		return cmp.Or(cause, err)
	}
	made := slices.DeleteFunc(slices.Concat(after.Untracked, after.Ignored), func(path string) bool {
		return before.Paths[path] || slices.Contains(before.Ignored, path)
	})
	x.tree.AddForeign(slices.Concat(made, record.Copied))
	cause = cmp.Or(cause, x.revertTracked(ctx, before, after))
	if cause != nil && !kept {
		return cause
	}
	// An edit that was there before must still be seen as one.
	record.Stamps = x.tree.Stamp(x.tree.Foreign)
	for _, file := range edited {
		_, exists := record.Stamps[file]
		if exists && slices.Contains(former.Copied, file) && !slices.Contains(record.Copied, file) {
			record.Stamps[file], record.Copied = former.Stamps[file], append(record.Copied, file)
		}
	}
	if x.tree.Clean(before) {
		record.Commit = after.Head
	}
	record.Recipe = x.setupDigest()
	if cause != nil {
		record.Recipe = "unfinished"
	}
	return cmp.Or(cause, errors.Join(x.tree.Record(record), x.tree.MarkReady(x.tree.Foreign)))
}

// runSetup reports whether anything may have been written.
func (x *execution) runSetup(ctx context.Context, record *worktree.Setup) (ran bool, err error) {
	var absent []string
	if record.Copied, absent, err = x.tree.CopyIn(x.Settings.Copy); err != nil {
		return true, err
	}
	for _, pattern := range absent {
		if err := x.notice(ctx, "%s is in the copy list, but not in the checkout.", pattern); err != nil {
			return true, err
		}
	}
	bounded, cancel := x.withSetupTimeout(ctx, "the post-checkout hook")
	defer cancel()
	hooked, err := x.tree.PostCheckout(bounded, x.Target.Base)
	if fault.Is(err, fault.GitFailed) {
		err = fault.New(fault.SetupFailed, "the post-checkout hook failed: %s", fault.From(err).Message())
	}
	if err != nil || x.setupCommand() == "" {
		return hooked || x.hasSetup(), err
	}
	ended, err := x.shell(ctx, proof.Command{Text: x.setupCommand(), IsSetup: true, Dir: x.tree.Dir})
	if err == nil && ended.Code != 0 {
		x.failedSetup = ended
		err = fault.New(fault.SetupFailed,
			"the setup command exited with %d (%s); correct it in config.toml, and start the step again",
			ended.Code, text.Tail(text.Line(ended.Output.String()), 600))
	}
	return true, err
}

// revertTracked undoes what setup did to tracked files.
// A rewritten lock file, say, would otherwise pass for the step's work.
func (x *execution) revertTracked(ctx context.Context, before, after git.Changes) error {
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(after.Paths)), func(path string) bool {
		_, was := before.Paths[path]
		return was || slices.Contains(after.Untracked, path)
	})
	if len(changed) == 0 {
		return nil
	}
	if err := x.tree.Revert(ctx, "HEAD", changed); err != nil {
		return err
	}
	return x.notice(ctx, "The setup command changed tracked files, which were restored.")
}

// adoptEdits makes the step's own of each file that setup made, that the step was meant to change, and that it did.
func (x *execution) adoptEdits(now git.Changes) error {
	named := slices.DeleteFunc(slices.Clone(now.Untracked), func(file string) bool {
		return !x.tree.IsForeign(file) || !x.Step.Files.Covers(file)
	})
	if len(named) == 0 {
		return nil
	}
	record := x.tree.Setup()
	edited := x.tree.Edited(record)
	adopted := func(file string) bool {
		return slices.Contains(named, file) && slices.Contains(edited, file) && !slices.Contains(record.Copied, file)
	}
	maps.DeleteFunc(record.Stamps, func(file string, _ worktree.Stamp) bool { return adopted(file) })
	return errors.Join(x.tree.MarkReady(slices.DeleteFunc(x.tree.Foreign, adopted)), x.tree.Record(record))
}
