package faults

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gate/domain/text"
)

// A group is tests of one runner whose reach is found in one run.
type group struct {
	runner
	unit  string   // its id
	tests []string // all of the runner's if nil
	// loaded has the sites that its runner reaches before any test.
	loaded map[int][]string

	// What the survey has shown. A command has had its own, outside the sandbox.
	*journal
	isCommand bool
	passing   []string      // nil if it names no test
	overhead  time.Duration // beyond the tests' own times
	busy      time.Duration // the CPU time of them all, if the runner tells it
	// whole says that its tests pass only together, and useless that they do not pass here at all.
	whole, useless bool
	flaky          bool // a test has failed with no fault, and then passed

	tried   map[int]bool    // by fault
	sharp   map[string]int  // the tests that have noticed a fault, each with its latest site
	trusted map[string]bool // the sets of tests that have passed with no fault
	// unconfirmed are faults that tests failed on, since those last passed with no fault.
	unconfirmed []Event
	witness     []string
	// sinceControl is the time that those trials took, and control what the last run with no fault did.
	sinceControl, control time.Duration
}

func newGroup(r runner, u unit) *group {
	return &group{
		runner: r, unit: u.id(), journal: newJournal(),
		tried: map[int]bool{}, sharp: map[string]int{}, trusted: map[string]bool{},
	}
}

// groups returns the tests that the command would have run. The change's own are likely among the near ones.
func (d *driver) groups(ctx context.Context) (near, far []*group, err error) {
	units, err := d.folder.units()
	if err != nil {
		return nil, nil, err
	}
	for _, u := range units {
		only, wanted := d.only(u)
		switch {
		case !wanted:
		case u.Kind == server:
			first, second, err := d.serve(ctx, u, only)
			if err != nil {
				return nil, nil, err
			}
			near, far = append(near, first...), append(far, second...)
		default:
			g := newGroup(process{u, d.folder, d.Memory}, u)
			if g.tests = only; d.isNear(u) {
				near = append(near, g)
			} else {
				far = append(far, g)
			}
		}
	}
	if len(near) == 0 {
		near, far = far, nil
	}
	for _, c := range d.Commands {
		whole := unit{Kind: program, Argv: c.Argv, Dir: c.Dir, Env: d.env}
		g := newGroup(process{whole, d.folder, d.Memory}, whole)
		g.isCommand, g.overhead = true, c.Took
		for _, site := range c.Reached {
			g.reach[site] = []string{""}
		}
		far = append(far, g)
	}
	return near, far, nil
}

// only returns the tests of a unit that the plan asks for, which are all if there are none.
func (d *driver) only(u unit) (tests []string, wanted bool) {
	for _, test := range d.Only {
		if test.Unit == u.id() && test.Name == "" {
			return nil, true
		} else if test.Unit == u.id() {
			tests = append(tests, test.Name)
		}
	}
	return tests, d.Only == nil || tests != nil
}

// serve starts a runner, and divides its tests into the near and the others. Loading them all may take as long as
// running them, so a runner that can leave the others out is started again only once they are needed.
func (d *driver) serve(ctx context.Context, u unit, only []string) (near, far []*group, err error) {
	var modules []string
	for _, file := range d.Files {
		if name := subjectOf(file); d.Only == nil && filepath.Ext(file) == ".py" {
			modules = append(modules, name, "test_"+name, name+"_test")
		}
	}
	first, groupOf, err := d.load(ctx, u, modules)
	if err != nil {
		return nil, nil, err
	}
	isNear, taken := map[string]bool{}, map[string]bool{}
	for _, test := range first.Tests {
		if _, known := isNear[test.File]; !known {
			isNear[test.File] = first.Narrowed || d.concerns(test.File)
		}
		taken[test.Name] = true
	}
	if first.Narrowed {
		d.unloaded = append(d.unloaded, func() ([]*group, error) {
			_, groupOf, err := d.load(ctx, u, nil)
			if err != nil {
				return nil, err
			}
			return groupOf(func(test listed) bool { return !taken[test.Name] }), nil
		})
	}
	wanted := func(test listed) bool { return only == nil || slices.Contains(only, test.Name) }
	return groupOf(func(test listed) bool { return wanted(test) && isNear[test.File] }),
		groupOf(func(test listed) bool { return wanted(test) && !isNear[test.File] }), nil
}

// load starts a runner. The function that it returns makes a group of some of its tests, if there are any.
func (d *driver) load(ctx context.Context, u unit, modules []string) (answer, func(func(listed) bool) []*group, error) {
	w := &warm{unit: u, folder: d.folder, memory: d.Memory, modules: modules}
	d.servers = append(d.servers, w)
	first, err := w.start(ctx, 0, 0)
	if err != nil {
		return first, nil, err
	}
	loading, err := d.folder.readJournal()
	if err != nil {
		return first, nil, err
	}
	event := Event{Reached: loading.sites(), ByNew: true, Absent: d.absent(u.id(), loading)}
	if !first.Passed && len(first.Tests) == 0 {
		event.Absent = []Test{{Unit: u.id()}}
	}
	d.note(event)
	return first, func(holds func(listed) bool) []*group {
		g := newGroup(w, u)
		for _, test := range first.Tests {
			if holds(test) {
				g.tests, g.loaded = append(g.tests, test.Name), loading.reach
			}
		}
		if g.tests == nil {
			return nil
		}
		return []*group{g}
	}, nil
}

// isNear reports whether a unit tests a folder with a changed file, or is a file that concerns one.
func (d *driver) isNear(u unit) bool {
	return slices.ContainsFunc(d.Files, func(file string) bool {
		return u.Kind == goTest && filepath.Dir(file) == u.Dir ||
			u.Kind == rustTest && strings.HasPrefix(file, u.Dir+string(filepath.Separator))
	}) || u.Kind == program && d.concerns(u.Argv[len(u.Argv)-1])
}

// concerns reports whether a file of tests is changed, or is named for one that is.
func (d *driver) concerns(tests string) bool {
	return slices.ContainsFunc(d.Files, func(file string) bool { return subjectOf(file) == subjectOf(tests) })
}

// subjectOf returns the name that a file of code shares with that of its tests.
func subjectOf(file string) string {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	name = strings.TrimSuffix(strings.TrimPrefix(name, "test_"), "_test")
	if name == "index" || name == "__init__" {
		return filepath.Base(filepath.Dir(file))
	}
	return name
}

func (d *driver) surveyAll(ctx context.Context, groups []*group) error {
	for _, g := range groups {
		if g.isCommand {
			continue
		}
		if err := d.survey(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// survey runs the group with no fault.
func (d *driver) survey(ctx context.Context, g *group) error {
	r, err := d.runSteadily(ctx, g)
	if err != nil {
		return err
	}
	g.journal, g.overhead, g.busy = r.journal, r.took, r.busy
	for _, test := range r.tests {
		if g.overhead -= r.journal.took[test]; !slices.Contains(r.failed, test) {
			g.passing = append(g.passing, test)
		}
	}
	g.overhead, g.trusted[strings.Join(g.passing, "\n")] = max(g.overhead, 0), r.passed
	event := Event{Reached: r.sites(), Absent: d.absent(g.unit, r.journal)}
	for _, tests := range r.reach {
		event.ByNew = event.ByNew || slices.ContainsFunc(tests, d.mayBeNew)
	}
	// A panic ends Go's runner, and leaves the later tests unseen.
	crashed := !r.passed && (len(r.failed) == 0 || r.crashed)
	if crashed {
		event.Absent = []Test{{Unit: g.unit}}
	}
	g.useless = !r.passed && (len(r.failed) == 0 || len(g.passing) == 0)
	d.note(event)
	return nil
}

// runSteadily tells a test that has failed by chance from one that cannot pass here, which would excuse every
// fault that it reaches.
func (d *driver) runSteadily(ctx context.Context, g *group) (result, error) {
	all := order{tests: g.tests}
	first, err := d.room.run(ctx, g, all)
	if err != nil || first.passed {
		return first, err
	}
	suspects := all
	if len(first.failed) > 0 {
		suspects.tests = slices.DeleteFunc(slices.Clone(first.failed), func(test string) bool {
			return isAmong(test, d.NotPassing)
		})
		if len(suspects.tests) == 0 {
			return first, nil
		}
	}
	again, err := d.room.run(ctx, g, suspects)
	if g.flaky = again.passed; err != nil || !g.flaky {
		return first, err
	} else if len(first.failed) == 0 {
		return again, nil
	}
	return d.room.run(ctx, g, all)
}

// absent lists the tests that have failed or skipped here, although they pass as written.
func (d *driver) absent(unit string, j *journal) (tests []Test) {
	passes := func(test string) bool { return !isAmong(test, d.NotPassing) }
	for _, test := range j.failed {
		if passes(test) {
			tests = append(tests, Test{unit, test})
		}
	}
	for holder, skipped := range j.skipped {
		if d.Only == nil && slices.ContainsFunc(skipped, passes) {
			tests = append(tests, Test{unit, holder})
		}
	}
	return tests
}

// choose returns the tests to run for a fault at a site, those that are most likely to notice it first.
// They include the new tests, which may see only what another test has left in a cache.
func (g *group) choose(site int, isNew func(test string) bool) []string {
	if g.whole || g.passing == nil {
		return g.passing
	}
	reaches := map[string]bool{"": g.loaded[site] != nil}
	for _, test := range g.reach[site] {
		reaches[test] = true
	}
	var reaching, others []string
	for _, test := range g.passing {
		if reaches[test] || reaches[""] {
			reaching = append(reaching, test)
		} else if isNew(test) && len(others) < maxOthers {
			others = append(others, test)
		}
	}
	// A test that has noticed a fault nearby is likely to notice this one, and a new test more so than an old.
	rank := func(test string) int {
		if at, isSharp := g.sharp[test]; isSharp {
			return max(at-site, site-at)
		} else if isNew(test) {
			return math.MaxInt - 1
		}
		return math.MaxInt
	}
	slices.SortStableFunc(reaching, func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(g.took[a], g.took[b]))
	})
	if reaching == nil {
		return nil
	}
	return append(reaching, others...)
}

// maxOthers bounds the new tests that are run for a site which they were not seen to reach.
const maxOthers = 8

// A trial may take this many times what its tests did, and some more.
const (
	slowdown = 4
	least    = 30 * time.Millisecond
	grace    = 500 * time.Millisecond
)

// trial returns the order to run some tests with a fault.
func (g *group) trial(tests []string, fault int) order {
	expected := g.overhead
	for _, test := range tests {
		expected += g.took[test]
	}
	// On a busy machine those times are mostly waiting, all of which an endless loop would get to spend.
	busy := min(expected, g.busy)
	return order{tests: tests, fault: fault, limit: least + slowdown*expected, busy: least + slowdown*busy}
}

// isNew reports whether a test has the name of a new one.
func (d *driver) isNew(test string) bool {
	is, known := d.newTests[test]
	if !known {
		is = isAmong(test, d.Tests)
		d.newTests[test] = is
	}
	return is
}

func (d *driver) mayBeNew(test string) bool {
	return test == "" || len(d.Tests) == 0 || slices.Contains(d.Tests, "") || d.isNew(test)
}

// isAmong reports whether a test has one of some names, in whatever its runner puts around that.
func isAmong(test string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(text.WordIndexes(test, name)) > 0 })
}
