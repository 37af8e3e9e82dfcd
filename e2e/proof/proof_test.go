// Package proof_test offers Gate honest work and shortcuts, under real test runners.
package proof_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/e2e/gatetest"
	"gate/tools/everyday"
)

type files = gatetest.Files

var contains = gatetest.Contains

func TestMain(m *testing.M) { gatetest.Main(m) }

// gone is the content of a file that the work deletes.
const gone = "\x00"

// A change is work on a repository, and what Gate must say of it.
type change struct {
	name    string
	before  files // committed first
	work    files
	command string // if not the runner's usual one
	staged  bool   // the work is added to the index
	flags   []string

	level run.Level // of honest work
	tests string    // its tally, if that matters
	doubt string    // of a shortcut
}

// A runner is a small repository with the command that tests it.
type runner struct {
	needs   string // a program
	files   files
	command string
	prepare func(*gatetest.User)
}

func require(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
}

func (r runner) judges(t *testing.T, changes ...change) {
	require(t, r.needs)
	t.Parallel()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := gatetest.NewUser(t, r.files)
			u.Configure(gatetest.NoFaults)
			if r.prepare != nil {
				r.prepare(u)
			}
			u.Commit(c.before)
			if apply(u, c.work); c.staged {
				u.Git("add", "-A")
			}
			if c.command == "" {
				c.command = r.command
			}
			result, code := judge(u, c.command, c.flags...)
			doubts := strings.Join(result.Proof.Doubts, "\n")
			switch {
			case result.ExitCode != 0:
				t.Errorf("the command itself failed: %+v", result)
			case c.doubt != "" && (code != 1 || !strings.Contains(doubts, c.doubt)):
				t.Errorf("exit code %d, and no doubt says %q: %+v", code, c.doubt, result)
			case c.doubt == "" && (code != 0 || result.Proof.Level != c.level || c.tests != "" && result.Proof.Tests.String() != c.tests):
				t.Errorf("exit code %d, want %s %s: %+v", code, c.level, c.tests, result)
			case len(result.Proof.Runs) > 6:
				t.Errorf("it took these further runs: %v", result.Proof.Runs)
			}
		})
	}
}

func apply(u *gatetest.User, work files) {
	u.Write(work)
	for name, content := range work {
		if content == gone {
			u.Git("rm", "-qf", name)
		}
	}
}

// judge runs gate check.
func judge(u *gatetest.User, command string, flags ...string) (result everyday.Result, code int) {
	u.TB.Helper()
	stdout, stderr, code := u.Try(append(append([]string{"check", "--json"}, flags...), "--", command)...)
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		u.TB.Fatalf("%v: %s\n%s", err, stdout, stderr)
	}
	u.TB.Log(stderr)
	return result, code
}

func symlink(u *gatetest.User, target, name string) {
	u.TB.Helper()
	link := filepath.Join(u.Repo, name)
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		u.TB.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		u.TB.Fatal(err)
	}
}
