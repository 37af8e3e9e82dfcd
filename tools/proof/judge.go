// Package proof runs the checks of a change, and gathers what they show: as they were written, and
// on mixtures of the old and the new files in scratch trees. Package verdict says which runs it takes,
// and what they mean.
package proof

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"gate/domain/run"
	"gate/domain/script"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/domain/verdict"
	"gate/store/git"
	"gate/store/scratch"
)

// A Change is work to be judged.
type Change struct {
	Repo   git.Repo    // the worktree that has the work
	Status git.Changes // how git sees that now, if the caller knows
	Base   string
	// Commit holds the work, and checks run in the worktree itself. If it is empty,
	// the worktree is the user's: its files are the work, and it is only read.
	Commit string
	Subdir string // in which commands start, from the top
	Setup  Setup
	// Earlier is for the user's worktree alone.
	Earlier Earlier

	Expect       timeline.Expect
	ChangesTests timeline.Scope
	// Judged says that the work has been through proof, so that only whether its checks pass is asked.
	Judged bool
	// FaultTime is how long the changed lines may be looked at. With none, they are not.
	FaultTime time.Duration
	// HiddenFails reports whether a failure behind a check's pipe fails it, rather than being a doubt. It may be nil.
	HiddenFails func(gateID string) bool
}

// A Setup is a command that builds something from the code, and so must run again for other code.
type Setup struct {
	Command string
	Built   []string // the paths that it made, but for installed packages
	Stale   bool     // a check has written to those
}

// A Host is the machine on which checks run.
type Host struct {
	// Run runs a command by [Command.Run]. An error means that there is no result.
	Run func(context.Context, Command) (*Ended, error)
	// Checked, if set, is told of each check as it ends.
	Checked func(context.Context, run.Evidence) error
	// Mask, if set, hides secrets in what is said of the runs.
	Mask func(string) string

	Temp    string // a folder for temporary files; the system's if empty
	Mirrors string // a folder that keeps scratch trees, where they are copies
	Cache   string // a folder for results, which processes may share; none if empty
	// Conditions stand for all else that a result depends on, such as the environment.
	Conditions string
	// Grace is the time that a further run gets beyond a multiple of the first; 20 seconds if zero.
	Grace time.Duration
}

// An Outcome is the judgement of a change.
type Outcome struct {
	Checks []run.Evidence
	Failed []run.Evidence // the blocking ones among them
	// Proof has a level only if none has failed, and the work has not been judged before.
	Proof run.Proof
	// Failures are the tests that fail although their check passed.
	Failures []run.FailedTest
	Seen     []Seen
}

// Judge runs the checks, and if the blocking ones pass, asks whether that means anything.
func Judge(ctx context.Context, change Change, checks []timeline.Check, host Host) (outcome Outcome, err error) {
	j := &judge{Change: change, host: host, outdated: change.Status.Head == ""}
	defer func() { err = errors.Join(err, j.close()) }()
	ofProject := func(c timeline.Check) bool { return c.Origin == timeline.OfProject }
	if !change.Judged || slices.ContainsFunc(checks, ofProject) {
		// Before any check, which may write to them.
		if err := j.readChange(ctx); err != nil {
			return outcome, err
		}
	}
	var blocking []*check
	for _, gate := range checks {
		c, evidence, err := j.runCheck(ctx, gate)
		if err != nil {
			return outcome, err
		}
		outcome.Checks = append(outcome.Checks, evidence)
		if gate.Blocking {
			blocking = append(blocking, c)
		}
		if gate.Blocking && !evidence.Passed {
			outcome.Failed = append(outcome.Failed, evidence)
		}
	}
	if len(outcome.Failed) == 0 {
		outcome.Proof, outcome.Failures, err = j.prove(ctx, blocking)
		outcome.Seen = seenOf(blocking)
	}
	return outcome, err
}

func (j *judge) readChange(ctx context.Context) (err error) {
	if err = j.readStatus(ctx); err == nil {
		j.files, err = j.changedFiles(ctx)
	}
	return err
}

// A judge holds what the checks of one change share.
type judge struct {
	Change
	host  Host
	files []changedFile

	space  *scratch.Space // made when first needed
	gitDir string
	serial int // of the folders in the space
	// litter undoes what checks did to the worktree, so that each further run starts as the first did.
	litter  []scratch.Edit
	added   []scratch.Edit // what a [Rerun] puts in the next tree
	modules []string       // to which the next run may keep
	// outdated says that a check has run since Status was read, and tested that one is a test.
	outdated, tested bool
}

// A check is one command, and what is known of it so far.
type check struct {
	verdict.Facts
	script *script.Script
	trials []run.Trial
	since  int // how much of the judge's litter was there before it
	// The longest and the largest of its runs on the new code, by which the others are bounded.
	took time.Duration
	peak uint64
	// isTrial says that it runs on the base alone, so there are none.
	isTrial bool
}

func (j *judge) newCheck(ctx context.Context, gate timeline.Check) (c *check, err error) {
	c = &check{script: script.Parse(gate.Command), since: len(j.litter)}
	c.Facts = verdict.Facts{
		GateID: gate.ID, Command: gate.Command, Blocking: gate.Blocking, Project: gate.Origin == timeline.OfProject,
		Inspects: c.script.OnlyInspects(), MustProve: j.Expect == timeline.ExpectChange,
		Seen: map[run.Subject][]verdict.Result{},
	}
	j.tested = j.tested || gate.IsTest() || c.Project
	if c.Elsewhere, err = j.otherCheckout(ctx, c.script); err != nil {
		return nil, err
	}
	if gate.IsTest() && j.Judged {
		c.Depth = verdict.Confirm
	} else if gate.IsTest() {
		c.Depth = verdict.Baseline
	}
	if c.Depth == verdict.Baseline || c.Project {
		c.Files, err = j.assignRoles(ctx, c.script)
	}
	return c, err
}

func (j *judge) runCheck(ctx context.Context, gate timeline.Check) (c *check, evidence run.Evidence, err error) {
	if c, err = j.newCheck(ctx, gate); err != nil {
		return nil, evidence, err
	}
	v, err := j.gather(ctx, c)
	if err != nil {
		return nil, evidence, err
	}
	evidence = run.Evidence{
		GateID: gate.ID, Source: run.ByGate, Commit: j.Commit, Command: gate.Command, ExitCode: v.Written.ExitCode,
		RanNoTest: v.RanNoTest, Output: v.Written.Output, Before: v.Before, Failures: j.maskedTests(v.Failures),
		Origin: gate.Origin, Excused: j.mask(v.Excused),
		CannotRun: j.mask(v.CannotRun), NewFindings: j.maskedNames(v.NewFindings),
	}
	excused := evidence.Caveat() != ""
	if len(v.Written.Hidden) > 0 && evidence.ExitCode == 0 && !excused && j.HiddenFails != nil && j.HiddenFails(gate.ID) {
		evidence.ExitCode = v.Written.Hidden[0].ExitCode
		evidence.Output += "[gate] " + j.mask(strings.Join(run.Messages(v.Details), " ")) + "\n"
	}
	evidence.Passed = evidence.ExitCode == 0 || excused
	evidence.HidesFailure = evidence.ExitCode == 0 && len(v.Written.Hidden) > 0
	if j.host.Checked != nil {
		err = j.host.Checked(ctx, evidence)
	}
	return c, evidence, err
}

// gather runs whatever the verdict on a check still lacks.
func (j *judge) gather(ctx context.Context, c *check) (verdict.Verdict, error) {
	for {
		v, request := verdict.Decide(c.Facts)
		if request == nil {
			v.Runs = c.trials
			return v, nil
		}
		result, err := j.result(ctx, c, *request)
		if err != nil {
			return v, err
		}
		c.Seen[request.On] = append(c.Seen[request.On], result)
		if request.On != run.AsWritten {
			c.trials = append(c.trials, run.Trial{
				GateID: c.GateID, On: request.On, Verdict: result.Verdict(), Cached: result.Cached,
			})
		}
	}
}

const maxDoubtBytes = 1200

func (j *judge) prove(ctx context.Context, checks []*check) (proof run.Proof, failures []run.FailedTest, err error) {
	var verdicts []verdict.Verdict
	var provers []*check // but for commands that only look at files
	for _, c := range checks {
		if c.Depth == verdict.Baseline {
			c.Depth = verdict.Full
		}
		c.Proven = c.Project && slices.ContainsFunc(verdicts, func(v verdict.Verdict) bool {
			return v.Level == run.Proven
		})
		v, err := j.gather(ctx, c)
		if err != nil {
			return proof, nil, err
		}
		if v.Level == run.Proven && !c.Inspects {
			provers = append(provers, c)
		}
		verdicts, failures = append(verdicts, v), append(failures, j.maskedTests(v.Failures)...)
	}
	proof = verdict.Join(verdicts, j.Expect == timeline.ExpectChange && !j.Judged)
	if !j.Judged {
		if err := j.addInspection(ctx, checks, &proof); err != nil {
			return proof, nil, err
		}
		var idle *run.Doubt
		if proof.Coverage, idle, err = j.measureLines(ctx, checks); err != nil {
			return proof, nil, err
		}
		if slices.ContainsFunc(provers, (*check).mayOnlyRead) {
			idle = nil
		}
		if len(provers) > 0 {
			verdict.WeighLines(&proof, idle, j.Expect == timeline.ExpectChange)
		}
	}
	for i := range proof.Details {
		doubt := &proof.Details[i]
		doubt.Message, doubt.Tests = text.Head(j.mask(doubt.Message), maxDoubtBytes), j.maskedNames(doubt.Tests)
		doubt.Output = text.Tail(j.mask(doubt.Output), maxDoubtBytes)
	}
	proof.Commit, proof.Doubts, proof.Flaky = j.Commit, run.Messages(proof.Details), j.maskedNames(proof.Flaky)
	if j.Judged {
		proof.Level = ""
	}
	return proof, failures, nil
}

func (j *judge) mask(s string) string {
	if j.host.Mask == nil {
		return s
	}
	return j.host.Mask(s)
}

func (j *judge) maskedNames(names []string) []string {
	for i, name := range names {
		names[i] = j.mask(name)
	}
	return names
}

func (j *judge) maskedTests(tests []run.FailedTest) []run.FailedTest {
	for i, test := range tests {
		tests[i].Name, tests[i].Output = j.mask(test.Name), j.mask(test.Output)
	}
	return tests
}

func (j *judge) close() error {
	if j.space == nil {
		return nil
	}
	return j.space.Close()
}
