package gatetest

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
)

// Main is a TestMain. Tests wait for timers and for other programs, so it runs more at once than there are cores,
// unless -parallel is given.
func Main(m *testing.M) {
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2)) // the testing package has defined it
	if !HasOwnProcess() {
		shared, err := os.MkdirTemp("", "gate-test")
		if err != nil {
			log.Fatal(err)
		}
		defer func() { _ = os.RemoveAll(shared) }()
		quickenInterpreters(shared)
	}
	m.Run()
}

// MainInMemory is Main with the tests' folders in memory, where the system has room for them there.
// Gate syncs all that it records, which on a disk is a third of a test's time.
//
// That folder lies under /dev, which the strict sandbox hides and a closed one leaves writable. Tests of those use Main.
func MainInMemory(m *testing.M) {
	const variable = "GOTMPDIR" // which only TempDir and the go command read
	if folder := memoryFolder(); folder != "" && os.Getenv(variable) == "" {
		_ = os.Setenv(variable, folder) // the name is usable
	}
	Main(m)
}

// nodeCacheVariable names the folder in which Node, from version 22, keeps what it has compiled.
const nodeCacheVariable = "NODE_COMPILE_CACHE"

// quickenInterpreters has Node share one cache, and puts the system's Python first on the PATH, or else the user's own.
// A version manager's stand-in would double the cost of each run. If any of this fails, tests are only slower.
func quickenInterpreters(folder string) {
	_ = os.Setenv(nodeCacheVariable, filepath.Join(folder, "node"))
	bin := filepath.Join(folder, "bin")
	for _, program := range []string{"/usr/bin/python3", "python3"} {
		python, err := exec.Command(program, "-S", "-c", "import sys; print(sys.executable, end='')").Output()
		if err == nil && os.Mkdir(bin, 0o700) == nil && os.Symlink(string(python), filepath.Join(bin, "python3")) == nil {
			_ = os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			return
		}
	}
}
