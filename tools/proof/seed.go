package proof

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/text"
	"gate/domain/verdict"
	"gate/store/proc"
	"gate/store/sandbox"
	"gate/store/scratch"
	"gate/tools/proof/faults"
)

const (
	// faultMemory is what faulty code may hold beyond twice what its check did.
	faultMemory = 3 << 29
	// driverGrace lets the driver stop by itself.
	driverGrace = 5 * time.Second
)

// A mode is what becomes of the test runners that a command starts.
type mode int

const (
	running mode = iota
	recording
	// recordingPlain leaves the code as it is until they are recorded, for a command that lints it first.
	recordingPlain
)

// A build is what came of running the commands on the instrumented code, in the present tree.
type build struct {
	passed   bool
	recorded bool
	commands []faults.Command // that reached a site by themselves
	output   []string
	// pending puts the instrumented files into a tree that lacks them.
	pending string
}

func (b build) isUseful() bool { return b.recorded || len(b.commands) > 0 }

// build takes out the faults that do not compile, until the commands pass.
func (s *seeding) build(ctx context.Context, m mode) (b build, err error) {
	allErrors := false
	for {
		if b, err = s.buildOnce(ctx, m, allErrors); err != nil || b.passed {
			return b, err
		}
		if !s.change.Withdraw(b.output) {
			break
		}
		allErrors = allErrors || slices.ContainsFunc(b.output, func(line string) bool {
			return strings.HasSuffix(line, "too many errors")
		})
	}
	if m == recording && !b.isUseful() && !s.change.IsCompiled() {
		b, err = s.buildOnce(ctx, recordingPlain, false)
		b.passed = false // the tests may run what was built from the plain code
	}
	return b, err
}

func (s *seeding) buildOnce(ctx context.Context, m mode, allErrors bool) (b build, err error) {
	if !time.Now().Before(s.deadline) {
		return b, nil
	}
	h, err := s.prepare(ctx, m, &b)
	if err != nil {
		return b, err
	}
	if s.Setup.Command != "" {
		ended, err := s.run(ctx, s.setupCommand(run.OnLines), &b)
		if err != nil || ended.Code != 0 {
			return b, err
		}
	}
	h.allErrors, b.passed = allErrors, true
	for _, c := range s.checks {
		whole := s.relocate(c, c.Command)
		command := s.command(c.Command, run.OnLines)
		command.script, command.writable = h.prelude()+whole, append(command.writable, h.folder)
		ended, err := s.run(ctx, command, &b)
		if err != nil {
			return b, err
		}
		// A project's check may be excused, and in a final check that is not known here.
		written := c.Seen[run.AsWritten]
		failsAnyway := len(written) > 0 && written[len(written)-1].ExitCode != 0 && m == running
		b.passed = b.passed && ended.Stopped == nil && (ended.Code == 0 || failsAnyway)
		reached, err := s.folder.TakeReached(s.readFromFolder)
		if err != nil {
			return b, err
		}
		if s.reach(reached, m != running); len(reached) > 0 {
			plain := h
			plain.units = ""
			b.commands = append(b.commands, faults.Command{
				Argv: append(command.shell(), plain.prelude()+whole), Dir: s.space.Relocate(command.Dir),
				Reached: reached, Took: max(ended.Took, c.took),
			})
		}
	}
	b.recorded = s.folder.HasUnits()
	s.recorded = s.recorded || b.recorded
	return b, nil
}

// prepare makes a tree with the instrumented files, and returns the hooks for the commands in it.
func (s *seeding) prepare(ctx context.Context, m mode, b *build) (h hooks, err error) {
	if h.folder, _, err = s.hookFolders(ctx); err != nil {
		return h, err
	}
	s.folder = faults.Folder(s.space.Temp("faults"))
	if err := s.folder.Reset(); err != nil {
		return h, err
	}
	var own []scratch.Edit
	for _, f := range s.change.Files {
		edit := scratch.Edit{Path: s.path(f.Path)}
		if edit.From, err = s.write(f.Instrument(filepath.ToSlash(string(s.folder)))); err != nil {
			return h, err
		}
		if info, err := os.Stat(edit.Path); err == nil {
			_ = os.Chmod(edit.From, info.Mode()|0o600) // or the command says that it cannot start the file
		}
		own, h.languages = append(own, edit), h.languages+path.Ext(f.Path)
	}
	edits, err := s.edits(ctx, s.checks[0], verdict.Request{On: run.OnLines})
	if err != nil {
		return h, err
	}
	if m != recordingPlain {
		edits, own = append(edits, own...), nil
	}
	if err := s.space.Reset(edits); err != nil {
		return h, err
	}
	for _, edit := range own {
		copied := filepath.Join(string(s.folder), filepath.Base(edit.From))
		if err := os.Rename(edit.From, copied); err != nil {
			return h, err
		}
		b.pending += script.Join([]string{"cp", copied, s.space.Relocate(edit.Path)}) + " && "
	}
	h.root = s.space.Relocate(s.Repo.Dir)
	if checkouts := s.Repo.Checkouts(); len(checkouts) > 1 || h.root != s.Repo.Dir {
		h.checkouts = checkouts
	}
	if m != running {
		h.units, h.programs = s.folder.Units(), s.folder.Programs()
		err = s.folder.Install()
	}
	return h, err
}

func (s *seeding) command(shown string, on run.Subject) Command {
	return Command{
		Text: shown, Dir: filepath.Join(s.Repo.Dir, s.Subdir), On: on,
		tree: s.space, writable: s.space.Writable(),
	}
}

// run runs a command within what is left of the time, and keeps its output.
func (s *seeding) run(ctx context.Context, command Command, b *build) (*Ended, error) {
	command.writable = append(command.writable, string(s.folder))
	command.Limits.Time += max(time.Until(s.deadline), time.Millisecond)
	command.raw = func(line string) {
		if len(b.output) < maxLines {
			b.output = append(b.output, strings.Clone(text.Head(text.Plain(line), maxLineBytes)))
		}
	}
	return s.host.Run(ctx, command)
}

// drive has the driver carry out a plan in the tree of a build, and returns what it saw.
func (s *seeding) drive(ctx context.Context, plan faults.Plan, b build, isolation sandbox.Policy) ([]faults.Event, error) {
	if !time.Now().Before(s.deadline) || !b.isUseful() {
		return nil, nil
	}
	for _, f := range s.files {
		plan.Files = append(plan.Files, s.space.Relocate(s.path(f.path)))
	}
	for _, part := range s.tests {
		if isJavaScript(part.path) { // whose runners are asked for whole files
			plan.Tests = append(plan.Tests, part.path)
		}
	}
	on := run.OnFaults
	if !isolation.Holds() {
		on, plan.Trials = run.OnLines, nil
	}
	if err := s.folder.Write(plan); err != nil {
		return nil, err
	}
	command := s.command(s.checks[0].Command, on)
	command.script = b.pending + "exec " + script.Quote(s.folder.Driver())
	command.isolation = isolation.With(sandbox.Rules(sandbox.ReadOnly, s.space.Temp("hooks"))...)
	command.Limits = proc.Limits{Time: driverGrace, Memory: 2 * plan.Memory}
	ended, err := s.run(ctx, command, &b)
	if err == nil && ended.Code != 0 {
		s.limit = fmt.Sprint("the faults could not be run: ", text.Tail(text.Line(ended.Output.String()), 300))
	}
	return faults.Events(s.readFromFolder), err
}

func (s *seeding) readFromFolder(name string) ([]byte, error) {
	return readReport(string(s.folder), name)
}
