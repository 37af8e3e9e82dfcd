package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gate/domain/checks"
	"gate/domain/config"
	"gate/domain/graph"
	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/store/disk"
	"gate/tools/proof"
)

// BenchmarkFaults gives the CPU time for each fault that is judged, with all that it takes to get there: Gate's,
// and a peer's on the same lines. It takes the commits in GATE_BENCH_COMMITS, the command in GATE_BENCH_TEST,
// in which {tests} are a commit's files of tests, and the peer in GATE_BENCH_PEER.
func BenchmarkFaults(b *testing.B) {
	peer := peers[os.Getenv("GATE_BENCH_PEER")]
	if peer == nil {
		b.Skip("set GATE_BENCH_PEER to gremlins, stryker or again")
	}
	u := cloned(b)
	u.Env = os.Environ() // with the toolchains' caches
	packages := filepath.Join(os.Getenv("GATE_BENCH_REPO"), "node_modules")
	if _, err := os.Stat(packages); err == nil {
		must(b, disk.Copy(packages, filepath.Join(u.Repo, "node_modules"), nil))
	}
	// A tool may leave its workers to die after it, and their time counts too.
	must(b, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	var ours, theirs judged
	for b.Loop() {
		for commit := range strings.FieldsSeq(os.Getenv("GATE_BENCH_COMMITS")) {
			u.Git("checkout", "-qf", "--detach", commit)
			s := sample{User: u}
			for name := range strings.SplitSeq(u.Git("diff", "--name-only", "--diff-filter=d", "HEAD^"), "\n") {
				if graph.IsTest(name) {
					s.tests = append(s.tests, name)
				}
			}
			s.command = strings.ReplaceAll(os.Getenv("GATE_BENCH_TEST"), "{tests}", strings.Join(s.tests, " "))
			s.shell(s.command) // which fills the caches for both
			one := s.byGate()
			other := peer(&s, one.faults)
			b.Logf("%s: Gate %+v, the peer %+v", commit, one, other)
			ours, theirs = ours.plus(one), theirs.plus(other)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours.faults), "faults")
	b.ReportMetric(float64(theirs.faults), "peer-faults")
	b.ReportMetric(ours.each(), "cpu-ms/fault")
	b.ReportMetric(theirs.each(), "peer-cpu-ms/fault")
	b.ReportMetric(theirs.each()/ours.each(), "times-cheaper")
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// judged is a number of faults that tests were run on, and the CPU time for them all.
type judged struct {
	faults  int
	seconds float64
}

func (j judged) plus(other judged) judged {
	return judged{j.faults + other.faults, j.seconds + other.seconds}
}
func (j judged) each() float64 { return 1000 * j.seconds / float64(j.faults) }

// cpuSeconds is the time of this process and of all that it has started.
func cpuSeconds() float64 {
	time.Sleep(100 * time.Millisecond)
	for pid := 1; pid > 0; {
		pid, _ = unix.Wait4(-1, nil, unix.WNOHANG, nil) // it fails once there is no child
	}
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return childSeconds() + time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds()
}

// A sample is the commit that is checked out.
type sample struct {
	*gatetest.User
	command string
	tests   []string
	lines   []run.Span // that Gate counts as changed
}

func (s *sample) shell(command string) (seconds float64) {
	s.TB.Helper()
	cmd, before := exec.Command("sh", "-c", command), cpuSeconds()
	cmd.Dir = s.Repo
	if out, err := cmd.CombinedOutput(); err != nil {
		s.TB.Fatalf("%s: %v\n%s", command, err, out)
	}
	return cpuSeconds() - before
}

// byGate counts all that a judgement does after the last of proof's own runs.
func (s *sample) byGate() judged {
	ctx := s.TB.Context()
	change, err := proof.Checkout{Dir: s.Repo, Since: "HEAD^", ChangesTests: s.tests}.Change(ctx)
	must(s.TB, err)
	change.FaultTime = 10 * config.Default().Limits.Faults.Duration()
	var began float64
	host := proof.Host{Run: func(ctx context.Context, c proof.Command) (*proof.Ended, error) {
		ended, err := c.Run(ctx, proof.Machine{Env: s.Env})
		if c.On != run.OnLines && c.On != run.OnFaults {
			began = cpuSeconds()
		}
		return ended, err
	}}
	outcome, err := proof.Judge(ctx, change, []timeline.Check{{Type: checks.Test, Command: s.command, Blocking: true}}, host)
	must(s.TB, err)
	p := outcome.Proof
	if s.lines = p.Tested; p.Lines.Faults == 0 {
		s.TB.Fatalf("no fault was judged: %+v", outcome)
	}
	for _, untested := range p.Untested {
		s.lines = append(s.lines, untested.Span)
	}
	return judged{p.Lines.Faults, cpuSeconds() - began}
}

// A mutant is a row of a peer's report.
type mutant struct{ Status string }

func (s *sample) report(command, file string, into any) (seconds float64) {
	seconds = s.shell(command)
	content, err := os.ReadFile(filepath.Join(s.Repo, file))
	must(s.TB, err)
	must(s.TB, json.Unmarshal(content, into))
	s.Git("clean", "-qfd", "-e", "node_modules")
	return seconds
}

func count(mutants []mutant, statuses ...string) int {
	return len(slices.DeleteFunc(mutants, func(m mutant) bool { return !slices.Contains(statuses, m.Status) }))
}

// The peers take the number of Gate's faults.
var peers = map[string]func(*sample, int) judged{
	// Again runs the command for each of those, after an edit that changes nothing but what must be built.
	"again": func(s *sample, faults int) judged {
		const runs = 3
		file, seconds := s.lines[0].Path, 0.0
		for i := range runs {
			s.Write(gatetest.Files{file: strings.Repeat("\n", i+1) + s.Git("show", "HEAD:"+file) + "\n"})
			seconds += s.shell(s.command)
		}
		return judged{faults, seconds / runs * float64(faults)}
	},
	"gremlins": func(s *sample, _ int) (j judged) {
		var report struct {
			Files []struct{ Mutations []mutant }
		}
		j.seconds = s.report("gremlins unleash --diff HEAD^ --timeout-coefficient 50 --invert-logical --invert-loopctrl "+
			"--invert-assignments --remove-self-assignments -o report.json", "report.json", &report)
		for _, file := range report.Files {
			j.faults += count(file.Mutations, "KILLED", "LIVED", "TIMED OUT")
		}
		return j
	},
	"stryker": func(s *sample, _ int) (j judged) {
		var ranges []string
		for _, span := range s.lines {
			ranges = append(ranges, fmt.Sprintf("%s:%d-%d", span.Path, span.Line, span.EndLine))
		}
		var report struct {
			Files map[string]struct{ Mutants []mutant }
		}
		j.seconds = s.report(fmt.Sprintf(
			"npx stryker run --testRunner vitest --concurrency 1 --reporters json --mutate %s --testFiles %s",
			strings.Join(ranges, ","), strings.Join(s.tests, ",")), "reports/mutation/mutation.json", &report)
		for _, file := range report.Files {
			j.faults += count(file.Mutants, "Killed", "Survived", "Timeout")
		}
		return j
	},
}
