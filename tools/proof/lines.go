package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gate/domain/mutation"
	"gate/domain/run"
	"gate/domain/testreport"
	"gate/domain/timeline"
	"gate/domain/verdict"
	"gate/store/sandbox"
	"gate/tools/proof/faults"
)

// Lines says which changed lines some checks look at. It is for work that has passed them.
func Lines(ctx context.Context, change Change, gates []timeline.Check, host Host) (_ run.Coverage, err error) {
	change.Judged = false
	j := &judge{Change: change, host: host, outdated: true}
	defer func() { err = errors.Join(err, j.close()) }()
	if err := j.readChange(ctx); err != nil {
		return run.Coverage{}, err
	}
	var checks []*check
	for _, gate := range gates {
		c, err := j.newCheck(ctx, gate)
		if err != nil {
			return run.Coverage{}, err
		}
		checks = append(checks, c)
	}
	coverage, _, err := j.measureLines(ctx, checks)
	return coverage, err
}

// runsTests tells the checks that may look at a line.
func (c *check) runsTests() bool {
	written := c.Seen[run.AsWritten]
	cannotRun := len(written) > 0 && written[len(written)-1].CannotRun() != ""
	return c.Blocking && c.Depth >= verdict.Baseline && !c.Inspects && c.Elsewhere == "" && !cannotRun
}

// mayOnlyRead tells a check that may be a compiler or a linter, which rightly needs a change without running it.
func (c *check) mayOnlyRead() bool {
	return !c.report().Seen && !slices.ContainsFunc(c.Files, func(f verdict.File) bool { return f.Role == verdict.Test })
}

// report is the check's latest on the change, test by test. There is none in a final check.
func (c *check) report() (report testreport.Report) {
	if results := c.Seen[run.OnCommit]; len(results) > 0 {
		report = results[len(results)-1].Report
	}
	return report
}

// A seeding finds out what the tests notice of one change's lines.
type seeding struct {
	*judge
	checks   []*check
	change   *mutation.Change
	tests    changedTests
	deadline time.Time
	folder   faults.Folder

	seen mutation.Seen
	// noticedBy has the test that noticed each fault, or "".
	noticedBy map[int]string
	// byNew says that a test which needs the change may have reached a site.
	byNew bool
	// absent are the tests that ran as written, and fail or skip in isolation.
	absent    []faults.Test
	witnesses map[string]witness // from the cache, by the keys of their faults
	recorded  bool               // a runner was
	late      bool               // the driver was stopped
	limit     string             // why not all was tried
}

// measureLines also returns a doubt's place, if the tests that need the change run none of it.
func (j *judge) measureLines(ctx context.Context, checks []*check) (_ run.Coverage, idle *run.Doubt, err error) {
	s := &seeding{
		judge: j, deadline: time.Now().Add(j.FaultTime), noticedBy: map[int]string{},
		seen: mutation.Seen{Reached: map[int]bool{}, Outcomes: map[int]mutation.Outcome{}},
	}
	for _, c := range checks {
		if c.runsTests() && !slices.ContainsFunc(s.checks, func(other *check) bool { return other.Command == c.Command }) {
			s.checks = append(s.checks, c)
		}
	}
	if j.FaultTime == 0 || len(s.checks) == 0 {
		return run.Coverage{}, nil, nil
	}
	s.sortFiles()
	if len(s.change.Files) > 0 {
		s.recall()
		if err := s.measure(ctx); err != nil {
			return run.Coverage{}, nil, err
		}
		s.keep()
	}
	coverage := s.change.Tally(s.seen)
	for i, row := range coverage.Untested {
		if coverage.Untested[i].Change = j.mask(row.Change); row.Reason == run.NotTried {
			coverage.Lines.Limit = j.mask(cmp.Or(s.limit, "no fault could be built or run there"))
		}
	}
	if s.seen.Complete && !s.byNew && s.change.OnlySites() {
		idle = s.tests.doubt()
	}
	return coverage, idle, nil
}

// sortFiles divides the changed files into the product's and those that serve a check.
func (s *seeding) sortFiles() {
	var versions []mutation.Version
	for i, f := range s.files {
		version := mutation.Version{Path: f.path, Old: f.oldText, New: f.newText}
		serves := slices.ContainsFunc(s.checks, func(c *check) bool { return c.Files[i].Role == verdict.Test || c.Files[i].Role == verdict.Setting })
		if file := s.checks[0].Files[i]; serves || file.TestsChanged || file.TestsNewCode {
			s.tests.add(version, serves)
		}
		// A file that is too large in its old version would seem to be all new.
		if !serves && (f.oldText != "" || isEmpty(f.oldFile)) {
			versions = append(versions, version)
		}
	}
	s.change = mutation.Find(versions)
}

// measure tries the faults if they can be isolated, and in any case finds which sites the tests reach.
func (s *seeding) measure(ctx context.Context) (err error) {
	if slices.ContainsFunc(s.checks, func(c *check) bool { return c.usesDaemon() }) {
		s.limit = "the tests run in a container or a build server, which Gate cannot look into"
		return nil
	}
	if s.isSettled() {
		return nil
	}
	isolation, lack := sandbox.Isolation(ctx)
	if isolation.Holds() {
		err = s.tryFaults(ctx, isolation)
	} else {
		s.limit = "faults cannot be run safely here, since " + lack
		err = s.cover(ctx)
	}
	if err == nil {
		err = s.weighSilence(ctx)
	}
	if isolation.Holds() && (s.late || !time.Now().Before(s.deadline)) {
		s.limit = fmt.Sprintf("%s (%.0f)", run.OutOfTime, s.FaultTime.Seconds())
	}
	return err
}

func (s *seeding) tryFaults(ctx context.Context, isolation sandbox.Policy) error {
	var last build
	var earlier map[int]mutation.Outcome
	// A tree that is full or damaged gives way to a new one. After damage, each failure is checked.
	for careful, again := false, true; again; {
		var err error
		if last, err = s.build(ctx, recording); err != nil || !last.isUseful() {
			return errors.Join(err, s.coverUnless(ctx, last.passed))
		}
		plan, known := s.plan(), len(s.noticedBy)
		plan.Commands, plan.Careful, plan.Earlier = last.commands, careful, earlier
		events, err := s.drive(ctx, plan, last, isolation)
		if err != nil {
			return err
		}
		end := s.take(events)
		again, careful = end.Spoiled && (!careful || len(s.noticedBy) > known), careful || end.Spoiled
		if end.Full {
			s.limit = "the tests write too much for the disk space that is free"
			again, earlier = !maps.Equal(earlier, s.seen.Outcomes) && !s.isSettled(), maps.Clone(s.seen.Outcomes)
		}
	}
	switch {
	case s.isSettled():
		return nil
	case len(s.absent) > 0:
		return s.surveyAbsent(ctx)
	case last.passed && (s.seen.Complete || s.late):
		return nil
	}
	// The command may have more runners than it came to start.
	reached := len(s.seen.Reached)
	err := s.cover(ctx)
	if !s.seen.Complete || len(s.seen.Reached) > reached {
		s.doubtMisses(s.change.Sites())
	}
	return err
}

// coverUnless takes a build that started no runner and reached no site. If it passed, there is no more to see.
func (s *seeding) coverUnless(ctx context.Context, passed bool) error {
	if s.seen.Complete = passed; passed {
		return nil
	}
	return s.cover(ctx)
}

// isSettled reports whether no further test could change a line's state.
func (s *seeding) isSettled() bool {
	plan := s.plan()
	return len(plan.Sites)+len(plan.Trials) == 0
}

// plan returns what is still to be found out.
func (s *seeding) plan() faults.Plan {
	plan := faults.Plan{
		Sites:    slices.DeleteFunc(s.change.Sites(), func(site int) bool { return s.seen.Reached[site] }),
		Tests:    s.tests.names(),
		Deadline: s.deadline, Memory: faultMemory,
		Trials: slices.DeleteFunc(s.change.Trials(), func(t mutation.Trial) bool {
			return s.seen.Outcomes[t.Fault] == mutation.Noticed
		}),
	}
	for _, c := range s.checks {
		plan.Suite, plan.Memory = plan.Suite+c.took, max(plan.Memory, faultMemory+2*c.peak)
		for _, test := range c.report().Tests {
			if test.Status != testreport.Passed {
				plan.NotPassing = append(plan.NotPassing, cmp.Or(test.OwnName(), test.Suite))
			}
		}
		for _, before := range slices.Concat(c.Seen[run.OnBase], c.Seen[run.OnOldCode]) {
			for _, test := range before.Report.Failures() {
				plan.Tests = append(plan.Tests, cmp.Or(test.Parent, test.OwnName()))
			}
		}
	}
	slices.Sort(plan.Tests)
	plan.Tests = slices.Compact(plan.Tests)
	return plan
}

// take adds what the driver has seen, and returns the last of it, which says why it stopped.
func (s *seeding) take(events []faults.Event) (last faults.Event) {
	for _, e := range events {
		s.reach(e.Reached, e.ByNew)
		if e.Outcome != "" {
			s.seen.Outcomes[e.Fault] = e.Outcome
		}
		if e.Outcome == mutation.Noticed {
			s.noticedBy[e.Fault] = e.By
		}
		s.absent, s.late = append(s.absent, e.Absent...), s.late || e.Late
		s.seen.Complete, last = s.seen.Complete || e.Complete, e
	}
	return last
}

func (s *seeding) reach(sites []int, byNew bool) {
	for _, site := range sites {
		s.seen.Reached[site], s.byNew = true, s.byNew || byNew
	}
}

// surveyAbsent runs the tests that need more than isolation gives, as any other run and with no fault.
// What they reach is run, and a fault there which the others missed was not tried on them.
func (s *seeding) surveyAbsent(ctx context.Context) error {
	s.limit = "some tests need more than faulty code may have, such as the network or a folder to write in"
	complete := s.seen.Complete
	b, err := s.build(ctx, recording)
	if err != nil {
		return err
	}
	plan := s.plan()
	plan.Only = s.absent
	events, err := s.drive(ctx, plan, b, sandbox.Policy{})
	if err != nil {
		return err
	}
	s.absent, s.seen.Complete = nil, false
	s.take(events)
	for _, e := range events {
		s.doubtMisses(e.Reached)
	}
	if len(s.absent) == 0 && s.seen.Complete && b.passed {
		s.seen.Complete = complete
		return nil
	}
	// They need something that the command starts or makes around them.
	s.doubtMisses(s.change.Sites())
	return s.cover(ctx)
}

func (s *seeding) doubtMisses(sites []int) {
	for _, trial := range s.change.Trials() {
		outcome, tried := s.seen.Outcomes[trial.Fault]
		if tried && outcome != mutation.Noticed && slices.Contains(sites, trial.Site) {
			s.seen.Outcomes[trial.Fault] = mutation.Unsure
		}
	}
}

// cover runs the commands whole, with no fault, for the sites that they reach.
func (s *seeding) cover(ctx context.Context) error {
	known := maps.Clone(s.seen.Reached)
	b, err := s.build(ctx, running)
	if s.seen.Complete = b.passed; !b.passed {
		s.limit = "the check fails with Gate's switches in the code"
	}
	s.byNew = s.byNew || len(s.seen.Reached) > len(known)
	return err
}
