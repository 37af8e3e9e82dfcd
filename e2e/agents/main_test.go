//go:build linux

package agents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"gate/domain/agent"
	"gate/e2e/gatetest"
	"gate/store/sandbox"
)

const (
	folderVariable   = "GATE_TEST_AGENTS"      // where install.sh put the agents
	namesVariable    = "GATE_TEST_AGENT_NAMES" // those to test, with commas; all by default
	sandboxVariable  = "GATE_TEST_SANDBOX"     // the mode; guard by default
	isolatedVariable = "GATE_TEST_ISOLATED"
)

// These are read before a test empties the environment.
var (
	sandboxMode = cmp.Or(agent.Sandbox(os.Getenv(sandboxVariable)), agent.SandboxGuard)
	sandboxTool = os.Getenv(sandbox.ToolVariable)
)

// sharedCache spares each test the unpacking that some agents do when they first start.
var sharedCache string

func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv(folderVariable) == "":
		m.Run()
	case os.Getenv(isolatedVariable) == "":
		err = runIsolated()
	case os.Getuid() == 0:
		if err = raiseLoopback(); err == nil {
			err = runAsOrdinaryUser()
		}
	default:
		sharedCache = os.Getenv(isolatedVariable)
		gatetest.Main(m)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "cannot make a network namespace:", err)
		os.Exit(1)
	}
}

// runIsolated runs this program again, where no agent can reach a network.
func runIsolated() error {
	cache, err := os.MkdirTemp("", "gate-agents-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(cache) }()
	again := restartAs(0) // only root can raise the loopback
	again.Env = append(os.Environ(), isolatedVariable+"="+cache)
	again.SysProcAttr.Cloneflags |= syscall.CLONE_NEWNET
	return again.Run()
}

// runAsOrdinaryUser runs this program again as people run agents, which treat root differently.
func runAsOrdinaryUser() error { return restartAs(1000).Run() }

// restartAs returns this program's own command, in a user namespace where the present user has the given id.
func restartAs(id int) *exec.Cmd {
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
	return again
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// forEach runs a subtest for each of the named vendors that was chosen; without names, for all.
func forEach(t *testing.T, test func(*testing.T, vendor), names ...string) {
	t.Helper()
	if os.Getenv(folderVariable) == "" {
		t.Skipf("set %s to the folder in which install.sh has put the agents", folderVariable)
	}
	chosen := strings.FieldsFunc(os.Getenv(namesVariable), func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range chosen {
		if !slices.ContainsFunc(vendors, func(v vendor) bool { return v.name == name }) {
			t.Fatalf("%s names %q, for which there is no test", namesVariable, name)
		}
	}
	parallel(t)
	for _, v := range vendors {
		if (len(chosen) == 0 || slices.Contains(chosen, v.name)) && (len(names) == 0 || slices.Contains(names, v.name)) {
			t.Run(v.name, func(t *testing.T) {
				parallel(t)
				test(t, v)
			})
		}
	}
}

// parallel leaves a trial's own process serial, since the trial sets its environment.
func parallel(t *testing.T) {
	if !gatetest.HasOwnProcess() {
		t.Parallel()
	}
}
