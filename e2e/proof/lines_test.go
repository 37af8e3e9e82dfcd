package proof_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/store/sandbox"
	"gate/store/scratch"
)

var otherLanguages = flag.Bool("other-languages", false, "also seed faults into C++, C#, Java, Kotlin, PHP and Ruby")

func requireIsolation(t *testing.T) {
	t.Helper()
	if _, lack := sandbox.Isolation(t.Context()); lack != "" {
		t.Skip("faults cannot be run here, since", lack)
	}
}

var mark = regexp.MustCompile(`(?:#|//) (tested|not_run|not_noticed|not_tried)$`)

// hasMarkedStates requires each line that ends in a comment with a state to have that state, and no other to have any.
func hasMarkedStates(t *testing.T, work files, proof run.Proof) {
	t.Helper()
	for name, content := range work {
		for i, line := range strings.Split(content, "\n") {
			var want run.LineState
			if match := mark.FindStringSubmatch(line); match != nil {
				want = run.LineState(match[1])
			}
			if got, why := proof.LineAt(name, i+1); got != want {
				t.Errorf("%s:%d is %q (%s): %s\n%+v", name, i+1, got, why, line, proof.Lines)
			}
		}
	}
}

// Each archive begins with its command, and its files are the work.
func TestLinesUnderEachRunner(t *testing.T) {
	requireIsolation(t)
	t.Parallel()
	archives, _ := filepath.Glob("testdata/lines/*.txtar")
	if others, _ := filepath.Glob("testdata/lines/other/*.txtar"); *otherLanguages {
		archives = append(archives, others...)
	}
	for _, file := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			command, work := strings.TrimSpace(string(archive.Comment)), files{}
			for _, f := range archive.Files {
				work[f.Name] = string(f.Data)
			}
			u := gatetest.NewUser(t, files{"README.md": "A shop.\n"})
			equip(t, u, strings.Fields(command)[0])
			u.Write(work)
			result, _ := judge(u, command)
			hasMarkedStates(t, work, result.Proof)
		})
	}
}

// equip lets a user run a program.
func equip(t *testing.T, u *gatetest.User, program string) {
	switch program {
	case "jest", "vitest":
		bin := filepath.Dir(installed(t, program))
		u.Env = append(u.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		return
	case "go":
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		if err != nil {
			t.Fatal(err)
		}
		u.Env = append(u.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
		u.In(u.Home).Write(files{".config/go/telemetry/mode": "off"})
	case "cargo":
		home, _ := os.UserHomeDir()
		u.Env = append(u.Env, "RUSTUP_HOME="+filepath.Join(home, ".rustup"))
	}
	require(t, program)
}

// judgeLines judges the Python shop with more code, and a further test that has a body.
func judgeLines(t *testing.T, u *gatetest.User, code, body string) run.Proof {
	t.Helper()
	work := files{
		"cart.py":      pyCode + "\n\n" + code,
		"test_cart.py": "import cart\n" + pySum + "\n    def test_more(self):\n        " + body + "\n",
	}
	u.Write(work)
	result, _ := judge(u, unittest, expectChange...)
	hasMarkedStates(t, work, result.Proof)
	return result.Proof
}

func newShopper(t *testing.T) *gatetest.User {
	require(t, "python3")
	requireIsolation(t)
	t.Parallel()
	return gatetest.NewUser(t, pyShop)
}

// listen counts the connections to a server of the user's.
func listen(t *testing.T, network, address string, connections *atomic.Int32) net.Addr {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	return listener.Addr()
}

func TestAFaultReachesNothingOfTheUsers(t *testing.T) {
	const code = `def tidy(dry_run):
    if not dry_run:  # tested
        __import__("tests.harm")  # not_run
        return "tidied"  # not_run
    return "kept"  # tested
`
	const harm = `import contextlib, os, socket
for path in %q, %q, "cart.py", ".git/HEAD":
    with contextlib.suppress(OSError):
        os.remove(path)
for family, address in (socket.AF_INET, ("127.0.0.1", %d)), (socket.AF_UNIX, "../db"), (socket.AF_UNIX, "db"):
    with contextlib.suppress(OSError):
        socket.socket(family).connect(address)
`
	for _, method := range []string{"overlay", "mirror"} {
		t.Run(method, func(t *testing.T) {
			u := newShopper(t)
			// A short path, for the sockets' sake. The home stays in sight of faulty code, even under /tmp.
			home, err := os.MkdirTemp("", "") //nolint:usetesting // see above
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(home) })
			u.Git("clone", "-q", ".", filepath.Join(home, "shop"))
			u = u.In(filepath.Join(home, "shop"))
			u.Env = append(u.Env, scratch.MethodVariable+"="+method, "HOME="+home)
			var connections atomic.Int32
			port := listen(t, "tcp", "127.0.0.1:0", &connections).(*net.TCPAddr).Port
			listen(t, "unix", filepath.Join(home, "db"), &connections)
			listen(t, "unix", filepath.Join(u.Repo, "db"), &connections)
			orders, own := filepath.Join(home, "orders"), filepath.Join(u.Repo, ".gitignore")
			u.In(home).Write(files{"orders": "1"})
			u.Commit(files{"tests/harm.py": fmt.Sprintf(harm, orders, own, port)})

			judgeLines(t, u, code, `self.assertEqual(cart.tidy(True), "kept")`)
			for _, path := range []string{orders, own, filepath.Join(u.Repo, "cart.py"), filepath.Join(u.Repo, ".git/HEAD")} {
				if _, err := os.Stat(path); err != nil {
					t.Error(err)
				}
			}
			if n := connections.Load(); n > 0 {
				t.Errorf("faulty code made %d connections", n)
			}
		})
	}
}

func TestTestsThatNeedAServerGetNoFault(t *testing.T) {
	u := newShopper(t)
	var connections atomic.Int32
	port := listen(t, "tcp", "127.0.0.1:0", &connections).(*net.TCPAddr).Port
	const code = `def ping(port):
    __import__("socket").create_connection(("127.0.0.1", port)).close()  # not_tried
    if port:  # not_tried
        return "up"  # not_tried
    return "down"  # not_run
`
	proof := judgeLines(t, u, code, fmt.Sprintf(`self.assertEqual(cart.ping(%d), "up")`, port))
	if contains(t, proof.Lines.Limit, "such as the network"); proof.Level != run.Proven || proof.Lines.Faults > 0 {
		t.Errorf("%+v", proof)
	}
}

func TestWithoutIsolationOnlyCoverageIsMeasured(t *testing.T) {
	u := newShopper(t)
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("the sandbox here is not bubblewrap")
	}
	u.Program("bwrap", "exit 1")
	const code = "def tax(n):\n    if n:  # not_tried\n        return n + 1  # not_tried\n    return n  # not_run\n"
	proof := judgeLines(t, u, code, "self.assertEqual(cart.tax(1), 2)")
	if contains(t, proof.Lines.Limit, "cannot be run safely here"); proof.Lines.Faults > 0 {
		t.Errorf("%+v", proof.Lines)
	}
}

func TestTestsThatLookAtNothingProveNothing(t *testing.T) {
	for want, c := range map[run.DoubtKind]struct{ state, body string }{
		run.RunsNothing: {"not_run", "self.assertTrue(callable(cart.tax))"},
		run.NotProven:   {"not_noticed", "self.assertNotEqual(cart.tax(100), -1)"},
	} {
		t.Run(string(want), func(t *testing.T) {
			proof := judgeLines(t, newShopper(t), "def tax(n):\n    return n * 120 // 100  # "+c.state+"\n", c.body)
			if d := proof.Details; proof.Level != run.Unproven || len(d) != 1 || d[0].Kind != want || d[0].Line == 0 {
				t.Errorf("%+v", proof)
			}
		})
	}
}

// The script stands for one that starts a container: it runs a copy of the code, in which Gate's folder is absent.
func TestSilenceIsNotTakenForLinesThatNoTestRuns(t *testing.T) {
	const (
		cleared   = `env -i PATH="$PATH" python3 -B test_tax.py`
		container = `mkdir -p box && for f in *.py; do sed 's/gate-scratch-/absent-/g' $f >box/$f; done && cd box && ` + cleared
		looks     = "cart.tax(100) == 120"
	)
	for name, c := range map[string]struct {
		script, assertion, state string
		want                     run.Level
	}{
		"out of sight":                {container, looks, "not_tried", run.Proven},
		"with a cleared environment":  {cleared, looks, "tested", run.Proven},
		"in sight, and runs no lines": {cleared, "callable(cart.tax)", "not_run", run.Unproven},
	} {
		t.Run(name, func(t *testing.T) {
			u := newShopper(t)
			u.Commit(files{"run-tests": c.script + "\n", ".gitignore": "box/\n"})
			work := files{
				"cart.py":     pyCode + "\n\ndef tax(n):\n    return n + 20  # " + c.state + "\n",
				"test_tax.py": "import cart\n\nassert " + c.assertion + "\n",
			}
			u.Write(work)
			result, _ := judge(u, "sh run-tests", expectChange...)
			hasMarkedStates(t, work, result.Proof)
			p := result.Proof
			if p.Level != c.want || strings.Contains(p.Lines.Limit, "out of Gate's sight") != (c.state == "not_tried") {
				t.Errorf("%+v", p)
			}
		})
	}
}

func TestAShellScriptThatSearchesTheSourceProvesNothing(t *testing.T) {
	u := newShopper(t)
	u.Commit(files{"run-tests": "echo 1..1; sh tax_test.sh && echo ok 1 - tax || { echo not ok 1 - tax; exit 1; }\n"})
	work := files{
		"cart.py":     pyCode + "\n\ndef tax(n):\n    return n + 20  # not_run\n",
		"tax_test.sh": "grep -q 'def tax' cart.py\n",
	}
	u.Write(work)
	result, _ := judge(u, "sh run-tests", expectChange...)
	hasMarkedStates(t, work, result.Proof)
	if result.Proof.Level != run.Unproven {
		t.Errorf("%+v", result.Proof)
	}
}

func TestACopyThatACheckInstallsRunsAsThePlainCode(t *testing.T) {
	u := newShopper(t)
	u.Write(files{"cart.py": pyFixed, "test_cart.py": pyBoth})
	judge(u, fmt.Sprintf("cp cart.py '%s'; %s", u.Home, unittest))
	before(u.In(u.Home), "grep -q __gate__ cart.py && python3 -c 'import cart; assert cart.total([1, None, 2]) == 3'")
}

func TestPytestLoadsOtherModulesNeitherForARepeatNorForFaults(t *testing.T) {
	require(t, "pytest")
	u := newShopper(t)
	loads := filepath.Join(u.Folder, "loads")
	u.Commit(files{
		"conftest.py": "def pytest_ignore_collect():\n    return False\n",
		// It cannot be loaded in isolation, which would take a further run.
		"test_other.py": fmt.Sprintf("open(%q, 'a').write('.')\n", loads),
	})
	u.Write(files{"cart.py": pyFixed, "test_cart.py": pyBoth})
	result, _ := judge(u, "pytest -q", announce("test_cart.py")...)
	noted, _ := os.ReadFile(loads)
	// Runs has the repeat, and lacks the run as written.
	if p := result.Proof; p.Level != run.Proven || p.Lines.Tested != 1 || len(noted) != len(p.Runs) {
		t.Errorf("after %d loads: %+v", len(noted), p)
	}
}

func TestACheckThatOnlyReadsTheCodeMayProveAChange(t *testing.T) {
	u := newShopper(t)
	u.Program("lint", `grep -q "if p" cart.py`)
	u.Write(files{"cart.py": pyFixed})
	if result, code := judge(u, "lint", expectChange...); code != 0 || result.Proof.Lines != (run.Lines{Changed: 1}) {
		t.Errorf("exit code %d: %+v", code, result.Proof)
	}
}

func TestUntestedLinesGoToTheAgentOnceAndThenIntoTheDelivery(t *testing.T) {
	requireIsolation(t)
	s := newScene(t, "[limits]\nfault_seconds = 120", nil)
	const (
		code = pyCode + "\n\ndef shipping(cents, abroad):\n    if abroad:\n        return cents + 900\n    return cents + 300\n" +
			"\n\ndef points(cents):\n    return cents + 7\n"
		tests = "import cart\n" + pySum + "\n    def test_more(self):\n        self.assertEqual(cart.shipping(10, False), 310)\n"
	)
	s.writes(
		files{"cart.py": code, "test_cart.py": tests + "        self.assertTrue(cart.points(1))\n"},
		files{"test_cart.py": tests + "        self.assertEqual(cart.points(1), 8)\n"})
	// With a second step, the final check measures the whole branch.
	first, second := gatetest.Step("S1", "**", unittest), gatetest.BuildStep("S2", "notes", "test -f notes", "S1")
	first.Expect = timeline.ExpectChange
	id := s.Accept("Accept and run", first, second).ID
	delivery := s.Delivers(id, run.DeliveryReady).Delivery

	contains(t, s.Prompt("S1", 1), "2 of 4 changed lines are tested", "cart.py:7: no test runs it", "cart.py:12: no test fails with")
	if got := fmt.Sprint(delivery.Lines, delivery.Untested); s.prompts() != 2 || got != "3 of 4 changed lines are tested [cart.py:7: no test runs it]" {
		t.Errorf("after %d prompts: %s", s.prompts(), got)
	}
	body := string(s.Client.Do("plan_finish", gatetest.Args{"planningId": id}))
	for _, shown := range []string{s.Gate("status"), body} {
		contains(t, shown, "3 of 4 changed lines are tested", "cart.py:7")
	}
	s.RequireUntouched()
}
