package proof

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/text"
	"gate/domain/verdict"
	"gate/store/proc"
	"gate/store/scratch"
)

// A further run may take this many times what the check did on the new code, and some more,
// since old code may hang or grow without end.
const (
	boundFactor = 5
	graceTime   = 20 * time.Second
	graceMemory = 2 << 30
	// graceForCommit is for the first run test by test, since that as written may have come from Go's cache.
	graceForCommit = 30
)

func (j *judge) limits(c *check, on run.Subject) proc.Limits {
	grace := cmp.Or(j.host.Grace, graceTime)
	switch {
	case on == run.AsWritten, c.isTrial:
		return proc.Limits{}
	case on == run.OnCommit, c.Depth == verdict.Once: // a linter has a cache too
		return proc.Limits{Time: graceForCommit*grace + boundFactor*c.took}
	}
	return proc.Limits{Time: grace + boundFactor*c.took, Memory: graceMemory + boundFactor*c.peak}
}

// crossDevice is how programs say that an overlay would not rename or copy up a folder.
var crossDevice = text.Pattern(`(?i)cross-device link|EXDEV|CrossesDevices`)

// result has the check run as a request says.
func (j *judge) result(ctx context.Context, c *check, request verdict.Request) (verdict.Result, error) {
	if request.On == run.AsWritten && j.Commit != "" {
		inWorktree := func() (verdict.Result, error) { return j.inWorktree(ctx, c, request) }
		if c.Project && c.Depth == verdict.Once { // a linter runs on the commit in no other way
			return j.cached(ctx, c, verdict.Request{On: run.OnCommit}, inWorktree)
		}
		return inWorktree()
	}
	return j.cached(ctx, c, request, func() (verdict.Result, error) {
		result, err := j.inScratchBriefly(ctx, c, request)
		if err != nil || result.ExitCode == 0 || !crossDevice().MatchString(result.Output) {
			return result, err
		}
		if changed, err := j.space.UseMirror(); !changed || err != nil {
			return result, err
		}
		return j.inScratch(ctx, c, request)
	})
}

// inWorktree runs a step's check where its agent worked.
func (j *judge) inWorktree(ctx context.Context, c *check, request verdict.Request) (verdict.Result, error) {
	if writes := !c.script.OnlyReads(); !j.tested || !writes {
		j.outdated = j.outdated || writes
		return j.watch(ctx, c, request, nil)
	}
	noteLitter, err := j.noteFiles(ctx)
	if err != nil {
		return verdict.Result{}, err
	}
	result, err := j.watch(ctx, c, request, nil)
	if err != nil || j.Judged && result.ExitCode == 0 && !result.RanNoTest { // no further run follows
		j.outdated = true
		return result, err
	}
	return result, noteLitter()
}

// inScratchBriefly lets a run that is only to see the old code's failures again keep to the modules that have them.
// If they do not all recur there, it takes the whole.
func (j *judge) inScratchBriefly(ctx context.Context, c *check, request verdict.Request) (verdict.Result, error) {
	earlier := c.Seen[request.On]
	if request.On != run.OnOldCode || !request.Again || len(earlier) != 1 {
		return j.inScratch(ctx, c, request)
	}
	first := earlier[0].Report
	for _, test := range first.Failures() {
		j.modules = append(j.modules, wordsOf(cmp.Or(test.Suite, test.Name))...)
	}
	slices.Sort(j.modules)
	if j.modules = slices.Compact(j.modules); len(j.modules) > maxModules {
		j.modules = nil
	}
	result, err := j.inScratch(ctx, c, request)
	narrowed := j.modules != nil && len(result.Report.Tests) < len(first.Tests)
	if j.modules = nil; err != nil || !narrowed {
		return result, err
	}
	again := result.Report.Index()
	if slices.ContainsFunc(first.Failures(), func(test testreport.Test) bool { return !again[test.ID()].Failing() }) {
		return j.inScratch(ctx, c, request)
	}
	return earlier[0], nil
}

// maxModules keeps a command line below what systems allow.
const maxModules = 200

func (j *judge) inScratch(ctx context.Context, c *check, request verdict.Request) (verdict.Result, error) {
	if err := j.open(ctx); err != nil {
		return verdict.Result{}, err
	}
	edits, err := j.edits(ctx, c, request)
	if err != nil {
		return verdict.Result{}, err
	}
	if c.usesDaemon() {
		if _, err := j.space.UseMirror(); err != nil {
			return verdict.Result{}, err
		}
	}
	if err := j.space.Reset(append(edits, j.added...)); err != nil {
		return verdict.Result{}, err
	}
	if j.mustSetUp(request.On) {
		ended, err := j.host.Run(ctx, j.setupCommand(request.On))
		if err != nil {
			return verdict.Result{}, err
		} else if ended.Code != 0 {
			return verdict.Result{ExitCode: ended.Code, Output: ended.Output.String(), Unbuilt: true}, nil
		}
	}
	return j.watch(ctx, c, request, j.space)
}

// usesDaemon reports whether a daemon does the check's work, which sees no overlay and no sandbox.
func (c *check) usesDaemon() bool {
	return c.script.Starts("docker", "docker-compose", "podman", "bazel", "bazelisk")
}

func (j *judge) mustSetUp(on run.Subject) bool {
	onOtherCode := on == run.OnBase || on == run.OnOldTests || on == run.OnOldCode || on == run.OnLines
	return j.Setup.Command != "" && (j.Setup.Stale || onOtherCode)
}

func (j *judge) setupCommand(on run.Subject) Command {
	return Command{
		Text: j.Setup.Command, IsSetup: true, Dir: j.Repo.Dir, On: on, tree: j.space, writable: j.space.Writable(),
	}
}

// What is kept of a project's check, to compare it with the base's.
const (
	maxLines     = 100_000
	maxLineBytes = 500
)

// watch runs the check once. A further run also asks its runners for reports.
func (j *judge) watch(
	ctx context.Context, c *check, request verdict.Request, tree *scratch.Space,
) (r verdict.Result, err error) {
	command := Command{
		Text: c.Command, Dir: filepath.Join(j.Repo.Dir, j.Subdir), On: request.On, Again: request.Again,
		Limits: j.limits(c, request.On), tree: tree,
	}
	h := hooks{root: j.Repo.Dir, report: request.On != run.AsWritten && !c.Inspects && c.Depth > verdict.Once}
	h.modules = j.modules
	if tree != nil {
		h.root, command.writable = tree.Relocate(j.Repo.Dir), tree.Writable()
	}
	// An editable install may lead Python to another checkout.
	if checkouts := j.Repo.Checkouts(); !c.Inspects && (len(checkouts) > 1 || h.root != j.Repo.Dir) {
		h.checkouts = checkouts
	}
	command.script = c.Command
	if h.report || len(h.checkouts) > 0 || c.script.HasPipes() {
		if h.folder, h.reports, err = j.hookFolders(ctx); err != nil {
			return r, err
		}
		command.script, command.writable = c.script.WatchingPipes(filepath.Join(h.reports, pipesFile)), append(command.writable, h.folder, h.reports)
	}
	if tree != nil {
		command.script = j.refreshIndex(c, request) + j.relocate(c, command.script)
	}
	command.script = h.prelude() + command.script
	var printed testreport.Output
	var lines []string
	command.raw = func(line string) {
		if h.report {
			printed.Add(line)
		}
		if (c.Project || c.isTrial) && len(lines) < maxLines {
			// One tree's paths must compare with another's.
			line = strings.ReplaceAll(strings.TrimRight(text.Plain(line), "\r"), h.root+string(filepath.Separator), "")
			lines = append(lines, strings.Clone(text.Head(line, maxLineBytes)))
		}
	}
	ended, err := j.host.Run(ctx, command)
	if err != nil {
		return r, err
	}
	if request.On == run.AsWritten || request.On == run.OnCommit {
		c.took, c.peak = max(c.took, ended.Took), max(c.peak, ended.Peak)
	}
	r = verdict.Result{
		ExitCode: ended.Code, Output: ended.Output.String(), RanNoTest: ended.Output.RanNoTest(),
		Stopped: ended.Stopped != nil, Crowded: ended.Crowded, Lines: lines,
	}
	if notes, err := readReport(h.reports, pipesFile); err == nil && c.script.HasPipes() {
		r.Hidden = c.script.HiddenExits(string(notes))
	}
	if h.report {
		r.Report, r.Compiles = h.gather(tree, printed.Report()), h.compiles()
	}
	return r, nil
}

// hookFolders returns the folder of the hooks, and a new one for a run's reports.
func (j *judge) hookFolders(ctx context.Context) (folder, reports string, err error) {
	if err := j.open(ctx); err != nil {
		return "", "", err
	}
	folder = j.space.Temp("hooks")
	if _, absent := os.Stat(folder); absent != nil {
		if err := installHooks(folder); err != nil {
			return "", "", err
		}
	}
	reports, err = j.newFolder()
	return folder, reports, err
}

func (j *judge) newFolder() (string, error) {
	j.serial++
	folder := j.space.Temp(strconv.Itoa(j.serial))
	return folder, os.Mkdir(folder, 0o700)
}
