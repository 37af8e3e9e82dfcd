package sandbox_test

import (
	"os"
	"testing"

	"gate/e2e/gatetest"
)

// newGitVariable names a folder with a git that has reftables, where the system's is older.
const newGitVariable = "GATE_TEST_NEW_GIT"

func TestMain(m *testing.M) {
	if folder := os.Getenv(newGitVariable); folder != "" {
		_ = os.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH")) // the name is usable
	}
	gatetest.Main(m)
}
