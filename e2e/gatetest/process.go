package gatetest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// ownProcessVariable names the test for which this process was started.
const ownProcessVariable = "GATE_TEST_OWN_PROCESS"

// InOwnProcess runs a test in parallel with others, but in a process of its own, whose environment it may change.
// The test's parents run in that process too.
func InOwnProcess(t *testing.T, test func(*testing.T)) {
	t.Helper()
	if HasOwnProcess() {
		test(t)
		return
	}
	t.Parallel()
	exactly := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	own := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.v", "-test.run="+exactly)
	own.Env = append(os.Environ(), ownProcessVariable+"="+t.Name())
	out, err := own.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Errorf("its process ended with %v:\n%s", err, out)
	}
}

// HasOwnProcess reports whether this process was started by [InOwnProcess].
func HasOwnProcess() bool { return os.Getenv(ownProcessVariable) != "" }
